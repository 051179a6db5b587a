"""PyTorch's settings, and a trial that picks the fastest of those that depend on the machine."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import torch

from baselines.job import BaselineJob, measure_time

T = TypeVar("T")


def configure_torch(job: BaselineJob) -> None:
    torch.set_num_threads(job.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    if job.on_gpu:
        torch.set_float32_matmul_precision("high")
        torch.backends.cuda.enable_cudnn_sdp(False)  # It makes a new plan for each length.


def select_fastest(variants: Sequence[T], prepare: Callable[[T], Callable[[], object]]) -> T:
    """Each variant's trial runs twice, and the second counts. Skips unsupported variants."""
    seconds = {}
    for variant in variants:
        try:
            trial = prepare(variant)
            trial()
            seconds[variant] = measure_time(trial)[1]
        except RuntimeError as error:
            print(f"{variant}: {error}", file=sys.stderr)
    print(f"trials: {seconds}", file=sys.stderr)
    return min(seconds, key=seconds.__getitem__)


class Optimizer:
    """Fused Adam with clipping and float32 master weights, as in wsdist's optimizer."""

    def __init__(self, job: BaselineJob, parameters: Iterable[torch.Tensor], precision: str):
        self.parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self.adam = torch.optim.Adam(self.parameters, 1e-4, betas=(0.9, 0.99), fused=True)
        self.scaler = torch.amp.GradScaler(job.device, 256.0, enabled=precision == "float16")
        self.autocast = torch.autocast(
            job.device, getattr(torch, precision), enabled=precision != "float32"
        )

    def run_steps(
        self, compute_loss: Callable[[Any], torch.Tensor], batches: Sequence[Any]
    ) -> float:
        """Takes one step for each batch, and returns their mean loss."""
        losses = []
        for batch in batches:
            with self.autocast:
                loss = compute_loss(batch)
            self.scaler.scale(loss).backward()
            self.scaler.unscale_(self.adam)
            torch.nn.utils.clip_grad_norm_(self.parameters, 5, foreach=True)
            self.scaler.step(self.adam)
            self.scaler.update()
            self.adam.zero_grad()
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())
