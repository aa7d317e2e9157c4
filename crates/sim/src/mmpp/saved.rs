//! The model as it is kept in a file.

use serde::{Deserialize, Serialize};

use super::Mmpp;

const FORMAT: &str = "foresail-mmpp";
const VERSION: u32 = 1;

/// Every field may be absent, so that a file of another kind or version is refused as such.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, expecting = "a model written by `foresail trace fit`")]
pub(super) struct Saved {
    format: String,
    version: u32,
    step_seconds: i64,
    rates: Vec<f64>,
    transitions: Vec<Vec<f64>>,
}

impl From<Mmpp> for Saved {
    fn from(Mmpp { step, rates, transitions }: Mmpp) -> Self {
        Self { format: FORMAT.to_owned(), version: VERSION, step_seconds: step, rates, transitions }
    }
}

impl TryFrom<Saved> for Mmpp {
    type Error = String;

    fn try_from(saved: Saved) -> Result<Self, String> {
        if saved.format != FORMAT {
            return Err(format!(
                "its format is not {FORMAT:?}; write a model with `foresail trace fit --output`"
            ));
        }
        if saved.version != VERSION {
            return Err(format!(
                "it is of version {}, and this program reads version {VERSION}",
                saved.version
            ));
        }
        Self::new(saved.step_seconds, saved.rates, saved.transitions)
            .map_err(|cause| cause.to_string())
    }
}
