//! Turns observations into an outlook: what the load is, what it will be, and whether to learn from it.

mod collapse;
mod minutes;
mod precedents;
mod saturation;
mod surge;

use foresail_forecast::{Forecast, JobId, League, Quantiles, Roster, Standing, TrainJob, Weights};
use foresail_series::{DAY, MINUTE, Series, Time};

pub(crate) use self::collapse::Collapse;
use self::collapse::CollapseWatch;
use self::minutes::OpenMinute;
use self::precedents::Chronicle;
pub(crate) use self::precedents::{PEAK_WINDOWS, Precedents};
use self::saturation::Saturation;
pub(crate) use self::surge::Surge;
use self::surge::SurgeDetector;
use crate::{BadSettings, Demand, Event, Observation, Settings};

/// A sample older than this says nothing about the present.
const STALE: i64 = 5 * MINUTE;
/// After a longer silence the league starts afresh, rather than step through every missed minute.
const LONGEST_SILENCE: i64 = 30 * DAY;

/// What is known and expected of the load at one tick. Rates are a second.
#[derive(Clone, Debug, Default)]
pub struct Outlook {
    /// The best estimate of the demand in the measured tick.
    pub(crate) rate: Option<f64>,
    /// The sample was fresh and whole, so that capacity may be lowered on it.
    pub(crate) reliable: bool,
    /// Seconds since there last was a sample.
    pub(crate) silence: i64,
    pub(crate) saturation: Option<Saturation>,
    pub(crate) forecast: Option<Forecast>,
    /// The rate that the forecast took for the minute before its first step, if that is under way.
    pub(crate) under_way: Option<f64>,
    /// When the forecast's first step begins.
    pub(crate) first_step: Time,
    /// Goes up whenever the forecast changes.
    pub(crate) revision: u64,
    /// How far a tick strays from its minute: the deviation of the rate's square root.
    pub(crate) burstiness: f64,
    pub(crate) minutes_until_ready: usize,
    pub(crate) precedents: Precedents,
    /// The rate is above any of the last day.
    pub(crate) record: bool,
    pub(crate) surge: Option<Surge>,
    pub(crate) collapse: Option<Collapse>,
    /// A collapse has lasted and is the new level, which the models have yet to settle on.
    pub(crate) fallen: bool,
    /// An event that is on, or that pods must start for now, and the rate expected of it.
    pub(crate) event: Option<(Event, f64)>,
    /// The tick is typical enough to learn from.
    pub(crate) ordinary: bool,
}

impl Outlook {
    /// The rate, if it is one to learn from.
    pub(crate) fn lesson(&self) -> Option<f64> {
        self.rate.filter(|_| self.ordinary)
    }

    /// The forecast's step in which `time` falls, or the nearest.
    pub(crate) fn step_index(&self, time: Time) -> usize {
        let last = self.forecast.as_ref().map_or(0, |forecast| forecast.steps.len() - 1);
        (((time - self.first_step) / MINUTE).max(0) as usize).min(last)
    }

    pub(crate) fn at(&self, time: Time) -> Option<&Quantiles> {
        self.forecast.as_ref().map(|forecast| &forecast.steps[self.step_index(time)])
    }
}

pub(crate) struct Lookout {
    settings: Settings,
    league: League,
    minute: OpenMinute,
    chronicle: Chronicle,
    surge: SurgeDetector,
    collapse: CollapseWatch,
    saturated_since: Option<Time>,
    silent_since: Option<Time>,
    /// The last rate that the models learned from.
    normal: f64,
    outlook: Outlook,
}

impl Lookout {
    pub fn start(settings: Settings, past: &Series) -> Result<Self, BadSettings> {
        let league = League::warm(settings.league(), past)?;
        Ok(Self {
            minute: OpenMinute::new(league.history().time_ahead(1)),
            chronicle: Chronicle::of(past, settings.roster == Some(Roster::Light)),
            surge: SurgeDetector::default(),
            collapse: CollapseWatch::default(),
            saturated_since: None,
            silent_since: None,
            normal: league.history().ago(0).unwrap_or_default(),
            outlook: Outlook::default(),
            league,
            settings,
        })
    }

    /// Keeps the models if the new settings leave them as they are, and the history in any case.
    pub fn configure(&mut self, settings: Settings) -> Result<(), BadSettings> {
        if settings.league() != self.settings.league() {
            self.league = self.league.successor(settings.league())?;
            self.outlook.forecast = None;
        }
        self.settings = settings;
        Ok(())
    }

    pub fn outlook(&self) -> &Outlook {
        &self.outlook
    }

    pub fn standings(&self) -> Vec<Standing> {
        self.league.standings()
    }

    pub fn trained(&mut self, id: JobId, weights: Weights) {
        self.league.trained(id, weights);
    }

    pub fn observe(&mut self, seen: &Observation) -> Vec<TrainJob> {
        let fresh = (0..=STALE).contains(&(seen.now - seen.measured));
        let jobs = self.close_minutes_before(seen.measured.clamp(seen.now - STALE, seen.now));
        let sample = seen.demand.rate().filter(|_| fresh);
        let reliable = sample.is_some() && !matches!(seen.demand, Demand::Partial(_));
        let saturated_at = sample.filter(|_| matches!(seen.demand, Demand::AtLeast(_)));
        self.saturated_since = saturated_at.and(self.saturated_since.or(Some(seen.measured)));
        let saturation = saturated_at
            .zip(self.saturated_since)
            .map(|(served, since)| Saturation { served, lasted: seen.measured - since });
        let rate = saturation.map(Saturation::likely_demand).or(sample);
        let trusted_rate = rate.filter(|_| reliable);

        let collapse = self.collapse.watch(
            seen.now,
            trusted_rate,
            self.minute.expected(),
            self.league.history(),
        );
        let event = self.event(seen);
        let in_event = event.is_some_and(|(event, _)| event.start <= seen.measured);
        let ordinary = reliable && collapse.is_none() && !in_event;
        // The way back from a dip is no surge.
        let in_dip = matches!(collapse, Some(Collapse::Dip { .. }));
        let pod_rate = self.settings.capacity.pod_rate();
        self.outlook.surge = self.surge.watch(sample.filter(|_| reliable && !in_dip), pod_rate);
        match trusted_rate {
            Some(rate) if ordinary && seen.measured >= self.minute.start() => self.minute.add(rate),
            Some(_) if !ordinary => self.minute.spoil(),
            _ => {}
        }
        self.revise_forecast();

        let outlook = &mut self.outlook;
        (outlook.rate, outlook.reliable, outlook.ordinary) = (rate, reliable, ordinary);
        (outlook.saturation, outlook.collapse, outlook.event) = (saturation, collapse, event);
        self.silent_since = rate.is_none().then(|| self.silent_since.unwrap_or(seen.now));
        outlook.silence = self.silent_since.map_or(0, |since| seen.now - since);
        outlook.fallen = self.collapse.is_settling(seen.now);
        outlook.record = rate.is_some_and(|rate| rate > outlook.precedents.peak_of_day());
        if let Some(rate) = outlook.lesson() {
            self.chronicle.add(seen.measured, rate);
        }
        outlook.precedents = self.chronicle.precedents();
        jobs
    }

    fn close_minutes_before(&mut self, time: Time) -> Vec<TrainJob> {
        if time - self.minute.start() > LONGEST_SILENCE
            && let Ok(afresh) = Self::start(self.settings.clone(), &Series::empty(time))
        {
            *self = afresh;
        }
        let mut jobs = Vec::new();
        while time - self.minute.start() >= MINUTE {
            let rate = self.minute.close(self.outlook.at(self.minute.start() + MINUTE).copied());
            self.normal = rate.unwrap_or(self.normal);
            jobs.append(&mut self.league.observe(rate));
            self.outlook.forecast = None;
        }
        jobs
    }

    /// The largest event that is on or about to be. Normal is the higher of the last ordinary
    /// minute and the same time yesterday, since the models stand still during an event.
    fn event(&self, seen: &Observation) -> Option<(Event, f64)> {
        let ready_by = seen.now + self.settings.startup + MINUTE;
        let current = self
            .settings
            .events
            .iter()
            .filter(|event| event.start <= ready_by && seen.measured < event.end);
        let event = *current.max_by(|a, b| a.multiple.total_cmp(&b.multiple))?;
        let history = self.league.history();
        let yesterday = history.time_ahead(0) - history.calendar().days_before(ready_by, 1);
        let yesterday = history.ago((yesterday / MINUTE).max(0) as usize).unwrap_or_default();
        Some((event, event.multiple * self.normal.max(yesterday)))
    }

    fn revise_forecast(&mut self) {
        let provisional = self.minute.estimate();
        if provisional != self.outlook.under_way || self.outlook.forecast.is_none() {
            self.outlook.under_way = provisional;
            self.outlook.forecast = self.league.forecast(provisional);
            self.outlook.first_step =
                self.minute.start() + if provisional.is_some() { MINUTE } else { 0 };
            self.outlook.revision += 1;
            self.outlook.burstiness = self.minute.burstiness();
            self.outlook.minutes_until_ready = self.league.minutes_until_ready();
        }
    }
}
