//! Finds how often a query's metrics are scraped, and what step and window suit that.

use foresail_series::{HOUR, MINUTE};

use super::feed::read_samples;
use super::samples::Grid;
use super::{Client, Error};

const USUAL_INTERVALS: [i64; 11] = [1, 2, 5, 10, 15, 20, 30, 45, 60, 120, 300];
/// Taken when the interval cannot be found.
const ASSUMED_INTERVAL: i64 = 30;
const RECENT: i64 = 30 * MINUTE;

/// Looks at the end of `grid`, which is cheap, and then all over it if nothing is there.
pub(super) async fn interval(
    client: &Client,
    selectors: &[&str],
    grid: Grid,
) -> Result<Option<i64>, Error> {
    if selectors.is_empty() {
        return Ok(None);
    }
    let query = selectors.iter().map(|s| samples_an_hour(s)).collect::<Vec<_>>().join(" or ");
    let recent = Grid::between(grid.start.max(grid.last() - RECENT), grid.last(), grid.step)?;
    // Only defaults hang on this. If the user's query is at fault, it will say so itself.
    match measure(client, &query, recent).await {
        Ok(None) => Ok(measure(client, &query, grid).await.unwrap_or(None)),
        Err(Error::Rejected(_) | Error::TooHeavy(_) | Error::SeveralSeries { .. }) => Ok(None),
        found => found,
    }
}

/// The short window suits young series, and the long one slow scrapes. Each is a second short of
/// round, because Prometheus 2 counts a sample on either edge.
fn samples_an_hour(selector: &str) -> String {
    format!(
        "30 * max(count_over_time({selector}[119s]) >= 4) or \
         3 * max(count_over_time({selector}[1199s]) >= 2)"
    )
}

async fn measure(client: &Client, query: &str, grid: Grid) -> Result<Option<i64>, Error> {
    let samples = read_samples(client, query, grid.thinned(), |_| {}).await?;
    // A window that was only partly scraped counts too few, never too many.
    let most = samples.iter().filter_map(|(_, reading)| reading.whole()).reduce(f64::max);
    Ok(most.and_then(|count| {
        let misfit = |interval: i64| (interval as f64 * count / HOUR as f64).ln().abs();
        USUAL_INTERVALS.into_iter().min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)))
    }))
}

/// Four scrapes, so that a rate survives a missed one.
pub(super) fn window_for(interval: Option<i64>) -> i64 {
    (4 * interval.unwrap_or(ASSUMED_INTERVAL)).max(MINUTE)
}

/// A step under half the rate window, or under the scrape interval, shows nothing new.
pub(super) fn step_for(interval: Option<i64>, window: Option<i64>) -> i64 {
    let half_window = window.map_or(MINUTE, |window| window / 2);
    let wanted = half_window.min(MINUTE).max(interval.unwrap_or(ASSUMED_INTERVAL));
    [15, 30, MINUTE, 2 * MINUTE, 5 * MINUTE].into_iter().find(|&s| s >= wanted).unwrap_or(HOUR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_follows_the_scrape_interval() {
        let suited =
            |interval| (window_for(interval), step_for(interval, Some(window_for(interval))));
        let intervals = [Some(5), Some(15), Some(30), None, Some(120)];
        assert_eq!(intervals.map(suited), [(60, 30), (60, 30), (120, 60), (120, 60), (480, 120)]);
    }
}
