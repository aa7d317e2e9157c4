/// The value that `share` of the others do not exceed.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let index = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

/// Of an even number of values, the higher of the middle two.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// To four figures, which is more than any measurement here has.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// The intercept and slope with the least weighted squared error, and the share of the variance
/// that they explain. Points are `(x, y, weight)`.
pub(crate) fn least_squares(
    points: impl Iterator<Item = (f64, f64, f64)> + Clone,
) -> Option<(f64, f64, f64)> {
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        points.clone().map(|(x, y, weight)| weight * term(x, y)).sum()
    };
    let total = sum(&|_, _| 1.0);
    let (mean_x, mean_y) = (sum(&|x, _| x) / total, sum(&|_, y| y) / total);
    let xx = sum(&|x, _| (x - mean_x).powi(2));
    let xy = sum(&|x, y| (x - mean_x) * (y - mean_y));
    let yy = sum(&|_, y| (y - mean_y).powi(2));
    let explained = if yy > 0.0 { xy * xy / (xx * yy) } else { 0.0 };
    (xx > 1e-12 * total * mean_x * mean_x).then(|| (mean_y - xy / xx * mean_x, xy / xx, explained))
}
