//! Online regressions of the centre and the spread of √load, on lags and on earlier cycles.
//!
//! The root makes the noise of counts about equally wide at any load. What the regressions make
//! of a minute is its [`Evidence`], which several models turn into quantiles.

mod echoes;
mod habits;
mod periods;
mod ridge;
mod rows;
mod sketch;
mod trail;

use foresail_series::{MINUTE, Time};

use self::echoes::DayShifts;
use self::habits::Habits;
use self::periods::Periods;
use self::ridge::Ridge;
pub(crate) use self::rows::FEATURES;
use self::rows::{CENTRE_COLUMNS, Origin, Outlook, SPREAD_COLUMNS, Sizes};
pub(crate) use self::sketch::Sketch;
use self::trail::Trail;
use crate::History;
use crate::targets::Aim;

/// After a gap this long, the last level says too little.
const STALE_MINUTES: usize = 60;
const MEMORY_MINUTES: f32 = 10.0 * 1440.0;
/// As many rows that say nothing matters.
const CENTRE_PENALTY: f32 = 20.0;
const SPREAD_PENALTY: f32 = 100.0;
/// Rows that a regression gathers before they enter its sums.
const BATCH: usize = 32;
/// The longest lag at which cycles are looked for.
const LONGEST_LAG: usize = 1440;
/// Errors beyond these bend the centre and the spread no further.
const HUBER_SPREADS: f32 = 2.5;
const LARGEST_SPREADS: f32 = 15.0;

/// What is known about one coming minute, or about the coming peak.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub(crate) aim: Aim,
    /// Of √rate.
    pub(crate) centre: f32,
    /// The expected size of the centre's error. Never zero.
    pub(crate) spread: f32,
    /// The recent level of √rate, from which the centre is a move.
    pub(crate) base: f32,
    pub(crate) features: [f32; FEATURES],
    pub(crate) plain_features: [f32; FEATURES],
    /// How much an error of one spread costs now, against the usual.
    pub(crate) stake: f32,
    /// Made during a gap, so its error says little of others.
    stale: bool,
    scale: f32,
    centre_row: [f32; CENTRE_COLUMNS],
    spread_row: [f32; SPREAD_COLUMNS],
}

impl Evidence {
    /// The error in spreads, if it is one to learn from.
    pub(crate) fn error(&self, rate: f32) -> Option<f32> {
        (!self.stale).then(|| (rate.sqrt() - self.centre) / self.spread)
    }
}

struct Regressions {
    centre: Ridge<CENTRE_COLUMNS, BATCH>,
    spread: Ridge<SPREAD_COLUMNS, BATCH>,
    habits: Habits,
}

/// Gathers the evidence for every target.
pub(crate) struct Analyst {
    trail: Trail,
    periods: Periods,
    /// With the quarter of an hour that they are for.
    shifts: (Option<Time>, DayShifts),
    targets: Vec<Regressions>,
    /// The centre that was forecast for the next minute.
    expected: Option<f32>,
}

impl Analyst {
    pub(crate) fn new(targets: usize) -> Self {
        let regressions = |_| Regressions {
            centre: Ridge::new(CENTRE_PENALTY, MEMORY_MINUTES),
            spread: Ridge::new(SPREAD_PENALTY, MEMORY_MINUTES),
            habits: Habits::new(),
        };
        Self {
            trail: Trail::default(),
            periods: Periods::new(LONGEST_LAG),
            shifts: Default::default(),
            targets: (0..targets).map(regressions).collect(),
            expected: None,
        }
    }

    /// The evidence for each aim, or none. With `unseen`, the newest minute of the history has
    /// not been through [`observe`](Self::observe).
    pub(crate) fn assess(
        &mut self,
        history: &History,
        unseen: bool,
        aims: &[Aim],
    ) -> Vec<Evidence> {
        let before = unseen.then(|| self.trail.push(newest_root(history), self.expected));
        let quarter = history.time_ahead(0).floor_to(15 * MINUTE);
        if self.shifts.0 != Some(quarter) {
            self.shifts = (Some(quarter), DayShifts::new(history.calendar(), quarter, &self.trail));
        }
        let state = self.trail.state();
        let informed = state.known > 0 && state.stale < STALE_MINUTES;
        let evidence = if informed { self.gather(history, aims) } else { Vec::new() };
        if let Some(before) = before {
            self.trail.pop(before);
        }
        evidence
    }

    fn gather(&self, history: &History, aims: &[Aim]) -> Vec<Evidence> {
        let origin =
            Origin::new(&self.trail, history.local_ahead(0), &self.shifts.1, self.periods.found());
        let peak_minutes = aims.iter().find(|aim| aim.peak).map_or(0, |aim| aim.lead);
        let mut highest: Option<Outlook> = None;
        let evidence = aims.iter().map(|&aim| {
            let target = &self.targets[aim.target];
            let sizes = Sizes::new(&target.habits, origin.state);
            let outlook = match highest {
                Some(highest) if aim.peak => highest,
                _ => origin.outlook(aim.lead, &target.habits, sizes.scale),
            };
            if aim.lead <= peak_minutes {
                highest = Some(highest.map_or(outlook, |highest| highest.max(&outlook)));
            }
            target.weigh(
                aim,
                &self.targets[aim.target.saturating_sub(1)],
                &origin,
                &outlook,
                &sizes,
            )
        });
        evidence.collect()
    }

    /// Learns from `evidence`, whose outcome came with the newest minute of the history.
    pub(crate) fn learn(&mut self, history: &History, evidence: &Evidence, rate: f32) {
        let Some(error) = evidence.error(rate) else { return };
        let Evidence { base, centre, spread, scale, stake, .. } = *evidence;
        let target = &mut self.targets[evidence.aim.target];
        let root = rate.sqrt();
        // Huber's weights: a surge that nothing foretold must not bend the centre.
        let weight = (HUBER_SPREADS / error.abs()).min(1.0) * stake;
        let local = history.local_ahead(0);
        if !local.holiday {
            target.centre.add(&evidence.centre_row, root - base, weight.sqrt() / spread);
            let size = error.abs().min(LARGEST_SPREADS) * spread;
            target.spread.add(&evidence.spread_row, size - scale, stake.powf(0.4) / spread);
        }
        target.habits.add(local, root - centre, root - base, scale);
    }

    /// Takes the newest minute, and the evidence that was gathered with it.
    pub(crate) fn observe(&mut self, history: &History, evidence: &[Evidence]) {
        let root = newest_root(history);
        let before = self.trail.push(root, self.expected);
        self.periods.add(self.trail.state().deviation(&before, root));
        self.expected = evidence.first().map(|next| next.centre);
    }

    /// The cycles that were found, in minutes, besides the hour, the day and the week.
    pub(crate) fn periods(&self) -> impl Iterator<Item = usize> {
        // A broad hourly cycle also shows at the lags next to it.
        self.periods.found().into_iter().flatten().filter(|period| period.abs_diff(60) > 2)
    }

    pub(crate) fn memory(&self) -> usize {
        let of_target = |target: &Regressions| {
            target.centre.memory() + target.spread.memory() + target.habits.memory()
        };
        self.trail.memory()
            + self.periods.memory()
            + self.targets.iter().map(of_target).sum::<usize>()
    }
}

impl Regressions {
    fn weigh(
        &self,
        aim: Aim,
        nearer: &Self,
        origin: &Origin,
        outlook: &Outlook,
        sizes: &Sizes,
    ) -> Evidence {
        let (state, scale) = (origin.state, sizes.scale);
        let base = state.base();
        let centre_row = origin.centre_row(outlook, scale);
        let mut moved = self.centre.predict(&centre_row);
        if aim.nearness > 0.0 {
            moved += aim.nearness * (nearer.centre.predict(&centre_row) - moved);
        }
        let centre = (base + moved).max(0.0);
        let spread_row = origin.spread_row(outlook, sizes, centre);
        let spread = sizes.spread(self.spread.predict(&spread_row), aim.lead, state);
        Evidence {
            aim,
            centre,
            spread,
            features: origin.features(aim, outlook, sizes, centre, spread),
            stake: sizes.stake(centre, spread, state),
            stale: state.stale > 0,
            base,
            plain_features: origin.plain_features(aim, outlook),
            scale,
            centre_row,
            spread_row,
        }
    }
}

fn newest_root(history: &History) -> Option<f32> {
    history.ago(0).map(|rate| (rate as f32).sqrt())
}
