"""What an operator on one core takes for many scalers, each with 14 days of history in a real Prometheus.

Needs etcd, kube-apiserver, kubectl, prometheus, promtool and openssl on the PATH. Exits with 1 if a goal is missed.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import objects
import traffic
import usage

from servers import HOST, Servers, fetch, free_port, values

CRDS = Path(__file__).resolve().parents[3] / "charts/foresail/crds"
TICK, LONGEST_START = 15, 900
COUNTERS = ("decisions", "missed_ticks", "reads", "writes", "capacity_writes", "deferred_writes")

Reading = dict[str, float]


def mebibytes(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    stat = Path(f"/proc/{pid}/stat").read_text().split()
    return (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")


class Meter:
    def __init__(self, pids: dict[str, int], operator: int, prometheus: int) -> None:
        self.pids, self.operator, self.prometheus, self.began = pids, operator, prometheus, time.monotonic()

    def read(self) -> Reading:
        page = fetch(self.operator, "/metrics")
        reading = {"time": time.monotonic() - self.began, "memory": mebibytes(self.pids["operator"], "VmRSS")}
        reading |= {name: cpu_seconds(pid) for name, pid in self.pids.items()}
        reading |= {name: sum(values(page, f"foresail_{name}_total")) for name in COUNTERS}
        return reading | {
            "queries": sum(values(fetch(self.prometheus, "/metrics"), "prometheus_http_requests_total[^ ]*query")),
            "forecasting": len(values(page, "foresail_forecast{")),
            "with_data": sum(values(page, "foresail_data_available{")),
            "acting": sum(values(page, "foresail_ready{")),
            "full": sum(values(page, "foresail_full_league{")),
        }

    def next(self, last: Reading) -> Reading:
        time.sleep(max(0, self.began + last["time"] + TICK - time.monotonic()))
        new = self.read()
        print(
            f"{new['time']:4.0f} s: {new['forecasting']} forecast in {new['memory']:.0f} MiB; {self.rates(last, new)}"
        )
        return new

    def rates(self, before: Reading, after: Reading) -> str:
        more = {name: after[name] - before[name] for name in after}
        rate = {name: more[name] / more["time"] for name in more}
        cores = ", ".join(f"{name} {rate[name]:.3f}" for name in reversed(self.pids))
        return (
            f"a second, {rate['decisions']:.1f} decisions, {rate['queries']:.1f} queries, {rate['reads']:.1f} reads and "
            f"{rate['writes']:.1f} writes, {rate['capacity_writes']:.1f} of them of capacity; "
            f"{more['missed_ticks']:.0f} ticks missed, {more['deferred_writes']:.0f} writes deferred; cores: {cores}"
        )


def missed_goals(meter: Meter, scalers: int, seconds: int) -> list[str]:
    first = last = meter.read()
    while last["forecasting"] < scalers and last["time"] < 2 * LONGEST_START:
        last = meter.next(last)
    steady = [started := last]
    while last["time"] - started["time"] < seconds:
        steady.append(last := meter.next(last))
    fewest = {name: min(reading[name] for reading in steady) for name in ("with_data", "acting")}
    peak, program = (mebibytes(meter.pids["operator"], field) for field in ("VmHWM", "RssFile"))
    print(f"\n{started['forecasting']} forecast after {started['time']:.0f} s and {started['operator']:.1f} s of CPU")
    print(f"until then: {meter.rates(first, started)}")
    print(f"for the next {last['time'] - started['time']:.0f} s: {meter.rates(started, last)}")
    print(f"at each look at least {fewest['with_data']:.0f} had data and {fewest['acting']:.0f} were Ready")
    print(f"peak memory {peak:.1f} MiB, of which the program {program:.1f}; {last['full']:.0f} full leagues")
    # The looks fall anywhere in a tick, which is worth one round of decisions.
    rounds = (last["time"] - started["time"]) / TICK - 1
    goals = {
        "all forecasting within 15 minutes": started["forecasting"] == scalers and started["time"] <= LONGEST_START,
        "each decided in every tick": last["missed_ticks"] == started["missed_ticks"]
        and last["decisions"] - started["decisions"] >= rounds * scalers,
        "memory": peak < (64 if scalers <= 10 else 1536),
    }
    return [goal for goal, met in goals.items() if not met]


def install(servers: Servers) -> None:
    metrics_api = json.dumps(usage.serve(servers.certificate, servers.key))
    servers.kubectl("apply", "--validate=false", "-f", CRDS, "-f", "-", stdin=metrics_api)
    servers.kubectl("wait", "--for=condition=Available", f"apiservice/v1beta1.{usage.GROUP}")
    # A running cluster's caches are full.
    for plural in ("predictivescalers", "scalerrecords"):
        servers.kubectl("get", "--raw", f"/apis/foresail.dev/v1alpha1/namespaces/default/{plural}?resourceVersion=0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the operator.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("scalers", type=int)
    parser.add_argument("--bystanders", type=int, default=0, help="pods beside the first scaler that are no target's")
    parser.add_argument("--seconds", type=int, default=360, help="to measure for, once all forecast")
    parser.add_argument("--traffic", type=Path, help="a folder that traffic.py has filled within the hour")
    parser.add_argument("--log", type=Path, help="keeps the operator's log")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as work, Servers(Path(work)) as servers:
        servers.kubernetes(objects.fleet(options.scalers, options.bystanders))
        install(servers)
        store = servers.work / "data"
        if options.traffic:
            shutil.copytree(options.traffic, store)
        else:
            traffic.store(store, options.scalers)
        prometheus, port = servers.prometheus(store), free_port()
        servers.start(
            *("operator", "env", f"KUBECONFIG={servers.kubeconfig}", "taskset", "-c", max(os.sched_getaffinity(0))),
            *(
                options.binary,
                "operator",
                f"--listen={HOST}:{port}",
                f"--prometheus=http://{HOST}:{prometheus}",
                *flags,
            ),
        )
        if options.log:
            servers.callback(shutil.copy, servers.work / "operator.log", options.log)
        missed = missed_goals(Meter(servers.pids, port, prometheus), options.scalers, options.seconds)
    if missed:
        raise SystemExit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
