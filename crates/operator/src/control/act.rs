//! From the engine's decision to a write, by the mode.

use foresail_cluster::{Mode, RELEASE_STEP, step_down};
use foresail_scale::{Decision, Demand, Reason as Because};
use foresail_series::Time;
use foresail_service::{Hpa, Metrics, TICK};

use super::pilot::PATIENCE;
use super::report::{Reason, Verdict};
use super::{Control, Plan, Seen, Situation, Write, claim};

impl Control {
    pub(super) fn act(
        &mut self,
        seen: &Seen,
        situation: &Situation,
        plan: &mut Plan,
    ) -> Result<Verdict, Verdict> {
        let Situation { spec, workload, hpa, decision, .. } = *situation;
        let key = seen.scaler.meta.key();
        self.blind_since = (!situation.is_sighted()).then(|| self.blind_since.unwrap_or(seen.now));
        let status = &mut self.reporter.status;
        if spec.mode == Mode::Observe {
            seen.budget.release(&key);
            status.desired = decision.map_or(0, |decision| decision.replicas);
            return Ok(Reason::Observing.because("it writes its status and nothing else"));
        }
        let claim = claim::check(seen, spec.mode);
        let in_force = match spec.mode {
            Mode::Floor => hpa.map_or(0, |hpa| hpa.min_replicas),
            Mode::Direct => workload.scale.replicas,
            // The HPA reads the highest that is exported, and standbys export the stored metric. A
            // failed write or another leader may have left that higher than ours.
            Mode::Metric if claim.is_err() || self.blind_since.is_some() => {
                let stored = seen.scaler.status.as_ref().and_then(|status| status.metric);
                status.metric = status.metric.max(stored);
                status.metric.unwrap_or(0)
            }
            _ => status.metric.unwrap_or(0),
        };
        // A floor that is not the one we left, such as another leader's, comes down in steps.
        if spec.mode == Mode::Floor && in_force != status.desired {
            self.easing = Some(seen.now);
        }
        status.desired = in_force;
        if let Err(verdict) = claim {
            self.floor.stand_aside();
            status.reason.clone_from(&verdict.message);
            return Err(verdict);
        }

        let wanted = match spec.mode {
            Mode::Direct => self.direct_count(seen.now, situation),
            _ => self.eased_count(seen.now, situation, in_force),
        };
        let status = &mut self.reporter.status;
        let replicas = workload.scale.replicas;
        let alone = status.hpa_alone.unwrap_or(wanted);
        let count = if decision.is_some() {
            seen.budget.allow(&key, wanted, alone, in_force.max(replicas))
        } else {
            // Without an engine, growth is an HPA's own. What an earlier one added still counts.
            seen.budget.carry(&key, wanted.min(in_force).saturating_sub(alone));
            wanted
        };
        let mut verdict = Reason::Scaling.because(format!("in {} mode", spec.mode.name()));
        if count < wanted {
            status.reason += "; held back by the cap on added pods";
            verdict = Reason::Capped.because("the operator's cap on added pods has been reached");
        }
        match (spec.mode, hpa) {
            (Mode::Floor, Some(hpa)) => {
                let write =
                    self.floor.keep(seen.now, &key.name, hpa, count).inspect_err(|verdict| {
                        status.reason.clone_from(&verdict.message);
                    })?;
                plan.write = write.map(Write::Floor);
                status.desired = count.max(status.baseline.unwrap_or(0));
            }
            (Mode::Direct, _) => {
                let version = workload.scale.version.clone();
                plan.write = (count != replicas).then_some(Write::Replicas {
                    version,
                    from: replicas,
                    to: count,
                });
                status.desired = count;
            }
            _ => (status.desired, status.metric) = (count, Some(count)),
        }
        Ok(verdict)
    }

    /// With no HPA behind it, Direct mode runs the stock HPA on CPU whenever the engine cannot see.
    fn direct_count(&mut self, now: Time, situation: &Situation) -> u32 {
        let (original, replicas) =
            (&situation.settings.original, situation.workload.scale.replicas);
        self.reactive.take_if(|hpa| hpa.spec() != original);
        let hpa = self.reactive.get_or_insert_with(|| Hpa::new(original.clone()));
        let reading = situation.cpu.as_ref().and_then(|cpu| cpu.reading);
        let reactive = hpa.sync(now.floor_to(TICK), replicas, 0, Metrics::Cpu(reading));
        let held = match (situation.decision, situation.is_sighted()) {
            (Some(decision), true) => return decision.replicas,
            (Some(decision), false) => decision.replicas,
            (None, true) => return reactive,
            (None, false) => original.clamp(replicas),
        };
        if let Some(reading) = reading.filter(|_| reactive > held) {
            let percent = 100.0 * reading.utilisation;
            self.reporter.status.reason =
                format!("no reliable data; reacting to CPU utilisation of {percent:.0}%");
        }
        held.max(reactive)
    }

    /// The engine steps down from what it last asked for. When that is not what is in force, as
    /// after a pause, the steps are taken here.
    fn eased_count(&mut self, now: Time, situation: &Situation, in_force: u32) -> u32 {
        let wanted = match situation.decision {
            Some(_) if situation.metric_would_echo() => 0,
            // What the engine hands back may be more than a metric that was kept at 0.
            Some(Decision { reason: Because::Releasing { .. }, replicas, .. })
                if situation.demand == Demand::Unknown =>
            {
                replicas.min(in_force)
            }
            Some(decision) => decision.replicas,
            None => {
                self.easing.get_or_insert(now);
                if self.pilot.has_waited_long(now) { 0 } else { return in_force }
            }
        };
        // The engine holds what it last asked for, which a pause or a refused write may have left lower.
        let held = in_force.min(situation.settings.original.max_replicas);
        if wanted < held && self.blind_since.is_some_and(|since| now - since < PATIENCE) {
            self.easing = Some(now);
            return held;
        }
        match self.easing {
            Some(last) if wanted < in_force && now - last < RELEASE_STEP => in_force,
            Some(_) if wanted < in_force => {
                self.easing = Some(now);
                step_down(in_force, wanted)
            }
            _ => {
                self.easing = None;
                wanted
            }
        }
    }
}

impl Situation<'_> {
    fn is_sighted(&self) -> bool {
        self.demand.rate().is_some() && !matches!(self.demand, Demand::Partial(_))
    }

    /// Whether the engine is following an original HPA that is still the real one. Fed its own
    /// count as a metric, that HPA would be slow to scale down.
    fn metric_would_echo(&self) -> bool {
        let (spec, settings) = (self.spec, &self.settings);
        let unsure = |reason| matches!(reason, Because::Learning { .. } | Because::Untrusted);
        spec.mode == Mode::Metric
            && self.decision.is_some_and(|decision| unsure(decision.reason))
            && settings.safety_target <= settings.original.target
            && (spec.events.is_empty() && spec.minimums.is_empty() && spec.min_replicas.is_none())
    }
}
