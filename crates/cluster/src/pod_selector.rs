//! The labels of a workload's pods, and one selector for several workloads.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq)]
pub struct PodSelector {
    text: String,
    /// Its labels with their values, in order; or none if it asks for more than that they are equal.
    equal: Vec<(String, String)>,
}

impl PodSelector {
    pub fn new(text: &str) -> Self {
        let plain = |word: &str| {
            !word.is_empty()
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        };
        let term = |term: &str| {
            let (label, value) = term.split_once('=')?;
            (plain(label) && plain(value)).then(|| (label.to_owned(), value.to_owned()))
        };
        let mut equal = text.split(',').map(term).collect::<Option<Vec<_>>>().unwrap_or_default();
        equal.sort_unstable();
        Self { text: text.to_owned(), equal }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Selectors of one shape have a [`union`](Self::union).
    pub fn shape(&self) -> String {
        match self.equal.is_empty() {
            true => self.text.clone(),
            false => self.equal.iter().flat_map(|(label, _)| [label, "\n"]).collect(),
        }
    }

    /// A selector for the pods of all of these, and perhaps a few more.
    pub fn union(alike: &[Self]) -> String {
        let Some(first) = alike.first() else { return String::new() };
        if alike.iter().all(|other| other == first) {
            return first.text.clone();
        }
        let term = |(index, (label, _)): (usize, &(String, String))| {
            let values = alike.iter().filter_map(|other| Some(&*other.equal.get(index)?.1));
            format!("{label} in ({})", Vec::from_iter(BTreeSet::from_iter(values)).join(","))
        };
        first.equal.iter().enumerate().map(term).collect::<Vec<_>>().join(",")
    }

    /// Whether a pod that a union found is one of this selector's.
    pub fn picks(&self, labels: &BTreeMap<String, String>) -> bool {
        self.equal.iter().all(|(label, value)| labels.get(label) == Some(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_workload_gets_its_own_pods_back_from_a_union() {
        let [web, db] = ["app=web,tier=a", "tier=b,app=db"].map(PodSelector::new);
        assert_eq!(web.shape(), db.shape());
        assert_eq!(PodSelector::union(&[web.clone(), db]), "app in (db,web),tier in (a,b)");
        let labels =
            |tier: &str| [("app".into(), "web".into()), ("tier".into(), tier.into())].into();
        assert!(web.picks(&labels("a")) && !web.picks(&labels("b")));
    }

    #[test]
    fn a_selector_that_is_more_than_equal_labels_shares_with_no_other() {
        let texts =
            ["app=web", "app", "app!=web", "app in (a,b)", "app=web,tier in (a)", "app=", ""];
        let shapes = BTreeSet::from(texts.map(|text| PodSelector::new(text).shape()));
        assert_eq!(shapes.len(), texts.len());
    }
}
