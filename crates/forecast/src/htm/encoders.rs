//! Turns a minute into sparse bits. Values that are close share most of theirs.

use std::ops::Range;

pub(super) const INPUT_BITS: usize = 384;
pub(super) type Bits = [u64; INPUT_BITS / 64];

/// Each step of the load's encoder is this much more, as a logarithm.
const LOAD_STEP: f64 = 0.06;

const LOAD: Encoder = Encoder { bits: 0..192, active: 14 };
const SURPRISE: Encoder = Encoder { bits: 192..288, active: 14 };
const TIME_OF_DAY: Encoder = Encoder { bits: 288..324, active: 3 };
const MINUTE_OF_HOUR: Encoder = Encoder { bits: 324..384, active: 3 };

/// A run of active bits that slides with the value, and wraps around at the end.
struct Encoder {
    bits: Range<usize>,
    active: usize,
}

impl Encoder {
    fn write(&self, position: i64, bits: &mut Bits) {
        let first = position.rem_euclid(self.bits.len() as i64) as usize;
        for offset in first..first + self.active {
            let bit = self.bits.start + offset % self.bits.len();
            bits[bit / 64] |= 1 << (bit % 64);
        }
    }
}

/// `surprise` is how far the load is from its recent mean, in usual movements.
pub(super) fn encode(rate: f64, surprise: f64, minute_of_day: usize) -> Bits {
    let mut bits = Bits::default();
    // Wrapping lets any magnitude in: only rates 100,000 times apart look alike. Zero has no bits.
    if rate > 0.0 {
        LOAD.write((rate.ln() / LOAD_STEP).round() as i64, &mut bits);
    }
    let middle = (SURPRISE.bits.len() - SURPRISE.active) as f64 / 2.0;
    let position = middle + (12.0 * surprise.asinh()).clamp(-middle, middle);
    SURPRISE.write(position.round() as i64, &mut bits);
    TIME_OF_DAY.write((minute_of_day * TIME_OF_DAY.bits.len() / 1440) as i64, &mut bits);
    MINUTE_OF_HOUR.write(minute_of_day as i64, &mut bits);
    bits
}

#[inline(always)]
pub(super) fn overlap(a: &Bits, b: &Bits) -> u32 {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn close_values_share_more_bits_at_any_magnitude() {
        for rate in [1e-4, 1.0, 1e9] {
            let shared =
                |factor: f64| overlap(&encode(rate, 0.0, 0), &encode(rate * factor, 0.0, 0));
            assert!(shared(1.0) > shared(1.2) && shared(1.2) > shared(3.0), "at {rate}");
        }
    }

    #[test]
    fn midnight_is_close_to_the_minute_before() {
        let shared = |minute| overlap(&encode(1.0, 0.0, 0), &encode(1.0, 0.0, minute));
        assert!(shared(1439) > shared(750));
    }
}
