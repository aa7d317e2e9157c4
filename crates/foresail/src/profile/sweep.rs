//! `--url`, and what `--deployment` shares with it.

use std::path::Path;
use std::time::Duration;

use foresail_probe::{Fault, Pace, Protocol, Request, Sender, SweepError, SweepPlan, Trial, sweep};
use foresail_profile::{Bound, LoadTest, PodSize, Tool};
use foresail_source::prometheus::Secret;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::{Measured, ProfileArgs, now, terminal};
use crate::failure::Failure;
use crate::input::prometheus::pairs;
use crate::input::read_bytes;
use crate::output;

const USUAL_LATENCY: f64 = 0.5;
const USUAL_WARM_UP: i64 = 5;
const LARGEST_FILE: u64 = 1 << 20;

pub(super) async fn measure(args: &ProfileArgs, url: &str) -> Result<Measured, Failure> {
    let plan = plan(args, vec![url.to_owned()], args.pods.unwrap_or(1))?;
    let address = Sender::new(&plan.request).map_err(Failure::bad_input)?.address();
    let stop = Stop::listen()?;
    let most = plan.pace.highest_rate;
    output::note("sweeping", format_args!("{address}, with up to {most} requests a second"));
    let sweeps = vec![sweep(&plan, stop.asked(), tell).await?];
    let pod = args.pod_size(PodSize::default());
    Ok(Measured {
        test: Some(LoadTest { at: now(), tool: Tool::Foresail, pod, bound: plan.bound, sweeps }),
        facts: vec![("source", format!("a sweep of {address}"))],
        ..Measured::default()
    })
}

pub(super) fn plan(args: &ProfileArgs, urls: Vec<String>, pods: u32) -> Result<SweepPlan, Failure> {
    let read = |path: &Path| {
        read_bytes(path, LARGEST_FILE)
            .map_err(|cause| Failure::bad_input(format!("{}: {cause}", path.display())))
    };
    let given = args.body.as_ref().map(|body| body.expose().as_bytes().to_vec());
    let body = args.body_file.as_deref().map(read).transpose()?.or(given);
    let latency = args.latency.unwrap_or(USUAL_LATENCY);
    let usual_method = if body.is_some() { "POST" } else { "GET" };
    let request = Request {
        urls,
        method: args.method.as_deref().unwrap_or(usual_method).to_owned(),
        headers: pairs("--header", ':', args.connection.header.iter().map(Secret::expose))?,
        body: body.unwrap_or_default(),
        protocol: if args.http2 { Protocol::Http2 } else { Protocol::Http1 },
        new_connections: args.new_connections,
        authorities: args.connection.ca_file.as_deref().map(read).transpose()?,
        skip_verification: args.insecure,
        timeout: Duration::from_secs_f64(args.timeout.unwrap_or((4.0 * latency).max(2.0))),
    };
    let pace = Pace {
        first_rate: args.start_rate,
        growth: 2.0,
        highest_rate: args.max_rate,
        warm_up: Duration::from_secs(args.warm_up.unwrap_or(USUAL_WARM_UP).unsigned_abs()),
        step: Duration::from_secs_f64(args.step),
        longest: Duration::from_secs_f64(args.max_time),
    };
    let bound = Bound { latency_seconds: Some(latency), ..args.bound() };
    Ok(SweepPlan { request, bound, pace, pods })
}

pub(super) fn tell(Trial { step, fault, .. }: &Trial) {
    let fault = fault.as_ref().map(|fault| format!(" ({fault})")).unwrap_or_default();
    let (latency, verdict) = (terminal::latency(step), step.verdict.describe());
    output::note("step", format_args!("{:>7}/s  {latency:>9}  {verdict}{fault}", step.offered));
}

impl From<SweepError> for Failure {
    fn from(error: SweepError) -> Self {
        match &error {
            SweepError::Broken { fault: Fault::Connection(cause), .. }
                if cause.contains("certificate") =>
            {
                Self::Failed(format!("{error}\nGive its authority with --ca-file, or --insecure."))
            }
            SweepError::Broken { fault: Fault::Timeout, .. } => {
                Self::Failed(format!("{error}\nIf it is that slow, give a longer --latency."))
            }
            SweepError::Broken { .. } => Self::failed(error),
            SweepError::BadRequest(_) => Self::bad_input(error),
        }
    }
}

/// Ctrl-C, a closed terminal or `kill`. Once it listens, none of them ends the process.
pub(super) struct Stop(watch::Receiver<bool>);

impl Stop {
    pub fn listen() -> Result<Self, Failure> {
        let (ask, asked) = watch::channel(false);
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut signal, ask) = (signal(kind).map_err(Failure::failed)?, ask.clone());
            tokio::spawn(async move {
                signal.recv().await;
                ask.send_replace(true);
            });
        }
        Ok(Self(asked))
    }

    pub async fn asked(&self) {
        let _ = self.0.clone().wait_for(|asked| *asked).await;
    }
}
