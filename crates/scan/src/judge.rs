//! From a workload and its history to the finding.

use foresail_backtest::figures::HOURS_A_MONTH;
use foresail_backtest::{Backtest, Run, Totals, Verdict};
use foresail_profile::requests::{spell_cpu, spell_memory};
use foresail_series::{HOUR, MINUTE, spell_duration};

use crate::finding::Outcome;
use crate::requests::{Evidence, Resized, resize};
use crate::scaling::{Gauge, Refusal, USUAL_STARTUP, backtest, pod_price};
use crate::{Advice, Finding, History, Requests, Scaling, Shortfall, Terms, Workload, manifests};

/// A replay whose mean count is off the real one by this factor is of some other service.
const UNLIKE: f64 = 1.5;

pub fn judge(workload: &Workload, mut history: History, terms: &Terms) -> Finding {
    let Workload { namespace, kind, name, hpa, .. } = workload;
    let mut finding =
        Finding::bare([namespace, kind, name, hpa.name()], Advice::TooLittleData, String::new());
    finding.notes.extend(match_containers(workload, &mut history));
    let case = Case { workload, history: &history, terms };
    match case.replay() {
        Ok((gauge, backtest)) => case.advise(&gauge, &backtest, &mut finding),
        Err(refusal) => {
            (finding.advice, finding.reason) = refusal;
            let resized = resize(workload, &history, terms, None);
            let pod_hours = history.mean_pods().unwrap_or_default() * HOURS_A_MONTH;
            let saved = pod_hours * (case.price(workload) - case.price(&resized.workload));
            case.add_requests(workload, resized, saved, &mut finding);
        }
    }
    if workload.has_scaler {
        // Applying a scaler that only watches would switch off one that acts.
        finding.manifests.remove(manifests::SCALER);
        finding.notes.push(
            "It has a PredictiveScaler already, which today's figures leave out; foresail status \
             shows what that does."
                .to_owned(),
        );
    }
    if let Some(owner) = hpa.owner.as_ref().filter(|_| !finding.manifests.is_empty()) {
        finding.manifests.retain(|file, _| file == manifests::REQUESTS);
        finding.notes.push(format!(
            "A {owner} owns the HPA, so change the HPA's settings there. Foresail can act on it \
             only in Metric mode."
        ));
    }
    finding
}

struct Case<'a> {
    workload: &'a Workload,
    history: &'a History,
    terms: &'a Terms,
}

impl Case<'_> {
    fn replay(&self) -> Result<(Gauge, Backtest), Refusal> {
        let others = &self.workload.hpa.other_metrics;
        if !others.is_empty() {
            let reason = format!(
                "It scales on {}. The load of a queue, or of any outside metric, does not show in CPU.",
                others.join(" and ")
            );
            return Err((Advice::NotJudged, reason));
        }
        let gauge = Gauge::of(self.workload, self.history)?;
        backtest(self.workload, self.history, &gauge, self.terms).map(|backtest| (gauge, backtest))
    }

    fn price(&self, workload: &Workload) -> f64 {
        pod_price(workload, self.history, self.terms)
    }

    fn advise(&self, gauge: &Gauge, backtest: &Backtest, finding: &mut Finding) {
        use foresail_backtest::Advice as Said;
        let verdict = Verdict::of(backtest);
        // The workload once what is safe to apply at once has been applied.
        let mut next = self.workload.clone();
        let (advice, run, hpa) = match verdict.advice {
            Said::UseForesail => {
                let raised = gauge.aimed(&next.hpa, backtest.setup.engine.safety_target);
                finding.manifests = manifests::adoption(&next, gauge, &raised, self.terms);
                (Advice::UseForesail, &backtest.engine, raised)
            }
            Said::RetuneHpa => {
                next.hpa = gauge.aimed(&next.hpa, backtest.retuned_spec.target);
                next.hpa.behave_as(&backtest.retuned_spec);
                finding.manifests = manifests::retuning(&next.hpa);
                (Advice::RetuneHpa, &backtest.retuned, next.hpa.clone())
            }
            Said::Learning => (Advice::TooLittleData, &backtest.today, next.hpa.clone()),
            Said::LeaveAlone | Said::NoTraffic => {
                (Advice::LeaveAlone, &backtest.today, next.hpa.clone())
            }
        };
        (finding.advice, finding.reason) =
            (advice, verdict.headline.replace("unserved requests", "shortfall"));

        let (seconds, wanted) = (backtest.load.scored_seconds(), backtest.load.scored_requests());
        let monthly = |totals: Totals, workload: &Workload| {
            totals.pod_hours() * self.price(workload) * HOURS_A_MONTH * HOUR as f64 / seconds as f64
        };
        let today = backtest.today.totals;
        let outcome = |run: &Run| Outcome {
            name: run.name.clone(),
            totals: run.totals,
            cost: run.totals.cost(&backtest.setup),
        };
        finding.money_saved = monthly(today, &next) - monthly(run.totals, &next);
        finding.scaling = Some(Scaling {
            money_today: monthly(today, &next),
            money_saved: finding.money_saved,
            predictability: backtest.forecast_error().map(|error| (1.0 - error).max(0.0)),
            history_seconds: seconds,
            cpu_seconds: wanted,
            pods_seen: self.history.pods,
            startup_seconds: backtest.setup.engine.startup,
            pod_cores: gauge.full_pod,
            hpa_today: gauge.describe(&self.workload.hpa),
            hpa_advised: match advice {
                Advice::UseForesail => format!("{}, over a floor", gauge.describe(&hpa)),
                _ => gauge.describe(&hpa),
            },
            policies: backtest.runs().map(outcome).collect(),
        });
        finding.notes.extend(self.doubts(gauge, backtest));
        if advice == Advice::RetuneHpa
            && backtest.retuned_spec.target > backtest.setup.engine.safety_target
        {
            finding.notes.push(
                "At the advised target, the HPA is slow to follow a surge larger than any in this \
                 history."
                    .to_owned(),
            );
        }

        let evidence = Evidence { backtest, gauge, advised: run.totals };
        let resized = resize(&next, self.history, self.terms, Some(evidence));
        let last = resized.totals.unwrap_or(run.totals);
        let of_wanted = |unserved: f64| if wanted > 0.0 { unserved / wanted } else { 0.0 };
        finding.shortfall = Some(Shortfall {
            today: of_wanted(today.unserved),
            advised: of_wanted(last.unserved),
            avoided_cpu_seconds: today.unserved - last.unserved,
        });
        if resized.totals.is_some() && advice == Advice::UseForesail {
            // The scaler and the later target were worked out for pods of today's size.
            finding.manifests.remove(manifests::LATER_TARGET);
            finding.notes.push(
                "The new CPU requests alone gain more than Foresail does, and the figures are \
                 theirs. Change them first, and scan again."
                    .to_owned(),
            );
        }
        if resized.workload.hpa.acts_on_memory()
            && finding.manifests.contains_key(manifests::LATER_TARGET)
        {
            let later = gauge.aimed(&resized.workload.hpa, backtest.setup.engine.safety_target);
            finding.manifests.insert(manifests::LATER_TARGET.into(), manifests::targets(&later));
        }
        let saved = monthly(run.totals, &next) - monthly(last, &resized.workload);
        self.add_requests(&next, resized, saved, finding);
    }

    fn add_requests(&self, before: &Workload, resized: Resized, saved: f64, finding: &mut Finding) {
        if self.history.containers.is_empty() {
            return;
        }
        finding.manifests.extend(manifests::resizing(before, &resized));
        for advice in &resized.containers {
            let caps = [
                (advice.cpu, "CPU", spell_cpu as fn(f64) -> String),
                (advice.memory, "memory", spell_memory),
            ];
            for (sizing, resource, spell) in caps.into_iter().filter(|(it, ..)| it.cap_too_low) {
                let [today, advised] =
                    [sizing.today, sizing.advised].map(|it| spell(it.limit.unwrap_or_default()));
                let raised = if today == advised {
                    String::new()
                } else {
                    format!(", so it is raised to {advised}")
                };
                finding.notes.push(format!(
                    "Cap too low: {} needs more {resource} than its limit of {today}{raised}.",
                    advice.name
                ));
            }
        }
        finding.money_saved += saved;
        let Resized { containers, targets: hpa_targets, .. } = resized;
        finding.requests = Some(Requests { money_saved: saved, containers, hpa_targets });
    }

    /// Reasons to doubt the backtest.
    fn doubts(&self, gauge: &Gauge, backtest: &Backtest) -> Vec<String> {
        let (workload, load) = (self.workload, &backtest.load);
        let mut notes = Vec::new();
        if workload.starts.is_empty() && self.terms.startup_seconds.is_none() {
            notes.push(format!(
                "No running pod shows its start-up time, so {} is assumed; give it with --startup.",
                spell_duration(USUAL_STARTUP)
            ));
        }
        if workload.hpa.acts_on_memory() {
            notes.push(
                "The pods that the HPA's memory metric asks for run under every policy.".to_owned(),
            );
        }
        if let Some(name) = gauge.throttled.as_ref().filter(|_| gauge.goal.is_some()) {
            notes.push(format!(
                "{name} reaches its CPU limit before the pod has used its requests, so the HPA acts \
                 late or never."
            ));
        }
        if self.history.window > 4 * MINUTE {
            notes.push(format!(
                "Scrapes are rare, so each point averages {} and shorter bursts are not seen.",
                spell_duration(self.history.window)
            ));
        }
        let replayed =
            backtest.today.totals.pod_minutes * MINUTE as f64 / load.scored_seconds() as f64;
        if self
            .history
            .mean_pods()
            .is_some_and(|ran| ran.max(replayed) > UNLIKE * ran.min(replayed))
        {
            notes.push(
                "The HPA's replay has far more or fewer pods than really ran. Its settings or the \
                 requests may have changed in this history."
                    .to_owned(),
            );
        }
        let most = gauge.full_pod * f64::from(workload.hpa.model.max_replicas);
        if gauge.load.rates().flatten().any(|cores| cores > most) {
            notes.push("At its peak, the load is more than maxReplicas pods request.".to_owned());
        }
        notes
    }
}

/// Keeps the series of the containers that the pods have today, and says what that leaves out.
fn match_containers(workload: &Workload, history: &mut History) -> Option<String> {
    let is_known = |name: &String| workload.containers.iter().any(|it| it.name == *name);
    if let [only] = &workload.containers[..]
        && history.containers.len() == 1
        && let Some((name, usage)) = history.containers.pop_first()
    {
        history.containers.insert(only.name.clone(), usage);
        return (name != only.name)
            .then(|| format!("The series of the container {name} are taken for {}.", only.name));
    }
    let strangers = history.containers.extract_if(.., |name, _| !is_known(name));
    // An init container is done in moments, and need not be mentioned.
    let lasted =
        |usage: &crate::Usage| usage.cpu.as_ref().is_some_and(|cpu| 2 * cpu.known() > cpu.len());
    let names: Vec<_> =
        strangers.filter(|(_, usage)| lasted(usage)).map(|(name, _)| name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "Left out, as no running pod or template has it: the container {}.",
            names.join(", ")
        )
    })
}
