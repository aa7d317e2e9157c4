use foresail_profile::{Limit, PodSize, Sample, regress};

use crate::{MIB, POD, assert_near, daily_load, noise, sample};

fn days(change: impl Fn(i64, &mut Sample)) -> Vec<Sample> {
    let changed = |minute| {
        let mut sample = sample(minute, daily_load(minute));
        change(minute, &mut sample);
        sample
    };
    (0..2 * 1440).map(changed).collect()
}

fn capacity(samples: &[Sample]) -> (f64, Limit) {
    regress(samples, POD, None).unwrap().capacity().unwrap()
}

#[test]
fn warm_up_spikes_and_broken_samples_do_not_move_the_line() {
    let samples = days(|minute, sample| match minute % 20 {
        0..4 => sample.cpu_cores *= 5.0,
        7 => sample.cpu_cores = f64::NAN,
        8 => sample.load = -1.0,
        9 => sample.memory_bytes = Some(f64::INFINITY),
        _ => {}
    });
    let usage = regress(&samples, POD, None).unwrap();
    assert_near(usage.cpu.idle, 0.1, 0.05);
    assert_near(usage.capacity().unwrap().0, 100.0, 0.02);
    assert_near(usage.highest_load, 70.0, 0.01);
}

#[test]
fn a_load_that_an_hpa_holds_still_errs_towards_too_little_capacity() {
    let held = |minute| Sample { load: 60.0 * noise(7 * minute + 1, 0.2), ..sample(minute, 60.0) };
    let (rate, _) = capacity(&(0..1000).map(held).collect::<Vec<_>>());
    assert!((90.0..100.0).contains(&rate), "{rate}");
}

#[test]
fn memory_limits_a_pod_only_where_it_follows_the_load() {
    let following =
        days(|_, sample| sample.memory_bytes = Some((100.0 + 10.0 * sample.load) * MIB));
    assert_near(capacity(&following).0, 80.0, 0.01);
    assert_eq!(capacity(&following).1, Limit::Memory);
    let filling = days(|minute, sample| {
        sample.memory_bytes = Some((100.0 + 10.0 * daily_load(minute.min(720))) * MIB);
    });
    assert_eq!(capacity(&filling[..700]).1, Limit::Cpu);
    assert_eq!(capacity(&filling[..1100]).1, Limit::Cpu);
    let always_full = days(|_, sample| sample.memory_bytes = Some((880.0 + sample.load) * MIB));
    assert_eq!(capacity(&always_full).1, Limit::Cpu);
}

#[test]
fn the_knee_limits_a_pod_only_under_a_bound() {
    let samples = days(|minute, sample| {
        let queueing = 0.02 * (sample.load - 55.0).max(0.0);
        sample.latency_seconds = Some(if minute % 31 == 0 { 9.0 } else { 0.02 + queueing });
    });
    let free = regress(&samples, POD, None).unwrap();
    assert_near(free.knee.unwrap().load, 57.0, 0.03);
    assert_eq!(free.capacity().unwrap().1, Limit::Cpu);
    let (rate, limit) = regress(&samples, POD, Some(0.12)).unwrap().capacity().unwrap();
    assert_near(rate, 60.0, 0.02);
    assert_eq!(limit, Limit::Latency);
    assert_eq!(regress(&samples, POD, Some(1.0)).unwrap().knee, None);
}

#[test]
fn throttled_samples_are_left_out() {
    let pod = PodSize { cpu_limit_cores: Some(0.5), ..POD };
    let usage = regress(&days(|_, sample| sample.cpu_cores = sample.cpu_cores.min(0.5)), pod, None);
    assert_near(usage.unwrap().cpu.per_load, 0.009, 0.04);
}

#[test]
fn idle_pods_and_no_samples_give_no_capacity() {
    assert_eq!(regress(&[], POD, None), None);
    assert_eq!(regress(&[sample(0, 0.0)], POD, None), None);
    let idle = Sample { cpu_cores: 0.02, ..sample(0, 0.1) };
    assert_eq!(regress(&[idle; 50], POD, None).unwrap().capacity(), None);
}
