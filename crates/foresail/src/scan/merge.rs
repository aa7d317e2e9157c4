//! Reads the JSON of earlier scans, from files or from the logs of a Job's pods.

use std::path::PathBuf;

use foresail_cluster::is_name;
use foresail_scan::{Finding, Scan};
use serde::Deserialize;

use crate::failure::Failure;
use crate::input::read_text;
use crate::output::JSON_VERSION;

const LARGEST_FILE: u64 = 256 << 20;

pub fn read(paths: &[PathBuf]) -> Result<Scan, Failure> {
    let mut parts = Vec::new();
    for path in paths {
        let scans = read_text(path, LARGEST_FILE).and_then(|text| scans_in(&text));
        parts.extend(
            scans.map_err(|cause| {
                Failure::bad_input(format!("--merge {}: {cause}", path.display()))
            })?,
        );
    }
    Scan::merge(parts).map_err(Failure::bad_input)
}

/// Lines between the documents are passed over: a log has the errors of attempts that failed.
fn scans_in(mut text: &str) -> Result<Vec<Scan>, String> {
    let mut scans = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        if first != '{' {
            text = text.split_once(['\n', '\r']).map_or("", |(_, rest)| rest);
            continue;
        }
        check_version(text)?;
        let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Scan>();
        let scan = documents.next().transpose();
        scans.extend(scan.map_err(|cause| format!("it is not the whole JSON of a scan: {cause}"))?);
        text = &text[documents.byte_offset()..];
    }
    if scans.is_empty() {
        return Err("it holds no scan; make one with foresail scan --json".to_owned());
    }
    scans.iter().flat_map(|scan| &scan.workloads).try_for_each(check_file_names)?;
    Ok(scans)
}

/// Before the rest is read, so that another version is refused as such, and not for its fields.
fn check_version(text: &str) -> Result<(), String> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    match Header::deserialize(&mut serde_json::Deserializer::from_str(text)) {
        Ok(Header { version }) if version != JSON_VERSION => Err(format!(
            "it is of version {version}, and this program reads version {JSON_VERSION}"
        )),
        _ => Ok(()),
    }
}

fn check_file_names(finding: &Finding) -> Result<(), String> {
    let paths = finding.manifests.keys().map(|file| [&finding.namespace, &finding.hpa, file]);
    let odd = paths.flatten().find(|name| !is_name(name));
    odd.map_or(Ok(()), |name| Err(format!("{name:?} is not a name that a scan gives")))
}
