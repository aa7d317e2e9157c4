"""Writes what PyTorch computes on small random examples, for the forecast crate's tests."""

import json
import random
from pathlib import Path

import torch
from networks import CLOCK, FEATURES, NETWORKS, Batch

TARGET = Path(__file__).parents[2] / "crates/forecast/tests/forecast/learned/pytorch.json"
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


def main() -> None:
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
    stored = {
        "made by": f"benches/training/reference.py with PyTorch {torch.__version__}",
        "shape": {"units": UNITS, "past": PAST, "ahead": AHEAD},
        "rate": RATE,
        "examples": examples,
        "noise": noise,
        **{name: results(name, Batch.of(examples), draws) for name in NETWORKS},
    }
    lines = (f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in stored.items())
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
