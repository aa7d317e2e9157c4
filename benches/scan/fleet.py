"""A cluster's workloads, made from the public fleet traces: their objects, and what cAdvisor would have seen."""

import csv
import itertools
import math
import random
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FILES = ("azure-2019.csv", "azure-2021.csv", "alibaba-llm-10m.csv")
MINUTES = 14 * 1440
END = 1_742_169_600
START = END - 60 * MINUTES
TIMES = [f" {START + 60 * minute}\n" for minute in range(MINUTES + 1)]
NAMESPACES = 10
REQUEST, TARGET, FEWEST, MOST = 0.5, 70, 2, 30
IDLE_CORES = 0.05
# A busy minute fills this many pods, and the busiest no more than the HPA may run.
BUSY_PODS = 4
RELEASE_HOURS = 4 * 24
GENERATED = "bcdfghjklmnpqrstvwxz2456789"


@dataclass
class Workload:
    namespace: str
    name: str
    cores: list[float]
    has_sidecar: bool

    def containers(self) -> list[tuple[str, float]]:
        """Each with its share of the pod's CPU."""
        return [("app", 0.8), ("proxy", 0.2)] if self.has_sidecar else [("app", 1.0)]


def traces(path: Path) -> list[list[float]]:
    """The cores in each minute, for each service that is not idle nearly all the time."""
    with path.open() as file:
        columns = list(zip(*list(csv.reader(file))[1:], strict=True))[1:]
    scaled = []
    for column in columns:
        counts = [float(cell or 0) for cell in column]
        if (busy := sorted(counts)[len(counts) * 99 // 100]) > 0:
            scale = REQUEST / max(busy / BUSY_PODS, max(counts) / (0.8 * MOST))
            scaled.append([IDLE_CORES + scale * counts[minute * len(counts) // MINUTES] for minute in range(MINUTES)])
    return scaled


def workloads(folder: Path, count: int) -> Iterator[Workload]:
    """From each file in turn. A trace that is used again begins seven hours later."""
    files = [traces(folder / name) for name in FILES]
    for number in range(count):
        file = files[number % len(files)]
        repeat, index = divmod(number // len(files), len(file))
        shift = repeat * 7 * 60
        cores = file[index][shift:] + file[index][:shift]
        yield Workload(f"team-{number % NAMESPACES}", f"service{number}", cores, number % 4 == 3)


def namespaces() -> list[dict[str, Any]]:
    names = (f"team-{number}" for number in range(NAMESPACES))
    return [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in names]


def objects(workload: Workload) -> list[dict[str, Any]]:
    """A Deployment with no pods, and its HPA."""
    metadata = {"namespace": workload.namespace, "name": workload.name}
    labels = {"app": workload.name}
    containers = [
        {"name": name, "image": "none", "resources": {"requests": {"cpu": REQUEST * share, "memory": "512Mi"}}}
        for name, share in workload.containers()
    ]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment"}
    cpu = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": TARGET}}
    hpa = {
        "scaleTargetRef": {**deployment, "name": workload.name},
        "minReplicas": FEWEST,
        "maxReplicas": MOST,
        "metrics": [{"type": "Resource", "resource": cpu}],
    }
    spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    return [
        {**deployment, "metadata": metadata, "spec": spec},
        {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": hpa},
    ]


class Recording:
    """Scraped each minute. The count follows each hour's load, and a release replaces every pod."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        hours = (sum(workload.cores[minute : minute + 60]) / 60 for minute in range(0, MINUTES, 60))
        counts = [min(MOST, max(FEWEST, math.ceil(cores / (REQUEST * TARGET / 100)))) for cores in hours]
        each = (60 * cores / counts[minute // 60] for minute, cores in enumerate(workload.cores))
        self.used = array("d", itertools.accumulate(each, initial=0.0))
        self.pods = list(lives(workload.name, counts))

    def open_metrics(self, minutes: range) -> Iterator[str]:
        for pod, life in self.pods:
            shared = range(max(life.start, minutes.start), min(life.stop, minutes.stop))
            for container, share in self.workload.containers() if shared else ():
                labels = f'{{namespace="{self.workload.namespace}",pod="{pod}",container="{container}"}} '
                cpu, before = f"container_cpu_usage_seconds_total{labels}", self.used[life.start]
                yield "".join([f"{cpu}{share * (self.used[m] - before):.3f}{TIMES[m]}" for m in shared])
                memory = f"container_memory_working_set_bytes{labels}{int(share * 3e8)}"
                yield memory + memory.join(TIMES[shared.start : shared.stop])


def lives(name: str, counts: list[int]) -> Iterator[tuple[str, range]]:
    """Each pod, with the minutes in which it is scraped. `counts` has one for each hour."""
    draws = random.Random(name)
    for release in range(0, len(counts), RELEASE_HOURS):
        replica_set = "".join(draws.choices(GENERATED, k=10))
        period = range(release, min(release + RELEASE_HOURS, len(counts)))
        for place in range(max(counts[hour] for hour in period)):
            runs = itertools.groupby(period, [count > place for count in counts].__getitem__)
            for hours in (list(run) for alive, run in runs if alive):
                pod = f"{name}-{replica_set}-{''.join(draws.choices(GENERATED, k=5))}"
                yield pod, range(60 * hours[0], 60 * hours[-1] + 61)
