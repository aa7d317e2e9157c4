//! What to measure next on a copy.

use foresail_place::library::Subject;

use super::Seen;
use super::plan::{Ask, Planner};
use super::study::rungs;
use crate::resource::{Cores, Run};

#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    /// The size, count, node type and parameters. Its rate is what is expected, or zero.
    pub run: Run,
    pub question: Question,
    /// The CPU that a microbenchmark may use, and that of the node.
    pub contender_cores: f64,
    pub node_cores: f64,
}

/// A resource is one of [`RESOURCES`](foresail_place::allocate::RESOURCES).
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Rate,
    Sensitivity(String),
    Pressure(String),
}

struct Designer<'a> {
    seen: &'a Seen,
    planner: &'a Planner<'a>,
    most: f64,
    sizes: Vec<f64>,
}

/// The runs without which a size would be a guess: the present one, and those around the one needed.
pub(super) fn essential(seen: &Seen, planner: &Planner, ask: Option<Ask>) -> Option<Experiment> {
    let (designer, setting) = (Designer::new(seen, planner), &planner.study.setting);
    let runs = || setting.runs(planner.set, planner.node_type);
    let is_new = |cpu: &f64| runs().all(|run| (run.cpu.0 - cpu).abs() > 1e-6);
    let cpu = if runs().all(|run| run.rate <= 0.0) {
        let failed = runs().map(|run| run.cpu.0).reduce(f64::max);
        let larger = |failed| designer.sizes.iter().copied().find(|&cpu| cpu > failed);
        failed.map_or(designer.at_most(planner.present.cpu.0), larger)?
    } else {
        let needed = planner.least_cpu(ask?, planner.present.replicas);
        let above =
            designer.sizes.iter().copied().find(|&cpu| cpu >= needed).or(designer.at_most(needed));
        [above, designer.at_most(needed)].into_iter().flatten().find(is_new)?
    };
    Some(designer.design(cpu, 1, planner.set, planner.node_type, Question::Rate))
}

/// Each other set of parameters and node type once, and then what the classifier would learn most from.
pub(super) fn further(seen: &Seen, planner: &Planner) -> Option<Experiment> {
    let (designer, setting) = (Designer::new(seen, planner), &planner.study.setting);
    let measured = setting.runs(planner.set, planner.node_type).filter(|run| run.rate > 0.0);
    let distance = |cpu: &f64| (cpu / planner.present.cpu.0).ln().abs();
    let sizes = measured.map(|run| run.cpu.0).filter(|&cpu| cpu <= designer.most);
    let cpu = sizes.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let sets = (0..setting.sets.len()).map(|set| (set, planner.node_type));
    let types = (0..setting.types.len()).filter(|&at| !setting.types[at].name.is_empty());
    let mut others = sets.chain(types.map(|at| (planner.set, at)));
    if let Some((set, node_type)) = others.find(|&(set, at)| setting.runs(set, at).next().is_none())
    {
        return Some(designer.design(cpu, 1, set, node_type, Question::Rate));
    }
    let here =
        |pods, question| Some(designer.design(cpu, pods, planner.set, planner.node_type, question));
    let pods = seen.spec.profiling.max_pods;
    if pods > 1 && setting.findings.runs.iter().all(|run| run.pods == 1) {
        return here(pods, Question::Rate);
    }
    if !seen.spec.profiling.contention {
        return None;
    }
    // With the one size that has been measured, all that the classifier has left to ask is of contention.
    let (catalogue, library, own) =
        setting.narrowed(planner.set, planner.node_type).library(&[cpu], &[1]).ok()?;
    match catalogue.subject(library.next_probe(&own, 0).ok()??)? {
        Subject::Sensitivity { resource } => here(1, Question::Sensitivity(resource)),
        Subject::Pressure { resource } => here(1, Question::Pressure(resource)),
        Subject::Rate { .. } => None,
    }
}

impl<'a> Designer<'a> {
    fn new(seen: &'a Seen, planner: &'a Planner) -> Self {
        let manifest = seen.workload.template.resources.cpu.request.unwrap_or(0.0);
        let most = seen.spec.profiling.max_cpu.map_or(manifest.max(1.0), |most| most.0);
        let least = seen.cpu_range.least.unwrap_or(0.0);
        let sizes = rungs().filter(|cpu| (least..=most).contains(cpu)).collect();
        Self { seen, planner, most, sizes }
    }

    /// Or else the smallest.
    fn at_most(&self, cores: f64) -> Option<f64> {
        self.sizes.iter().rfind(|&&cpu| cpu <= cores).or(self.sizes.first()).copied()
    }

    fn design(
        &self,
        cpu: f64,
        pods: u32,
        set: usize,
        node_type: usize,
        question: Question,
    ) -> Experiment {
        let (study, setting) = (self.planner.study, &self.planner.study.setting);
        let run = Run {
            at: self.seen.now,
            cpu: Cores(cpu),
            pods,
            node_type: setting.types[node_type].name.clone(),
            parameters: setting.sets[set].clone(),
            rate: if study.has_rates() { study.rate(cpu, pods, set, node_type) } else { 0.0 },
            bound: self
                .seen
                .spec
                .service
                .as_ref()
                .map(|service| service.bound())
                .unwrap_or_default(),
            image: self.seen.workload.template.image.clone(),
        };
        Experiment {
            run,
            question,
            contender_cores: self.most,
            node_cores: setting.types[node_type].size.cores,
        }
    }
}
