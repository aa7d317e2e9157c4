//! Markdown, and the figures in it.

use foresail_backtest::Totals;
use foresail_backtest::figures::change;

/// The first column holds words, and the rest numbers.
pub fn table(titles: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let header = titles.iter().map(|title| title.as_ref().to_owned()).collect();
    let rule = (0..titles.len())
        .map(|column| if column == 0 { "---" } else { "---:" }.to_owned())
        .collect();
    [header, rule].into_iter().chain(rows).map(line).collect()
}

pub fn row(name: impl ToString, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    std::iter::once(name.to_string()).chain(cells).collect()
}

/// NaN if there are none.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        count => f64::midpoint(values[(count - 1) / 2], values[count / 2]),
    }
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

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
