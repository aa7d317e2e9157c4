//! The HPA as the HPA+ paper models it.

use crate::whole_pods;

/// An HPA that waits between scale-downs. The real controller, [`Hpa`](crate::Hpa), instead takes
/// the highest recommendation of its window, and also limits how fast it scales up.
#[derive(Clone, Debug)]
pub struct CooldownHpa {
    target: f64,
    tolerance: f64,
    cooldown: u32,
    bounds: (u32, u32),
    /// Intervals until it may scale down again.
    waiting: u32,
}

impl CooldownHpa {
    /// `target` and `tolerance` are shares of one. Scale-downs are at least `cooldown` intervals
    /// apart, so 1 restricts nothing. `bounds` are the least and the most pods.
    pub fn new(target: f64, tolerance: f64, cooldown: u32, bounds: (u32, u32)) -> Self {
        Self { target, tolerance, cooldown, bounds, waiting: 0 }
    }

    /// The count for the next interval, after one in which `current` pods were this busy.
    pub fn step(&mut self, current: u32, utilisation: f64) -> u32 {
        self.waiting = self.waiting.saturating_sub(1);
        let ratio = utilisation / self.target;
        let acts = (ratio - 1.0).abs() > self.tolerance;
        let wanted = if acts { whole_pods(f64::from(current) * ratio) } else { current };
        let wanted = wanted.min(self.bounds.1).max(self.bounds.0);
        match (wanted < current, self.waiting) {
            (false, _) => wanted,
            (true, 0) => {
                self.waiting = self.cooldown;
                wanted
            }
            (true, _) => current,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts that follow these loads, which are in full pods.
    fn counts<const N: usize>(mut hpa: CooldownHpa, mut pods: u32, loads: [f64; N]) -> [u32; N] {
        loads.map(|load| {
            pods = hpa.step(pods, (load / f64::from(pods)).min(1.0));
            pods
        })
    }

    #[test]
    fn the_first_scale_down_is_at_once_and_the_next_waits() {
        let hpa = CooldownHpa::new(0.5, 0.1, 3, (1, 100));
        assert_eq!(counts(hpa, 20, [8.0, 4.0, 4.0, 4.0, 6.0]), [16, 16, 16, 8, 12]);
    }

    #[test]
    fn full_pods_make_it_climb_in_steps_up_to_its_bound() {
        let hpa = CooldownHpa::new(0.5, 0.1, 1, (1, 12));
        assert_eq!(counts(hpa, 2, [50.0, 50.0, 50.0, 5.5, 0.0]), [4, 8, 12, 12, 1]);
    }
}
