//! Work that belongs to no running scaler: giving floors back, and enrolling HPAs.

use std::sync::Arc;

use foresail_cluster::{
    API_VERSION, Autoscaler, AutoscalerWrite, Kind, Meta, Mode, RELEASE_STEP, Scaler, Selector,
};
use foresail_series::Time;
use serde_json::{Map, Value, json};

/// On an HPA or a namespace: `Observe` or `Floor`. Anything else opts out.
const ENROL: &str = "foresail.dev/mode";
/// On the scalers that the operator made.
const ENROLLED: &str = "foresail.dev/enrolled";

/// The next step in giving back a floor whose scaler is gone, or has another mode or target.
pub fn release_step(
    now: Time,
    hpa: &Autoscaler,
    scaler: Option<&Scaler>,
) -> Option<AutoscalerWrite> {
    let mark = hpa.mark().ok()??;
    let still_wanted = scaler.is_some_and(|scaler| match &scaler.spec {
        Ok(spec) => spec.mode == Mode::Floor && spec.target_ref.is_same(&hpa.target_ref),
        Err(_) => true,
    });
    // The mark may be from a clock that was ahead.
    (!still_wanted && (now - mark.at).abs() >= RELEASE_STEP).then(|| hpa.release(&mark, now))
}

/// What an HPA's scaler needs. It has the HPA's name, and goes when the HPA does.
#[derive(Clone, Debug, PartialEq)]
pub enum Enrolment {
    Create(Value),
    Patch(Value),
    Delete(Meta),
}

fn is_enrolled(scaler: &Scaler) -> bool {
    scaler.meta.labels.contains_key(ENROLLED)
}

/// `scalers` are those of the HPA's namespace that have its name or its target.
pub fn enrolment(
    hpa: &Autoscaler,
    namespace: Option<&Meta>,
    scalers: &[Arc<Scaler>],
    selector: &Selector,
) -> Option<Enrolment> {
    let asked =
        hpa.meta.annotations.get(ENROL).or(namespace.and_then(|meta| meta.annotations.get(ENROL)));
    let mode = [Mode::Observe, Mode::Floor]
        .into_iter()
        .find(|mode| asked.is_some_and(|asked| asked.eq_ignore_ascii_case(mode.name())));
    // A scaler that somebody wrote always wins.
    let mode = mode.filter(|_| scalers.iter().all(|scaler| is_enrolled(scaler)));
    let existing =
        scalers.iter().find(|scaler| is_enrolled(scaler) && scaler.meta.name == hpa.meta.name);
    if !selector.matches(existing.map_or(&hpa.meta.labels, |scaler| &scaler.meta.labels)) {
        return None;
    }
    let spec = json!({"targetRef": hpa.target_ref, "mode": mode});
    match (mode, existing) {
        (None, existing) => existing.map(|scaler| Enrolment::Delete(scaler.meta.clone())),
        (Some(mode), Some(scaler)) => {
            let current = scaler.spec.as_ref().ok()?;
            let patch = json!({"metadata": {"resourceVersion": scaler.meta.resource_version}, "spec": spec});
            (current.mode != mode || current.target_ref != hpa.target_ref)
                .then_some(Enrolment::Patch(patch))
        }
        (Some(_), None) => {
            // With all of the HPA's labels, Argo CD would take the scaler for its own and prune it.
            let labels = hpa.meta.labels.iter().filter(|(label, _)| selector.looks_at(label));
            let mut labels: Map<_, _> =
                labels.map(|(label, value)| (label.clone(), json!(value))).collect();
            labels.insert(ENROLLED.to_owned(), json!("true"));
            let (name, uid) = (&hpa.meta.name, &hpa.meta.uid);
            let owner = json!({"apiVersion": Kind::HPA.api_version, "kind": "HorizontalPodAutoscaler", "name": name, "uid": uid});
            Some(Enrolment::Create(json!({
                "apiVersion": API_VERSION,
                "kind": "PredictiveScaler",
                "metadata": {"name": name, "labels": labels, "ownerReferences": [owner]},
                "spec": spec,
            })))
        }
    }
}
