//! Which pods were a workload's, when they have long been deleted.

use std::collections::{BTreeMap, BTreeSet};

/// Kubernetes cuts a pod's name to this length before it adds five random characters.
const LONGEST_STEM: usize = 58;
const RANDOM_ENDING: usize = 5;
/// The characters of hashes and random endings. With no vowels, they spell no words.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";

pub struct Lineage<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// Those that it is known to own.
    pub replica_sets: &'a BTreeSet<String>,
    /// The other workloads of its namespace.
    pub neighbours: &'a [String],
}

impl Lineage<'_> {
    /// What the names of a workload's pods begin with.
    pub fn stem(name: &str) -> String {
        format!("{name}-").chars().take(LONGEST_STEM).collect()
    }

    /// Those of `pods` that are the workload's. Each comes with its owner's kind and name, if known.
    pub fn own<'p>(&self, pods: &'p BTreeMap<String, Option<(String, String)>>) -> Vec<&'p str> {
        let chosen = |fits: &dyn Fn(&str) -> bool| {
            let is_own = |(pod, owner): &(&String, &Option<(String, String)>)| match owner {
                Some((kind, name)) => self.is_owner(kind, name),
                None => fits(pod),
            };
            pods.iter().filter(is_own).map(|(pod, _)| pod.as_str()).collect::<Vec<_>>()
        };
        let usual = chosen(&|pod| self.has_usual_name(pod));
        if usual.is_empty() { chosen(&|pod| self.has_odd_name(pod)) } else { usual }
    }

    fn is_owner(&self, kind: &str, name: &str) -> bool {
        (kind, name) == (self.kind, self.name)
            || (kind == "ReplicaSet" && self.replica_sets.contains(name))
            || (kind == "ReplicaSet"
                && self.replica_sets.is_empty()
                && self.has_replica_sets()
                && matches!(self.parts(name)[..], [_hash]))
    }

    fn has_replica_sets(&self) -> bool {
        matches!(self.kind, "Deployment" | "Rollout")
    }

    /// As Kubernetes names this kind's pods, so that `web` does not get those of `web-api`.
    fn has_usual_name(&self, pod: &str) -> bool {
        let stem = Self::stem(self.name);
        let is_cut = pod.len() == LONGEST_STEM + RANDOM_ENDING && self.kind != "StatefulSet";
        match self.parts(pod)[..] {
            [ordinal] if self.kind == "StatefulSet" => is_number(ordinal),
            _ if is_cut && pod.strip_prefix(&stem).is_some_and(is_generated) => true,
            [ending] => !self.has_replica_sets() && ending.len() == RANDOM_ENDING,
            [hash, ending] => {
                self.kind != "StatefulSet" && is_hash(hash) && ending.len() == RANDOM_ENDING
            }
            _ => false,
        }
    }

    /// For series that were imported or relabelled, and looked at only if no name is usual.
    fn has_odd_name(&self, pod: &str) -> bool {
        let is_longer = |other: &&String| other.len() > self.name.len();
        let has_digit = |part: &str| part.contains(|c: char| c.is_ascii_digit());
        !self.neighbours.iter().filter(is_longer).any(|other| pod.starts_with(&Self::stem(other)))
            && match self.parts(pod)[..] {
                [only] => has_digit(only) || only.len() == RANDOM_ENDING,
                [first, _] => first.len() >= 5 && !is_job_time(first),
                _ => false,
            }
    }

    /// What follows the workload's name, split at its dashes.
    fn parts<'p>(&self, name: &'p str) -> Vec<&'p str> {
        let rest = name.strip_prefix(self.name).and_then(|rest| rest.strip_prefix('-'));
        rest.map_or(Vec::new(), |rest| rest.split('-').collect())
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_generated(text: &str) -> bool {
    text.chars().all(|c| GENERATED.contains(c))
}

fn is_hash(text: &str) -> bool {
    let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit());
    (5..=10).contains(&text.len()) && (is_generated(text) || is_hex) && !is_job_time(text)
}

/// A CronJob names each Job by the minutes since 1970. No hash begins with these digits.
fn is_job_time(text: &str) -> bool {
    text.len() == 8 && is_number(text) && text.starts_with(['2', '3'])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pod is its name, or `NAME<KIND/OWNER`.
    fn own(kind: &str, name: &str, replica_sets: &[&str], pods: &[&str]) -> Vec<String> {
        let pod = |text: &&str| {
            let (pod, owner) = text.split_once('<').unwrap_or((text, ""));
            (pod.to_owned(), owner.split_once('/').map(|(kind, name)| (kind.into(), name.into())))
        };
        let replica_sets = &replica_sets.iter().map(ToString::to_string).collect();
        let lineage = Lineage { kind, name, replica_sets, neighbours: &["web-admin".to_owned()] };
        lineage.own(&pods.iter().map(pod).collect()).into_iter().map(str::to_owned).collect()
    }

    #[test]
    fn by_name_a_workload_gets_no_neighbour_s_pods() {
        let pods = [
            "web-5d4f8c7b9-x7k2p",
            "web-api-5d4f8c7b9-x7k2p",
            "web-migrate-x7k2p",
            "web-29012345-x7k2p",
            "web-db-0",
            "web-0",
        ];
        assert_eq!(own("Deployment", "web", &[], &pods), pods[..1]);
        assert_eq!(own("Deployment", "web-api", &[], &pods), pods[1..2]);
        assert_eq!(own("StatefulSet", "web", &[], &pods), pods[5..]);
        assert!(own("Deployment", "web", &[], &[pods[1], pods[3], pods[4]]).is_empty());
    }

    #[test]
    fn a_known_owner_overrules_the_name() {
        let pods = [
            "adopted-x7k2p<ReplicaSet/adopted",
            "web-5d4f8c7b9-x7k2p",
            "web-bcdfg-x7k2p<Job/web-bcdfg",
            "web-77777777-x7k2p<ReplicaSet/web-77777777",
        ];
        let expected = ["adopted-x7k2p", "web-5d4f8c7b9-x7k2p"];
        assert_eq!(own("Deployment", "web", &["adopted"], &pods), expected);
    }

    #[test]
    fn a_name_that_was_cut_short_is_still_found() {
        for length in [47, 50, 57, 60] {
            let name = "a".repeat(length);
            let pod = format!("{:.58}x7k2p", format!("{name}-5d4f8c7b9d-"));
            assert_eq!(own("Deployment", &name, &[], &[&pod]), [pod.as_str()]);
        }
    }

    #[test]
    fn odd_names_count_where_there_are_no_others() {
        let pods = ["web-1", "web-admin-1", "web-old123-a"];
        assert_eq!(own("Deployment", "web", &[], &pods), [pods[0], pods[2]]);
    }
}
