#!/usr/bin/env python3
"""The time and memory of a scan of many workloads, and what the cheap models lose against all of them.

It starts servers of its own, and needs etcd, kube-apiserver, kubectl, prometheus, promtool and openssl on the PATH.
After `dev/lab/cluster install`:
    PATH=/tmp/lab/env/bin:/tmp/lab/debs/usr/bin:$PATH benches/scan/run.py target/release/foresail FOLDER/fleet
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fleet

from servers import HOST, Servers, fetch, values

KEPT = Path(__file__).resolve().parents[2] / "target/scan-benchmark"
# What a Prometheus with the default retention compacts its blocks to.
BLOCK_MINUTES = 18 * 60


@dataclass
class Scan:
    workloads: list[dict[str, Any]]
    first_row: float
    seconds: float
    cpu_seconds: float
    peak_mib: float

    def cpu_each(self) -> float:
        return self.cpu_seconds / len(self.workloads)


def filled_store(workloads: list[fleet.Workload]) -> Path:
    """It is kept for the next run."""
    store = KEPT / str(len(workloads))
    if store.exists():
        return store
    KEPT.mkdir(parents=True, exist_ok=True)
    draft, recordings = Path(tempfile.mkdtemp(dir=KEPT)), [fleet.Recording(each) for each in workloads]
    # promtool reads its file again for each block, so each gets a file of its own.
    for first in range(-(fleet.START // 60 % BLOCK_MINUTES), fleet.MINUTES + 1, BLOCK_MINUTES):
        with tempfile.NamedTemporaryFile("w") as text:
            for recording in recordings:
                text.writelines(recording.open_metrics(range(first, first + BLOCK_MINUTES)))
            text.write("# EOF\n")
            text.flush()
            command = ["promtool", "tsdb", "create-blocks-from", f"--max-block-duration={BLOCK_MINUTES}m"]
            subprocess.run([*command, "openmetrics", text.name, draft], check=True, stdout=subprocess.DEVNULL)
    return draft.rename(store)


def scan(command: list[str]) -> Scan:
    with tempfile.TemporaryFile() as result:
        start, first_row, said = time.perf_counter(), float("nan"), ""
        process = subprocess.Popen(command, stdout=result, stderr=subprocess.PIPE, text=True)
        for said in process.stderr or ():
            if said.lstrip().startswith("1/"):
                first_row = time.perf_counter() - start
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            raise SystemExit(said)
        result.seek(0)
        workloads = json.load(result)["workloads"]
    if unjudged := [each for each in workloads if not each["scaling"]]:
        raise SystemExit(f"{len(unjudged)} workloads were not backtested: {unjudged[0]['reason']}")
    return Scan(workloads, first_row, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def prometheus_cpu(port: int) -> float:
    return sum(values(fetch(port, "/metrics"), "process_cpu_seconds_total"))


def compare(models: str, cheap: Scan, full: Scan) -> None:
    def cost(workload: dict[str, Any]) -> float:
        return float(next(each["cost"] for each in workload["scaling"]["policies"] if each["name"] == "foresail"))

    by_name = {workload["name"]: workload for workload in cheap.workloads}
    pairs = [(by_name[workload["name"]], workload) for workload in full.workloads]
    gaps = sorted(abs(cost(a) / cost(b) - 1) for a, b in pairs)
    total = sum(cost(a) for a, _ in pairs) / sum(cost(b) for _, b in pairs) - 1
    over, differing = sum(gap > 0.03 for gap in gaps), sum(a["advice"] != b["advice"] for a, b in pairs)
    print(f"  {models}, at {cheap.cpu_each():.1f} s: {total:+.2%} on all {len(pairs)} together")
    print(f"    median gap {gaps[len(gaps) // 2]:.2%}, widest {gaps[-1]:.2%}, {over} over 3%")
    print(f"    {differing} with other advice", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("fleet", type=Path, help="the folder of " + ", ".join(fleet.FILES))
    parser.add_argument("--workloads", type=int, default=500)
    parser.add_argument("--compared", type=int, default=30, help="how many are scanned again with all models")
    parser.add_argument("--models", action="append", default=[], help="another roster to compare; repeatable")
    options = parser.parse_args()
    workloads = list(fleet.workloads(options.fleet, options.workloads))
    objects = fleet.namespaces() + [each for workload in workloads for each in fleet.objects(workload)]

    with tempfile.TemporaryDirectory() as work, Servers(Path(work)) as servers:
        # It would otherwise merge the imported blocks while the scan is timed.
        port = servers.prometheus(filled_store(workloads), "--storage.tsdb.max-block-duration=2h")
        servers.kubernetes()
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        servers.kubectl("create", "--validate=false", "-f", "-", stdin=listed)
        os.environ["KUBECONFIG"], url = str(servers.kubeconfig), f"http://{HOST}:{port}"
        command = [str(options.binary.resolve()), "scan", "--json", "--prometheus", url, "--end", str(fleet.END)]
        idle = prometheus_cpu(port)
        cheap = scan(command)
        served = prometheus_cpu(port) - idle
        print(f"{len(cheap.workloads)} workloads of 14 days on {os.cpu_count()} cores:")
        print(f"  first row after {cheap.first_row:.1f} s; all after {cheap.seconds:.0f} s")
        print(f"  {cheap.cpu_seconds:.0f} s of CPU, and {served:.0f} s in Prometheus")
        print(f"  peak memory {cheap.peak_mib:.0f} MiB", flush=True)
        if names := [workload.name for workload in workloads[: options.compared]]:
            command += ["--workload", ",".join(names), "--models"]
            full = scan([*command, "full"])
            print(
                f"Foresail's cost against that with all models, which take {full.cpu_each():.1f} s of CPU a workload:"
            )
            compare("cheap", cheap, full)
            for models in options.models:
                compare(models, scan([*command, models]), full)


if __name__ == "__main__":
    main()
