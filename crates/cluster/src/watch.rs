//! A copy of one kind of object, kept current by a watch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta};
use kube::runtime::watcher::{self, Event};
use serde_json::json;

use crate::{Cluster, Error, Key, Kind};

/// It does not grow, so that a pause is seen soon after the API server has been away.
pub(crate) const RETRY: Duration = Duration::from_secs(3);

/// Which objects of a kind are watched.
#[derive(Clone, Copy, Debug)]
pub struct Filter<'a> {
    pub kind: Kind,
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
}

pub struct Store<T> {
    objects: RwLock<Objects<T>>,
    synced: AtomicBool,
    members: AtomicU64,
}

struct Objects<T> {
    by_key: BTreeMap<Key, Arc<T>>,
    subject_of: fn(&T) -> Option<&str>,
    /// Each subject in its namespace, with the name of an object about it.
    by_subject: BTreeSet<(Key, String)>,
}

impl<T> Objects<T> {
    fn new(subject_of: fn(&T) -> Option<&str>) -> Self {
        Self { by_key: BTreeMap::new(), subject_of, by_subject: BTreeSet::new() }
    }

    /// Puts `new` in place of the object with this key, which it returns.
    fn replace(&mut self, key: Key, new: Option<Arc<T>>) -> Option<Arc<T>> {
        let entry = |object: &Arc<T>| {
            Some((Key::new(&key.namespace, (self.subject_of)(object)?), key.name.clone()))
        };
        let (before, after) = (self.by_key.get(&key).and_then(entry), new.as_ref().and_then(entry));
        if before != after {
            if let Some(before) = before {
                self.by_subject.remove(&before);
            }
            self.by_subject.extend(after);
        }
        match new {
            Some(new) => self.by_key.insert(key, new),
            None => self.by_key.remove(&key),
        }
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self::indexed(|_| None)
    }
}

impl<T> Store<T> {
    /// One that can find the objects [`about`](Self::about) a subject without a search.
    pub fn indexed(subject_of: fn(&T) -> Option<&str>) -> Self {
        Self {
            objects: RwLock::new(Objects::new(subject_of)),
            synced: false.into(),
            members: 0.into(),
        }
    }

    /// Changes whenever objects may have come or gone.
    pub fn membership(&self) -> u64 {
        self.members.load(Ordering::Acquire)
    }

    /// Whether a whole list has been read. Until then, an absent object means nothing.
    pub fn is_synced(&self) -> bool {
        self.synced.load(Ordering::Acquire)
    }

    pub fn get(&self, key: &Key) -> Option<Arc<T>> {
        self.read().by_key.get(key).cloned()
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.read().by_key.values().cloned().collect()
    }

    pub fn about(&self, namespace: &str, subject: &str) -> Vec<Arc<T>> {
        let (objects, subject) = (self.read(), Key::new(namespace, subject));
        let entries = objects.by_subject.range((subject.clone(), String::new())..);
        let names = entries.take_while(|(other, _)| *other == subject).map(|(_, name)| name);
        names.filter_map(|name| objects.by_key.get(&Key::new(namespace, name)).cloned()).collect()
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
        let subject_of = self.read().subject_of;
        let mut listed = Objects::new(subject_of);
        let entry =
            |object: &DynamicObject| (key_of(&object.metadata), Arc::new(parse(&json!(object))));
        let note_members = || self.members.fetch_add(1, Ordering::AcqRel);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed = Objects::new(subject_of),
                Ok(Event::InitApply(object)) => {
                    let (key, new) = entry(&object);
                    listed.replace(key, Some(new));
                }
                Ok(Event::InitDone) => {
                    *self.write() = std::mem::replace(&mut listed, Objects::new(subject_of));
                    self.synced.store(true, Ordering::Release);
                    note_members();
                }
                Ok(Event::Apply(object)) => {
                    let (key, new) = entry(&object);
                    let old = self.write().replace(key, Some(new.clone()));
                    match old {
                        Some(old) => changed(&old, &new),
                        None => _ = note_members(),
                    }
                }
                Ok(Event::Delete(object)) => {
                    self.write().replace(key_of(&object.metadata), None);
                    note_members();
                }
                Err(cause) => {
                    tracing::warn!("watching {}: {}", filter.kind.plural, explain(cause));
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

/// kube's own message has a dump of the API server's whole answer.
pub(crate) fn explain(cause: watcher::Error) -> String {
    match cause {
        watcher::Error::InitialListFailed(cause)
        | watcher::Error::WatchStartFailed(cause)
        | watcher::Error::WatchFailed(cause) => Error::from(cause).to_string(),
        watcher::Error::WatchError(status) => status.message,
        other @ watcher::Error::NoResourceVersion => other.to_string(),
    }
}

pub(crate) fn key_of(meta: &ObjectMeta) -> Key {
    let text = |text: &Option<String>| text.clone().unwrap_or_default();
    Key { namespace: text(&meta.namespace), name: text(&meta.name) }
}

pub(crate) fn api_of<K>(
    cluster: &Cluster,
    api_version: &str,
    plural: &str,
    namespace: Option<&str>,
) -> Api<K>
where
    K: kube::Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>,
{
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = ApiResource {
        group: group.to_owned(),
        version: version.to_owned(),
        api_version: api_version.to_owned(),
        kind: String::new(),
        plural: plural.to_owned(),
    };
    match namespace {
        Some(namespace) => Api::namespaced_with(cluster.client.clone(), namespace, &resource),
        None => Api::all_with(cluster.client.clone(), &resource),
    }
}

fn events(
    cluster: &Cluster,
    Filter { kind, namespace, name }: Filter,
) -> BoxStream<'static, watcher::Result<Event<DynamicObject>>> {
    let api = api_of(cluster, kind.api_version, kind.plural, namespace);
    let field_selector = name.map(|name| format!("metadata.name={name}"));
    watcher::watcher(api, watcher::Config { field_selector, ..Default::default() }).boxed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_follows_an_object_that_changes_its_subject_or_goes() {
        let store = Store::<(&str, u8)>::indexed(|(subject, _)| Some(subject));
        let put = |namespace, name, object: Option<_>| {
            store.write().replace(Key::new(namespace, name), object.map(Arc::new));
        };
        let about = |subject| {
            store.about("shop", subject).iter().map(|object| object.1).collect::<Vec<_>>()
        };
        put("shop", "a", Some(("web", 1)));
        put("shop", "b", Some(("web", 2)));
        put("other", "a", Some(("web", 3)));
        assert_eq!(about("web"), [1, 2]);
        put("shop", "a", Some(("web-api", 4)));
        put("shop", "b", None);
        assert_eq!((about("web"), about("web-api")), (vec![], vec![4]));
    }
}
