//! Foresail against the original HPA, both on paper, under the demand that was seen.

use foresail_scale::Settings;
use foresail_series::Time;
use foresail_service::{Pods, TICK};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub seconds: u64,
    pub foresail: Outcome,
    pub hpa_alone: Outcome,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub pod_seconds: u64,
    pub seconds_over_capacity: u64,
}

#[derive(Default)]
pub(super) struct OnPaper {
    /// The start-up time that they were made with, and each side's pods.
    pods: Option<(i64, [Pods; 2])>,
    last: Time,
}

impl OnPaper {
    /// `counts` are Foresail's and the HPA's.
    pub fn tick(
        &mut self,
        now: Time,
        settings: &Settings,
        rate: f64,
        counts: [u32; 2],
        score: &mut Comparison,
    ) {
        let now = now.floor_to(TICK);
        if std::mem::replace(&mut self.last, now) == now {
            return;
        }
        let startup = settings.startup;
        self.pods.take_if(|(made_with, _)| *made_with != startup);
        let (_, pods) = self
            .pods
            .get_or_insert_with(|| (startup, counts.map(|count| Pods::new(count, startup))));
        let seconds = TICK.unsigned_abs();
        score.seconds += seconds;
        for ((pods, count), outcome) in
            pods.iter_mut().zip(counts).zip([&mut score.foresail, &mut score.hpa_alone])
        {
            outcome.seconds_over_capacity +=
                seconds * u64::from(rate > settings.capacity.of(pods.ready()));
            pods.scale(now, count);
            outcome.pod_seconds += seconds * u64::from(count);
        }
    }
}
