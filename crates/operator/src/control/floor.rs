//! Keeps a floor on the user's HPA, and gives way to whoever insists on resetting it.

use foresail_cluster::{Autoscaler, AutoscalerWrite, Mark};
use foresail_series::{MINUTE, Time};
use foresail_service::SyncRule;

use super::report::{Reason, Verdict};

const RESETS_OF_A_FIGHT: usize = 3;
/// Long enough for three rounds of Flux at its usual ten minutes.
const FIGHT_WINDOW: i64 = 30 * MINUTE;
const BACK_OFF: i64 = 30 * MINUTE;

pub(super) struct FloorKeeper {
    operator: String,
    /// The scaler and its count at the last tick, if it was acting then.
    pub wanted: Option<(String, u32)>,
    /// The last mark written, for a sync that replaces the whole HPA and drops it.
    written: Option<Mark>,
    /// The version that the last write replaced, which the watch may still be showing.
    replaced: String,
    /// Each write can be reset only once.
    standing: bool,
    resets: Vec<Time>,
    backing_off: Option<(Time, Verdict)>,
}

impl FloorKeeper {
    pub fn new(operator: &str) -> Self {
        Self {
            operator: operator.to_owned(),
            wanted: None,
            written: None,
            replaced: String::new(),
            standing: false,
            resets: Vec::new(),
            backing_off: None,
        }
    }

    pub fn forget(&mut self) {
        *self = Self::new(&self.operator);
    }

    /// Whatever happens to the HPA from here on is no fight.
    pub(crate) fn stand_aside(&mut self) {
        self.standing = false;
    }

    /// The `minReplicas` and the CPU target that the HPA would have without Foresail.
    pub(crate) fn users_own(&self, hpa: &Autoscaler) -> Result<(u32, Option<u32>), Verdict> {
        let mark = self.mark(hpa)?;
        let first_target = mark.as_ref().and_then(|mark| mark.target);
        let target = hpa.cpu_target.map(|now| first_target.unwrap_or(now).min(now));
        Ok((hpa.baseline(mark.as_ref()), target))
    }

    pub fn keep(
        &mut self,
        now: Time,
        scaler: &str,
        hpa: &Autoscaler,
        count: u32,
    ) -> Result<Option<AutoscalerWrite>, Verdict> {
        self.wanted = Some((scaler.to_owned(), count));
        if hpa.meta.resource_version == self.replaced {
            return Ok(None);
        }
        self.notice_reset(now, hpa)?;
        self.backing_off.take_if(|(until, _)| now >= *until);
        if let Some((_, verdict)) = &self.backing_off {
            return Err(verdict.clone());
        }
        let (baseline, target) = self.users_own(hpa)?;
        let floor = count.max(baseline).min(hpa.max_replicas);
        let (scaler, operator) = (scaler.to_owned(), self.operator.clone());
        let mark = Mark { scaler, operator, baseline, target, floor, at: now };
        let present = hpa.mark().ok().flatten().map(|present| Mark { at: now, ..present });
        let in_place = hpa.min_replicas == floor && present.as_ref() == Some(&mark);
        Ok((!in_place).then(|| hpa.with_mark(mark)))
    }

    pub fn mend(&mut self, now: Time, hpa: &Autoscaler) -> Option<AutoscalerWrite> {
        let (scaler, count) = self.wanted.clone()?;
        self.keep(now, &scaler, hpa, count).ok()?
    }

    pub fn written(&mut self, write: &AutoscalerWrite) {
        self.written.clone_from(&write.mark);
        self.replaced.clone_from(&write.version);
        self.standing = true;
    }

    fn mark(&self, hpa: &Autoscaler) -> Result<Option<Mark>, Verdict> {
        let present = hpa.mark().map_err(|cause| Reason::DamagedMark.because(cause))?;
        Ok(present.or_else(|| self.written.clone()))
    }

    /// A new value is the user's new baseline. The old baseline, again and again, is a machine.
    fn notice_reset(&mut self, now: Time, hpa: &Autoscaler) -> Result<(), Verdict> {
        let is_reset = |mark: Mark| hpa.min_replicas == mark.baseline && mark.floor > mark.baseline;
        if self.mark(hpa)?.is_some_and(is_reset) && std::mem::take(&mut self.standing) {
            self.resets.retain(|&then| now - then < FIGHT_WINDOW);
            self.resets.push(now);
        }
        if self.resets.len() >= RESETS_OF_A_FIGHT {
            self.resets.clear();
            let until = now + BACK_OFF;
            let manager = hpa.min_manager.as_deref().unwrap_or("another manager");
            let message = format!(
                "{manager} keeps resetting minReplicas, so Foresail backs off until {until}. \
                 Leave minReplicas out of Git, or {}",
                remedy(manager)
            );
            self.backing_off = Some((until, Reason::Contested.because(message)));
        }
        Ok(())
    }
}

fn remedy(manager: &str) -> String {
    match SyncRule::ALL.iter().find(|rule| manager.contains(rule.manager)) {
        Some(rule) => format!("add to the {}: {}", rule.kind, rule.fields.join(" and ")),
        None => "have it ignore /spec/minReplicas".to_owned(),
    }
}
