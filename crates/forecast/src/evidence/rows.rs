//! The columns that the regressions and the models on top of them read.

use foresail_series::LocalTime;

use super::echoes::{DayShifts, Days, Echo};
use super::habits::Habits;
use super::trail::{State, Trail};
use crate::days::is_day_off;
use crate::targets::Aim;

pub(super) const CENTRE_COLUMNS: usize = 40;
pub(super) const SPREAD_COLUMNS: usize = 20;
pub(crate) const FEATURES: usize = 32;
const LAGS: usize = 5;

/// What is known at one minute, whatever is forecast from it.
pub(super) struct Origin<'a> {
    trail: &'a Trail,
    pub state: &'a State,
    local: LocalTime,
    periods: [Option<usize>; 3],
    days: Days<'a>,
    standing: [Echo; 3],
    /// From the base.
    lags: [f32; LAGS],
    /// The highest √rate of the last 10 and 60 minutes, the lowest of the last 10, and the highest
    /// of the last 180.
    extremes: [f32; 4],
}

/// What earlier cycles say of one aim.
#[derive(Clone, Copy)]
pub(super) struct Outlook {
    /// The short period that was found, the hour, and the long period.
    periods: [Echo; 3],
    days: [Echo; 3],
    drift: f32,
    usual_errors: [f32; 4],
    minute_of_day: usize,
}

impl Outlook {
    /// The outlook for the higher of two minutes.
    pub(super) fn max(mut self, other: &Self) -> Self {
        let raise = |mine: &mut [f32; 4], theirs: &[f32; 4]| {
            mine.iter_mut().zip(theirs).for_each(|(mine, theirs)| *mine = mine.max(*theirs));
        };
        let echoes = self.periods.iter_mut().chain(&mut self.days);
        for (mine, theirs) in echoes.zip(other.periods.iter().chain(&other.days)) {
            raise(&mut mine.usual, &theirs.usual);
            raise(&mut mine.highest, &theirs.highest);
        }
        raise(&mut self.usual_errors, &other.usual_errors);
        Self { drift: self.drift.max(other.drift), minute_of_day: other.minute_of_day, ..self }
    }
}

impl<'a> Origin<'a> {
    pub(super) fn new(
        trail: &'a Trail,
        local: LocalTime,
        shifts: &DayShifts,
        [short, long]: [Option<usize>; 2],
    ) -> Self {
        let state = trail.state();
        let days = Days::new(trail, shifts);
        let root = |ago| Some(trail.ago(ago).root).filter(|root| !root.is_nan());
        let roots = |minutes| (0..minutes).filter_map(root);
        let highest = |minutes| roots(minutes).fold(state.root, |a, b| if b > a { b } else { a });
        Self {
            trail,
            state,
            local,
            periods: [short, Some(60), long],
            standing: days.standing(),
            days,
            lags: std::array::from_fn(|ago| root(ago).unwrap_or(state.root) - state.base()),
            extremes: [
                highest(10),
                highest(60),
                roots(10).fold(state.root, f32::min),
                highest(180),
            ],
        }
    }

    pub(super) fn outlook(&self, lead: usize, habits: &Habits, scale: f32) -> Outlook {
        let minute_of_day = (self.local.minute_of_day + lead) % 1440;
        Outlook {
            periods: self.periods.map(|period| Echo::of_period(self.trail, period, lead)),
            days: self.days.echoes(lead),
            drift: habits.drift(minute_of_day, scale),
            usual_errors: habits.usual(minute_of_day, scale),
            minute_of_day,
        }
    }

    /// Distances in √rate that may add up to the move from the base.
    #[rustfmt::skip]
    pub(super) fn centre_row(&self, outlook: &Outlook, scale: f32) -> [f32; CENTRE_COLUMNS] {
        let (lags, base) = (self.lags, self.state.base());
        let levels = self.state.levels.map(|level| level - base);
        let [short, hour, long] = outlook.periods.map(|echo| echo.usual);
        let [day, kind, week] = outlook.days.map(|echo| echo.usual);
        let [day_was, kind_was, week_was] = self.standing.map(|echo| echo.usual);
        [
            lags[0], lags[1], lags[2], lags[3], lags[4],
            levels[2], levels[3], levels[4], levels[5], levels[6], levels[7],
            scale, self.state.surprises[1], outlook.drift,
            short[0], short[1], short[2], short[3],
            hour[0], hour[1], hour[3],
            long[0], long[1], long[3],
            day[0], day[1], day[2], day[3], day_was[0], day_was[1], day_was[2], day_was[3],
            kind[0], kind[1], kind[3], kind_was[0],
            week[0], week[1], week[3], week_was[0],
        ]
    }

    /// Other guesses at the size of the error, as their distances from `scale`.
    #[rustfmt::skip]
    pub(super) fn spread_row(&self, outlook: &Outlook, sizes: &Sizes, centre: f32) -> [f32; SPREAD_COLUMNS] {
        let Sizes { scale, recent } = *sizes;
        let State { root, levels, surprises, .. } = *self.state;
        // Errors one minute ahead are the freshest, and are brought to the size of this aim's.
        let stretch = recent[2] / (surprises[4] + 0.01 * recent[2]);
        let fresh = surprises.map(|surprise| surprise * stretch - scale);
        let usual = outlook.usual_errors.map(|usual| usual - scale);
        let above = |echo: &Echo| echo.highest[1] - echo.usual[1];
        let relative = |level: f32| centre / (level + 0.1 * centre + f32::MIN_POSITIVE);
        [
            scale, fresh[0], fresh[1], fresh[2], fresh[3],
            recent[0] - scale, recent[1] - scale, recent[2] - scale,
            usual[0], usual[1], usual[2], usual[3],
            recent[2] * relative(levels[7]) - scale, scale * (relative(levels[5]) - 0.9),
            (centre - root).abs(), (centre - levels[2]).abs(),
            above(&outlook.periods[0]), above(&outlook.periods[1]), above(&outlook.periods[2]),
            above(&outlook.days[0]),
        ]
    }

    /// The situation as it is, in √rate and by the clock.
    #[rustfmt::skip]
    pub(super) fn plain_features(&self, aim: Aim, outlook: &Outlook) -> [f32; FEATURES] {
        let State { levels, surprises, .. } = *self.state;
        let base = self.state.base();
        let (levels, extremes) = (levels.map(|level| level - base), self.extremes.map(|root| root - base));
        let [short, hour, long] = outlook.periods;
        let [day, kind, week] = outlook.days;
        let standing = self.standing[0].usual[0];
        [
            if aim.peak { 0.0 } else { aim.lead as f32 }, (outlook.minute_of_day % 60) as f32,
            outlook.minute_of_day as f32 - 720.0, if self.local.holiday { 6.0 } else { self.local.weekday as f32 },
            base, self.lags[0], self.lags[1], self.lags[2],
            levels[2], levels[4], levels[5], levels[6],
            extremes[0], extremes[1], extremes[2], extremes[3],
            surprises[1], surprises[2], surprises[3],
            short.usual[1], hour.usual[1], hour.highest[1], long.usual[1],
            day.usual[1], day.highest[1], day.usual[2], standing, standing + day.usual[2],
            kind.usual[2], week.usual[1], outlook.drift, outlook.usual_errors[3],
        ]
    }

    /// The situation, in terms that do not depend on the size of the service. Each is usually
    /// within a few units of zero, as a neural network needs.
    #[rustfmt::skip]
    pub(super) fn features(&self, aim: Aim, outlook: &Outlook, sizes: &Sizes, centre: f32, spread: f32) -> [f32; FEATURES] {
        let State { root, levels, surprises, .. } = *self.state;
        let per = 1.0 / spread;
        let from_centre = |level: f32| (level - centre) * per;
        let [short, hour, long] = outlook.periods;
        let [day, ..] = outlook.days;
        let stretch = sizes.recent[2] / (surprises[4] + 0.01 * sizes.recent[2]) * per;
        let ratio = |ratio: f32| 2.5 * (ratio - 1.0);
        [
            (aim.lead as f32).ln() - 1.0, f32::from(u8::from(aim.peak)),
            (outlook.minute_of_day % 60) as f32 / 128.0, outlook.minute_of_day as f32 / 720.0 - 1.0,
            f32::from(u8::from(is_day_off(self.local))),
            ratio(centre / (levels[7] + 0.01 * spread)), 0.1 * centre * per, ratio(spread / sizes.recent[2]),
            from_centre(root), (self.lags[0] - self.lags[1]) * per,
            from_centre(levels[1]), from_centre(levels[3]), from_centre(levels[5]), from_centre(levels[6]),
            from_centre(self.extremes[0]) - 2.0, from_centre(self.extremes[1]) - 2.0, from_centre(self.extremes[2]) + 2.0,
            ratio(surprises[0] * stretch), ratio(surprises[2] * stretch), ratio(sizes.recent[1] * per),
            ratio(outlook.usual_errors[0] / sizes.scale), ratio(outlook.usual_errors[1] * per),
            ratio(outlook.usual_errors[3] * per), outlook.drift / sizes.scale,
            short.usual[1] * per, from_centre(levels[1] + hour.highest[1]) - 2.0, hour.usual[1] * per,
            long.highest[1] * per, day.usual[0] * per, from_centre(root + day.highest[0]) - 2.0,
            day.usual[3] * per, self.standing[0].usual[0] * per,
        ]
    }
}

/// First guesses at the size of one target's error. None is zero.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub scale: f32,
    /// From quick to slow.
    pub recent: [f32; 3],
}

impl Sizes {
    pub(super) fn new(habits: &Habits, state: &State) -> Self {
        // Even a load that has never moved may, and rounding must not pass for an error.
        let least = 1e-4 * state.levels[7].max(state.base()) + 1e-7;
        let recent = habits.recent(0.05 * state.base()).map(|size| size.max(least));
        Self { scale: 0.3 * recent[0] + 0.55 * recent[1] + 0.15 * recent[2], recent }
    }

    /// The expected size of an error, which a regression puts this far from the scale.
    pub(super) fn spread(&self, correction: f32, lead: usize, state: &State) -> f32 {
        let spread = (self.scale + correction).max(0.5 * self.scale);
        // In a gap, the aim is further from the last known minute than it seems.
        spread * (1.0 + state.stale as f32 / (lead + 4) as f32).sqrt()
    }

    /// How much an error of one spread costs, against the usual.
    pub(super) fn stake(&self, centre: f32, spread: f32, state: &State) -> f32 {
        let usual = self.recent[2];
        // The slope of a square turns an error of √rate into one of the rate.
        ((centre + spread) / (state.levels[7] + usual) * spread / usual).clamp(0.05, 20.0)
    }
}
