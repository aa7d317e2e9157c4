mod learning;
mod sweeps;
mod usage;

use foresail_profile::{PodSize, Sample};
use foresail_series::{MINUTE, Time};

const MIB: f64 = 1_048_576.0;
const POD: PodSize =
    PodSize { cpu_cores: Some(1.0), cpu_limit_cores: None, memory_limit_bytes: Some(1000.0 * MIB) };

/// Evenly spread between `1 - size` and `1 + size`, and the same on every run.
fn noise(index: i64, size: f64) -> f64 {
    let mixed = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    1.0 + size * ((mixed >> 40) as f64 / f64::from(1 << 23) - 1.0)
}

/// From 10 to 70 requests a second and back, each day.
fn daily_load(minute: i64) -> f64 {
    40.0 - 30.0 * (minute as f64 / 1440.0 * std::f64::consts::TAU).cos()
}

/// A pod that idles at a tenth of a core, and is full at 100 requests a second.
fn sample(minute: i64, load: f64) -> Sample {
    Sample {
        at: Time::from_unix(minute * MINUTE),
        load,
        cpu_cores: (0.1 + 0.009 * load) * noise(minute, 0.05),
        memory_bytes: Some(300.0 * MIB * noise(-minute, 0.02)),
        latency_seconds: None,
    }
}

#[track_caller]
fn assert_near(value: f64, expected: f64, share: f64) {
    assert!((value / expected - 1.0).abs() <= share, "{value} is not near {expected}");
}
