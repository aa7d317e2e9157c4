use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use crate::file::samples::SECOND;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const OFFSET_MASK: i64 = 0xfff;
const NO_OFFSET: i64 = OFFSET_MASK;
const OFFSET_BIAS: i64 = 2000;
const OPEN_ORDER: i64 = 1 << 12;
const WALL_SHIFT: u32 = 13;

/// A timestamp as it was written. What instant it is may depend on rows that come later.
///
/// A year at one second has 32 million of these, so each is packed into eight bytes: the wall
/// clock, whether its day and month may yet be swapped, and its offset in minutes if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(i64);

impl Stamp {
    /// `wall` is milliseconds since 1970 on a clock that is `offset` seconds ahead of UTC.
    pub fn new(wall: i64, offset: Option<i32>) -> Self {
        let offset = offset.map_or(NO_OFFSET, |seconds| i64::from(seconds / 60) + OFFSET_BIAS);
        Self((wall << WALL_SHIFT) | offset)
    }

    pub fn at(wall: DateTime, offset: Option<i32>) -> Self {
        Self::new(wall.duration_since(EPOCH).as_millis() as i64, offset)
    }

    pub fn wall(self) -> i64 {
        self.0 >> WALL_SHIFT
    }

    pub fn date_time(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_millis(self.wall()))
    }

    /// Milliseconds since 1970 in UTC, if it has an offset.
    pub fn instant(self) -> Option<i64> {
        let offset = self.0 & OFFSET_MASK;
        (offset != NO_OFFSET).then(|| self.wall() - (offset - OFFSET_BIAS) * 60 * SECOND)
    }

    #[must_use]
    pub fn later_by(self, milliseconds: i64) -> Self {
        Self(self.0 + (milliseconds << WALL_SHIFT))
    }

    #[must_use]
    pub fn whole_second(self) -> Self {
        self.later_by(-self.wall().rem_euclid(SECOND))
    }

    /// Marks a date that was read day first, but would do month first too.
    #[must_use]
    pub fn with_open_order(self) -> Self {
        Self(self.0 | OPEN_ORDER)
    }

    pub fn has_open_order(self) -> bool {
        self.0 & OPEN_ORDER != 0
    }

    /// The other reading, if there is one.
    #[must_use]
    pub fn month_first(self) -> Self {
        if !self.has_open_order() {
            return self;
        }
        let date = self.date_time().date();
        let swapped = Date::new(date.year(), date.day(), date.month()).unwrap_or(date);
        self.later_by(swapped.duration_since(date).as_secs() * SECOND)
    }
}
