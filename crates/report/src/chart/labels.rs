//! Puts each point's name where it covers nothing else.

const LETTER_WIDTH: f64 = 7.6;
const LINE_HEIGHT: f64 = 15.0;
const POINT_RADIUS: f64 = 7.0;

/// From the point to the middle of its label, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Offset {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy)]
struct Patch {
    x: f64,
    y: f64,
    half_width: f64,
    half_height: f64,
}

impl Patch {
    fn overlaps(&self, other: &Self) -> bool {
        (self.x - other.x).abs() < self.half_width + other.half_width
            && (self.y - other.y).abs() < self.half_height + other.half_height
    }
}

/// The labels already placed in a chart of a given size in pixels. Points are in shares of it,
/// from the top left.
pub struct Layout {
    width: f64,
    height: f64,
    taken: Vec<Patch>,
}

impl Layout {
    pub fn around(points: impl Iterator<Item = (f64, f64)>, width: f64, height: f64) -> Self {
        let patch = |(x, y): (f64, f64)| Patch {
            x: x * width,
            y: y * height,
            half_width: POINT_RADIUS,
            half_height: POINT_RADIUS,
        };
        Self { width, height, taken: points.map(patch).collect() }
    }

    /// None if there is no room beside the point.
    pub fn place(&mut self, (x, y): (f64, f64), text: &str) -> Option<Offset> {
        let (half_width, half_height) =
            (text.chars().count() as f64 * LETTER_WIDTH / 2.0, LINE_HEIGHT / 2.0);
        let (aside, above) = (half_width + POINT_RADIUS + 2.0, half_height + POINT_RADIUS + 1.0);
        let sides = [(1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0)];
        let corners = [(0.9, -1.0), (-0.9, 1.0), (-0.9, -1.0), (0.9, 1.0)];
        let (offset, patch) = sides.into_iter().chain(corners).find_map(|(right, down)| {
            let offset = Offset { x: right * aside, y: down * above };
            let (x, y) = (x * self.width + offset.x, y * self.height + offset.y);
            let patch = Patch { x, y, half_width, half_height };
            let inside = (half_width..self.width - half_width).contains(&x)
                && y + half_height <= self.height;
            (inside && !self.taken.iter().any(|other| other.overlaps(&patch)))
                .then_some((offset, patch))
        })?;
        self.taken.push(patch);
        Some(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_one_point_take_different_sides_until_there_is_no_room() {
        let mut layout = Layout::around([(0.5, 0.5)].into_iter(), 400.0, 300.0);
        let placed: Vec<_> = (0..9).map(|_| layout.place((0.5, 0.5), "Your HPA")).collect();
        assert!(placed[0].unwrap().x > 0.0 && placed[1].unwrap().x < 0.0);
        assert_eq!(placed[8], None);
    }
}
