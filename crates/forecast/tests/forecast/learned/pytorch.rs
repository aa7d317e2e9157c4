//! `benches/training/reference.py` makes the stored values.

use foresail_forecast::neural::{
    Batch, Example, LANES, Lanes, LstmNetwork, Network, Parts, Seq2seqNetwork, Shape, Trainer,
};
use serde::Deserialize;

use super::distance;

#[derive(Deserialize)]
struct Stored {
    shape: Shape,
    rate: f32,
    examples: Vec<Example>,
    noise: Vec<[f32; LANES]>,
    lstm: Results,
    seq2seq: Results,
}

#[derive(Deserialize)]
struct Results {
    weights: Vec<f32>,
    /// Each example's means and then its deviations, with the attention at its mean.
    outputs: Vec<f32>,
    gradient: Vec<f32>,
    /// Before each of a few steps of Adam.
    losses: Vec<f32>,
}

fn stored() -> Stored {
    serde_json::from_str(include_str!("pytorch.json")).unwrap()
}

fn assert_agrees(network: impl Network, stored: &Stored, expected: &Results) {
    let mut batch = Batch::blank(&network);
    batch.noise = stored.noise.iter().copied().map(Lanes).collect();
    let mut outputs = Vec::new();
    for (lane, example) in stored.examples.iter().enumerate() {
        batch.place(lane, example);
        let output = network.infer(&expected.weights, example);
        outputs.extend(output.means.into_iter().chain(output.deviations.into_iter().flatten()));
    }
    assert!(distance(&outputs, &expected.outputs) < 1e-4, "{outputs:?}");

    let mut gradient = vec![0.0; network.size()];
    network.gradient(&expected.weights, &batch, &mut network.tape(), &mut gradient);
    for block in network.blocks() {
        let distance = distance(&gradient[block.range.clone()], &expected.gradient[block.range]);
        assert!(distance < 1e-4, "the gradient of {} is off by {distance}", block.name);
    }

    let (mut trainer, batches) = (Trainer::new(network, expected.weights.clone()), [batch]);
    let losses: Vec<_> =
        expected.losses.iter().map(|_| trainer.step(&batches, stored.rate)).collect();
    assert!(distance(&losses, &expected.losses) < 1e-4, "{losses:?}");
}

#[test]
fn the_lstm_agrees_with_pytorch_in_forecasts_gradients_and_training() {
    let stored = stored();
    assert_agrees(LstmNetwork::new(stored.shape), &stored, &stored.lstm);
}

#[test]
fn the_seq2seq_agrees_with_pytorch_in_forecasts_gradients_and_training() {
    let stored = stored();
    assert_agrees(Seq2seqNetwork::new(stored.shape, Parts::MADU), &stored, &stored.seq2seq);
}
