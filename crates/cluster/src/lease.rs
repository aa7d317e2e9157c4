//! Leader election through a Lease.
//!
//! A Lease does not fence: a leader must stop writing at [`RENEW_DEADLINE`], and put a precondition
//! on what it writes.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Cluster, Error, Key, Kind, Meta};

/// Every operator's Lease has it, which is how commands find the operators.
pub const LEASE_LABEL: &str = "app.kubernetes.io/name=foresail";
pub const RETRY_PERIOD: Duration = Duration::from_secs(2);
pub const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const LEASE_DURATION: Duration = Duration::from_secs(15);

pub struct Election {
    key: Key,
    identity: String,
    /// The spec last seen, and since when. Another machine's clock is never trusted.
    seen: Option<(Value, Instant)>,
}

impl Election {
    pub fn new(key: Key, identity: String) -> Self {
        Self { key, identity, seen: None }
    }

    /// Takes or renews the Lease if it may, and says whether it now holds it.
    pub async fn contend(&mut self, cluster: &Cluster) -> Result<bool, Error> {
        let path = Kind::LEASE.at(&self.key);
        let lease = cluster.find(&path).await?;
        let spec = lease.as_ref().map_or(&Value::Null, |lease| &lease["spec"]);
        let Some(spec) = self.claim(spec, Instant::now()) else { return Ok(false) };
        let written = match lease {
            Some(lease) => cluster.patch(&path, &on_version_of(&lease, spec)).await,
            None => {
                let (label, value) = LEASE_LABEL.split_once('=').unwrap_or_default();
                let metadata = json!({"name": self.key.name, "labels": {label: value}});
                let lease = json!({"metadata": metadata, "spec": spec});
                cluster.create(&Kind::LEASE.all_in(Some(&self.key.namespace)), &lease).await
            }
        };
        written.map(|_| true)
    }

    /// Lets a standby take over at once. Call it only after work has stopped.
    pub async fn resign(&self, cluster: &Cluster) -> Result<(), Error> {
        let path = Kind::LEASE.at(&self.key);
        let lease = cluster.find(&path).await?.unwrap_or_default();
        if lease["spec"]["holderIdentity"] == *self.identity {
            cluster.patch(&path, &on_version_of(&lease, json!({"holderIdentity": ""}))).await?;
        }
        Ok(())
    }

    /// The fields to write, unless another holds the Lease and has renewed it in time.
    fn claim(&mut self, spec: &Value, now: Instant) -> Option<Value> {
        self.seen.take_if(|(seen, _)| seen != spec);
        let (_, since) = self.seen.get_or_insert_with(|| (spec.clone(), now));
        let holder = spec["holderIdentity"].as_str().unwrap_or_default();
        let stamp = format!("{:.6}", jiff::Timestamp::now());
        if holder == self.identity {
            return Some(json!({"renewTime": stamp}));
        }
        (holder.is_empty() || now - *since >= LEASE_DURATION).then(|| {
            json!({
                "holderIdentity": self.identity,
                "leaseDurationSeconds": LEASE_DURATION.as_secs(),
                "acquireTime": stamp,
                "renewTime": stamp,
                "leaseTransitions": spec["leaseTransitions"].as_u64().map_or(0, |count| count + 1),
            })
        })
    }
}

fn on_version_of(lease: &Value, spec: Value) -> Value {
    json!({"metadata": {"resourceVersion": Meta::of(lease).resource_version}, "spec": spec})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_is_taken_only_after_it_has_stood_still_on_our_own_clock() {
        let mut election = Election::new(Key::default(), "standby".into());
        let start = Instant::now();
        let mut claim = |renewed: &str, seconds| {
            let spec = json!({"holderIdentity": "leader", "renewTime": renewed});
            election.claim(&spec, start + Duration::from_secs(seconds))
        };
        // The leader's clock is decades behind, but it is renewing.
        assert_eq!(
            [claim("1990-a", 0), claim("1990-b", 14), claim("1990-b", 28)],
            [None, None, None]
        );
        assert_eq!(claim("1990-b", 29).unwrap()["holderIdentity"], "standby");
    }

    #[test]
    fn a_lease_that_was_given_up_is_taken_at_once() {
        let mut election = Election::new(Key::default(), "standby".into());
        let spec = json!({"holderIdentity": "", "leaseTransitions": 3});
        assert_eq!(election.claim(&spec, Instant::now()).unwrap()["leaseTransitions"], 4);
    }
}
