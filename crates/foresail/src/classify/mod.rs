//! `foresail classify`

mod cost;
mod tables;
mod terminal;

use std::path::PathBuf;

use foresail_place::classify::{Belief, Better, Classifier, Goal, Scale, Space};
use foresail_source::file::measurements::Options;
use serde::Serialize;

use self::cost::Cost;
use self::tables::{Described, Tables};
use crate::failure::Failure;
use crate::input::{DecimalName, delimiter};
use crate::{args, output};

const TIMES: [&str; 10] =
    ["seconds", "s", "ms", "minutes", "time", "runtime", "duration", "latency", "elapsed", "p99"];
const RATES: [&str; 7] = ["rps", "qps", "ops", "ips", "throughput", "rate", "per"];

#[derive(Debug, clap::Args)]
pub struct ClassifyArgs {
    /// Runs of earlier workloads: a `workload` column, the configuration's columns, and the
    /// measurement last
    #[arg(long, value_name = "FILE.csv")]
    known: Option<PathBuf>,

    /// Runs of the new workload, in the same columns. A row with no measurement adds a configuration
    /// to estimate
    #[arg(long, value_name = "FILE.csv")]
    measured: PathBuf,

    /// List the N configurations whose runs would teach most, best first. With a target, the first
    /// is the likeliest to make the choice cheaper
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=100))]
    suggest: Option<u16>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Find the cheapest configuration whose measurement is at most this, such as a deadline
    #[arg(long, value_name = "VALUE", value_parser = finite, allow_negative_numbers = true,
        group = "goal", help_heading = "Choosing")]
    at_most: Option<f64>,

    /// Find the cheapest configuration whose measurement is at least this, such as a throughput
    #[arg(long, value_name = "VALUE", value_parser = finite, allow_negative_numbers = true,
        group = "goal", help_heading = "Choosing")]
    at_least: Option<f64>,

    /// How likely the choice must be to meet the target
    #[arg(long, value_name = "PERCENT", default_value = "90", value_parser = args::percent,
        help_heading = "Choosing")]
    confidence: u32,

    /// The columns whose product is a configuration's cost, such as nodes,seconds. The default is
    /// those that count cores or nodes
    #[arg(
        long,
        value_name = "COLUMN",
        value_delimiter = ',',
        requires = "goal",
        help_heading = "Choosing"
    )]
    cost: Vec<String>,

    /// Multiply the cost of configurations that have this setting, as in c4.large=0.10. Those with no
    /// price are not chosen (repeatable, or comma-separated)
    #[arg(long = "price", value_name = "SETTING=PRICE", value_delimiter = ',', value_parser = cost::price,
        requires = "goal", help_heading = "Choosing")]
    prices: Vec<(String, f64)>,

    /// The column of measurements, if it is not the last
    #[arg(long, value_name = "COLUMN", help_heading = "Reading the files")]
    value: Option<String>,

    /// Columns that do not describe the configuration (repeatable, or comma-separated)
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', help_heading = "Reading the files")]
    ignore: Vec<String>,

    /// The mark before a number's fraction
    #[arg(long, value_name = "MARK", help_heading = "Reading the files")]
    decimal: Option<DecimalName>,

    /// What separates cells: one character, or tab, or space
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter, help_heading = "Reading the files")]
    delimiter: Option<u8>,
}

#[derive(Serialize)]
struct Report<'a> {
    workload: Option<&'a str>,
    measure: &'a str,
    known_workloads: usize,
    runs: usize,
    estimates: Vec<Estimated<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestions: Option<Vec<Described<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    choice: Option<Chosen<'a>>,
}

#[derive(Serialize)]
struct Estimated<'a> {
    configuration: Described<'a>,
    value: f64,
    low: f64,
    high: f64,
    failure: f64,
    measured: bool,
}

#[derive(Serialize)]
struct Chosen<'a> {
    #[serde(flatten)]
    estimate: Estimated<'a>,
    chance: f64,
    confident: bool,
    cost: f64,
    cost_is: &'a str,
}

pub fn run(args: &ClassifyArgs) -> Result<(), Failure> {
    let options = Options {
        value_column: args.value.clone(),
        ignored: args.ignore.clone(),
        decimal: args.decimal.map(Into::into),
        delimiter: args.delimiter,
    };
    let tables = Tables::read(args.known.as_deref(), &args.measured, &options)?;
    let goal = args.at_most.map(Goal::AtMost).or(args.at_least.map(Goal::AtLeast));
    let cost = goal.map(|_| Cost::new(&tables, &args.cost, &args.prices)).transpose()?;

    let space = Space::new(&tables.columns, &tables.settings(), better(goal, &tables.measure))
        .map_err(Failure::bad_input)?;
    let runs = tables.known.iter().flatten().chain(&tables.measured);
    let scale = Scale::suiting(runs.filter_map(|(_, outcome)| outcome.value()));
    let classifier = Classifier::learn(&space, scale, &tables.known).map_err(Failure::bad_input)?;
    let belief = classifier.belief(&tables.measured).map_err(Failure::bad_input)?;
    if !belief.has_evidence() {
        output::warn(
            "nothing can be estimated before one run has succeeded; --suggest says where to begin",
        );
    }

    let estimable = (0..classifier.configurations()).filter(|_| belief.has_evidence());
    let confidence = f64::from(args.confidence) / 100.0;
    let question = goal.zip(cost.as_ref()).filter(|_| belief.has_evidence());
    let choice = question.and_then(|(goal, cost)| {
        let choice = belief.cheapest(goal, confidence, |at, value| cost.of(at, value))?;
        Some(Chosen {
            estimate: estimated(&tables, &belief, choice.configuration),
            chance: choice.chance,
            confident: choice.confident,
            cost: choice.cost,
            cost_is: &cost.formula,
        })
    });
    if goal.is_some() && choice.is_none() && belief.has_evidence() {
        output::warn("nothing can be chosen: every configuration has failed or has no price");
    }
    let suggest = |count: u16| {
        let bargain = question
            .and_then(|(goal, cost)| belief.bargain(goal, confidence, |at, it| cost.of(at, it)));
        let lessons = belief.suggestions(count.into(), |at| Some(at) != bargain);
        bargain.into_iter().chain(lessons).take(count.into())
    };
    let report = Report {
        workload: tables.workload.as_deref(),
        measure: &tables.measure,
        known_workloads: tables.known.len(),
        runs: tables.measured.len(),
        estimates: estimable.map(|at| estimated(&tables, &belief, at)).collect(),
        suggestions: args
            .suggest
            .map(|count| suggest(count).map(|at| tables.described(at)).collect()),
        choice,
    };
    if args.json {
        output::print_json(&report)
    } else {
        output::print(&terminal::render(&report, &tables.columns, args.confidence))
    }
}

fn estimated<'a>(tables: &'a Tables, belief: &Belief, configuration: usize) -> Estimated<'a> {
    let estimate = belief.estimate(configuration);
    // The trip through logarithms would print a measured 120 as 119.99999999999997.
    let tidy = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
    Estimated {
        configuration: tables.described(configuration),
        value: tidy(estimate.value),
        low: tidy(estimate.low),
        high: tidy(estimate.high),
        failure: estimate.failure,
        measured: estimate.measured,
    }
}

/// By the measurement's name, or else by the target.
fn better(goal: Option<Goal>, measure: &str) -> Option<Better> {
    let says = |words: &[&str]| {
        measure
            .to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| words.contains(&word))
    };
    match goal {
        _ if says(&RATES) || measure.ends_with("/s") => Some(Better::Higher),
        _ if says(&TIMES) => Some(Better::Lower),
        Some(Goal::AtMost(_)) => Some(Better::Lower),
        Some(Goal::AtLeast(_)) => Some(Better::Higher),
        None => None,
    }
}

fn finite(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or("write a number, in the unit of the measurements")
}
