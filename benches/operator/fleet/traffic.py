"""Two weeks of made-up traffic, stored as counters for a real Prometheus:  traffic.py FOLDER"""

import math
import random
import subprocess
import sys
import time
from pathlib import Path

COUNTERS = 50
MINUTES = 16 * 1440
MEAN_RATE = 1000


def query(number: int) -> str:
    """Scalers share the stored counters, each at its own distance in the past."""
    minutes_back = 60 + number // COUNTERS * 13 % 1440
    return f'sum(rate(fleet_requests_total{{service="s{number % COUNTERS}"}}[2m] offset {minutes_back}m))'


def counter(seed: int, start: int) -> list[str]:
    """A daily wave, quieter weekends, a level that wanders, an hourly job, bursts and noise."""
    chance = random.Random(seed)
    depth, phase = chance.uniform(0.2, 0.7), chance.uniform(0, math.tau)
    noise, hourly = chance.uniform(0.01, 0.1), chance.choice((0, 0, 0.3))
    total, level, burst, lines = 0, 0.0, 0.0, []
    for minute in range(MINUTES):
        level = 0.99 * level + chance.gauss(0, 0.01)
        burst = 0.8 * burst + (chance.random() < 0.001)
        usual = (1 + depth * math.sin(math.tau * minute / 1440 + phase)) * (0.7 if minute // 1440 % 7 > 4 else 1)
        rate = usual * (1 + burst + hourly * (minute % 60 < 3)) * math.exp(level + chance.gauss(0, noise))
        total += round(60 * MEAN_RATE * rate)
        lines.append(f'fleet_requests_total{{service="s{seed}"}} {total} {start + 60 * minute}\n')
    return lines


def store(folder: Path, scalers: int) -> None:
    start, samples = int(time.time()) - 60 * MINUTES, folder.with_suffix(".txt")
    with samples.open("w") as file:
        for seed in range(min(scalers, COUNTERS)):
            file.writelines(counter(seed, start))
        file.write("# EOF\n")
    command = ["promtool", "tsdb", "create-blocks-from", "openmetrics", "--quiet", "--max-block-duration=162h"]
    subprocess.run([*command, samples, folder], check=True)


if __name__ == "__main__":
    store(Path(sys.argv[1]), COUNTERS)
