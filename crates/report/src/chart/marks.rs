//! Path data, one unit wide for each column. `assets/draw.js` draws the same shapes.

use std::fmt::Write;

use super::thin::Extent;

pub const HEIGHT: u32 = 1000;
/// The share of its lane that the smallest loss fills, so that it shows beside the largest.
const SMALLEST_BAR: f64 = 0.2;

/// The area between each column's low and high, broken where they are unknown. Stroked, it is a
/// stepped line wherever the two are the same.
pub fn ribbon(extents: &[Option<Extent>], top: f64) -> String {
    let y = |value: f64| (f64::from(HEIGHT) * (1.0 - (value / top).clamp(0.0, 1.1))).round() as i32;
    let (mut path, mut first) = (String::new(), 0);
    for run in extents.chunk_by(|a, b| a.is_some() == b.is_some()) {
        if let Some(start) = run[0] {
            let known = || run.iter().flatten();
            let _ = write!(path, "M{first} {}", y(start.high));
            edge(&mut path, known().map(|extent| y(extent.high)).collect(), 1);
            edge(&mut path, known().rev().map(|extent| y(extent.low)).collect(), -1);
            path.push('Z');
        }
        first += run.len();
    }
    path
}

fn edge(path: &mut String, heights: Vec<i32>, direction: isize) {
    for level in heights.chunk_by(|a, b| a == b) {
        let _ = write!(path, "V{}h{}", level[0], direction * level.len() as isize);
    }
}

/// From zero up to each column's high.
pub fn area(extents: &[Option<Extent>], top: f64) -> String {
    let grounded = extents.iter().map(|extent| extent.map(|extent| Extent::up_to(extent.high)));
    ribbon(&grounded.collect::<Vec<_>>(), top)
}

/// The full height of the columns that are chosen.
pub fn shade(chosen: impl Iterator<Item = bool>) -> String {
    ribbon(&chosen.map(|chosen| chosen.then_some(Extent::up_to(1.0))).collect::<Vec<_>>(), 1.0)
}

pub fn bars(amounts: &[Option<f64>], largest: f64) -> String {
    let bar = |amount: f64| Extent::up_to(SMALLEST_BAR.max(amount / largest));
    let bars = amounts.iter().map(|amount| amount.filter(|&amount| amount > 0.0).map(bar));
    ribbon(&bars.collect::<Vec<_>>(), 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_breaks_the_shape_and_zero_does_not() {
        let extents = [Some(5.0), Some(0.0), None, Some(10.0)].map(|value| value.map(Extent::at));
        assert_eq!(area(&extents, 10.0), "M0 500V500h1V1000h1V1000h-2ZM3 0V0h1V1000h-1Z");
    }
}
