//! What a scan has to say of one workload. Money is for a month.

use std::collections::BTreeMap;

use foresail_backtest::Totals;
use foresail_backtest::figures::share;
use foresail_profile::requests::{Sizing, spell_cpu, spell_memory};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Advice {
    UseForesail,
    RetuneHpa,
    LeaveAlone,
    TooLittleData,
    NotJudged,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub namespace: String,
    pub name: String,
    pub kind: String,
    pub hpa: String,
    pub advice: Advice,
    pub reason: String,
    /// By all of the advice. It is negative where more must be spent to end a shortfall.
    pub money_saved: f64,
    pub shortfall: Option<Shortfall>,
    pub scaling: Option<Scaling>,
    pub requests: Option<Requests>,
    pub notes: Vec<String>,
    /// By the file's name.
    pub manifests: BTreeMap<String, String>,
}

/// The CPU that pods wanted beyond what they had, in the history.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shortfall {
    /// A share of all the CPU that was wanted.
    pub today: f64,
    pub advised: f64,
    pub avoided_cpu_seconds: f64,
}

/// The backtest, at today's requests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub money_today: f64,
    pub money_saved: f64,
    /// One less the forecast's error, as a share of the load.
    pub predictability: Option<f64>,
    pub history_seconds: i64,
    pub cpu_seconds: f64,
    pub pods_seen: usize,
    pub startup_seconds: i64,
    /// What a full pod uses.
    pub pod_cores: f64,
    pub hpa_today: String,
    pub hpa_advised: String,
    pub policies: Vec<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    #[serde(flatten)]
    pub totals: Totals,
    /// Pods and shortfall together, in pod-minutes.
    pub cost: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    /// On top of what the advice on scaling saves.
    pub money_saved: f64,
    pub containers: Vec<ContainerAdvice>,
    /// The HPA's targets that must change with them.
    pub hpa_targets: Vec<TargetChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContainerAdvice {
    pub name: String,
    /// In cores.
    pub cpu: Sizing,
    /// In bytes.
    pub memory: Sizing,
}

/// In percent of the request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetChange {
    pub resource: String,
    pub container: Option<String>,
    pub before: u32,
    pub after: u32,
}

impl Advice {
    pub fn label(self) -> &'static str {
        match self {
            Self::UseForesail => foresail_backtest::Advice::UseForesail.label(),
            Self::RetuneHpa => foresail_backtest::Advice::RetuneHpa.label(),
            Self::LeaveAlone => foresail_backtest::Advice::LeaveAlone.label(),
            Self::TooLittleData => foresail_backtest::Advice::Learning.label(),
            Self::NotJudged => "not judged",
            Self::Failed => "failed",
        }
    }
}

impl Finding {
    /// With nothing but the advice and its reason.
    pub fn bare([namespace, kind, name, hpa]: [&str; 4], advice: Advice, reason: String) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            kind: kind.to_owned(),
            hpa: hpa.to_owned(),
            advice,
            reason,
            money_saved: 0.0,
            shortfall: None,
            scaling: None,
            requests: None,
            notes: Vec::new(),
            manifests: BTreeMap::new(),
        }
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn changes_scaling(&self) -> bool {
        matches!(self.advice, Advice::UseForesail | Advice::RetuneHpa)
    }

    /// The advice on requests, if it is to change any.
    pub fn resizing(&self) -> Option<&Requests> {
        self.requests.as_ref().filter(|it| it.containers.iter().any(ContainerAdvice::changes))
    }

    pub fn has_advice(&self) -> bool {
        self.changes_scaling() || self.resizing().is_some()
    }

    pub fn spell_advice(&self) -> String {
        match (self.advice, self.resizing()) {
            (advice, None) => advice.label().to_owned(),
            (Advice::LeaveAlone, Some(_)) => "only resize".to_owned(),
            (advice, Some(_)) => format!("{}; resize", advice.label()),
        }
    }

    pub fn spell_predictability(&self) -> String {
        let Some(score) = self.scaling.as_ref().and_then(|scaling| scaling.predictability) else {
            return String::new();
        };
        let word = match score {
            0.9.. => "high",
            0.7.. => "fair",
            _ => "low",
        };
        format!("{:.0}% {word}", (100.0 * score).floor())
    }

    pub fn spell_shortfall(&self) -> String {
        let spell = |it: Shortfall| from_to(share(it.today), share(it.advised));
        self.shortfall.map(spell).unwrap_or_default()
    }
}

impl Requests {
    pub fn spell_targets(&self) -> String {
        let spell = |it: &TargetChange| {
            format!(
                "{} {}",
                it.resource,
                from_to(format!("{}%", it.before), format!("{}%", it.after))
            )
        };
        self.hpa_targets.iter().map(spell).collect::<Vec<_>>().join(", ")
    }
}

impl ContainerAdvice {
    pub fn changes(&self) -> bool {
        self.cpu.changes() || self.memory.changes()
    }

    /// The CPU and the memory request, each as it changes.
    pub fn spell(&self) -> [String; 2] {
        [(self.cpu, spell_cpu as fn(f64) -> String), (self.memory, spell_memory)].map(
            |(sizing, spell)| {
                let amount = |request: Option<f64>| request.map_or("none".to_owned(), spell);
                from_to(amount(sizing.today.request), amount(sizing.advised.request))
            },
        )
    }
}

fn from_to(before: String, after: String) -> String {
    if before == after { before } else { format!("{before} → {after}") }
}
