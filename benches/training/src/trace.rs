use std::error::Error;
use std::path::Path;

use foresail_forecast::History;
use foresail_series::{Calendar, MINUTE, Time};

/// A file of `timestamp,requests`, with a row for each known minute.
pub struct Trace {
    pub name: String,
    pub start: Time,
    pub rates: Vec<Option<f64>>,
}

impl Trace {
    pub fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let text = std::fs::read_to_string(path)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let (mut start, mut rates) = (None, Vec::new());
        for line in text.lines().skip(1) {
            let bad = || format!("{name}: {line:?} is not a later minute and its count");
            let (time, count) = line.split_once(',').ok_or_else(bad)?;
            let time: Time = time.parse().map_err(|_| bad())?;
            let minute = usize::try_from((time - *start.get_or_insert(time)) / MINUTE).ok();
            rates.resize(minute.filter(|&minute| minute >= rates.len()).ok_or_else(bad)?, None);
            rates.push(Some(count.parse::<f64>().map_err(|_| bad())? / MINUTE as f64));
        }
        match start {
            Some(start) if rates.len() >= 4 * 1440 => Ok(Self { name, start, rates }),
            _ => Err(format!("{name} is shorter than four days").into()),
        }
    }

    pub fn all_in(folder: &str) -> Result<Vec<Self>, Box<dyn Error>> {
        let entries = std::fs::read_dir(folder).map_err(|error| format!("{folder}: {error}"))?;
        let mut paths =
            entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
        paths.sort();
        if paths.is_empty() {
            return Err(format!("{folder} has no CSV file").into());
        }
        paths.iter().map(|path| Self::read(path)).collect()
    }

    pub fn empty_history(&self) -> History {
        History::new(self.start, Calendar::default())
    }
}
