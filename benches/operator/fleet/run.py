"""What an operator on one core takes for many scalers, each with 14 days of history in a real Prometheus.

In a lab that is up:  dev/lab/cluster run python3 benches/operator/fleet/run.py BINARY SCALERS
Exits with 1 if a goal is missed.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import objects
import traffic

ROOT = Path(__file__).resolve().parents[3]
PROMETHEUS, OPERATOR = "127.0.0.1:19190", "127.0.0.1:19180"
TICK, LONGEST_START = 15, 900
COUNTERS = ("decisions", "missed_ticks", "reads", "writes", "capacity_writes", "deferred_writes")


def kubectl(*arguments: object) -> None:
    subprocess.run(["kubectl", *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)


@contextmanager
def running(command: list[str], cores: set[int], log: Path) -> Iterator[int]:
    with log.open("w") as file:
        pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
        process = subprocess.Popen(pinned, stderr=file)
    try:
        yield process.pid
    finally:
        process.terminate()
        process.wait()


def metrics(address: str) -> str:
    for _ in range(120):
        try:
            with build_opener(ProxyHandler({})).open(f"http://{address}/metrics", timeout=60) as reply:
                return str(reply.read().decode())
        except OSError:
            time.sleep(1)
    raise SystemExit(f"{address} does not answer")


def values(page: str, series: str) -> list[float]:
    return [float(value) for value in re.findall(rf"^{series}.* (\S+)$", page, re.MULTILINE)]


def mebibytes(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def reading(pid: int) -> dict[str, float]:
    page, stat = metrics(OPERATOR), Path(f"/proc/{pid}/stat").read_text().split()
    return {name: sum(values(page, f"foresail_{name}_total")) for name in COUNTERS} | {
        "time": time.monotonic(),
        "cpu": (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK"),
        "queries": sum(values(metrics(PROMETHEUS), "prometheus_http_requests_total.*query")),
        "forecasting": len(values(page, "foresail_forecast{")),
        "with_data": sum(values(page, "foresail_data_available{")),
        "full": sum(values(page, "foresail_full_league{")),
    }


def describe(before: dict[str, float], after: dict[str, float]) -> str:
    rate = {name: (after[name] - before[name]) / (after["time"] - before["time"]) for name in after}
    return (
        f"{rate['cpu']:.3f} cores; a second, {rate['decisions']:.1f} decisions, {rate['queries']:.1f} queries, "
        f"{rate['reads']:.1f} reads and {rate['writes']:.1f} writes, {rate['capacity_writes']:.1f} of them of "
        f"capacity; {after['missed_ticks'] - before['missed_ticks']:.0f} ticks missed and "
        f"{after['deferred_writes'] - before['deferred_writes']:.0f} writes deferred"
    )


def measure(pid: int, scalers: int, seconds: int) -> bool:
    began = time.monotonic()
    first = last = reading(pid)
    while last["forecasting"] < scalers and last["time"] - began < 2 * LONGEST_START:
        time.sleep(TICK)
        before, last = last, reading(pid)
        progress = f"{last['time'] - began:4.0f} s: {last['forecasting']} forecast in {mebibytes(pid, 'VmRSS'):.0f} MiB"
        print(f"{progress}; {describe(before, last)}", flush=True)
    started, took = last, last["time"] - began
    print(f"\n{started['forecasting']} of {scalers} forecasting after {took:.0f} s and {started['cpu']:.1f} s of CPU")
    print(f"until then: {describe(first, started)}", flush=True)
    fewest_with_data = float(scalers)
    while last["time"] - started["time"] < seconds:
        time.sleep(TICK)
        last = reading(pid)
        fewest_with_data = min(fewest_with_data, last["with_data"])
    print(f"for the next {last['time'] - started['time']:.0f} s: {describe(started, last)}")
    print(f"at least {fewest_with_data:.0f} had data at each look; {last['full']:.0f} have the full league")
    peak, most = mebibytes(pid, "VmHWM"), 64 if scalers <= 10 else 1536
    print(f"peak memory {peak:.1f} MiB (goal: {most}), of which the program is {mebibytes(pid, 'RssFile'):.1f}")
    return took <= LONGEST_START and peak < most and last["missed_ticks"] == started["missed_ticks"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the operator.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("scalers", type=int)
    parser.add_argument("--bystanders", type=int, default=0, help="pods in the namespace that are no target's")
    parser.add_argument("--seconds", type=int, default=180, help="to measure for, once all forecast")
    parser.add_argument("--log", type=Path, help="keeps the operator's log")
    options, flags = parser.parse_known_args()
    namespace, cores = f"fleet-{options.scalers}", os.sched_getaffinity(0)
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stand_in = ROOT / "crates/foresail/tests/cluster/rollouts.yaml"
        kubectl("apply", "--server-side", "--force-conflicts", "-f", ROOT / "charts/foresail/crds", "-f", stand_in)
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        kubectl("create", "namespace", namespace)
        stack.callback(kubectl, "delete", "namespace", namespace, "--wait=false")
        objects.create(namespace, (item for number in range(options.scalers) for item in objects.service(number)))
        objects.create(namespace, (objects.pod(f"other-{n}", f"other-{n // 10}") for n in range(options.bystanders)))
        traffic.store(work / "data")

        prometheus = ["prometheus", "--config.file=/dev/null", f"--web.listen-address={PROMETHEUS}"]
        prometheus += [f"--storage.tsdb.path={work / 'data'}", "--storage.tsdb.retention.time=30d"]
        stack.enter_context(running(prometheus, cores - {max(cores)} or cores, work / "prometheus.log"))
        while values(metrics(PROMETHEUS), "prometheus_ready") != [1]:
            time.sleep(1)
        operator = [str(options.binary), "operator", "-n", namespace, f"--listen={OPERATOR}"]
        operator += [f"--prometheus=http://{PROMETHEUS}", *flags]
        pid = stack.enter_context(running(operator, {max(cores)}, options.log or work / "operator.log"))
        if not measure(pid, options.scalers, options.seconds):
            raise SystemExit("a goal was missed")


if __name__ == "__main__":
    main()
