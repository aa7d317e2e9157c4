//! Madu: the smoothest path of counts that stays just above an uncertain forecast.

use foresail_service::whole_pods;

use super::{Context, Proposal, Proposer};

/// μ + σ of a Gaussian forecast.
const LEVEL: f64 = 0.84;
/// The paper's ρ: the corridor's height over the pods needed.
const SLACK: f64 = 0.2;

pub(super) struct Madu;

impl Proposer for Madu {
    fn propose(&mut self, context: &Context) -> Proposal {
        let forecast = match context.forecast() {
            Ok(forecast) => forecast,
            Err(proposal) => return proposal,
        };
        let settings = context.settings;
        let pods =
            |rate: f64| f64::from(whole_pods(settings.capacity.pods_for(rate / settings.excess)));
        let at_each_minute: Vec<f64> =
            forecast.steps.iter().map(|step| pods(step.at(LEVEL))).collect();
        // A count must also cover the minutes that pass while its pods start.
        let windows = at_each_minute.windows(context.lead_step() + 1);
        let needed: Vec<f64> =
            windows.map(|window| window.iter().copied().fold(0.0, f64::max)).collect();
        let corridor: Vec<(f64, f64)> =
            needed.iter().map(|&pods| (pods, (1.0 + SLACK) * pods)).collect();
        let current = f64::from(context.seen.replicas);
        let next = first_step(current, &corridor);
        // Rounding to the nearest keeps it above the need, which is a whole number.
        let replicas = next.round() as u32;
        Proposal { replicas, reason: context.forecast_reason(replicas) }
    }
}

/// The first point of the path from `start` through the corridor with the least sum of squared
/// steps. That path is a taut string: it runs straight until it touches a wall, and level at its
/// free end. So the slopes that pass each gate narrow until none passes them all.
fn first_step(start: f64, corridor: &[(f64, f64)]) -> f64 {
    let (mut least, mut most) = (f64::NEG_INFINITY, f64::INFINITY);
    for (index, &(low, high)) in corridor.iter().enumerate() {
        let steps = (index + 1) as f64;
        let (to_low, to_high) = ((low - start) / steps, (high - start) / steps);
        if to_low > most {
            return start + most;
        }
        if to_high < least {
            return start + least;
        }
        (least, most) = (least.max(to_low), most.min(to_high));
    }
    start + 0_f64.max(least).min(most)
}

#[cfg(test)]
mod tests {
    use clarabel::algebra::CscMatrix;
    use clarabel::solver::{
        DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus,
    };
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::first_step;

    /// Minimises ½·xᵀPx + qᵀx, which is the sum of squared steps less a constant.
    fn solve_generally(start: f64, corridor: &[(f64, f64)]) -> Vec<f64> {
        let size = corridor.len();
        let unit = |index: usize, value: f64| {
            (0..size).map(|at| if at == index { value } else { 0.0 }).collect::<Vec<_>>()
        };
        let upper_triangle = (0..size).map(|row| match row + 1 < size {
            true => unit(row, 4.0).iter().zip(unit(row + 1, -2.0)).map(|(a, b)| a + b).collect(),
            false => unit(row, 2.0),
        });
        let walls = (0..size).flat_map(|row| [unit(row, -1.0), unit(row, 1.0)]);
        let bounds: Vec<f64> = corridor.iter().flat_map(|&(low, high)| [-low, high]).collect();
        let mut solver = DefaultSolver::new(
            &CscMatrix::from(&upper_triangle.collect::<Vec<_>>()),
            &unit(0, -2.0 * start),
            &CscMatrix::from(&walls.collect::<Vec<_>>()),
            &bounds,
            &[NonnegativeConeT(2 * size)],
            DefaultSettings {
                verbose: false,
                tol_gap_abs: 1e-10,
                tol_gap_rel: 1e-12,
                ..DefaultSettings::default()
            },
        )
        .unwrap();
        solver.solve();
        assert!(matches!(
            solver.solution.status,
            SolverStatus::Solved | SolverStatus::AlmostSolved
        ));
        solver.solution.x
    }

    #[test]
    fn the_taut_string_is_what_a_general_solver_finds() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
        for _ in 0..200 {
            let (start, slack) = (random.random_range(10.0..25.0), random.random_range(0.05..0.8));
            let needs = (0..random.random_range(1..12)).map(|_| random.random_range(10.0..20.0));
            let corridor: Vec<(f64, f64)> =
                needs.map(|pods| (pods, (1.0 + slack) * pods)).collect();
            let mut point = start;
            for (index, expected) in solve_generally(start, &corridor).into_iter().enumerate() {
                point = first_step(point, &corridor[index..]);
                assert!(
                    (point - expected).abs() < 1e-3,
                    "step {index} from {start} through {corridor:?}"
                );
            }
        }
    }
}
