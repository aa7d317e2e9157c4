//! Reading files, through the crate's public interface.

mod exports;
mod limits;
mod load_tests;
mod logs;
#[cfg(feature = "prometheus")]
#[path = "../prometheus/mod.rs"]
mod prometheus;
mod properties;
mod real_data;
mod services;
mod spellings;
mod times;
mod values;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use foresail_series::{Series, Time};
use foresail_source::Input;
use foresail_source::file::{self, Options};

/// 2024-03-15T13:00:00Z.
const START: i64 = 1_710_507_600;

#[track_caller]
fn read_with(bytes: impl AsRef<[u8]>, options: &Options) -> Input {
    let bytes = bytes.as_ref();
    match file::read_from(bytes, "test", options) {
        Ok(input) => input,
        Err(error) => panic!("{error}\n{:.400}", String::from_utf8_lossy(bytes)),
    }
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Input {
    read_with(bytes, &Options::default())
}

#[track_caller]
fn assert_refused_with(bytes: impl AsRef<[u8]>, options: &Options, phrases: &[&str]) {
    match file::read_from(bytes.as_ref(), "test", options) {
        Ok(input) => panic!("accepted as {:?}, {:?}", input.understood, input.warnings),
        Err(error) => assert_mentions(&error.to_string(), phrases),
    }
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, phrases: &[&str]) {
    assert_refused_with(bytes, &Options::default(), phrases);
}

#[track_caller]
fn assert_warns(input: &Input, phrases: &[&str]) {
    assert_mentions(&input.warnings.join("\n"), phrases);
}

#[track_caller]
fn assert_mentions(message: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
    }
}

#[track_caller]
fn only(input: &Input) -> &Series {
    assert_eq!(input.traces.len(), 1, "{:?}", names(input));
    &input.traces[0].series
}

fn names(input: &Input) -> Vec<&str> {
    input.traces.iter().map(|trace| trace.name.as_str()).collect()
}

/// The values in the unit that they were read in, with `?` for unknown.
fn shown(series: &Series) -> String {
    let scale = series.unit().scale(series.step());
    let show = |rate: f64| ((rate * scale * 1e6).round() / 1e6).to_string();
    series.rates().map(|rate| rate.map_or("?".to_owned(), show)).collect::<Vec<_>>().join(" ")
}

/// A table whose rows begin with the time, so many seconds after [`START`].
fn table<T: std::fmt::Display>(header: &str, rows: impl IntoIterator<Item = (i64, T)>) -> String {
    let row = |(second, cells)| format!("{},{cells}\n", Time::from_unix(START + second));
    format!("{header}\n{}", rows.into_iter().map(row).collect::<String>())
}

fn by_minute<T: std::fmt::Display>(header: &str, cells: impl IntoIterator<Item = T>) -> String {
    table(header, (0..).step_by(60).zip(cells))
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).and_then(|()| encoder.finish()).expect("memory takes writes")
}
