//! One workload, its HPA and its scaler. A pod serves 100 requests a second with its one core.

use std::sync::Arc;

use foresail_cluster::{
    Autoscaler, AutoscalerWrite, Condition, Container, Pod, Scale, Scaler, Status, Usage,
    WatchedProfile,
};
use foresail_operator::control::{
    Budget, Control, Intake, Notice, Record, Seen, Workload, Write, release_step,
};
use foresail_scale::Demand;
use foresail_series::{HOUR, MINUTE, Series, Time, Unit};
use foresail_service::{CpuReading, Hpa, HpaSpec, Metrics, TICK};
use serde_json::{Value, json};

/// Monday 1 January 2024.
pub const START: Time = Time::from_unix(1_704_067_200);
pub const STARTUP: i64 = 60;
pub const MIB: f64 = 1_048_576.0;

/// What the operator is told of the requests.
#[derive(Clone, Copy)]
pub enum Monitoring {
    True,
    /// Only the requests that were answered are counted.
    Served,
    Says(Demand),
    /// There is no Prometheus.
    Cpu,
}

pub struct Story {
    pub now: Time,
    pub load: f64,
    pub monitoring: Monitoring,
    pub query: &'static str,
    pub scaler: Value,
    pub rivals: Vec<Arc<Scaler>>,
    pub hpa: Option<Value>,
    /// What a watch that has stalled still shows.
    pub stale_hpa: Option<Value>,
    /// One that also takes itself for the leader.
    pub second_leader: Option<Control>,
    /// How far the operator's clock is ahead of the cluster's.
    pub clock_error: i64,
    pub api_is_away: bool,
    pub paused: Option<String>,
    pub budget: Arc<Budget>,
    /// When each pod was created.
    pub pods: Vec<Time>,
    /// The further cores that a pod burns in its first two minutes.
    pub warm_up_cores: f64,
    /// Pods past this many find no node.
    pub room: usize,
    /// Pods that a rollout runs beyond the count.
    pub surge: usize,
    /// The pods' revision, and the share of a core that each request a second takes in it.
    pub release: (&'static str, f64),
    /// What a pod holds for each request a second, on top of 100 of its 1,000 MiB.
    pub mebibytes_each: f64,
    /// How old a CPU sample is.
    pub sample_age: i64,
    pub profile: Option<Value>,
    pub profile_writes: usize,
    pub control: Control,
    pub notices: Vec<Notice>,
    pub writes: usize,
    pub status_writes: usize,
    controller: Hpa,
}

pub fn merge(object: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return *object = patch.clone() };
    for (name, value) in fields {
        match (value, object.as_object_mut()) {
            (Value::Null, Some(object)) => drop(object.remove(name)),
            _ => merge(&mut object[name], value),
        }
    }
}

pub fn cpu_target(percent: u32) -> Value {
    let cpu =
        json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": percent}});
    json!({"spec": {"metrics": [{"type": "Resource", "resource": cpu}]}})
}

impl Story {
    /// Under an HPA of 2 to 100 pods at 70%, unless the mode is Direct; with no history.
    pub fn new(mode: &str, load: f64, pods: usize) -> Self {
        let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
        let metadata = json!({"namespace": "shop", "name": "web", "resourceVersion": "1", "creationTimestamp": START});
        let mut hpa = json!({"metadata": metadata, "spec": {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 100}});
        merge(&mut hpa, &cpu_target(70));
        let mut scaler = json!({"metadata": metadata, "spec": {"targetRef": target, "mode": mode, "podCapacity": 100}});
        if mode == "Direct" {
            merge(&mut scaler, &json!({"spec": {"minReplicas": 2, "maxReplicas": 100}}));
        }
        let record = Record::read(None, &Scaler::of(&scaler).spec.unwrap().target_ref);
        Self {
            now: START,
            load,
            monitoring: Monitoring::True,
            query: "requests",
            scaler,
            rivals: Vec::new(),
            hpa: (mode != "Direct").then_some(hpa),
            stale_hpa: None,
            second_leader: None,
            clock_error: 0,
            api_is_away: false,
            paused: None,
            budget: Arc::default(),
            pods: vec![START - HOUR; pods],
            warm_up_cores: 0.0,
            room: usize::MAX,
            surge: 0,
            release: ("first", 0.01),
            mebibytes_each: 0.0,
            sample_age: 0,
            profile: None,
            profile_writes: 0,
            control: Control::new("foresail/foresail", None, record),
            notices: Vec::new(),
            writes: 0,
            status_writes: 0,
            controller: Hpa::new(HpaSpec::stock(70, 1, 100)),
        }
    }

    /// With three hours of this load in Prometheus, and ten minutes into its run.
    pub fn settled(mode: &str, load: f64) -> Self {
        let mut story = Self::new(mode, load, (load / 70.0).ceil() as usize);
        story.read_history();
        story.run(10 * MINUTE);
        story
    }

    pub fn read_history(&mut self) {
        let rates =
            (0..180).map(|minute| self.load * (1.0 + 0.02 * f64::from(minute * minute).sin()));
        let past = Series::new(self.clock() - 3 * HOUR, MINUTE, Unit::PerSecond, rates.collect());
        self.control.begin(past.ok());
    }

    pub fn restart(&mut self, saved: bool) {
        self.control = self.successor(saved);
    }

    /// It has only what is in the cluster. A leader that was killed left no record.
    pub fn successor(&self, saved: bool) -> Control {
        let scaler = Scaler::of(&self.scaler);
        let object = saved.then(|| self.control.record().object(&scaler.meta));
        let record = Record::read(object.as_ref(), &scaler.spec.unwrap().target_ref);
        Control::new("foresail/foresail", scaler.status, record)
    }

    pub fn edit_spec(&mut self, spec: Value) {
        merge(&mut self.scaler["spec"], &spec);
    }

    pub fn edit_hpa(&mut self, manager: &str, patch: &Value) {
        let hpa = self.hpa.as_mut().unwrap();
        let version: u64 = hpa["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap();
        merge(hpa, patch);
        let fields = json!([{"manager": manager, "fieldsV1": {"f:spec": {"f:minReplicas": {}}}}]);
        merge(
            hpa,
            &json!({"metadata": {"resourceVersion": (version + 1).to_string(), "managedFields": fields}}),
        );
        let spec = HpaSpec::stock(self.autoscaler().cpu_target.unwrap(), 1, 100);
        if *self.controller.spec() != spec {
            self.controller = Hpa::new(spec);
        }
    }

    pub fn autoscaler(&self) -> Autoscaler {
        Autoscaler::of(self.hpa.as_ref().unwrap())
    }

    pub fn floor(&self) -> u32 {
        self.autoscaler().min_replicas
    }

    pub fn replicas(&self) -> u32 {
        self.pods.len() as u32
    }

    /// As it is stored.
    pub fn status(&self) -> Status {
        Scaler::of(&self.scaler).status.unwrap()
    }

    pub fn condition(&self, kind: &str) -> Condition {
        self.status().condition(kind).unwrap().clone()
    }

    pub fn state(&self) -> String {
        self.condition(Condition::READY).reason
    }

    pub fn run(&mut self, seconds: i64) {
        self.watch(seconds, |_| 0);
    }

    /// What `look` sees after each tick.
    pub fn watch(&mut self, seconds: i64, look: impl Fn(&Self) -> u32) -> Vec<u32> {
        let tick = |_| {
            self.tick();
            look(self)
        };
        (0..seconds / TICK).map(tick).collect()
    }

    /// The watch tells of a change to the HPA.
    pub fn mend(&mut self) {
        if let Some(write) = self.control.mend(self.now, &self.autoscaler()) {
            self.apply(&write);
        }
    }

    pub fn tick(&mut self) {
        self.operate();
        if let Some(second) = self.second_leader.take() {
            let first = std::mem::replace(&mut self.control, second);
            self.operate();
            self.second_leader = Some(std::mem::replace(&mut self.control, first));
        }
        if self.hpa.is_some() && !self.api_is_away {
            release_step(self.clock(), &self.autoscaler(), Some(&Scaler::of(&self.scaler)))
                .inspect(|write| self.patch(write));
            self.sync_hpa();
        }
        self.now = self.now + TICK;
    }

    fn clock(&self) -> Time {
        self.now + self.clock_error
    }

    fn operate(&mut self) {
        if self.control.clock_has_jumped(self.clock()) {
            self.restart(true);
            self.read_history();
        }
        let scaler = Scaler::of(&self.scaler);
        let watched = self.stale_hpa.as_ref().or(self.hpa.as_ref());
        let hpas: Vec<_> = watched.into_iter().map(|hpa| Arc::new(Autoscaler::of(hpa))).collect();
        let requests =
            |demand| Intake::Requests { query: self.query.into(), demand, trouble: None };
        let plan = self.control.tick(&Seen {
            now: self.clock(),
            scaler: &scaler,
            rivals: &self.rivals,
            hpas: &hpas,
            workload: Ok(self.workload()),
            intake: match self.monitoring {
                Monitoring::True => requests(Demand::Exact(self.load)),
                Monitoring::Served => {
                    requests(Demand::Exact(self.load.min(100.0 * f64::from(self.ready()))))
                }
                Monitoring::Says(demand) => requests(demand),
                Monitoring::Cpu => Intake::Cpu,
            },
            profile: self.profile.as_ref().map(|profile| Arc::new(WatchedProfile::of(profile))),
            paused: self.paused.clone(),
            budget: &self.budget,
        });
        self.notices.extend(plan.notices);
        plan.write.inspect(|write| self.apply(write));
        if let Some(write) = plan.profile.filter(|_| !self.api_is_away) {
            assert_eq!(write.exists, self.profile.is_some());
            self.profile.get_or_insert(json!({}))["status"] = json!(write.status);
            self.profile_writes += 1;
        }
        if let Some(status) = plan.status.filter(|_| !self.api_is_away) {
            self.scaler["status"] = json!(status);
            self.control.published(status);
            self.status_writes += 1;
        }
    }

    pub fn patch(&mut self, write: &AutoscalerWrite) {
        let patch = write.patch();
        assert_eq!(patch["metadata"]["resourceVersion"], self.autoscaler().meta.resource_version);
        assert!(write.min_replicas <= self.autoscaler().max_replicas);
        self.edit_hpa("foresail", &patch);
    }

    fn apply(&mut self, write: &Write) {
        let is_late = |write: &AutoscalerWrite| {
            self.stale_hpa.is_some() && write.version != self.autoscaler().meta.resource_version
        };
        match write {
            _ if self.api_is_away => return self.control.refused("the API server is away".into()),
            Write::Floor(write) if is_late(write) => return,
            Write::Floor(write) => self.patch(write),
            Write::Replicas { to, .. } => self.pods.resize(*to as usize, self.now),
        }
        self.writes += 1;
        self.notices.extend(self.control.written(write));
    }

    fn ready(&self) -> u32 {
        self.pods.iter().take(self.room).filter(|&&created| self.now - created >= STARTUP).count()
            as u32
    }

    fn utilisation(&self) -> f64 {
        (self.load_of_a_pod() / (1.0 / self.release.1)).min(1.0)
    }

    pub fn load_of_a_pod(&self) -> f64 {
        self.load / f64::from(self.ready().max(1))
    }

    fn sync_hpa(&mut self) {
        let cpu = Some(CpuReading { pods: self.ready(), utilisation: self.utilisation() });
        let metrics = self
            .status()
            .metric
            .map_or(Metrics::Cpu(cpu), |count| Metrics::CpuAndCount(cpu, Some(count)));
        let replicas = self.controller.sync(self.now, self.replicas(), self.floor(), metrics);
        self.pods.resize(replicas as usize, self.now);
    }

    /// Each pod also has a sidecar, which asks for more CPU than the service and uses all of it.
    fn workload(&self) -> Workload {
        let container = |name: &str, cores| Container {
            name: name.into(),
            request: Some(cores),
            limit: Some(cores),
            memory_limit: Some(1000.0 * MIB),
        };
        let pod = |(index, &created): (usize, &Time)| Pod {
            name: index.to_string(),
            created,
            ready_since: Some(created + STARTUP)
                .filter(|&ready| ready <= self.now && index < self.room),
            revision: self.release.0.to_owned(),
            restarted: false,
            waits_for_node: index >= self.room,
            containers: vec![container("istio-proxy", 2.0), container("app", 1.0)],
        };
        let surge = self.pods.iter().take(self.surge);
        let pods: Vec<Pod> = self.pods.iter().chain(surge).enumerate().map(pod).collect();
        let usage = |pod: &Pod| {
            let at = self.now - self.sample_age;
            let warming = at - pod.ready_since? < 2 * MINUTE;
            let app = self.utilisation() + if warming { self.warm_up_cores } else { 0.0 };
            let cores = [("app".to_owned(), app), ("istio-proxy".to_owned(), 2.0)].into();
            let mebibytes = 100.0 + self.mebibytes_each * self.load_of_a_pod();
            let bytes = [("app".to_owned(), mebibytes * MIB)].into();
            Some((pod.name.clone(), Usage { at, window: 0.0, cores, bytes }))
        };
        let scale = Scale { replicas: self.replicas(), ..Scale::default() };
        Workload { scale, usage: Ok(pods.iter().filter_map(usage).collect()), pods }
    }
}

/// Whether the counts only fall, and never by more than half at once.
pub fn falls_in_steps(counts: &[u32]) -> bool {
    counts.windows(2).all(|pair| (pair[0] / 2..=pair[0]).contains(&pair[1]))
}
