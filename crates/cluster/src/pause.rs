//! The off switch: a ConfigMap that is in nobody's Git repository, so that no sync undoes it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cluster, Error, Key, Kind};

pub const PAUSE_MAP: &str = "foresail-pause";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PauseScope<'a> {
    Scaler(&'a str),
    Namespace,
    /// Everything under the operators that run in this namespace.
    All,
}

impl<'a> PauseScope<'a> {
    /// No scaler's name has an underscore.
    fn key(self) -> &'a str {
        match self {
            Self::Scaler(name) => name,
            Self::Namespace => "_namespace",
            Self::All => "_all",
        }
    }
}

/// One namespace's pauses, each with the reason that was given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pauses(BTreeMap<String, String>);

impl Pauses {
    pub fn of(object: &Value) -> Self {
        Self(BTreeMap::deserialize(&object["data"]).unwrap_or_default())
    }

    pub fn reason(&self, scope: PauseScope) -> Option<&str> {
        self.0.get(scope.key()).map(String::as_str)
    }

    pub async fn read(cluster: &Cluster, namespace: &str) -> Result<Self, Error> {
        let found = cluster.find(&path(namespace)).await?;
        Ok(found.as_ref().map(Self::of).unwrap_or_default())
    }

    pub async fn pause(
        cluster: &Cluster,
        namespace: &str,
        scope: PauseScope<'_>,
        reason: &str,
    ) -> Result<(), Error> {
        let object = json!({"metadata": {"name": PAUSE_MAP}, "data": {scope.key(): reason}});
        match cluster.create(&Kind::CONFIG_MAP.all_in(Some(namespace)), &object).await {
            Err(Error::Conflict(_)) => cluster.patch(&path(namespace), &object).await.map(drop),
            created => created.map(drop),
        }
    }

    /// Whether there was such a pause. The ConfigMap goes with the last one.
    pub async fn resume(
        cluster: &Cluster,
        namespace: &str,
        scope: PauseScope<'_>,
    ) -> Result<bool, Error> {
        if Self::read(cluster, namespace).await?.reason(scope).is_none() {
            return Ok(false);
        }
        let left = cluster.patch(&path(namespace), &json!({"data": {scope.key(): null}})).await?;
        if Self::of(&left).0.is_empty() {
            match cluster.delete(&path(namespace), &crate::Meta::of(&left)).await {
                // Someone has paused something else meanwhile.
                Err(Error::Conflict(_)) => {}
                deleted => deleted?,
            }
        }
        Ok(true)
    }
}

fn path(namespace: &str) -> String {
    Kind::CONFIG_MAP.at(&Key::new(namespace, PAUSE_MAP))
}
