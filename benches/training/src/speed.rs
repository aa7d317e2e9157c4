//! Times our training, and writes down all that a peer needs to do the same work.

use std::error::Error;

use cpu_time::ProcessTime;
use foresail_forecast::Autoregression;
use foresail_forecast::neural::{
    Batch, Example, Examples, LANES, LstmNetwork, Network, Parts, Past, REACH, Seq2seqNetwork,
    Shape, Trainer,
};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::trace::Trace;

/// Training goes round these in order, so that neither side is timed on making batches.
const EXAMPLES: usize = 2048;
const RATE: f32 = 0.003;
const FITS: usize = 21;

pub fn fit(trace: &Trace, order: usize, minutes: usize) -> Result<Value, Box<dyn Error>> {
    let values: Vec<_> = trace.rates.iter().flatten().copied().take(minutes).collect();
    let (mut coefficients, mut seconds) = (None, Vec::new());
    for _ in 0..FITS {
        let start = ProcessTime::now();
        coefficients = std::hint::black_box(Autoregression::fit(&values, order));
        seconds.push(start.elapsed().as_secs_f64());
    }
    let coefficients = coefficients.ok_or("there are too few minutes for that order")?;
    Ok(json!({ "values": values, "coefficients": coefficients, "seconds": seconds }))
}

pub fn train(
    model: &str,
    trace: &Trace,
    shape: Shape,
    batch: usize,
    steps: usize,
) -> Result<Value, Box<dyn Error>> {
    if !batch.is_multiple_of(LANES) || !EXAMPLES.is_multiple_of(batch) || shape.ahead > REACH {
        return Err(format!(
            "the batch must be a power of two from {LANES} to {EXAMPLES}, and ahead at most {REACH}"
        )
        .into());
    }
    Ok(match model {
        "lstm" => time(&LstmNetwork::new(shape), trace, batch / LANES, steps),
        _ => time(&Seq2seqNetwork::new(shape, Parts::MADU), trace, batch / LANES, steps),
    })
}

fn time<N: Network>(network: &N, trace: &Trace, batches_a_step: usize, steps: usize) -> Value {
    let mut history = trace.empty_history();
    trace.rates.iter().for_each(|&rate| history.push(rate));
    let source = Examples::new(&Past::of(&history, history.len()), network.shape(), N::READS);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut examples = vec![Example::blank(network.shape()); EXAMPLES];
    let mut batches = vec![Batch::blank(network); EXAMPLES / LANES];
    for (index, example) in examples.iter_mut().enumerate() {
        source.draw(&mut random, example);
        batches[index / LANES].place(index % LANES, example);
    }
    let weights = network.first_weights(&mut random);

    let mut trainer = Trainer::new(network.clone(), weights.clone());
    let (mut losses, mut seconds) = (Vec::new(), Vec::new());
    for step in 0..steps {
        let start = ProcessTime::now();
        let batches = &mut batches[step * batches_a_step % (EXAMPLES / LANES)..][..batches_a_step];
        batches.iter_mut().for_each(|batch| batch.draw_noise(&mut random));
        losses.push(trainer.step(batches, RATE));
        seconds.push(start.elapsed().as_secs_f64());
    }
    json!({ "examples": examples, "weights": weights, "rate": RATE, "losses": losses, "seconds": seconds })
}
