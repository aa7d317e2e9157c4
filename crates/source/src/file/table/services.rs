//! Gathers a table's rows by the service that they belong to.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::columns::Columns;
use super::rows::Row;
use crate::file::notes::{Notes, quoted};
use crate::file::samples::{Column, Samples};
use crate::file::time::{Clock, Stamp};
use crate::file::{Error, Options, limits};

/// The rows that have one key. A wide table has one such group, whose key is empty.
pub struct Group {
    key: String,
    pub stamps: Vec<Stamp>,
    /// For each value column.
    pub values: Vec<Vec<f64>>,
}

pub struct Services<'a> {
    columns: &'a Columns,
    options: &'a Options,
    groups: Vec<Group>,
    /// `None` for a service that is not wanted.
    group_of: HashMap<String, Option<usize>>,
    key: String,
}

impl<'a> Services<'a> {
    pub fn new(columns: &'a Columns, options: &'a Options) -> Self {
        Self { columns, options, groups: Vec::new(), group_of: HashMap::new(), key: String::new() }
    }

    /// The group to add the row to, if its service is wanted.
    pub fn group(&mut self, row: &Row) -> Result<Option<&mut Group>, Error> {
        if self.columns.keys.is_empty() && !self.groups.is_empty() {
            return Ok(self.groups.first_mut());
        }
        self.key.clear();
        for part in self.columns.keys.iter().map(|&at| row.cell(at)).filter(|c| !c.is_empty()) {
            self.key.extend([if self.key.is_empty() { "" } else { "/" }, limits::clipped(part)]);
        }
        if let Some(&known) = self.group_of.get(&self.key) {
            return Ok(known.map(|at| &mut self.groups[at]));
        }
        limits::check_services((self.group_of.len() + 1) * self.columns.values.len())?;
        let wanted = !self.columns.long || self.options.wants(&self.key);
        self.group_of.insert(self.key.clone(), wanted.then_some(self.groups.len()));
        if !wanted {
            return Ok(None);
        }
        self.groups.push(Group::new(self.key.clone(), self.columns));
        Ok(self.groups.last_mut())
    }

    /// Gives the samples, and the keys if those turned out to name services.
    pub fn finish(
        mut self,
        clock: &mut Clock<'_>,
        notes: &mut Notes,
    ) -> Result<(Vec<Samples>, Vec<String>), Error> {
        if self.columns.long {
            let mut found: Vec<_> = self.group_of.keys().map(String::as_str).collect();
            found.sort_unstable();
            self.options.check_services(&found)?;
        }
        let mistaken = self.columns.keys_are_guessed
            && self.options.services.is_empty()
            && !self.groups_share_a_time();
        if mistaken || self.groups.is_empty() {
            self.join_groups();
        }
        let keys: Vec<_> = self.groups.iter().map(|group| group.key.clone()).collect();
        warn_of_lookalikes(&keys, notes);

        let stamps = self.groups.iter_mut().map(|group| std::mem::take(&mut group.stamps));
        let stamps: Vec<_> = stamps.collect();
        clock.settle(&stamps, notes)?;
        let names = self.columns.names_of(&self.columns.values);
        let dated = self.groups.into_iter().zip(stamps).map(|(group, stamps)| {
            let column = |(name, values): (&&str, _)| match group.key.as_str() {
                "" => Column { name: (*name).to_owned(), values },
                key if self.columns.long => Column { name: key.to_owned(), values },
                key => Column { name: format!("{key}/{name}"), values },
            };
            let columns = names.iter().zip(group.values).map(column).collect();
            let mut samples = Samples { columns, ..Samples::default() };
            clock.date(&mut samples, stamps);
            samples
        });
        Ok((dated.collect(), keys.into_iter().filter(|key| !key.is_empty()).collect()))
    }

    fn groups_share_a_time(&self) -> bool {
        let mut owner = HashMap::new();
        self.groups.len() > 1
            && self.groups.iter().enumerate().any(|(at, group)| {
                group.stamps.iter().any(|stamp| *owner.entry(stamp.wall()).or_insert(at) != at)
            })
    }

    fn join_groups(&mut self) {
        let joined = self.groups.drain(..).reduce(|mut all, group| {
            all.stamps.extend(group.stamps);
            all.values.iter_mut().zip(group.values).for_each(|(all, more)| all.extend(more));
            all
        });
        let joined = joined.unwrap_or_else(|| Group::new(String::new(), self.columns));
        self.groups.push(Group { key: String::new(), ..joined });
    }
}

impl Group {
    fn new(key: String, columns: &Columns) -> Self {
        Self { key, stamps: Vec::new(), values: vec![Vec::new(); columns.values.len()] }
    }
}

fn warn_of_lookalikes(keys: &[String], notes: &mut Notes) {
    let plain = |key: &str| key.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
    let mut seen = HashSet::new();
    let Some(second) = keys.iter().find(|key| !seen.insert(plain(key))) else { return };
    let first = keys.iter().find(|key| plain(key) == plain(second)).unwrap_or(second);
    notes.warn(format!("{} and {} are read as two services", quoted(first), quoted(second)));
}
