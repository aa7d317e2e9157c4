use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;

use foresail_backtest::figures::count;
use foresail_series::{Series, Time, spell_duration};
use serde::Serialize;

use super::{DEFAULT_START, read_model};
use crate::args::duration;
use crate::failure::Failure;
use crate::output::{self, OutputFile};

#[derive(Debug, clap::Args)]
pub struct GenerateArgs {
    /// A model saved by `trace fit --output`
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,

    /// How much to generate: up to 5 years and 10 million of the model's steps
    #[arg(long, value_name = "DURATION", default_value = "14d", value_parser = duration)]
    length: i64,

    /// Multiply every rate by this
    #[arg(long, value_name = "MULTIPLE", default_value_t = 1.0)]
    volume: f64,

    /// The first timestamp
    #[arg(long, value_name = "RFC3339", default_value_t = DEFAULT_START)]
    start: Time,

    /// The same seed gives the same traffic
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write the CSV here [default: standard output]
    #[arg(short, long, value_name = "FILE.csv")]
    output: Option<PathBuf>,

    /// Print the result as JSON, with each step's count unless there is an --output
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    start: Time,
    step_seconds: i64,
    points: usize,
    requests: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    counts: Option<Vec<u64>>,
}

pub fn run(args: &GenerateArgs) -> Result<(), Failure> {
    let model = read_model(&args.model)?;
    let file =
        args.output.as_deref().map(|path| OutputFile::claim(path, &[&args.model])).transpose()?;
    let steps = (args.length as usize).div_ceil(model.step() as usize);
    let series =
        model.generate(args.start, steps, args.volume, args.seed).map_err(Failure::bad_input)?;
    if jiff::Timestamp::from_second(series.end().unix()).is_err() {
        return Err(Failure::bad_input(
            "the traffic would end after the year 9999; give an earlier --start",
        ));
    }
    if let Some(file) = &file {
        file.write(|writer| write_csv(&series, writer))?;
    }
    let requests = counts(&series).map(|count| count as f64).sum();
    if args.json {
        let counts = file.is_none().then(|| counts(&series).collect());
        return output::print_json(&Report {
            start: args.start,
            step_seconds: model.step(),
            points: steps,
            requests,
            counts,
        });
    }
    if file.is_some() {
        let (length, step) =
            (spell_duration(series.end() - series.start()), spell_duration(model.step()));
        return output::print(&format!(
            "Wrote {} requests over {length}, in steps of {step}.\n",
            count(requests)
        ));
    }
    match write_csv(&series, &mut BufWriter::new(io::stdout().lock())) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

fn counts(series: &Series) -> impl Iterator<Item = u64> {
    series.rates().flatten().map(|rate| (rate * series.step() as f64).round() as u64)
}

fn write_csv(series: &Series, writer: &mut dyn Write) -> io::Result<()> {
    writeln!(writer, "timestamp,requests")?;
    for (index, count) in counts(series).enumerate() {
        writeln!(writer, "{},{count}", series.time_of(index))?;
    }
    writer.flush()
}
