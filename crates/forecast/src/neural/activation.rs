//! The non-linear functions, on whole vectors. Each is within 1e-5 of the exact one.

use fearless_simd::{prelude::*, u32x16};

use super::lanes::{LANES, Vector};

/// Highest power first.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: Vector<S>, coefficients: [f32; N]) -> Vector<S> {
    let mut sum = Vector::splat(x.simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// Lambert's continued fraction, cut after nine terms. That reaches 1 just beyond 6.29.
#[inline(always)]
pub(super) fn tanh<S: Simd>(x: Vector<S>) -> Vector<S> {
    let x = x.max(-6.29).min(6.29);
    let square = x * x;
    let above = polynomial(square, [1.0, 990.0, 135_135.0, 4_729_725.0, 34_459_425.0]);
    let below = polynomial(square, [45.0, 13_860.0, 945_945.0, 16_216_200.0, 34_459_425.0]);
    x * above / below
}

#[inline(always)]
pub(super) fn sigmoid<S: Simd>(x: Vector<S>) -> Vector<S> {
    tanh(x * 0.5).mul_add(0.5, 0.5)
}

/// For `x ≤ 0`. It stops falling at e⁻³⁰, so that no product of it is subnormal and slow.
#[inline(always)]
pub(super) fn exp<S: Simd>(x: Vector<S>) -> Vector<S> {
    // Adding 1.5·2²³ rounds to a whole number and leaves that in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.max(-30.0);
    let rounded = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let rest = (rounded - ROUNDER).mul_add(-std::f32::consts::LN_2, x);
    let power: u32x16<S> = (rounded.to_bits() + 127) << 23;
    polynomial(rest, [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]) * Vector::from_bits(power)
}

/// `ln(1 + eˣ)`, whose slope is the sigmoid. The logarithm is the series of `2·atanh`.
#[inline(always)]
pub(super) fn softplus<S: Simd>(x: Vector<S>) -> Vector<S> {
    let small = exp(-x.abs());
    let ratio = small / (small + 2.0);
    let series = polynomial(ratio * ratio, [2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
    ratio.mul_add(series, x.max(0.0))
}

#[inline(always)]
pub(super) fn tanh_each<S: Simd>(simd: S, values: &mut [f32]) {
    let (whole, rest) = values.as_chunks_mut::<LANES>();
    for chunk in whole {
        tanh(Vector::load_array_ref(simd, chunk)).store_array(chunk);
    }
    if !rest.is_empty() {
        let mut padded = [0.0; LANES];
        padded[..rest.len()].copy_from_slice(rest);
        rest.copy_from_slice(&tanh(Vector::load_array(simd, padded)).as_slice()[..rest.len()]);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn each_function_is_close_to_the_exact_one() {
        for level in [Level::new(), Level::baseline()] {
            for x in (-4000..4000).map(|step| step as f32 / 100.0) {
                let ours = dispatch!(level, simd => {
                    let x = Vector::splat(simd, x);
                    [tanh(x)[0], sigmoid(x)[0], exp(-x.abs())[0], softplus(x)[0]]
                });
                let x = f64::from(x);
                let exact = [x.tanh(), 1.0 / (1.0 + (-x).exp()), (-x.abs()).exp(), x.exp().ln_1p()];
                for (ours, exact) in ours.into_iter().zip(exact) {
                    assert!((f64::from(ours) - exact).abs() < 1e-5, "{ours} for {exact} at {x}");
                }
            }
        }
    }
}
