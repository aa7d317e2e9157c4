use foresail_series::Time;
use foresail_service::{
    Behavior, Change, CpuReading, Hpa, HpaSpec, Metrics, RatePolicy, Select, TICK,
};

/// An HPA and the count that it controls, with every pod ready at once.
struct Scaled {
    hpa: Hpa,
    now: Time,
    replicas: u32,
    floor: u32,
}

impl Scaled {
    fn new(replicas: u32, target: u32, behavior: Option<Behavior>) -> Self {
        Self::of(replicas, HpaSpec { behavior, ..HpaSpec::stock(target, 1, 100) })
    }

    fn of(replicas: u32, spec: HpaSpec) -> Self {
        Self { hpa: Hpa::new(spec), now: Time::default(), replicas, floor: 0 }
    }

    fn sync(&mut self, metrics: Metrics) -> u32 {
        self.replicas = self.hpa.sync(self.now, self.replicas, self.floor, metrics);
        self.now = self.now + TICK;
        self.replicas
    }

    fn at(&mut self, utilisation: f64) -> u32 {
        self.sync(Metrics::Cpu(cpu(self.replicas, utilisation)))
    }

    /// The counts over some syncs with a load of this many full pods.
    fn under(&mut self, load: f64, syncs: usize) -> Vec<u32> {
        (0..syncs).map(|_| self.at((load / f64::from(self.replicas)).min(1.0))).collect()
    }
}

fn cpu(pods: u32, utilisation: f64) -> Option<CpuReading> {
    Some(CpuReading { pods, utilisation })
}

fn changed(change: impl FnOnce(&mut Behavior)) -> Option<Behavior> {
    let mut behavior = Behavior::default();
    change(&mut behavior);
    Some(behavior)
}

#[test]
fn the_two_rate_limit_paths_climb_differently() {
    assert_eq!(Scaled::new(1, 10, None).under(50.0, 3), [4, 8, 16]);
    assert_eq!(Scaled::new(1, 10, Some(Behavior::default())).under(50.0, 3), [5, 10, 20]);
}

#[test]
fn the_tolerance_includes_its_ends() {
    assert_eq!(Scaled::new(20, 50, None).at(0.55), 20);
    assert_eq!(Scaled::new(20, 50, None).at(0.56), 23);
    assert_eq!(Scaled::new(20, 50, changed(|b| b.up.tolerance = 0.01)).at(0.52), 21);
}

#[test]
fn utilisation_is_truncated_to_a_whole_percent() {
    assert_eq!(Scaled::new(20, 50, None).at(0.559), 20);
    assert_eq!(
        Scaled::of(20, HpaSpec { truncates: false, ..HpaSpec::stock(50, 1, 100) }).at(0.559),
        23
    );
}

#[test]
fn a_scale_down_waits_out_the_window_that_was_seeded_with_the_count() {
    let counts = Scaled::new(20, 50, None).under(2.0, 21);
    assert_eq!((counts[19], counts[20]), (20, 4));
}

#[test]
fn without_behavior_an_old_proposal_keeps_raising_the_count() {
    let after_a_spike = |behavior| {
        let mut scaled = Scaled::new(5, 10, behavior);
        (scaled.at(1.0), scaled.at(0.1))
    };
    assert_eq!(after_a_spike(None), (10, 20));
    assert_eq!(after_a_spike(Some(Behavior::default())), (10, 10));
}

#[test]
fn a_scale_up_window_takes_the_lowest_proposal() {
    let counts = Scaled::new(10, 50, changed(|b| b.up.window = 60)).under(8.0, 5);
    assert_eq!(counts, [10, 10, 10, 10, 16]);
}

#[test]
fn a_policy_counts_from_the_start_of_its_period() {
    let two_a_minute = RatePolicy { change: Change::Pods, value: 2, period: 60 };
    let counts = Scaled::new(4, 10, changed(|b| b.up.policies = vec![two_a_minute])).under(50.0, 6);
    assert_eq!(counts, [6, 6, 6, 6, 8, 8]);
}

#[test]
fn select_policy_chooses_among_scale_down_policies() {
    let first_step = |select| {
        let behavior = changed(|b| {
            b.down.window = 0;
            b.down.select = select;
            b.down.policies = vec![
                RatePolicy { change: Change::Pods, value: 4, period: 60 },
                RatePolicy { change: Change::Percent, value: 10, period: 60 },
            ];
        });
        Scaled::new(75, 50, behavior).under(1.0, 2)[1]
    };
    // 90% of 75 is 67.5, which truncates.
    assert_eq!([Select::Max, Select::Min, Select::Disabled].map(first_step), [67, 71, 75]);
}

#[test]
fn starting_pods_damp_a_scale_up_and_stay_out_of_a_scale_down() {
    assert_eq!(Scaled::new(15, 70, None).sync(Metrics::Cpu(cpu(10, 1.0))), 15);
    assert_eq!(Scaled::new(12, 50, None).sync(Metrics::Cpu(cpu(10, 1.0))), 20);
    let mut scaled = Scaled::new(15, 50, changed(|b| b.down.window = 0));
    scaled.at(0.5);
    assert_eq!(scaled.sync(Metrics::Cpu(cpu(10, 0.25))), 5);
}

#[test]
fn a_raised_floor_skips_every_limit_and_a_lowered_one_has_no_cushion() {
    let mut scaled = Scaled::new(8, 50, changed(|b| b.up.select = Select::Disabled));
    scaled.floor = 40;
    assert_eq!(scaled.sync(Metrics::Cpu(None)), 40);
    scaled.under(4.0, 3);
    scaled.floor = 5;
    assert_eq!(scaled.under(4.0, 1), [8]);
}

#[test]
fn a_workload_at_zero_is_not_woken() {
    let mut scaled = Scaled::new(0, 50, None);
    scaled.floor = 10;
    assert_eq!(scaled.at(1.0), 0);
}

#[test]
fn a_failing_metric_turns_the_hpa_into_a_ratchet() {
    let mut scaled = Scaled::new(30, 50, changed(|b| b.down.window = 0));
    scaled.at(0.5);
    assert_eq!(scaled.sync(Metrics::CpuAndCount(cpu(30, 0.1), None)), 30);
    assert_eq!(scaled.sync(Metrics::CpuAndCount(None, Some(40))), 40);
    assert_eq!(scaled.sync(Metrics::CpuAndCount(cpu(40, 0.1), Some(0))), 8);
}

#[test]
fn a_count_given_as_a_metric_is_subject_to_the_tolerance() {
    let asking =
        |count| Scaled::new(22, 80, None).sync(Metrics::CpuAndCount(cpu(22, 0.8), Some(count)));
    assert_eq!([24, 25].map(asking), [22, 25]);
}

#[test]
fn nothing_moves_between_syncs() {
    let mut scaled = Scaled::of(1, HpaSpec { sync_period: 30, ..HpaSpec::stock(10, 1, 100) });
    assert_eq!(scaled.under(50.0, 4), [4, 4, 8, 8]);
}

#[test]
fn a_target_above_90_can_never_scale_up() {
    assert_eq!([90, 91].map(|target| HpaSpec::stock(target, 1, 9).can_scale_up()), [true, false]);
}
