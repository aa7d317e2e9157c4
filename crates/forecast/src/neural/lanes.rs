//! Storage in which each value is held for a whole batch of examples.

use fearless_simd::{f32x16, prelude::*};

/// Examples that are trained on at once. It is the same on every processor.
pub const LANES: usize = 16;

pub(super) type Vector<S> = f32x16<S>;

/// One value for each example of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub(super) const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub(super) fn get<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(super) fn set<S: Simd>(&mut self, value: Vector<S>) {
        value.store_array(&mut self.0);
    }

    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, simd: S, value: Vector<S>) {
        self.set(self.get(simd) + value);
    }
}

/// A row of values for each step of a sequence.
pub(super) struct Grid {
    width: usize,
    /// Odd, or a column would fall into a single set of the cache.
    stride: usize,
    cells: Vec<Lanes>,
}

impl Grid {
    pub(super) fn new(rows: usize, width: usize) -> Self {
        let stride = width | 1;
        Self { width, stride, cells: vec![Lanes::ZERO; rows * stride] }
    }

    pub(super) fn clear(&mut self) {
        self.cells.fill(Lanes::ZERO);
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[Lanes] {
        &self.cells[row * self.stride..][..self.width]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [Lanes] {
        &mut self.cells[row * self.stride..][..self.width]
    }

    /// A row to read and the one after it to write.
    #[inline(always)]
    pub(super) fn row_and_next(&mut self, row: usize) -> (&[Lanes], &mut [Lanes]) {
        let (this, next) = self.cells[row * self.stride..].split_at_mut(self.stride);
        (&this[..self.width], &mut next[..self.width])
    }

    #[inline(always)]
    pub(super) fn rows_from(&self, first: usize) -> std::slice::ChunksExact<'_, Lanes> {
        self.cells[first * self.stride..].chunks_exact(self.stride)
    }
}
