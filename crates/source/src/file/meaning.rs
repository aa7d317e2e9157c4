//! Whether values are counts or rates, and whether they are load at all.

use foresail_series::{Unit, spell_duration};

use super::Options;
use super::names::{Words, is_counter};
use super::notes::{Notes, quoted};
use super::samples::Samples;

/// What a file says about its values, apart from the values themselves.
#[derive(Default)]
pub struct Meaning {
    /// With the words that say so.
    pub unit: Option<(Unit, String)>,
    /// The words that show it to be something else than load.
    pub other_measure: Option<String>,
    pub named_as_counter: bool,
    pub cpu_seconds: bool,
    /// The source gives rates unless it says otherwise.
    pub rates_are_usual: bool,
}

impl Meaning {
    /// What all of the labels agree on. A service called `rate-limiter` says nothing of the rest.
    pub fn of(labels: &[impl AsRef<str>]) -> Self {
        let Some(first) = labels.first().map(|label| quoted(label.as_ref())) else {
            return Self::default();
        };
        let words: Vec<_> = labels.iter().map(|label| Words::of(label.as_ref())).collect();
        let unit = words[0].unit().filter(|&unit| words.iter().all(|w| w.unit() == Some(unit)));
        Self {
            unit: unit.map(|unit| (unit, first.clone())),
            other_measure: words.iter().all(Words::is_other_measure).then_some(first),
            named_as_counter: labels.iter().all(|label| is_counter(label.as_ref())),
            cpu_seconds: words.iter().all(Words::is_cpu_seconds),
            rates_are_usual: false,
        }
    }

    /// Fills in what this leaves open.
    #[must_use]
    pub fn or(self, weaker: Self) -> Self {
        let named_as_counter = self.named_as_counter || weaker.named_as_counter;
        let decides = self.unit.is_some() || self.other_measure.is_some();
        Self { named_as_counter, ..if decides { self } else { weaker } }
    }

    /// Chooses the unit, and says why.
    pub fn settle(
        &self,
        samples: &[Samples],
        step: i64,
        options: &Options,
        notes: &mut Notes,
    ) -> Unit {
        if options.counter {
            notes.understand("unit", "the rise of a counter, by --counter");
            let cores = self.cpu_seconds || options.unit == Some(Unit::Cores);
            return if cores { Unit::Cores } else { Unit::PerSecond };
        }
        if let Some(unit) = options.unit {
            notes.understand("unit", format!("{}, by --unit", unit.describe()));
            return unit;
        }
        if let Some(label) = &self.other_measure {
            notes.understand("unit", "not requests, but taken as requests a second");
            notes.warn(format!(
                "{label} does not look like a measure of requests, but is read as requests a \
                 second; export a request count or rate, or give --unit"
            ));
            return Unit::PerSecond;
        }
        if let Some((unit, label)) = &self.unit {
            notes.understand("unit", format!("{}, going by {label}", unit.describe()));
            return *unit;
        }
        let mut values = samples.iter().flat_map(|s| &s.columns).flat_map(|c| &c.values);
        let (unit, reason, other) = if self.rates_are_usual {
            (Unit::PerSecond, "that is usual for this source", "count")
        } else if values.any(|value| value.fract() > 0.0) {
            (Unit::PerSecond, "they have fractions", "count")
        } else {
            (Unit::Count, "they are whole numbers", "per-second")
        };
        notes.understand("unit", format!("{}, as {reason}", unit.describe()));
        if step > 1 && samples.iter().any(|samples| !samples.times.is_empty()) {
            notes.warn(format!(
                "nothing says whether the values are rates or counts in each {}; they are read as \
                 {}, as {reason}. If that is wrong, give --unit {other}",
                spell_duration(step),
                unit.describe(),
            ));
        }
        unit
    }
}
