//! `--deployment`: HPA+'s procedure, on a temporary copy.

use std::net::SocketAddr;
use std::time::Duration;

use foresail_backtest::figures::counted;
use foresail_cluster::{
    Blueprint, Cluster, CopyError, Key, LEASE, Member, Usage, WorkloadCopy, installed_image,
};
use foresail_probe::{Sender, SweepPlan, Trial};
use foresail_profile::{Ending, LoadTest, Sample, Sweep, Tool, regress};

use super::sweep::{self, Stop};
use super::{Measured, ProfileArgs, generator, now};
use crate::failure::Failure;
use crate::output;

const USUAL_PODS: u32 = 4;
const MOST_PODS: u32 = 64;
const METRICS_POLL: Duration = Duration::from_secs(5);
const FEWEST_SAMPLES: usize = 3;

struct Procedure<'a> {
    args: &'a ProfileArgs,
    cluster: &'a Cluster,
    copy: &'a WorkloadCopy,
    container: &'a str,
    port: u16,
    plan: SweepPlan,
    sweeps: Vec<Sweep>,
    /// Of the sweep that is running.
    trials: Vec<Trial>,
    samples: Vec<Sample>,
}

pub(super) async fn measure(args: &ProfileArgs, name: &str) -> Result<Measured, Failure> {
    if args.pods > Some(MOST_PODS) {
        return Err(Failure::BadInput(format!("a copy has at most {MOST_PODS} pods")));
    }
    // Bad flags are found before anything is made.
    let plan = sweep::plan(args, vec![url(args, SocketAddr::from(([127, 0, 0, 1], 80)))], 1)?;
    Sender::new(&plan.request).map_err(Failure::bad_input)?;
    let cluster = Cluster::connect(args.context.clone()).await?;
    let key = Key::new(args.namespace.as_deref().unwrap_or(cluster.default_namespace()), name);
    let blueprint = Blueprint::read(&cluster, &key, args.port).await?;
    let no_port = || Failure::BadInput(format!("{key} declares no port; give one with --port"));
    let port = blueprint.port.ok_or_else(no_port)?;

    let stop = Stop::listen()?;
    let copy = WorkloadCopy::create(&cluster, &blueprint).await?;
    let job = copy.key();
    output::note(
        "copy",
        format_args!("the Job {job}, which calls the same dependencies as {name}"),
    );
    let mut procedure = Procedure {
        args,
        cluster: &cluster,
        copy: &copy,
        container: &blueprint.container,
        port,
        plan,
        sweeps: Vec::new(),
        trials: Vec::new(),
        samples: Vec::new(),
    };
    let ended = tokio::select! {
        ended = procedure.run() => Some(ended),
        lost = copy.keep_alive() => Some(Err(lost.into())),
        () = stop.asked() => None,
    };
    let Procedure { plan, mut sweeps, trials, mut samples, .. } = procedure;
    match copy.remove().await {
        Ok(()) => output::note("copy", "removed"),
        Err(cause) => output::warn(format_args!(
            "the Job {job} was not removed, and will expire within {} s: {cause}",
            LEASE.as_secs()
        )),
    }

    let mut warnings = Vec::new();
    match ended {
        Some(Err(failure)) if sweeps.is_empty() => return Err(failure),
        Some(Err(failure)) => warnings.push(format!("no more pods were tried: {failure}")),
        Some(Ok(())) => {}
        None => {
            let steps = trials.into_iter().map(|trial| trial.step).collect();
            sweeps.push(Sweep::of(sweeps.len() as u32 + 1, steps, Ending::Interrupted));
        }
    }
    let pod = args.pod_size(blueprint.size);
    samples.sort_by_key(|sample| sample.at);
    let usage = regress(&samples, pod, None).filter(|usage| usage.samples.len() >= FEWEST_SAMPLES);
    if usage.is_none() && pod.cpu_limit_cores != pod.cpu_cores {
        warnings.push(
            "the pods could use more CPU than they request, and the resource metrics API did not say \
             how much; --prometheus can add that"
                .to_owned(),
        );
    }
    Ok(Measured {
        test: Some(LoadTest { at: now(), tool: Tool::Foresail, pod, bound: plan.bound, sweeps }),
        usage,
        facts: vec![("source", format!("sweeps of a copy of {key}, on port {port}"))],
        warnings,
    })
}

fn url(args: &ProfileArgs, address: SocketAddr) -> String {
    let path = args.path.as_ref().map_or("", |path| path.expose().trim_start_matches('/'));
    format!("{}://{address}/{path}", if args.https { "https" } else { "http" })
}

impl Procedure<'_> {
    async fn run(&mut self) -> Result<(), Failure> {
        let patience = Duration::from_secs_f64(self.args.start_timeout);
        for pods in 1..=self.args.pods.unwrap_or(USUAL_PODS) {
            let members = self.copy.scale(pods, patience).await?;
            let image = self.generator_image(&members[0]).await?;
            let from =
                image.as_ref().map_or("here".to_owned(), |image| format!("a pod of {image}"));
            output::note(
                "sweeping",
                format_args!("{}, from {from}", counted(pods as usize, "pod")),
            );
            let sweep = self.sweep(&members, image.as_deref()).await?;
            // The next one starts a little under what one more pod should serve.
            self.plan.pace.first_rate =
                0.8 * sweep.capacity * f64::from(pods + 1) / f64::from(pods);
            self.plan.pace.growth = 1.25;
            let is_whole = sweep.ending == Ending::Service && sweep.capacity > 0.0;
            self.sweeps.push(sweep);
            if !is_whole {
                break;
            }
        }
        Ok(())
    }

    /// `None` if the load can go from here.
    async fn generator_image(&self, member: &Member) -> Result<Option<String>, Failure> {
        if self.args.generator_image.is_some() || self.args.direct || member.is_near() {
            return Ok(self.args.generator_image.clone());
        }
        installed_image(self.cluster).await.map(Some).ok_or_else(|| {
            Failure::bad_input(
                "this machine is outside the cluster, and no operator was found whose image could \
                 send the load. Give one of:\n  \
                 --generator-image IMAGE   an image of Foresail that the cluster can pull\n  \
                 --direct                  if this machine does reach pods by their addresses",
            )
        })
    }

    async fn sweep(&mut self, members: &[Member], image: Option<&str>) -> Result<Sweep, Failure> {
        let address = |member: &Member| url(self.args, SocketAddr::new(member.address, self.port));
        self.plan.request.urls = members.iter().map(address).collect();
        self.plan.pods = members.len() as u32;
        let (copy, plan, mut readings) = (self.copy, &self.plan, Vec::new());
        let progress = |trial: &Trial| {
            sweep::tell(trial);
            self.trials.push(trial.clone());
        };
        let load = async {
            match image {
                Some(image) => generator::delegate(copy, image, plan, progress).await,
                None => Ok(foresail_probe::sweep(plan, std::future::pending(), progress).await?),
            }
        };
        let sweep = tokio::select! {
            sweep = load => sweep?,
            gone = copy.watch(members) => return Err(gone.into()),
            never = read_usage(copy, &mut readings) => match never {},
        };
        let trials = std::mem::take(&mut self.trials);
        let sample = |usage| sample(usage, self.container, &trials, sweep.pods);
        self.samples.extend(readings.iter().filter_map(sample));
        Ok(sweep)
    }
}

async fn read_usage(copy: &WorkloadCopy, readings: &mut Vec<Usage>) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(METRICS_POLL).await;
        for usage in copy.usage().await.unwrap_or_default() {
            if !readings.contains(&usage) {
                readings.push(usage);
            }
        }
    }
}

/// A reading spans several steps, but CPU is linear in the load, so their means lie on the same line.
fn sample(usage: &Usage, container: &str, trials: &[Trial], pods: u32) -> Option<Sample> {
    let end = usage.at.unix() as f64;
    let start = end - usage.window;
    let requests = |trial: &Trial| {
        let (from, to) = trial.period;
        trial.requests as f64 * (to.min(end) - from.max(start)).max(0.0) / (to - from)
    };
    (start >= trials.first()?.period.0 && end <= trials.last()?.period.1).then_some(Sample {
        at: usage.at,
        load: trials.iter().map(requests).sum::<f64>() / usage.window / f64::from(pods),
        cpu_cores: *usage.cores.get(container)?,
        memory_bytes: usage.bytes.get(container).copied(),
        latency_seconds: None,
    })
}

impl From<CopyError> for Failure {
    fn from(error: CopyError) -> Self {
        match error {
            CopyError::Refused(cause) => Self::BadInput(cause),
            CopyError::Broken(cause) => Self::Failed(cause),
            CopyError::Cluster(cause) => cause.into(),
        }
    }
}
