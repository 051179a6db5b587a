"""The rows that only the CPU's table has."""

import json
import select
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from subprocess import PIPE

from baselines.job import sample_evenly
from harness.artifacts import read_csv_pairs
from harness.benchmarks import BenchmarkSuite
from harness.process import TIMEOUTS, build_wsdist_command, require, run_command, start_process
from harness.runs import Timing
from harness.table import Baseline, Benchmark


class CpuBenchmarkSuite(BenchmarkSuite):
    on_gpu = False

    def measure_latencies(self, mrs: list[str]) -> list[float]:
        """Seconds until each output line: the first from process start, others from their input."""
        times = [time.perf_counter()]
        with start_process(
            self.base.build_model_command("generate"), stdin=PIPE, stderr=None
        ) as process:
            assert process.stdin is not None
            assert process.stdout is not None
            for mr in mrs:
                print(mr, file=process.stdin, flush=True)
                ready = select.select([process.stdout], [], [], TIMEOUTS.get_timeout())[0]
                require(bool(ready and process.stdout.readline()), f"no output for {mr}")
                times.append(time.perf_counter())
        return [after - before for before, after in pairwise(times)]

    def benchmark_pipe(self) -> Iterator[Benchmark]:
        mrs = sample_evenly(self.base.read_mrs(), 101)

        def measure_first_line() -> Timing:
            return Timing(1, self.measure_latencies(mrs[:1])[0])

        def measure_later_lines() -> Timing:
            latencies = self.measure_latencies(mrs)[1:]
            return Timing(
                1,
                median(latencies),
                details=f"median of {len(latencies)}, max {max(latencies):.3f} s",
            )

        yield Benchmark(
            "generate from a pipe, first line",
            "lines",
            measure_first_line,
            absolute_target=Timing(1, 1),
        )
        yield Benchmark(
            "generate from a pipe, later lines",
            "lines",
            measure_later_lines,
            absolute_target=Timing(1, 0.02),
        )

    def benchmark_evaluate(self) -> Iterator[Benchmark]:
        """The run's --labeled file is the test set, and each MR's last text is its output."""
        test, outputs = Path(self.base.get_setting("labeled")), self.base.directory / "outputs.txt"
        pairs = read_csv_pairs(test)
        texts = list(dict(pairs).values())
        # Without its first word, so that BLEU is below 100 and can be compared.
        outputs.write_text("".join(f"So, {text.partition(' ')[2]}\n" for text in texts), "utf-8")

        def measure_wsdist() -> Timing:
            process_result = run_command(
                build_wsdist_command("evaluate", test=test, outputs=outputs, json=True)
            )
            details = f"BLEU {json.loads(process_result.output)['bleu']:.2f} and 3 more metrics"
            return Timing(len(pairs), process_result.seconds, process_result.peak_bytes, details)

        measure_baseline = partial(
            self.time_baseline,
            "sacrebleu",
            self.base,
            len(pairs),
            input_file=test,
            output_file=outputs,
        )
        yield Benchmark(
            "evaluate", "references", measure_wsdist, [Baseline("sacreBLEU", measure_baseline, 10)]
        )

    def benchmark_ranks(self) -> Iterator[Benchmark]:
        chunk_size = max(1, self.sizes.mr_count // 8)
        for stage, unit, target_speedup, run in (
            (
                "annotate",
                "MRs",
                1.85,
                self.base.with_flags(weak_count=8 * chunk_size, chunk_size=chunk_size),
            ),
            ("score", "pairs", 1.85, self.make_rescoring_run()),
            ("train", "steps", 1.6, self.base.with_flags(steps=self.sizes.default_steps)),
        ):
            run.flags["threads"] = 1
            measure_one_rank, measure_two_ranks = (
                partial(self.time_stage, run, stage, rank_count) for rank_count in (1, 2)
            )
            yield Benchmark(
                f"{stage}, 2 ranks",
                unit,
                measure_two_ranks,
                [Baseline("1 rank", measure_one_rank, target_speedup)],
            )
