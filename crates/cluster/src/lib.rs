//! Foresail's resources, and reading and writing Kubernetes.
//!
//! A [`Scaler`] names a workload. The operator keeps a [`Status`] on it and a record beside it, and
//! in Floor mode a [`Mark`] on the workload's [`Autoscaler`]. [`Pauses`] are the off switch.
//! A [`WorkloadProfile`] keeps what has been measured of a workload, often on a [`WorkloadCopy`].
//!
//! Kubernetes' own objects are read into small types that hold only what Foresail uses.

mod api;
mod autoscaler;
mod copy;
mod lease;
mod meta;
mod monitoring;
mod pause;
mod pod_selector;
mod pods;
mod profile;
mod quantity;
mod scaler;
mod status;
mod watch;
mod workload;

pub use api::{Cluster, Error, Kind};
pub use autoscaler::{Autoscaler, AutoscalerWrite, MARK, Mark, RELEASE_STEP, step_down};
pub use copy::{Blueprint, Companion, CopyError, LEASE, Member, WorkloadCopy, installed_image};
pub use lease::{Election, LEASE_LABEL, RENEW_DEADLINE, RETRY_PERIOD};
pub use meta::{Key, Meta, Selector, is_name};
pub use monitoring::ServiceAddress;
pub use pause::{PAUSE_MAP, PauseScope, Pauses};
pub use pod_selector::PodSelector;
pub use pods::{Container, Labelled, Pod, Usage};
pub use profile::{ProfileStatus, ProfileWrite, WatchedProfile, WorkloadProfile};
pub use quantity::{bytes, cores};
pub use scaler::{
    API_VERSION, DemandSpec, EventSpec, Mode, Risk, Scaler, ScalerSpec, Seconds, TargetRef,
};
pub use status::{Condition, Startup, Status};
pub use watch::{Filter, Store};
pub use workload::{Scale, ScaleAddress, WorkloadKind};
