//! Says why a query does not give demand, and what would.

use std::collections::BTreeSet;

use foresail_series::{DAY, spell_duration};

use super::promql::{Outline, Selector, quote};
use super::reply::Labels;
use super::samples::Grid;
use super::{Client, Error, Reading, Samples};

const MOST_EXAMPLES: usize = 5;
const CHECK_EVERYTHING: &str = "check its labels and filters, and the time range";

/// Refuses what is wrong on its face, before anything is sent.
pub(super) fn check_text(outline: &Outline) -> Result<(), Error> {
    if outline.shown().is_empty() {
        Err(Error::Setup("the query is empty".into()))
    } else if let Some(variable) = outline.variable() {
        Err(Error::Variable(variable.to_owned()))
    } else if outline.is_bare_increase() {
        Err(Error::Increase { instead: outline.as_demand(false) })
    } else {
        Ok(())
    }
}

pub(super) fn several_series(client: &Client, query: &str, seen: &BTreeSet<Labels>) -> Error {
    let outline = Outline::of(query);
    // Only the labels that tell the series apart are worth showing.
    let shared = |name: &String, value| seen.iter().all(|labels| labels.get(name) == Some(value));
    let examples = seen.iter().take(2).map(|labels| {
        spell_labels(client, labels.iter().filter(|&(name, value)| !shared(name, value)))
    });
    Error::SeveralSeries {
        count: seen.len(),
        examples: examples.collect::<Vec<_>>().join(" and "),
        instead: outline.as_demand(outline.names_counter() && !outline.takes_rate()),
    }
}

/// A name is only a hint, since gauges end in `_count` too. The values decide.
pub(super) fn check_not_counter(outline: &Outline, samples: &Samples) -> Result<(), Error> {
    if outline.takes_rate() || outline.selectors.is_empty() || outline.window().is_some() {
        return Ok(());
    }
    let values = || samples.readings.iter().filter_map(|reading| reading.whole());
    let changes = || values().zip(values().skip(1));
    let rises = changes().filter(|(before, after)| after > before).count();
    let falls = changes().filter(|(before, after)| after < before).count();
    let is_counter = if outline.names_counter() {
        // A sum over pods falls whenever one of them goes.
        rises > 0 && falls * 4 <= rises
    } else {
        // Real demand can climb all morning, but not all day.
        values().count() as i64 * samples.grid.step >= DAY && rises >= 20 && falls * 100 <= rises
    };
    if is_counter { Err(Error::RawCounter { instead: outline.as_demand(true) }) } else { Ok(()) }
}

/// Explains samples of which none can be used.
pub(super) async fn nothing_usable(
    client: &Client,
    outline: &Outline<'_>,
    samples: &Samples,
    scrape_interval: Option<i64>,
) -> Error {
    if !samples.doubts.is_empty() {
        return Error::Partial(samples.doubts.join("; "));
    }
    let cause = match (scrape_interval, outline.window(), outline.selectors.first()) {
        _ if samples.readings.contains(&Reading::Unusable) => {
            "every value is NaN, infinite, negative or absurdly large".to_owned()
        }
        (Some(interval), Some(window), _) if window < 2 * interval => format!(
            "its window of {} does not hold two scrapes, which are {} apart; widen it to {}",
            spell_duration(window),
            spell_duration(interval),
            spell_duration(4 * interval)
        ),
        (None, _, Some(selector)) if !selector.metric.is_empty() => {
            what_exists(client, selector, samples.grid).await
        }
        _ => CHECK_EVERYTHING.to_owned(),
    };
    Error::Empty {
        query: outline.shown(),
        from: samples.grid.start,
        to: samples.grid.last(),
        cause,
    }
}

async fn what_exists(client: &Client, selector: &Selector<'_>, grid: Grid) -> String {
    let metric = selector.metric;
    let query = format!("count by ({}) ({metric})", selector.labels.join(", "));
    let mut found = BTreeSet::new();
    let read = client.each_chunk(&query, grid.thinned(), |matrix, _| {
        found.extend(matrix.rows.into_iter().map(|row| row.labels));
        Ok(())
    });
    if read.await.is_err() {
        return CHECK_EVERYTHING.to_owned();
    }
    if found.is_empty() {
        return format!(
            "no metric named {metric} was found; check the name, the tenant and the time range"
        );
    }
    // Those that share the most values with the query come first.
    let likeness =
        |labels: &Labels| labels.values().filter(|v| selector.text.contains(&quote(v))).count();
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by_key(|labels| std::cmp::Reverse(likeness(labels)));
    let examples =
        found.iter().take(MOST_EXAMPLES).map(|labels| spell_labels(client, labels.iter()));
    let examples = examples.collect::<Vec<_>>().join(", ");
    format!("check its labels; {metric} exists with, for example, {examples}")
}

fn spell_labels<'a>(
    client: &Client,
    labels: impl Iterator<Item = (&'a String, &'a String)>,
) -> String {
    let pairs: Vec<_> = labels.map(|(name, value)| format!("{name}={}", quote(value))).collect();
    client.transport.redactor.quote(&format!("{{{}}}", pairs.join(",")))
}
