//! Whether a scaler may act on its workload at all.

use foresail_cluster::{Mode, Scaler};

use super::Seen;
use super::report::{Reason, Verdict};

pub(super) fn check(seen: &Seen, mode: Mode) -> Result<(), Verdict> {
    if let Some(pause) = &seen.paused {
        return Err(Reason::Paused.because(pause));
    }
    let age = |scaler: &Scaler| (scaler.meta.creation_timestamp, scaler.meta.name.clone());
    let mut acting = seen.rivals.iter().filter(|rival| rival.mode() != Some(Mode::Observe));
    if let Some(older) = acting.find(|rival| age(rival) < age(seen.scaler)) {
        let name = &older.meta.name;
        return Err(
            Reason::Duplicate.because(format!("the older scaler {name} acts on this workload"))
        );
    }
    match (mode, seen.hpas) {
        (Mode::Direct, [hpa, ..]) => Err(Reason::HpaExists.because(format!(
            "the HPA {} also scales this workload; delete it, or use Floor mode",
            hpa.meta.name
        ))),
        (Mode::Floor, []) => {
            Err(Reason::NoHpa
                .because("no HPA scales this workload; create one, or use Direct mode"))
        }
        (Mode::Floor, [first, second, ..]) => Err(Reason::SeveralHpas.because(format!(
            "the HPAs {} and {} both scale this workload; keep one",
            first.meta.name, second.meta.name
        ))),
        (Mode::Floor, [hpa]) => hpa.owner.as_ref().map_or(Ok(()), |owner| {
            Err(Reason::HpaOwned.because(format!(
                "the HPA {} belongs to a {owner}, which would overwrite a floor; use Metric mode",
                hpa.meta.name
            )))
        }),
        _ => Ok(()),
    }
}
