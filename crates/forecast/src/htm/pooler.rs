//! The spatial pooler: the few columns that fit the input best win, and learn to fit it better.

use fearless_simd::{Level, dispatch};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::encoders::{Bits, INPUT_BITS, overlap};

pub(super) const COLUMNS: usize = 256;
pub(super) const ACTIVE_COLUMNS: usize = 10;
/// In rising order.
pub(super) type Columns = [u16; ACTIVE_COLUMNS];

/// The share of the input that a column can ever connect to.
const POTENTIAL: f64 = 0.8;
const CONNECTED: u8 = 128;
const STRENGTHEN: u8 = 4;
const WEAKEN: u8 = 1;
/// Minutes over which a column's wins are counted for its boost.
const DUTY_MINUTES: f32 = 1440.0;
const BOOST_STRENGTH: f32 = 2.0;
const BOOST_INTERVAL: u32 = 60;

pub(super) struct Pooler {
    /// Zero where a column has no synapse.
    permanences: Vec<[u8; INPUT_BITS]>,
    connected: Vec<Bits>,
    duties: Vec<f32>,
    /// In 1,024ths. Columns that seldom win count for more.
    boosts: Vec<u32>,
    minutes_to_boost: u32,
}

impl Pooler {
    pub(super) fn new(random: &mut Xoshiro256PlusPlus) -> Self {
        let mut synapse =
            |_| if random.random_bool(POTENTIAL) { random.random_range(64..192) } else { 0 };
        let permanences: Vec<_> = (0..COLUMNS).map(|_| std::array::from_fn(&mut synapse)).collect();
        Self {
            connected: permanences.iter().map(connections).collect(),
            permanences,
            duties: vec![ACTIVE_COLUMNS as f32 / COLUMNS as f32; COLUMNS],
            boosts: vec![1024; COLUMNS],
            minutes_to_boost: BOOST_INTERVAL,
        }
    }

    pub(super) fn winners(&self, input: &Bits) -> Columns {
        let mut ranks = [0; COLUMNS];
        // For the instruction that counts bits.
        dispatch!(Level::new(), _ => {
            for (column, (connected, boost)) in self.connected.iter().zip(&self.boosts).enumerate() {
                ranks[column] = overlap(connected, input) * boost * COLUMNS as u32 + column as u32;
            }
        });
        let (_, _, best) = ranks.select_nth_unstable(COLUMNS - ACTIVE_COLUMNS - 1);
        let mut winners: Columns =
            std::array::from_fn(|index| (best[index] % COLUMNS as u32) as u16);
        winners.sort_unstable();
        winners
    }

    pub(super) fn learn(&mut self, input: &Bits, winners: &Columns) {
        let active: [bool; INPUT_BITS] =
            std::array::from_fn(|bit| input[bit / 64] >> (bit % 64) & 1 == 1);
        for column in winners.map(usize::from) {
            for (permanence, active) in self.permanences[column].iter_mut().zip(active) {
                let (stronger, weaker) =
                    (permanence.saturating_add(STRENGTHEN), permanence.saturating_sub(WEAKEN));
                let moved = if active { stronger } else { weaker.max(1) };
                *permanence = if *permanence == 0 { 0 } else { moved };
            }
            self.connected[column] = connections(&self.permanences[column]);
            self.duties[column] += 1.0 / DUTY_MINUTES;
        }
        self.minutes_to_boost -= 1;
        if self.minutes_to_boost == 0 {
            self.minutes_to_boost = BOOST_INTERVAL;
            let fair = ACTIVE_COLUMNS as f32 / COLUMNS as f32;
            for (duty, boost) in self.duties.iter_mut().zip(&mut self.boosts) {
                *duty *= 1.0 - BOOST_INTERVAL as f32 / DUTY_MINUTES;
                *boost = (1024.0 * (BOOST_STRENGTH * (fair - *duty)).exp()) as u32;
            }
        }
    }

    pub(super) fn memory(&self) -> usize {
        COLUMNS * (INPUT_BITS + size_of::<Bits>() + size_of::<f32>() + size_of::<u32>())
    }
}

fn connections(permanences: &[u8; INPUT_BITS]) -> Bits {
    let mut bits = Bits::default();
    for (index, eight) in permanences.as_chunks::<8>().0.iter().enumerate() {
        // Connected means that the top bit is set. The product gathers those eight in its top byte.
        let tops = u64::from_le_bytes(*eight) & u64::from_le_bytes([CONNECTED; 8]);
        bits[index / 8] |= (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) << (index % 8 * 8);
    }
    bits
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::super::encoders::encode;
    use super::*;

    fn pooler() -> Pooler {
        Pooler::new(&mut Xoshiro256PlusPlus::seed_from_u64(1))
    }

    #[test]
    fn a_synapse_is_connected_from_the_threshold_up() {
        let pooler = pooler();
        for (bit, permanence) in pooler.permanences[0].into_iter().enumerate() {
            assert_eq!(
                pooler.connected[0][bit / 64] >> (bit % 64) & 1 == 1,
                permanence >= CONNECTED
            );
        }
    }

    #[test]
    fn learning_makes_the_winners_hold_when_the_input_is_a_little_off() {
        let (mut pooler, input, near) = (pooler(), encode(100.0, 0.0, 0), encode(125.0, 0.3, 5));
        let shared = |pooler: &Pooler, other: &Bits| {
            pooler
                .winners(&input)
                .iter()
                .filter(|column| pooler.winners(other).contains(column))
                .count()
        };
        let before = shared(&pooler, &near);
        (0..20).for_each(|_| pooler.learn(&input, &pooler.winners(&input)));
        assert!(
            shared(&pooler, &near) > before.max(7),
            "from {before} to {}",
            shared(&pooler, &near)
        );
        assert!(shared(&pooler, &encode(3.0, -4.0, 700)) <= 2);
    }
}
