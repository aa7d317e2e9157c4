//! `foresail backtest`

mod args;
mod setup;
mod terminal;
mod timeline;

use std::path::Path;

use foresail_backtest::{Backtest, Depth, Fleet, FleetMember};
use foresail_forecast::Roster;
use foresail_report::{InputNotes, fleet_page, service_page};
use foresail_source::{Input, Trace};
use serde::Serialize;
use serde_json::{Map, Value};

pub use self::args::BacktestArgs;
use self::setup::Template;
use crate::failure::Failure;
use crate::input;
use crate::output::{self, OutputFile};
use crate::progress::Progress;

/// What both kinds of result are made from.
struct Job<'a> {
    args: &'a BacktestArgs,
    template: Template,
    input: Input,
    /// How the input was understood.
    facts: Vec<(&'static str, String)>,
    report: Option<OutputFile>,
    timeline: Option<OutputFile>,
}

pub fn run(args: &BacktestArgs) -> Result<(), Failure> {
    let calendar = args.input.calendar()?;
    let template = Template::from(args, &calendar)?;
    let mut in_use: Vec<&Path> = args
        .input
        .path()
        .into_iter()
        .chain(args.hpa.as_deref())
        .chain(args.profile.as_deref())
        .collect();
    let report = args.report.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
    in_use.extend(args.report.as_deref());
    let timeline =
        args.timeline.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
    let input = args.input.read(&calendar)?;
    input.traces.iter().try_for_each(|trace| template.check_unit(&trace.series))?;
    let job =
        Job { args, template, facts: input::describe(&input, &calendar), input, report, timeline };
    match &job.input.traces[..] {
        [trace] => job.one_service(trace),
        traces => job.many_services(traces),
    }
}

impl Job<'_> {
    fn one_service(&self, trace: &Trace) -> Result<(), Failure> {
        // A file's one column is often only called "requests".
        let name = match self.args.input.path().and_then(Path::file_name) {
            Some(file) if file != "-" => format!("{} in {}", trace.name, file.display()),
            _ => trace.name.clone(),
        };
        let backtest = {
            let (setup, progress) =
                (self.template.setup_for(&trace.series), Progress::new("replaying"));
            Backtest::run(&name, &trace.series, setup, Depth::Full, &|done| progress.share(done))
        };
        let backtest = backtest.map_err(Failure::bad_input)?;
        let summary = backtest.summary();
        summary.warnings.iter().for_each(output::warn);
        if let Some(file) = &self.timeline {
            file.write(|writer| timeline::write(&backtest, writer))?;
        }
        self.write_report(&self.facts, |notes| service_page(&backtest, &summary, notes))?;
        if self.args.json {
            self.print_json(&summary)
        } else {
            output::print(&terminal::service(&summary, &self.facts))
        }
    }

    fn many_services(&self, traces: &[Trace]) -> Result<(), Failure> {
        if self.timeline.is_some() {
            return Err(Failure::bad_input(format!(
                "a timeline is of one service, and the input holds {}; choose one with --service, such as --service {:?}",
                traces.len(),
                traces.first().map_or("", |trace| &trace.name),
            )));
        }
        let members = traces.iter().map(|Trace { name, series }| {
            let mut setup = self.template.setup_for(series);
            setup.engine.roster.get_or_insert(Roster::Cheap);
            FleetMember { name, series, setup }
        });
        let fleet = {
            let progress = Progress::new("replaying");
            Fleet::run(members.collect(), &|done| progress.share(done))
                .map_err(Failure::bad_input)?
        };
        for (warning, services) in fleet.warnings() {
            output::warn(format_args!(
                "{warning} ({services} of {} services)",
                fleet.services.len()
            ));
        }
        let mut facts = self.facts.clone();
        facts.extend(self.template.describe_fleet());
        self.write_report(&facts, |notes| fleet_page(&fleet, notes))?;
        match self.args.json {
            true => self.print_json(&serde_json::json!({ "services": fleet.services })),
            false => output::print(&terminal::fleet(&fleet, &facts)),
        }
    }

    fn write_report(
        &self,
        facts: &[(&'static str, String)],
        page: impl FnOnce(InputNotes) -> String,
    ) -> Result<(), Failure> {
        if let Some((file, path)) = self.report.as_ref().zip(self.args.report.as_ref()) {
            let page = page(InputNotes { facts, warnings: &self.input.warnings });
            file.write(|writer| writer.write_all(page.as_bytes()))?;
            output::note("report", format_args!("written to {}", path.display()));
        }
        Ok(())
    }

    fn print_json(&self, result: &impl Serialize) -> Result<(), Failure> {
        #[derive(Serialize)]
        struct WithSource<'a, T> {
            understood: Map<String, Value>,
            input_warnings: &'a [String],
            #[serde(flatten)]
            result: T,
        }
        let understood = self
            .facts
            .iter()
            .map(|(topic, phrase)| ((*topic).to_owned(), phrase.as_str().into()))
            .collect();
        output::print_json(&WithSource { understood, input_warnings: &self.input.warnings, result })
    }
}
