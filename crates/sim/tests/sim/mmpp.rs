use foresail_series::{Series, Time, Unit};
use foresail_service::Capacity;
use foresail_sim::mmpp::{BadMmpp, Mmpp, Moments, fit, lossless_pods};

/// Quiet, busy, and a rare burst.
fn known() -> Mmpp {
    let transitions = vec![vec![0.95, 0.05, 0.0], vec![0.08, 0.9, 0.02], vec![0.0, 0.3, 0.7]];
    Mmpp::new(60, vec![0.2, 0.5, 2.0], transitions).unwrap()
}

fn generated(steps: usize, volume: f64) -> Series {
    known().generate(Time::default(), steps, volume, 7).unwrap()
}

fn counts(values: impl IntoIterator<Item = f64>) -> Series {
    Series::new(Time::default(), 60, Unit::Count, values.into_iter().collect()).unwrap()
}

fn fitted(series: &Series, states: Option<usize>) -> Mmpp {
    fit(series, states, &|_| {}).unwrap().model
}

#[track_caller]
fn assert_recovered(found: &Mmpp, volume: f64) {
    assert_eq!(found.rates().len(), 3, "{found:?}");
    for (found, rate) in found.rates().iter().zip(known().rates()) {
        assert!((found / (rate * volume) - 1.0).abs() < 0.02, "{found} for {rate}");
    }
    for (found, chance) in found.transitions().concat().iter().zip(known().transitions().concat()) {
        assert!((found - chance).abs() < 0.04, "{found} for {chance}");
    }
}

#[test]
fn the_states_and_their_parameters_are_recovered_at_any_volume() {
    // At the lowest volume the states' counts overlap, so only the chain can tell them apart.
    for volume in [0.2, 1.0, 1e9] {
        assert_recovered(&fitted(&generated(30_000, volume), None), volume);
    }
}

#[test]
fn gaps_are_neither_silence_nor_jumps() {
    let series = generated(40_000, 1.0);
    let missing = |step: usize| step % 3 == 1 || (10_000..14_000).contains(&step);
    let holed = series
        .rates()
        .enumerate()
        .map(|(step, rate)| if missing(step) { f64::NAN } else { 60.0 * rate.unwrap() });
    assert_recovered(&fitted(&counts(holed), Some(3)), 1.0);
}

#[test]
fn flat_traffic_has_one_state() {
    let flat = Mmpp::new(60, vec![5.0], vec![vec![1.0]]).unwrap();
    assert_eq!(
        fitted(&flat.generate(Time::default(), 5000, 1.0, 1).unwrap(), None).rates().len(),
        1
    );
    assert_eq!(fitted(&counts([0.0; 50]), Some(4)).rates(), [0.0]);
    assert_eq!(fitted(&counts([600.0; 50]), Some(4)).rates(), [10.0]);
}

#[test]
fn a_lasting_step_keeps_the_mean_of_the_history() {
    let series = counts((0..1000).map(|step| if step < 900 { 0.0 } else { 6e12 }));
    assert!((fitted(&series, None).moments().mean / 1e10 - 1.0).abs() < 1e-3);
}

#[test]
fn generated_traffic_has_the_models_moments_and_pods() {
    let (model, series) = (known(), generated(300_000, 1.0));
    let (expected, found) = (model.moments(), Moments::of(&series));
    assert!((found.mean / expected.mean - 1.0).abs() < 0.02);
    assert!((found.deviation / expected.deviation - 1.0).abs() < 0.04);
    assert!((found.autocorrelation - expected.autocorrelation).abs() < 0.02);

    let large = generated(300_000, 1e6);
    let distribution = model.pod_distribution(&Capacity::per_pod(0.3).unwrap(), 0.5);
    assert_eq!(distribution.iter().map(|&(pods, _)| pods).collect::<Vec<_>>(), [2, 4, 14]);
    let capacity = Capacity::per_pod(0.3e6).unwrap();
    for (pods, share) in distribution {
        let steps =
            large.rates().flatten().filter(|&rate| lossless_pods(rate, &capacity, 0.5) == pods);
        assert!((steps.count() as f64 / 300_000.0 - share).abs() < 0.01);
    }
}

#[test]
fn periodic_and_absorbing_chains_have_a_stationary_distribution() {
    let shares = |rows: [[f64; 2]; 2]| {
        Mmpp::new(1, vec![1.0, 2.0], rows.map(Vec::from).into()).unwrap().stationary()
    };
    assert_eq!(shares([[0.0, 1.0], [1.0, 0.0]]), [0.5, 0.5]);
    assert_eq!(shares([[0.9, 0.1], [0.0, 1.0]]), [0.0, 1.0]);
}

#[test]
fn a_seed_repeats_and_a_longer_series_begins_with_the_shorter() {
    assert!(generated(100, 1.0).rates().eq(generated(200, 1.0).rates().take(100)));
    assert_ne!(generated(100, 1.0), known().generate(Time::default(), 100, 1.0, 8).unwrap());
}

#[test]
fn a_saved_model_comes_back_and_another_version_is_refused() {
    let text = serde_json::to_string(&known()).unwrap();
    assert_eq!(serde_json::from_str::<Mmpp>(&text).unwrap(), known());
    let refusal = |text: &str| serde_json::from_str::<Mmpp>(text).unwrap_err().to_string();
    assert!(refusal(&text.replace(r#""version":1"#, r#""version":2"#)).contains("version 2"));
    assert!(refusal(&text.replace("0.95", "0.5")).contains("row 1"));
    assert!(refusal("{}").contains("format"));
}

#[test]
fn limits_are_refused() {
    let generate = |steps, volume| known().generate(Time::default(), steps, volume, 0).unwrap_err();
    assert_eq!(generate(usize::MAX, 1.0), BadMmpp::Length(usize::MAX));
    for volume in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e12] {
        assert_eq!(generate(10, volume), BadMmpp::Volume);
    }
    let refusal = |series: &Series, states| fit(series, states, &|_| {}).unwrap_err();
    assert_eq!(refusal(&counts([1.0; 9]), None), BadMmpp::TooShort(9));
    assert_eq!(refusal(&counts([1.0; 99]), Some(33)), BadMmpp::States(33));
}
