//! A copy of one kind of object, kept current by a watch.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::api::{Api, ApiResource, DynamicObject};
use kube::runtime::watcher::{self, Event};
use serde_json::json;

use crate::{Cluster, Key, Kind};

/// It does not grow, so that a pause is seen soon after the API server has been away.
const RETRY: Duration = Duration::from_secs(3);

/// Which objects of a kind are watched.
#[derive(Clone, Copy, Debug)]
pub struct Filter<'a> {
    pub kind: Kind,
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
}

type Objects<T> = BTreeMap<Key, Arc<T>>;

pub struct Store<T> {
    objects: RwLock<Objects<T>>,
    synced: AtomicBool,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { objects: RwLock::default(), synced: AtomicBool::new(false) }
    }
}

impl<T> Store<T> {
    /// Whether a whole list has been read. Until then, an absent object means nothing.
    pub fn is_synced(&self) -> bool {
        self.synced.load(Ordering::Acquire)
    }

    pub fn get(&self, key: &Key) -> Option<Arc<T>> {
        self.read().get(key).cloned()
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.read().values().cloned().collect()
    }

    pub fn in_namespace(&self, namespace: &str, wanted: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        let objects = self.read();
        let here = objects.range(Key::new(namespace, "")..);
        let here = here.take_while(|(key, _)| key.namespace == namespace);
        here.filter(|(_, object)| wanted(object)).map(|(_, object)| object.clone()).collect()
    }

    /// Never returns. A watch that has expired is listed again, and until that list is whole the
    /// old copy stays. `changed` hears of each update, with what it replaced.
    pub async fn follow(
        &self,
        cluster: &Cluster,
        filter: Filter<'_>,
        parse: fn(&serde_json::Value) -> T,
        changed: impl Fn(&T, &T),
    ) {
        let mut events = events(cluster, filter);
        let mut listed = Objects::new();
        let entry = |object: &DynamicObject| (key_of(object), Arc::new(parse(&json!(object))));
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(object)) => listed.extend([entry(&object)]),
                Ok(Event::InitDone) => {
                    *self.write() = std::mem::take(&mut listed);
                    self.synced.store(true, Ordering::Release);
                }
                Ok(Event::Apply(object)) => {
                    let (key, new) = entry(&object);
                    let old = self.write().insert(key, new.clone());
                    old.inspect(|old| changed(old, &new));
                }
                Ok(Event::Delete(object)) => drop(self.write().remove(&key_of(&object))),
                Err(cause) => {
                    tracing::warn!("watching {}: {cause}", filter.kind.plural);
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, Objects<T>> {
        self.objects.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Objects<T>> {
        self.objects.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key_of(object: &DynamicObject) -> Key {
    let text = |text: &Option<String>| text.clone().unwrap_or_default();
    Key { namespace: text(&object.metadata.namespace), name: text(&object.metadata.name) }
}

fn events(
    cluster: &Cluster,
    Filter { kind, namespace, name }: Filter,
) -> BoxStream<'static, watcher::Result<Event<DynamicObject>>> {
    let resource = ApiResource {
        group: kind.group().to_owned(),
        version: kind.api_version.rsplit('/').next().unwrap_or_default().to_owned(),
        api_version: kind.api_version.to_owned(),
        kind: String::new(),
        plural: kind.plural.to_owned(),
    };
    let api = match namespace {
        Some(namespace) => Api::namespaced_with(cluster.client.clone(), namespace, &resource),
        None => Api::all_with(cluster.client.clone(), &resource),
    };
    let field_selector = name.map(|name| format!("metadata.name={name}"));
    watcher::watcher(api, watcher::Config { field_selector, ..Default::default() }).boxed()
}
