"""Foresail's cost on real traces, beside the stock HPA and the best HPA in hindsight."""

import argparse
import statistics
from pathlib import Path

from runs import backtest, print_heading, print_row, release_binary

SHORTFALL_COSTS = (10, 100, 1000)
RULES = ("--warm-up", "3d", "--timeout", "0s", "--no-truncation", "--safety-target", "90")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags, such as --mode=direct, go to the backtest."
    )
    parser.add_argument("traces", nargs="+", type=Path)
    parser.add_argument("--pods", type=float, default=20, help="that the mean load fills")
    parser.add_argument("--binary", type=Path, help="default: build the release binary")
    options, flags = parser.parse_known_args()
    binary = (options.binary or release_binary()).resolve()

    print_heading("trace", "P", "pods", "unserved", "/ stock", "/ tuned", "changes")
    rows = []
    for trace in options.traces:
        read = backtest(binary, trace, "--models", "last-value", "--policy", "elascale")["input"]
        capacity = read["requests"] / (read["points"] * read["step_seconds"]) / options.pods
        for cost in SHORTFALL_COSTS:
            priced = ("--pod-capacity", capacity, "--shortfall-cost", cost)
            result = backtest(binary, trace, *RULES, *priced, *flags)
            by_role = {policy["role"]: policy for policy in result["policies"]}
            ours, stock, tuned = (by_role[role] for role in ("engine", "today", "retuned"))
            ratios = (
                ours["cost"] / stock["cost"],
                ours["cost"] / tuned["cost"],
                max(ours["scale_changes"], 1) / max(stock["scale_changes"], 1),
            )
            rows.append(ratios)
            pods = ours["pod_minutes"] * 60 * capacity / result["scored_requests"]
            cells = (f"{pods:.3f}", f"{ours['unserved_share']:.4%}", *(f"{r:.3f}" for r in ratios))
            print_row(trace.stem, cost, *cells)

    stock, tuned, changes = map(statistics.geometric_mean, zip(*rows, strict=True))
    worst_stock, worst, _ = map(max, zip(*rows, strict=True))
    print(f"\nstock {stock:.3f} (worst {worst_stock:.3f})", end=" ")
    print(f"tuned {tuned:.3f} (worst {worst:.3f}) changes {changes:.2f}")


if __name__ == "__main__":
    main()
