//! What a configuration costs: a product of its columns, its price and its measurement.

use foresail_place::classify::counts_processors;

use super::tables::Tables;
use crate::failure::Failure;

pub struct Cost {
    /// For each configuration, all factors but the measurement. None if it has no price.
    fixed: Vec<Option<f64>>,
    by_measurement: bool,
    pub formula: String,
}

impl Cost {
    pub fn new(
        tables: &Tables,
        named: &[String],
        prices: &[(String, f64)],
    ) -> Result<Self, Failure> {
        let is_measure = |name: &String| name.eq_ignore_ascii_case(&tables.measure);
        let numeric =
            |at: usize| tables.configurations.iter().all(|cells| cells[at].number.is_some());
        let find = |name: &String| {
            let at = tables.columns.iter().position(|column| column.eq_ignore_ascii_case(name));
            at.filter(|&at| numeric(at)).ok_or_else(|| {
                Failure::bad_input(format!("--cost: there is no column of numbers named {name:?}"))
            })
        };
        let factors: Vec<usize> = if named.is_empty() {
            let counts = |&at: &usize| numeric(at) && counts_processors(&tables.columns[at]);
            (0..tables.columns.len()).filter(counts).collect()
        } else {
            named.iter().filter(|name| !is_measure(name)).map(find).collect::<Result<_, _>>()?
        };
        if named.is_empty() && factors.is_empty() == prices.is_empty() {
            return Err(Failure::bad_input(if prices.is_empty() {
                "no column counts cores or nodes, so say what a configuration costs with --cost or --price"
            } else {
                "say with --cost what a price is multiplied by, such as --cost nodes"
            }));
        }
        let is_used =
            |name: &str| tables.configurations.iter().flatten().any(|cell| cell.text == name);
        if let Some((name, _)) = prices.iter().find(|(name, _)| !is_used(name)) {
            return Err(Failure::bad_input(format!(
                "--price: no configuration has the setting {name:?}"
            )));
        }
        let fixed = tables.configurations.iter().map(|cells| {
            let priced =
                prices.iter().find(|(name, _)| cells.iter().any(|cell| cell.text == *name));
            let price = priced.map(|&(_, price)| price).or(prices.is_empty().then_some(1.0))?;
            Some(price * factors.iter().filter_map(|&at| cells[at].number).product::<f64>())
        });
        let by_measurement = named.iter().any(is_measure);
        let mut words: Vec<&str> = factors.iter().map(|&at| tables.columns[at].as_str()).collect();
        words.extend((!prices.is_empty()).then_some("price"));
        words.extend(by_measurement.then_some(tables.measure.as_str()));
        Ok(Self { fixed: fixed.collect(), by_measurement, formula: words.join(" × ") })
    }

    pub fn of(&self, configuration: usize, value: f64) -> Option<f64> {
        Some(self.fixed[configuration]? * if self.by_measurement { value } else { 1.0 })
    }
}

pub fn price(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(name, price)| {
        let price = price.trim().parse().ok().filter(|price| (0.0..1e15).contains(price))?;
        Some((name.trim().to_owned(), price))
    });
    parsed.ok_or("write a setting and its price, such as c4.large=0.10")
}
