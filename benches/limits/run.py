#!/usr/bin/env python3
"""Each stated limit on input, passed, and ten times the usual size below it, under a cap on memory and time.

Exits with 1 if a run ends otherwise than it should.
"""

import argparse
import contextlib
import math
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

MIB = 1 << 20
MEMORY_CAP, SECONDS_CAP = 4096 * MIB, 180
START, DAY = 1_700_006_400, 86_400
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Case(NamedTuple):
    what: str
    # Its input comes on stdin.
    command: str
    text: Iterable[str]
    # A part of the error, or nothing if it must succeed.
    refusal: str | None = None


def filler(mebibytes: int, head: str = "", unit: str = " ") -> Iterator[str]:
    return chain([head], repeat(unit * (MIB // len(unit)), mebibytes))


def history(days: int, step: int) -> Iterator[str]:
    yield "time,rps\n"
    for second in range(0, days * DAY, step):
        yield f"{START + second},{300 + 200 * math.sin(math.tau * second / DAY) + second * 7919 % 31:.1f}\n"


def wide(columns: int, rows: int, step: int = 60) -> Iterator[str]:
    yield "time," + ",".join(f"s{column}" for column in range(columns)) + "\n"
    yield from (f"{START + step * row}" + ",1" * columns + "\n" for row in range(rows))


def padded_rows(mebibytes: int) -> Iterator[str]:
    yield "time,rps,note\n"
    note = "x" * (MIB // 2)
    yield from (f"{START + 60 * row},1,{note}\n" for row in range(2 * mebibytes))


def runs(workloads: int, configurations: int, columns: int = 1) -> Iterator[str]:
    yield "workload,cores," + "".join(f"c{column}," for column in range(columns - 1)) + "seconds\n"
    for workload in range(workloads):
        for cores in range(1, configurations + 1):
            yield (
                f"w{workload},{cores}," + f"{cores % 3}," * (columns - 1) + f"{(9 + workload) * 99 / cores**0.8:.2f}\n"
            )


def graph(services: int, duration: str) -> Iterator[str]:
    yield f"version: 1\nkind: CallGraph\nduration: {duration}\ndefaults: {{podCapacity: 100}}\nservices:\n"
    yield from (f"  s{each}: {{load: [{{sine: {{low: 100, high: 300, period: 1h}}}}]}}\n" for each in range(services))


def cluster(servers: int, workloads: int, duration: str) -> list[str]:
    return [
        f"version: 1\nkind: Cluster\nduration: {duration}\n",
        f"servers: [{{name: a, count: {servers}, cores: 16, memoryGib: 64, price: 1}}]\n",
        f"workloads: [{{kind: throughput, count: {workloads}, every: 1s, lasting: 45m, ambition: [0.1, 0.4]}}]\n",
    ]


def cases(measured: Path) -> list[Case]:
    backtest, simulate = "backtest - --models cheap", "simulate /dev/stdin"
    known = f"classify --measured {measured} --known -"
    two_a_day = (f"{START + DAY // 2 * row},1\n" for row in range(1, 400))
    return [
        Case("140 days", backtest, history(140, 60)),
        Case("14 days at 1 s", backtest, history(14, 1)),
        Case("3,000 services of 14 days", f"{backtest} --column s7", wide(3000, 14 * 1440)),
        Case("a file of 16 GiB", f"{backtest} --column rps", padded_rows(16_400), "16 GiB"),
        Case("JSON of 128 MiB", backtest, filler(129, '{"data": ['), "128 MiB"),
        Case("a line of 1 MiB", backtest, filler(64, unit="7"), "1 MiB"),
        Case("3 million blank lines", backtest, filler(64, "time,rps\n", "\n"), "blank"),
        Case("20,000 columns", backtest, wide(20_001, 3), "20000"),
        Case("100 million values", backtest, wide(10_000, 10_001), "100000000 values"),
        Case("1,830 days", backtest, history(1832, 3600), "1830"),
        Case("10 million steps", backtest, chain(wide(1, 99, 1), two_a_day), "steps"),
        Case("an HPA of 16 MiB", "backtest --hpa /dev/stdin", filler(17), "16 MiB"),
        Case("a body of 1 MiB", "profile --url http://127.0.0.1:1 --body-file /dev/stdin", filler(2), "1 MiB"),
        Case("a scan of 256 MiB", "scan --merge -", filler(257), "256 MiB"),
        Case("1,900 configurations", "classify --measured - --suggest 5", runs(1, 1900)),
        Case("2,000 configurations", known, runs(1, 2001), "2000"),
        Case("32 columns of settings", known, runs(2, 9, 40), "32"),
        Case("a million runs", known, runs(1001, 1000), "limit is 1000000"),
        Case("40 services for 2 hours", simulate, graph(40, "2h")),
        Case("1,000 services", simulate, graph(1001, "1h"), "1000"),
        Case("10 million ticks", simulate, graph(100, "18d"), "10000000"),
        Case("a scenario of 4 MiB", simulate, filler(5), "4 MiB"),
        Case("240 servers for 2 hours", simulate, cluster(240, 800, "2h")),
        Case("5,000 servers", simulate, cluster(5001, 1, "1h"), "5,000"),
        Case("10,000 workloads", simulate, cluster(1, 10_001, "1h"), "10,000"),
        Case("7 days of a cluster", simulate, cluster(1, 1, "8d"), "7"),
        Case("50 million ticks", simulate, cluster(5000, 5000, "2d"), "50 million"),
        Case("5 years of traffic", f"trace generate {EXAMPLES}/bursts.json --length 2000d", [], "1830"),
    ]


def is_as_expected(binary: Path, case: Case) -> bool:
    with tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        process = subprocess.Popen(
            ["prlimit", f"--data={MEMORY_CAP}", binary, *case.command.split()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            text=True,
        )
        timer = threading.Timer(SECONDS_CAP, process.kill)
        timer.start()
        assert process.stdin
        with contextlib.suppress(BrokenPipeError), process.stdin:
            process.stdin.writelines(case.text)
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        errors.seek(0)
        code, said = os.waitstatus_to_exitcode(status), errors.read().strip()
    is_right = code == 0 if case.refusal is None else code == 2 and case.refusal in said
    outcome = ("refused" if case.refusal else "done") if is_right else f"WRONG: exit {code}, {said[:300]}"
    print(f"{case.what:28} {time.monotonic() - start:6.1f} s {usage.ru_maxrss / 1024:6.0f} MiB  {outcome}", flush=True)
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("only", nargs="?", default="", help="a part of the names of the cases to run")
    options = parser.parse_args()
    with tempfile.NamedTemporaryFile("w") as measured:
        print("workload,cores,seconds\nnew,1,90\nnew,2,50", file=measured, flush=True)
        chosen = [case for case in cases(Path(measured.name)) if options.only in case.what]
        outcomes = [is_as_expected(options.binary, case) for case in chosen]
    raise SystemExit(not all(outcomes))


if __name__ == "__main__":
    main()
