"""The data and sizes of the runs on the simulated GPU."""

import csv
from itertools import product

from harness import checks
from random_gpt2 import Gpt2Config


def write_pairs(file, pairs):
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([("mr", "text"), *pairs])
    return file


def create_workload(directory):
    """Short model-written pairs, since the simulator is about 15 times slower than the CPU."""
    ports = ["Oban", "Wick", "Leith", "Ayr", "Troon", "Kyle", "Largs", "Uig"]
    pairs = [
        (f"port[{port}], tide[{tide}]", f"The tide is {tide} at {port}.")
        for port, tide in product(ports, ["high", "low"])
    ]
    pairs[::5] = [(f"port[{port}]", f"This is {port}.") for port in ports[:4]]
    flags = {"labeled": write_pairs(directory / "pairs.csv", pairs)}
    flags |= {"weak_count": 40, "chunk_size": 16, "width": 24, "layers": 2, "batch_size": 6}
    flags |= {"finetune_steps": 30, "teacher_steps": 20, "steps": 120}
    annotator = Gpt2Config(
        layer_count=2, hidden_size=32, head_count=2, vocabulary_size=1000, context_length=128
    )
    return checks.Workload(annotator, flags, parity_step_count=16)
