//! The history in few bytes, for `assets/history.js` to unpack.

use base64::prelude::{BASE64_STANDARD, Engine};
use foresail_backtest::{Backtest, Run};
use foresail_series::DAY;
use foresail_service::TICK;
use serde_json::{Value, json};

use super::traffic::{Stretch, rate_unit};
use crate::chart::thin::{Columns, Extent};
use crate::replay::class_of;

/// Up to here every tick is kept.
const WHOLE_TICKS: usize = (31 * DAY / TICK) as usize;
/// A longer history is thinned to this, which bounds the page's size.
const THINNED_COLUMNS: usize = 50_000;
/// Values keep four figures: a mantissa from 1000 to 9999, times a power of ten from this one up.
const LOWEST_POWER: i32 = -15;

pub fn columns(ticks: usize) -> Columns {
    Columns::at_most(if ticks <= WHOLE_TICKS { WHOLE_TICKS } else { THINNED_COLUMNS }, 0..ticks)
}

/// As JSON.
pub fn history(backtest: &Backtest, runs: &[&Run]) -> String {
    let stretch = Stretch::new(backtest, columns(backtest.load.ticks()));
    let policy = |run: &&Run| {
        let ready = |tick: usize| Some(Extent::at(f64::from(run.ticks[tick].ready)));
        json!({
            "id": class_of(run.role),
            "label": run.label,
            "capacity": track(&stretch.capacity(run)),
            "pods": track(&stretch.columns.extents(ready)),
            "unserved": pack(stretch.unserved(run).into_iter()),
        })
    };
    let history = json!({
        "start": backtest.load.time_of(0).unix(),
        "step": stretch.columns.stride as i64 * TICK,
        "length": stretch.demand.len(),
        "offsets": offsets(backtest),
        "unit": rate_unit(backtest),
        "demand": track(&stretch.demand),
        "forecast": track(&stretch.forecast),
        "policies": runs.iter().map(policy).collect::<Vec<_>>(),
    });
    history.to_string()
}

/// When the zone's offset changes and to what, so that the browser's own zone plays no part.
fn offsets(backtest: &Backtest) -> Vec<(i64, i64)> {
    let (load, calendar) = (&backtest.load, &backtest.setup.engine.calendar);
    let (start, end) = (load.time_of(0), load.time_of(load.ticks()));
    let changes = calendar.zone().following(start.into()).map(|change| change.timestamp().into());
    let times = std::iter::once(start).chain(changes.take_while(|&time| time <= end));
    times.map(|time| (time.unix(), calendar.offset(time))).collect()
}

/// The lows are left out where they are the highs.
fn track(extents: &[Option<Extent>]) -> Value {
    let side = |of: fn(Extent) -> f64| pack(extents.iter().map(|extent| extent.map(of)));
    let spread = extents.iter().flatten().any(|extent| extent.low != extent.high);
    json!({ "high": side(|extent| extent.high), "low": spread.then(|| side(|extent| extent.low)) })
}

/// Each run of one value is its code's zigzagged step from the last, doubled, plus one if the
/// run's length follows. The numbers are LEB128, and the whole is base64.
fn pack(values: impl Iterator<Item = Option<f64>>) -> String {
    let (mut bytes, mut previous, mut values) = (Vec::new(), 0, values.peekable());
    while let Some(value) = values.next() {
        let length = 1 + std::iter::from_fn(|| values.next_if_eq(&value)).count() as u64;
        let step = code(value) - previous;
        previous += step;
        let zigzag = ((step << 1) ^ (step >> 63)) as u64;
        push_number(&mut bytes, 2 * zigzag + u64::from(length > 1));
        if length > 1 {
            push_number(&mut bytes, length);
        }
    }
    BASE64_STANDARD.encode(bytes)
}

/// 0 is unknown and 1 is zero. Then come the numbers of four figures, in order.
fn code(value: Option<f64>) -> i64 {
    let Some(value) = value.filter(|value| value.is_finite()) else { return 0 };
    if value < 10_f64.powi(LOWEST_POWER + 3) {
        return 1;
    }
    let power = value.log10().floor() as i32 - 3;
    let mantissa = (value / 10_f64.powi(power)).round() as i64;
    2 + i64::from(power - LOWEST_POWER) * 9000 + (mantissa - 1000)
}

fn push_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_run_on_across_a_power_of_ten() {
        let codes = [999.9, 999.96, 1000.0, 1001.0].map(|value| code(Some(value)));
        assert_eq!(codes.map(|code| code - codes[0]), [0, 1, 1, 2]);
        assert_eq!([None, Some(f64::NAN), Some(0.0)].map(code), [0, 0, 1]);
    }

    #[test]
    fn a_long_run_takes_a_few_bytes() {
        assert!(pack(std::iter::repeat_n(Some(812.5), 100_000)).len() <= 8);
    }
}
