//! Markdown, and the figures in it.

use std::borrow::Borrow;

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

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// NaN if there are none, as are the median and a quantile.
pub fn mean(values: impl IntoIterator<Item = impl Borrow<f64>>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), it| (sum + it.borrow(), count + 1.0));
    sum / count
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = sorted(values.into_iter().collect());
    match values.len() {
        0 => f64::NAN,
        count => f64::midpoint(values[(count - 1) / 2], values[count / 2]),
    }
}

/// The value whose rank is nearest.
pub fn quantile(values: &[f64], level: f64) -> f64 {
    let at = (values.len().saturating_sub(1) as f64 * level).round() as usize;
    sorted(values.to_vec()).get(at).copied().unwrap_or(f64::NAN)
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}
