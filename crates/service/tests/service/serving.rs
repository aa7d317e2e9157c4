use foresail_series::Time;
use foresail_service::{Capacity, LatencyMeter, Service, ServiceSpec};

fn service(ready: u32, timeout: i64) -> Service {
    let spec = ServiceSpec {
        capacity: Capacity::per_pod(100.0).unwrap(),
        startup: 30,
        metric_delay: 30,
        timeout,
    };
    Service::new(&spec, Time::default(), ready)
}

#[test]
fn pods_serve_after_their_startup_and_the_youngest_stop_first() {
    let mut service = service(2, 0);
    let ready = [5, 9, 6, 6, 6, 1].map(|replicas| service.run_tick(replicas, Some(0.0)).ready);
    assert_eq!(ready, [2, 2, 5, 6, 6, 1]);
}

#[test]
fn a_scaler_sees_a_tick_only_after_the_metric_delay() {
    let mut service = service(2, 0);
    service.run_tick(2, Some(500.0));
    assert_eq!(service.sample(), None);
    service.run_tick(2, None);
    let sample = service.sample().unwrap();
    assert_eq!(
        (sample.at, sample.demand, sample.served, sample.utilisation),
        (Time::default(), 500.0, 200.0, 1.0)
    );
    service.run_tick(2, Some(1.0));
    assert_eq!(service.sample(), None);
}

#[test]
fn without_a_queue_all_excess_is_lost() {
    assert_eq!(service(1, 0).run_tick(1, Some(120.0)).lost, 300.0);
}

#[test]
fn a_queue_carries_a_short_burst_over() {
    let mut service = service(1, 5);
    let burst = service.run_tick(1, Some(120.0));
    assert_eq!((burst.lost, burst.over_capacity, service.waiting()), (0.0, true, 300.0));
    let calm = service.run_tick(1, Some(50.0));
    assert_eq!((calm.served, calm.lost, service.waiting()), (1050.0, 0.0, 0.0));
}

#[test]
fn a_lasting_overload_loses_each_request_once() {
    let mut service = service(1, 5);
    let ticks: Vec<_> = (0..4).map(|_| service.run_tick(1, Some(300.0))).collect();
    assert_eq!((ticks[3].served, ticks[3].lost, service.waiting()), (1500.0, 3000.0, 1500.0));
}

#[test]
fn latency_at_half_load_is_that_of_an_m_m_1_queue() {
    let (mut service, mut meter) = (service(2, 5), LatencyMeter::default());
    service.run_timed_tick(2, Some(100.0), &mut meter);
    let latency = meter.latency(0.01);
    assert!((latency.mean - 0.02).abs() < 1e-9);
    assert!((latency.p99 - 0.02 * 100_f64.ln()).abs() < 1e-6);
}

#[test]
fn waiting_shows_in_the_tail() {
    let (mut service, mut meter) = (service(1, 5), LatencyMeter::default());
    for tick in 0..100 {
        service.run_timed_tick(1, Some(if tick < 3 { 300.0 } else { 50.0 }), &mut meter);
    }
    let latency = meter.latency(0.001);
    assert!(latency.p50 < 0.01 && (5.0..5.2).contains(&latency.p99), "{latency:?}");
}
