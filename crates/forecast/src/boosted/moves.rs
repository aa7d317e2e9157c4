use super::forest::Forest;
use super::training::Boosting;
use crate::examples::{Examples, Lesson};
use crate::ladder::{LEVELS, RUNGS};
use crate::{
    BadParameter, Evidence, Forecaster, History, Ladder, LeagueSettings, Parameter, Training,
    Weights,
};

/// Learns the move of √rate itself, from plain levels and the clock, and owes the regressions
/// nothing. It knows what they cannot: how high this service's surges go, and when they end.
pub(crate) struct Direct {
    examples: Examples,
    forest: Forest,
    targets: usize,
    /// For each target, as of the forest's training.
    frames: Vec<Frame>,
}

/// The quantiles that the forest starts from, and then their unit: the mean size of a move.
type Frame = [f32; RUNGS + 1];

impl Direct {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        let (targets, frames) = (settings.targets().learned().len(), Vec::new());
        let examples = Examples::new(targets, !settings.seed);
        Self { examples, forest: Forest::new(64, 1440), targets, frames }
    }
}

impl Forecaster for Direct {
    fn name(&self) -> &'static str {
        "direct"
    }

    fn reads_evidence(&self) -> bool {
        true
    }

    fn error_quantiles(&self, evidence: &Evidence) -> Option<Ladder> {
        let Evidence { base, centre, spread, .. } = *evidence;
        let [start @ .., unit] = *self.frames.get(evidence.aim.target)?;
        let moves = self.forest.forecast(&evidence.plain_features, start)?;
        Some(moves.map(|moved| (base + unit * moved - centre) / spread))
    }

    fn learn(&mut self, evidence: &Evidence, error: f32) {
        let Evidence { base, centre, spread, .. } = *evidence;
        self.examples.offer(evidence, &evidence.plain_features, centre + error * spread - base);
    }

    fn training(&mut self, _history: &History) -> Option<Box<dyn Training>> {
        let minutes = self.examples.minutes();
        let lesson = || self.examples.lesson(vec![[0.0; RUNGS]; self.targets]);
        Some(Box::new(Framed(self.forest.training(minutes, lesson)?)))
    }

    fn install(&mut self, Weights(numbers): Weights) {
        if let Some((frames, trees)) = numbers.split_at_checked(self.targets * (RUNGS + 1))
            && frames.iter().all(|number| number.is_finite())
            && self.forest.install(trees)
        {
            self.frames = frames.as_chunks().0.to_vec();
        }
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.forest.parameters()
    }

    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        self.forest.set(self.name(), name, value)
    }

    fn memory(&self) -> usize {
        self.examples.memory() + self.forest.memory()
    }
}

/// Brings the moves of near and far targets to one size, and then boosts. Its weights are the
/// frames and then the trees.
struct Framed(Boosting);

impl Training for Framed {
    fn work(&self) -> u64 {
        self.0.work()
    }

    fn run(self: Box<Self>) -> Weights {
        let mut boosting = self.0;
        let Lesson { examples, starts, .. } = &mut boosting.lesson;
        let mut moves = vec![Vec::new(); starts.len()];
        examples.iter().for_each(|example| moves[example.target()].push(example.outcome));
        let frames: Vec<_> = moves.into_iter().map(frame).collect();
        *starts = frames.iter().map(|&[start @ .., _]| start).collect();
        let trees = boosting.boost(|example| example.outcome / frames[example.target()][RUNGS]);
        Weights([frames.as_flattened(), &trees.0].concat())
    }
}

fn frame(mut moves: Vec<f32>) -> Frame {
    moves.sort_unstable_by(f32::total_cmp);
    let count = moves.len().max(1) as f32;
    let mut frame =
        [(moves.iter().map(|moved| moved.abs()).sum::<f32>() / count).max(1e-9); RUNGS + 1];
    for (rung, level) in LEVELS.into_iter().enumerate() {
        frame[rung] = moves.get((level * count) as usize).unwrap_or(&0.0) / frame[RUNGS];
    }
    frame
}
