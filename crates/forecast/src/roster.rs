//! Every model by name. A new one needs its own file and one line here.

use crate::boosted::{Boosted, Direct};
use crate::classic::{Autoregression, LastValue, Seasonal};
use crate::cycles::Cycles;
use crate::evidence::Sketch;
use crate::neural::{Lstm, Seq2seq};
use crate::perceptron::Perceptron;
use crate::reinforcement::Reinforcement;
use crate::{BadSettings, Forecaster, Htm, LeagueSettings};

const MODELS: &[Model] = &[
    Model { name: "last-value", tier: Tier::Cheap, new: |_| Box::new(LastValue) },
    Model { name: "daily", tier: Tier::Cheap, new: |_| Box::new(Seasonal::daily()) },
    Model { name: "weekly", tier: Tier::Cheap, new: |_| Box::new(Seasonal::weekly()) },
    Model { name: "ar", tier: Tier::Cheap, new: |_| Box::new(Autoregression::new()) },
    Model { name: "cycles", tier: Tier::Cheap, new: |settings| Box::new(Cycles::new(settings)) },
    Model { name: "boosted", tier: Tier::Trained, new: |s| Box::new(Boosted::new(s)) },
    Model { name: "direct", tier: Tier::Trained, new: |s| Box::new(Direct::new(s)) },
    Model { name: "perceptron", tier: Tier::Trained, new: |s| Box::new(Perceptron::new(s)) },
    Model { name: "lstm", tier: Tier::Costly, new: |s| Box::new(Lstm::new(s.seed)) },
    Model { name: "seq2seq", tier: Tier::Costly, new: |s| Box::new(Seq2seq::new(s.seed)) },
    Model { name: "htm", tier: Tier::Costly, new: |s| Box::new(Htm::new(s.seed)) },
    Model { name: "sketch", tier: Tier::ByName, new: |s| Box::new(Sketch::new(s)) },
    Model {
        name: "q-learning",
        tier: Tier::ByName,
        new: |s| Box::new(Reinforcement::q_learning(s.seed)),
    },
    Model { name: "sarsa", tier: Tier::ByName, new: |s| Box::new(Reinforcement::sarsa(s.seed)) },
];

const LIGHT: [&str; 2] = ["last-value", "sketch"];

/// Which models take part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Roster {
    /// Those that thousands of services can each afford, on a history of two weeks.
    Light,
    /// Those of the full roster with no training jobs.
    Cheap,
    /// Those that train too. The costliest are retired where they do not earn their CPU.
    #[default]
    Full,
    /// These and no others. None is ever retired.
    Only(Vec<String>),
}

impl Roster {
    pub fn names(&self) -> Vec<&'static str> {
        self.models().map(|model| model.name).collect()
    }

    fn models(&self) -> impl Iterator<Item = &'static Model> {
        MODELS.iter().filter(move |model| match self {
            Self::Light => LIGHT.contains(&model.name),
            Self::Cheap => model.tier == Tier::Cheap,
            Self::Full => model.tier <= Tier::Costly,
            Self::Only(names) => names.iter().any(|name| name == model.name),
        })
    }
}

struct Model {
    name: &'static str,
    tier: Tier,
    new: fn(&LeagueSettings) -> Box<dyn Forecaster>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Cheap,
    /// In the full roster for good: it trains in jobs, but small ones.
    Trained,
    /// In the full roster for as long as it earns its CPU.
    Costly,
    /// Not in the full roster.
    ByName,
}

/// The names that [`Roster::Only`] takes.
pub fn model_names() -> Vec<&'static str> {
    MODELS.iter().map(|model| model.name).collect()
}

pub(crate) struct Entrant {
    pub model: Box<dyn Forecaster>,
    /// It is retired unless it earns its CPU.
    pub on_trial: bool,
}

pub(crate) fn enrol(settings: &LeagueSettings) -> Result<Vec<Entrant>, BadSettings> {
    if let Roster::Only(names) = &settings.roster {
        if let Some(name) = names.iter().find(|name| !model_names().contains(&name.as_str())) {
            return Err(BadSettings::UnknownModel(name.clone()));
        }
        if names.is_empty() {
            return Err(BadSettings::NoModels);
        }
    }
    let entrant = |model: &Model| Entrant {
        model: (model.new)(settings),
        on_trial: model.tier == Tier::Costly && settings.roster == Roster::Full,
    };
    Ok(settings.roster.models().map(entrant).collect())
}
