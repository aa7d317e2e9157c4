use std::collections::BTreeSet;

use foresail_series::Time;

use super::promql::Outline;
use super::samples::Grid;
use super::{Client, Error, Samples, diagnosis};

const MOST_DOUBTS: usize = 3;

/// Follows one query through time, and yields each step once.
#[derive(Clone, Debug, PartialEq)]
pub struct Feed {
    query: String,
    step: i64,
    next: Time,
}

impl Feed {
    /// Its first point is the first multiple of `step` seconds that is not before `from`.
    pub fn new(query: impl Into<String>, step: i64, from: Time) -> Self {
        Self { query: query.into(), step, next: from }
    }

    pub fn query(&self) -> &str {
        &self.query
    }

    /// A query for the share of scrape targets that are up, among those that served this query's
    /// first metric lately. A sum over half of them is a plausible, wrong number.
    pub fn coverage_query(&self) -> Option<String> {
        let selector = Outline::of(&self.query).selectors.first()?.text;
        Some(format!("avg(up and on (job, instance) last_over_time({selector}[15m]))"))
    }

    /// Reads the steps not yet read, up to and including `end`. A step with no data is
    /// [`Absent`](super::Reading::Absent) and is not asked for again, so `end` should allow for
    /// the server's delay. After an error or a cancelled read, the next one starts where it did.
    pub async fn read_to(&mut self, client: &Client, end: Time) -> Result<Samples, Error> {
        let grid = Grid::between(self.next, end, self.step)?;
        let samples = read_samples(client, &self.query, grid, |_| {}).await?;
        self.next = grid.time_of(grid.len);
        Ok(samples)
    }
}

/// Reads a query that must return at most one series. `progress` gets the points covered.
pub(super) async fn read_samples(
    client: &Client,
    query: &str,
    grid: Grid,
    progress: impl Fn(usize),
) -> Result<Samples, Error> {
    let mut samples = Samples::absent(grid);
    // Kept across chunks: a series that replaces another never shares an answer with it.
    let mut seen = BTreeSet::new();
    let read = client.each_chunk(query, grid, |matrix, covered| {
        seen.extend(matrix.rows.iter().map(|row| row.labels.clone()));
        if seen.len() > 1 {
            return Err(diagnosis::several_series(client, query, &seen));
        }
        for row in &matrix.rows {
            if row.is_histogram() {
                let instead = format!("histogram_count({})", Outline::of(query).as_demand(false));
                return Err(Error::Histogram { instead });
            }
            samples.place(row, !matrix.doubts.is_empty());
        }
        for doubt in matrix.doubts {
            if samples.doubts.len() < MOST_DOUBTS && !samples.doubts.contains(&doubt) {
                samples.doubts.push(doubt);
            }
        }
        progress(covered);
        Ok(())
    });
    read.await?;
    Ok(samples)
}
