"""The score bonus for frequent n-grams, as in wsdist's n-gram prior."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from harness.artifacts import read_array, read_json

GAIN, BASELINE_FACTOR, MAX_ORDER, BITS_PER_TOKEN = 3, 1.2, 4, 15


class NgramPrior:
    def __init__(self, file: Path, device: str):
        ngrams = torch.from_numpy(read_array(file, "phrasebook/phrases")).long() + 1
        self.keys, order = (
            (ngrams << BITS_PER_TOKEN * torch.arange(MAX_ORDER)).sum(1).to(device).sort()
        )
        scores = torch.from_numpy(read_array(file, "phrasebook/usualness"))
        self.scores = scores.to(device)[order]
        self.baseline_score: float = read_json(file, "phrasebook/par")

    def compute_token_bonuses(self, prefix: Tensor, candidates: Tensor) -> Tensor:
        """[rows, steps so far] and [rows, k] to [rows, k]."""
        step_count = prefix.shape[1]
        max_order = min(MAX_ORDER, step_count + 1)
        keys = candidates + 1
        repeats = prefix.unsqueeze(1) == candidates.unsqueeze(2)  # By the n-gram's end position.
        total = torch.zeros(candidates.shape, device=candidates.device)
        for offset in range(max_order):
            if offset > 0:
                word = prefix[:, step_count - offset, None]
                keys = keys + (word + 1 << BITS_PER_TOKEN * offset)
                repeats &= functional.pad(
                    prefix[:, : step_count - offset] == word, (offset, 0)
                ).unsqueeze(1)
            indices = torch.searchsorted(self.keys, keys).clamp_(max=len(self.keys) - 1)
            total += self.scores[indices] * ((self.keys[indices] == keys) & ~repeats.any(2))
        return GAIN * (total / max_order - BASELINE_FACTOR * self.baseline_score)
