//! Configurations, and what can be told about them from their descriptions alone.

use std::collections::BTreeMap;

use super::matrix::mean;
use super::{BadTable, MAX_COLUMNS, MAX_CONFIGURATIONS};

const PROCESSOR_WORDS: [&str; 13] = [
    "cores",
    "core",
    "cpu",
    "cpus",
    "vcpu",
    "vcpus",
    "nodes",
    "replicas",
    "pods",
    "instances",
    "workers",
    "executors",
    "threads",
];
/// With nothing else to go by, twice the processors are taken to be 1.6 times as fast.
const USUAL_SPEED_UP: f64 = 0.7;
/// Products are formed among so many columns of numbers. Their count grows as its square.
const FACTORS: usize = 5;
const FEWEST_RUNGS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Number(f64),
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    Lower,
    Higher,
}

/// Whether a column of this name counts cores, nodes or the like.
pub fn counts_processors(column: &str) -> bool {
    let mut words = column.split(|c: char| !c.is_alphabetic());
    words.any(|word| PROCESSOR_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// The columns of a performance matrix.
#[derive(Clone, Debug)]
pub struct Space {
    /// Columns of numbers, and then their products, such as nodes times memory.
    pub(super) axes: Vec<Axis>,
    /// How many of the axes are columns.
    pub(super) plain_axes: usize,
    /// Ways to sort configurations into groups: by a name, or a part of one.
    pub(super) groupings: Vec<Vec<usize>>,
    /// The logarithm of the performance to expect before anything has been measured.
    pub(super) trend: Vec<f64>,
    /// Runs of configurations that differ only in a count of processors, each with the logarithm of
    /// that count, ascending.
    ladders: Vec<Vec<(f64, usize)>>,
}

#[derive(Clone, Debug)]
pub(super) struct Axis {
    /// In standard deviations from the mean.
    pub places: Vec<f64>,
    /// That deviation, if it is of logarithms, and otherwise 1.
    pub width: f64,
    /// The first configuration at each distinct place, and for each configuration, which that is.
    pub firsts: Vec<usize>,
    pub levels: Vec<usize>,
}

impl Space {
    /// Each configuration has a setting for each column. `better` only matters where runs are few.
    pub fn new(
        columns: &[impl AsRef<str>],
        configurations: &[Vec<Setting>],
        better: Option<Better>,
    ) -> Result<Self, BadTable> {
        check(columns.len(), configurations)?;
        let trend = vec![0.0; configurations.len()];
        let mut space = Self {
            axes: Vec::new(),
            plain_axes: 0,
            groupings: Vec::new(),
            trend,
            ladders: Vec::new(),
        };
        let mut factors: Vec<Vec<f64>> = Vec::new();
        for (at, column) in columns.iter().enumerate() {
            let settings = configurations.iter().map(|configuration| &configuration[at]);
            let numbers = settings.clone().map(|setting| match setting {
                Setting::Number(number) if number.abs() < 1e100 => Some(*number),
                _ => None,
            });
            match numbers.collect::<Option<Vec<f64>>>() {
                Some(numbers) if numbers.iter().all(|&number| number > 0.0) => {
                    let logs: Vec<f64> = numbers.into_iter().map(f64::ln).collect();
                    if let Some(better) = better.filter(|_| counts_processors(column.as_ref())) {
                        space.expect_speed_up(&logs, better);
                    }
                    if counts_processors(column.as_ref()) && space.ladders.is_empty() {
                        space.ladders = ladders(configurations, at, &logs);
                    }
                    if let Some(axis) = Axis::of(&logs) {
                        space.axes.push(axis);
                        factors.push(logs);
                    }
                }
                Some(numbers) => {
                    space.axes.extend(Axis::of(&numbers).map(|axis| Axis { width: 1.0, ..axis }));
                }
                None => space.group_by_names(&settings.map(spelled).collect::<Vec<_>>()),
            }
        }
        space.plain_axes = space.axes.len();
        for (at, first) in factors.iter().enumerate().take(FACTORS) {
            for second in &factors[..at] {
                let product: Vec<f64> = first.iter().zip(second).map(|(a, b)| a + b).collect();
                space.axes.extend(Axis::of(&product));
            }
        }
        Ok(space)
    }

    pub(super) fn len(&self) -> usize {
        self.trend.len()
    }

    /// From 1 for the same numbers down to 0.
    pub(super) fn nearness(&self, a: usize, b: usize) -> f64 {
        let axes = &self.axes[..self.plain_axes];
        let squares: f64 = axes.iter().map(|axis| (axis.places[a] - axis.places[b]).powi(2)).sum();
        (-0.5 * squares / axes.len().max(1) as f64).exp()
    }

    /// A row as it would be if each configuration had `factor` times its processors, where there
    /// are ladders to read that from.
    pub(super) fn slid(&self, row: &[f64], factor: f64) -> Option<Vec<f64>> {
        let mut slid = row.to_vec();
        for ladder in &self.ladders {
            for &(log, cell) in ladder {
                let to = log + factor.ln();
                let above = ladder.partition_point(|rung| rung.0 < to).clamp(1, ladder.len() - 1);
                let (low, high) = (ladder[above - 1], ladder[above]);
                let along = ((to - low.0) / (high.0 - low.0)).clamp(0.0, 1.0);
                slid[cell] = row[low.1] + along * (row[high.1] - row[low.1]);
            }
        }
        (!self.ladders.is_empty()).then_some(slid)
    }

    fn expect_speed_up(&mut self, logs: &[f64], better: Better) {
        let slope = if better == Better::Higher { USUAL_SPEED_UP } else { -USUAL_SPEED_UP };
        let centre = mean(logs);
        self.trend.iter_mut().zip(logs).for_each(|(trend, log)| *trend += slope * (log - centre));
    }

    /// `c4.large` has a family and a size, and `runtime:device` its two halves.
    fn group_by_names(&mut self, names: &[String]) {
        self.group_by(names.iter().map(String::as_str));
        for mark in [':', '/', '.', '_', '-', ' '] {
            let halves = names.iter().map(|name| name.split_once(mark));
            if let Some(halves) = halves.collect::<Option<Vec<_>>>() {
                self.group_by(halves.iter().map(|halves| halves.0));
                self.group_by(halves.iter().map(|halves| halves.1));
                break;
            }
        }
    }

    fn group_by<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        let mut groups = BTreeMap::new();
        let group_of = |name| {
            let next = groups.len();
            *groups.entry(name).or_insert(next)
        };
        let grouping: Vec<usize> = names.map(group_of).collect();
        if (2..self.len()).contains(&groups.len()) && !self.groupings.contains(&grouping) {
            self.groupings.push(grouping);
        }
    }
}

impl Axis {
    /// None if the values are all the same.
    fn of(values: &[f64]) -> Option<Self> {
        let centre = mean(values);
        let squares: Vec<f64> = values.iter().map(|value| (value - centre).powi(2)).collect();
        let width = mean(&squares).sqrt();
        let places = values.iter().map(|value| (value - centre) / width);
        let (mut firsts, mut seen) = (Vec::new(), BTreeMap::new());
        let levels = values.iter().enumerate().map(|(at, value)| {
            *seen.entry(value.to_bits()).or_insert_with(|| {
                firsts.push(at);
                firsts.len() - 1
            })
        });
        let levels = levels.collect();
        (width > 1e-9 * (1.0 + centre.abs())).then(|| Self {
            places: places.collect(),
            width,
            firsts,
            levels,
        })
    }
}

fn ladders(configurations: &[Vec<Setting>], column: usize, logs: &[f64]) -> Vec<Vec<(f64, usize)>> {
    let mut ladders: BTreeMap<Vec<String>, Vec<(f64, usize)>> = BTreeMap::new();
    for (cell, settings) in configurations.iter().enumerate() {
        let rest = settings.iter().enumerate().filter(|&(at, _)| at != column);
        ladders
            .entry(rest.map(|(_, it)| spelled(it)).collect())
            .or_default()
            .push((logs[cell], cell));
    }
    let sorted = ladders.into_values().map(|mut ladder| {
        ladder.sort_by(|a, b| a.0.total_cmp(&b.0));
        ladder.dedup_by_key(|rung| rung.0);
        ladder
    });
    sorted.filter(|ladder| ladder.len() >= FEWEST_RUNGS).collect()
}

fn spelled(setting: &Setting) -> String {
    match setting {
        Setting::Number(number) => number.to_string(),
        Setting::Name(name) => name.clone(),
    }
}

fn check(columns: usize, configurations: &[Vec<Setting>]) -> Result<(), BadTable> {
    match configurations.len() {
        0 => Err(BadTable::NoConfigurations),
        count if count > MAX_CONFIGURATIONS => Err(BadTable::TooManyConfigurations(count)),
        _ if columns > MAX_COLUMNS => Err(BadTable::TooManyColumns(columns)),
        _ => (configurations.iter().position(|settings| settings.len() != columns))
            .map_or(Ok(()), |at| Err(BadTable::Ragged(at))),
    }
}
