"""The fleet's objects, as the API server stores them."""

import json
import time
import uuid
from collections.abc import Iterator
from typing import Any

import traffic

from servers import Stored

Json = dict[str, Any]

SIZES = (2, 3, 5, 10, 30)
NEIGHBOURS = 20
DIRECT_EVERY = 4
OURS = "foresail.dev/v1alpha1"
PREFIXES = {
    "Namespace": "namespaces",
    "Pod": "pods",
    "Deployment": "deployments",
    "HorizontalPodAutoscaler": "horizontalpodautoscalers",
    "PredictiveScaler": "foresail.dev/predictivescalers",
    "ScalerRecord": "foresail.dev/scalerrecords",
}
CONTAINERS = [{"name": "app", "image": "none", "resources": {"requests": {"cpu": "1"}}}]


def stamp(seconds_ago: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds_ago))


def namespace_of(number: int) -> str:
    return f"team-{number // NEIGHBOURS}"


def pod_names(number: int) -> list[str]:
    return [f"s{number}-{index}" for index in range(SIZES[number // traffic.COUNTERS % len(SIZES)])]


def stored(api_version: str, kind: str, namespace: str, name: str, app: str = "", **fields: object) -> Stored:
    metadata = {"namespace": namespace, "name": name, "labels": {"app": app or name}, "generation": 1}
    metadata |= {"uid": str(uuid.uuid4()), "creationTimestamp": stamp(3720)}
    key = "/".join(filter(None, ("/registry", PREFIXES[kind], namespace, name)))
    return key, {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def workload(namespace: str, name: str, pods: list[str]) -> Iterator[Stored]:
    """A Deployment, and pods that took two minutes to be ready."""
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": CONTAINERS}}
    spec = {"replicas": len(pods), "selector": {"matchLabels": {"app": name}}, "template": template}
    yield stored("apps/v1", "Deployment", namespace, name, spec=spec, status={"replicas": len(pods)})
    ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": stamp(3600)}]}
    for pod in pods:
        yield stored("v1", "Pod", namespace, pod, name, spec={"nodeName": "n", "containers": CONTAINERS}, status=ready)


def record(target: Json) -> str:
    """As an operator that has run for days leaves it: with a full journal."""
    entry = {"time": stamp(3600), "desired": 12, "replicas": 12, "demand": 1000.0, "forecast": 1010.0}
    entry["reason"] = "expecting 1010/s when new pods are ready; covering 1200/s"
    return json.dumps({"target": target, "journal": [entry] * 200}, separators=(",", ":"))


def service(number: int) -> Iterator[Stored]:
    namespace, name, pods = namespace_of(number), f"s{number}", pod_names(number)
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    bounds = {"minReplicas": 1, "maxReplicas": 500}
    mode = "Floor" if number % DIRECT_EVERY else "Direct"
    if number % NEIGHBOURS == 0:
        yield stored("v1", "Namespace", "", namespace)
    yield from workload(namespace, name, pods)
    if mode == "Floor":
        hpa = {"scaleTargetRef": target, **bounds}
        yield stored("autoscaling/v2", "HorizontalPodAutoscaler", namespace, name, spec=hpa)
    demand = {"demand": {"query": traffic.query(number)}, "podCapacity": traffic.MEAN_RATE / (0.7 * len(pods))}
    yield stored(
        OURS, "PredictiveScaler", namespace, name, spec={"targetRef": target, "mode": mode, **bounds, **demand}
    )
    yield stored(OURS, "ScalerRecord", namespace, name, state=record(target))


def fleet(scalers: int, bystanders: int) -> Iterator[Stored]:
    for number in range(scalers):
        yield from service(number)
    for first in range(0, bystanders, 10):
        pods = [f"other-{index}" for index in range(first, min(first + 10, bystanders))]
        yield from workload(namespace_of(0), f"other-{first}", pods)
