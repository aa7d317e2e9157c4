//! How large the errors of one target have been, lately and at each time of the hour and the day.

use foresail_series::LocalTime;

use super::trail::flushed;

const DAY: usize = 1440;
/// Minutes that share one slot of the coarse daily profile.
const COARSE: usize = 20;
/// In minutes.
const RECENT_SPANS: [f32; 3] = [15.0, 120.0, 2880.0];
const HOURS_KEPT: f32 = 100.0;
/// One burst must not make a habit.
const LARGEST_SCALES: f32 = 12.0;

/// A mean that turns exponential once it has seen `span` values.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    value: f32,
    count: f32,
}

impl Mean {
    fn add(&mut self, value: f32, span: f32) {
        self.count = (self.count + 1.0).min(span);
        self.value = flushed(self.value + (value - self.value) / self.count);
    }

    /// As if it had also seen `prior` that many times.
    fn shrunk(self, prior: f32, times: f32) -> f32 {
        (self.value * self.count + prior * times) / (self.count + times)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Habits {
    recent: [Mean; RECENT_SPANS.len()],
    /// Of the error's size, and of the move from the base, both relative to the scale of the time.
    by_minute_of_hour: [[Mean; 2]; 60],
    /// Empty in coarse habits.
    by_minute_of_day: Vec<Mean>,
    by_time_of_day: [Mean; DAY / COARSE],
}

impl Habits {
    pub(super) fn new() -> Self {
        Self { by_minute_of_day: vec![Mean::default(); DAY], ..Self::coarse() }
    }

    /// An eighth of the size, and not to be asked for [`usual`](Self::usual).
    pub(super) fn coarse() -> Self {
        Self {
            recent: Default::default(),
            by_minute_of_hour: [Default::default(); 60],
            by_minute_of_day: Vec::new(),
            by_time_of_day: [Mean::default(); DAY / COARSE],
        }
    }

    /// Takes an error, and the move from the base, of a forecast for the minute at `local`.
    pub(super) fn add(&mut self, local: LocalTime, error: f32, moved: f32, scale: f32) {
        for (mean, span) in self.recent.iter_mut().zip(RECENT_SPANS) {
            mean.add(error.abs(), span);
        }
        let [size, drift] = &mut self.by_minute_of_hour[local.minute_of_day % 60];
        size.add((error.abs() / scale).min(LARGEST_SCALES), HOURS_KEPT);
        drift.add((moved / scale).clamp(-LARGEST_SCALES, LARGEST_SCALES), HOURS_KEPT);
        if !local.holiday {
            if let Some(mean) = self.by_minute_of_day.get_mut(local.minute_of_day) {
                mean.add(error.abs(), 10.0);
            }
            self.by_time_of_day[local.minute_of_day / COARSE].add(error.abs(), 7.0 * COARSE as f32);
        }
    }

    /// Mean sizes of the error, from quick to slow, which begin at `first_guess`.
    pub(super) fn recent(&self, first_guess: f32) -> [f32; RECENT_SPANS.len()] {
        self.recent
            .map(|mean| if mean.count < 15.0 { mean.shrunk(first_guess, 2.0) } else { mean.value })
    }

    /// The usual move at this minute of the hour.
    pub(super) fn drift(&self, minute_of_day: usize, scale: f32) -> f32 {
        self.by_minute_of_hour[minute_of_day % 60][1].shrunk(0.0, 5.0) * scale
    }

    /// The usual size of the error at this minute of the hour, this minute of the day, the minutes
    /// next to it, and this time of day.
    pub(super) fn usual(&self, minute_of_day: usize, scale: f32) -> [f32; 4] {
        let near = |offset: usize| {
            self.by_minute_of_day[(minute_of_day + offset) % DAY].shrunk(scale, 0.5)
        };
        let [by_hour, by_day] = self.usual_coarsely(minute_of_day, scale);
        [by_hour, near(0), (near(1) + near(2) + near(DAY - 1)) / 3.0, by_day]
    }

    /// The first and the last of [`usual`](Self::usual).
    pub(super) fn usual_coarsely(&self, minute_of_day: usize, scale: f32) -> [f32; 2] {
        let coarse = |offset: usize| {
            self.by_time_of_day[(minute_of_day + offset) % DAY / COARSE].shrunk(scale, 5.0)
        };
        [
            self.by_minute_of_hour[minute_of_day % 60][0].shrunk(1.0, 5.0) * scale,
            (coarse(0) + coarse(COARSE)) / 2.0,
        ]
    }

    pub(super) fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.by_minute_of_day[..])
    }
}
