//! Softmax regression from active cells to the bucket that a later value falls into.

const BUCKETS: usize = 16;
/// In usual movements.
const CENTRES: [f32; BUCKETS] =
    [-12.0, -7.0, -4.4, -2.8, -1.8, -1.1, -0.6, -0.2, 0.2, 0.6, 1.1, 1.8, 2.8, 4.4, 7.0, 12.0];

pub(super) struct Classifier {
    /// A row for each input.
    weights: Vec<[f32; BUCKETS]>,
    /// Starts by favouring small movements, so that the far buckets do not add noise.
    bias: [f32; BUCKETS],
}

impl Classifier {
    pub(super) fn new(inputs: usize) -> Self {
        Self {
            weights: vec![[0.0; BUCKETS]; inputs],
            bias: CENTRES.map(|centre| -0.5 * centre.abs()),
        }
    }

    fn probabilities(&self, active: &[u16]) -> [f32; BUCKETS] {
        let mut scores = self.bias;
        for &input in active {
            scores
                .iter_mut()
                .zip(self.weights[usize::from(input)])
                .for_each(|(sum, weight)| *sum += weight);
        }
        let highest = scores.into_iter().fold(f32::MIN, f32::max);
        let odds = scores.map(|score| (score - highest).max(-30.0).exp());
        let each = odds.iter().sum::<f32>().recip();
        odds.map(|odds| odds * each)
    }

    pub(super) fn expected(&self, active: &[u16]) -> f32 {
        self.probabilities(active).iter().zip(CENTRES).map(|(share, centre)| share * centre).sum()
    }

    /// The two buckets around `value` share it, so that the expectation is finer than they are.
    pub(super) fn learn(&mut self, active: &[u16], value: f32, rate: f32) {
        let upper = CENTRES.partition_point(|&centre| centre < value).clamp(1, BUCKETS - 1);
        let share = (value - CENTRES[upper - 1]) / (CENTRES[upper] - CENTRES[upper - 1]);
        let share = share.clamp(0.0, 1.0);
        let mut changes = self.probabilities(active).map(|probability| -rate * probability);
        changes[upper] += rate * share;
        changes[upper - 1] += rate * (1.0 - share);
        let learn = |row: &mut [f32; BUCKETS]| {
            row.iter_mut().zip(changes).for_each(|(weight, change)| *weight += change);
        };
        learn(&mut self.bias);
        active.iter().for_each(|&input| learn(&mut self.weights[usize::from(input)]));
    }

    pub(super) fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.weights[..])
    }
}
