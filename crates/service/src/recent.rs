use std::collections::VecDeque;

use foresail_series::Time;

/// The greatest value of the last `span` seconds. The newest always counts.
#[derive(Clone, Debug)]
pub struct RecentMax<T> {
    span: i64,
    /// Falling values at rising times.
    leaders: VecDeque<(Time, T)>,
}

impl<T: Copy + PartialOrd> RecentMax<T> {
    pub fn new(span: i64) -> Self {
        Self { span: span.max(1), leaders: VecDeque::new() }
    }

    /// Adds a value and returns the greatest. Time must not go backwards.
    #[inline]
    pub fn push(&mut self, now: Time, value: T) -> T {
        while self.leaders.back().is_some_and(|&(_, earlier)| earlier <= value) {
            self.leaders.pop_back();
        }
        while self.leaders.front().is_some_and(|&(then, _)| now - then >= self.span) {
            self.leaders.pop_front();
        }
        self.leaders.push_back((now, value));
        self.leaders[0].1
    }

    /// The greatest as of the last push.
    pub fn get(&self) -> Option<T> {
        self.leaders.front().map(|&(_, value)| value)
    }
}
