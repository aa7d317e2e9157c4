"""Foresail's two networks in PyTorch, able to load its flat weights."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

FEATURES = 11
CLOCK = 9
REACH = 60
LEAST_DEVIATION = 0.05


@dataclass
class Batch:
    """The first dimension of each is the example."""

    past: Tensor
    coming: Tensor
    targets: Tensor
    known: Tensor

    @staticmethod
    def of(examples: list[dict[str, object]]) -> "Batch":
        names = ("past", "coming", "targets", "known")
        return Batch(*(torch.tensor([example[name] for example in examples]) for name in names))


class Network(nn.Module):
    def blocks(self) -> Iterator[Tensor]:
        """The parameters in Foresail's order. It keeps each matrix transposed."""
        raise NotImplementedError

    def loss(self, batch: Batch, noise: Tensor | None = None) -> Tensor:
        raise NotImplementedError

    def load(self, weights: list[float]) -> None:
        """Foresail's cells have one bias, so PyTorch's second is held at zero."""
        blocks = list(self.blocks())
        parts = torch.tensor(weights).split([block.numel() for block in blocks])
        for parameter in self.parameters():
            parameter.requires_grad_(False).zero_()
        for block, values in zip(blocks, parts, strict=True):
            block.t().copy_(values.view(block.t().shape))
            block.requires_grad_(True)

    def gradient(self) -> list[float]:
        slopes = [block.grad.t().flatten() for block in self.blocks() if block.grad is not None]
        return list(torch.cat(slopes).tolist())

    def optimiser(self, rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.blocks(), lr=rate, fused=True)

    def step(self, optimiser: torch.optim.Optimizer, batch: Batch, noise: Tensor | None = None) -> float:
        optimiser.zero_grad()
        loss = self.loss(batch, noise)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0, foreach=True)
        optimiser.step()
        return float(loss.item())


def layer_blocks(layer: nn.LSTM) -> list[Tensor]:
    return [layer.get_parameter(name) for name in ("weight_hh_l0", "weight_ih_l0", "bias_ih_l0")]


class Lstm(Network):
    def __init__(self, units: int) -> None:
        super().__init__()
        self.cell = nn.LSTM(CLOCK, units, batch_first=True)
        self.head = nn.Linear(units, REACH)

    def blocks(self) -> Iterator[Tensor]:
        yield from layer_blocks(self.cell)
        yield from (self.head.weight, self.head.bias)

    def forward(self, batch: Batch) -> Tensor:
        _, (state, _) = self.cell(batch.past[:, :, :CLOCK])
        means: Tensor = self.head(state[0])
        return means[:, : batch.targets.shape[1]]

    def loss(self, batch: Batch, noise: Tensor | None = None) -> Tensor:
        size, ahead = batch.targets.shape
        squares = functional.mse_loss(self(batch), batch.targets, reduction="none")
        return (squares * (batch.known / (size * torch.arange(1, ahead + 1)))).sum()


class Seq2seq(Network):
    """The decoder reads its own output and attention, so only the encoder can be the fused LSTM."""

    def __init__(self, units: int) -> None:
        super().__init__()
        width = (units + 1) // 2
        self.encoder = nn.LSTM(FEATURES, units, batch_first=True)
        self.query = nn.Linear(units, width, bias=False)
        self.key = nn.Linear(units, width, bias=False)
        self.score = nn.Linear(width, 2)
        self.decoder = nn.LSTMCell(2 + units + CLOCK, units)
        self.head = nn.Linear(units, 2)

    def blocks(self) -> Iterator[Tensor]:
        yield from layer_blocks(self.encoder)
        yield from (self.query.weight, self.key.weight, self.score.weight, self.score.bias)
        yield from (self.decoder.weight_hh, self.decoder.weight_ih, self.decoder.bias_ih)
        yield from (self.head.weight, self.head.bias)

    def forward(self, batch: Batch, noise: Tensor) -> tuple[Tensor, Tensor]:
        states, (state, memory) = self.encoder(batch.past)
        state, memory, keys = state[0], memory[0], self.key(states)
        means, deviations = [torch.zeros(len(states), 1)], [torch.zeros(len(states), 1)]
        for clock, draws in zip(batch.coming.unbind(1), noise, strict=True):
            centre, raw = self.score(torch.tanh(keys + self.query(state)[:, None])).unbind(2)
            shares = torch.addcmul(centre, functional.softplus(raw), draws).softmax(1)
            context = torch.bmm(shares[:, None], states).squeeze(1)
            inputs = torch.cat([means[-1], deviations[-1], context, clock], 1)
            state, memory = self.decoder(inputs, (state, memory))
            mean, raw = self.head(state).split(1, 1)
            means.append(mean)
            deviations.append(functional.softplus(raw) + LEAST_DEVIATION)
        return torch.cat(means[1:], 1), torch.cat(deviations[1:], 1)

    def loss(self, batch: Batch, noise: Tensor | None = None) -> Tensor:
        """`noise` is indexed by coming minute, example and past minute."""
        if noise is None:
            noise = torch.randn(batch.coming.shape[1], *batch.past.shape[:2])
        means, deviations = self(batch, noise)
        each: Tensor = 0.5 * ((means - batch.targets) / deviations).square() + deviations.log()
        return (each * batch.known).mean()


NETWORKS: dict[str, type[Lstm] | type[Seq2seq]] = {"lstm": Lstm, "seq2seq": Seq2seq}
