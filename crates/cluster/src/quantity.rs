/// The cores in a CPU quantity, such as `250m`, `2` or `1500000n`.
pub(crate) fn cores(quantity: &str) -> Option<f64> {
    let suffixes = [('n', 1e9), ('u', 1e6), ('m', 1e3), ('k', 1e-3)];
    let (number, per_core) = suffixes
        .into_iter()
        .find_map(|(suffix, per_core)| Some((quantity.strip_suffix(suffix)?, per_core)))
        .unwrap_or((quantity, 1.0));
    foresail_series::usable(number.parse::<f64>().ok()? / per_core)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpu_is_read_in_every_unit_and_nonsense_is_unknown() {
        assert_eq!(["250m", "2", "500000000n", "1e3"].map(cores), [0.25, 2.0, 0.5, 1e3].map(Some));
        assert_eq!(["", "m", "-1", "NaN", "inf", "1Gi"].map(cores), [None; 6]);
    }
}
