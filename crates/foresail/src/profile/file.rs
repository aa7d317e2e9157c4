//! A WorkloadProfile as a file: what `profile` saves, and what `kubectl get` prints.

use std::path::Path;

use foresail_cluster::WorkloadProfile;
use foresail_profile::{LoadUnit, Profile};
use foresail_service::Capacity;
use serde_json::Value;

use super::terminal;
use crate::failure::Failure;
use crate::input::read_text;
use crate::output::{self, OutputFile};

const LARGEST: u64 = 4 << 20;

pub(super) fn read(path: &Path) -> Result<WorkloadProfile, Failure> {
    let refuse = |cause: String| Failure::bad_input(format!("{}: {cause}", path.display()));
    let text = read_text(path, LARGEST).map_err(refuse)?;
    let documents: Vec<Value> = serde_saphyr::from_multiple(&text).map_err(|cause| {
        refuse(format!("it is not YAML: {}", cause.to_string().lines().next().unwrap_or_default()))
    })?;
    let objects = documents.iter().flat_map(|document| {
        document["items"].as_array().map_or(std::slice::from_ref(document), Vec::as_slice)
    });
    match objects.filter(|object| object["kind"] == "WorkloadProfile").collect::<Vec<_>>()[..] {
        [object] => WorkloadProfile::of(object).map_err(refuse),
        [] => Err(refuse(
            "it holds no WorkloadProfile; `foresail profile --output` writes one".into(),
        )),
        ref several => {
            Err(refuse(format!("it holds {} WorkloadProfiles; give one", several.len())))
        }
    }
}

/// What a backtest plans with.
pub fn read_capacity(path: &Path) -> Result<(Capacity, LoadUnit), Failure> {
    let profile = read(path)?.whole();
    let empty =
        || Failure::BadInput(format!("{}: the profile has no capacity yet", path.display()));
    let plan = profile.plan().ok_or_else(empty)?;
    output::note("profile", terminal::headline(&profile));
    terminal::caveats(&profile).iter().for_each(output::warn);
    Ok((plan.capacity, profile.unit()))
}

pub(super) fn write(file: &OutputFile, name: &str, profile: &Profile) -> Result<(), Failure> {
    let manifest = WorkloadProfile::manifest(name, profile);
    let text = serde_saphyr::to_string(&manifest).map_err(Failure::failed)?;
    file.write(|to| to.write_all(text.as_bytes()))
}
