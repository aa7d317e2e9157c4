//! Which columns hold the time, the service and the load.

use std::collections::{HashMap, HashSet};

use super::number::{Number, is_missing};
use super::rows::Row;
use crate::file::names::Words;
use crate::file::notes::{Notes, listed, quoted};
use crate::file::time::{Spelling, is_time_of_day};
use crate::file::{Error, Options, limits};

/// Rows enough to tell what a column holds.
const TELLING_ROWS: usize = 50;
const MAX_KEYS: usize = 16;

pub struct Columns {
    pub names: Vec<String>,
    pub time: usize,
    pub spelling: Spelling,
    /// Holds the time of day, when `time` has only the date.
    pub time_of_day: Option<usize>,
    /// Together they name the service of each row.
    pub keys: Vec<usize>,
    /// Nothing but their contents suggests that the keys name services.
    pub keys_are_guessed: bool,
    pub values: Vec<usize>,
    /// Each row holds one value, of the service that its keys name.
    pub long: bool,
}

/// The first rows of data, under their names. A column with no name has an empty one.
struct Sample<'a> {
    names: Vec<String>,
    rows: &'a [Row],
    options: &'a Options,
}

impl Columns {
    /// Gives `None` if no column holds times.
    pub fn of(
        header: Option<&Row>,
        rows: &[Row],
        options: &Options,
    ) -> Result<Option<Self>, Error> {
        let sample = Sample::new(header, rows, options);
        let Some((time, spelling)) = sample.time()? else { return Ok(None) };
        let time_of_day = sample.time_of_day(time);
        let mut keys = sample.find_all("--service-column", &options.service_columns)?;
        let mut values = sample.find_all("--column", &options.value_columns)?;

        // Beside named columns, one with no name is an index or a trailing separator.
        let anonymous = sample.names.iter().enumerate().all(|(at, n)| at == time || n.is_empty());
        let free: Vec<usize> = (0..sample.names.len())
            .filter(|&at| at != time && Some(at) != time_of_day && !sample.is_another_time(at))
            .filter(|at| !keys.contains(at) && !values.contains(at))
            .filter(|&at| anonymous || !sample.names[at].is_empty())
            .collect();
        if keys.is_empty() {
            keys = sample.named_as_keys(&free);
        }
        let (numeric, textual): (Vec<usize>, Vec<usize>) =
            free.iter().filter(|at| !keys.contains(at)).partition(|&&at| sample.is_numeric(at));
        let keys_are_guessed = keys.is_empty();
        if keys_are_guessed {
            let telling =
                textual.into_iter().filter(|&at| sample.may_be_key(at, time, time_of_day));
            keys.extend(telling.take(MAX_KEYS));
        }
        if values.is_empty() {
            values = sample.load_among(numeric);
        }
        let names = sample.names_to_show();
        if values.is_empty() {
            return Err(Error::NoValueColumn { columns: listed(&names) });
        }
        let long = !keys.is_empty() && values.len() == 1;
        if !long {
            let found: Vec<_> = values.iter().map(|&at| names[at].as_str()).collect();
            options.check_services(&found)?;
            values.retain(|&at| options.wants(&names[at]));
        }
        Ok(Some(Self { names, time, spelling, time_of_day, keys, keys_are_guessed, values, long }))
    }

    pub fn names_of(&self, columns: &[usize]) -> Vec<&str> {
        columns.iter().map(|&at| self.names[at].as_str()).collect()
    }

    pub fn report(&self, keyed: bool, notes: &mut Notes) {
        let time: Vec<_> = [Some(self.time), self.time_of_day].into_iter().flatten().collect();
        let keys = if keyed { self.keys.as_slice() } else { &[] };
        let used: HashSet<_> = time.iter().chain(keys).chain(&self.values).collect();
        let unused: Vec<_> = (0..self.names.len()).filter(|at| !used.contains(at)).collect();
        notes.understand("time column", listed(&self.names_of(&time)));
        if keyed {
            notes.understand("service column", listed(&self.names_of(keys)));
        }
        let topic = if self.values.len() == 1 { "column" } else { "columns" };
        notes.understand(topic, listed(&self.names_of(&self.values)));
        if !unused.is_empty() {
            notes.understand("not read", format!("{} (--column)", listed(&self.names_of(&unused))));
        }
    }
}

impl<'a> Sample<'a> {
    fn new(header: Option<&Row>, rows: &'a [Row], options: &'a Options) -> Self {
        let mut widths: Vec<_> = rows.iter().map(Row::width).collect();
        widths.sort_unstable();
        let Some(header) = header else {
            let names = vec![String::new(); widths.last().copied().unwrap_or(0)];
            return Self { names, rows, options };
        };
        let names = header
            .cells()
            .take(header.width())
            .map(|name| limits::clipped(name).to_owned())
            .collect();
        let mut sample = Self { names, rows, options };
        // In a table parted by spaces, one name may stand over a date and a time, and a header
        // may begin with the mark of a comment.
        let width = widths.get(widths.len() / 2).copied().unwrap_or(0);
        if sample.names.len() == width + 1 && sample.names[0] == "#" {
            sample.names.remove(0);
        }
        if sample.names.len() + 1 == width {
            let clock = (1..width).find(|&at| sample.mostly(at, is_time_of_day));
            clock.into_iter().for_each(|at| sample.names.insert(at, "time of day".to_owned()));
        }
        sample.names.resize(sample.names.len().max(width.min(header.len())), String::new());
        sample
    }

    fn names_to_show(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let shown = self.names.iter().zip(1..).map(|(name, number)| match name.as_str() {
            "" => format!("column {number}"),
            name if seen.insert(name) => name.to_owned(),
            name => format!("{name} (column {number})"),
        });
        shown.collect()
    }

    fn find(&self, flag: &'static str, name: &str) -> Result<usize, Error> {
        let names = &self.names;
        let numbered = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < names.len());
        (names.iter().position(|column| column == name))
            .or_else(|| names.iter().position(|column| column.eq_ignore_ascii_case(name)))
            .or_else(numbered)
            .ok_or_else(|| Error::NoSuchColumn {
                flag,
                name: quoted(name),
                found: listed(&self.names_to_show()),
            })
    }

    fn find_all(&self, flag: &'static str, names: &[String]) -> Result<Vec<usize>, Error> {
        names.iter().map(|name| self.find(flag, name)).collect()
    }

    fn words(&self, column: usize) -> Words {
        Words::of(&self.names[column])
    }

    fn filled(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        let cells = self.rows.iter().map(move |row| row.cell(column));
        cells.filter(|cell| !is_missing(cell)).take(TELLING_ROWS)
    }

    /// Whether half or more of the column's cells pass, and at least one.
    fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        let passed = self.filled(column).filter(|cell| test(cell)).count();
        passed > 0 && passed * 2 >= self.filled(column).count()
    }

    /// An empty column counts: in a wide file, it may be a service that starts later.
    fn is_numeric(&self, column: usize) -> bool {
        self.filled(column).next().is_none() || self.mostly(column, |c| Number::parse(c).is_some())
    }

    fn spelling(&self, column: usize) -> Option<Spelling> {
        let fits = |spelling: &Spelling| self.mostly(column, |cell| spelling.read(cell).is_some());
        if let Some(pattern) = &self.options.time_format {
            return Some(Spelling::Pattern(pattern.clone())).filter(fits);
        }
        // Whole numbers in the range of spreadsheet days are far more likely counts.
        let fractions = self.filled(column).any(|cell| cell.contains(['.', ',']));
        Spelling::EVIDENT.into_iter().filter(|way| fractions || *way != Spelling::Serial).find(fits)
    }

    fn time(&self) -> Result<Option<(usize, Spelling)>, Error> {
        let columns = match &self.options.time_column {
            Some(name) => vec![self.find("--time-column", name)?],
            None => (0..self.names.len()).collect(),
        };
        let named = |at: usize| self.options.time_column.is_some() || self.words(at).is_time();
        let evident = columns.iter().rev().filter_map(|&at| Some((at, self.spelling(at)?)));
        let evident = evident.max_by_key(|(at, spelling)| {
            let distinct = self.filled(*at).collect::<HashSet<_>>().len();
            (named(*at) || *spelling == Spelling::Written, distinct)
        });
        let by_name = columns.iter().copied().find(|&at| named(at)).map(|at| {
            let elapsed = Spelling::Elapsed(self.words(at).elapsed_unit());
            match &self.options.time_format {
                Some(pattern) => (at, Spelling::Pattern(pattern.clone())),
                None if self.mostly(at, |cell| elapsed.read(cell).is_some()) => (at, elapsed),
                None => (at, Spelling::Written),
            }
        });
        // Large values pass for Unix time, so a name counts for more.
        Ok(match evident {
            Some((at, Spelling::Epoch | Spelling::Serial)) if !named(at) => by_name.or(evident),
            _ => evident.or(by_name),
        })
    }

    fn time_of_day(&self, time: usize) -> Option<usize> {
        if self.mostly(time, |cell| cell.contains(':') || Number::parse(cell).is_some()) {
            return None;
        }
        (0..self.names.len()).find(|&at| self.mostly(at, is_time_of_day))
    }

    fn is_another_time(&self, column: usize) -> bool {
        self.words(column).is_time()
            || self.mostly(column, |cell| {
                is_time_of_day(cell) || Spelling::Written.read(cell).is_some()
            })
    }

    /// A column of numbers called `app` is a service of a wide file, unless the load is elsewhere.
    fn named_as_keys(&self, columns: &[usize]) -> Vec<usize> {
        let load_elsewhere = !self.options.value_columns.is_empty()
            || columns.iter().any(|&at| self.words(at).is_load());
        let is_key =
            |&at: &usize| self.words(at).is_service() && (load_elsewhere || !self.is_numeric(at));
        columns.iter().copied().filter(is_key).take(MAX_KEYS).collect()
    }

    /// Whether a text tells rows of one time apart, or has not yet changed, as at the top of a
    /// file that is sorted by it. A note or a weekday does neither.
    fn may_be_key(&self, column: usize, time: usize, time_of_day: Option<usize>) -> bool {
        let mut at_time = HashMap::new();
        let parts_rows = self.rows.iter().any(|row| {
            let when = (row.cell(time), time_of_day.map(|at| row.cell(at)));
            *at_time.entry(when).or_insert(row.cell(column)) != row.cell(column)
        });
        let constant = self.rows.windows(2).all(|two| two[0].cell(column) == two[1].cell(column));
        parts_rows || constant
    }

    /// The one column that is called the load, or else every column that may be a service.
    fn load_among(&self, mut numeric: Vec<usize>) -> Vec<usize> {
        let loads = numeric.iter().filter(|&&at| self.words(at).is_load());
        if let Some(&load) = loads.min_by_key(|&&at| self.words(at).is_total()) {
            return vec![load];
        }
        if numeric.iter().any(|&at| !self.words(at).is_aside()) {
            numeric.retain(|&at| !self.words(at).is_aside());
        }
        numeric
    }
}
