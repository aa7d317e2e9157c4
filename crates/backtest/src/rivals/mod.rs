//! What the user could do without Foresail, and what nobody could do.

mod cron;
mod oracle;
mod retuned;
mod search;

use foresail_series::spell_duration;
use foresail_service::{Hpa, HpaSpec};

pub(crate) use self::cron::best_schedule;
pub(crate) use self::oracle::oracle;
pub(crate) use self::retuned::{best_hpa, target_sweep};
use crate::replay::{Recording, sync};
use crate::{Load, Role, Run, Setup};

/// The load under one HPA alone.
pub fn replay_hpa(load: &Load, setup: &Setup, spec: &HpaSpec, role: Role) -> Run {
    let mut hpa = Hpa::new(spec.clone());
    let (name, label) = match role {
        Role::Today => ("hpa".to_owned(), "Your HPA".to_owned()),
        Role::Retuned => ("tuned-hpa".to_owned(), "Retuned HPA".to_owned()),
        _ => (format!("hpa-at-{}", spec.target), format!("HPA at {}% alone", spec.target)),
    };
    let window = spell_duration(spec.down_window());
    let detail = format!(
        "target {}%, minimum {}, scale-down window {window}",
        spec.target, spec.min_replicas
    );
    Recording::of(load, setup, |_, service| sync(&mut hpa, service, 0))
        .finish(role, &name, &label, detail)
}
