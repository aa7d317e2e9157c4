//! Every model by name. A new one needs its own file and one line here.

use crate::classic::{Autoregression, LastValue, Seasonal};
use crate::cycles::Cycles;
use crate::neural::{Lstm, Seq2seq};
use crate::reinforcement::Reinforcement;
use crate::{BadSettings, Forecaster, Htm, LeagueSettings};

const MODELS: &[Model] = &[
    Model { name: "last-value", tier: Tier::Cheap, new: |_| Box::new(LastValue) },
    Model { name: "daily", tier: Tier::Cheap, new: |_| Box::new(Seasonal::daily()) },
    Model { name: "weekly", tier: Tier::Cheap, new: |_| Box::new(Seasonal::weekly()) },
    Model { name: "ar", tier: Tier::Cheap, new: |_| Box::new(Autoregression::new()) },
    Model { name: "cycles", tier: Tier::Cheap, new: |settings| Box::new(Cycles::new(settings)) },
    Model { name: "lstm", tier: Tier::Costly, new: |s| Box::new(Lstm::new(s.seed)) },
    Model { name: "seq2seq", tier: Tier::Costly, new: |s| Box::new(Seq2seq::new(s.seed)) },
    Model { name: "htm", tier: Tier::Costly, new: |s| Box::new(Htm::new(s.seed)) },
    Model {
        name: "q-learning",
        tier: Tier::ByName,
        new: |s| Box::new(Reinforcement::q_learning(s.seed)),
    },
    Model { name: "sarsa", tier: Tier::ByName, new: |s| Box::new(Reinforcement::sarsa(s.seed)) },
];

/// Which models take part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Roster {
    /// Those with no costly training.
    Cheap,
    /// All that are worth their CPU.
    #[default]
    Full,
    /// These and no others. None is ever retired.
    Only(Vec<String>),
}

struct Model {
    name: &'static str,
    tier: Tier,
    new: fn(&LeagueSettings) -> Box<dyn Forecaster>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Cheap,
    /// In the full roster.
    Costly,
    /// Runs only when it is asked for by name.
    ByName,
}

/// The names that [`Roster::Only`] takes.
pub fn model_names() -> Vec<&'static str> {
    MODELS.iter().map(|model| model.name).collect()
}

pub(crate) fn enrol(settings: &LeagueSettings) -> Result<Vec<Box<dyn Forecaster>>, BadSettings> {
    if let Roster::Only(names) = &settings.roster {
        if let Some(name) = names.iter().find(|name| !model_names().contains(&name.as_str())) {
            return Err(BadSettings::UnknownModel(name.clone()));
        }
        if names.is_empty() {
            return Err(BadSettings::NoModels);
        }
    }
    let takes_part = |model: &&Model| match &settings.roster {
        Roster::Cheap => model.tier == Tier::Cheap,
        Roster::Full => model.tier <= Tier::Costly,
        Roster::Only(names) => names.iter().any(|name| name == model.name),
    };
    Ok(MODELS.iter().filter(takes_part).map(|model| (model.new)(settings)).collect())
}
