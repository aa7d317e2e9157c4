//! The `foresail` command line.

mod args;
mod backtest;
mod classify;
mod cluster;
mod contend;
mod failure;
mod forecast;
mod input;
mod manual;
mod output;
mod profile;
mod progress;
mod scan;
mod simulate;
mod trace;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// A predictive autoscaler for Kubernetes that proves itself on your own history.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Replay a service's history under your HPA and under Foresail, and say what to change
    Backtest(Box<backtest::BacktestArgs>),
    /// Backtest every workload that has an HPA, and rank what there is to save
    Scan(Box<scan::ScanArgs>),
    /// Forecast a service's load with its band, or compare the models on its history
    Forecast(Box<forecast::ForecastArgs>),
    /// Learn what a pod can serve, from a load test or from its history
    Profile(Box<profile::ProfileArgs>),
    /// Estimate how a workload performs in every configuration from a few runs, and choose the cheapest
    Classify(Box<classify::ClassifyArgs>),
    /// Press on CPU, cache, memory, storage or the network, to see what a workload beside it bears
    Contend(contend::ContendArgs),
    /// Run a call graph of services, or a whole cluster, under Foresail and under its peers
    Simulate(simulate::SimulateArgs),
    /// Fit a traffic model to a history, or generate traffic from one
    #[command(subcommand)]
    Trace(trace::TraceCommand),
    /// Tend PredictiveScalers and PerformanceTargets, from inside the cluster or on a kubeconfig
    Operator(Box<cluster::operator::OperatorArgs>),
    /// List the PredictiveScalers and PerformanceTargets, with what each asks for and why
    Status(cluster::status::StatusArgs),
    /// Show why a PredictiveScaler asks, or asked, for its count
    Explain(cluster::explain::ExplainArgs),
    /// Check access, metrics and Prometheus' retention
    Doctor(Box<cluster::doctor::DoctorArgs>),
    /// Hold capacity where it is, for one service, a namespace or all
    Pause(cluster::pause::PauseArgs),
    /// Lift a pause
    Resume(cluster::pause::ResumeArgs),
    /// Give HPAs their own minimum and target back, in steps
    Restore(cluster::restore::RestoreArgs),
    /// Run the engine through an operator's recording, and compare the decisions
    Replay(cluster::replay::ReplayArgs),
    /// Print a script that completes commands and flags in a shell
    Completions(manual::CompletionsArgs),
    /// Write a man page for each command
    Man(manual::ManArgs),
}

/// kubectl runs a program named kubectl-foresail for `kubectl foresail`.
fn parse_arguments() -> Cli {
    let mut program = Cli::command();
    if std::env::args_os().next().is_some_and(|own| Path::new(&own).ends_with("kubectl-foresail")) {
        program = program.bin_name("kubectl foresail");
    }
    Cli::from_arg_matches(&program.get_matches()).unwrap_or_else(|error| error.exit())
}

fn main() -> ExitCode {
    let outcome = match parse_arguments().command {
        Command::Backtest(args) => backtest::run(&args),
        Command::Scan(args) => scan::run(&args),
        Command::Forecast(args) => forecast::run(&args),
        Command::Profile(args) => profile::run(&args),
        Command::Classify(args) => classify::run(&args),
        Command::Contend(args) => contend::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Trace(command) => trace::run(&command),
        Command::Operator(args) => cluster::operator::run(&args),
        Command::Status(args) => cluster::status::run(&args),
        Command::Explain(args) => cluster::explain::run(&args),
        Command::Doctor(args) => cluster::doctor::run(&args),
        Command::Pause(args) => cluster::pause::pause(&args),
        Command::Resume(args) => cluster::pause::resume(&args),
        Command::Restore(args) => cluster::restore::run(&args),
        Command::Replay(args) => cluster::replay::run(&args),
        Command::Completions(args) => manual::completions(&args, Cli::command()),
        Command::Man(args) => manual::man(&args, Cli::command()),
    };
    outcome.map_or_else(
        |failure| {
            output::note("error", &failure);
            failure.exit_code()
        },
        |()| ExitCode::SUCCESS,
    )
}
