use foresail_place::classify::published::Factors;
use foresail_place::classify::{Better, Classifier, Goal, Outcome, Run, Scale, Setting, Space};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const NODES: [f64; 10] = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0];

fn space() -> Space {
    let configurations = NODES.map(|nodes| vec![Setting::Number(nodes)]);
    Space::new(&["nodes"], &configurations, Some(Better::Lower)).unwrap()
}

/// Amdahl's law, with up to 5% of noise.
fn job(random: &mut Xoshiro256PlusPlus) -> Vec<Run> {
    let (work, serial) = (random.random_range(100.0..5000.0), random.random_range(0.0..0.4));
    let seconds =
        NODES.map(|n| work * (serial + (1.0 - serial) / n) * random.random_range(0.95..1.05));
    seconds.into_iter().map(Outcome::Value).enumerate().collect()
}

fn jobs(count: usize, seed: u64) -> Vec<Vec<Run>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| job(&mut random)).collect()
}

fn learn(known: &[Vec<Run>]) -> Classifier {
    Classifier::learn(&space(), Scale::POSITIVE, known).unwrap()
}

/// Mean error and the share within the intervals, over new jobs that get two chosen runs.
fn score(classifier: &Classifier) -> (f64, f64) {
    let (mut error, mut within, mut cells) = (0.0, 0.0, 0.0);
    for truth in jobs(100, 99) {
        let next = classifier.belief(&[]).unwrap().suggestions(2, |_| true);
        let belief = classifier.belief(&[truth[next[0]], truth[next[1]]]).unwrap();
        for &(at, outcome) in truth.iter().filter(|run| !next.contains(&run.0)) {
            let (estimate, truth) = (belief.estimate(at), outcome.value().unwrap());
            error += (estimate.value / truth - 1.0).abs();
            within += f64::from((estimate.low..=estimate.high).contains(&truth));
            cells += 1.0;
        }
    }
    (error / cells, within / cells)
}

#[test]
fn two_runs_place_a_job_among_the_known_with_honest_intervals() {
    let (error, within) = score(&learn(&jobs(40, 1)));
    assert!(error < 0.06 && (0.85..0.98).contains(&within), "{error} {within}");
}

#[test]
fn known_workloads_with_few_runs_each_still_help() {
    let sparse = jobs(60, 1).into_iter().enumerate().map(|(at, runs)| {
        runs.into_iter().filter(|run| (run.0 * 7 + at) % 10 < 4).collect::<Vec<_>>()
    });
    let (sparse, alone) = (score(&learn(&sparse.collect::<Vec<_>>())), score(&learn(&[])));
    assert!(sparse.0 < 0.1 && sparse.0 < alone.0 && alone.0 < 0.25, "{sparse:?} {alone:?}");
    assert!(sparse.1 > 0.85 && alone.1 > 0.85, "{sparse:?} {alone:?}");
}

#[test]
fn a_configuration_that_nobody_has_run_is_inferred_with_more_doubt() {
    let mut known = jobs(30, 1);
    known.iter_mut().for_each(|runs| runs.retain(|run| run.0 != 5));
    let (classifier, truth) = (learn(&known), &jobs(1, 5)[0]);
    let belief = classifier.belief(&[truth[0], truth[9]]).unwrap();
    let (novel, usual) = (belief.estimate(5), belief.estimate(6));
    assert!((novel.value / truth[5].1.value().unwrap() - 1.0).abs() < 0.15, "{novel:?}");
    assert!(novel.high / novel.low > usual.high / usual.low);
}

#[test]
fn a_failed_run_warns_of_those_that_fail_with_it() {
    let mut known = jobs(20, 1);
    for runs in &mut known[..6] {
        runs[..3].iter_mut().for_each(|run| run.1 = Outcome::Failed);
    }
    let classifier = learn(&known);
    let [failed, passed] = [Outcome::Failed, Outcome::Value(500.0)]
        .map(|outcome| classifier.belief(&[(2, outcome), (9, Outcome::Value(100.0))]).unwrap());
    assert!(failed.failure(0) > 0.7 && passed.failure(0) < 0.15 && failed.failure(8) < 0.1);
    let choice = failed.cheapest(Goal::AtMost(1e6), 0.9, |at, _| Some(NODES[at])).unwrap();
    assert!(choice.configuration > 2 && choice.confident);
    assert!(!failed.suggestions(10, |_| true).contains(&2));
}

#[test]
fn the_published_method_completes_a_matrix_of_low_rank() {
    let row = |level: f64, slope: f64| -> Vec<Run> {
        NODES.iter().map(|n| Outcome::Value(level * n.powf(-slope))).enumerate().collect()
    };
    let known: Vec<_> =
        (1..=20).map(|at| row(50.0 * f64::from(at), f64::from(at) / 20.0)).collect();
    let truth = row(333.0, 0.85);
    let completed = Factors::learn(10, &known, 0).unwrap().complete(&[truth[1], truth[8]]).unwrap();
    for (value, (_, truth)) in completed.into_iter().zip(truth) {
        assert!((value / truth.value().unwrap() - 1.0).abs() < 0.05, "{value} {truth:?}");
    }
}

#[test]
fn any_table_gives_finite_and_ordered_estimates() {
    const VALUES: [f64; 8] = [1.0, 1.0, 2.5, 1e-30, 1e30, 7e3, 0.0, -4.0];
    for seed in 0..400 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (size, kinds) = (random.random_range(1..7), random.random_range(1..=VALUES.len()));
        let configurations: Vec<_> = (0..size)
            .map(|at| {
                let number = Setting::Number(VALUES[random.random_range(0..kinds)]);
                vec![number, Setting::Name(format!("a.{}", at % 2))]
            })
            .collect();
        let mut rows: Vec<Vec<Run>> = vec![Vec::new(); random.random_range(1..7)];
        for _ in 0..random.random_range(0..30) {
            let value = VALUES[random.random_range(0..kinds)];
            let outcome =
                if random.random_bool(0.1) { Outcome::Failed } else { Outcome::Value(value) };
            let row = random.random_range(0..rows.len());
            rows[row].push((random.random_range(0..size), outcome));
        }
        let scale = Scale::suiting(rows.iter().flatten().filter_map(|run| run.1.value()));
        let space = Space::new(&["cores", "type"], &configurations, Some(Better::Higher)).unwrap();
        let classifier = Classifier::learn(&space, scale, &rows[1..]).unwrap();
        let belief = classifier.belief(&rows[0]).unwrap();
        for at in 0..size {
            let it = belief.estimate(at);
            let ordered =
                it.low <= it.value && it.value <= it.high && (it.high - it.low).is_finite();
            assert!(
                ordered && (0.0..=1.0).contains(&belief.chance(at, Goal::AtLeast(2.0))),
                "{seed}: {it:?}"
            );
        }
        assert!(belief.suggestions(9, |_| true).iter().all(|&at| !belief.estimate(at).measured));
    }
}
