"""Flags for a pipeline run that takes seconds, and readers of its run directory."""

from pathlib import Path

import h5py

SMALL_RUN_FLAGS = [
    "--finetune_steps=4",
    "--teacher_steps=20",
    "--steps=1000",
    "--checkpoint_steps=100",
    "--width=16",
    "--layers=1",
    "--batch_size=8",
    "--chunk_size=16",
    "--threads=1",
]


def has_training_checkpoint(run_dir: Path) -> bool:
    """Whether the `train` stage has a checkpoint."""
    return any(run_dir.glob("store/train*/**/checkpoint-*"))


def read_model_weights(run_dir: Path) -> dict[str, bytes]:
    """Returns the bytes of each float dataset in model.h5, by path."""
    weights = {}

    def add_dataset(name, item):
        if isinstance(item, h5py.Dataset) and item.dtype.kind == "f":
            weights[name] = item[()].tobytes()

    with h5py.File(run_dir / "model.h5") as model:
        model.visititems(add_dataset)
    assert weights
    return weights
