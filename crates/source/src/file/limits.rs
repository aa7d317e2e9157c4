//! Where reading stops. Each is stated in docs/input.md.

use super::Error;

pub const MIB: usize = 1 << 20;
/// After decompression.
pub const MAX_BYTES: u64 = 16 << 30;
/// JSON is parsed in memory, not line by line.
pub const MAX_JSON_BYTES: usize = 128 * MIB;
pub const MAX_LINE_BYTES: usize = MIB;
/// In a row. A spreadsheet may pad its export to 1,048,576 rows, each with two line-end bytes.
pub const MAX_BLANK_LINES: u64 = 3_000_000;
/// Columns of a wide file, or services of a long one.
pub const MAX_SERVICES: usize = 20_000;
/// A longer name is cut short, since every service keeps a copy of its own.
const MAX_NAME_BYTES: usize = 2000;
/// Values read, and steps laid out, over all services: three years of one service at 1 s.
pub const MAX_VALUES: usize = foresail_series::MAX_POINTS;

/// The steps that so many values may be spread over. Memory then follows the size of the file,
/// not the distance between its timestamps.
pub fn room_for(values: usize) -> usize {
    values.saturating_mul(100).saturating_add(10_000_000).min(MAX_VALUES)
}

pub fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

pub fn check_values(values: usize) -> Result<(), Error> {
    if values > MAX_VALUES { Err(Error::TooManyValues) } else { Ok(()) }
}

pub fn check_services(services: usize) -> Result<(), Error> {
    if services > MAX_SERVICES { Err(Error::TooManyServices) } else { Ok(()) }
}
