"""A trace, and the minutes from which it is forecast."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]

DAY = 1440
LEVELS = (0.5, 0.9, 0.99)
HORIZONS = (3, 30)
UNSCORED_DAYS = 3
# None divides an hour, so a sample meets every phase of the common cycles.
STRIDES = (7, 11, 13, 17, 19, 23)
MOST_SAMPLED = 1100


@dataclass(frozen=True)
class Trace:
    path: Path
    times: pd.DatetimeIndex
    load: Floats

    @staticmethod
    def read(path: Path) -> "Trace":
        table = pd.read_csv(path)
        times = pd.DatetimeIndex(pd.to_datetime(table.iloc[:, 0], utc=True)).tz_localize(None)
        if not (np.diff(times) == np.timedelta64(1, "m")).all():
            raise SystemExit(f"{path}: the peers need a row for every minute")
        if len(times) < (UNSCORED_DAYS + 1) * DAY:
            raise SystemExit(f"{path}: at least {UNSCORED_DAYS + 1} days are needed")
        return Trace(path, times, table.iloc[:, 1].to_numpy(float))

    def origins(self) -> Indices:
        """Every scored forecast's last known minute."""
        return np.arange(UNSCORED_DAYS * DAY, len(self.load) - max(HORIZONS))

    def sampled_origins(self) -> Indices:
        """Those on which slow peers are run and everyone is compared."""
        origins = self.origins()
        stride = next((s for s in STRIDES if len(origins) / s <= MOST_SAMPLED), STRIDES[-1])
        return origins[::stride]

    def blank(self) -> Floats:
        """Room for forecasts, by horizon, origin and level."""
        return np.full((len(HORIZONS), len(self.load), len(LEVELS)), np.nan)


def by_day(origins: Indices) -> list[tuple[int, Indices]]:
    """The first minute of each day, where peers are fitted anew, with that day's origins."""
    return [(int(day) * DAY, origins[origins // DAY == day]) for day in np.unique(origins // DAY)]
