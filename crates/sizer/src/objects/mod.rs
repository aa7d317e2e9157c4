//! Kubernetes' objects, read into small types that hold only what sizing needs.

mod node;
mod pod;
mod resources;
mod workload;

use foresail_series::Time;
use serde::Deserialize;
use serde_json::Value;

pub use self::node::{CONTENDED, Node};
pub use self::pod::{Pod, Resize, requested};
pub use self::resources::{CpuRange, Resources};
pub use self::workload::{HELD, JobRun, Template, Workload, owner_of};

pub(crate) fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn time(value: &Value) -> Option<Time> {
    Time::deserialize(value).ok()
}

fn count(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

/// The object's condition of this type, if it is true.
fn holding<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    items(&object["status"]["conditions"]).find(|it| it["type"] == kind && it["status"] == "True")
}

/// Its place in the list too.
pub(crate) fn named<'a>(list: &'a Value, name: &str) -> Option<(usize, &'a Value)> {
    items(list).enumerate().find(|(_, item)| item["name"] == name)
}
