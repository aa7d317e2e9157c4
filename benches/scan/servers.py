"""A Prometheus and an API server of the benchmark's own, on loopback. No controller runs, so no pod does."""

import contextlib
import json
import secrets
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 180


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


@contextlib.contextmanager
def serving(command: list[str], is_ready: Callable[[], bool] = lambda: True) -> Iterator[None]:
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not is_ready():
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise SystemExit(f"{command[0]} did not start:\n{log.read()[-2000:]}")
                time.sleep(1)
            yield
        finally:
            server.kill()


def get(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return str(answer.read().decode())


def metric(url: str, name: str) -> float:
    return sum(float(line.split()[1]) for line in get(f"{url}/metrics").splitlines() if line.startswith(name))


@contextlib.contextmanager
def prometheus(store: Path) -> Iterator[str]:
    """Yields its URL."""
    address = f"127.0.0.1:{free_port()}"

    def is_ready() -> bool:
        with contextlib.suppress(OSError):
            return bool(get(f"http://{address}/-/ready"))
        return False

    flags = [
        "--config.file=/dev/null",
        f"--web.listen-address={address}",
        f"--storage.tsdb.path={store}",
        "--storage.tsdb.retention.time=100y",
        # It would merge the imported blocks while the scan is timed.
        "--storage.tsdb.max-block-duration=2h",
    ]
    with serving(["prometheus", *flags], is_ready):
        yield f"http://{address}"


@contextlib.contextmanager
def cluster(objects: list[dict[str, Any]]) -> Iterator[Path]:
    """Yields the kubeconfig of an API server that holds `objects`."""
    with tempfile.TemporaryDirectory() as folder:
        work, token, port = Path(folder), secrets.token_hex(), free_port()
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        subprocess.run(["openssl", "genrsa", "-out", work / "key"], check=True, capture_output=True)
        (work / "tokens").write_text(f"{token},admin,1,system:masters\n")
        server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": f"{work}/apiserver.crt"}
        config = {
            "clusters": [{"name": "own", "cluster": server}],
            "users": [{"name": "own", "user": {"token": token}}],
            "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
            "current-context": "own",
        }
        (work / "config").write_text(json.dumps(config))
        kubectl = ["kubectl", f"--kubeconfig={work}/config", f"--cache-dir={work}/cache"]
        etcd = [
            f"--data-dir={work}/etcd",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            "--unsafe-no-fsync",
        ]
        api = [
            f"--etcd-servers={clients}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--cert-dir={work}",
            f"--token-auth-file={work}/tokens",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={work}/key",
            f"--service-account-signing-key-file={work}/key",
            "--service-account-issuer=https://kubernetes.default.svc",
        ]

        def is_ready() -> bool:
            return subprocess.run([*kubectl, "get", "--raw=/readyz"], check=False, capture_output=True).returncode == 0

        with serving(["etcd", *etcd]), serving(["kube-apiserver", *api], is_ready):
            text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
            create = [*kubectl, "create", "--validate=false", "-f", "-"]
            subprocess.run(create, input=text, text=True, check=True, stdout=subprocess.DEVNULL)
            yield work / "config"
