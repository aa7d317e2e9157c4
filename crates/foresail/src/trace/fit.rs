use std::path::PathBuf;

use foresail_backtest::figures::{count, share};
use foresail_scale::spell_rate;
use foresail_series::{DAY, MAX_SPAN_DAYS, spell_duration};
use foresail_service::Capacity;
use foresail_sim::mmpp::{self, MAX_STATES, Mmpp, Moments};
use serde::Serialize;

use crate::args::percent;
use crate::failure::Failure;
use crate::input::{self, InputArgs};
use crate::output::{self, Align, OutputFile};
use crate::progress::Progress;

#[derive(Debug, clap::Args)]
pub struct FitArgs {
    /// How many states, from 1 to 32 [default: chosen by the Bayesian information criterion, up to 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_STATES as i64))]
    states: Option<u8>,

    /// Save the model, for `trace generate` and for scenarios
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,

    /// Requests a second that a full pod serves; with it, the pods that an HPA would run are shown
    #[arg(long, value_name = "RPS")]
    pod_capacity: Option<f64>,

    /// That HPA's CPU target
    #[arg(long, value_name = "PERCENT", default_value = "70", value_parser = percent, requires = "pod_capacity")]
    hpa_target: u32,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Report {
    model: Mmpp,
    /// The share of the time in each state.
    stationary: Vec<f64>,
    tried: Vec<Tried>,
    history_moments: Moments,
    model_moments: Moments,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pods: Vec<PodShare>,
}

#[derive(Serialize)]
struct Tried {
    states: usize,
    bic: f64,
}

#[derive(Serialize)]
struct PodShare {
    pods: u32,
    share: f64,
}

pub fn run(args: &FitArgs) -> Result<(), Failure> {
    let calendar = args.input.calendar()?;
    let capacity =
        args.pod_capacity.map(Capacity::per_pod).transpose().map_err(Failure::bad_input)?;
    let file = args
        .output
        .as_deref()
        .map(|path| OutputFile::claim(path, args.input.path().as_slice()))
        .transpose()?;
    let input = args.input.read(&calendar)?;
    let [trace] = &input.traces[..] else {
        return Err(Failure::bad_input(format!(
            "a model is of one service, and the input holds {}; choose one with --service, such as --service {:?}",
            input.traces.len(),
            input.traces.first().map_or("", |trace| &trace.name),
        )));
    };
    let states = args.states.map(usize::from);
    let mmpp::Fit { model, tried } = {
        let progress = Progress::new("fitting");
        mmpp::fit(&trace.series, states, &|done| progress.share(done))
            .map_err(Failure::bad_input)?
    };
    if let Some(asked) = states.filter(|&asked| asked > model.rates().len()) {
        output::warn(format_args!(
            "the history has too few levels for {asked} states; the model has {}",
            model.rates().len()
        ));
    }
    if let Some(file) = file {
        file.write(|writer| {
            serde_json::to_writer_pretty(&mut *writer, &model)?;
            writeln!(writer)
        })?;
    }
    let target = f64::from(args.hpa_target) / 100.0;
    let pods = capacity.iter().flat_map(|capacity| model.pod_distribution(capacity, target));
    let report = Report {
        stationary: model.stationary(),
        tried: tried.into_iter().map(|(states, bic)| Tried { states, bic }).collect(),
        history_moments: Moments::of(&trace.series),
        model_moments: model.moments(),
        pods: pods.map(|(pods, share)| PodShare { pods, share }).collect(),
        model,
    };
    if args.json {
        return output::print_json(&report);
    }
    let mut parts = vec![
        output::facts(&input::describe(&input, &calendar)),
        report.states(),
        report.likeness(),
    ];
    parts.extend(capacity.map(|_| report.pods(args.hpa_target)));
    if args.output.is_none() {
        parts.push("Save the model with --output FILE.json.\n".to_owned());
    }
    output::print(&parts.join("\n"))
}

impl Report {
    fn states(&self) -> String {
        let rows = self.model.rates().iter().zip(&self.stationary).enumerate().map(
            |(state, (&rate, &time))| {
                let stay =
                    self.model.step() as f64 / (1.0 - self.model.transitions()[state][state]);
                let stay = if stay > (MAX_SPAN_DAYS * DAY) as f64 {
                    "for good".to_owned()
                } else {
                    spell_duration(stay as i64)
                };
                vec![(state + 1).to_string(), spell_rate(rate).to_string(), share(time), stay]
            },
        );
        let columns =
            ["state", "requests/s", "of the time", "mean stay"].map(|title| (title, Align::Right));
        output::table(&columns, &rows.collect::<Vec<_>>())
    }

    fn likeness(&self) -> String {
        let row = |name: &str, Moments { mean, deviation, autocorrelation }| {
            let rate = |rate| spell_rate(rate).to_string();
            vec![name.to_owned(), rate(mean), rate(deviation), format!("{autocorrelation:.3}")]
        };
        let columns = [
            ("", Align::Left),
            ("mean/s", Align::Right),
            ("deviation", Align::Right),
            ("autocorrelation", Align::Right),
        ];
        output::table(
            &columns,
            &[row("history", self.history_moments), row("model", self.model_moments)],
        )
    }

    fn pods(&self, target: u32) -> String {
        let mean: f64 = self.pods.iter().map(|row| f64::from(row.pods) * row.share).sum();
        let rows: Vec<_> =
            self.pods.iter().map(|row| vec![count(row.pods.into()), share(row.share)]).collect();
        format!(
            "An HPA at {target}% that loses nothing runs {} pods on average (MMPP/M/c):\n",
            spell_rate(mean)
        ) + &output::table(&[("pods", Align::Right), ("of the time", Align::Right)], &rows)
    }
}
