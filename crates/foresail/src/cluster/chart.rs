//! Pods over time, in block characters.

use std::ops::Range;

use foresail_operator::control::Entry;
use foresail_series::Time;

const COLUMNS: i64 = 72;
const MOST_ROWS: u32 = 8;

/// Each column shows the most that was asked for, and that was running, in its time.
pub fn chart(journal: &[Entry], period: Range<Time>) -> String {
    let edge = |column: i64| period.start + (period.end - period.start) * column / COLUMNS;
    let until = |time: Time| journal.partition_point(|entry| entry.time <= time);
    let column = |index: i64| {
        let in_force = &journal[until(edge(index)).saturating_sub(1)..until(edge(index + 1))];
        in_force
            .iter()
            .fold((0, 0), |most, entry| (entry.desired.max(most.0), entry.replicas.max(most.1)))
    };
    let columns: Vec<(u32, u32)> = (0..COLUMNS).map(column).collect();
    let top = columns.iter().map(|&(asked, running)| asked.max(running)).max().unwrap_or(0).max(1);
    let pods_a_row = top.div_ceil(MOST_ROWS);
    let row = |row: u32| {
        let below = row * pods_a_row;
        let cell = |&(asked, running): &(u32, u32)| match (asked > below, running > below) {
            (true, _) => '█',
            (false, true) => '░',
            (false, false) => ' ',
        };
        let cells: String = columns.iter().map(cell).collect();
        format!("{:>6} ┤{}\n", below.saturating_add(pods_a_row), cells.trim_end())
    };
    let rows: String = (0..top.div_ceil(pods_a_row)).rev().map(row).collect();
    let (start, end, half) =
        (period.start.to_string(), period.end.to_string(), COLUMNS as usize / 2);
    format!(
        "{rows}        {start:<half$}{end:>half$}\n        █ pods asked for   ░ further pods running\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brief_peak_keeps_its_column_and_a_count_lasts_until_the_next() {
        let entry = |(seconds, desired, replicas)| Entry {
            time: Time::from_unix(seconds),
            desired,
            replicas,
            demand: None,
            forecast: None,
            reason: String::new(),
        };
        let journal = [(0, 1, 2), (1010, 3, 3), (1020, 1, 1)].map(entry);
        let text = chart(&journal, Time::from_unix(0)..Time::from_unix(7200));
        let rows: Vec<&str> =
            text.lines().filter_map(|line| Some(line.split_once('┤')?.1)).collect();
        assert_eq!(rows, [" ".repeat(10) + "█", "░".repeat(10) + "█", "█".repeat(72)]);
    }
}
