//! The analyst's method in a thirtieth of its memory: fewer columns, a few learned minutes, and
//! no trail of its own.

mod precedent;

use std::array;
use std::collections::VecDeque;

use foresail_series::Time;

use self::precedent::{Course, EarlierDays};
use super::habits::Habits;
use super::periods::Periods;
use super::ridge::Ridge;
use super::rows::Sizes;
use super::trail::State;
use super::{
    CENTRE_PENALTY, HUBER_SPREADS, LARGEST_SPREADS, MEMORY_MINUTES, SPREAD_PENALTY, STALE_MINUTES,
    newest_root,
};
use crate::{Forecaster, History, LeagueSettings, Prediction};

const CENTRE_COLUMNS: usize = 28;
const SPREAD_COLUMNS: usize = 16;
const BATCH: usize = 8;
/// The longest lag at which cycles are looked for.
const LONGEST_LAG: usize = 480;

/// Its start, and its √rate.
type Minute = (Time, Option<f32>);

pub(crate) struct Sketch {
    horizon: usize,
    /// In rising order of lead, the last at the horizon.
    targets: Vec<Target>,
    state: State,
    periods: Periods,
    days: EarlierDays,
    /// The minute that was last observed.
    observed: Option<Time>,
    /// The last guesses, one for each lead, and the minute that they were made from.
    made: Option<(Minute, Vec<Guess>)>,
    /// The centre that was forecast for the next minute.
    expected: Option<f32>,
}

/// One minute ahead that is learned by itself.
struct Target {
    lead: usize,
    centre: Ridge<CENTRE_COLUMNS, BATCH>,
    spread: Ridge<SPREAD_COLUMNS, BATCH>,
    habits: Habits,
    /// One for each of the last `lead` minutes, oldest first.
    awaited: VecDeque<Option<Guess>>,
}

/// A forecast of √rate, with what is needed to learn from it.
#[derive(Clone, Copy)]
struct Guess {
    base: f32,
    centre: f32,
    spread: f32,
    scale: f32,
    stake: f32,
    centre_row: [f32; CENTRE_COLUMNS],
    spread_row: [f32; SPREAD_COLUMNS],
}

impl Sketch {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        let horizon = settings.horizon;
        let next = |&lead: &usize| (lead < horizon).then(|| (2 * lead).min(horizon));
        let target = |lead| Target {
            lead,
            centre: Ridge::new(CENTRE_PENALTY, MEMORY_MINUTES),
            spread: Ridge::new(SPREAD_PENALTY, MEMORY_MINUTES),
            habits: Habits::coarse(),
            awaited: vec![None; lead].into(),
        };
        let mut targets: Vec<_> = std::iter::successors(Some(1), next).map(target).collect();
        targets.shrink_to_fit();
        Self {
            horizon,
            targets,
            state: State::default(),
            periods: Periods::new(LONGEST_LAG),
            days: EarlierDays::default(),
            observed: None,
            made: None,
            expected: None,
        }
    }

    /// The guess for each lead from the newest minute, or none.
    fn guesses(&mut self, history: &History) -> &[Guess] {
        let from = (history.time_ahead(0), newest_root(history));
        if self.made.as_ref().is_none_or(|(made_from, _)| *made_from != from) {
            let seen = self.observed == Some(from.0);
            let state = if seen { self.state } else { self.state.next(from.1, self.expected) };
            self.days.update(history, self.horizon);
            let informed = state.known > 0 && state.stale < STALE_MINUTES;
            self.made =
                Some((from, if informed { self.guess(history, &state) } else { Vec::new() }));
        }
        self.made.as_ref().map_or(&[], |(_, guesses)| guesses)
    }

    #[rustfmt::skip]
    fn guess(&self, history: &History, state: &State) -> Vec<Guess> {
        let (base, horizon) = (state.base(), self.horizon);
        let State { root, levels, surprises, .. } = *state;
        let cushion = 0.3 * levels[7] + f32::MIN_POSITIVE;
        let to_today = |level: f32| ((levels[2] + cushion) / (level + cushion)).min(1.5);
        let cycle = |period: Option<usize>, repeats: usize| {
            let backs = period.into_iter().flat_map(|period| {
                (horizon.div_ceil(period)..).take(repeats).map(move |repeat| repeat * period)
            });
            Course::of(history, backs, horizon, to_today)
        };
        let [short, long] = self.periods.found();
        let (short, hour, long) = (cycle(short, 12), cycle(Some(60), 12), cycle(long, 6));
        let [day, week] = [&self.days.any, &self.days.weekday]
            .map(|backs| Course::of(history, backs.iter().copied(), horizon, to_today));
        let usual = |minutes: f32| self.days.level(history, minutes).unwrap_or(base);
        let [usual_lately, usual_before] = [-4.0, -30.0].map(usual);
        let lags: [f32; 3] = array::from_fn(|ago| {
            history.ago(ago).map_or(root, |rate| (rate as f32).sqrt()) - base
        });
        let now = history.local_ahead(0).minute_of_day;

        let guess = |lead: usize| {
            let index = self.targets.partition_point(|target| target.lead < lead);
            let (target, minute) = (&self.targets[index], (now + lead) % 1440);
            let sizes = Sizes::new(&target.habits, state);
            let Sizes { scale, recent } = sizes;
            let usual_then = usual(lead as f32);
            let centre_row = [
                lags[0], lags[1], lags[2],
                levels[2] - base, levels[3] - base, levels[4] - base, levels[5] - base, levels[7] - base,
                scale, surprises[1], target.habits.drift(minute, scale),
                short.at(lead), short.at(0), short.lately(),
                hour.at(lead), hour.at(0), hour.lately(),
                long.at(lead), long.at(0),
                day.at(lead), day.at(0), day.lately(), week.at(lead), week.at(0),
                usual_then - base, usual_then - usual_lately, usual_lately - usual_before,
                usual(lead as f32 + 20.0) - usual_then,
            ];
            let mut moved = target.centre.predict(&centre_row);
            if lead < target.lead {
                let nearer = &self.targets[index - 1];
                let nearness = (target.lead - lead) as f32 / (target.lead - nearer.lead) as f32;
                moved += nearness * (nearer.centre.predict(&centre_row) - moved);
            }
            let centre = (base + moved).max(0.0);
            let stretch = recent[2] / (surprises[4] + 0.01 * recent[2]);
            let fresh = surprises.map(|surprise| surprise * stretch - scale);
            let [by_hour, by_day] = target.habits.usual_coarsely(minute, scale);
            let relative = |level: f32| centre / (level + 0.1 * centre + f32::MIN_POSITIVE);
            let spread_row = [
                scale, fresh[0], fresh[1], fresh[2], recent[1] - scale, recent[2] - scale,
                by_hour - scale, by_day - scale,
                recent[2] * relative(levels[7]) - scale, scale * (relative(levels[5]) - 0.9),
                (centre - root).abs(), (centre - levels[2]).abs(),
                short.excess(lead), hour.excess(lead), long.excess(lead), day.excess(lead),
            ];
            let spread = sizes.spread(target.spread.predict(&spread_row), lead, state);
            let stake = sizes.stake(centre, spread, state);
            Guess { base, centre, spread, scale, stake, centre_row, spread_row }
        };
        (1..=horizon).map(guess).collect()
    }
}

impl Target {
    fn learn(&mut self, history: &History, guess: &Guess, root: f32) {
        let Guess { base, centre, spread, scale, stake, .. } = *guess;
        let (error, local) = ((root - centre).abs() / spread, history.local_ahead(0));
        if !local.holiday {
            let weight = (HUBER_SPREADS / error).min(1.0) * stake;
            self.centre.add(&guess.centre_row, root - base, weight.sqrt() / spread);
            let size = error.min(LARGEST_SPREADS) * spread;
            self.spread.add(&guess.spread_row, size - scale, stake.sqrt() / spread);
        }
        self.habits.add(local, root - centre, root - base, scale);
    }
}

impl Forecaster for Sketch {
    fn name(&self) -> &'static str {
        "sketch"
    }

    fn observe(&mut self, history: &History) {
        let root = newest_root(history);
        self.guesses(history);
        let guesses = self.made.as_ref().map_or(&[][..], |(_, guesses)| guesses);
        for target in &mut self.targets {
            if let Some((guess, root)) = target.awaited.pop_front().flatten().zip(root) {
                target.learn(history, &guess, root);
            }
            // One that is made in a gap says little of others.
            target.awaited.push_back(root.and(guesses.get(target.lead - 1)).copied());
        }
        let before = self.state;
        self.state = before.next(root, self.expected);
        self.periods.add(self.state.deviation(&before, root));
        self.expected = guesses.first().map(|next| next.centre);
        self.observed = Some(history.time_ahead(0));
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        let guesses = self.guesses(history).get(..horizon)?;
        let rate = |root: f32| f64::from(root).powi(2);
        let spread = |guess: &Guess| rate(guess.centre + guess.spread) - rate(guess.centre);
        Some(Prediction {
            centre: guesses.iter().map(|guess| rate(guess.centre)).collect(),
            spread: Some(guesses.iter().map(spread).collect()),
        })
    }

    fn memory(&self) -> usize {
        let of_target = |target: &Target| {
            let awaited = target.awaited.capacity() * size_of::<Option<Guess>>();
            target.centre.memory() + target.spread.memory() + target.habits.memory() + awaited
        };
        self.periods.memory() + self.targets.iter().map(of_target).sum::<usize>()
    }
}
