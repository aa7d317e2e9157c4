"""The time and memory of a backtest of minutes, at its usual length and at ten times that."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from runs import print_heading, print_row, release_binary

DAYS = 14
FIRST_MINUTE = 1_704_067_200


def repeated(trace: Path, days: int, path: Path) -> Path:
    values = [line.split(",")[1] for line in trace.read_text().splitlines()[1:]]
    with path.open("w") as file:
        file.write("timestamp,requests\n")
        for minute in range(days * 1440):
            file.write(f"{FIRST_MINUTE + 60 * minute},{values[minute % len(values)]}\n")
    return path


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak of resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, help="timestamp,requests for every minute")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is shown")
    parser.add_argument("--binary", type=Path, help="default: build the release binary")
    options = parser.parse_args()
    binary = (options.binary or release_binary()).resolve()

    print_heading("models", "days", "seconds", "CPU seconds", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for models, days in (("cheap", DAYS), ("cheap", 10 * DAYS), ("full", DAYS)):
            path = repeated(options.trace, days, Path(folder) / "trace.csv")
            command = [str(binary), "backtest", str(path), "--models", models]
            runs = [measure(command) for _ in range(options.runs)]
            clock, cpu, memory = map(statistics.median, zip(*runs, strict=True))
            print_row(models, days, f"{clock:.2f}", f"{cpu:.2f}", f"{memory:.0f}")


if __name__ == "__main__":
    main()
