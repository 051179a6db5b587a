"""Aligns Hansards with eflomal, and intersects its two directions."""

import os
import tempfile
from pathlib import Path

from eflomal import Aligner  # type: ignore[import-not-found]

from baselines.job import BaselineResult
from tagging import data
from tagging.clock import measure_time


def time_align(
    clock: str, threads: int, sampler_count: int, prefix_length: int
) -> dict[str, object]:
    """`prefix_length` is the number of letters kept of each word, or 0 for all."""
    os.environ["OMP_NUM_THREADS"] = str(threads)  # For the program that the Aligner starts.
    source, target = map(data.read_lines, data.HANSARDS.values())
    aligner = Aligner(
        n_samplers=sampler_count, source_prefix_len=prefix_length, target_prefix_len=prefix_length
    )
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, name) for name in ("forward", "backward")]
        _, seconds = measure_time(clock, lambda: aligner.align(source, target, *map(str, files)))
        forward, backward = (data.parse_links(data.read_lines(file)) for file in files)
    error = data.compute_alignment_error(forward & backward)
    return vars(BaselineResult(len(source), seconds, f"{error:.2f}% error"))
