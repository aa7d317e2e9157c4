"""The tables, in Markdown. Those with goals return the ones that were missed."""

import numpy as np
from traces import HORIZONS, LEVELS, Floats, Indices, Trace

OURS = "Foresail"
Results = list[tuple[Trace, dict[str, Floats]]]


def loss(trace: Trace, forecasts: Floats, horizon: int, origins: Indices) -> float:
    """The mean quantile loss of the levels, in per cent of the mean load."""
    actual = trace.load[origins + horizon, None]
    error = actual - forecasts[HORIZONS.index(horizon), origins]
    if np.isnan(error).any():
        raise SystemExit(f"{trace.path}: a forecast is missing")
    levels = np.array(LEVELS)
    return float(100 * np.maximum(levels * error, (levels - 1) * error).mean() / actual.mean())


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def loss_table(results: Results) -> list[str]:
    names = list(results[0][1])
    missed = []
    title = "Quantile loss on the sampled origins, in per cent of the mean load"
    heading(title, "ahead", "trace", *names, "against the best")
    for horizon in HORIZONS:
        lines = {
            trace.path.stem: np.array(
                [loss(trace, forecasts[name], horizon, trace.sampled_origins()) for name in names]
            )
            for trace, forecasts in results
        }
        lines["geometric mean"] = np.exp(np.log(list(lines.values())).mean(axis=0))
        for label, losses in lines.items():
            change = losses[-1] / losses[:-1].min(initial=np.inf) - 1
            row(f"{horizon} min", label, *(f"{value:.3f}" for value in losses), f"{change:+.1%}")
            if change > (-0.05 if label == "geometric mean" else 0.03):
                missed.append(f"{label}, {horizon} min: {change:+.1%} against the best peer")
    return missed


def dense_table(results: Results, peer: str) -> None:
    stems = [trace.path.stem for trace, _ in results]
    heading(f"Quantile loss against {peer}'s, on every minute", "ahead", *stems, "geometric mean")
    for horizon in HORIZONS:
        ratios = [
            loss(trace, forecasts[OURS], horizon, trace.origins())
            / loss(trace, forecasts[peer], horizon, trace.origins())
            for trace, forecasts in results
        ]
        ratios.append(np.exp(np.log(ratios).mean()))
        row(f"{horizon} min", *(f"{ratio - 1:+.1%}" for ratio in ratios))


def coverage_table(results: Results) -> list[str]:
    goals = {"p90": (88, 92), "p99": (98.5, 99.5), "busy p90": (86, 100), "busy p99": (98, 100)}
    missed = []
    heading("Coverage on every minute, in per cent", "ahead", "trace", *goals)
    for index, horizon in enumerate(HORIZONS):
        for trace, forecasts in results:
            origins = trace.origins()
            quantiles = forecasts[OURS][index, origins]
            covered = trace.load[origins + horizon, None] <= quantiles[:, 1:]
            busy = in_busiest_hours((origins + horizon) // 60, quantiles[:, 0])
            shares = 100 * np.concatenate([covered.mean(axis=0), covered[busy].mean(axis=0)])
            row(f"{horizon} min", trace.path.stem, *(f"{share:.1f}" for share in shares))
            for (name, (least, most)), share in zip(goals.items(), shares, strict=True):
                if not least <= share <= most:
                    missed.append(f"{trace.path.stem}, {horizon} min: {name} covers {share:.2f}%")
    return missed


def in_busiest_hours(hours: Indices, medians: Floats) -> Indices:
    """The rows in the tenth of the hours whose forecast medians are highest."""
    hours = hours - hours.min()
    means = np.bincount(hours, medians) / np.bincount(hours)
    return np.flatnonzero(means[hours] >= np.quantile(means, 0.9))
