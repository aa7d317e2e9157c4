//! Timestamps: one at a time in `spelling` and `written`, and a whole column of them in `clock`.

mod clock;
mod spelling;
mod stamp;
mod written;

pub use clock::Clock;
pub use spelling::Spelling;
pub use stamp::Stamp;
pub use written::is_time_of_day;
