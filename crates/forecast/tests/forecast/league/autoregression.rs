use foresail_forecast::Autoregression;
use serde_json::Value;

use super::{DAY, league, noisy, only, walk};

#[test]
fn the_coefficients_agree_with_statsmodels() {
    let stored: Value = serde_json::from_str(include_str!("statsmodels.json")).unwrap();
    let values: Vec<f64> = serde_json::from_value(stored["values"].clone()).unwrap();
    let fits: Vec<Vec<f64>> = serde_json::from_value(stored["coefficients"].clone()).unwrap();
    assert_eq!(fits.len(), 3);
    for expected in fits {
        let fitted = Autoregression::fit(&values, expected.len() - 1).unwrap();
        let agree =
            fitted.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5 * b.abs().max(1.0));
        assert!(agree && fitted.len() == expected.len(), "{fitted:?} against {expected:?}");
    }
}

#[test]
fn the_walk_forward_chooses_the_least_order_that_reaches_the_cause() {
    for (lag, order) in [(1, 1.0), (7, 8.0), (25, 32.0)] {
        let mut rates = noisy(2 * DAY, 0.05, |_| 100.0);
        for at in lag..rates.len() {
            rates[at] += 0.8 * (rates[at - lag] - 100.0);
        }
        let mut league = league(only(&["ar"]));
        walk(&mut league, &rates);
        assert_eq!(league.standings()[0].parameters[0].value, order, "for a lag of {lag}");
    }
}
