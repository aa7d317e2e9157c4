//! From metrics to the count that they propose, before any window or limit.

use crate::{HpaSpec, whole_pods};

/// The mean utilisation of the pods that were ready when CPU was sampled. The others are starting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CpuReading {
    pub pods: u32,
    pub utilisation: f64,
}

/// What the HPA can read in one sync. `None` is a metric that failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metrics {
    Cpu(Option<CpuReading>),
    /// CPU, and an external metric that is a pod count, with an `AverageValue` target of 1.
    CpuAndCount(Option<CpuReading>, Option<u32>),
}

impl HpaSpec {
    /// Nothing if the controller would take no action for want of metrics.
    #[inline]
    pub(super) fn propose(&self, current: u32, metrics: Metrics) -> Option<u32> {
        let on_cpu = |cpu: Option<CpuReading>| {
            cpu.filter(|cpu| cpu.pods > 0).map(|cpu| self.on_cpu(current, cpu))
        };
        match metrics {
            Metrics::Cpu(cpu) => on_cpu(cpu),
            Metrics::CpuAndCount(cpu, count) => {
                match (on_cpu(cpu), count.map(|n| self.on_count(current, n))) {
                    (Some(cpu), Some(count)) => Some(cpu.max(count)),
                    // With one metric failing, a scale-up goes ahead and a scale-down is refused.
                    (cpu, count) => cpu.or(count).filter(|&proposal| proposal >= current),
                }
            }
        }
    }

    #[inline]
    fn on_cpu(&self, current: u32, cpu: CpuReading) -> u32 {
        let ratio_of = |utilisation: f64| {
            let percent = 100.0 * utilisation;
            let percent = if self.truncates { f64::from((percent + 1e-9) as u32) } else { percent };
            percent / f64::from(self.target)
        };
        let sampled = cpu.pods.min(current);
        let ratio = ratio_of(cpu.utilisation);
        if ratio <= 1.0 || sampled == current {
            return if self.tolerates(ratio) {
                current
            } else {
                whole_pods(ratio * f64::from(sampled))
            };
        }
        // Starting pods count as idle, so that the same load is not answered twice.
        let overall = ratio_of(cpu.utilisation * f64::from(sampled) / f64::from(current));
        if overall < 1.0 || self.tolerates(overall) {
            current
        } else {
            whole_pods(overall * f64::from(current))
        }
    }

    fn on_count(&self, current: u32, count: u32) -> u32 {
        if self.tolerates(f64::from(count) / f64::from(current)) { current } else { count }
    }
}
