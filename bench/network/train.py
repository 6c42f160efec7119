"""Trains the ring network and writes cpp/vision/ring_weights.inc. Needs PyTorch 2.9, which nothing else does.

    python -m bench.network.train

It starts from the weights in that file (or from nothing, with --fresh) and learns from the built finder's mistakes, so
rebuild between rounds. The committed weights took seven rounds.
"""

import argparse
import textwrap
from pathlib import Path

import numpy as np
import torch
from bench.network.examples import PLACES, labelled_patches, pictures
from torch.nn import functional

from eyes import _core

WEIGHTS = Path(__file__).parents[2] / "cpp/vision/ring_weights.inc"
STEPS, FIRST, WIDTH, HEAD = len(_core.PATCH_REACHES), 30, 24, 32
BATCH = 256


class RingNetwork(torch.nn.Module):
    """The model of cpp/vision/ring_network.cpp, on patches [batch, rays, channels]."""

    def __init__(self) -> None:
        super().__init__()
        shapes = [(2 * STEPS + 6, FIRST), (2 * FIRST, WIDTH), (2 * WIDTH, WIDTH), (WIDTH, WIDTH), (2 * WIDTH, WIDTH)]
        shapes += [(WIDTH, len(PLACES) + 1), (3 * WIDTH, HEAD), (HEAD, 8)]
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*shape) for shape in shapes)

    def forward(self, patch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        first, second, gather, spread, third, per_ray, head, verdict = self.layers
        rays = first(torch.cat([patch, neighbours(patch[..., :STEPS], 1)], -1)).relu()
        rays = second(torch.cat([rays, neighbours(rays, 2)], -1)).relu()
        context = gather(pooled(rays)).relu()
        rays = (third(torch.cat([rays, neighbours(rays, 5)], -1)) + spread(context)[:, None]).relu()
        return verdict(head(torch.cat([pooled(rays), context], -1)).relu()), per_ray(rays)

    def stored(self) -> list[torch.Tensor]:
        """Views of the weights, in the file's order."""
        return [part for layer in self.layers for part in (layer.weight.data.T, layer.bias.data)]

    def read(self) -> None:
        numbers = torch.tensor([float(word) for word in WEIGHTS.read_text().split("\n", 1)[1].split(",")])
        for part, values in zip(self.stored(), numbers.split([part.numel() for part in self.stored()]), strict=True):
            part.copy_(values.view(part.shape))

    def write(self) -> None:
        numbers = ", ".join(f"{value:.4f}" for part in self.stored() for value in part.flatten().tolist())
        WEIGHTS.write_text(f"// Written by bench/network/train.py.\n{textwrap.fill(numbers, 120)}\n")


def neighbours(rays: torch.Tensor, apart: int) -> torch.Tensor:
    return (rays.roll(apart, 1) + rays.roll(-apart, 1)) / 2


def pooled(rays: torch.Tensor) -> torch.Tensor:
    return torch.cat([rays.mean(1), (rays.square().mean(1) + 1e-4).sqrt()], -1)


def losses(network: RingNetwork, *batch: torch.Tensor) -> torch.Tensor:
    """Of being a pupil, openness, edge places and uncovered rays."""
    patch, overall, place, uncovered = (part.float() for part in batch)
    verdict, per_ray = network(patch.transpose(1, 2))
    inside = ~place[:, 0].isnan()
    per_ray, place, uncovered = per_ray[inside], place[inside], uncovered[inside]
    # Each edge is shared between the two places around it, so that their mean is exact.
    wanted = (1 - (place[..., None] - torch.arange(len(PLACES))).abs()).relu()
    misplaced = -(wanted * per_ray[..., :-1].log_softmax(-1)).sum(-1) * (0.3 + 0.7 * uncovered.nan_to_num(0.7))
    return torch.stack(
        [
            4 * where_known(functional.binary_cross_entropy_with_logits, verdict[:, 0], overall[:, 0]),
            3 * where_known(functional.mse_loss, verdict[:, 1], overall[:, 1]),
            misplaced.mean(),
            1.5 * where_known(functional.binary_cross_entropy_with_logits, per_ray[..., -1], uncovered),
        ]
    )


def where_known(loss, predicted: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    known = ~wanted.isnan()
    return loss(predicted[known], wanted[known])


def train(network: RingNetwork, data: list[torch.Tensor], epochs: int) -> None:
    held_out, steps = 4096, (len(data[0]) - 4096) // BATCH
    *hidden, last = network.layers
    optimisers = [
        torch.optim.Muon([layer.weight for layer in hidden], lr=1e-2, weight_decay=0.01),
        torch.optim.AdamW([*(layer.bias for layer in hidden), *last.parameters()], lr=3e-3, fused=True),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0, epochs * steps) for each in optimisers]
    for epoch in range(epochs):
        for rows in (held_out + torch.randperm(steps * BATCH)).split(BATCH):
            network.zero_grad()
            losses(network, *(part[rows] for part in data)).sum().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
            for each in (*optimisers, *schedules):
                each.step()
        with torch.no_grad():
            print(f"epoch {epoch}: held-out losses", losses(network, *(part[:held_out] for part in data)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=60_000)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--round", type=int, default=0, help="picks the pictures")
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    rows = [row for example in pictures(arguments.pictures, arguments.round) for row in labelled_patches(example, rng)]
    data = [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]
    print(f"{len(rows)} patches", flush=True)
    network = RingNetwork()
    if not arguments.fresh:
        network.read()
    train(network, data, arguments.epochs)
    network.write()


if __name__ == "__main__":
    main()
