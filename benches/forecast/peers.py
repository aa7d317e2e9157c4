"""The peers. Each fills `Trace.blank()`, from nothing later than the origin."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from traces import DAY, HORIZONS, LEVELS, Floats, Trace, by_day

CHRONOS = "amazon/chronos-bolt-tiny"
# Exponential smoothing has long forgotten what is older than this.
SMOOTHED_MINUTES = 720


def prophet(trace: Trace) -> Floats:
    """Hourly, daily and weekly seasons of √load, fitted to every seventh minute so far."""
    from prophet import Prophet

    logging.getLogger("cmdstanpy").disabled = True
    np.random.seed(0)  # Prophet samples from the global generator
    forecasts = trace.blank()
    for start, origins in by_day(trace.sampled_origins()):
        known = np.arange(start, -1, -7)[::-1]
        model = Prophet(daily_seasonality=12, weekly_seasonality=start >= 7 * DAY)
        model.add_seasonality("hourly", period=1 / 24, fourier_order=6)
        model.fit(pd.DataFrame({"ds": trace.times[known], "y": np.sqrt(trace.load[known])}))
        for index, horizon in enumerate(HORIZONS):
            draws = model.predictive_samples(pd.DataFrame({"ds": trace.times[origins + horizon]}))
            forecasts[index, origins] = np.quantile(draws["yhat"], LEVELS, axis=1).T
    return squared(forecasts)


def auto_ets(trace: Trace) -> Floats:
    """AutoETS of √load, chosen on the last three days and brought up to each origin."""
    return smoothed(trace, lambda root, _start: np.zeros_like(root))


def mstl(trace: Trace) -> Floats:
    """MSTL's hourly and daily seasons of √load, with AutoETS on the rest at each origin."""
    from statsforecast.models import MSTL

    def seasons(root: Floats, start: int) -> Floats:
        first = max(0, start - 7 * DAY)
        # The jumps are those of R's stl(); without them a fit takes many seconds.
        jumps = {"trend_jump": 30, "low_pass_jump": 30}
        parts = MSTL([60, DAY], stl_kwargs=jumps).fit(root[first:start]).model_
        season = np.zeros_like(root)
        for period in (60, DAY):
            fitted = parts[f"seasonal{period}"].to_numpy()
            season[first:start] += fitted
            season[start:] += np.resize(fitted[-period:], len(root) - start)
        return season

    return smoothed(trace, seasons)


def smoothed(trace: Trace, seasons: Callable[[Floats, int], Floats]) -> Floats:
    from statsforecast.models import AutoETS

    root, forecasts = np.sqrt(trace.load), trace.blank()
    for start, origins in by_day(trace.sampled_origins()):
        season = seasons(root, start)
        rest = root - season
        # Additive errors, because the root has steadied them and may be zero.
        model = AutoETS(model="AZN").fit(rest[start - 3 * DAY : start])
        for origin in origins:
            recent = rest[origin + 1 - SMOOTHED_MINUTES : origin + 1]
            band = model.forward(recent, max(HORIZONS), level=[80, 98])
            for index, horizon in enumerate(HORIZONS):
                levels = [band[name][horizon - 1] for name in ("mean", "hi-80", "hi-98")]
                forecasts[index, origin] = np.array(levels) + season[origin + horizon]
    return squared(forecasts)


def lightgbm(trace: Trace) -> Floats:
    """Quantile regression of the change in √load, for each level and horizon, on all days so far."""
    import lightgbm as lgb

    root, forecasts = pd.Series(np.sqrt(trace.load)), trace.blank()
    base = root.ewm(alpha=0.4).mean()
    settings = {
        "objective": "quantile",
        "learning_rate": 0.07,
        "num_leaves": 15,
        "min_data_in_leaf": 100,
        "feature_fraction": 0.7,
        "max_bin": 63,
        "num_threads": 1,
        "seed": 0,
        "verbose": -1,
    }
    for index, horizon in enumerate(HORIZONS):
        rows = features(trace, root, base, horizon)
        change = (root.shift(-horizon) - base).to_numpy()
        for start, origins in by_day(trace.origins()):
            known = slice(60, start - horizon + 1)
            data = lgb.Dataset(rows[known], change[known], params=settings)
            for column, level in enumerate(LEVELS):
                model = lgb.train(settings | {"alpha": level}, data, num_boost_round=120)
                moved = np.asarray(model.predict(rows[origins], num_threads=1))
                forecasts[index, origins, column] = base.to_numpy()[origins] + moved
    return squared(np.sort(forecasts, axis=2))


def features(trace: Trace, root: pd.Series, base: pd.Series, horizon: int) -> Floats:
    columns: list[Any] = [base, *(root.shift(lag) - base for lag in range(6))]
    for window in (10, 30, 120):
        recent = root.rolling(window)
        columns += [recent.mean() - base, recent.max() - base]
        columns.append(root.diff().abs().rolling(window).mean())
    for period in (5, 15, 60, DAY, 7 * DAY):
        back = period * -(-horizon // period)
        columns.append(root.shift(back - horizon) - base.shift(back))
    for period, repeats in ((60, 12), (DAY, 7)):
        backs = range(period, period * repeats + 1, period)
        moves = pd.concat([root.shift(back - horizon) - base.shift(back) for back in backs], axis=1)
        columns += [moves.mean(axis=1), moves.max(axis=1)]
    columns.append(root.rolling(15, center=True).mean().shift(DAY - horizon) - base)
    ahead = trace.times + pd.Timedelta(minutes=horizon)
    columns += [ahead.minute, ahead.hour * 60 + ahead.minute, ahead.weekday]
    return np.column_stack(columns)


def chronos(trace: Trace) -> Floats:
    """Zero-shot on the last 2,048 minutes. Its levels end at p90, so p99 comes from past errors."""
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    pipeline = BaseChronosPipeline.from_pretrained(CHRONOS, device_map="cpu")
    origins, forecasts = trace.sampled_origins(), trace.blank()
    for batch in np.array_split(origins, len(origins) // 16):
        contexts = np.stack([trace.load[origin - 2047 : origin + 1] for origin in batch])
        quantiles, _ = pipeline.predict_quantiles(
            torch.tensor(contexts, dtype=torch.float32),
            prediction_length=max(HORIZONS),
            quantile_levels=[0.5, 0.9],
        )
        for index, horizon in enumerate(HORIZONS):
            forecasts[index, batch, :2] = quantiles[:, horizon - 1].numpy()
    for index, horizon in enumerate(HORIZONS):
        p50, p90 = forecasts[index, origins, :2].T
        # Its p90 is at times no higher than its p50, and errors cannot be measured in that.
        width = np.maximum(p90 - p50, 0.25 * pd.Series(p90 - p50).expanding().median().to_numpy() + 1e-9)
        errors = (trace.load[origins + horizon] - p50) / width
        for row, origin in enumerate(origins):
            past = errors[origins + horizon <= origin]
            # Until there are enough, the tail is taken to be exponential.
            widths = np.quantile(past, 0.99) if len(past) >= 200 else np.log(50) / np.log(5)
            forecasts[index, origin, 2] = p50[row] + widths * width[row]
    return np.maximum(forecasts, 0)


def squared(roots: Floats) -> Floats:
    return np.square(np.maximum(roots, 0))


PEERS: dict[str, Callable[[Trace], Floats]] = {
    "Prophet": prophet,
    "MSTL": mstl,
    "AutoETS": auto_ets,
    "LightGBM": lightgbm,
    "Chronos": chronos,
}
