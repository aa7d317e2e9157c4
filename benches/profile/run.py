#!/usr/bin/env python3
"""How close `foresail profile` comes: the sweep to known capacities, and the passive estimate to the sweep.

Usage: run.py [--programs FOLDER] [loopback] [pods]
`pods` needs a lab that is up, and Debian's nginx. It leaves profiles and plots in target/bench-profile.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LAB = ROOT / "dev/lab/cluster"
STATE = Path(os.environ.get("LAB", "/tmp/lab")) / "state"
NAMESPACE = "profile-bench"
GENERATOR = "lab.local/foresail:profile"
PROMETHEUS = "127.0.0.1:19290"
# Workers, and the milliseconds for which a request holds one.
QUEUES = [(1, 50), (3, 40), (4, 10), (13, 10)]
# Live traffic, as shares of the swept capacity. The passive estimate never sees a pod near its limit.
STAGES = [0.2, 0.4, 0.6, 0.3, 0.5, 0.2, 0.6, 0.4]
STAGE_SECONDS = 60
# At these rates the p99 of five seconds is one request, so on a shared node it measures the neighbours.
SWEEP = os.environ.get("SWEEP", "--percentile 90 --step 10s").split()

Command = list[str | Path]


class Service(NamedTuple):
    name: str
    what: str
    # Its CPU limit over the CPU of a request, where all of that is known.
    known: float | None
    flags: list[str]


SERVICES = [
    Service("steady", "sample, 100m, 10 ms a request", 10, ["--start-rate", "5"]),
    Service("quick", "sample, 150m, 4 ms a request", 37.5, []),
    Service("warming", "sample, 100m, 5 ms and a thread a request, 45 s of warm-up", None, ["--warm-up", "50s"]),
    Service("nginx", "nginx, 50m, rewriting a 100 kB page", None, ["--new-connections"]),
]


def run(command: Command, log: TextIO | None = None) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=log, text=True, check=True).stdout


def kubectl(*words: str | Path) -> str:
    return run([LAB, "run", "kubectl", "-n", NAMESPACE, *words])


@contextmanager
def background(command: Command) -> Iterator[subprocess.Popen[str]]:
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def profile(foresail: Command, *flags: str, log: TextIO | None = None) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(run([*foresail, "profile", "--json", *flags], log))
    return result


def off(found: float, truth: float | None) -> str:
    return "-" if truth is None else f"{found / truth - 1:+.1%}"


def loopback(programs: Path) -> None:
    print("| service | known | sweep | error | seconds |\n| --- | --- | --- | --- | --- |")
    for workers, milliseconds in QUEUES:
        with background([programs / "foresail-sample", "wait", str(workers), str(milliseconds), "0"]) as server:
            assert server.stdout
            url, start = f"http://127.0.0.1:{int(server.stdout.readline())}/", time.monotonic()
            found = profile([programs / "foresail"], "--url", url, "--latency", "200ms")["capacity_rps"]
        known, seconds = 1000 * workers / milliseconds, time.monotonic() - start
        row = f"| {workers} workers, {milliseconds} ms | {known:g} | {found:g} | {off(found, known)} | {seconds:.0f} |"
        print(row, flush=True)


def install(programs: Path, work: Path) -> None:
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or sys.exit("install Debian's nginx first")
    run([LAB, "image", "lab.local/nginx:profile", nginx])
    run([LAB, "image", "lab.local/sample:profile", programs / "foresail-sample"])
    run([LAB, "image", GENERATOR, programs / "foresail"])
    (work / "index.html").write_text(("<p>Dear CUSTOMER, " + "your order is on its way. " * 7 + "</p>\n") * 500)
    kubectl("create", "configmap", "nginx", f"--from-file={HERE / 'nginx.conf'}", f"--from-file={work / 'index.html'}")
    kubectl("apply", "-f", HERE / "services.yaml")


def live_traffic(programs: Path, name: str, capacity: float) -> None:
    """Halfway, a second pod starts and the load doubles."""
    kubectl("scale", "deployment", name, "--replicas=1")
    kubectl("wait", "deployment", name, "--for=jsonpath={.status.readyReplicas}=1", "--timeout=3m")
    address = kubectl("get", "service", name, "-o=jsonpath={.spec.clusterIP}")
    for stage, share in enumerate(STAGES):
        count = 1 if stage < len(STAGES) / 2 else 2
        kubectl("scale", "deployment", name, f"--replicas={count}")
        rate = str(max(1, round(share * capacity * count)))
        with background([LAB, "run", programs / "foresail-sample", "load", f"{address}:8080", rate]):
            time.sleep(STAGE_SECONDS)


def on_pods(programs: Path, output: Path, name: str, *flags: str) -> dict[str, Any]:
    """The profile is kept as `name`, with its plot and its progress."""
    files = ["--output", f"{output / name}.yaml", "--report", f"{output / name}.html"]
    with (output / f"{name}.log").open("w") as log:
        return profile([LAB, "run", programs / "foresail"], "-n", NAMESPACE, *files, *flags, log=log)


def sweep(programs: Path, output: Path, service: Service, count: int) -> dict[str, Any]:
    flags = ["--deployment", service.name, "--pods", str(count), "--generator-image", GENERATOR]
    return on_pods(programs, output, f"{service.name}-sweep-{count}", *flags, *service.flags, *SWEEP)


def compare(programs: Path, output: Path, service: Service) -> str:
    name, what, known, _ = service
    swept = sweep(programs, output, service, 1)["capacity_rps"]
    live_traffic(programs, name, swept)
    query = f'sum(rate(sample_requests_total{{app="{name}"}}[1m]))'
    source = ["--prometheus", f"http://{PROMETHEUS}", "--workload", name, "--query", query]
    period = ["--end", str(int(time.time()) - 15), "--warm-up", "45s"]
    passive = on_pods(programs, output, f"{name}-passive", *source, *period)
    guessed = passive["capacity_rps"]
    cells = [what, known or "-", swept, off(swept, known), guessed, off(guessed, swept)]
    return f"| {' | '.join(map(str, cells))} | {passive['beyond_observed']:.1f} times |"


def curve(programs: Path, output: Path) -> str:
    found = sweep(programs, output, SERVICES[0], 3)
    served = [each["capacity"] for each in found["profile"]["loadTests"][0]["sweeps"]]
    return f"\n1 to 3 pods of the first serve {served}; the curve chosen is {found['curves'][0]}"


def pods(programs: Path, work: Path, output: Path) -> None:
    install(programs, work)
    output.mkdir(parents=True, exist_ok=True)
    config = work / "prometheus.yaml"
    config.write_text((HERE / "prometheus.yaml").read_text().replace("$STATE", str(STATE)))
    flags = [f"--config.file={config}", f"--storage.tsdb.path={work}/data", f"--web.listen-address={PROMETHEUS}"]
    print("\n| pod | known | sweep | error | passive | against the sweep | beyond the observed |")
    print("| --- " * 7 + "|")
    # The pods' CPU limits are small, so all run at once.
    with background([LAB, "run", "prometheus", "--log.level=error", *flags]), ThreadPoolExecutor(8) as pool:
        rows = [pool.submit(compare, programs, output, service) for service in SERVICES]
        rows.append(pool.submit(curve, programs, output))
        for row in rows:
            print(row.exception() or row.result(), flush=True)
    if any(row.exception() for row in rows):
        sys.exit(f"a measurement failed; see the logs in {output}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["loopback", "pods"])
    parser.add_argument("--programs", type=Path, help="a folder with foresail and foresail-sample; built if not given")
    args = parser.parse_args()
    if unknown := set(args.parts) - {"loopback", "pods"}:
        parser.error(f"no such part: {unknown.pop()}")
    if not args.programs:
        build = ["cargo", "build", "--release", "--workspace", "--bin", "foresail", "--bin", "foresail-sample"]
        subprocess.run(build, cwd=ROOT, check=True)
    programs = (args.programs or ROOT / "target/release").resolve()
    if "loopback" in args.parts:
        loopback(programs)
    if "pods" in args.parts:
        kubectl("create", "namespace", NAMESPACE)
        try:
            with tempfile.TemporaryDirectory() as work:
                pods(programs, Path(work), ROOT / "target/bench-profile")
        finally:
            kubectl("delete", "namespace", NAMESPACE)


if __name__ == "__main__":
    main()
