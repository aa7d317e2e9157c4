//! Parameters with limits, for models that have several.

use crate::{BadParameter, Parameter};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dial {
    name: &'static str,
    value: f64,
    least: f64,
    most: f64,
}

impl Dial {
    pub(crate) const fn new(name: &'static str, value: f64, least: f64, most: f64) -> Self {
        Self { name, value, least, most }
    }

    pub(crate) fn value(&self) -> f64 {
        self.value
    }

    pub(crate) fn count(&self) -> usize {
        self.value.round() as usize
    }

    pub(crate) fn parameter(&self) -> Parameter {
        Parameter { name: self.name, value: self.value }
    }
}

/// Sets the dial called `name`, of those that `model` has.
pub(crate) fn turn<'a>(
    model: &'static str,
    dials: impl IntoIterator<Item = &'a mut Dial>,
    name: &str,
    value: f64,
) -> Result<(), BadParameter> {
    let dial = dials.into_iter().find(|dial| dial.name == name);
    let dial = dial.ok_or_else(|| BadParameter::Unknown { model, name: name.to_owned() })?;
    let Dial { name, least, most, .. } = *dial;
    if !(least..=most).contains(&value) {
        return Err(BadParameter::OutOfRange { name, least, most });
    }
    dial.value = value;
    Ok(())
}
