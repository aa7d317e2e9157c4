"""Scores `foresail forecast` beside its peers, and exits with 1 if a goal is missed."""

import os

# Everyone gets one thread. The libraries read this as they load.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from peers import CHRONOS, PEERS
from scores import OURS, Results, coverage_table, dense_table, loss_table
from traces import HORIZONS, Floats, Trace

REPOSITORY = Path(__file__).resolve().parents[2]


def foresail(binary: Path, trace: Trace) -> Floats:
    forecasts = trace.blank()
    for index, horizon in enumerate(HORIZONS):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "predictions.csv")
            flags = ["--horizon", f"{horizon}m", "--predictions", str(file)]
            subprocess.run([binary, "forecast", trace.path, *flags], check=True, stdout=subprocess.DEVNULL)
            table = pd.read_csv(file)
        times = pd.DatetimeIndex(pd.to_datetime(table["timestamp"], utc=True)).tz_localize(None)
        origins = trace.times.get_indexer(times) - horizon
        forecasts[index, origins] = table[["p50", "p90", "p99"]].to_numpy()
    return forecasts


def build() -> Path:
    subprocess.run(["cargo", "build", "--release"], check=True, cwd=REPOSITORY)
    return REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "foresail"


def cached(file: Path | None, compute: Callable[[], Floats]) -> Floats:
    if file and file.exists():
        return np.asarray(np.load(file))
    forecasts = compute()
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, forecasts)
    return forecasts


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        default=os.environ.get("FORESAIL_DATA"),
        help="the folder that holds scored/*.csv (default: FORESAIL_DATA)",
    )
    parser.add_argument("--binary", type=Path, help="a foresail to use instead of building one")
    parser.add_argument("--cache", type=Path, help="keep the peers' forecasts in this folder")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=list(PEERS),
        help=f"leave a peer out, such as Chronos where {CHRONOS} cannot be fetched",
    )
    args = parser.parse_args()
    files = sorted(args.data.glob("scored/*.csv")) if args.data else []
    if not files:
        parser.error("give a folder that holds scored/*.csv")

    ours = partial(foresail, args.binary or build())
    models = {name: peer for name, peer in PEERS.items() if name not in args.without}
    results: Results = []
    seconds: defaultdict[str, float] = defaultdict(float)
    for trace in map(Trace.read, files):
        forecasts = {}
        for name, model in (models | {OURS: ours}).items():
            print(f"{trace.path.stem}: {name}", file=sys.stderr)
            keep = args.cache and name != OURS
            file = args.cache / f"{trace.path.stem}-{name}.npy" if keep else None
            before = cpu_seconds()
            forecasts[name] = cached(file, partial(model, trace))
            seconds[name] += cpu_seconds() - before
        results.append((trace, forecasts))

    missed = loss_table(results) + coverage_table(results)
    if "LightGBM" in models:
        dense_table(results, "LightGBM")
    spent = ", ".join(f"{name} {value:.0f}" for name, value in seconds.items())
    print(f"\nCPU seconds{' (peers may be cached)' if args.cache else ''}: {spent}")
    print("\n".join(f"MISSED: {goal}" for goal in missed) or "Every goal is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
