//! `foresail profile`

mod args;
mod deployment;
mod file;
mod generator;
mod import;
mod passive;
mod sweep;
mod terminal;

use std::path::Path;

use foresail_cluster::WorkloadProfile;
use foresail_profile::{Curve, Ending, Limit, LoadTest, LoadUnit, Profile, Usage, rounded};
use foresail_report::{InputNotes, profile_page};
use foresail_series::Time;
use serde::Serialize;

pub use self::args::ProfileArgs;
pub use self::file::read_capacity;
use crate::failure::Failure;
use crate::output::{self, OutputFile};

/// What one run of the command found.
#[derive(Default)]
struct Measured {
    test: Option<LoadTest>,
    usage: Option<Usage>,
    /// How it was found, as topics and phrases.
    facts: Vec<(&'static str, String)>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    /// Of one pod: what this run's load test found, or else what plans allow.
    capacity_rps: Option<f64>,
    /// Why that load test ended.
    ending: Option<Ending>,
    planned_capacity: Option<f64>,
    limited_by: Option<Limit>,
    /// The planned capacity over the highest load that a pod was seen to carry.
    beyond_observed: Option<f64>,
    curves: Vec<Curve>,
    warnings: &'a [String],
    profile: &'a Profile,
}

pub fn run(args: &ProfileArgs) -> Result<(), Failure> {
    if let Some(path) = &args.plan {
        return block_on(generator::serve(path));
    }
    let earlier = args.earlier.as_deref().map(file::read).transpose()?;
    let mut in_use: Vec<&Path> =
        args.import.iter().chain(&args.body_file).map(AsRef::as_ref).collect();
    // It may replace the earlier profile, which it includes.
    let saved = args.output.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
    in_use.extend(args.output.iter().chain(&args.earlier).map(|path| path.as_path()));
    let report = args.report.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;

    let Measured { test, usage, mut facts, mut warnings } = measure(args)?;
    let earlier_name =
        earlier.as_ref().map(|earlier| &earlier.name).filter(|name| !name.is_empty());
    let name =
        args.name.as_ref().or(earlier_name).or(args.deployment.as_ref()).or(args.workload.as_ref());
    if name.is_none() && saved.is_some() {
        warnings.push(
            "the operator uses a profile only if it has its Deployment's name; give --name".into(),
        );
    }
    let name = name.map_or("service", String::as_str);
    let mut profile = earlier.as_ref().map(WorkloadProfile::whole).unwrap_or_default();
    profile.add(test.clone(), usage);
    profile
        .check()
        .map_err(|cause| Failure::bad_input(format!("the profile cannot be kept: {cause}")))?;

    let sweeps = || test.iter().flat_map(|test| &test.sweeps);
    warnings.extend(terminal::caveats(&profile));
    warnings.iter().for_each(output::warn);
    facts.extend(terminal::facts(&profile));
    let plan = profile.plan();
    let planned_capacity = plan.map(|plan| rounded(plan.capacity.of(1)));
    if args.json {
        let first = sweeps().next();
        let planned_rate = planned_capacity.filter(|_| profile.unit() == LoadUnit::Requests);
        output::print_json(&Summary {
            name,
            capacity_rps: first
                .map(|first| rounded(first.capacity / f64::from(first.pods)))
                .or(planned_rate),
            ending: first.map(|first| first.ending),
            planned_capacity,
            limited_by: plan.map(|plan| plan.limit),
            beyond_observed: profile.beyond_observed(),
            curves: profile.load_test().map(LoadTest::curves).unwrap_or_default(),
            warnings: &warnings,
            profile: &profile,
        })?;
    } else {
        output::print(&terminal::text(&profile, &facts))?;
    }
    if let Some(report) = report {
        let notes = InputNotes { facts: &facts, warnings: &warnings };
        let page = profile_page(name, &terminal::headline(&profile), &profile, notes);
        report.write(|to| to.write_all(page.as_bytes()))?;
    }
    // Half a measurement must not replace a whole one.
    let unsaved = if saved.is_some() { "; the profile was not saved" } else { "" };
    if sweeps().any(|sweep| sweep.ending == Ending::Interrupted) {
        return Err(Failure::Failed(format!("interrupted{unsaved}")));
    }
    if let Some(test) = test.as_ref().filter(|_| sweeps().all(|sweep| sweep.capacity == 0.0)) {
        return Err(Failure::Failed(format!("no rate was served with {}{unsaved}", test.bound)));
    }
    saved.map_or(Ok(()), |saved| file::write(&saved, name, &profile))
}

fn measure(args: &ProfileArgs) -> Result<Measured, Failure> {
    if let Some(url) = &args.url {
        block_on(sweep::measure(args, url.expose()))
    } else if let Some(name) = &args.deployment {
        block_on(deployment::measure(args, name))
    } else if let Some(url) = &args.prometheus {
        block_on(passive::measure(args, url))
    } else {
        import::measure(args)
    }
}

fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
    runtime.map_err(Failure::failed)?.block_on(work)
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}
