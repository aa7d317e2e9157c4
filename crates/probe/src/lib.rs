//! Measuring a real workload with load sweeps.
