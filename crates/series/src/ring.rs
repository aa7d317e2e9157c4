//! The latest rates of a service, in a fixed amount of memory.

use std::collections::VecDeque;

/// The bits of a float that packing drops. Ten of its fraction stay.
const DROPPED_BITS: u32 = 13;
/// The code of 2⁻²³, below which a rate is packed as zero. Codes reach beyond the largest rate.
const LEAST_CODE: u32 = (127 - 23) << 10;
const UNKNOWN: u16 = u16::MAX;

/// Rates that are not negative, oldest first. NaN stands for unknown.
#[derive(Clone, Debug)]
pub struct Ring {
    most: usize,
    rates: Rates,
}

#[derive(Clone, Debug)]
enum Rates {
    Exact(VecDeque<f32>),
    Packed(VecDeque<u16>),
}

impl Ring {
    /// Keeps the latest `most` rates. Packed, each takes two bytes and is kept within 0.05%.
    pub fn new(most: usize, packed: bool) -> Self {
        // One more, for a rate that is on loan.
        let rates = match packed {
            true => Rates::Packed(VecDeque::with_capacity(most + 1)),
            false => Rates::Exact(VecDeque::with_capacity(most + 1)),
        };
        Self { most, rates }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.rates {
            Rates::Exact(rates) => rates.len(),
            Rates::Packed(codes) => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What `rate` would be read back as.
    pub fn rounded(&self, rate: f32) -> f32 {
        if matches!(self.rates, Rates::Packed(_)) { unpack(pack(rate)) } else { rate }
    }

    pub fn push(&mut self, rate: f32) {
        if self.len() >= self.most {
            match &mut self.rates {
                Rates::Exact(rates) => drop(rates.pop_front()),
                Rates::Packed(codes) => drop(codes.pop_front()),
            }
        }
        self.lend(rate);
    }

    /// Adds a rate that will be taken back, so the oldest stays.
    pub fn lend(&mut self, rate: f32) {
        match &mut self.rates {
            Rates::Exact(rates) => rates.push_back(rate),
            Rates::Packed(codes) => codes.push_back(pack(rate)),
        }
    }

    pub fn take_newest(&mut self) -> Option<f32> {
        match &mut self.rates {
            Rates::Exact(rates) => rates.pop_back(),
            Rates::Packed(codes) => codes.pop_back().map(unpack),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<f32> {
        match &self.rates {
            Rates::Exact(rates) => rates.get(index).copied(),
            Rates::Packed(codes) => codes.get(index).copied().map(unpack),
        }
    }

    /// Fills `into` with the rates from `first` on, all of which must be held.
    #[inline]
    pub fn read(&self, first: usize, into: &mut [f32]) {
        match &self.rates {
            Rates::Exact(rates) => copy(rates, first, into, |rate| rate),
            Rates::Packed(codes) => copy(codes, first, into, unpack),
        }
    }
}

/// By slices, so that the compiler may use vector instructions.
#[inline]
fn copy<T: Copy>(from: &VecDeque<T>, first: usize, into: &mut [f32], read: impl Fn(T) -> f32) {
    let (older, newer) = from.as_slices();
    let (newer, older) =
        (&newer[first.saturating_sub(older.len())..], &older[first.min(older.len())..]);
    let (front, back) = into.split_at_mut(older.len().min(into.len()));
    for (into, from) in [(front, older), (back, newer)] {
        into.iter_mut().zip(from).for_each(|(into, &from)| *into = read(from));
    }
}

fn pack(rate: f32) -> u16 {
    if rate.is_nan() {
        return UNKNOWN;
    }
    let nearest = (rate.abs().to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
    nearest.saturating_sub(LEAST_CODE).min(u32::from(UNKNOWN - 1)) as u16
}

#[inline]
fn unpack(code: u16) -> f32 {
    let rate = f32::from_bits((u32::from(code) + LEAST_CODE) << DROPPED_BITS);
    let rate = if code == 0 { 0.0 } else { rate };
    if code == UNKNOWN { f32::NAN } else { rate }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MAX_RATE;

    #[test]
    fn packing_keeps_every_usable_rate_closely_and_zero_and_unknown_exactly() {
        let ring = Ring::new(1, true);
        let rates = std::iter::successors(Some(MAX_RATE as f32), |rate| Some(rate / 1.003));
        for rate in rates.take_while(|&rate| rate > 1e-6) {
            assert!((ring.rounded(rate) / rate - 1.0).abs() < 5e-4, "{rate}");
        }
        assert_eq!([0.0, 1e-9, 1000.0].map(|rate| ring.rounded(rate)), [0.0, 0.0, 1000.0]);
        assert!(ring.rounded(f32::NAN).is_nan());
    }

    #[test]
    fn the_latest_are_read_in_order_wherever_the_ring_wraps() {
        for packed in [false, true] {
            let mut ring = Ring::new(5, packed);
            for newest in 0..20u8 {
                ring.push(newest.into());
                ring.lend(99.0);
                assert_eq!(ring.take_newest(), Some(99.0));
                if newest >= 4 {
                    let mut middle = [0.0; 3];
                    ring.read(1, &mut middle);
                    assert_eq!(middle, [3, 2, 1].map(|ago| f32::from(newest - ago)));
                }
            }
        }
    }
}
