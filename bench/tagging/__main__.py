"""Measures `wsdist pos` on public data, and prints Markdown tables."""

import argparse
import sys
from pathlib import Path

from harness.process import CORE_COUNT, CheckError
from harness.runs import open_work_directory
from harness.table import run_benchmarks
from tagging import accuracy, scale
from tagging.clock import CLOCKS
from tagging.data import LANGUAGES
from tagging.speed import BENCHMARK_NAMES, BenchmarkSuite


def parse_options() -> argparse.Namespace:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--threads", type=int, default=CORE_COUNT, help="default: %(default)s")
    shared.add_argument(
        "--work", type=Path, help="a directory to keep, from which `accuracy` resumes"
    )
    timing = argparse.ArgumentParser(add_help=False, parents=[shared])
    timing.add_argument("--clock", choices=CLOCKS, default="wall", help="default: %(default)s")
    parser = argparse.ArgumentParser(prog="bench/pos", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    add = commands.add_parser("accuracy", parents=[shared], help=accuracy.__doc__).add_argument
    add("--split", choices=("dev", "test"), default="dev", help="default: %(default)s")
    add("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    add("--systems", nargs="+", choices=accuracy.SYSTEMS, default=accuracy.SYSTEMS)

    add = commands.add_parser("speed", parents=[timing], help=BenchmarkSuite.__doc__).add_argument
    add("--rows", nargs="+", choices=BENCHMARK_NAMES, default=BENCHMARK_NAMES)
    add("--repeats", type=int, default=3, help="for each median (default: %(default)s)")

    add = commands.add_parser("scale", parents=[timing], help=scale.__doc__).add_argument
    add("--pairs", type=int, default=50_000, help="the smaller size (default: %(default)s)")

    options = parser.parse_args()
    for name in ("threads", "repeats", "pairs"):
        if getattr(options, name, 1) < 1:
            parser.error(f"--{name} must be at least 1")
    return options


def main() -> bool:
    options = parse_options()
    with open_work_directory(options.work) as work_directory:
        if options.command == "speed":
            suite = BenchmarkSuite(work_directory, options.threads, options.clock)
            return run_benchmarks(
                (getattr(suite, f"benchmark_{row}") for row in options.rows), options.repeats
            )
        if options.command == "scale":
            scale.report_scaling(work_directory, options.pairs, options.threads, options.clock)
        else:
            experiment = accuracy.AccuracyExperiment(work_directory, options.split, options.threads)
            experiment.report_transfer(options.languages, options.systems)
            experiment.report_components()
    return True


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except CheckError as error:
        sys.exit(str(error))
