//! Runs beside their baselines.

use foresail_backtest::Totals;
use foresail_backtest::figures::change;
use foresail_bench_sections::tables::median;

/// The median change in lost requests and in pod-minutes, over pairs of a run and its baseline.
/// The first counts only the pairs whose baseline lost any.
pub fn against(pairs: impl IntoIterator<Item = (Totals, Totals)>) -> [String; 2] {
    let pairs: Vec<_> = pairs.into_iter().collect();
    let lossy = pairs.iter().filter(|(_, baseline)| baseline.unserved > 0.0);
    let lost = median(lossy.map(|(run, baseline)| run.unserved / baseline.unserved));
    let pods = median(pairs.iter().map(|(run, baseline)| run.pod_minutes / baseline.pod_minutes));
    [if lost.is_nan() { "none to save".to_owned() } else { change(lost) }, change(pods)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_that_lost_nothing_counts_for_pods_only() {
        let totals = |pod_minutes, unserved| Totals { pod_minutes, unserved, ..Totals::default() };
        let pairs = [(110.0, 1.0, 10.0), (120.0, 3.0, 10.0), (190.0, 5.0, 0.0)];
        let pairs =
            pairs.map(|(pods, lost, baseline)| (totals(pods, lost), totals(100.0, baseline)));
        assert_eq!(against(pairs), ["-80%", "+20%"]);
    }
}
