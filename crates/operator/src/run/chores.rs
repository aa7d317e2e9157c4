//! The leader's round of all HPAs.

use std::sync::Arc;
use std::time::Duration;

use foresail_cluster::{Autoscaler, Error, Key, Kind, Scaler};
use tracing::warn;

use super::pacer::Lane;
use super::world::{World, log, now};
use crate::control::{Enrolment, Notice, enrolment, release_step};

const PERIOD: Duration = Duration::from_secs(5);

pub(super) async fn repeat(world: Arc<World>) {
    loop {
        tokio::time::sleep(PERIOD).await;
        if !world.is_leading() {
            continue;
        }
        for hpa in world.hpas.all() {
            for outcome in [release(&world, &hpa).await, enrol(&world, &hpa).await] {
                match outcome {
                    Ok(()) | Err(Error::Conflict(_)) => {}
                    Err(cause) => warn!("the HPA {}: {cause}", hpa.meta.key()),
                }
            }
        }
    }
}

async fn release(world: &World, hpa: &Autoscaler) -> Result<(), Error> {
    let Ok(Some(mark)) = hpa.mark() else { return Ok(()) };
    let key = Key::new(&hpa.meta.namespace, &mark.scaler);
    if mark.operator != world.options.lease.to_string()
        || world.pause_of(&key).is_some()
        || release_step(now(), hpa, world.scalers.get(&key).as_deref()).is_none()
    {
        return Ok(());
    }
    // Capacity is not lowered on the word of a cache.
    let scaler = world
        .read(Lane::News, world.cluster.find(&Kind::SCALER.at(&key)))
        .await?
        .as_ref()
        .map(Scaler::of);
    let Some(write) = release_step(now(), hpa, scaler.as_ref()) else { return Ok(()) };
    world.write(Lane::Urgent, write.send(&world.cluster)).await?;
    let notice = Notice {
        warning: false,
        reason: if write.mark.is_some() { "Restoring" } else { "Restored" }.to_owned(),
        message: format!(
            "minReplicas from {} to {}: the scaler {} no longer keeps a floor here",
            write.min_before, write.min_replicas, mark.scaler
        ),
    };
    log(&hpa.meta, &notice);
    world.writes.turn(Lane::News).await;
    world.post(Kind::HPA, &hpa.meta, notice).await;
    Ok(())
}

async fn enrol(world: &World, hpa: &Autoscaler) -> Result<(), Error> {
    let (cluster, key) = (&world.cluster, hpa.meta.key());
    let namespace = world.namespaces.get(&Key::new("", &key.namespace));
    let mut scalers = world.scalers_of(&key.namespace, &hpa.target_ref);
    scalers.extend(world.scalers.get(&key));
    let path = Kind::SCALER.at(&key);
    match enrolment(hpa, namespace.as_deref(), &scalers, &world.options.selector) {
        None => Ok(()),
        Some(Enrolment::Create(scaler)) => world
            .write(Lane::News, cluster.create(&Kind::SCALER.all_in(Some(&key.namespace)), &scaler))
            .await
            .map(drop),
        Some(Enrolment::Patch(patch)) => {
            world.write(Lane::News, cluster.patch(&path, &patch)).await.map(drop)
        }
        Some(Enrolment::Delete(scaler)) => {
            world.write(Lane::News, cluster.delete(&path, &scaler)).await
        }
    }
}
