//! Load for a copy, from a thread of its own, so that it neither delays nor is delayed by the rest.

use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::time::Duration;

use foresail_cluster::{CopyError, Member};
use foresail_probe::{Pace, Request, Sender, SweepPlan, Trial, send, sweep, times};
use foresail_profile::{Bound, Verdict};
use tokio::net::TcpStream;
use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, timeout};

use crate::resource::{Run, Spec};

/// A first guess, in requests a second for each core.
const USUAL_RATE: f64 = 100.0;
const HIGHEST_RATE: f64 = 20_000.0;
/// A bound that is broken at this rate is taken to be broken at any.
const LOWEST_RATE: f64 = 2.0;
/// The sweep is ended once a good rate and a bad one are this close.
const RESOLUTION: f64 = 1.07;
/// A pod with no readiness probe is called ready before it listens.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Load {
    plan: SweepPlan,
    addresses: Vec<SocketAddr>,
}

impl Load {
    pub fn new(spec: &Spec, members: &[Member], run: &Run) -> Result<Self, CopyError> {
        let service =
            spec.service.as_ref().and_then(|service| Some((service, service.http.as_ref()?)));
        let (service, http) =
            service.ok_or(CopyError::Refused("service.http is not given".to_owned()))?;
        if !members.iter().all(Member::is_near) {
            return Err(CopyError::Refused(
                "the operator must run in the cluster to send load to a copy".to_owned(),
            ));
        }
        let addresses: Vec<_> =
            members.iter().map(|member| SocketAddr::new(member.address, http.port)).collect();
        let patience = Duration::from_secs_f64((4.0 * service.latency.0).clamp(1.0, 30.0));
        let urls =
            addresses.iter().map(|address| format!("http://{address}{}", http.path)).collect();
        let guess = USUAL_RATE * run.cpu.0 * f64::from(run.pods);
        let (first_rate, growth) =
            if run.rate > 0.0 { (0.7 * run.rate, 1.3) } else { (guess, 2.0) };
        let pace = Pace {
            first_rate: first_rate.max(LOWEST_RATE),
            growth,
            highest_rate: HIGHEST_RATE,
            warm_up: Duration::from_secs(3),
            step: Duration::from_secs(3),
            longest: Duration::from_secs(60),
        };
        let bound = Bound {
            latency_seconds: Some(service.latency.0),
            percentile: service.percentile,
            ..Bound::default()
        };
        let request = Request { urls, ..Request::get("", patience) };
        Ok(Self { plan: SweepPlan { request, bound, pace, pods: run.pods }, addresses })
    }

    /// The highest rate within the bound, or zero.
    pub async fn capacity(&self) -> Result<f64, CopyError> {
        self.apart(async |plan| {
            let (enough, mut good, mut bad) = (Notify::new(), 0.0_f64, Vec::new());
            let progress = |Trial { step, .. }: &Trial| {
                match step.verdict {
                    Verdict::Within => good = good.max(step.offered),
                    _ => bad.push(step.offered),
                }
                let near = bad
                    .iter()
                    .filter(|&&bad| bad > good && bad <= (RESOLUTION * good).max(LOWEST_RATE));
                if near.count() >= 2 {
                    enough.notify_one();
                }
            };
            sweep(&plan, enough.notified(), progress)
                .await
                .map(|sweep| sweep.capacity)
                .map_err(|cause| cause.to_string())
        })
        .await
    }

    /// A little under what the copy is expected to serve.
    pub async fn steady(&self, length: Duration) -> Result<(), CopyError> {
        self.apart(async move |plan| {
            let sender = Sender::new(&plan.request).map_err(|cause| cause.to_string())?;
            let rate = plan.pace.first_rate * plan.pace.growth;
            send(&sender, times(length, |_| rate), |_| ControlFlow::Continue(())).await;
            Ok(())
        })
        .await
    }

    /// Dropping the future ends the work.
    async fn apart<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(SweepPlan) -> Result<T, String> + Send + 'static,
    ) -> Result<T, CopyError> {
        let listening = async {
            for address in &self.addresses {
                while TcpStream::connect(address).await.is_err() {
                    sleep(Duration::from_millis(500)).await;
                }
            }
        };
        let deaf = |_| {
            CopyError::Broken("the copy takes no connection on service.http.port; a NetworkPolicy may be in the way".to_owned())
        };
        timeout(LONGEST_WAIT, listening).await.map_err(deaf)?;
        let (plan, (_stay, left)) = (self.plan.clone(), oneshot::channel::<()>());
        let done = tokio::task::spawn_blocking(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.map_err(|cause| cause.to_string())?.block_on(async {
                tokio::select! {
                    done = work(plan) => done,
                    _ = left => Err(String::new()),
                }
            })
        });
        done.await.unwrap_or_else(|cause| Err(cause.to_string())).map_err(CopyError::Broken)
    }
}
