//! The findings of a whole scan, or of one shard.

use std::collections::{BTreeMap, BTreeSet};

use foresail_series::{Time, spell_duration};
use foresail_service::SyncRule;
use serde::{Deserialize, Serialize};

use crate::{Advice, Finding, Shard, Terms};

/// How many missing shards are named.
const NAMED: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scan {
    pub prometheus: String,
    /// Where the history ends.
    pub end: Time,
    pub settings: Terms,
    /// The parts that it holds, if it does not hold the whole.
    pub shards: Vec<Shard>,
    pub warnings: Vec<String>,
    /// Those with something to change come first, and among them the largest saving.
    pub workloads: Vec<Finding>,
}

impl Scan {
    #[must_use]
    pub fn ranked(mut self) -> Self {
        let key = |it: &Finding| (it.advice, it.title(), it.hpa.clone());
        self.workloads.sort_by(|a, b| {
            let by_money = b.money_saved.total_cmp(&a.money_saved);
            b.has_advice().cmp(&a.has_advice()).then(by_money).then_with(|| key(a).cmp(&key(b)))
        });
        self
    }

    /// Of a shard that was run twice, the last counts.
    pub fn merge(parts: Vec<Self>) -> Result<Self, String> {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().ok_or("there is no scan to merge")?;
        for part in parts {
            let counts = [&whole, &part].map(|scan| scan.shards.first().map(|shard| shard.count));
            if part.settings != whole.settings || counts[0] != counts[1] {
                return Err("the scans differ in their settings or their number of shards".into());
            }
            if part.prometheus != whole.prometheus {
                whole.warnings.push(format!(
                    "the scans read both {} and {}; of workloads with one name, only the last is kept",
                    whole.prometheus, part.prometheus
                ));
            }
            whole.end = whole.end.max(part.end);
            whole.shards.extend(part.shards);
            whole.warnings.extend(part.warnings);
            whole.workloads.extend(part.workloads);
        }
        let by_hpa =
            whole.workloads.into_iter().map(|it| ((it.namespace.clone(), it.hpa.clone()), it));
        whole.workloads = BTreeMap::from_iter(by_hpa).into_values().collect();
        whole.warnings = BTreeSet::from_iter(whole.warnings).into_iter().collect();
        whole.shards = BTreeSet::from_iter(whole.shards).into_iter().collect();
        if whole.missing_shards().is_none() {
            whole.shards.clear();
        }
        Ok(whole.ranked())
    }

    /// A phrase that names them.
    pub fn missing_shards(&self) -> Option<String> {
        let count = self.shards.first()?.count;
        let all = (0..count).map(|index| Shard { index, count });
        let missing: Vec<_> = all.filter(|shard| !self.shards.contains(shard)).collect();
        let named: Vec<_> = missing.iter().take(NAMED).map(Shard::to_string).collect();
        let more = if missing.len() > NAMED { " and more" } else { "" };
        (!missing.is_empty()).then(|| format!("{}{more}", named.join(", ")))
    }

    /// What it rests on, as topics and phrases.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let span = spell_duration(self.settings.history_seconds);
        let history = format!("up to {span} of the containers' CPU and memory, until {}", self.end);
        let mut facts = vec![("Prometheus", self.prometheus.clone()), ("history", history)];
        facts.extend(
            self.missing_shards()
                .map(|shards| ("partial", format!("it lacks the shards {shards}"))),
        );
        facts.extend(self.settings.describe());
        facts
    }

    /// How many workloads get each advice that any gets.
    pub fn tally(&self) -> BTreeMap<Advice, usize> {
        let mut tally = BTreeMap::new();
        for finding in &self.workloads {
            *tally.entry(finding.advice).or_default() += 1;
        }
        tally
    }

    pub fn headline(&self) -> String {
        let sentence = |(advice, number): (Advice, usize)| match advice {
            Advice::UseForesail => format!("Use Foresail on {number}."),
            Advice::RetuneHpa => format!("Retune the HPA of {number}."),
            Advice::LeaveAlone => format!("Leave the scaling of {number} alone."),
            Advice::TooLittleData => format!("{number} had too little data."),
            Advice::NotJudged => format!("{number} could not be judged."),
            Advice::Failed => format!("{number} failed."),
        };
        let (prices, (saved, added)) = (&self.settings.prices, self.money());
        let money = match (saved > 0.0, added > 0.0) {
            _ if self.workloads.is_empty() => "There was no workload with an HPA.".to_owned(),
            (false, false) => "No saving was found.".to_owned(),
            (true, false) => format!("The advice saves {} a month.", prices.spell(saved)),
            (_, true) => format!(
                "The advice saves {} a month, and adds {} where pods fall short.",
                prices.spell(saved),
                prices.spell(added)
            ),
        };
        [money]
            .into_iter()
            .chain(self.tally().into_iter().map(sentence))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Each distinct note, or reason for having no verdict, with the workloads that it is about.
    pub fn remarks(&self) -> Vec<(&str, Vec<String>)> {
        let mut remarks = BTreeMap::<_, Vec<_>>::new();
        for finding in &self.workloads {
            let reason = finding.scaling.is_none().then_some((0, &finding.reason));
            for (order, remark) in reason.into_iter().chain(finding.notes.iter().map(|it| (1, it)))
            {
                remarks.entry((order, remark.as_str())).or_default().push(finding.title());
            }
        }
        remarks.into_iter().map(|((_, remark), titles)| (remark, titles)).collect()
    }

    /// What the advice would save in a month, and what it would add to end shortfalls.
    pub fn money(&self) -> (f64, f64) {
        let amounts = self.workloads.iter().map(|finding| finding.money_saved);
        amounts.fold((0.0, 0.0), |(saved, added), it| (saved + it.max(0.0), added + (-it).max(0.0)))
    }

    /// The CPU seconds of shortfall in the history: today, and with the advice.
    pub fn shortfall(&self) -> (f64, f64) {
        let judged = self.workloads.iter().filter_map(|it| it.shortfall.zip(it.scaling.as_ref()));
        judged.fold((0.0, 0.0), |(today, advised), (shortfall, scaling)| {
            let wanted = scaling.cpu_seconds;
            (today + shortfall.today * wanted, advised + shortfall.advised * wanted)
        })
    }

    /// The patches that let Foresail keep a floor under GitOps, if it is advised at all.
    pub fn sync_rules(&self) -> Vec<(String, String)> {
        let file = |SyncRule { product, kind, fields, .. }: &SyncRule| {
            let purpose =
                format!("For the {kind} that syncs an HPA whose minimum Foresail raises.");
            let name = format!("{product}-{}.patch", kind.to_lowercase());
            (name, format!("# {purpose}\nspec:\n  {}\n", fields.join("\n  ")))
        };
        let is_needed = self.tally().contains_key(&Advice::UseForesail);
        SyncRule::ALL.iter().filter(|_| is_needed).map(file).collect()
    }
}
