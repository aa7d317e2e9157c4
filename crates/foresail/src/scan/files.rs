//! The page, the CSV and the folder of manifests.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foresail_report::scan_page;
use foresail_scan::{ContainerAdvice, Finding, Scan};

use super::ScanArgs;
use crate::failure::Failure;
use crate::output::{self, OutputFile};

pub struct Files<'a> {
    args: &'a ScanArgs,
    report: Option<OutputFile>,
    csv: Option<OutputFile>,
}

impl<'a> Files<'a> {
    /// Fails before the scan if its results could not be kept.
    pub fn claim(args: &'a ScanArgs) -> Result<Self, Failure> {
        if let Some(folder) = &args.manifests {
            // The user may have edited what an earlier scan wrote, and old advice would mislead.
            let is_empty = fs::create_dir_all(folder)
                .and_then(|()| fs::read_dir(folder))
                .map(|mut it| it.next().is_none());
            let cause = match is_empty {
                Ok(true) => OutputFile::claim(&folder.join("scan"), &[]).map(|_| None)?,
                Ok(false) => Some("it is not empty".to_owned()),
                Err(cause) => Some(cause.to_string()),
            };
            if let Some(cause) = cause {
                return Err(Failure::bad_input(format!(
                    "--manifests {}: {cause}",
                    folder.display()
                )));
            }
        }
        let mut in_use: Vec<&Path> = args.merge.iter().map(PathBuf::as_path).collect();
        let report =
            args.report.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
        in_use.extend(args.report.as_deref());
        let csv = args.csv.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
        Ok(Self { args, report, csv })
    }

    pub fn write(&self, scan: &Scan) -> Result<(), Failure> {
        if let Some(file) = &self.report {
            file.write(|writer| writer.write_all(scan_page(scan).as_bytes()))?;
        }
        if let Some(file) = &self.csv {
            file.write(|writer| write_csv(scan, writer))?;
        }
        if let Some(folder) = &self.args.manifests {
            write_manifests(scan, folder)?;
        }
        let ScanArgs { report, csv, manifests, quiet, .. } = self.args;
        for (kind, path) in [("report", report), ("csv", csv), ("manifests", manifests)] {
            if let Some(path) = path.as_ref().filter(|_| !quiet) {
                output::note(kind, format_args!("written to {}", path.display()));
            }
        }
        Ok(())
    }
}

fn write_manifests(scan: &Scan, root: &Path) -> Result<(), Failure> {
    let write = |folder: &Path, name: &str, text: &str| {
        fs::create_dir_all(folder).map_err(|cause| {
            Failure::failed(format!("cannot make {}: {cause}", folder.display()))
        })?;
        OutputFile::claim(&folder.join(name), &[])?
            .write(|writer| writer.write_all(text.as_bytes()))
    };
    for finding in &scan.workloads {
        let folder = root.join(&finding.namespace).join(&finding.hpa);
        finding.manifests.iter().try_for_each(|(name, text)| write(&folder, name, text))?;
    }
    scan.sync_rules().iter().try_for_each(|(name, text)| write(root, name, text))
}

fn write_csv(scan: &Scan, writer: &mut dyn Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(writer);
    let blank = Finding::bare([""; 4], foresail_scan::Advice::Failed, String::new());
    csv.write_record(cells(&blank).map(|(heading, _)| heading))?;
    for finding in &scan.workloads {
        csv.write_record(cells(finding).map(|(_, cell)| cell))?;
    }
    csv.flush()
}

fn cells(finding: &Finding) -> [(&'static str, String); 18] {
    let (scaling, requests) = (finding.scaling.as_ref(), finding.requests.as_ref());
    let number = |value: Option<f64>| {
        value.map_or(String::new(), |it| ((it * 1e6).round() / 1e6 + 0.0).to_string())
    };
    let pod = |request: fn(&ContainerAdvice) -> Option<f64>| {
        number(
            requests.and_then(|it| it.containers.iter().filter_map(request).reduce(|a, b| a + b)),
        )
    };
    let advice = serde_json::json!(finding.advice);
    let notes = [std::slice::from_ref(&finding.reason), &finding.notes].concat();
    [
        ("namespace", text(&finding.namespace)),
        ("kind", text(&finding.kind)),
        ("name", text(&finding.name)),
        ("advice", text(advice.as_str().unwrap_or_default())),
        ("money_today", number(scaling.map(|it| it.money_today))),
        ("money_saved", number(Some(finding.money_saved))),
        ("shortfall_today", number(finding.shortfall.map(|it| it.today))),
        ("shortfall_advised", number(finding.shortfall.map(|it| it.advised))),
        (
            "shortfall_avoided_cpu_seconds",
            number(finding.shortfall.map(|it| it.avoided_cpu_seconds)),
        ),
        ("predictability", number(scaling.and_then(|it| it.predictability))),
        ("hpa_today", text(scaling.map_or("", |it| &it.hpa_today))),
        ("hpa_advised", text(scaling.map_or("", |it| &it.hpa_advised))),
        ("cpu_request", pod(|it| it.cpu.today.request)),
        ("cpu_request_advised", pod(|it| it.cpu.advised.request)),
        ("memory_request", pod(|it| it.memory.today.request)),
        ("memory_request_advised", pod(|it| it.memory.advised.request)),
        (
            "hpa_target_with_requests",
            text(&requests.map(|it| it.spell_targets()).unwrap_or_default()),
        ),
        ("notes", text(&notes.join(" "))),
    ]
}

/// Keeps a spreadsheet from taking it for a formula.
fn text(cell: &str) -> String {
    let lead = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{lead}{cell}")
}
