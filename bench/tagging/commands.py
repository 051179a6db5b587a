"""Runs the commands under `wsdist pos`."""

import json
from dataclasses import replace
from pathlib import Path

from harness.process import ProcessResult, build_wsdist_command, run_command
from tagging.clock import measure_time


def run_pos_command(
    command: str, output: Path | None = None, clock: str = "wall", /, **flags: object
) -> ProcessResult:
    """With `output`, the result goes to that file, so that no pipe slows the command."""
    program, *arguments = build_wsdist_command(command, **flags)
    redirection = ["sh", "-c", 'exec "$@" >"$0"', output] if output else []
    process_result, seconds = measure_time(
        clock, lambda: run_command([*redirection, program, "pos", *arguments])
    )
    return replace(process_result, seconds=seconds)


def compute_error_rate(model: Path, test: Path) -> float:
    return float(
        json.loads(run_pos_command("evaluate", model=model, test=test, json=1).output)["error_rate"]
    )
