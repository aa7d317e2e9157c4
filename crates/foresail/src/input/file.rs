//! The flags that say how to read a file.

use std::path::Path;

use foresail_series::Calendar;
use foresail_source::Input;
use foresail_source::file::{self, Location, Options};

use crate::failure::Failure;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading a file")]
pub struct FileArgs {
    /// Read only this service from a file of many (repeatable)
    #[arg(long = "service", value_name = "NAME")]
    services: Vec<String>,
}

impl FileArgs {
    /// Reads `path`, or standard input if it is `-`.
    pub fn read(
        &self,
        path: &Path,
        calendar: &Calendar,
        progress: &dyn Fn(u64, Option<u64>),
    ) -> Result<Input, Failure> {
        let location =
            if path == Path::new("-") { Location::StandardInput } else { Location::Path(path) };
        let options = Options { calendar: calendar.clone(), services: self.services.clone() };
        file::read(location, &options, progress).map_err(Failure::bad_input)
    }
}
