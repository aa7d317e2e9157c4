//! A running size that gives the learned models their unit.

/// One wild value moves the size no more than a value this many times the size would.
const LARGEST_RATIO: f64 = 10.0;

/// The usual size of something, when it is not zero. Idle hours leave it as it was.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Typical {
    size: f64,
    count: u32,
    memory: u32,
}

impl Typical {
    /// Follows about the last `memory` values.
    pub(crate) const fn new(memory: u32) -> Self {
        Self { size: 0.0, count: 0, memory }
    }

    pub(crate) fn add(&mut self, value: f64) {
        if value > 0.0 {
            let value = if self.count == 0 { value } else { value.min(LARGEST_RATIO * self.size) };
            self.count = (self.count + 1).min(self.memory);
            self.size += (value - self.size) / f64::from(self.count);
        }
    }

    /// Zero until a value above zero has come.
    pub(crate) fn size(&self) -> f64 {
        self.size
    }

    /// `value` as a multiple of the size.
    pub(crate) fn measure(&self, value: f64) -> f64 {
        if self.size > 0.0 { value / self.size } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_idleness_nor_one_wild_value_moves_it_far() {
        let mut typical = Typical::new(360);
        (0..1000).for_each(|_| typical.add(5.0));
        (0..1000).for_each(|_| typical.add(0.0));
        typical.add(1e12);
        assert!((5.0..5.2).contains(&typical.size()), "{typical:?}");
    }
}
