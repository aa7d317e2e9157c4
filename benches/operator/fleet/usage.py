"""A stand-in for metrics-server, by which each of the fleet's pods uses 0.7 cores."""

import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from objects import Json, pod_names, stamp

GROUP = "metrics.k8s.io"


def answer(path: str) -> Json:
    if "/pods" not in path:
        return {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": f"{GROUP}/v1beta1", "resources": []}
    sample = {"timestamp": stamp(0), "window": "15s", "containers": [{"name": "app", "usage": {"cpu": "700m"}}]}
    services = map(int, re.findall(r"\bs(\d+)\b", unquote(path)))
    return {"items": [{"metadata": {"name": pod}, **sample} for number in services for pod in pod_names(number)]}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        body = json.dumps(answer(self.path)).encode()
        self.send_response_only(200 if self.path.startswith(f"/apis/{GROUP}/") else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_: object) -> None:
        """The API server hangs up when the operator does."""


def serve(certificate: Path, key: Path) -> Json:
    """Serves until the process ends, and gives the objects that tell the API server so."""
    server = Server(("127.0.0.1", 0), Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    name = {"namespace": "default", "name": "metrics"}
    service = {"apiVersion": "v1", "kind": "Service", "metadata": name}
    spec: Json = {"group": GROUP, "version": "v1beta1", "service": {**name, "port": server.server_port}}
    spec |= {"insecureSkipTLSVerify": True, "groupPriorityMinimum": 100, "versionPriority": 100}
    api = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": f"v1beta1.{GROUP}"}}
    items = [{**service, "spec": {"type": "ExternalName", "externalName": "localhost"}}, {**api, "spec": spec}]
    return {"apiVersion": "v1", "kind": "List", "items": items}
