//! The schedule that someone would write for KEDA's cron scaler: one busy window a day, with a
//! higher minimum in it than outside, under an HPA.

use foresail_scale::Window;
use foresail_series::LocalTime;
use foresail_service::Hpa;

use super::search::{cheapest, covering_counts, totals_within};
use crate::replay::{Recording, sync};
use crate::{Load, Role, Run, Setup};

const EVERY_DAY: [bool; 7] = [true; 7];
const WEEKDAYS: [bool; 7] = [true, true, true, true, true, false, false];
const TARGETS: [u32; 6] = [90, 80, 70, 60, 50, 40];
const COVERED_WHEN_BUSY: [f64; 4] = [0.5, 0.9, 0.99, 0.999];
const COVERED_WHEN_QUIET: [f64; 4] = [0.0, 0.5, 0.9, 0.99];

#[derive(Clone, Copy)]
struct Schedule {
    target: u32,
    busy: u32,
    quiet: u32,
}

pub(crate) fn best_schedule(load: &Load, setup: &Setup) -> Run {
    let (today, calendar) = (&setup.engine.original, &setup.engine.calendar);
    let window = busiest_window(load, setup);
    let is_open =
        |tick: usize, early: i64| window.is_open(calendar.local(load.time_of(tick) + early));
    let busy: Vec<bool> = (0..load.ticks())
        .map(|tick| is_open(tick, 0) || is_open(tick, setup.engine.startup))
        .collect();
    let counts = |when_busy: bool, shares: &[f64]| {
        let ticks = (0..load.ticks()).filter(|&tick| busy[tick] == when_busy);
        covering_counts(setup, ticks.filter_map(|tick| load.rate(tick)), shares)
    };
    let (highs, lows) = (counts(true, &COVERED_WHEN_BUSY), counts(false, &COVERED_WHEN_QUIET));
    let mut candidates = Vec::new();
    for target in TARGETS {
        for &busy in &highs {
            candidates.extend(lows.iter().map(|&quiet| Schedule {
                target,
                busy,
                quiet: quiet.min(busy),
            }));
        }
    }
    let floor =
        |schedule: &Schedule, tick: usize| if busy[tick] { schedule.busy } else { schedule.quiet };
    let best = cheapest(&candidates, setup, |schedule, limit| {
        totals_within(limit, load, setup, &today.with_target(schedule.target), |tick| {
            floor(schedule, tick)
        })
    });
    let best = best.unwrap_or(&candidates[0]);
    let mut hpa = Hpa::new(today.with_target(best.target));
    let Schedule { target, busy: high, quiet: low } = best;
    let (hours, zone) = (window.hours().replace("Mon-Sun", "daily"), calendar.name());
    let detail = match high == low {
        true => format!("no schedule beats a minimum of {low} under an HPA at {target}%"),
        false => format!("minimum {high} {hours} {zone}, else {low}, under an HPA at {target}%"),
    };
    let recording =
        Recording::of(load, setup, |tick, service| sync(&mut hpa, service, floor(best, tick)));
    recording.finish(Role::Cron, "cron", "Cron schedule", detail)
}

/// The whole hours that best split the week into a high level and a low one.
fn busiest_window(load: &Load, setup: &Setup) -> Window {
    let mut hours = [(0.0, 0.0); 7 * 24];
    for tick in 0..load.ticks() {
        if let Some(rate) = load.rate(tick) {
            let local = setup.engine.calendar.local(load.time_of(tick));
            let (sum, ticks) = &mut hours[local.weekday * 24 + local.minute_of_day / 60];
            (*sum, *ticks) = (*sum + rate, *ticks + 1.0);
        }
    }
    let contrast = |window: &Window| {
        let mut sides = [(0.0, 0.0); 2];
        for (hour, (sum, ticks)) in hours.iter().enumerate() {
            let local = LocalTime {
                day: 0,
                minute_of_day: hour % 24 * 60,
                weekday: hour / 24,
                holiday: false,
            };
            let side = &mut sides[usize::from(window.is_open(local))];
            *side = (side.0 + sum, side.1 + ticks);
        }
        let [(quiet_sum, quiet), (busy_sum, busy)]: [(f64, f64); 2] = sides;
        if busy * quiet > 0.0 {
            (busy_sum / busy - quiet_sum / quiet) * (busy * quiet).sqrt()
        } else {
            0.0
        }
    };
    let office_hours = Window { days: WEEKDAYS, opens: 8 * 60, closes: 18 * 60, replicas: 0 };
    let windows = [EVERY_DAY, WEEKDAYS].into_iter().flat_map(|days| {
        (0..24 * 24).map(move |pair| Window {
            days,
            opens: pair / 24 * 60,
            closes: (pair % 24 + 1) * 60,
            replicas: 0,
        })
    });
    let scored = windows.chain([office_hours]).map(|window| (contrast(&window), window));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(office_hours, |(_, window)| window)
}
