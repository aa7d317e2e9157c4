//! The `foresail` command line.

mod args;
mod backtest;
mod failure;
mod forecast;
mod input;
mod output;
mod progress;
mod simulate;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    /// Forecast a service's load with its band, or compare the models on its history
    Forecast(Box<forecast::ForecastArgs>),
    /// Run a call graph of services under their HPAs and under Foresail, and compare latency and pods
    Simulate(simulate::SimulateArgs),
    /// Fit a traffic model to a history, or generate traffic from one
    #[command(subcommand)]
    Trace(trace::TraceCommand),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Backtest(args) => backtest::run(&args),
        Command::Forecast(args) => forecast::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Trace(command) => trace::run(&command),
    };
    outcome.map_or_else(
        |failure| {
            output::note("error", &failure);
            failure.exit_code()
        },
        |()| ExitCode::SUCCESS,
    )
}
