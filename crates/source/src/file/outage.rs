//! Tells a log's missing stretches from its quiet ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foresail_series::{DAY, MINUTE};

use super::samples::SECOND;

const SHORTEST: i64 = MINUTE * SECOND;
const PARTS: i64 = 20;

/// When each silence that is neither chance nor habit began and ended. `times` are sorted.
pub fn find(times: &[i64]) -> BTreeMap<i64, i64> {
    let silences = times.windows(2).map(|pair| (pair[0], pair[1]));
    let mut silences: Vec<_> =
        silences.filter(|(began, ended)| ended - began >= SHORTEST).collect();
    // The longest go first, so that a shorter one beside them is not excused by their emptiness.
    silences.sort_by_key(|(began, ended)| Reverse(ended - began));
    let mut outages = BTreeMap::new();
    for (began, ended) in silences {
        if !is_daily(times, began, ended) && is_amid_traffic(times, began, ended, &outages) {
            outages.insert(began, ended);
        }
    }
    outages
}

/// Whether much the same silence came a day earlier or later, as a service's nights do.
fn is_daily(times: &[i64], began: i64, ended: i64) -> bool {
    let (length, day) = (ended - began, DAY * SECOND);
    length < day
        && [-day, day].into_iter().any(|shift| {
            let next = times.partition_point(|&time| time < began.midpoint(ended) + shift);
            let around = next.checked_sub(1).and_then(|last| Some(times.get(next)? - times[last]));
            around.is_some_and(|other| (length / 2..length * 2).contains(&other))
        })
}

/// Cuts a stretch as long as the silence into 20 parts on either side of it. If three quarters of
/// them have a request, chance leaves 20 in a row empty less than once in 10¹² times. A batch job,
/// however intense its bursts, fills too few.
fn is_amid_traffic(times: &[i64], began: i64, ended: i64, outages: &BTreeMap<i64, i64>) -> bool {
    let busy_time = |from: i64, length: i64| {
        let edge = |part| from + length * part / PARTS;
        let rows_before = |part| times.partition_point(|&time| time < edge(part));
        let excused = |part| {
            outages.range(..edge(part)).next_back().is_some_and(|(_, &end)| edge(part) < end)
        };
        let busy =
            (0..PARTS).filter(|&part| rows_before(part) < rows_before(part + 1) || excused(part));
        length * busy.count() as i64 / PARTS
    };
    let back = (ended - began).min(began - times[0]);
    let forward = (ended - began).min(times[times.len() - 1] - ended);
    let busy = busy_time(began - back, back) + busy_time(ended, forward);
    back + forward >= PARTS * SECOND && busy * 4 >= (back + forward) * 3
}
