//! Reads the samples in `stored`, and finds what today's output has lost of them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub fn releases() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored");
    let releases = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    assert!(!releases.is_empty());
    releases
}

pub fn read(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Each field of `old` that `new` lacks, or has otherwise as judged by `is_kept`.
pub fn lost(
    path: &str,
    old: &Value,
    new: &Value,
    is_kept: fn(&Value, &Value) -> bool,
) -> Vec<String> {
    let within = |(name, old): (&String, &Value)| match new.get(name) {
        Some(new) => lost(&format!("{path}.{name}"), old, new, is_kept),
        None => vec![format!("{path}.{name}")],
    };
    match (old, new) {
        (Value::Object(fields), Value::Object(_)) => fields.iter().flat_map(within).collect(),
        (Value::Array(old), Value::Array(new)) if old.len() <= new.len() => {
            old.iter().zip(new).flat_map(|(old, new)| lost(path, old, new, is_kept)).collect()
        }
        _ if !old.is_array() && is_kept(old, new) => Vec::new(),
        _ => vec![format!("{path}: {old} is now {new}")],
    }
}

/// Figures may be corrected, so only their types are compared. Samples' lists hold one item.
pub fn assert_has_old_fields(command: &str, old: &Value, new: &Value) {
    let is_alike = |old: &Value, new: &Value| {
        old.is_null() || std::mem::discriminant(old) == std::mem::discriminant(new)
    };
    assert_eq!(old["version"], 1, "{command}");
    assert_eq!(lost(command, old, new, is_alike), [""; 0]);
}
