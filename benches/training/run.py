"""Times training against PyTorch and statsmodels, and prints the papers' tables. Exits with 1 on a missed goal."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

# The libraries read these when they load. A forced OpenBLAS kernel would slow statsmodels.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import numpy
import statsmodels
import torch
from networks import NETWORKS, Batch
from statsmodels.tsa.ar_model import AutoReg
from threadpoolctl import threadpool_info

PARTS = ["networks", "ar", "hpa-plus", "madu", "cost"]
TIMED_TRACE = "nasa.csv"
# Units, minutes ahead, batch and steps. The first is the default size.
SIZES = [(16, 8, 16, 300), (32, 8, 32, 150), (64, 8, 64, 80)]
WARM_UP_STEPS = 10
# Times as fast as the peer. The networks are held to it at their default size.
NETWORK_GOAL, AR_GOAL = 5, 10
AR_ORDER, AR_MINUTES = 32, 3 * 1440


def ours(*arguments: object) -> str:
    command = ["cargo", "run", "--quiet", "--release", "--", *map(str, arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return done.stdout


def train_peer(name: str, units: int, size: int, given: dict[str, Any]) -> dict[str, list[float]]:
    """Goes through the same batches from the same weights. Only the attention's noise differs."""
    torch.manual_seed(1)
    network = NETWORKS[name](units)
    network.load(given["weights"])
    optimiser = network.optimiser(given["rate"])
    examples = given["examples"]
    batches = [Batch.of(examples[first : first + size]) for first in range(0, len(examples), size)]
    losses, seconds = [], []
    for step in range(len(given["losses"])):
        start = time.process_time()
        losses.append(network.step(optimiser, batches[step % len(batches)]))
        seconds.append(time.process_time() - start)
    return {"losses": losses, "seconds": seconds}


def networks(trace: Path) -> list[str]:
    """Returns the goals that were missed."""
    missed = []
    print(f"PyTorch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} thread\n")
    print(
        "| network | units | batch | ours, µs a step | PyTorch, µs | times as fast | first loss | our last | PyTorch's last |"
    )
    print("| --- |" + " ---: |" * 8)
    for name in NETWORKS:
        for units, ahead, size, steps in SIZES:
            given = json.loads(ours(name, trace, units, ahead, size, steps))
            runs = (given, train_peer(name, units, size, given))
            mine, peer = (1e6 * statistics.median(run["seconds"][WARM_UP_STEPS:]) for run in runs)
            first = statistics.mean(given["losses"][:WARM_UP_STEPS])
            last = " | ".join(f"{statistics.mean(run['losses'][-steps // 4 :]):.4f}" for run in runs)
            print(f"| {name} | {units} | {size} | {mine:.0f} | {peer:.0f} | {peer / mine:.1f} | {first:.4f} | {last} |")
            if peer < NETWORK_GOAL * mine and (units, ahead, size, steps) == SIZES[0]:
                missed.append(f"{name} trains {peer / mine:.1f} times as fast as PyTorch")
    print()
    return missed


def autoregression(trace: Path) -> list[str]:
    given = json.loads(ours("ar", trace, AR_ORDER, AR_MINUTES))
    values, seconds = numpy.array(given["values"]), []
    for _ in given["seconds"]:
        start = time.process_time()
        fitted = AutoReg(values, lags=AR_ORDER).fit().params
        seconds.append(time.process_time() - start)
    kernels = {pool["architecture"] for pool in threadpool_info() if pool["internal_api"] == "openblas"}
    mine, peer = 1e6 * statistics.median(given["seconds"]), 1e6 * statistics.median(seconds)
    apart = numpy.abs(fitted - given["coefficients"]).max()
    print(f"statsmodels {statsmodels.__version__}, OpenBLAS kernel {', '.join(kernels)}\n")
    print("| fit | ours, µs | statsmodels, µs | times as fast | largest difference in a coefficient |")
    print("| --- |" + " ---: |" * 4)
    print(
        f"| AR({AR_ORDER}) on {len(values):,} minutes | {mine:.0f} | {peer:.0f} | {peer / mine:.0f} | {apart:.0e} |\n"
    )
    return [f"AR fits {peer / mine:.1f} times as fast as statsmodels"] if peer < AR_GOAL * mine else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", nargs="?", default=os.environ.get("FORESAIL_DATA"), help="the folder that holds scored/"
    )
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("give the data folder, or set FORESAIL_DATA")
    scored = Path(arguments.data).resolve() / "scored"
    missed: list[str] = []
    for part in arguments.only or PARTS:
        if part == "networks":
            missed += networks(scored / TIMED_TRACE)
        elif part == "ar":
            missed += autoregression(scored / TIMED_TRACE)
        else:
            print(ours(part, scored), end="")
    for goal in missed:
        print(f"MISSED: {goal}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
