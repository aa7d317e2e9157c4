//! The measurements from which the truth is made.

use super::BadScenario;

#[derive(Clone, Debug)]
pub struct Measurements {
    /// Seconds, by `machine_type`, `nodes`, `cores` and `memory_gib`.
    pub jobs: Table,
    /// Run times of programs on one core, by `platform`.
    pub programs: Table,
    /// Slowdowns of those programs, by `interferer` and `platform`.
    pub colocated: Table,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    /// A workload, a setting for each column, and the measurement unless the run failed.
    pub rows: Vec<(String, Vec<String>, Option<f64>)>,
}

pub(super) type Selected<'a, const N: usize> = (&'a str, [&'a str; N], Option<f64>);

impl Table {
    pub(super) fn column(&self, title: &str, name: &str) -> Result<usize, BadScenario> {
        let place = self.columns.iter().position(|column| column.eq_ignore_ascii_case(name));
        place.ok_or_else(|| {
            BadScenario::Invalid(format!("the table of {title} has no column {name}"))
        })
    }

    /// Its rows, with only these settings. A measurement that is not above zero is a failure.
    pub(super) fn select<const N: usize>(
        &self,
        title: &str,
        names: [&str; N],
    ) -> Result<Vec<Selected<'_, N>>, BadScenario> {
        let mut places = [0; N];
        for (place, name) in places.iter_mut().zip(names) {
            *place = self.column(title, name)?;
        }
        let rows = self.rows.iter().map(|(workload, settings, value)| {
            let settings = places.map(|at| settings.get(at).map_or("", String::as_str));
            (workload.as_str(), settings, value.filter(|value| (1e-12..1e12).contains(value)))
        });
        Ok(rows.collect())
    }
}
