//! A workload, its kubelet and its signals in virtual time.

use foresail_cluster::Usage;
use foresail_series::Time;
use foresail_sizer::control::{Action, Experiment, Seen, Signals, Tender, mutation};
use foresail_sizer::objects::{Pod, Resize, Resources, Workload};
use foresail_sizer::resource::{Status, Target};
use serde_json::{Value, json};

pub const TICK: i64 = 15;
pub const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub struct Story {
    pub tender: Tender,
    pub seen: Seen,
    /// Requests a second, and the core-seconds that each takes.
    pub load: f64,
    pub cost: f64,
    /// Seconds that each request waits for something else than CPU.
    pub delay: f64,
    /// The cores that one pod can make use of, and those that its node can give it.
    pub threads: f64,
    pub node_room: f64,
    /// The share of its CPU that a neighbour leaves it.
    pub share: f64,
    pub memory: f64,
    pub blind: bool,
    pub actions: Vec<(Time, Action)>,
    pub events: Vec<String>,
    pub experiment: Option<Experiment>,
    pub writes: usize,
    made: u32,
}

pub fn service(more: Value) -> Value {
    let service = json!({"latency": "100ms", "percentile": 99, "latencyQuery": "latency", "rateQuery": "rate"});
    merged(json!({"mode": "Apply", "service": service}), more)
}

pub fn merged(mut base: Value, more: Value) -> Value {
    let Value::Object(fields) = more else { return more };
    for (name, value) in fields {
        base[&name] = merged(base[&name].take(), value);
    }
    base
}

pub fn cpu(amount: &str) -> Value {
    json!({"resources": {"requests": {"cpu": amount}, "limits": {"cpu": amount}}})
}

impl Story {
    pub fn new(spec: Value, replicas: u32, container: Value) -> Self {
        let spec =
            Target::of(&json!({"spec": merged(json!({"targetRef": {"name": "web"}}), spec)}))
                .spec
                .unwrap();
        let template = json!({"spec": {"containers": [merged(json!({"name": "app", "image": "web:1"}), container)]}});
        let own = json!({"replicas": replicas, "parallelism": replicas, "template": template});
        let workload = Workload::of(
            &json!({"spec": merged(own.clone(), json!({"jobTemplate": {"spec": own}}))}),
            &spec,
        )
        .unwrap();
        let now = Time::from_unix(1_800_000_000);
        Self {
            tender: Tender::new(None),
            seen: Seen {
                now,
                spec,
                workload,
                has_webhook: true,
                type_label: "type".into(),
                ..Seen::default()
            },
            load: 20.0,
            cost: 0.004,
            delay: 0.0,
            threads: 64.0,
            node_room: 64.0,
            share: 1.0,
            memory: 0.0,
            blind: false,
            actions: Vec::new(),
            events: Vec::new(),
            experiment: None,
            writes: 0,
            made: 0,
        }
    }

    pub fn status(&self) -> &Status {
        self.tender.status()
    }

    pub fn cpus(&self) -> Vec<f64> {
        self.seen.pods.iter().map(|pod| pod.has().cpu.request.unwrap()).collect()
    }

    pub fn cores(&self) -> f64 {
        self.cpus().iter().sum()
    }

    pub fn count(&self, reason: &str) -> usize {
        self.events.iter().filter(|event| event.starts_with(reason)).count()
    }

    pub fn evictions(&self) -> usize {
        self.actions.iter().filter(|(_, action)| matches!(action, Action::Evict(_))).count()
    }

    /// The 99th percentile of a queue with one server, on the smallest pod.
    pub fn latency(&self) -> f64 {
        let cores = self.cpus().into_iter().fold(self.threads, f64::min) * self.share;
        let spare = cores / self.cost - self.load / self.seen.pods.len() as f64;
        self.delay + if spare > 0.0 { (4.6 / spare).min(2.0) } else { 2.0 }
    }

    /// As the webhook would have it.
    pub fn add_pod(&mut self) {
        self.made += 1;
        let metadata = json!({"name": format!("web-{}", self.made), "uid": self.made.to_string(), "creationTimestamp": self.seen.now});
        let mut pod = json!({"metadata": metadata, "spec": self.seen.workload.template.spec});
        for step in self
            .status()
            .new_pods
            .iter()
            .flat_map(|new| mutation(&pod, new, "type"))
            .collect::<Vec<_>>()
        {
            if step["path"] == "/spec/containers/0" {
                pod["spec"]["containers"][0] = step["value"].clone();
            }
        }
        let pod = Pod::of(&pod, "app", &self.seen.spec.parameters).unwrap();
        let (node, started) = (Some("node".to_owned()), Some(self.seen.now));
        self.seen.pods.push(Pod { node, started, running: true, ready: true, ..pod });
    }

    /// Of a service. Returns the share of the time in which it kept 100 ms.
    pub fn serve(&mut self, minutes: i64) -> f64 {
        let ticks = minutes * 60 / TICK;
        let mut kept = 0;
        for _ in 0..ticks {
            let replicas = self.seen.workload.replicas as usize;
            self.seen.pods.truncate(replicas);
            (self.seen.pods.len()..replicas).for_each(|_| self.add_pod());
            let (latency, each) = (self.latency(), self.load * self.cost / replicas as f64);
            kept += i64::from(latency <= 0.1);
            self.seen.signals = match self.blind
                || self.seen.spec.service.as_ref().unwrap().latency_query.is_none()
            {
                true => Signals::default(),
                false => {
                    Signals { latency: Some(latency), rate: Some(self.load), ..Signals::default() }
                }
            };
            self.tick(each.min(self.threads));
        }
        kept as f64 / ticks as f64
    }

    /// Each pod would use so many cores.
    pub fn tick(&mut self, wanted: f64) {
        self.seen.now = self.seen.now + TICK;
        self.seen.signals.at = self.seen.now;
        let usage = |pod: &Pod| {
            let [cores, bytes] = [wanted.min(pod.has().cpu.request.unwrap()), self.memory]
                .map(|it| [("app".to_owned(), it)].into());
            (pod.name.clone(), Usage { at: self.seen.now, window: 15.0, cores, bytes })
        };
        self.seen.usage = self.seen.pods.iter().map(usage).collect();
        let outcome = self.tender.step(&self.seen);
        self.seen.finished.clear();
        self.writes += usize::from(outcome.status.is_some());
        self.experiment = outcome.experiment;
        self.seen.findings = outcome.findings.unwrap_or(self.seen.findings.clone());
        for notice in outcome.notices {
            println!("{} {}: {}", self.seen.now, notice.reason, notice.message);
            self.events.push(format!("{}: {}", notice.reason, notice.message));
        }
        let resizes = outcome.actions.iter().filter(|action| matches!(action, Action::Resize(..)));
        assert!(resizes.count() <= 1, "one pod at a time");
        outcome.actions.into_iter().for_each(|action| self.carry_out(action));
    }

    fn carry_out(&mut self, action: Action) {
        match &action {
            Action::Resize(pod, to) => {
                let pod = self.seen.pods.iter_mut().find(|own| own.uid == pod.uid).unwrap();
                (pod.written, pod.edited) = (to.written_into(&pod.written), true);
                (pod.actual, pod.resize) = match to.cpu.request > Some(self.node_room) {
                    true => (pod.actual, Resize::Failed("Node didn't have enough capacity".into())),
                    false => (Resources::of(&pod.written), Resize::Done),
                };
            }
            Action::Scale(replicas) => self.seen.workload.replicas = *replicas,
            Action::Evict(pod) => self.seen.pods.retain(|own| own.uid != pod.uid),
            Action::Clear(_) => (self.share, self.seen.best_effort_nodes) = (1.0, Vec::new()),
            Action::Shun(_) => {}
        }
        self.actions.push((self.seen.now, action));
    }
}
