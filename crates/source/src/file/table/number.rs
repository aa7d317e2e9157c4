//! Numbers as spreadsheets and dashboards show them: `1.234,5`, `1 234`, `1.2 K`, `35 req/s`.

use crate::file::names::Words;
use crate::file::notes::{Notes, on_line};
use crate::file::{Decimal, Error};

const MISSING: [&str; 13] = [
    "",
    "-",
    "nan",
    "na",
    "n/a",
    "null",
    "none",
    "nil",
    "undefined",
    "inf",
    "+inf",
    "-inf",
    "infinity",
];
const SCALES: [(&str, f64); 7] =
    [("Mil", 1e6), ("Bil", 1e9), ("K", 1e3), ("k", 1e3), ("M", 1e6), ("G", 1e9), ("m", 1e-3)];

/// Whether the cell says that there is no value. `#` begins a spreadsheet's errors.
pub fn is_missing(cell: &str) -> bool {
    cell.starts_with('#') || MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// What a cell is worth under each decimal mark. It has a value under at least one.
pub struct Number<'a> {
    with_point: Option<f64>,
    with_comma: Option<f64>,
    /// Such as `req/s`.
    pub unit: &'a str,
}

impl<'a> Number<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        if let Ok(whole) = cell.parse::<i64>() {
            let value = Some(whole as f64);
            return Some(Self { with_point: value, with_comma: value, unit: "" });
        }
        let ends_digits = |&(at, character): &(usize, char)| match character {
            'e' | 'E' => !cell[at + 1..].starts_with(|c: char| matches!(c, '0'..='9' | '+' | '-')),
            _ => !(matches!(character, '0'..='9' | '.' | ',' | '+' | '-') || is_spacer(character)),
        };
        let end = cell.char_indices().find(ends_digits).map_or(cell.len(), |(at, _)| at);
        let (digits, suffix) = (cell[..end].trim_end(), &cell[end..]);
        // Whoever abbreviates thousands does not also separate them.
        let read = |point, thousands, scale: f64| {
            let thousands = Some(thousands).filter(|_| scale == 1.0);
            Some(value(digits, point, thousands)? * scale)
        };
        let (scale, unit) = scale_and_unit(suffix).filter(|_| !digits.is_empty())?;
        let (with_point, with_comma) = (read('.', ',', scale), read(',', '.', scale));
        with_point.or(with_comma).map(|_| Self { with_point, with_comma, unit })
    }

    /// The decimal mark, if the number reads only one way.
    fn proves(&self) -> Option<Decimal> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(Decimal::Point),
            (None, Some(_)) => Some(Decimal::Comma),
            _ => None,
        }
    }

    fn under(&self, mark: Decimal) -> Option<f64> {
        match mark {
            Decimal::Point => self.with_point.or(self.with_comma),
            Decimal::Comma => self.with_comma.or(self.with_point),
        }
    }
}

fn is_spacer(character: char) -> bool {
    matches!(character, ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’')
}

fn scale_and_unit(suffix: &str) -> Option<(f64, &str)> {
    let is_unit = |unit: &str| {
        matches!(unit, "" | "%")
            || (!unit.contains(|c: char| c.is_ascii_digit()) && Words::of(unit).unit().is_some())
    };
    let scaled = SCALES.iter().find_map(|&(prefix, scale)| {
        Some((scale, suffix.strip_prefix(prefix)?.trim_start())).filter(|(_, unit)| is_unit(unit))
    });
    scaled.or_else(|| is_unit(suffix).then_some((1.0, suffix)))
}

fn value(digits: &str, point: char, thousands: Option<char>) -> Option<f64> {
    let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
    let separates = |character| Some(character) == thousands || is_spacer(character);
    if whole.contains(separates) {
        let groups: Vec<_> = whole.trim_start_matches(['+', '-']).split(separates).collect();
        let [first, middle @ .., last] = groups.as_slice() else { return None };
        // India groups by two above the thousands.
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            && last.len() == 3;
        if !grouped {
            return None;
        }
    }
    let mut plain = whole.replace(separates, "");
    if plain.contains(['.', ',']) {
        return None;
    }
    if whole.len() < digits.len() {
        plain.extend([".", fraction]);
    }
    plain.parse().ok()
}

/// Reads a table's numbers, learning its decimal mark from the first that shows it.
pub struct Numbers {
    mark: Option<Decimal>,
    may_assume_point: bool,
    /// The first number that was read on that assumption.
    assumed: Option<String>,
}

impl Numbers {
    pub fn new<'a>(
        given: Option<Decimal>,
        delimiter: u8,
        head: impl Iterator<Item = &'a str> + Clone,
    ) -> Self {
        let mark = given.or_else(|| head.clone().find_map(|cell| Number::parse(cell)?.proves()));
        // Where commas part cells they are no decimal mark. Elsewhere, 1.234 beside 987 may well be
        // a count, but a column in which every number has three decimals is not.
        let may_assume_point = delimiter == b','
            || (delimiter != b';' && { head }.all(|cell| cell.contains('.') || is_missing(cell)));
        Self { mark, may_assume_point, assumed: None }
    }

    /// NaN if the cell is not a number.
    pub fn read(&mut self, cell: &str, line: u64) -> Result<f64, Error> {
        if let Ok(whole) = cell.parse::<u64>() {
            return Ok(whole as f64);
        }
        if let (Some(Decimal::Point), Ok(value)) = (self.mark, cell.parse()) {
            return Ok(value);
        }
        let Some(number) = Number::parse(cell) else { return Ok(f64::NAN) };
        self.mark = self.mark.or(number.proves());
        match (self.mark, &self.assumed) {
            (Some(Decimal::Comma), Some(number)) => {
                return Err(Error::AmbiguousNumber { number: number.clone() });
            }
            (None, None) if number.with_point != number.with_comma => {
                let number = on_line(cell, line);
                if !self.may_assume_point {
                    return Err(Error::AmbiguousNumber { number });
                }
                self.assumed = Some(number);
            }
            _ => {}
        }
        Ok(number.under(self.mark.unwrap_or(Decimal::Point)).unwrap_or(f64::NAN))
    }

    pub fn report(&self, notes: &mut Notes) {
        match (self.mark, &self.assumed) {
            (Some(Decimal::Comma), _) => notes.understand("numbers", "with a decimal comma"),
            (None, Some(number)) => notes.warn(format!(
                "in {number}, a point is taken to begin a fraction and a comma to separate \
                 thousands; if that is wrong, give --decimal comma"
            )),
            _ => {}
        }
    }
}
