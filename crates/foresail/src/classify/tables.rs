//! The two files, as runs over one list of configurations.

use std::collections::BTreeMap;
use std::path::Path;

use foresail_place::classify::{Outcome, Run, Setting};
use foresail_source::file::Location;
use foresail_source::file::measurements::{self, Cell, Measurements, Options, Reading};
use serde::{Serialize, Serializer};

use crate::failure::Failure;
use crate::output;

#[derive(Default)]
pub struct Tables {
    pub columns: Vec<String>,
    pub measure: String,
    /// In the order in which they were first seen.
    pub configurations: Vec<Vec<Cell>>,
    pub known: Vec<Vec<Run>>,
    pub workload: Option<String>,
    pub measured: Vec<Run>,
    places: BTreeMap<Vec<String>, usize>,
}

/// A configuration as it was written. In JSON it is an object, in the order of the columns.
pub struct Described<'a> {
    columns: &'a [String],
    cells: &'a [Cell],
}

impl Tables {
    pub fn read(known: Option<&Path>, measured: &Path, options: &Options) -> Result<Self, Failure> {
        let mut known = known.map(|path| read(path, options)).transpose()?;
        let mut new = read(measured, options)?;
        let refuse = |cause: String| Failure::bad_input(format!("{}: {cause}", measured.display()));
        if let Some(known) = &known {
            align(&mut new, known).map_err(refuse)?;
        }
        let all = known.iter_mut().flat_map(|known| &mut known.runs).chain(&mut new.runs);
        measurements::unify_names(all).into_iter().for_each(output::warn);
        let mut ran = new.runs.iter().filter(|run| run.reading != Reading::NotRun);
        let workload = ran.next().map(|run| run.workload.clone());
        if let Some(other) = ran.find(|run| Some(&run.workload) != workload.as_ref()) {
            return Err(refuse(format!(
                "it has runs of {:?} and of {:?}; give one workload here, and the rest with --known",
                workload.unwrap_or_default(),
                other.workload
            )));
        }
        let Measurements { columns, measure, .. } = known.as_ref().unwrap_or(&new);
        let mut tables = Self {
            columns: columns.clone(),
            measure: measure.clone(),
            workload,
            ..Self::default()
        };
        let has_known = known.is_some();
        let mut earlier: BTreeMap<String, Vec<Run>> = BTreeMap::new();
        for run in known.into_iter().flat_map(|known| known.runs) {
            if let Some(outcome) = tables.enter(run.configuration, run.reading) {
                earlier.entry(run.workload).or_default().push(outcome);
            }
        }
        if let Some(name) = tables.workload.as_ref().filter(|&name| earlier.contains_key(name)) {
            output::warn(format_args!(
                "{name:?} is in both files; its known runs count as another workload's"
            ));
        }
        if has_known && earlier.is_empty() {
            output::warn("the file of known runs holds no measurement");
        }
        tables.known = earlier.into_values().collect();
        let runs =
            new.runs.into_iter().filter_map(|run| tables.enter(run.configuration, run.reading));
        tables.measured = runs.collect();
        if tables.configurations.is_empty() {
            return Err(refuse(
                "there is no configuration to estimate; give earlier runs with --known, or add a row \
                 with no measurement for each configuration that you could run"
                    .to_owned(),
            ));
        }
        Ok(tables)
    }

    pub fn settings(&self) -> Vec<Vec<Setting>> {
        let setting = |cell: &Cell| {
            cell.number.map_or_else(|| Setting::Name(cell.text.clone()), Setting::Number)
        };
        self.configurations.iter().map(|cells| cells.iter().map(setting).collect()).collect()
    }

    pub fn described(&self, configuration: usize) -> Described<'_> {
        Described { columns: &self.columns, cells: &self.configurations[configuration] }
    }

    fn enter(&mut self, cells: Vec<Cell>, reading: Reading) -> Option<Run> {
        // 4 and 4.0 are one setting.
        let key = |cell: &Cell| cell.number.map_or_else(|| cell.text.clone(), |n| n.to_string());
        let place = *self.places.entry(cells.iter().map(key).collect()).or_insert_with(|| {
            self.configurations.push(cells);
            self.configurations.len() - 1
        });
        match reading {
            Reading::Value(value) => Some((place, Outcome::Value(value))),
            Reading::Failed => Some((place, Outcome::Failed)),
            Reading::NotRun => None,
        }
    }
}

impl Described<'_> {
    pub fn settings(&self) -> impl Iterator<Item = String> {
        self.cells.iter().map(|cell| cell.text.clone())
    }
}

impl Serialize for Described<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.columns.iter().zip(self.settings()))
    }
}

fn read(path: &Path, options: &Options) -> Result<Measurements, Failure> {
    let location = Location::named(path);
    let table = measurements::read(location, options)
        .map_err(|cause| Failure::bad_input(format!("{location}: {cause}")))?;
    table.warnings.iter().for_each(|warning| output::warn(format_args!("{location}: {warning}")));
    Ok(table)
}

/// Puts the columns of `new` in the order of those of `known`.
fn align(new: &mut Measurements, known: &Measurements) -> Result<(), String> {
    let place = |name: &String| new.columns.iter().position(|own| own.eq_ignore_ascii_case(name));
    let order: Option<Vec<usize>> = known.columns.iter().map(place).collect();
    let same_measure = new.measure.eq_ignore_ascii_case(&known.measure);
    let Some(order) = order.filter(|order| order.len() == new.columns.len() && same_measure) else {
        return Err(format!(
            "it has {:?} by {:?}, and the known runs have {:?} by {:?}; the columns must be the same",
            new.measure, new.columns, known.measure, known.columns
        ));
    };
    for run in &mut new.runs {
        run.configuration = order.iter().map(|&at| run.configuration[at].clone()).collect();
    }
    Ok(())
}
