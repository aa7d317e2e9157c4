//! Seeded schedules of overlapping faults. `FORESAIL_SCHEDULES` says how many; dev/full-check runs 10,000.

use std::f64::consts::TAU;

use foresail_scale::Demand;
use foresail_series::{DAY, HOUR, MINUTE, Time};
use foresail_service::TICK;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::story::*;

const USUAL_SCHEDULES: u64 = 20;
/// Leaders that disagree, or a status that could not be stored, as a pause or an outage begins or ends.
const RARE_SEEDS: [u64; 4] = [335, 451, 8284, 9354];
const STORM: i64 = 30 * MINUTE;
const CALM: i64 = 12 * MINUTE;
/// Capacity holds for 15 minutes with no data, by a clock that may have slipped by 45 s twice.
const HOLD: i64 = 15 * MINUTE - 90;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    NoData,
    PartialData,
    Nonsense(f64),
    StaleWatch,
    ApiAway,
    SecondLeader,
    ClockWrongBy(i64),
    Pause,
    Restart { saved: bool },
    NewBaseline(u32),
}

#[derive(Debug)]
struct Spell {
    fault: Fault,
    start: Time,
    end: Time,
}

fn schedule(random: &mut impl RngExt, from: Time) -> Vec<Spell> {
    let count = random.random_range(1..=6);
    let spell = |_| {
        let jump = [45, 10 * MINUTE, HOUR, 400 * DAY].choose(random).unwrap();
        let faults = [
            Fault::NoData,
            Fault::PartialData,
            Fault::Nonsense(*[f64::NAN, f64::INFINITY, -1.0, 1e300].choose(random).unwrap()),
            Fault::StaleWatch,
            Fault::ApiAway,
            Fault::SecondLeader,
            Fault::ClockWrongBy(*jump),
            Fault::ClockWrongBy(-jump),
            Fault::Pause,
            Fault::Restart { saved: random.random() },
            Fault::NewBaseline(random.random_range(1..=5)),
        ];
        let start = from + TICK * random.random_range(0..STORM / TICK);
        let end = (start + TICK * random.random_range(1..20 * MINUTE / TICK)).min(from + STORM);
        Spell { fault: *faults.choose(random).unwrap(), start, end }
    };
    (0..count).map(spell).collect()
}

struct Trial {
    story: Story,
    mode: &'static str,
    baseline: u32,
    /// When the data failed.
    blind_since: Option<Time>,
}

impl Trial {
    /// What Foresail itself has set.
    fn in_force(&self) -> u32 {
        match self.mode {
            "Floor" => self.story.floor(),
            "Direct" => self.story.replicas(),
            _ => self.story.status().metric.unwrap(),
        }
    }

    /// A leader exports its metric at once, even while it cannot store it.
    fn exported(&self) -> u32 {
        let leaders = self.story.second_leader.iter().chain([&self.story.control]);
        leaders.filter_map(|leader| leader.status().metric).fold(self.in_force(), u32::max)
    }

    fn inflict(&mut self, spells: &[Spell]) {
        let story = &mut self.story;
        let (now, stale, second) = (story.now, story.stale_hpa.take(), story.second_leader.take());
        (story.monitoring, story.clock_error, story.paused) = (Monitoring::True, 0, None);
        story.api_is_away = false;
        let mut kept = (stale, second);
        for spell in spells.iter().filter(|spell| (spell.start..spell.end).contains(&now)) {
            let says = Monitoring::Says;
            match spell.fault {
                Fault::NoData => story.monitoring = says(Demand::Unknown),
                Fault::PartialData => story.monitoring = says(Demand::Partial(story.load / 4.0)),
                Fault::Nonsense(rate) => story.monitoring = says(Demand::Exact(rate)),
                Fault::StaleWatch if story.stale_hpa.is_none() => {
                    story.stale_hpa = kept.0.take().or(story.hpa.clone());
                }
                Fault::SecondLeader if story.second_leader.is_none() => {
                    story.second_leader = kept.1.take().or_else(|| Some(story.successor(true)));
                }
                Fault::ClockWrongBy(seconds) => story.clock_error = seconds,
                Fault::ApiAway => story.api_is_away = true,
                Fault::Pause => story.paused = Some("drill".into()),
                Fault::Restart { saved } if now == spell.start => {
                    story.restart(saved);
                    story.read_history();
                }
                // The floor's own value cannot be told from no change.
                Fault::NewBaseline(pods)
                    if now == spell.start && story.hpa.is_some() && pods != story.floor() =>
                {
                    story.edit_hpa("kubectl", &json!({"spec": {"minReplicas": pods}}));
                    self.baseline = pods;
                }
                _ => {}
            }
        }
    }

    fn tick(&mut self, spells: &[Spell]) -> Result<(), String> {
        self.inflict(spells);
        let now = self.story.now;
        let (before, exported) = (self.in_force(), self.exported());
        self.story.tick();
        let (story, after) = (&self.story, self.in_force());
        let is_blind = !matches!(story.monitoring, Monitoring::True);
        self.blind_since = is_blind.then(|| self.blind_since.unwrap_or(now));
        let must_hold = self.blind_since.is_some_and(|it| self.mode == "Direct" || now - it < HOLD);
        let hpa = story.hpa.as_ref().map(|_| story.autoscaler());
        let baseline = hpa.map(|hpa| hpa.baseline(hpa.mark().unwrap().as_ref()));
        let broken = [
            (after > 100, "the maximum is passed"),
            (must_hold && after < before, "capacity fell with no data"),
            (
                story.paused.is_some() && !(before..=exported).contains(&after),
                "capacity moved in a pause",
            ),
            (self.mode != "Metric" && after < before / 2, "capacity fell by more than half"),
            (baseline.is_some_and(|it| it != self.baseline), "the baseline is lost"),
            (self.mode == "Floor" && after < self.baseline, "the floor is under the baseline"),
        ];
        match broken.into_iter().find(|(is_broken, _)| *is_broken) {
            Some((_, what)) => Err(format!("{what} at {now}, from {before} to {after}")),
            None => Ok(()),
        }
    }

    /// The load has moved since the faults, so a frozen count does not pass.
    fn has_recovered(&mut self) -> Result<(), String> {
        let (story, needed) = (&self.story, (self.story.load / 100.0) as u32);
        let (status, state) = (story.status(), story.state());
        let follows = self.mode == "Metric" || self.in_force() >= needed;
        if !follows || story.replicas() < needed || state != "Scaling" {
            return Err(format!("{needed} pods are needed, and it is {state}: {status:?}"));
        }
        if self.mode == "Floor" {
            self.story.edit_spec(json!({"mode": "Observe"}));
            self.story.run(4 * MINUTE);
            if self.story.floor() != self.baseline || self.story.autoscaler().mark() != Ok(None) {
                return Err(format!("the floor of {} was not given back", self.story.floor()));
            }
        }
        Ok(())
    }
}

fn run(seed: u64) -> Result<(), String> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mode = *["Floor", "Floor", "Direct", "Metric"].choose(&mut random).unwrap();
    let (usual, period) = (random.random_range(600.0..2500.0), random.random_range(600.0..7200.0));
    let mut story = Story::new(mode, usual, (usual / 70.0).ceil() as usize);
    story.read_history();
    story.run(3 * MINUTE);
    let (start, spells) = (story.now, schedule(&mut random, story.now));
    let mut trial = Trial { story, mode, baseline: 2, blind_since: None };
    let outcome = (0..STORM + CALM).step_by(TICK as usize).try_for_each(|second| {
        let wave = 1.0 - 0.5 * (TAU * second as f64 / period).sin();
        trial.story.load = usual * if second < STORM { wave } else { 2.5 };
        trial.tick(&spells)
    });
    let outcome = outcome.and_then(|()| trial.has_recovered());
    outcome.map_err(|cause| format!("seed {seed}, {mode} from {start}: {cause}\n  {spells:?}"))
}

#[test]
fn no_schedule_of_faults_costs_capacity_or_the_baseline() {
    let count =
        std::env::var("FORESAIL_SCHEDULES").map_or(USUAL_SCHEDULES, |it| it.parse().unwrap());
    let seeds = RARE_SEEDS.into_iter().chain(0..count);
    let failures: Vec<String> = seeds.filter_map(|seed| run(seed).err()).take(12).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
