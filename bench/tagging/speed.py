"""Benchmarks of `wsdist pos` against its baselines."""

import json
import sys
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

from harness.process import run_command
from harness.runs import Timing
from harness.table import Baseline, Benchmark
from tagging import data
from tagging.commands import compute_error_rate, run_pos_command

BENCHMARK_NAMES = ("train", "tag", "align")


def time_baseline(module: str, function: str, **arguments: object) -> Timing:
    """Runs it in a separate process, to measure its peak memory."""
    call = f"import json, sys, tagging.{module} as baseline\n"
    call += f"print(json.dumps(baseline.{function}(**json.loads(sys.argv[1]))))"
    process_result = run_command([sys.executable, "-c", call, json.dumps(arguments, default=str)])
    return Timing(
        **json.loads(process_result.output.splitlines()[-1]), peak_bytes=process_result.peak_bytes
    )


class BenchmarkSuite:
    """Times training and tagging against CRFsuite, and alignment against eflomal."""

    def __init__(self, work_directory: Path, threads: int, clock: str):
        self.work_directory = work_directory
        self.threads = threads
        self.clock = clock
        self.baseline_model = work_directory / "english.crfsuite"

    @cached_property
    def model(self) -> Path:
        """Its lexicon gives CRFsuite the same word classes."""
        model = self.work_directory / "english.h5"
        run_pos_command("train", treebank=data.get_english_treebank("train"), model=model)
        return model

    def train_baseline(self) -> Timing:
        arguments = {"lexicon": self.model, "model": self.baseline_model}
        error = compute_error_rate(self.model, data.get_english_treebank("dev"))
        return time_baseline(
            "crfsuite_baseline", "time_train", clock=self.clock, error_to_match=error, **arguments
        )

    def benchmark_train(self) -> Iterator[Benchmark]:
        treebank = data.get_english_treebank("train")
        token_count = data.count_words(treebank)

        def measure() -> Timing:
            model = self.work_directory / "timed.h5"
            model.unlink(missing_ok=True)
            process_result = run_pos_command(
                "train", None, self.clock, treebank=treebank, model=model
            )
            details = (
                f"{compute_error_rate(model, data.get_english_treebank('dev')):.2f}% dev error"
            )
            return Timing(token_count, process_result.seconds, process_result.peak_bytes, details)

        yield Benchmark(
            "train", "tokens", measure, [Baseline("CRFsuite, L-BFGS", self.train_baseline, 5)]
        )

    def benchmark_tag(self) -> Iterator[Benchmark]:
        text, tagged = (
            data.get_parallel_corpus("de")["source"],
            self.work_directory / "tagged.conllu",
        )
        if not self.baseline_model.exists():
            self.train_baseline()

        def measure() -> Timing:
            process_result = run_pos_command(
                "tag", tagged, self.clock, model=self.model, input=text
            )
            return Timing(
                data.count_words(tagged), process_result.seconds, process_result.peak_bytes
            )

        arguments = {"lexicon": self.model, "model": self.baseline_model, "tagged": tagged}
        baseline = Baseline(
            "CRFsuite",
            partial(time_baseline, "crfsuite_baseline", "time_tag", clock=self.clock, **arguments),
            2,
        )
        yield Benchmark("tag", "tokens", measure, [baseline], absolute_target=Timing(1_000_000, 1))

    def benchmark_align(self) -> Iterator[Benchmark]:
        def measure() -> Timing:
            process_result = run_pos_command(
                "align", None, self.clock, threads=self.threads, **data.HANSARDS
            )
            lines = process_result.output.splitlines()
            details = f"{data.compute_alignment_error(data.parse_links(lines)):.2f}% error"
            return Timing(len(lines), process_result.seconds, process_result.peak_bytes, details)

        measure_baseline = partial(
            time_baseline, "eflomal_baseline", "time_align", clock=self.clock, threads=self.threads
        )
        baselines = [
            Baseline("eflomal", partial(measure_baseline, sampler_count=3, prefix_length=0), 2),
            Baseline(
                "eflomal, one sampler and stems",
                partial(measure_baseline, sampler_count=1, prefix_length=5),
                2,
            ),
        ]
        yield Benchmark("align", "pairs", measure, baselines)
