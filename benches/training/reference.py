"""Writes what PyTorch and statsmodels compute on small random examples, for the forecast crate's tests."""

import json
import random
from pathlib import Path

import statsmodels
import torch
from networks import CLOCK, FEATURES, NETWORKS, Batch
from statsmodels.tsa.ar_model import AutoReg

TESTS = Path(__file__).parents[2] / "crates/forecast/tests/forecast"
LANES = 16
# An odd number of units reaches the kernels' remainders.
UNITS, PAST, AHEAD = 5, 3, 3
RATE, STEPS = 0.05, 5


def numbers(count: int, bound: float = 1.0) -> list[float]:
    return [round(random.uniform(-bound, bound), 2) for _ in range(count)]


def rounded(values: list[float]) -> list[float]:
    return [float(f"{value:.6g}") for value in values]


def results(name: str, batch: Batch, noise: torch.Tensor) -> dict[str, list[float]]:
    network = NETWORKS[name](UNITS)
    weights = numbers(sum(block.numel() for block in network.blocks()), 0.7)
    network.load(weights)
    outputs = [network(batch)] if name == "lstm" else network(batch, torch.zeros_like(noise))
    torch.autograd.backward(network.loss(batch, noise))
    gradient = network.gradient()
    optimiser = network.optimiser(RATE)
    return {
        "weights": weights,
        "outputs": rounded(torch.cat(list(outputs), 1).flatten().tolist()),
        "gradient": rounded(gradient),
        "losses": rounded([network.step(optimiser, batch, noise) for _ in range(STEPS)]),
    }


def networks() -> dict[str, object]:
    random.seed(1)
    examples: list[dict[str, object]] = [
        {
            "past": [numbers(FEATURES) for _ in range(PAST)],
            "coming": [numbers(CLOCK) for _ in range(AHEAD)],
            "targets": numbers(AHEAD, 4),
            "known": [float(random.random() < 0.8) for _ in range(AHEAD)],
        }
        for _ in range(LANES)
    ]
    noise = [numbers(LANES, 2) for _ in range(AHEAD * PAST)]
    draws = torch.tensor(noise).view(AHEAD, PAST, LANES).transpose(1, 2)
    return {
        "made by": f"benches/training/reference.py with PyTorch {torch.__version__}",
        "shape": {"units": UNITS, "past": PAST, "ahead": AHEAD},
        "rate": RATE,
        "examples": examples,
        "noise": noise,
        **{name: results(name, Batch.of(examples), draws) for name in NETWORKS},
    }


def autoregressions() -> dict[str, object]:
    random.seed(1)
    values = [100.0, 100.0]
    for noise in numbers(118, 10):
        values.append(round(30 + 1.1 * values[-1] - 0.4 * values[-2] + noise, 1))
    return {
        "made by": f"benches/training/reference.py with statsmodels {statsmodels.__version__}",
        "values": values,
        "coefficients": [AutoReg(values, lags=order).fit().params.round(8).tolist() for order in (1, 4, 32)],
    }


def write(file: Path, stored: dict[str, object]) -> None:
    lines = (f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in stored.items())
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(TESTS / "learned/pytorch.json", networks())
    write(TESTS / "league/statsmodels.json", autoregressions())
