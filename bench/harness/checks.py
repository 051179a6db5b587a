"""Checks that a device, or several ranks, compute what one rank on the CPU does."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from json import loads
from pathlib import Path

import numpy as np

from harness.artifacts import read_weights
from harness.process import (
    BIN,
    ROOT,
    build_mpi_command,
    build_wsdist_command,
    require,
    run_command,
)
from harness.runs import Run, make_random_gpt2
from random_gpt2 import Gpt2Config

Checks = dict[str, Callable[[], str]]  # Each returns a summary, or raises CheckError.

EXAMPLE = ROOT / "examples/hikes"
STEPS_FLAGS = {"finetune": "finetune_steps", "teach": "teacher_steps", "train": "steps"}


@dataclass(frozen=True)
class Workload:
    """The runs of a CpuReference."""

    annotator: Gpt2Config
    flags: dict[str, object]
    parity_step_count: int  # Over many more than 50 steps, training amplifies rounding.


DEFAULT_WORKLOAD = Workload(
    Gpt2Config(
        layer_count=2, hidden_size=128, head_count=2, vocabulary_size=1000, context_length=256
    ),
    {
        **{"labeled": EXAMPLE / "labeled.csv", "unlabeled": EXAMPLE / "unlabeled.txt"},
        **{"weak_count": 300, "chunk_size": 128},
        **{"finetune_steps": 200, "teacher_steps": 150, "steps": 200},
        **{"width": 40, "layers": 2, "batch_size": 24},
    },
    parity_step_count=50,
)


def find_unit_test_checks(device: str) -> Checks:
    filter_flag = f"--gtest_filter=*{device.title()}*"

    def run_cases(program: Path) -> str:
        output = run_command([program, filter_flag, "--gtest_brief=1"]).output
        require("[  PASSED  ] 0 " not in output, f"all were skipped:\n{output[-1500:]}")
        return ", ".join(" ".join(line.split()) for line in re.findall(r"(?m)^\[  \w.*", output))

    def has_cases(program: Path) -> bool:
        return "\n  " in run_command([program, filter_flag, "--gtest_list_tests"]).output

    programs = list(filter(has_cases, sorted(BIN.glob("*_test"))))
    require(bool(programs), f"no program in {BIN} has a test for {device}; is the device visible?")
    return {program.name: partial(run_cases, program) for program in programs}


def require_agreement(
    actual: Iterable[object], expected: Iterable[object], min_fraction: float
) -> str:
    pairs = list(zip(actual, expected, strict=True))
    differing = [pair for pair in pairs if pair[0] != pair[1]]
    summary = f"{len(pairs) - len(differing)} of {len(pairs)} identical"
    require(len(differing) <= (1 - min_fraction) * len(pairs), f"{summary}; first: {differing[:2]}")
    return summary


class CpuReference:
    """Small runs on the CPU in float32. A check repeats one of their stages on `device`."""

    def __init__(
        self, work_directory: Path, device: str, threads: int, workload: Workload = DEFAULT_WORKLOAD
    ):
        self.device = device
        self.run = Run(
            work_directory / "small/store",
            annotator=make_random_gpt2(work_directory / "small/gpt2", workload.annotator),
            **{"device": "cpu", "threads": threads, "precision": "float32", "filter_threshold": 0},
            **workload.flags,
        )
        self.run.run_stage("train")
        self.one_step_runs = {stage: self.train_stage(stage, 1) for stage in STEPS_FLAGS}
        self.short_runs = {
            stage: self.train_stage(stage, workload.parity_step_count) for stage in STEPS_FLAGS
        }

    def train_stage(self, stage: str, steps: int) -> Run:
        run = self.run.with_flags(**{STEPS_FLAGS[stage]: steps})
        run.run_stage(stage)
        return run

    def require_same_weights(self, run: Run, stage: str, tolerance: float = 0.03) -> str:
        """The difference is relative to the norm of the reference's total weight update."""
        actual, expected, initial = (
            read_weights(source.get_result_file(stage))
            for source in (run, self.short_runs[stage], self.one_step_runs[stage])
        )
        differences = {
            name: float(np.linalg.norm(actual[name] - expected[name])) for name in expected
        }
        update_norms = [float(np.linalg.norm(expected[name] - initial[name])) for name in expected]
        difference = float(
            np.linalg.norm(list(differences.values())) / np.linalg.norm(update_norms)
        )
        summary = f"weights differ by {difference:.1e} of their total update"
        worst = sorted(differences, key=lambda name: -differences[name])[:4]
        require(difference <= tolerance, f"{summary}, mostly in {worst}")
        return summary

    def check_training(self, stage: str, rank_count: int = 1, separate_hosts: bool = False) -> str:
        run = self.short_runs[stage].copy_without_stage(stage, device=self.device)
        run.run_stage(stage, rank_count, separate_hosts)
        return self.require_same_weights(run, stage)

    def check_annotate(self, rank_count: int = 1) -> str:
        run = self.run.copy_without_stage("annotate", device=self.device)
        run.run_stage("annotate", rank_count)
        return require_agreement(run.read_annotations(), self.run.read_annotations(), 0.95)

    def check_score(self, rank_count: int = 1) -> str:
        run = self.run.copy_without_stage("score", device=self.device)
        run.run_stage("score", rank_count)
        difference = np.max(
            [
                np.abs(run.read_column("score", name) - self.run.read_column("score", name))
                for name in ("text_to_mr", "mr_to_text")
            ]
        )
        require(difference <= 0.01, f"log likelihoods differ by up to {difference:.1e}")
        actual, expected = (source.read_column("score", "f_score") for source in (run, self.run))
        agreement = require_agreement(actual, expected, 0.98)
        return f"log likelihoods within {difference:.1e}; F-scores: {agreement}"

    def check_inference(self, command: str, precision: str = "float32") -> str:
        source = self.run.directory / f"{command}.txt"
        lines = (
            self.run.read_mrs()
            if command == "generate"
            else [t for _, t in self.run.read_labeled_pairs()]
        )
        source.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        actual, expected = (
            run_command(
                self.run.build_model_command(
                    command, input=source, device=device, precision=type_name
                )
            )
            for device, type_name in ((self.device, precision), ("cpu", "float32"))
        )
        min_fraction = 0.95 if precision == "float32" else 0.8  # bfloat16 changes near ties.
        return require_agreement(
            actual.output.splitlines(), expected.output.splitlines(), min_fraction
        )

    def check_bfloat16(self, rank_count: int = 1, **flags: object) -> str:
        """A whole run, with a dev set. The student is scored on its training pairs."""
        pairs = self.run.flags["labeled"]
        runs = [
            self.run.copy_without_stage(
                "train", device=device, precision=precision, dev=pairs, **flags
            )
            for device, precision in ((self.device, "bfloat16"), ("cpu", "float32"))
        ]
        runs[0].run_stage("train", rank_count)
        runs[1].run_stage("train")
        actual, expected = (
            loads(run_command(run.build_model_command("evaluate", test=pairs, json=True)).output)
            for run in runs
        )
        summary = ", ".join(
            f"{n} {actual[n]:.1f} vs. {expected[n]:.1f}" for n in ("bleu", "slot_f1")
        )
        require(all(actual[name] >= 0.7 * expected[name] for name in ("bleu", "slot_f1")), summary)
        return summary

    def check_doctor(self, transport: str, rank_count: int, separate_hosts: bool = False) -> str:
        report = run_command(
            build_mpi_command(
                build_wsdist_command("doctor", device=self.device), rank_count, separate_hosts
            )
        ).output
        expected = transport if self.device == "cuda" else "MPI"
        require(
            f"all-reduce over {expected}: correct" in report,
            f"expected an all-reduce over {expected}:\n{report}",
        )
        return "; ".join(report.splitlines()[0 if rank_count == 1 else -1 :])

    def check_resume(self, rank_count: int, separate_hosts: bool = False) -> str:
        run = self.short_runs["train"].copy_without_stage(
            "train", device=self.device, checkpoint_steps=1
        )
        resumed = run.stop_and_resume_training(rank_count, separate_hosts)
        return f"{resumed}; {self.require_same_weights(run, 'train')}"

    def get_parity_checks(self) -> Checks:
        return {
            "bfloat16 run": self.check_bfloat16,
            **{stage: partial(self.check_training, stage) for stage in STEPS_FLAGS},
            "annotate": self.check_annotate,
            "score": self.check_score,
            **{
                command: partial(self.check_inference, command) for command in ("generate", "parse")
            },
        }

    def get_rank_checks(self) -> Checks:
        checks: Checks = {
            "1 rank, doctor": partial(self.check_doctor, "NCCL", 1),
            "1 rank, stop and resume": partial(self.check_resume, 1),
            "2 ranks, annotate": partial(self.check_annotate, 2),
        }
        for transport, separate_hosts in (("MPI", False), ("NCCL", True)):
            name = "2 ranks as 2 hosts" if separate_hosts else "2 ranks on 1 GPU"
            checks[f"{name}, doctor"] = partial(self.check_doctor, transport, 2, separate_hosts)
            checks[f"{name}, train"] = partial(self.check_training, "train", 2, separate_hosts)
            checks[f"{name}, stop and resume"] = partial(self.check_resume, 2, separate_hosts)
        return checks
