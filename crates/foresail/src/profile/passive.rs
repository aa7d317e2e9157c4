//! `--prometheus`: Madu's regressions, with no load test.

use foresail_profile::{PodSize, Sample, regress, since_last_change};
use foresail_series::{MINUTE, spell_duration};
use foresail_source::prometheus::{
    Client, Error, HistoryRequest, PodHistory, PodPoint, PodRequest, Preset, Query, Secret,
    Workload, read_pod_history,
};

use super::{Measured, ProfileArgs, now};
use crate::failure::Failure;
use crate::input::prometheus::{failure, pairs};

const USUAL_WARM_UP: i64 = 2 * MINUTE;
const FEWEST_SAMPLES: usize = 5;

pub(super) async fn measure(args: &ProfileArgs, url: &Secret) -> Result<Measured, Failure> {
    let client = Client::new(args.connection.config(url.clone())?).map_err(failure)?;
    let history = read(args, &client).await?;
    let PodHistory { cpu_request, cpu_limit, memory_limit, mut warnings, .. } = history;
    let found = PodSize {
        cpu_cores: cpu_request,
        cpu_limit_cores: cpu_limit,
        memory_limit_bytes: memory_limit,
    };
    let pod = args.pod_size(found);
    if pod.cpu_cores.is_none() {
        return Err(Failure::bad_input(
            "the server does not say what CPU the pods request; give it with --cpu, such as 500m",
        ));
    }
    let sample = |point: &PodPoint| Sample {
        at: point.at,
        load: point.load,
        cpu_cores: point.cores,
        memory_bytes: point.bytes,
        latency_seconds: point.latency_seconds,
    };
    let all: Vec<Sample> = history.points.iter().map(sample).collect();
    let mut samples = &all[..];
    if let Some((since, change)) =
        since_last_change(&all, pod).filter(|s| s.0.len() >= FEWEST_SAMPLES)
    {
        samples = since;
        warnings.push(format!(
            "at about {} the same load began to take {:.2} times the CPU, so what came before is left out",
            change.at, change.ratio
        ));
    }
    if samples.len() < FEWEST_SAMPLES {
        return Err(Failure::BadInput(format!(
            "only {} samples have both the load and the CPU of a pod past its warm-up, and {FEWEST_SAMPLES} \
             are needed; wait, or shorten --warm-up",
            samples.len()
        )));
    }
    let usage = regress(samples, pod, args.latency).filter(|usage| usage.capacity().is_some());
    let usage = usage.ok_or_else(|| {
        Failure::failed(
            "the pods were too idle, or too throttled, to show what a request costs; try --deployment",
        )
    })?;
    if args.latency.is_some() && samples.iter().all(|sample| sample.latency_seconds.is_none()) {
        warnings.push(
            "no latency histogram was found, so --latency is not kept to; give --histogram".into(),
        );
    } else if let Some(bound) = args.latency
        && samples.iter().filter_map(|sample| sample.latency_seconds).all(|seen| seen > bound)
    {
        warnings.push(
            "the latency was over --latency at every load, which more pods will not cure".into(),
        );
    }
    let (mut facts, first) = (history.understood, samples[0].at);
    let length = spell_duration(samples[samples.len() - 1].at - first);
    facts.push(("period", format!("{length} from {first}, in {} samples", samples.len())));
    Ok(Measured { test: None, usage: Some(usage), facts, warnings })
}

async fn read(args: &ProfileArgs, client: &Client) -> Result<PodHistory, Failure> {
    let workload = Workload {
        name: args.workload.clone().unwrap_or_default(),
        namespace: args.namespace.clone(),
        labels: pairs("--label", '=', args.label.iter().map(String::as_str))?,
    };
    let ready = |preset: Preset| {
        let namespace = workload.namespace.clone().filter(|_| preset.needs_namespace());
        Query::Ready { preset, workload: Workload { namespace, ..workload.clone() }, window: None }
    };
    let queries = match (&args.query, args.preset.map(Preset::from)) {
        (Some(query), _) => vec![Query::Custom(query.clone())],
        (None, Some(Preset::Cpu)) => {
            return Err(Failure::bad_input("a profile needs requests to set the CPU against"));
        }
        (None, Some(preset)) => vec![ready(preset)],
        (None, None) => vec![ready(Preset::Istio), ready(Preset::Linkerd)],
    };
    let is_guess = queries.len() > 1;
    for query in queries {
        // The newest samples may not have arrived, and a rate that lacks them reads low.
        let end = args.end.unwrap_or_else(|| now() - MINUTE);
        let request = PodRequest {
            history: HistoryRequest { span: args.history, ..HistoryRequest::new(query, end) },
            workload: workload.clone(),
            container: args.container.clone(),
            warm_up: args.warm_up.unwrap_or(USUAL_WARM_UP),
            histogram: args.histogram.clone(),
            percentile: args.percentile,
        };
        match read_pod_history(client, &request).await {
            Err(Error::Empty { .. }) if is_guess => {}
            read => return read.map_err(failure),
        }
    }
    Err(Failure::bad_input(
        "neither Istio nor Linkerd counts this workload's requests. Give a query, such as:\n  \
         --query 'sum(rate(http_requests_total{app=\"web\"}[2m]))'",
    ))
}
