/// The cores in a CPU quantity, such as `250m`, `2` or `1500000n`.
pub fn cores(quantity: &str) -> Option<f64> {
    let suffixes = [('n', 1e9), ('u', 1e6), ('m', 1e3), ('k', 1e-3)];
    let (number, per_core) = suffixes
        .into_iter()
        .find_map(|(suffix, per_core)| Some((quantity.strip_suffix(suffix)?, per_core)))
        .unwrap_or((quantity, 1.0));
    foresail_series::usable(number.parse::<f64>().ok()? / per_core)
}

/// The bytes in a memory quantity, such as `512Mi`, `1G` or `129e6`.
pub fn bytes(quantity: &str) -> Option<f64> {
    let scaled = ["KMGTPE", "kMGTPE"].into_iter().zip([("i", 1024_f64), ("", 1e3)]).find_map(
        |(letters, (ending, base))| {
            let quantity = quantity.strip_suffix(ending)?;
            let power = letters.find(quantity.chars().last()?)?;
            Some(cores(&quantity[..quantity.len() - 1])? * base.powi(power as i32 + 1))
        },
    );
    scaled.or_else(|| cores(quantity))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpu_is_read_in_every_unit_and_nonsense_is_unknown() {
        assert_eq!(["250m", "2", "500000000n", "1e3"].map(cores), [0.25, 2.0, 0.5, 1e3].map(Some));
        assert_eq!(["", "m", "-1", "NaN", "inf", "1Gi"].map(cores), [None; 6]);
    }

    #[test]
    fn memory_is_read_in_binary_and_decimal_units() {
        let amounts = ["1Ki", "1.5Gi", "2k", "1G", "129e6", "1500m"].map(bytes);
        assert_eq!(amounts, [1024.0, 1_610_612_736.0, 2e3, 1e9, 129e6, 1.5].map(Some));
        assert_eq!(["", "Mi", "-1Gi", "1é"].map(bytes), [None; 4]);
    }
}
