//! Markdown, and the figures in it.

/// The first column holds words, and the rest numbers.
pub struct Table(String);

impl Table {
    pub fn new(titles: &[&str]) -> Self {
        Self(format!("| {} |\n| --- |{}\n", titles.join(" | "), " ---: |".repeat(titles.len() - 1)))
    }

    pub fn row(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        self.0 += &format!("| {name} | {} |\n", Vec::from_iter(cells).join(" | "));
    }

    pub fn text(self) -> String {
        self.0
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// NaN if there are none.
pub fn quantile(values: &[f64], level: f64) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    let at = (values.len().saturating_sub(1) as f64 * level).round() as usize;
    values.get(at).copied().unwrap_or(f64::NAN)
}
