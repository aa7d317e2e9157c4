"""The fleet's objects in the API server."""

import json
import subprocess
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import traffic

Json = dict[str, Any]

PODS_EACH = 2
# An HPA makes requests of its own, and 5,000 of them would take the lab's cores.
FLOOR_EVERY = 100


def pod(name: str, app: str) -> Json:
    container = {"name": "app", "image": "none", "resources": {"requests": {"cpu": "1"}}}
    spec = {"schedulerName": "none", "automountServiceAccountToken": False, "containers": [container]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": app}}, "spec": spec}


def record(target: Json) -> Json:
    """As an operator that has run for days leaves it: with a full journal."""
    entry = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 3600)),
        **{"desired": 12, "replicas": 12, "demand": 1000.0, "forecast": 1010.0},
        "reason": "expecting 1010/s when new pods are ready; covering 1200/s",
    }
    state = json.dumps({"target": target, "journal": [entry] * 200}, separators=(",", ":"))
    metadata = {"name": target["name"]}
    return {"apiVersion": "foresail.dev/v1alpha1", "kind": "ScalerRecord", "metadata": metadata, "state": state}


def service(number: int) -> Iterator[Json]:
    name, mean_pods = f"s{number}", (3, 5, 10, 20, 40)[number // traffic.COUNTERS % 5]
    kind, metadata = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}, {"name": name}
    target = kind | metadata
    yield kind | {"metadata": metadata, "spec": {"replicas": 2 * mean_pods}, "status": {"selector": f"app={name}"}}
    yield from (pod(f"{name}-{index}", name) for index in range(PODS_EACH))
    yield record(target)
    has_hpa = number % FLOOR_EVERY == 0
    if has_hpa:
        spec: Json = {"scaleTargetRef": target, "maxReplicas": 500}
        yield {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": spec}
    yield {
        "apiVersion": "foresail.dev/v1alpha1",
        "kind": "PredictiveScaler",
        # The cluster tests' operator leaves scalers with this label alone.
        "metadata": metadata | {"labels": {"edge": "true"}},
        "spec": {
            **{"targetRef": target, "mode": "Floor" if has_hpa else "Direct", "minReplicas": 1, "maxReplicas": 500},
            **{"podCapacity": traffic.MEAN_RATE / mean_pods, "demand": {"query": traffic.query(number)}},
        },
    }


def create(namespace: str, objects: Iterable[Json]) -> None:
    command, left = ["kubectl", "create", "--validate=false", "-n", namespace, "-f", "-"], iter(objects)
    while some := list(islice(left, 1000)):
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": some})
        subprocess.run(command, input=text, text=True, stdout=subprocess.DEVNULL, check=True)
