//! The distribution of a model's past errors.

use crate::ladder::{LEVELS, Ladder, RUNGS, USUAL_ERRORS};

/// Bins on each side of zero: eight for each doubling of one plus the error's size.
const SIDE: usize = 64;
const LARGEST: f32 = 254.0;
const BIN_SHIFT: u32 = 20;
const REFRESH_EVERY: u32 = 32;
/// Errors after which one counts for 1/e: a week of minutes.
const MEMORY: f32 = 10_080.0;

/// Quantiles of scaled errors, from a histogram that slowly forgets.
#[derive(Clone, Debug)]
pub(crate) struct ErrorQuantiles {
    counts: [f32; 2 * SIDE],
    seen: u32,
    quantiles: Ladder,
}

impl Default for ErrorQuantiles {
    fn default() -> Self {
        Self { counts: [0.0; 2 * SIDE], seen: 0, quantiles: USUAL_ERRORS }
    }
}

impl ErrorQuantiles {
    pub(crate) fn quantiles(&self) -> &Ladder {
        &self.quantiles
    }

    pub(crate) fn add(&mut self, error: f32, weight: f32) {
        // A float's exponent and leading bits are a logarithmic scale that costs nothing.
        let size = (1.0 + error.abs().min(LARGEST)).to_bits() - 1f32.to_bits();
        let bin = (size >> BIN_SHIFT) as usize;
        self.counts[if error > 0.0 { SIDE + bin } else { SIDE - 1 - bin }] += weight;
        self.seen = self.seen.saturating_add(1);
        if self.seen.is_multiple_of(REFRESH_EVERY) || self.seen == u32::MAX {
            self.refresh();
        }
    }

    fn refresh(&mut self) {
        let total: f32 = self.counts.iter().sum();
        let (mut bin, mut above) = (2 * SIDE - 1, 0.0);
        let mut found = [0.0; RUNGS];
        for rung in (0..RUNGS).rev() {
            let wanted = total * (1.0 - LEVELS[rung]);
            while bin > 0 && above + self.counts[bin] < wanted {
                above += self.counts[bin];
                bin -= 1;
            }
            let share = ((wanted - above) / self.counts[bin]).clamp(0.0, 1.0);
            found[rung] = edge(bin + 1) - share * (edge(bin + 1) - edge(bin));
        }
        // A rung that few errors can have passed yet leans on the usual distance from the last.
        for rung in 0..RUNGS {
            let beyond = self.seen as f32 * LEVELS[rung].min(1.0 - LEVELS[rung]);
            let trust = beyond / (beyond + 2.0);
            let usual = match rung {
                ..3 => USUAL_ERRORS[rung],
                _ => self.quantiles[rung - 1] + USUAL_ERRORS[rung] - USUAL_ERRORS[rung - 1],
            };
            self.quantiles[rung] = usual + trust * (found[rung] - usual);
        }
        let keep = 1.0 - REFRESH_EVERY as f32 / MEMORY;
        self.counts.iter_mut().for_each(|count| *count = (*count * keep).max(1e-20));
    }
}

/// The lower edge of a bin.
fn edge(bin: usize) -> f32 {
    let size = f32::from_bits(1f32.to_bits() + ((bin.abs_diff(SIDE) as u32) << BIN_SHIFT)) - 1.0;
    if bin < SIDE { -size } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantiles_of_exponential_errors_are_found() {
        let mut errors = ErrorQuantiles::default();
        for index in 0..50_000 {
            errors.add(-(1.0 - (f64::from(index) * 0.618_033_988_75).fract()).ln() as f32, 1.0);
        }
        for (found, level) in errors.quantiles().iter().zip(LEVELS) {
            let expected = -(1.0 - level).ln();
            assert!((found / expected - 1.0).abs() < 0.05, "{found} at {level}");
        }
    }
}
