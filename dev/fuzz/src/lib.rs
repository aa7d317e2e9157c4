//! Our parsers, each with a folder in `seeds`. An input that once broke one is kept there too.

use std::hint::black_box;

use foresail_cluster::{Autoscaler, Scaler, Selector, ServiceAddress, TargetRef, WorkloadProfile};
use foresail_operator::control::Record;
use foresail_scale::Window;
use foresail_scan::Shard;
use foresail_series::Time;
use foresail_service::Manifest;
use foresail_sizer::resource::{Findings, Latency, Target};
use foresail_source::file::{self, load_test, measurements};
use serde_json::Value;

/// Says whether it took the input.
pub type Parser = fn(&[u8]) -> bool;

pub const PARSERS: [(&str, Parser); 6] = [
    ("history", history),
    ("measurements", |bytes| took(measurements::read_from(bytes, &Default::default()))),
    ("load-test", |bytes| took(load_test::read_from(bytes, 99.0))),
    ("hpa", |bytes| took(Manifest::parse(&String::from_utf8_lossy(bytes), None))),
    ("resource", resource),
    ("words", words),
];

/// A refusal must say something.
fn took<T>(result: Result<T, impl ToString>) -> bool {
    black_box(result).map_err(|cause| assert_ne!(cause.to_string(), "")).is_ok()
}

fn history(bytes: &[u8]) -> bool {
    let input = file::read_from(bytes, "input", &Default::default());
    for trace in input.iter().flat_map(|input| &input.traces) {
        assert!(trace.series.rates().flatten().all(|rate| rate.is_finite() && rate >= 0.0));
    }
    took(input)
}

fn resource(bytes: &[u8]) -> bool {
    let Ok(object) = serde_json::from_slice::<Value>(bytes) else { return false };
    match object["kind"].as_str().unwrap_or_default() {
        "PredictiveScaler" => took(Scaler::of(&object).spec),
        "PerformanceTarget" => took(Target::of(&object).spec.map(|spec| spec.combinations())),
        "WorkloadProfile" => {
            let plan = WorkloadProfile::of(&object).map(|profile| profile.whole().plan());
            took(Findings::of(&object)) & took(plan)
        }
        "ScalerRecord" => {
            let web = TargetRef {
                api_version: "apps/v1".to_owned(),
                kind: "Deployment".to_owned(),
                name: "web".to_owned(),
            };
            !Record::read(Some(&object), &web).journal.is_empty()
        }
        _ => {
            let hpa = Autoscaler::of(&object);
            let now = Time::from_unix(1_700_000_000);
            took(hpa.mark().map(|mark| mark.map(|mark| hpa.release(&mark, now).patch())))
        }
    }
}

/// What a flag or a field of a resource may hold.
fn words(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let taken = [
        took(text.parse::<Selector>()),
        text.parse::<ServiceAddress>().is_ok(),
        took(text.parse::<Shard>()),
        took(text.parse::<Time>().map(|time| time.to_string())),
        took(text.parse::<Window>().map(|window| window.to_string())),
        took(Latency::try_from(Value::from(&*text)).map(|latency| latency.to_string())),
        foresail_cluster::cores(&text).inspect(|cores| assert!(cores.is_finite())).is_some(),
        foresail_cluster::bytes(&text).inspect(|bytes| assert!(bytes.is_finite())).is_some(),
    ];
    taken.contains(&true)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn each_seed_is_taken_unless_it_is_named_refused() {
        for (name, parser) in PARSERS {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
            for seed in folder.read_dir().unwrap().flatten() {
                let is_bad = seed.file_name().to_string_lossy().starts_with("refused");
                assert_eq!(parser(&std::fs::read(seed.path()).unwrap()), !is_bad, "{seed:?}");
            }
        }
    }
}
