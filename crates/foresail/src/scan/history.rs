//! What Prometheus says of a workload's pods, running or long deleted.

use std::collections::BTreeMap;

use foresail_profile::requests::MEBIBYTE;
use foresail_scan::{History, Lineage, Usage, Workload};
use foresail_source::prometheus::{Archive, Error};

/// `neighbours` are the names of the namespace's other workloads.
pub async fn read(
    archive: &Archive,
    workload: &Workload,
    neighbours: &[String],
) -> Result<History, Error> {
    let Workload { namespace, kind, name, .. } = workload;
    let seen =
        archive.sightings(namespace, &(kind.clone(), name.clone()), &Lineage::stem(name)).await?;
    let pods = Lineage { kind, name, replica_sets: &seen.replica_sets, neighbours }.own(&seen.pods);
    if pods.is_empty() {
        return Ok(History::default());
    }
    let containers = archive.containers(namespace, &pods).await?;
    let (cpu, mut counts) = (containers.cpu().await?, containers.counts().await?);
    let (mut peaks, mut kills) = (containers.memory_peaks().await?, containers.kills().await?);
    let mut memory = match workload.hpa.acts_on_memory() {
        true => containers.memory(MEBIBYTE).await?,
        false => BTreeMap::new(),
    };
    let mut cpu: BTreeMap<_, _> =
        cpu.into_iter().map(|(name, series)| (name, Some(series))).collect();
    for name in peaks.keys() {
        cpu.entry(name.clone()).or_default();
    }
    let usage = |(name, cpu): (String, _)| {
        let usage = Usage {
            cpu,
            pods: counts.remove(&name),
            memory: memory.remove(&name),
            memory_peaks: peaks.remove(&name).unwrap_or_default(),
            kills: kills.remove(&name).unwrap_or_default(),
        };
        (name, usage)
    };
    let window = containers.window();
    Ok(History { containers: cpu.into_iter().map(usage).collect(), pods: pods.len(), window })
}
