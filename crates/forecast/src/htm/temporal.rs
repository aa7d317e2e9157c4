//! The temporal memory. Which cell of a column fires says what came before.
//!
//! A cell is predicted when one of its segments has enough connected synapses to the cells that
//! are active. An active column with no predicted cell bursts: all its cells fire, and one of them
//! learns to expect this moment next time.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::pooler::{ACTIVE_COLUMNS, COLUMNS, Columns};

/// A cell's least recently used segment makes way for a new one, which bounds the memory.
const SEGMENTS_PER_CELL: usize = 3;
const SYNAPSES_PER_SEGMENT: usize = 16;
/// Connected synapses to active cells that make a segment predict.
const ACTIVATION: usize = 6;
/// Synapses of any strength to active cells that make a segment fit to learn.
const MATCHING: u8 = 5;
const FIRST_PERMANENCE: u8 = 90;
const CONNECTED: u8 = 128;
const STRENGTHEN: u8 = 25;
const WEAKEN: u8 = 12;
/// For a prediction that did not come true.
const PUNISH: u8 = 3;

#[derive(Clone, Copy, Default)]
struct Segment {
    sources: [u16; SYNAPSES_PER_SEGMENT],
    /// Zero marks a free place.
    permanences: [u8; SYNAPSES_PER_SEGMENT],
    /// Zero until it is first used.
    last_used: u32,
}

/// A segment that matches the active cells.
#[derive(Clone, Copy)]
struct Match {
    segment: usize,
    synapses: u8,
    predicts: bool,
}

impl Match {
    fn cell(&self) -> usize {
        self.segment / SEGMENTS_PER_CELL
    }
}

pub(super) struct TemporalMemory {
    cells_per_column: usize,
    /// Each cell's, one after another.
    segments: Vec<Segment>,
    /// For each cell, the segments with a synapse to it.
    listeners: Vec<Vec<u16>>,
    active: Vec<bool>,
    /// The cells that new synapses grow to.
    winners: Vec<u16>,
    /// In the order of their segments.
    matches: Vec<Match>,
    counts: Vec<u8>,
    clock: u32,
    random: Xoshiro256PlusPlus,
}

impl TemporalMemory {
    pub(super) fn new(cells_per_column: usize, random: Xoshiro256PlusPlus) -> Self {
        let cells = COLUMNS * cells_per_column;
        Self {
            cells_per_column,
            segments: vec![Segment::default(); cells * SEGMENTS_PER_CELL],
            listeners: vec![Vec::new(); cells],
            active: vec![false; cells],
            winners: Vec::new(),
            matches: Vec::new(),
            counts: vec![0; cells * SEGMENTS_PER_CELL],
            clock: 0,
            random,
        }
    }

    pub(super) fn cells(&self) -> usize {
        self.active.len()
    }

    /// The cells of `columns` that are predicted. The other columns would burst.
    pub(super) fn predicted_in(&self, columns: &Columns) -> Vec<usize> {
        let matches = columns.iter().flat_map(|&column| &self.matches[self.matches_in(column)]);
        let mut cells: Vec<_> = matches.filter(|found| found.predicts).map(Match::cell).collect();
        cells.dedup();
        cells
    }

    /// Forgets where in a sequence it is, but nothing that it has learned.
    pub(super) fn reset(&mut self) {
        self.active.fill(false);
        self.winners.clear();
        self.matches.clear();
    }

    /// Activates `columns`, learns from the step, and predicts the next one.
    pub(super) fn step(&mut self, columns: &Columns) {
        self.clock = self.clock.saturating_add(1);
        let mut active = Vec::with_capacity(ACTIVE_COLUMNS * self.cells_per_column);
        let mut winners = Vec::with_capacity(2 * ACTIVE_COLUMNS);
        for &column in columns {
            let before = winners.len();
            for index in self.matches_in(column) {
                let found = self.matches[index];
                if found.predicts {
                    self.reinforce(found.segment, found.synapses);
                    winners.push(found.cell() as u16);
                    active.push(found.cell());
                }
            }
            if winners.len() == before {
                active.extend(self.cells_of(column));
                winners.push(self.burst(column) as u16);
            }
        }
        for index in 0..self.matches.len() {
            let found = self.matches[index];
            if !columns.contains(&((found.cell() / self.cells_per_column) as u16)) {
                self.adapt(found.segment, -i16::from(PUNISH), 0);
            }
        }
        active.dedup();
        winners.dedup();
        self.winners = winners;
        self.predict(&active);
    }

    fn cells_of(&self, column: u16) -> std::ops::Range<usize> {
        let first = usize::from(column) * self.cells_per_column;
        first..first + self.cells_per_column
    }

    fn matches_in(&self, column: u16) -> std::ops::Range<usize> {
        let cells = self.cells_of(column);
        let before = |cell| self.matches.partition_point(|found| found.cell() < cell);
        before(cells.start)..before(cells.end)
    }

    /// Teaches the best matching segment, or else a new one, and returns its cell.
    fn burst(&mut self, column: u16) -> usize {
        let matches = &self.matches[self.matches_in(column)];
        if let Some(&best) = matches.iter().max_by_key(|found| found.synapses) {
            self.reinforce(best.segment, best.synapses);
            return best.cell();
        }
        // The stalest segment of the column. A random start spreads the unused ones over its cells.
        let (cells, count) = (self.cells_of(column), self.cells_per_column);
        let start = self.random.random_range(0..count);
        let places = (0..SEGMENTS_PER_CELL).flat_map(|place| {
            (start..start + count)
                .map(move |cell| (cells.start + cell % count) * SEGMENTS_PER_CELL + place)
        });
        let segment = places.min_by_key(|&segment| self.segments[segment].last_used).unwrap_or(0);
        if !self.winners.is_empty() {
            (0..SYNAPSES_PER_SEGMENT).for_each(|synapse| self.cut(segment, synapse));
            self.reinforce(segment, 0);
        }
        segment / SEGMENTS_PER_CELL
    }

    /// Strengthens a segment that had `synapses` to the active cells, and grows those it lacks.
    fn reinforce(&mut self, segment: usize, synapses: u8) {
        self.segments[segment].last_used = self.clock;
        self.adapt(segment, i16::from(STRENGTHEN), -i16::from(WEAKEN));
        let mut wanted = ACTIVE_COLUMNS.saturating_sub(usize::from(synapses));
        if wanted > 0 && wanted < self.winners.len() {
            self.winners.shuffle(&mut self.random);
        }
        for index in 0..self.winners.len() {
            if wanted == 0 {
                break;
            }
            let (source, Segment { sources, permanences, .. }) =
                (self.winners[index], &self.segments[segment]);
            let held = sources.iter().zip(permanences);
            if held.fold(false, |held, (&from, &permanence)| {
                held | (from == source) & (permanence > 0)
            }) {
                continue;
            }
            let least = permanences.iter().copied().fold(u8::MAX, u8::min);
            let weakest =
                permanences.iter().position(|&permanence| permanence == least).unwrap_or(0);
            self.cut(segment, weakest);
            self.segments[segment].sources[weakest] = source;
            self.segments[segment].permanences[weakest] = FIRST_PERMANENCE;
            self.listeners[usize::from(source)].push(segment as u16);
            wanted -= 1;
        }
    }

    /// Changes the permanences of the synapses to active and to silent cells.
    fn adapt(&mut self, segment: usize, to_active: i16, to_silent: i16) {
        for synapse in 0..SYNAPSES_PER_SEGMENT {
            let Segment { sources, permanences, .. } = &mut self.segments[segment];
            if permanences[synapse] > 0 {
                let change =
                    if self.active[usize::from(sources[synapse])] { to_active } else { to_silent };
                match (i16::from(permanences[synapse]) + change).clamp(0, 255) {
                    0 => self.cut(segment, synapse),
                    permanence => permanences[synapse] = permanence as u8,
                }
            }
        }
    }

    fn cut(&mut self, segment: usize, synapse: usize) {
        let Segment { sources, permanences, .. } = &mut self.segments[segment];
        if std::mem::take(&mut permanences[synapse]) > 0 {
            let listeners = &mut self.listeners[usize::from(sources[synapse])];
            if let Some(index) = listeners.iter().position(|&other| usize::from(other) == segment) {
                listeners.swap_remove(index);
            }
            if listeners.capacity() > 4 * listeners.len() + 16 {
                listeners.shrink_to(2 * listeners.len());
            }
        }
    }

    fn predict(&mut self, active: &[usize]) {
        self.active.fill(false);
        self.counts.fill(0);
        self.matches.clear();
        for &cell in active {
            self.active[cell] = true;
            for segment in self.listeners[cell].iter().map(|&segment| usize::from(segment)) {
                self.counts[segment] += 1;
                if self.counts[segment] == MATCHING {
                    self.matches.push(Match { segment, synapses: 0, predicts: false });
                }
            }
        }
        self.matches.sort_unstable_by_key(|found| found.segment);
        for found in &mut self.matches {
            let Segment { sources, permanences, .. } = &self.segments[found.segment];
            let firing = sources.iter().zip(permanences).filter(|&(&source, &permanence)| {
                (permanence >= CONNECTED) & self.active[usize::from(source)]
            });
            found.predicts = firing.count() >= ACTIVATION;
            found.synapses = self.counts[found.segment];
        }
    }

    pub(super) fn memory(&self) -> usize {
        let lists = self.listeners.iter().map(|list| size_of_val(list) + 2 * list.capacity());
        size_of_val(&self.segments[..]) + self.counts.len() + self.cells() + lists.sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn columns(letter: u8) -> Columns {
        std::array::from_fn(|index| u16::from(letter - b'A') * 10 + index as u16)
    }

    /// The letters that are expected after `start`, once ABCD and XBCY have been learned.
    fn expected_after(start: &[u8], cells_per_column: usize) -> String {
        let mut memory =
            TemporalMemory::new(cells_per_column, Xoshiro256PlusPlus::seed_from_u64(1));
        for word in [b"ABCD".as_slice(), b"XBCY"].repeat(200).into_iter().chain([start]) {
            memory.reset();
            word.iter().for_each(|&letter| memory.step(&columns(letter)));
        }
        let expected = |&letter: &u8| memory.predicted_in(&columns(letter)).len() >= ACTIVE_COLUMNS;
        (b'A'..=b'Y').filter(expected).map(char::from).collect()
    }

    #[test]
    fn the_first_letter_decides_the_fourth() {
        assert_eq!([expected_after(b"ABC", 4), expected_after(b"XBC", 4)], ["D", "Y"]);
    }

    #[test]
    fn without_a_first_letter_or_with_one_cell_a_column_both_endings_are_expected() {
        assert_eq!([expected_after(b"BC", 4), expected_after(b"ABC", 1)], ["DY", "DY"]);
    }
}
