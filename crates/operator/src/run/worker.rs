//! One scaler's task: read, let [`Control`] decide, write.

use std::fs::OpenOptions;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use foresail_cluster::{Error, Key, Kind, Pod, ScaleAddress, Scaler, TargetRef, Usage};
use foresail_forecast::{JobId, TrainJob, Weights};
use foresail_series::{MINUTE, Time};
use foresail_service::TICK;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tracing::warn;

use super::demand::Tap;
use super::world::{World, now};
use crate::control::{Control, Intake, Record, Seen, Workload, Write, main_container};

const SAVE_PERIOD: i64 = 5 * MINUTE;
/// Time for the watch to bring the version that a write lost to.
const CATCH_UP: Duration = Duration::from_millis(300);

struct Worker {
    world: Arc<World>,
    scaler: Arc<Scaler>,
    key: Key,
    target: TargetRef,
    control: Control,
    address: Option<ScaleAddress>,
    tap: Tap,
    training: JoinSet<Option<(JobId, Weights)>>,
    save_at: Time,
}

pub(super) async fn work(world: Arc<World>, scaler: Arc<Scaler>, wake: Arc<Notify>) {
    let mut worker = Worker::new(world.clone(), scaler).await;
    let mut next_tick = tokio::time::Instant::now();
    while !world.stopping.load(Ordering::Acquire) {
        tokio::select! {
            () = tokio::time::sleep_until(next_tick) => {
                worker.tick().await;
                next_tick = tokio::time::Instant::now() + until_turn(&worker.key);
            }
            () = wake.notified() => worker.mend().await,
        }
    }
    worker.save().await;
}

/// Scalers take turns through the tick, so that their requests are spread. None is near its edges,
/// where a slow read would skip a tick.
fn until_turn(key: &Key) -> Duration {
    let (tick, mut hasher) = (TICK * 1000, DefaultHasher::new());
    key.hash(&mut hasher);
    let turn = 500 + (hasher.finish() % (tick - 2000).unsigned_abs()) as i64;
    Duration::from_millis(
        (turn - jiff::Timestamp::now().as_millisecond()).rem_euclid(tick).unsigned_abs() + 1,
    )
}

impl Worker {
    async fn new(world: Arc<World>, scaler: Arc<Scaler>) -> Self {
        let key = scaler.meta.key();
        let target = scaler.spec.as_ref().map(|spec| spec.target_ref.clone()).unwrap_or_default();
        let saved = loop {
            match world.cluster.find(&Kind::RECORD.at(&key)).await {
                // To go on without it would be to overwrite it.
                Err(Error::Unavailable(_)) => tokio::time::sleep(until_turn(&key)).await,
                found => break found.ok().flatten(),
            }
        };
        let record = Record::read(saved.as_ref(), &target);
        let mut control =
            Control::new(&world.options.lease.to_string(), scaler.status.clone(), record);
        if world.options.record.is_some() {
            control.keep_log();
        }
        let save_at = now() + if saved.is_some() { SAVE_PERIOD } else { TICK };
        Self {
            world,
            scaler,
            key,
            target,
            control,
            address: None,
            tap: Tap::default(),
            training: JoinSet::new(),
            save_at,
        }
    }

    async fn tick(&mut self) {
        let (world, now) = (self.world.clone(), now());
        let current =
            world.scalers.get(&self.key).filter(|scaler| scaler.meta.uid == self.scaler.meta.uid);
        let is_ours =
            |scaler: &Arc<Scaler>| scaler.spec.iter().all(|spec| spec.target_ref == self.target);
        let Some(scaler) = current.filter(is_ours) else { return };
        self.scaler = scaler.clone();
        let workload = self.read_workload().await.map_err(|cause| cause.to_string());
        let intake = self.read_demand(now, workload.as_ref().ok()).await;
        while let Some(finished) = self.training.try_join_next() {
            if let Ok(Some((id, weights))) = finished {
                self.control.trained(id, weights);
            }
        }

        let turn = world.thinkers.acquire().await;
        let is_rival = |other: &Scaler| {
            other.meta.name != self.key.name
                && other.spec.iter().any(|spec| spec.target_ref.is_same(&self.target))
        };
        let seen = Seen {
            now,
            scaler: &scaler,
            rivals: &world.scalers.in_namespace(&self.key.namespace, is_rival),
            hpas: &world.hpas_of(&self.key.namespace, &self.target),
            workload,
            intake,
            paused: world.pause_of(&self.key),
            budget: &world.budget,
        };
        let plan = tokio::task::block_in_place(|| self.control.tick(&seen));
        drop(turn);
        if let Some(live) = world.live().get_mut(&self.key) {
            live.figures = Some((now, self.control.status().clone(), self.control.comparison()));
        }

        if let Some(write) = plan.write
            && !self.apply(&write).await
        {
            tokio::time::sleep(CATCH_UP).await;
            self.mend().await;
        }
        if let Some(status) = plan.status {
            let (path, body) = (Kind::SCALER.at(&self.key), serde_json::json!(status));
            match world.write(world.cluster.replace_status(&path, &scaler.meta.uid, body)).await {
                Ok(()) => self.control.published(status),
                Err(cause) => warn!("{}: its status was not written: {cause}", self.key),
            }
        }
        for notice in plan.notices {
            world.announce(Kind::SCALER, &scaler.meta, notice).await;
        }
        plan.jobs.into_iter().for_each(|job| self.train(job));
        if let Err(cause) = self.append_log() {
            warn!("{}: its recording is incomplete: {cause}", self.key);
        }
        if now >= self.save_at {
            self.save().await;
        }
    }

    async fn read_workload(&mut self) -> Result<Workload, Error> {
        let (cluster, namespace) = (&self.world.cluster, &self.key.namespace);
        let address = match &self.address {
            Some(address) => address,
            None => {
                self.address.insert(ScaleAddress::discover(cluster, namespace, &self.target).await?)
            }
        };
        let scale = address.read(cluster).await?;
        let (pods, usage) = tokio::join!(
            Pod::list(cluster, namespace, &scale.selector),
            Usage::list(cluster, namespace, &scale.selector)
        );
        Ok(Workload { scale, pods: pods?, usage: usage.map_err(|cause| cause.to_string()) })
    }

    async fn read_demand(&mut self, now: Time, workload: Option<&Workload>) -> Intake {
        let (Ok(spec), Some(workload)) = (&self.scaler.spec, workload) else {
            return Intake::Searching(String::new());
        };
        let hpas = self.world.hpas_of(&self.key.namespace, &self.target);
        let container = main_container(spec, hpas.first().map(AsRef::as_ref), &workload.pods);
        let container = container.map(|container| container.name.clone());
        if let Some(past) =
            self.tap.open(&self.world, now, &self.key.namespace, spec, container).await
        {
            self.training = JoinSet::new();
            self.control.begin(past);
        }
        self.tap.read(&self.world, now).await
    }

    async fn mend(&mut self) {
        let world = self.world.clone();
        let is_current =
            world.scalers.get(&self.key).is_some_and(|scaler| scaler.spec == self.scaler.spec);
        if let [hpa] = &world.hpas_of(&self.key.namespace, &self.target)[..]
            && is_current
            && world.pause_of(&self.key).is_none()
            && let Some(write) = self.control.mend(now(), hpa)
        {
            self.apply(&write).await;
        }
    }

    /// Whether it went through.
    async fn apply(&mut self, write: &Write) -> bool {
        let world = &self.world;
        let outcome = match (write, &self.address) {
            (Write::Floor(write), _) => world.write(write.send(&world.cluster)).await,
            (Write::Replicas { version, to, .. }, Some(address)) => {
                world.write(address.write(&world.cluster, version, *to)).await
            }
            (Write::Replicas { .. }, None) => return false,
        };
        match &outcome {
            Ok(()) => {
                if let Some(notice) = self.control.written(write) {
                    world.announce(Kind::SCALER, &self.scaler.meta, notice).await;
                }
            }
            Err(Error::Conflict(_)) => {}
            Err(cause) => self.control.refused(cause.to_string()),
        }
        outcome.is_ok()
    }

    fn train(&mut self, job: TrainJob) {
        let trainers = self.world.trainers.clone();
        self.training.spawn(async move {
            let turn = trainers.acquire_owned().await.ok()?;
            let run = move || {
                // Held here, since a thread goes on when its task is cancelled.
                let _turn = turn;
                (job.id, job.run())
            };
            tokio::task::spawn_blocking(run).await.ok()
        });
    }

    async fn save(&mut self) {
        let (world, object) = (&self.world, self.control.record().object(&self.scaler.meta));
        let saved =
            match world.write(world.cluster.patch(&Kind::RECORD.at(&self.key), &object)).await {
                Err(Error::NotFound(_)) => {
                    world
                        .write(
                            world
                                .cluster
                                .create(&Kind::RECORD.all_in(Some(&self.key.namespace)), &object),
                        )
                        .await
                }
                patched => patched,
            };
        self.save_at = now() + if saved.is_ok() { SAVE_PERIOD } else { MINUTE };
        if let Err(cause) = saved {
            warn!("{}: its record was not saved: {cause}", self.key);
        }
    }

    fn append_log(&mut self) -> std::io::Result<()> {
        let Some(folder) = &self.world.options.record else { return Ok(()) };
        let mut lines = Vec::new();
        for entry in self.control.take_log() {
            serde_json::to_writer(&mut lines, &entry)?;
            lines.push(b'\n');
        }
        let path = folder.join(format!("{}_{}.jsonl", self.key.namespace, self.key.name));
        OpenOptions::new().create(true).append(true).open(path)?.write_all(&lines)
    }
}
