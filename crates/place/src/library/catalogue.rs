//! Findings by name, which is how they are stored. A [`Probe`] is a place in lists that change as
//! node types and shapes come and go.

use std::sync::Arc;

use super::{Findings, Probe};
use crate::allocate::{NodeType, RESOURCES, Shape, Size};
use crate::classify::Outcome;

/// A shape whose pods have one size on every type of node.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub count: usize,
    pub size: Size,
    /// Every form in a catalogue has the same names here, in the same order.
    pub parameters: Vec<(String, String)>,
}

/// A [`Probe`], by name. A resource is one of [`RESOURCES`].
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Rate { form: Form, node_type: String },
    Sensitivity { resource: String },
    Pressure { resource: String },
}

/// The forms that a workload may take, on the node types of today.
#[derive(Clone, Debug)]
pub struct Catalogue {
    types: Vec<NodeType>,
    forms: Vec<Form>,
}

impl Catalogue {
    /// `types` are the cluster's, in its order. Include the form that is running. Repeats are dropped.
    pub fn new(types: &[NodeType], forms: impl IntoIterator<Item = Form>) -> Self {
        let mut catalogue = Self { types: types.to_vec(), forms: Vec::new() };
        for form in forms {
            if catalogue.shape(&form).is_none() {
                catalogue.forms.push(form);
            }
        }
        catalogue
    }

    /// For [`Library::learn`](super::Library::learn). Each runs on the types that it fits.
    pub fn shapes(&self) -> Arc<[Shape]> {
        let shape = |form: &Form| Shape {
            count: form.count,
            sizes: self
                .types
                .iter()
                .map(|it| form.size.fits(it.size).then_some(form.size))
                .collect(),
            parameters: form.parameters.clone(),
        };
        self.forms.iter().map(shape).collect()
    }

    pub fn shape(&self, form: &Form) -> Option<usize> {
        self.forms.iter().position(|own| {
            let as_large = own.size.fits(form.size) && form.size.fits(own.size);
            as_large && own.count == form.count && own.parameters == form.parameters
        })
    }

    pub fn form(&self, shape: usize) -> Option<&Form> {
        self.forms.get(shape)
    }

    /// What a probe is to measure, and the name under which to store it.
    pub fn subject(&self, probe: Probe) -> Option<Subject> {
        let name = |resource: usize| RESOURCES.get(resource).map(|&name| name.to_owned());
        Some(match probe {
            Probe::Rate { shape, node_type } => Subject::Rate {
                form: self.form(shape)?.clone(),
                node_type: self.types.get(node_type)?.name.clone(),
            },
            Probe::Sensitivity { resource } => Subject::Sensitivity { resource: name(resource)? },
            Probe::Pressure { resource } => Subject::Pressure { resource: name(resource)? },
        })
    }

    /// What is not in the catalogue is passed over, as is a value that no probe could give. The last
    /// of any repeats counts.
    pub fn findings<'a>(
        &self,
        stored: impl IntoIterator<Item = &'a (Subject, Outcome)>,
    ) -> Findings {
        let finding = |(subject, outcome): &(Subject, Outcome)| {
            let is_rate = matches!(subject, Subject::Rate { .. });
            let sound = |value: f64| value.is_finite() && (value > 0.0 || !is_rate);
            Some((self.probe(subject)?, *outcome)).filter(|_| outcome.value().is_none_or(sound))
        };
        stored.into_iter().filter_map(finding).collect()
    }

    fn probe(&self, subject: &Subject) -> Option<Probe> {
        let place = |resource: &str| RESOURCES.iter().position(|&name| name == resource);
        Some(match subject {
            Subject::Rate { form, node_type } => Probe::Rate {
                shape: self.shape(form)?,
                node_type: self.types.iter().position(|it| it.name == *node_type)?,
            },
            Subject::Sensitivity { resource } => Probe::Sensitivity { resource: place(resource)? },
            Subject::Pressure { resource } => Probe::Pressure { resource: place(resource)? },
        })
    }
}
