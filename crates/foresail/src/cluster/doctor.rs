//! `foresail doctor`

use clap::Args;
use foresail_cluster::{Cluster, Error, Kind, LEASE_LABEL, Meta, PAUSE_MAP, Scaler};
use foresail_operator::{Prometheus, find_demand};
use foresail_series::{DAY, HOUR, MINUTE, Time, WEEK, spell_duration};
use foresail_source::prometheus::{HistoryRequest, Query, read_history};
use serde::Serialize;
use serde_json::{Value, json};

use super::status::troubles;
use super::{ClusterArgs, ServerArgs, scalers};
use crate::failure::Failure;
use crate::output::{self, paragraph};

/// What an operator does wherever it works, as a kind, a subresource and verbs.
const NEEDS: [(Kind, &str, &[&str]); 11] = [
    (Kind::SCALER, "", &["get", "list", "watch"]),
    (Kind::SCALER, "status", &["patch"]),
    (Kind::RECORD, "", &["get", "create", "patch"]),
    (Kind::PROFILE, "", &["list", "watch", "create", "patch"]),
    (Kind::HPA, "", &["list", "watch", "patch"]),
    (Kind { api_version: "apps/v1", plural: "deployments" }, "scale", &["get", "patch"]),
    (Kind { api_version: "apps/v1", plural: "deployments" }, "", &["list", "watch"]),
    (Kind::POD, "", &["list"]),
    (Kind::POD_METRICS, "", &["list"]),
    (Kind::EVENT, "", &["create"]),
    (Kind::CONFIG_MAP, "", &["list", "watch"]),
];

#[derive(Args, Debug)]
pub struct DoctorArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    server: ServerArgs,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Grade {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    subject: String,
    grade: Grade,
    finding: String,
}

/// An error is a failed check.
type Finding = Result<(Grade, String), String>;

pub fn run(args: &DoctorArgs) -> Result<(), Failure> {
    let prometheus = args.server.prometheus()?;
    let checks = args
        .cluster
        .with(async |cluster, namespace| examine(cluster, namespace, prometheus.as_ref()).await)?;
    let line = |check: &Check| {
        let grade = match check.grade {
            Grade::Ok => "ok",
            Grade::Warning => "warning",
            Grade::Failed => "FAILED",
        };
        paragraph(&format!("{grade:8} {:17} ", check.subject), &check.finding)
    };
    match args.json {
        true => output::print_json(&json!({"checks": checks}))?,
        false => output::print(&checks.iter().map(line).collect::<String>())?,
    }
    match checks.iter().filter(|check| check.grade == Grade::Failed).count() {
        0 => Ok(()),
        failed => Err(Failure::Failed(format!("{failed} of {} checks failed", checks.len()))),
    }
}

async fn examine(
    cluster: &Cluster,
    namespace: &str,
    prometheus: Option<&Prometheus>,
) -> Result<Vec<Check>, Failure> {
    let now = Time::from(jiff::Timestamp::now());
    let version: Value = cluster.get("/version").await?;
    let mut checks = Vec::new();
    let mut note = |subject: &str, finding: Finding| {
        let (grade, finding) = finding.unwrap_or_else(|cause| (Grade::Failed, cause));
        checks.push(Check { subject: subject.to_owned(), grade, finding });
    };
    note(
        "cluster",
        Ok((Grade::Ok, format!("Kubernetes {}", version["gitVersion"].as_str().unwrap_or("?")))),
    );
    note("access", access(cluster, namespace).await);
    note("operator", operators(cluster, now).await);
    note("resource metrics", resource_metrics(cluster).await);
    note("Prometheus", retention(prometheus, now).await);
    match scalers(cluster, Some(namespace)).await {
        Ok(scalers) => {
            note(
                "scalers",
                Ok((Grade::Ok, format!("{} in the namespace {namespace}", scalers.len()))),
            );
            for scaler in &scalers {
                note(&scaler.meta.name, demand(scaler, prometheus, now).await);
            }
        }
        Err(cause) => note("scalers", Err(cause.to_string())),
    }
    Ok(checks)
}

async fn access(cluster: &Cluster, namespace: &str) -> Finding {
    let mut lacking = Vec::new();
    for (kind, subresource, verbs) in NEEDS {
        for verb in verbs {
            let attributes = json!({
                "namespace": namespace,
                "group": kind.group(),
                "resource": kind.plural,
                "subresource": subresource,
                "name": if kind == Kind::CONFIG_MAP { PAUSE_MAP } else { "" },
                "verb": verb,
            });
            let review = json!({"spec": {"resourceAttributes": attributes}});
            let answer = cluster
                .create("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", &review)
                .await;
            if answer.map_err(|cause| cause.to_string())?["status"]["allowed"] != true {
                let resource = format!("{}.{}", kind.plural, kind.group());
                lacking.push(
                    format!("{verb} {} {subresource}", resource.trim_end_matches('.'))
                        .trim_end()
                        .to_owned(),
                );
            }
        }
    }
    match lacking.is_empty() {
        true => {
            Ok((Grade::Ok, format!("this account may do all that an operator does in {namespace}")))
        }
        false => Err(format!("in {namespace}, this account may not: {}", lacking.join(", "))),
    }
}

async fn operators(cluster: &Cluster, now: Time) -> Finding {
    let leases = match cluster.list(Kind::LEASE, None, LEASE_LABEL).await {
        Err(Error::Refused(_)) => {
            return Ok((Grade::Warning, "not checked: this account may not list Leases".into()));
        }
        listed => listed.map_err(|cause| cause.to_string())?,
    };
    let is_held = |lease: &Value| {
        let renewed =
            lease["spec"]["renewTime"].as_str().and_then(|time| time.parse::<Time>().ok());
        lease["spec"]["holderIdentity"] != ""
            && renewed.is_some_and(|renewed| now - renewed < MINUTE)
    };
    let names = |held: bool| {
        let leases = leases.iter().filter(|lease| is_held(lease) == held);
        leases.map(|lease| Meta::of(lease).key().to_string()).collect::<Vec<_>>().join(", ")
    };
    match (names(true), names(false)) {
        (_, idle) if !idle.is_empty() => Err(format!("nobody holds the Lease {idle}")),
        (held, _) if held.is_empty() => Ok((Grade::Warning, "none is installed".into())),
        (held, _) => Ok((Grade::Ok, format!("leading: {held}"))),
    }
}

async fn resource_metrics(cluster: &Cluster) -> Finding {
    match cluster.get::<Value>(&format!("/apis/{}", Kind::POD_METRICS.api_version)).await {
        Ok(_) => Ok((Grade::Ok, "the API answers".into())),
        Err(cause) => Err(format!("{cause}; CPU cannot be read without metrics-server")),
    }
}

async fn retention(prometheus: Option<&Prometheus>, now: Time) -> Finding {
    let Some(Prometheus { client, .. }) = prometheus else {
        return Ok((
            Grade::Warning,
            "not checked: give --prometheus if the operator has one".into(),
        ));
    };
    // A young server has nothing on the hour.
    for (span, step) in [(2 * WEEK, HOUR), (HOUR, 15)] {
        let request = HistoryRequest {
            span,
            step: Some(step),
            ..HistoryRequest::new(Query::Custom("count(up)".into()), now)
        };
        match read_history(client, &request, |_, _| {}).await {
            Ok(history) => {
                let kept =
                    history.input.traces.first().map_or(0, |trace| now - trace.series.start());
                let finding =
                    format!("{} has {} of history", client.server(), spell_duration(kept));
                return Ok(match kept > 2 * WEEK - DAY {
                    true => (Grade::Ok, finding),
                    false => (Grade::Warning, finding + "; a weekly rhythm needs 14 d"),
                });
            }
            Err(foresail_source::prometheus::Error::Empty { .. }) => {}
            Err(cause) => return Err(cause.to_string()),
        }
    }
    Ok((
        Grade::Warning,
        format!("{} answers, but has no `up` series to tell its retention by", client.server()),
    ))
}

async fn demand(scaler: &Scaler, prometheus: Option<&Prometheus>, now: Time) -> Finding {
    let spec = scaler.spec.as_ref().map_err(Clone::clone)?;
    let (mut doubts, mut history) = (troubles(scaler), String::new());
    if prometheus.is_some() && spec.demand.query.is_some() {
        let found = find_demand(prometheus, now, &scaler.meta.namespace, spec, None).await?;
        doubts.extend(found.warnings);
        match found.past {
            Some(past) => {
                history = format!(", with {} of history", spell_duration(past.end() - past.start()))
            }
            None => doubts.push("its query has no history".to_owned()),
        }
    }
    let source = scaler.status.as_ref().map_or("", |status| &status.source);
    Ok(if doubts.is_empty() {
        (Grade::Ok, format!("reads {source}{history}"))
    } else {
        (Grade::Warning, doubts.join("; "))
    })
}
