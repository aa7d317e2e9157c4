//! Lets workloads that ask at about the same time share one list.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foresail_cluster::{Error, PodSelector};
use tokio::sync::OnceCell;

use super::world::locked;

/// Keeps a request's line well under the 8 KiB that proxies allow.
const LONGEST_SELECTORS: usize = 4000;
const GATHERING: Duration = Duration::from_millis(200);

/// A namespace, and the shape of the selectors.
type Group = (String, String);

pub(super) struct Batcher<T> {
    open: Mutex<HashMap<Group, Arc<Batch<T>>>>,
}

struct Batch<T> {
    selectors: Mutex<Vec<PodSelector>>,
    answer: OnceCell<Result<Arc<T>, Error>>,
}

impl<T> Default for Batcher<T> {
    fn default() -> Self {
        Self { open: Mutex::default() }
    }
}

impl<T> Batcher<T> {
    /// What `list` gives for a selector that takes in at least these pods.
    pub async fn ask<F: Future<Output = Result<T, Error>>>(
        &self,
        namespace: &str,
        selector: &PodSelector,
        list: impl FnOnce(String) -> F,
    ) -> Result<Arc<T>, Error> {
        let group = (namespace.to_owned(), selector.shape());
        let batch = self.join(&group, selector);
        let answer = batch.answer.get_or_init(|| async {
            tokio::time::sleep(GATHERING).await;
            self.close(&group, &batch);
            let union = PodSelector::union(&locked(&batch.selectors));
            list(union).await.map(Arc::new)
        });
        answer.await.clone()
    }

    fn join(&self, group: &Group, selector: &PodSelector) -> Arc<Batch<T>> {
        let mut open = locked(&self.open);
        let empty = || Arc::new(Batch { selectors: Mutex::default(), answer: OnceCell::new() });
        let batch = open.entry(group.clone()).or_insert_with(empty).clone();
        let mut selectors = locked(&batch.selectors);
        selectors.push(selector.clone());
        if selectors.iter().map(|selector| selector.text().len()).sum::<usize>() > LONGEST_SELECTORS
        {
            open.remove(group);
        }
        drop(selectors);
        batch
    }

    fn close(&self, group: &Group, batch: &Arc<Batch<T>>) {
        let mut open = locked(&self.open);
        if open.get(group).is_some_and(|open| Arc::ptr_eq(open, batch)) {
            open.remove(group);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn workloads_share_a_list_only_within_a_namespace_and_a_shape() {
        let batcher = Batcher::default();
        let ask = async |namespace, selector| {
            let selector = PodSelector::new(selector);
            batcher.ask(namespace, &selector, async |union| Ok(union)).await.unwrap().to_string()
        };
        let lists: [String; 4] =
            tokio::join!(ask("a", "app=x"), ask("a", "app=y"), ask("b", "app=z"), ask("a", "k=v"))
                .into();
        assert_eq!(lists, ["app in (x,y)", "app in (x,y)", "app=z", "k=v"]);
        assert_eq!(ask("a", "app=x").await, "app=x");
    }
}
