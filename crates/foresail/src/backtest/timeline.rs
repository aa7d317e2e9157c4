//! The engine's run as CSV. It holds no text from the input.

use std::io::{self, Write};

use foresail_backtest::Backtest;

const HEADER: [&str; 9] = [
    "timestamp",
    "demand",
    "forecast",
    "asked",
    "replicas",
    "ready",
    "unserved",
    "leader",
    "reason",
];

pub fn write(backtest: &Backtest, writer: &mut dyn Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(writer);
    let mut record = |fields: [&str; 9]| {
        csv.write_record(fields).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    };
    record(HEADER)?;
    for row in backtest.timeline() {
        record([
            &row.time.to_string(),
            &row.demand.map(|rate| rate.to_string()).unwrap_or_default(),
            &row.forecast.map(|band| band.p50.to_string()).unwrap_or_default(),
            &row.decision.replicas.to_string(),
            &row.outcome.replicas.to_string(),
            &row.outcome.ready.to_string(),
            &row.demand.map(|_| row.outcome.unserved.to_string()).unwrap_or_default(),
            row.decision.leader,
            &row.decision.explain().to_string(),
        ])?;
    }
    csv.flush()
}
