//! From findings to a rate at any size, count, node type and parameters, by way of the classifier.

use std::sync::Arc;

use foresail_place::allocate::{Interference, NodeType, RESOURCES, Size};
use foresail_place::classify::{BadTable, Outcome};
use foresail_place::library::{self, Catalogue, Form, Library, Method, Subject};

use super::Seen;
use crate::resource::{Findings, Parameters, Run};

const MOST_TYPES: usize = 6;
/// Copies are run at this size and its doubles, so that all workloads' findings can be compared.
const LOWEST_RUNG: f64 = 0.025;
const RUNGS: i32 = 12;
/// Beyond this many times the largest size that was measured, more CPU is taken to add nothing.
const REACH: f64 = 4.0;
/// The classifier's cost grows with the square of the sizes.
const NEWEST_RUNS: usize = 16;

/// All that a [`Study`] depends on.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Setting {
    /// Those that the pods may run on.
    pub types: Vec<NodeType>,
    pub sets: Vec<Parameters>,
    /// Those that hold for the workload as it is now.
    pub findings: Findings,
    known: Arc<Vec<Findings>>,
}

#[derive(Clone, Debug)]
pub(super) struct Study {
    pub setting: Setting,
    /// Ascending. Empty while no run has succeeded.
    sizes: Vec<f64>,
    /// Of one pod, by set and size, and then by type.
    rates: Vec<Vec<f64>>,
    /// The rate grows as the count to this power.
    scaling: f64,
    pub interference: Interference,
}

pub(super) fn rungs() -> impl DoubleEndedIterator<Item = f64> {
    (0..RUNGS).map(|rung| LOWEST_RUNG * 2_f64.powi(rung))
}

impl Setting {
    /// `present` is the parameters that are in use, which need not be among those to try.
    pub fn of(seen: &Seen, findings: &Findings, present: &Parameters) -> Self {
        let mut sets = seen.spec.combinations();
        if !sets.contains(present) {
            sets.push(present.clone());
        }
        let (types, mut findings) = (node_types(seen, findings), findings.clone());
        if let Some(service) = &seen.spec.service {
            let (bound, image) = (service.bound(), &seen.workload.template.image);
            let agrees = |said: &String, now: &String| said.is_empty() || said == now;
            findings.runs.retain(|run| agrees(&run.bound, &bound) && agrees(&run.image, image));
        }
        if let [only] = &types[..] {
            let typeless = findings
                .runs
                .iter_mut()
                .filter(|run| only.name.is_empty() || run.node_type.is_empty());
            typeless.for_each(|run| run.node_type.clone_from(&only.name));
        }
        findings.runs.retain(|run| {
            run.pods > 0
                && sets.contains(&run.parameters)
                && types.iter().any(|it| it.name == run.node_type)
        });
        findings.runs.drain(..findings.runs.len().saturating_sub(NEWEST_RUNS));
        Self { types, sets, findings, known: seen.known.clone() }
    }

    /// The classifier for pods of these sizes and counts, with this workload's findings in its terms.
    pub fn library(
        &self,
        sizes: &[f64],
        counts: &[u32],
    ) -> Result<(Catalogue, Library, library::Findings), BadTable> {
        let of_set = |set| {
            counts.iter().flat_map(move |&pods| sizes.iter().map(move |&cpu| form(cpu, pods, set)))
        };
        let catalogue = Catalogue::new(&self.types, self.sets.iter().flat_map(of_set));
        let read = |findings| catalogue.findings(&subjects(findings));
        let known: Vec<_> = self.known.iter().map(read).filter(|it| !it.is_empty()).collect();
        let (own, most_pods) = (read(&self.findings), counts.iter().copied().max().unwrap_or(1));
        let library =
            Library::learn(Method::Joint, catalogue.shapes(), most_pods as usize, &known)?;
        Ok((catalogue, library, own))
    }

    #[must_use]
    pub(crate) fn narrowed(&self, set: usize, node_type: usize) -> Self {
        Self {
            types: vec![self.types[node_type].clone()],
            sets: vec![self.sets[set].clone()],
            ..self.clone()
        }
    }

    pub fn successes(&self) -> impl Iterator<Item = &Run> + Clone {
        self.findings.runs.iter().filter(|run| run.rate > 0.0)
    }

    pub fn is_measured(&self, node_type: usize) -> bool {
        self.successes().any(|run| run.node_type == self.types[node_type].name)
    }

    /// Of one pod.
    pub fn runs(&self, set: usize, node_type: usize) -> impl Iterator<Item = &Run> + Clone {
        self.findings.runs.iter().filter(move |run| {
            run.pods == 1
                && run.parameters == self.sets[set]
                && run.node_type == self.types[node_type].name
        })
    }

    /// What has been measured is taken as it is. The rest is inferred only from other workloads.
    fn interference(&self, inferred: Interference) -> Interference {
        let is_taught = !self.findings.contention.is_empty()
            && self.known.iter().any(|it| !it.contention.is_empty());
        let mut all = if is_taught { inferred } else { Interference::default() };
        for (at, name) in RESOURCES.iter().enumerate() {
            if let Some(own) = self.findings.contention.iter().find(|it| it.resource == *name) {
                all.sensitivity[at] = own.sensitivity.unwrap_or(all.sensitivity[at]);
                all.pressure[at] = own.pressure.unwrap_or(all.pressure[at]);
            }
        }
        all
    }
}

impl Study {
    pub fn of(setting: Setting) -> Result<Self, BadTable> {
        let measured = || setting.successes().filter(|run| run.pods == 1).map(|run| run.cpu.0);
        let mut sizes: Vec<f64> = Vec::new();
        if let Some(largest) = measured().reduce(f64::max) {
            sizes.extend(rungs().filter(|&rung| rung <= REACH * largest).chain(measured()));
            sizes.sort_by(f64::total_cmp);
            sizes.dedup_by(|a, b| (*a - *b).abs() < 1e-6);
        }
        let (mut rates, mut inferred) = (Vec::new(), Interference::default());
        if !sizes.is_empty() {
            let (_, library, own) = setting.library(&sizes, &[1])?;
            let profile = library.profile(&own)?;
            (rates, inferred) = (profile.rates, profile.interference);
        }
        let mut study = Self {
            sizes,
            rates,
            scaling: 1.0,
            interference: setting.interference(inferred),
            setting,
        };
        study.scaling = study.measured_scaling().unwrap_or(1.0);
        Ok(study)
    }

    pub(crate) fn has_rates(&self) -> bool {
        !self.sizes.is_empty()
    }

    /// Of all the pods, with no neighbours. With no rates, it is taken to be their cores.
    pub fn rate(&self, cpu: f64, pods: u32, set: usize, node_type: usize) -> f64 {
        if !self.has_rates() {
            return cpu * f64::from(pods);
        }
        let runs = self.setting.runs(set, node_type);
        let smallest =
            runs.clone().filter(|run| run.rate > 0.0).min_by(|a, b| a.cpu.0.total_cmp(&b.cpu.0));
        let below = |run: &Run| smallest.is_none_or(|smallest| run.cpu.0 < smallest.cpu.0);
        if runs.clone().any(|run| run.rate <= 0.0 && below(run) && cpu <= run.cpu.0) {
            return 0.0;
        }
        // A smaller pod is never trusted to do more for each core than the smallest that was measured.
        let most = smallest
            .filter(|run| cpu < run.cpu.0)
            .map_or(f64::INFINITY, |run| run.rate * cpu / run.cpu.0);
        let at = |size: usize| self.rates[set * self.sizes.len() + size][node_type];
        let one = match self.sizes.partition_point(|&size| size < cpu) {
            0 => at(0) * cpu / self.sizes[0],
            above if above == self.sizes.len() => at(above - 1),
            above => {
                let (low, high) = (self.sizes[above - 1], self.sizes[above]);
                at(above - 1) + (at(above) - at(above - 1)) * (cpu - low) / (high - low)
            }
        };
        one.min(most) * f64::from(pods).powf(self.scaling)
    }

    fn measured_scaling(&self) -> Option<f64> {
        let run = self.setting.successes().filter(|run| run.pods > 1 && self.has_rates()).last()?;
        let set = self.setting.sets.iter().position(|set| *set == run.parameters)?;
        let node_type = self.setting.types.iter().position(|it| it.name == run.node_type)?;
        let gain = run.rate / self.rate(run.cpu.0, 1, set, node_type);
        Some(gain.log(f64::from(run.pods)).clamp(0.5, 1.0))
    }
}

/// Those in use or measured come first. With no nodes to read, there is one that is large.
fn node_types(seen: &Seen, findings: &Findings) -> Vec<NodeType> {
    let in_use: Vec<String> = seen.pods.iter().filter_map(|pod| seen.type_of(pod)).collect();
    let mut types: Vec<NodeType> = Vec::new();
    for node in &seen.nodes {
        let Some(own) = node.node_type(&seen.type_label) else { continue };
        let hosts = || seen.pods.iter().any(|pod| pod.node.as_ref() == Some(&node.name));
        if node.admits(&seen.workload.template.spec) || hosts() {
            match types.iter_mut().find(|it| it.name == own.name) {
                Some(smaller) if smaller.size.cores < own.size.cores => *smaller = own,
                Some(_) => {}
                None => types.push(own),
            }
        }
    }
    let is_measured = |name: &String| findings.runs.iter().any(|run| run.node_type == *name);
    types.sort_by_key(|it| (!in_use.contains(&it.name), !is_measured(&it.name), it.name.clone()));
    types.truncate(MOST_TYPES);
    if types.is_empty() {
        let size = Size { cores: 64.0, memory_gib: 256.0 };
        types.push(NodeType { name: String::new(), size, price: size.cores, contention: 1.0 });
    }
    types
}

/// Memory is not among what is tried.
fn form(cores: f64, pods: u32, parameters: &Parameters) -> Form {
    let size = Size { cores, memory_gib: 1e-3 };
    Form { count: pods as usize, size, parameters: parameters.clone().into_iter().collect() }
}

fn subjects(findings: &Findings) -> Vec<(Subject, Outcome)> {
    let runs = findings.runs.iter().map(|run| {
        let subject = Subject::Rate {
            form: form(run.cpu.0, run.pods, &run.parameters),
            node_type: run.node_type.clone(),
        };
        (subject, if run.rate > 0.0 { Outcome::Value(run.rate) } else { Outcome::Failed })
    });
    let contention = findings.contention.iter().flat_map(|it| {
        let sides = [
            (Subject::Sensitivity { resource: it.resource.clone() }, it.sensitivity),
            (Subject::Pressure { resource: it.resource.clone() }, it.pressure),
        ];
        sides.into_iter().filter_map(|(subject, value)| Some((subject, Outcome::Value(value?))))
    });
    runs.chain(contention).collect()
}
