//! √load minute by minute, with its running averages.

use std::array;
use std::collections::VecDeque;

/// Four weeks, and the hours around them that smoothing reads.
const KEPT_MINUTES: usize = 28 * 1440 + 180;
const GROWTH_MINUTES: usize = 2 * 1440;
/// In minutes.
const LEVEL_SPANS: [f32; 8] = [2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 256.0, 2048.0];
const SURPRISE_SPANS: [f32; 5] = [3.0, 10.0, 40.0, 240.0, 2880.0];
/// Half the widths of the two centred means, in minutes.
pub(super) const SMOOTH_REACH: usize = 7;
pub(super) const WIDE_REACH: usize = 40;

/// The running averages as of one minute.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    /// The last known √rate.
    pub root: f32,
    /// Exponential means of it, from quick to slow.
    pub levels: [f32; LEVEL_SPANS.len()],
    /// Exponential means of the size of the error one minute ahead, from quick to slow.
    pub surprises: [f32; SURPRISE_SPANS.len()],
    /// Minutes since the last known one.
    pub stale: usize,
    pub known: usize,
}

impl State {
    pub(super) fn next(mut self, root: Option<f32>, expected: Option<f32>) -> Self {
        let Some(root) = root else {
            self.stale += 1;
            return self;
        };
        self.known += 1;
        // Until a span has passed, an average is the plain mean so far.
        let least = 1.0 / self.known as f32;
        for (level, span) in self.levels.iter_mut().zip(LEVEL_SPANS) {
            let pace = ((1 + self.stale.min(120)) as f32 / span).clamp(least, 1.0);
            *level = flushed(*level + pace * (root - *level));
        }
        if let Some(expected) = expected.filter(|_| self.stale == 0) {
            for (surprise, span) in self.surprises.iter_mut().zip(SURPRISE_SPANS) {
                let pace = (1.0 / span).max(least);
                *surprise = flushed(*surprise + pace * ((root - expected).abs() - *surprise));
            }
        }
        Self { root, stale: 0, ..self }
    }

    /// How far the minute that led from `before` to this state stood from its surroundings.
    pub(super) fn deviation(&self, before: &Self, root: Option<f32>) -> f32 {
        // One huge burst must not pass for a cycle.
        let limit = 10.0 * self.surprises[4];
        let deviation = root.filter(|_| before.known > 0).map_or(0.0, |root| root - before.base());
        deviation.clamp(-limit, limit)
    }

    /// The level that forecasts start from.
    pub(super) fn base(&self) -> f32 {
        self.levels[1]
    }
}

/// Zero for what is next to it: averages of a long silence would sink into subnormal numbers,
/// which are slow.
pub(super) fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-12 { 0.0 } else { value }
}

/// What is kept of each minute. All of it is NaN if the minute is unknown.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub root: f32,
    pub quick: f32,
    pub steady: f32,
    pub slow: f32,
    /// The means of the minutes that end here, and so are centred one reach earlier.
    pub smooth: f32,
    pub wide: f32,
}

const UNKNOWN: Mark = {
    let nan = f32::NAN;
    Mark { root: nan, quick: nan, steady: nan, slow: nan, smooth: nan, wide: nan }
};

#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    /// Newest first.
    marks: VecDeque<Mark>,
    state: State,
}

impl Trail {
    pub(super) fn state(&self) -> &State {
        &self.state
    }

    /// The newest minute is `ago(0)`.
    #[inline]
    pub(super) fn ago(&self, minutes: usize) -> &Mark {
        self.marks.get(minutes).unwrap_or(&UNKNOWN)
    }

    pub(super) fn len(&self) -> usize {
        self.marks.len()
    }

    /// Adds a minute, given what had been `expected` of it. Returns the state before.
    pub(super) fn push(&mut self, root: Option<f32>, expected: Option<f32>) -> State {
        let before = self.state;
        self.state = before.next(root, expected);
        let mark = root.map_or(UNKNOWN, |root| {
            let [smooth, wide] = [SMOOTH_REACH, WIDE_REACH].map(|reach| {
                let earlier = self.marks.iter().take(2 * reach).map(|mark| mark.root);
                let known = earlier.filter(|root| !root.is_nan());
                let (sum, count) = known.fold((root, 1.0), |(sum, n), root| (sum + root, n + 1.0));
                sum / count
            });
            let [quick, steady, slow] = array::from_fn(|index| self.state.levels[1 + 2 * index]);
            Mark { root, quick, steady, slow, smooth, wide }
        });
        self.marks.truncate(KEPT_MINUTES);
        if self.marks.len() == self.marks.capacity() {
            // Doubling would leave up to half of it unused.
            self.marks.reserve_exact(GROWTH_MINUTES);
        }
        self.marks.push_front(mark);
        before
    }

    /// Takes the newest minute back.
    pub(super) fn pop(&mut self, before: State) {
        self.marks.pop_front();
        self.state = before;
    }

    pub(super) fn memory(&self) -> usize {
        self.marks.capacity() * size_of::<Mark>()
    }
}
