//! One scaler's task: read, let [`Control`] decide, write.

use std::fs::OpenOptions;
use std::io::Write as _;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use foresail_cluster::{Error, Key, Kind, Scaler, TargetRef};
use foresail_forecast::{JobId, TrainJob, Weights};
use foresail_series::Time;
use foresail_service::TICK;
use tokio::sync::Notify;
use tokio::task::{JoinSet, block_in_place};
use tracing::warn;

use super::demand::Tap;
use super::pacer::Lane;
use super::paperwork::Paperwork;
use super::turns::Turn;
use super::workloads::Reader;
use super::world::{World, now};
use crate::control::{
    Control, Intake, Plan, Record, Seen, Workload, Write, main_container, profile_key,
};

/// Time for the watch to bring the version that a write lost to.
const CATCH_UP: Duration = Duration::from_millis(300);
/// A change of capacity that has no turn by then is left to the next tick's decision.
const WRITE_PATIENCE: Duration = Duration::from_secs(5);

struct Worker {
    world: Arc<World>,
    scaler: Arc<Scaler>,
    key: Key,
    target: TargetRef,
    control: Control,
    reader: Option<Reader>,
    tap: Tap,
    paperwork: Paperwork,
    training: JoinSet<Option<(JobId, Weights)>>,
}

/// The steps are boxed, so that a task that waits for its turn holds none of their memory.
pub(super) async fn work(
    world: Arc<World>,
    scaler: Arc<Scaler>,
    wake: Arc<Notify>,
    mut turn: Turn,
) {
    let clock = || jiff::Timestamp::now().as_millisecond();
    let mut worker = Box::pin(Worker::new(world.clone(), scaler)).await;
    while !world.stopping.load(Ordering::Acquire) {
        tokio::select! {
            () = tokio::time::sleep(turn.wait(clock())) => {
                let (now, missed) = turn.take(clock());
                if worker.control.clock_has_jumped(now) {
                    warn!("{}: the clock has jumped, so it starts afresh", worker.key);
                    break;
                }
                world.counters.missed_ticks.fetch_add(missed, Ordering::Relaxed);
                Box::pin(worker.tick(now)).await;
            }
            () = wake.notified() => Box::pin(worker.mend()).await,
            () = worker.paperwork.turn(&world) => {
                Box::pin(worker.paperwork.write(&world, &worker.scaler, &mut worker.control)).await;
            }
        }
    }
    world.writes.turn(Lane::News).await;
    Box::pin(worker.paperwork.save(&world, &worker.scaler, worker.control.record())).await;
}

impl Worker {
    async fn new(world: Arc<World>, scaler: Arc<Scaler>) -> Box<Self> {
        let key = scaler.meta.key();
        let target = scaler.spec.as_ref().map(|spec| spec.target_ref.clone()).unwrap_or_default();
        let saved = loop {
            match world.read(Lane::Routine, world.cluster.find(&Kind::RECORD.at(&key))).await {
                // To go on without it would be to overwrite it.
                Err(Error::Unavailable(_)) => {
                    tokio::time::sleep(Duration::from_secs(TICK.unsigned_abs())).await;
                }
                found => break found.ok().flatten(),
            }
        };
        let (record, paperwork) =
            (Record::read(saved.as_ref(), &target), Paperwork::new(saved.is_some()));
        drop(saved);
        let mut control =
            Control::new(&world.options.lease.to_string(), scaler.status.clone(), record);
        if world.options.record.is_some() {
            control.keep_log();
        }
        // At a start its turn to read is long in coming, and no tick should wait for that.
        let reader = Reader::new(&world, &key.namespace, &target, now()).await.ok();
        let (tap, training) = (Tap::default(), JoinSet::new());
        Box::new(Self { world, scaler, key, target, control, reader, tap, paperwork, training })
    }

    async fn tick(&mut self, now: Time) {
        let world = self.world.clone();
        let current =
            world.scalers.get(&self.key).filter(|scaler| scaler.meta.uid == self.scaler.meta.uid);
        let is_ours =
            |scaler: &Arc<Scaler>| scaler.spec.iter().all(|spec| spec.target_ref == self.target);
        let Some(scaler) = current.filter(is_ours) else { return };
        self.scaler = scaler.clone();
        let workload = self.read_workload(now).await.map_err(|cause| cause.to_string());
        let intake = self.read_demand(now, workload.as_ref().ok()).await;
        self.tend_models(now);
        let plan = self.decide(now, workload, intake).await;
        self.tap.started();
        world.counters.decisions.fetch_add(plan.decided.into(), Ordering::Relaxed);
        if let Some(live) = world.live().get_mut(&self.key) {
            live.figures = Some((now, self.control.status().clone(), self.control.comparison()));
        }

        if let Some(write) = plan.write
            && !self.apply(&write).await
        {
            tokio::time::sleep(CATCH_UP).await;
            self.mend().await;
        }
        self.paperwork.report(&scaler, plan.status);
        self.paperwork.keep_profile(plan.profile);
        plan.notices.into_iter().for_each(|notice| self.paperwork.announce(&scaler, notice));
        plan.jobs.into_iter().for_each(|job| self.train(job));
        if let Err(cause) = self.append_log() {
            warn!("{}: its recording is incomplete: {cause}", self.key);
        }
    }

    async fn read_workload(&mut self, now: Time) -> Result<Workload, Error> {
        let (world, namespace) = (&self.world, &self.key.namespace);
        let reader = match &mut self.reader {
            Some(reader) => reader,
            None => self.reader.insert(Reader::new(world, namespace, &self.target, now).await?),
        };
        reader.read(world, now).await
    }

    async fn read_demand(&mut self, now: Time, workload: Option<&Workload>) -> Intake {
        let (Ok(spec), Some(workload)) = (&self.scaler.spec, workload) else {
            self.tap.stand_back();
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
        if self.tap.is_queued() {
            self.control.queued();
        }
        self.tap.read(&self.world, now).await
    }

    /// Takes the results of training, and takes or gives up a seat in the pool.
    fn tend_models(&mut self, now: Time) {
        while let Some(finished) = self.training.try_join_next() {
            if let Ok(Some((id, weights))) = finished {
                self.control.trained(id, weights);
            }
        }
        let seated = self.world.pool.seat(&self.key, self.control.worth(now), now);
        if seated != self.control.is_seated() {
            self.training = JoinSet::new();
            block_in_place(|| self.control.seat(seated, now));
        }
    }

    async fn decide(
        &mut self,
        now: Time,
        workload: Result<Workload, String>,
        intake: Intake,
    ) -> Plan {
        let world = &self.world;
        let may_start = !self.control.is_running() && !matches!(intake, Intake::Searching(_));
        let _turn = if may_start { world.starters.acquire().await.ok() } else { None };
        let mut rivals = world.scalers_of(&self.key.namespace, &self.target);
        rivals.retain(|other| other.meta.name != self.key.name);
        let seen = Seen {
            now,
            scaler: &self.scaler,
            rivals: &rivals,
            hpas: &world.hpas_of(&self.key.namespace, &self.target),
            workload,
            intake,
            profile: world.profiles.get(&profile_key(&self.key.namespace, &self.target)),
            paused: world.pause_of(&self.key),
            budget: &world.budget,
        };
        // Handing the thread over would cost more than a light engine's tick.
        if may_start || self.control.has_costly_models() {
            block_in_place(|| self.control.tick(&seen))
        } else {
            self.control.tick(&seen)
        }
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

    /// False if it was sent and did not go through.
    async fn apply(&mut self, write: &Write) -> bool {
        let world = &self.world;
        // Pods that go late cost a little money, and pods that come late cost requests.
        let (from, to) = write.counts();
        let lane = if to < from { Lane::News } else { Lane::Urgent };
        if !world.writes.turn_within(lane, WRITE_PATIENCE).await {
            world.counters.deferred_writes.fetch_add(1, Ordering::Relaxed);
            return true;
        }
        if world.pause_of(&self.key).is_some() {
            return true;
        }
        let outcome = match (write, &mut self.reader) {
            (Write::Floor(write), _) => world.write_now(write.send(&world.cluster)).await,
            (Write::Replicas { version, to, .. }, Some(reader)) => {
                let outcome =
                    world.write_now(reader.address.write(&world.cluster, version, *to)).await;
                reader.written(outcome.is_ok().then_some(*to));
                outcome
            }
            (Write::Replicas { .. }, None) => return false,
        };
        match &outcome {
            Ok(()) => {
                world.counters.capacity_writes.fetch_add(1, Ordering::Relaxed);
                if let Some(notice) = self.control.written(write) {
                    self.paperwork.announce(&self.scaler, notice);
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
