use foresail_forecast::neural::{
    Batch, Example, LANES, LstmNetwork, Network, Parts, Seq2seqNetwork, Shape, Trainer,
};
use rand::RngExt;

use super::{distance, random};

const SHAPE: Shape = Shape { units: 7, past: 4, ahead: 3 };
const NUDGE: f32 = 0.02;

fn any_batch(network: &impl Network, seed: u64) -> Batch {
    let mut random = random(seed);
    let (mut batch, mut example) = (Batch::blank(network), Example::blank(network.shape()));
    for lane in 0..LANES {
        example.past.as_flattened_mut().fill_with(|| random.random_range(-1.5..1.5));
        example.coming.as_flattened_mut().fill_with(|| random.random_range(-1.0..1.0));
        example.targets.fill_with(|| random.random_range(-2.0..2.0));
        example.known.fill_with(|| f32::from(random.random_bool(0.8)));
        batch.place(lane, &example);
    }
    batch.draw_noise(&mut random);
    batch
}

/// Nudges every weight. One tape serves throughout, so anything left on it would show too.
fn assert_every_block_matches_finite_differences(network: &impl Network) {
    let (batch, mut tape, mut random) = (any_batch(network, 1), network.tape(), random(2));
    let weights: Vec<f32> = (0..network.size()).map(|_| random.random_range(-0.9..0.9)).collect();
    let mut evaluate = |index: usize, nudge: f32| {
        let (mut weights, mut gradient) = (weights.clone(), vec![0.0; weights.len()]);
        weights[index] += nudge;
        (network.gradient(&weights, &batch, &mut tape, &mut gradient), gradient)
    };
    let slope = |index| (evaluate(index, NUDGE).0 - evaluate(index, -NUDGE).0) / (2.0 * NUDGE);
    let measured: Vec<_> = (0..weights.len()).map(slope).collect();
    let gradient = evaluate(0, 0.0).1;
    let mut covered = 0;
    for block in network.blocks() {
        assert_eq!(std::mem::replace(&mut covered, block.range.end), block.range.start);
        let distance = distance(&gradient[block.range.clone()], &measured[block.range]);
        assert!(distance < 0.01, "the gradient of {} is off by {distance}", block.name);
    }
}

#[test]
fn the_lstm_gradient_matches_finite_differences() {
    assert_every_block_matches_finite_differences(&LstmNetwork::new(SHAPE));
}

#[test]
fn the_seq2seq_gradient_matches_finite_differences_with_and_without_each_part() {
    for (attention, deviation) in [(true, true), (true, false), (false, true), (false, false)] {
        assert_every_block_matches_finite_differences(&Seq2seqNetwork::new(
            SHAPE,
            Parts { attention, deviation },
        ));
    }
}

#[test]
fn the_weights_do_not_depend_on_the_number_of_threads() {
    let network = Seq2seqNetwork::new(Shape { units: 48, past: 15, ahead: 8 }, Parts::MADU);
    let batches: Vec<_> = (0..5).map(|seed| any_batch(&network, seed)).collect();
    let first = network.first_weights(&mut random(1));
    let train = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut trainer = Trainer::new(network.clone(), first.clone());
            let losses: Vec<_> = (0..4).map(|_| trainer.step(&batches, 0.003)).collect();
            assert!(losses[3] < losses[0]);
            trainer.into_weights()
        })
    };
    assert!(train(1) == train(3));
}
