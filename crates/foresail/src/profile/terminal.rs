//! A profile in words.

use foresail_backtest::figures::counted;
use foresail_profile::{
    Limit, Line, LoadTest, LoadUnit, MEMORY_THRESHOLD, Profile, Step, Sweep, Usage, rounded,
};

use crate::output::{self, Align};

const MIB: f64 = 1_048_576.0;
/// Further than this beyond the observed load, a capacity deserves a warning.
const FAR: f64 = 2.0;
const MOST_ROWS: usize = 40;

pub(super) fn latency(step: &Step) -> String {
    foresail_backtest::figures::latency(step.latency_seconds)
}

fn load(unit: LoadUnit, load: f64) -> String {
    match unit {
        LoadUnit::Requests => format!("{} requests a second", rounded(load)),
        LoadUnit::Cores => format!("{} cores", rounded(load)),
    }
}

pub(super) fn headline(profile: &Profile) -> String {
    let Some(plan) = profile.plan() else { return "No capacity has been found.".to_owned() };
    let load = load(profile.unit(), plan.capacity.of(1));
    match profile.load_test().filter(|_| plan.limit == Limit::LoadTest) {
        Some(test) => {
            let least = if test.is_whole() { "" } else { "at least " };
            format!("One pod serves {least}{load}, with {}.", test.bound)
        }
        None => format!("One pod is full at {load}, limited by {}.", plan.limit.describe()),
    }
}

pub(super) fn text(profile: &Profile, facts: &[(&str, String)]) -> String {
    let tables = profile.load_test().map(tables).unwrap_or_default();
    format!("{}\n{tables}{}", output::paragraph("", &headline(profile)), output::facts(facts))
}

fn tables(test: &LoadTest) -> String {
    let (left, right) = (Align::Left, Align::Right);
    if let [sweep] = &test.sweeps[..] {
        let mut steps = sweep.steps.clone();
        steps.sort_by(|a, b| a.offered.total_cmp(&b.offered));
        let row = |step: &Step| {
            let (failed, verdict) =
                (format!("{:.1}%", 100.0 * step.errors), step.verdict.describe());
            vec![
                step.offered.to_string(),
                step.answered.to_string(),
                latency(step),
                failed,
                verdict.into(),
            ]
        };
        let rows: Vec<_> = steps[steps.len().saturating_sub(MOST_ROWS)..].iter().map(row).collect();
        let level = format!("p{}", test.bound.percentile);
        let columns = [
            ("offered/s", right),
            ("answered/s", right),
            (&level, right),
            ("failed", right),
            ("", left),
        ];
        return if rows.is_empty() { String::new() } else { output::table(&columns, &rows) + "\n" };
    }
    let row = |sweep: &Sweep| {
        let each = rounded(sweep.capacity / f64::from(sweep.pods));
        let caveat = sweep.ending.caveat().map_or("", |_| "at least");
        vec![sweep.pods.to_string(), sweep.capacity.to_string(), each.to_string(), caveat.into()]
    };
    let sweeps: Vec<_> = test.sweeps.iter().map(row).collect();
    let curves = test.curves().into_iter().enumerate().map(|(index, curve)| {
        let error =
            curve.held_out_error.map_or("-".into(), |error| format!("{:.1}%", 100.0 * error));
        vec![
            curve.shape.name().into(),
            curve.formula,
            error,
            if index == 0 { "chosen" } else { "" }.into(),
        ]
    });
    let curves: Vec<_> = curves.collect();
    format!(
        "{}\n{}\n",
        output::table(
            &[("pods", right), ("served/s", right), ("each", right), ("", left)],
            &sweeps
        ),
        output::table(
            &[("curve", left), ("c pods serve", left), ("held-out error", right), ("", left)],
            &curves
        ),
    )
}

/// What was found, as topics and phrases.
pub(super) fn facts(profile: &Profile) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    facts.extend(profile.load_test().map(|test| ("bound", test.bound.to_string())));
    if let Some(usage) = &profile.usage {
        facts.extend(cpu(usage).map(|phrase| ("CPU", phrase)));
        facts.extend(usage.memory.map(|line| ("memory", memory(usage, line))));
        facts.extend(usage.knee.map(|knee| {
            let (latency, at) = (1e3 * knee.latency_seconds, load(usage.unit, knee.load));
            let kept = if knee.is_bound { "" } else { "; --latency makes plans keep to a bound" };
            ("knee", format!("latency passes {} ms at {at}{kept}", rounded(latency)))
        }));
        let beyond = match profile.beyond_observed() {
            Some(times) if times > 1.0 => {
                format!(", so the capacity is a guess {times:.1} times as high")
            }
            _ => String::new(),
        };
        facts.push((
            "observed",
            format!("up to {} a pod{beyond}", load(usage.unit, usage.highest_load)),
        ));
    }
    facts.extend(profile.cost_changes.last().map(|change| {
        let release = change.release.as_ref().map(|name| format!(", with the release {name}"));
        let (at, ratio, release) = (change.at, change.ratio, release.unwrap_or_default());
        ("changed", format!("since {at} the same load takes {ratio:.2} times the CPU{release}"))
    }));
    facts
}

fn cpu(usage: &Usage) -> Option<String> {
    let Line { idle, per_load, explained } =
        Some(usage.cpu).filter(|_| usage.unit == LoadUnit::Requests)?;
    let cost = format!("{} ms a request", rounded(1e3 * per_load));
    let line = match explained {
        Some(explained) => format!("{:.0}m and {cost} (R² {explained:.2})", 1e3 * idle),
        None => format!("{cost}, idle use included, since the samples do not tell the two apart"),
    };
    let full = usage.pod.cpu_cores.zip(usage.cpu_capacity()).map(|(cores, rate)| {
        format!("; {:.0}m is full at {}", 1e3 * cores, load(usage.unit, rate))
    });
    Some(line + &full.unwrap_or_default())
}

fn memory(usage: &Usage, Line { idle, per_load, explained }: Line) -> String {
    let Some(explained) = explained else {
        return format!("about {:.0} MiB, which was not seen to follow the load", idle / MIB);
    };
    let each = if usage.unit == LoadUnit::Cores { "core" } else { "request a second" };
    let full = match (usage.memory_capacity(), usage.pod.memory_limit_bytes) {
        (Some(rate), _) => {
            format!("{}% of the limit at {}", 100.0 * MEMORY_THRESHOLD, load(usage.unit, rate))
        }
        (None, Some(_)) => "an idle pod is near the limit already, so raise that".to_owned(),
        (None, None) => "there is no limit to keep to, unless --memory gives one".to_owned(),
    };
    let (idle, more) = (idle / MIB, rounded(per_load / MIB));
    format!("{idle:.0} MiB and {more} MiB for each {each} (R² {explained:.2}); {full}")
}

pub(super) fn caveats(profile: &Profile) -> Vec<String> {
    let sweeps = profile.load_test().into_iter().flat_map(|test| &test.sweeps);
    let cut_short = |sweep: &Sweep| {
        Some(format!(
            "with {}, {}, so the capacity may be higher",
            counted(sweep.pods as usize, "pod"),
            sweep.ending.caveat()?
        ))
    };
    let mut caveats: Vec<String> = sweeps.filter_map(cut_short).collect();
    if profile.load_test().is_none() && !profile.load_tests.is_empty() {
        caveats.push(
            "the load tests were of pods of another size, or of another demand, and are not used"
                .into(),
        );
    }
    if let Some(times) = profile.beyond_observed().filter(|times| *times > FAR) {
        caveats.push(format!(
            "no pod was seen above {:.0}% of this capacity; something other than CPU may give way first",
            100.0 / times
        ));
    }
    caveats
}
