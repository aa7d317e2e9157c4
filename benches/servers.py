"""A real etcd, API server and Prometheus on loopback, which last as long as a benchmark. No controller or pod runs."""

import json
import re
import secrets
import socket
import subprocess
import time
from base64 import b64encode
from collections.abc import Iterable
from contextlib import ExitStack
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path

# An object, with its key in etcd.
Stored = tuple[str, object]

HOST = "127.0.0.1"
PATIENCE = 300


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def fetch(port: int, path: str, body: str | None = None) -> str:
    """Waits for the server to start."""
    for _ in range(PATIENCE):
        connection = HTTPConnection(HOST, port, timeout=60)
        try:
            connection.request("POST" if body else "GET", path, body)
            reply = connection.getresponse()
            if reply.status == 200:
                return reply.read().decode()
        except OSError:
            pass
        finally:
            connection.close()
        time.sleep(1)
    raise SystemExit(f"no answer to {path} on port {port}")


def values(page: str, series: str) -> list[float]:
    return [float(value) for value in re.findall(rf"\n{series}[^ \n]* (\S+)", page)]


class Servers(ExitStack):
    def __init__(self, work: Path) -> None:
        super().__init__()
        self.work, self.kubeconfig = work, work / "kubeconfig"
        self.certificate, self.key = work / "certificate", work / "key"
        self.pids: dict[str, int] = {}

    def start(self, name: str, *command: object) -> None:
        with (self.work / f"{name}.log").open("w") as log:
            process = subprocess.Popen(list(map(str, command)), stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        self.pids[name] = process.pid

    def kubectl(self, *arguments: object, stdin: str = "") -> None:
        command = ["kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.work}", *map(str, arguments)]
        for _ in range(PATIENCE // 3):
            done = subprocess.run(command, input=stdin, text=True, capture_output=True, check=False)
            if done.returncode == 0:
                return
            time.sleep(3)
        raise SystemExit(done.stderr)

    def etcd(self, objects: Iterable[Stored]) -> int:
        """The objects go straight in, as from a backup, which takes a tenth of the time that the API would."""
        port, peer = free_port(), f"http://{HOST}:{free_port()}"
        self.start(
            *("etcd", "etcd", f"--data-dir={self.work}/etcd", "--unsafe-no-fsync", f"--quota-backend-bytes={8 << 30}"),
            *(f"--listen-client-urls=http://{HOST}:{port}", f"--advertise-client-urls=http://{HOST}:{port}"),
            *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
            f"--initial-cluster=default={peer}",
        )
        puts = (
            {
                "requestPut": {
                    "key": b64encode(key.encode()).decode(),
                    "value": b64encode(json.dumps(value).encode()).decode(),
                }
            }
            for key, value in objects
        )
        while some := list(islice(puts, 100)):
            fetch(port, "/v3/kv/txn", json.dumps({"success": some}))
        return port

    def kubernetes(self, objects: Iterable[Stored] = ()) -> None:
        port, token = free_port(), secrets.token_hex()
        certificate, key, tokens = self.certificate, self.key, self.work / "tokens"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
        subprocess.run([*request, "-keyout", key, "-out", certificate], capture_output=True, check=True)
        tokens.write_text(f"{token},fleet,fleet,system:masters\n")
        self.start(
            *("API server", "kube-apiserver", f"--etcd-servers=http://{HOST}:{self.etcd(objects)}"),
            *(f"--bind-address={HOST}", f"--advertise-address={HOST}", f"--secure-port={port}"),
            *(f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}", f"--token-auth-file={tokens}"),
            *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
            *("--service-account-issuer=fleet", "--service-cluster-ip-range=10.96.0.0/16"),
            *("--endpoint-reconciler-type=none", "--authorization-mode=RBAC"),
        )
        cluster = {"server": f"https://{HOST}:{port}", "insecure-skip-tls-verify": True}
        context = {"cluster": "fleet", "user": "fleet"}
        parts = {"cluster": cluster, "user": {"token": token}, "context": context}
        config = {f"{part}s": [{"name": "fleet", part: value}] for part, value in parts.items()}
        self.kubeconfig.write_text(json.dumps({**config, "current-context": "fleet"}))
        self.kubectl("get", "--raw", "/readyz")

    def prometheus(self, store: Path, *flags: str) -> int:
        port = free_port()
        self.start(
            *("Prometheus", "prometheus", "--config.file=/dev/null", f"--web.listen-address={HOST}:{port}"),
            *(f"--storage.tsdb.path={store}", "--storage.tsdb.retention.time=100y", *flags),
        )
        fetch(port, "/-/ready")
        return port
