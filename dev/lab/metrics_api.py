#!/usr/bin/env python3
"""Stand in for metrics-server and prometheus-adapter, which no package offers.

metrics.k8s.io comes from the kubelet's counters, at metrics-server's resolution of 15 s.
external.metrics.k8s.io comes from the tests' Prometheus, by the query that deploy/ gives the adapter.
Usage: metrics_api.py PKI_DIR ADDRESS   (started by `cluster up`)
"""

import json
import re
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

PKI, ADDRESS = sys.argv[1:]
RESOURCE = "metrics.k8s.io/v1beta1"
EXTERNAL = f"external.{RESOURCE}"
METRIC = "foresail_metric_replicas"
PROMETHEUS = "/api/v1/namespaces/foresail-test/services/prometheus:9090/proxy"
SAMPLE = r'\w+\{container="(.+?)",namespace="(.+?)",pod="(.+?)"\} (\S+) (\d+)$'

Json = dict[str, Any]
Container = tuple[str, str, str]


class Usage(NamedTuple):
    cores: float
    memory: float
    end: float
    window: float


client = ssl.create_default_context(cafile=f"{PKI}/ca.crt")
client.load_cert_chain(f"{PKI}/admin.pem")
api = build_opener(ProxyHandler({}), HTTPSHandler(context=client))
usage: dict[Container, Usage] = {}


def get(path: str) -> str:
    with api.open(f"https://{ADDRESS}:6443{path}", timeout=10) as reply:
        return str(reply.read().decode())


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def samples(text: str, resource: str) -> dict[Container, tuple[float, float]]:
    found = re.findall(f"^container_{resource}_{SAMPLE}", text, re.MULTILINE)
    return {(namespace, pod, name): (float(value), int(ms) / 1000) for name, namespace, pod, value, ms in found}


def scrape_forever() -> None:
    previous: dict[Container, tuple[float, float]] = {}
    while True:
        try:
            text = get("/api/v1/nodes/lab/proxy/metrics/resource")
        except OSError:
            text = ""
        now, memory = samples(text, "cpu"), samples(text, "memory")
        for key, (seconds, at) in now.items():
            seconds_before, before = previous.get(key, (0, at))
            if at > before and seconds >= seconds_before:
                usage[key] = Usage(
                    (seconds - seconds_before) / (at - before), memory.get(key, (0,))[0], at, at - before
                )
        previous = now
        time.sleep(15)


def pod_metrics(pod: Json) -> Json | None:
    meta, names = pod["metadata"], [container["name"] for container in pod["spec"]["containers"]]
    seen = {name: used for name in names if (used := usage.get((meta["namespace"], meta["name"], name)))}
    if len(seen) < len(names):
        return None
    return {
        "metadata": {key: meta.get(key) for key in ("name", "namespace", "labels")},
        "timestamp": stamp(seen[names[0]].end),
        "window": f"{seen[names[0]].window:.3f}s",
        "containers": [
            {"name": name, "usage": {"cpu": f"{used.cores * 1e9:.0f}n", "memory": f"{used.memory:.0f}"}}
            for name, used in seen.items()
        ],
    }


def external_metric(namespace: str, selector: str) -> Json:
    labels = {"scaler_namespace": namespace} | dict(term.split("=", 1) for term in selector.split(",") if "=" in term)
    series = METRIC + "{" + ",".join(f"{name}={json.dumps(value)}" for name, value in labels.items()) + "}"
    query = f"max({series}) or max(last_over_time({series}[15m])) or vector(0)"
    at, value = json.loads(get(f"{PROMETHEUS}/api/v1/query?query={quote(query)}"))["data"]["result"][0]["value"]
    return {"metricName": METRIC, "metricLabels": {}, "timestamp": stamp(at), "value": value}


def resources(group: str, name: str, kind: str, verb: str) -> Json:
    resource = {"name": name, "singularName": "", "namespaced": True, "kind": kind, "verbs": [verb]}
    return {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": group, "resources": [resource]}


def answer(target: str) -> Json | None:
    url = urlsplit(target)
    if url.path == f"/apis/{RESOURCE}":
        return resources(RESOURCE, "pods", "PodMetrics", "list")
    if url.path == f"/apis/{EXTERNAL}":
        return resources(EXTERNAL, METRIC, "ExternalMetricValueList", "get")
    if url.path.endswith("/pods"):
        pods = json.loads(get(target.replace(f"/apis/{RESOURCE}", "/api/v1")))["items"]
        return {"kind": "PodMetricsList", "apiVersion": RESOURCE, "items": list(filter(None, map(pod_metrics, pods)))}
    if url.path.endswith(f"/{METRIC}"):
        item = external_metric(url.path.split("/")[-2], parse_qs(url.query).get("labelSelector", [""])[0])
        return {"kind": "ExternalMetricValueList", "apiVersion": EXTERNAL, "items": [item]}
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        try:
            body = answer(self.path)
        except OSError:
            return self.send_error(503)
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


threading.Thread(target=scrape_forever, daemon=True).start()
ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer((ADDRESS, 4443), Handler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(f"{PKI}/apiserver.crt", f"{PKI}/apiserver.key")
# The handshake is left to each request's thread, so that a slow client holds up no other.
server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
