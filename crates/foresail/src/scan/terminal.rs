//! A scan as tables: rows as they come on stderr, and the ranking on stdout.

use std::io::{Write, stderr};

use foresail_backtest::figures::counted;
use foresail_scan::{Finding, Prices, Scan};

use crate::output::Align::{self, Left, Right};
use crate::output::{facts, paragraph, printable, table};

const COLUMNS: [(&str, Align); 5] = [
    ("workload", Left),
    ("advice", Left),
    ("saves a month", Right),
    ("shortfall", Right),
    ("predictable", Right),
];
/// How many workloads a shared note names.
const NAMED: usize = 3;

fn row(finding: &Finding, prices: &Prices) -> [String; 5] {
    [
        finding.title(),
        finding.spell_advice(),
        if finding.has_advice() { prices.spell(finding.money_saved) } else { String::new() },
        finding.spell_shortfall(),
        finding.spell_predictability(),
    ]
}

pub struct LiveTable<'a> {
    shown: usize,
    total: usize,
    name_width: usize,
    prices: &'a Prices,
}

impl<'a> LiveTable<'a> {
    pub fn new(total: usize, name_width: usize, prices: &'a Prices) -> Self {
        Self { shown: 0, total, name_width: name_width.max(COLUMNS[0].0.len()), prices }
    }

    pub fn show(&mut self, finding: &Finding) {
        if self.shown == 0 {
            self.line("", COLUMNS.map(|(title, _)| title.to_owned()));
        }
        self.shown += 1;
        self.line(&format!("{}/{}", self.shown, self.total), row(finding, self.prices));
    }

    fn line(&self, count: &str, [name, advice, money, shortfall, predictable]: [String; 5]) {
        let (count_width, name_width) = (2 * self.total.to_string().len() + 1, self.name_width);
        let line = format!(
            "{count:>count_width$}  {name:name_width$}  {advice:24}  {money:>13}  {shortfall:>17}  {predictable:>11}"
        );
        // There is nowhere left to say that stderr is broken.
        let _ = writeln!(stderr(), "{}", printable(line.trim_end()));
    }
}

pub fn tables(scan: &Scan, has_manifests: bool) -> String {
    let prices = &scan.settings.prices;
    let mut text = format!(
        "Scan of {}\n\n{}",
        counted(scan.workloads.len(), "workload"),
        facts(&scan.facts())
    );
    if scan.workloads.is_empty() {
        return text;
    }
    let rows: Vec<_> = scan.workloads.iter().map(|finding| row(finding, prices).to_vec()).collect();
    text += &format!("\n{}", table(&COLUMNS, &rows));
    text += &retunings(scan);
    text += &requests(scan);
    let remarks = scan.remarks();
    if !remarks.is_empty() {
        text += "\nNotes\n\n";
    }
    for (remark, titles) in remarks {
        let more = titles.len().checked_sub(NAMED).filter(|more| *more > 0);
        let more = more.map_or(String::new(), |more| format!(" and {more} more"));
        text += &paragraph(
            "  - ",
            &format!("{}{more}: {remark}", titles[..titles.len().min(NAMED)].join(", ")),
        );
    }
    text += &format!("\n{}", paragraph("", &scan.headline()));
    let mut key = "Shortfall is the share of the CPU wanted that pods did not have, today and with the advice. \
                   Predictable is one less the forecast's error. An HPA is retuned with hindsight, which \
                   flatters it. Money is saved only if nodes go too."
        .to_owned();
    if !has_manifests && scan.workloads.iter().any(|finding| !finding.manifests.is_empty()) {
        key += " --manifests FOLDER writes the changes, and --report FILE.html a page.";
    }
    text + &paragraph("", &key)
}

fn retunings(scan: &Scan) -> String {
    let row = |finding: &Finding| {
        let scaling = finding.scaling.as_ref().filter(|_| finding.changes_scaling())?;
        Some(vec![finding.title(), scaling.hpa_today.clone(), scaling.hpa_advised.clone()])
    };
    let columns = [("workload", Left), ("today", Left), ("advised", Left)];
    titled(
        "HPA settings, at today's requests",
        &columns,
        scan.workloads.iter().filter_map(row).collect(),
    )
}

fn requests(scan: &Scan) -> String {
    let mut rows = Vec::new();
    for (finding, requests) in scan.workloads.iter().filter_map(|it| Some((it, it.resizing()?))) {
        let mut once = [
            finding.title(),
            requests.spell_targets(),
            scan.settings.prices.spell(requests.money_saved),
        ];
        for container in requests.containers.iter().filter(|container| container.changes()) {
            let ([title, targets, money], [cpu, memory]) =
                (std::mem::take(&mut once), container.spell());
            rows.push(vec![title, container.name.clone(), cpu, memory, targets, money]);
        }
    }
    let columns = [
        ("workload", Left),
        ("container", Left),
        ("CPU", Right),
        ("memory", Right),
        ("HPA target", Right),
        ("of the saving", Right),
    ];
    titled("Requests, and the HPA target that goes with them", &columns, rows)
}

fn titled(title: &str, columns: &[(&str, Align)], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() { String::new() } else { format!("\n{title}\n\n{}", table(columns, &rows)) }
}
