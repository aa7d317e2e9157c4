//! Numbers as people read them, the same in the terminal and in a report.

use crate::Price;

pub const HOURS_A_MONTH: f64 = 730.0;

/// Whole, with thousands separated: `12,345`. A little is not rounded to nothing.
pub fn count(value: f64) -> String {
    if value > 0.0 && value < 0.5 {
        return "<1".to_owned();
    }
    let digits = format!("{:.0}", value.abs());
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    let sign = if value <= -0.5 { "-" } else { "" };
    format!("{sign}{}", groups.collect::<Vec<_>>().join(","))
}

/// `1 pod`, `1,200 pods`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as f64), if number == 1 { "" } else { "s" })
}

/// A share as a percentage with two figures or more: `41%`, `0.032%`.
pub fn share(value: f64) -> String {
    match 100.0 * value {
        percent if percent <= 0.0 => "0%".to_owned(),
        percent if percent < 0.001 => "<0.001%".to_owned(),
        percent if percent < 9.95 => {
            format!("{percent:.*}%", (1.0 - percent.log10().floor()) as usize)
        }
        percent => format!("{}%", count(percent)),
    }
}

/// A ratio as a signed change: `-23%`, `+4%`, or `×12` when it is large.
pub fn change(ratio: f64) -> String {
    match (100.0 * (ratio - 1.0)).round() {
        0.0 => "0%".to_owned(),
        _ if ratio >= 3.0 => format!("×{}", count(ratio)),
        percent => format!("{percent:+}%"),
    }
}

pub fn money(amount: f64, price: &Price) -> String {
    let number = if amount < 99.995 { format!("{amount:.2}") } else { count(amount) };
    match price.currency.chars().any(char::is_alphabetic) {
        true => format!("{number} {}", price.currency),
        false => format!("{}{number}", price.currency),
    }
}

pub fn latency(seconds: f64) -> String {
    if seconds < 0.9995 { format!("{:.0} ms", 1000.0 * seconds) } else { format!("{seconds:.1} s") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_values_are_not_shown_as_none() {
        assert_eq!([0.0, 0.2, 999.6, 1_234_567.0].map(count), ["0", "<1", "1,000", "1,234,567"]);
        assert_eq!(
            [0.0, 1e-9, 0.000_32, 0.041, 0.41].map(share),
            ["0%", "<0.001%", "0.032%", "4.1%", "41%"]
        );
    }

    #[test]
    fn changes_have_a_sign() {
        assert_eq!([0.77, 0.999, 1.04, 12.3].map(change), ["-23%", "0%", "+4%", "×12"]);
    }

    #[test]
    fn a_currency_code_follows_the_number_and_a_sign_leads_it() {
        let francs = Price { currency: "CHF".to_owned(), ..Price::default() };
        assert_eq!([money(3.5, &Price::default()), money(1234.5, &francs)], ["$3.50", "1,234 CHF"]);
    }
}
