//! What the load has been: all that simple rules go by.

use foresail_series::{DAY, HOUR, MINUTE, Ring, Series, Time, WEEK};
use foresail_service::RecentMax;

pub(crate) const PEAK_WINDOWS: [i64; 4] = [5 * MINUTE, 15 * MINUTE, HOUR, DAY];
/// The shares of the last week's minutes that the levels cover.
const COVERED: [f64; 4] = [0.5, 0.9, 0.99, 0.999];
const KEPT_MINUTES: usize = (WEEK / MINUTE) as usize;
const MINUTES_BETWEEN_LEVELS: usize = 120;

/// In rates a second.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Precedents {
    /// The highest in each of [`PEAK_WINDOWS`].
    pub peaks: [f64; PEAK_WINDOWS.len()],
    /// Rising from the week's median to nearly its peak.
    pub levels: [f64; COVERED.len()],
}

impl Precedents {
    pub fn peak_of_day(&self) -> f64 {
        self.peaks[PEAK_WINDOWS.len() - 1]
    }
}

pub(super) struct Chronicle {
    peaks: [RecentMax<f64>; PEAK_WINDOWS.len()],
    /// The highest rate of each minute.
    minutes: Ring,
    newest: Option<Time>,
    minutes_since_levels: usize,
    precedents: Precedents,
}

impl Chronicle {
    pub fn of(past: &Series, packed: bool) -> Self {
        let mut chronicle = Self {
            peaks: PEAK_WINDOWS.map(RecentMax::new),
            minutes: Ring::new(KEPT_MINUTES, packed),
            newest: None,
            minutes_since_levels: 0,
            precedents: Precedents::default(),
        };
        let minutes = past.resampled(MINUTE).enumerate();
        let too_old = minutes.len().saturating_sub(KEPT_MINUTES);
        let known: Vec<_> =
            minutes.skip(too_old).filter_map(|(minute, rate)| Some((minute, rate?))).collect();
        // Only the last finding of the levels counts.
        let last_levels = known.len() / MINUTES_BETWEEN_LEVELS * MINUTES_BETWEEN_LEVELS;
        for (count, (minute, rate)) in (1..).zip(known) {
            chronicle.note(past.start() + minute as i64 * MINUTE, rate);
            if count == last_levels {
                chronicle.find_levels();
            }
        }
        chronicle
    }

    pub fn precedents(&self) -> Precedents {
        self.precedents
    }

    pub fn add(&mut self, time: Time, rate: f64) {
        self.note(time, rate);
        if self.minutes_since_levels == MINUTES_BETWEEN_LEVELS {
            self.find_levels();
        }
    }

    fn note(&mut self, time: Time, rate: f64) {
        let time = self.newest.map_or(time, |newest| newest.max(time));
        self.precedents.peaks = self.peaks.each_mut().map(|peak| peak.push(time, rate));
        let before = self.newest.replace(time).map(|newest| newest.floor_to(MINUTE));
        let same_minute = before == Some(time.floor_to(MINUTE));
        let so_far = if same_minute { self.minutes.take_newest() } else { None };
        self.minutes.push(so_far.unwrap_or(0.0).max(rate as f32));
        self.minutes_since_levels += usize::from(!same_minute);
    }

    fn find_levels(&mut self) {
        self.minutes_since_levels = 0;
        let mut rates = vec![0.0; self.minutes.len()];
        self.minutes.read(0, &mut rates);
        self.precedents.levels = COVERED.map(|share| {
            let rank = (share * rates.len() as f64) as usize;
            f64::from(*rates.select_nth_unstable_by(rank, f32::total_cmp).1)
        });
    }
}
