//! What is forecast and learned: some of the minutes ahead, and the peak.

/// Every minute this near is learned by itself. Further ones go by the learned minutes around them.
pub(crate) const DENSE_MINUTES: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Targets {
    /// The learned minutes in order, then the peak, then the minutes that are not learned.
    aims: Vec<Aim>,
    learned: usize,
}

/// One thing to forecast.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Aim {
    /// The learned target whose weights and errors it goes by.
    pub target: usize,
    /// From 0 to 1: how far it lies from that target towards the one before.
    pub nearness: f32,
    /// Minutes until its outcome is known.
    pub lead: usize,
    /// The highest of the minutes up to the lead, instead of that minute alone.
    pub peak: bool,
}

impl Targets {
    pub(crate) fn new(horizon: usize, peak_minutes: usize) -> Self {
        let next = |&lead: &usize| match lead {
            _ if lead == horizon => None,
            ..DENSE_MINUTES => Some(lead + 1),
            _ => Some((lead * 3 / 2).min(horizon)),
        };
        let leads: Vec<_> = std::iter::successors(Some(1), next).collect();
        let step = |lead| {
            let target = leads.partition_point(|&learned| learned < lead);
            let gap = leads[target] - leads[..target].last().unwrap_or(&0);
            Aim { target, nearness: (leads[target] - lead) as f32 / gap as f32, lead, peak: false }
        };
        let aims = (leads.iter().copied().map(step))
            .chain([Aim { target: leads.len(), nearness: 0.0, lead: peak_minutes, peak: true }])
            .chain((1..=horizon).filter(|lead| !leads.contains(lead)).map(step))
            .collect();
        Self { aims, learned: leads.len() + 1 }
    }

    /// Each one's position is its `target`.
    pub(crate) fn learned(&self) -> &[Aim] {
        &self.aims[..self.learned]
    }

    /// Begins with [`learned`](Self::learned).
    pub(crate) fn all(&self) -> &[Aim] {
        &self.aims
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_minutes_go_by_the_next_learned_one() {
        let targets = Targets::new(30, 3);
        let leads: Vec<_> = targets.learned().iter().map(|aim| aim.lead).collect();
        assert_eq!(leads[10..], [11, 12, 18, 27, 30, 3]);
        assert_eq!(targets.all().len(), 31);
        assert!(targets.all().contains(&Aim {
            target: 13,
            nearness: 8.0 / 9.0,
            lead: 19,
            peak: false
        }));
    }
}
