use serde::Serialize;

/// Past this the fluid queue takes over, and a pod's own slowdown stops growing.
const BUSIEST_PERCENT: usize = 95;

/// Response times of the served requests, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Latency {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub p999: f64,
}

/// Counts served requests by what delayed them.
///
/// A request's time is its wait in the queue plus its time in a pod. A pod is an M/M/1 server, so
/// that time is exponential with a mean of the service time over `1 − utilisation`.
#[derive(Clone, Debug)]
pub struct LatencyMeter {
    by_percent: [f64; BUSIEST_PERCENT + 1],
    by_wait: Vec<f64>,
}

impl Default for LatencyMeter {
    fn default() -> Self {
        Self { by_percent: [0.0; BUSIEST_PERCENT + 1], by_wait: Vec::new() }
    }
}

impl LatencyMeter {
    pub(crate) fn served_at_once(&mut self, utilisation: f64, requests: f64) {
        self.by_percent[((utilisation * 100.0 + 0.5) as usize).min(BUSIEST_PERCENT)] +=
            requests.max(0.0);
    }

    pub(crate) fn served_after(&mut self, seconds: usize, requests: f64) {
        if self.by_wait.len() <= seconds {
            self.by_wait.resize(seconds + 1, 0.0);
        }
        self.by_wait[seconds] += requests;
    }

    /// `service_time` is the mean seconds that a request takes on an idle pod.
    pub fn latency(&self, service_time: f64) -> Latency {
        let in_pod = |percent: usize| service_time / (1.0 - percent as f64 / 100.0);
        let at_once =
            self.by_percent.iter().enumerate().map(|(percent, &n)| (0.0, in_pod(percent), n));
        let waited = self
            .by_wait
            .iter()
            .enumerate()
            .map(|(wait, &n)| (wait as f64, in_pod(BUSIEST_PERCENT), n));
        let groups: Vec<(f64, f64, f64)> =
            at_once.chain(waited).filter(|group| group.2 > 0.0).collect();
        let total: f64 = groups.iter().map(|group| group.2).sum();
        if groups.is_empty() {
            return Latency::default();
        }
        let slower_than = |time: f64| {
            let share =
                |&(wait, mean, n): &(f64, f64, f64)| n * ((wait - time).min(0.0) / mean).exp();
            groups.iter().map(share).sum::<f64>() / total
        };
        let percentile = |level: f64| {
            let (mut low, mut high) =
                (0.0, self.by_wait.len() as f64 + 20.0 * in_pod(BUSIEST_PERCENT));
            for _ in 0..50 {
                let middle = f64::midpoint(low, high);
                if slower_than(middle) > 1.0 - level { low = middle } else { high = middle }
            }
            high
        };
        Latency {
            mean: groups.iter().map(|(wait, mean, n)| (wait + mean) * n).sum::<f64>() / total,
            p50: percentile(0.5),
            p95: percentile(0.95),
            p99: percentile(0.99),
            p999: percentile(0.999),
        }
    }
}
