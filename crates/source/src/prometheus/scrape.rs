//! Finds how often a query's metrics are scraped, and what step and window suit that.

use foresail_series::{HOUR, MINUTE};

use super::feed::read_samples;
use super::samples::Grid;
use super::{Client, Error};

const COUNTED_OVER: i64 = 20 * MINUTE;
const USUAL_INTERVALS: [i64; 11] = [1, 2, 5, 10, 15, 20, 30, 45, 60, 120, 300];
/// Taken when the interval cannot be found.
const ASSUMED_INTERVAL: i64 = 30;

/// Counts the samples of `selectors` at instants spread over `grid`.
pub(super) async fn interval(
    client: &Client,
    selectors: &[&str],
    grid: Grid,
) -> Result<Option<i64>, Error> {
    if selectors.is_empty() {
        return Ok(None);
    }
    let counts = selectors.iter().map(|s| format!("max(count_over_time({s}[{COUNTED_OVER}s]))"));
    let query = counts.collect::<Vec<_>>().join(" or ");
    let samples = match read_samples(client, &query, grid.thinned(), |_| {}).await {
        Ok(samples) => samples,
        // Only a default hangs on this. If the user's query is at fault, it will say so itself.
        Err(error) if error.is_bad_input() && !matches!(error, Error::Credentials(_)) => {
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    let mut counts: Vec<_> = samples.iter().filter_map(|(_, reading)| reading.whole()).collect();
    counts.sort_by(f64::total_cmp);
    // The median passes over windows that were only partly scraped.
    Ok(counts.get(counts.len() / 2).filter(|&&count| count >= 2.0).and_then(|count| {
        let misfit = |interval: i64| (interval as f64 * count / COUNTED_OVER as f64).ln().abs();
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
