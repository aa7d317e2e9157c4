use foresail_series::{Calendar, LocalTime, MINUTE, Ring, Time, usable};

/// Four weeks and a day: enough for a median over four of the same weekday.
pub(crate) const KEPT_MINUTES: usize = 29 * 1440;
/// Two weeks, and the hour before them that smoothing reads.
const LIGHT_MINUTES: usize = 14 * 1440 + 60;

/// The recent past, one mean rate for each minute. Every model of a service reads the same one.
#[derive(Clone, Debug)]
pub struct History {
    calendar: Calendar,
    next: Time,
    rates: Ring,
}

impl History {
    /// An empty history whose first minute will begin at `start`.
    pub fn new(start: Time, calendar: Calendar) -> Self {
        Self { calendar, next: start, rates: Ring::new(KEPT_MINUTES, false) }
    }

    /// One that keeps two weeks, each rate within 0.05%, in a quarter of the memory.
    pub(crate) fn light(start: Time, calendar: Calendar) -> Self {
        Self { calendar, next: start, rates: Ring::new(LIGHT_MINUTES, true) }
    }

    pub fn push(&mut self, rate: Option<f64>) {
        self.rates.push(rate.and_then(usable).map_or(f32::NAN, |rate| rate as f32));
        self.next = self.next + MINUTE;
    }

    /// What `rate` would be read back as.
    pub(crate) fn rounded(&self, rate: f64) -> f32 {
        self.rates.rounded(rate as f32)
    }

    /// Runs `read` with one more minute at the end, and takes that minute back.
    pub(crate) fn with_provisional<T>(&mut self, rate: f32, read: impl FnOnce(&Self) -> T) -> T {
        self.rates.lend(rate);
        self.next = self.next + MINUTE;
        let result = read(self);
        self.rates.take_newest();
        self.next = self.next - MINUTE;
        result
    }

    /// Fills `roots` with √rate, oldest first, up to `ago` minutes before the newest. Tells
    /// whether all of them are known.
    #[inline]
    pub(crate) fn read_roots(&self, ago: usize, roots: &mut [f32]) -> bool {
        let Some(first) = self.len().checked_sub(ago + roots.len()) else { return false };
        self.rates.read(first, roots);
        roots.iter_mut().for_each(|root| *root = root.sqrt());
        !roots.iter().fold(false, |unknown, root| unknown | root.is_nan())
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
        let rate = self.rates.get(self.len().checked_sub(minutes + 1)?)?;
        (!rate.is_nan()).then_some(f64::from(rate))
    }

    /// The start of the minute that is `minutes` after the newest; negative values go back.
    pub fn time_ahead(&self, minutes: i64) -> Time {
        self.next + (minutes - 1) * MINUTE
    }

    pub(crate) fn local_ahead(&self, minutes: i64) -> LocalTime {
        self.calendar.local(self.time_ahead(minutes))
    }

    pub fn calendar(&self) -> &Calendar {
        &self.calendar
    }
}
