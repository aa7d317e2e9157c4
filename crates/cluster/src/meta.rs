//! Names, labels and owners.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use foresail_series::Time;
use serde::Deserialize;
use serde_json::Value;

const LONGEST_NAME: usize = 253;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Whether Kubernetes would take it as the name of an object or an API group.
pub fn is_name(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= LONGEST_NAME
        && text.starts_with(plain)
        && text.ends_with(plain)
        && text.chars().all(|c| plain(c) || c == '-' || c == '.')
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Meta {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub creation_timestamp: Option<Time>,
    pub labels: BTreeMap<String, String>,
    /// Only Foresail's own: others can be as large as the object.
    pub annotations: BTreeMap<String, String>,
}

impl Meta {
    pub fn of(object: &Value) -> Self {
        let mut meta = Self::deserialize(&object["metadata"]).unwrap_or_default();
        meta.annotations.retain(|name, _| name.starts_with("foresail.dev/"));
        meta
    }

    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }
}

/// Labels that must match, written `tier=web,team!=data,canary,!legacy`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(Vec<Term>);

#[derive(Clone, Debug, PartialEq)]
struct Term {
    label: String,
    value: Option<String>,
    wanted: bool,
}

impl Selector {
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.0.iter().all(|term| {
            let found = labels.get(&term.label);
            let holds = term.value.as_ref().map_or(found.is_some(), |value| found == Some(value));
            holds == term.wanted
        })
    }

    pub fn looks_at(&self, label: &str) -> bool {
        self.0.iter().any(|term| term.label == label)
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain =
            |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        let term = |text: &str| {
            let (label, value, wanted) = match (text.split_once("!="), text.split_once('=')) {
                (Some((label, value)), _) => (label, Some(value), false),
                (_, Some((label, value))) => (label, Some(value), true),
                _ => {
                    text.strip_prefix('!').map_or((text, None, true), |label| (label, None, false))
                }
            };
            (!label.is_empty() && plain(label) && value.is_none_or(plain))
                .then(|| Term { label: label.to_owned(), value: value.map(str::to_owned), wanted })
                .ok_or("write labels as a=b, a!=b, a or !a, with commas between them".to_owned())
        };
        text.split(',').map(str::trim).map(term).collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_and_its_opposite_divide_the_objects() {
        let labels = BTreeMap::from([("tier".to_owned(), "web".to_owned())]);
        let matches = |text: &str| text.parse::<Selector>().unwrap().matches(&labels);
        assert_eq!(["tier=web", "tier", "!team", "team!=a"].map(matches), [true; 4]);
        assert_eq!(["tier!=web", "!tier", "team", "tier=web,team=a"].map(matches), [false; 4]);
        assert!(
            ["", "a in (b)", "a==b", "=b"].iter().all(|text| text.parse::<Selector>().is_err())
        );
    }
}
