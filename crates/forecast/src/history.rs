use std::collections::VecDeque;

use foresail_series::{Calendar, LocalTime, MINUTE, Time, usable};

/// Four weeks and a day: enough for a median over four of the same weekday.
pub(crate) const KEPT_MINUTES: usize = 29 * 1440;

/// The recent past, one mean rate for each minute. Every model of a service reads the same one.
#[derive(Clone, Debug)]
pub struct History {
    calendar: Calendar,
    next: Time,
    /// NaN stands for unknown.
    rates: VecDeque<f32>,
}

impl History {
    /// An empty history whose first minute will begin at `start`.
    pub fn new(start: Time, calendar: Calendar) -> Self {
        Self { calendar, next: start, rates: VecDeque::new() }
    }

    pub fn push(&mut self, rate: Option<f64>) {
        if self.rates.len() == KEPT_MINUTES {
            self.rates.pop_front();
        }
        self.rates.push_back(rate.and_then(usable).map_or(f32::NAN, |rate| rate as f32));
        self.next = self.next + MINUTE;
    }

    /// Runs `read` with one more minute at the end, and takes that minute back.
    pub(crate) fn with_provisional<T>(&mut self, rate: f32, read: impl FnOnce(&Self) -> T) -> T {
        self.rates.push_back(rate);
        self.next = self.next + MINUTE;
        let result = read(self);
        self.rates.pop_back();
        self.next = self.next - MINUTE;
        result
    }

    /// Minutes held, unknown ones included.
    pub fn len(&self) -> usize {
        self.rates.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rates.is_empty()
    }

    /// The rate `minutes` before the newest minute, which is `ago(0)`.
    #[inline]
    pub fn ago(&self, minutes: usize) -> Option<f64> {
        let rate = *self.rates.get(self.len().checked_sub(minutes + 1)?)?;
        (!rate.is_nan()).then_some(f64::from(rate))
    }

    /// The start of the minute that is `minutes` after the newest; negative values go back.
    pub fn time_ahead(&self, minutes: i64) -> Time {
        self.next + (minutes - 1) * MINUTE
    }

    pub fn local_ahead(&self, minutes: i64) -> LocalTime {
        self.calendar.local(self.time_ahead(minutes))
    }

    pub fn calendar(&self) -> &Calendar {
        &self.calendar
    }
}
