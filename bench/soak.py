"""Kills a small pipeline with SIGKILL at seeded random times, and runs the same command again.

Every run must end with the bytes of an uninterrupted run's model.h5. The seed fixes the target
stage of each kill. The actual stage depends on timing, so it is read from the run directory.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from random_gpt2 import Gpt2Config, write_random_gpt2
from small_pipeline import SIZE_FLAGS, STAGES, boost_eos_embedding

STARTUP, AFTER_TRAIN = "start-up", "after train"
KILL_STAGES = (STARTUP, *STAGES, AFTER_TRAIN)
CHECKPOINT_WRITE = "in a checkpoint write"
KILL_TIMINGS = ("between writes", CHECKPOINT_WRITE, "in another write")
TARGET_PROCESSES = ("the only process", "mpirun", "one of two ranks")
PENDING_PREFIX = ".pending@"
CHECKPOINT_STEPS = 2
TIMEOUT_SECONDS = 120


class SoakError(Exception):
    pass


@dataclass(frozen=True)
class KillEvent:
    stage: str
    timing: str
    target_process: str


def list_child_pids(process_id: int) -> list[int]:
    child_pids = []
    for listing in Path(f"/proc/{process_id}/task").glob("*/children"):
        with suppress(OSError):
            child_pids += [int(word) for word in listing.read_text().split()]
    return child_pids


def is_running(process_id: int) -> bool:
    try:
        return "State:\tZ" not in Path(f"/proc/{process_id}/status").read_text()
    except OSError:
        return False


def wait_until(condition: Callable[[], object]) -> None:
    """Polls fast enough to see a file while it is being written."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SoakError(f"timed out after {TIMEOUT_SECONDS} s")
        time.sleep(0.0001)


def is_checkpoint(pending_file: Path) -> bool:
    """Whether a partial file must be a checkpoint: it is not JSON, and more steps are planned."""
    plan = pending_file.with_name("plan.json")
    if not plan.exists() or pending_file.read_bytes()[:1] in (b"", b"{"):
        return False
    saved_steps = [
        int(file.stem.split("-")[1]) for file in pending_file.parent.glob("checkpoint-*.h5")
    ]
    planned_steps: int = json.loads(plan.read_text())["steps"]
    return max(saved_steps, default=0) + CHECKPOINT_STEPS < planned_steps


class Pipeline:
    """One command and its run directory."""

    def __init__(self, program: Path, annotator: Path, rank_count: int, work_directory: Path):
        self.rank_count = rank_count
        self.work_directory = work_directory
        self.directory = work_directory / f"run-{rank_count}"
        self.log = work_directory / "output.txt"
        launcher = ["mpirun", "--oversubscribe", "-np", str(rank_count)] if rank_count > 1 else []
        self.command = [
            *launcher,
            str(program),
            "train",
            *SIZE_FLAGS,
            f"--checkpoint_steps={CHECKPOINT_STEPS}",
        ]
        self.command += [f"--annotator={annotator}", f"--run_dir={self.directory}"]

    def start(self) -> subprocess.Popen[bytes]:
        environment = os.environ | {
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            # A killed mpirun leaves these behind.
            "TMPDIR": str(self.work_directory),
            "OMPI_MCA_btl_sm_backing_directory": str(self.work_directory),
        }
        with self.log.open("wb") as log:
            return subprocess.Popen(
                self.command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def check_exit(self, exit_code: int | None) -> None:
        """Raises SoakError for a nonzero `exit_code`, or if the log reports a corrupt file."""
        output = self.log.read_text(errors="replace")
        if exit_code or "corrupt" in output:
            raise SoakError(f"{' '.join(self.command)} ended with {exit_code}:\n{output}")

    def run_to_completion(self) -> bytes:
        """Runs without interruption, deletes the run directory, and returns the model."""
        with self.start() as process:
            try:
                self.check_exit(process.wait(TIMEOUT_SECONDS))
            finally:
                process.kill()
        if pending_files := self.list_pending_files():
            raise SoakError(f"a finished run still has {pending_files}")
        model = (self.directory / "model.h5").read_bytes()
        shutil.rmtree(self.directory)
        return model

    def get_file_sizes(self, stage: str) -> dict[str, int]:
        """The sizes of a stage's files, by name."""
        sizes = {}
        for file in self.directory.glob(f"store/{stage}-*/*"):
            with suppress(FileNotFoundError):
                sizes[file.name] = file.stat().st_size
        return sizes

    def list_pending_files(self) -> set[Path]:
        return set(self.directory.rglob(f"{PENDING_PREFIX}*"))

    def wait_for_kill_point(
        self, process: subprocess.Popen[bytes], target_stage: str, rng: random.Random
    ) -> None:
        """Returns at a random time during `target_stage`, or as soon as possible after it."""
        if target_stage == STARTUP:
            time.sleep(rng.uniform(0, 0.4))
            return
        stage = STAGES[-1] if target_stage == AFTER_TRAIN else target_stage
        before = self.get_file_sizes(stage)
        # About how many files the stage writes before its result.
        max_file_count = {"data": 1, "augment": 1, "finetune": 3, "teach": 5}.get(target_stage, 9)
        target_file_count = (
            sys.maxsize if target_stage == AFTER_TRAIN else rng.randint(1, max_file_count)
        )
        in_write = rng.random() < 0.5
        written: set[str] = set()

        def is_at_kill_point() -> bool:
            new = {
                name: size
                for name, size in self.get_file_sizes(stage).items()
                if name not in before
            }
            written.update(name for name in new if not name.startswith("."))
            writing = any(
                name.startswith(PENDING_PREFIX) and size > 0 for name, size in new.items()
            )
            reached = len(written) >= target_file_count and (writing or not in_write)
            return reached or "result.h5" in before | new or process.poll() is not None

        wait_until(is_at_kill_point)
        time.sleep(0 if in_write else rng.uniform(0, 0.002 * max_file_count))

    def kill(self, stage: str, rng: random.Random) -> KillEvent | None:
        """Starts the command and kills it. None means that it finished first."""
        stale = self.list_pending_files()
        rank_index, prefer_rank = rng.randrange(self.rank_count), rng.random() < 0.5
        with self.start() as process:
            try:
                self.wait_for_kill_point(process, stage, rng)
                rank_pids = list_child_pids(process.pid) if self.rank_count > 1 else []
                target_process = TARGET_PROCESSES[
                    0 if self.rank_count == 1 else 2 if rank_pids and prefer_rank else 1
                ]
                if process.poll() is not None:
                    self.check_exit(process.returncode)
                    return None
                with suppress(ProcessLookupError):
                    target_pid = (
                        rank_pids[rank_index % len(rank_pids)]
                        if target_process == TARGET_PROCESSES[2]
                        else process.pid
                    )
                    os.kill(target_pid, signal.SIGKILL)
                exit_code = process.wait(TIMEOUT_SECONDS)
                wait_until(lambda: not any(map(is_running, rank_pids)))
            finally:
                process.kill()
        self.check_exit(None)
        return (
            KillEvent(self.detect_stage(), self.detect_timing(stale), target_process)
            if exit_code
            else None
        )

    def detect_stage(self) -> str:
        if b"sizes: " not in self.log.read_bytes():
            return STARTUP
        return next(
            (stage for stage in STAGES if "result.h5" not in self.get_file_sizes(stage)),
            AFTER_TRAIN,
        )

    def detect_timing(self, stale: set[Path]) -> str:
        partial_files = self.list_pending_files() - stale
        if any(map(is_checkpoint, partial_files)):
            return CHECKPOINT_WRITE
        return KILL_TIMINGS[2 if partial_files else 0]


def run_soak_test(
    program: Path, annotator: Path, work_directory: Path, kill_count: int, seed: int
) -> list[KillEvent]:
    """Alternates between one rank and two. A run is killed once in each of several stages."""
    rng = random.Random(seed)
    pipelines = [Pipeline(program, annotator, count, work_directory) for count in (1, 2)]
    models = [pipeline.run_to_completion() for pipeline in pipelines]
    events: list[KillEvent] = []
    while len(events) < kill_count:
        for pipeline, model in zip(pipelines, models, strict=True):
            count = min(len(KILL_STAGES), (kill_count + 1) // 2, kill_count - len(events))
            stages = sorted(rng.sample(KILL_STAGES, count), key=KILL_STAGES.index)
            run_events = [pipeline.kill(stage, random.Random(rng.random())) for stage in stages]
            if pipeline.run_to_completion() != model:
                raise SoakError(f"the model differs from an uninterrupted run's after {run_events}")
            events += filter(None, run_events)
    return events


def format_report(events: list[KillEvent]) -> str:
    counts = Counter((event.stage, event.timing) for event in events)
    target_counts = Counter(event.target_process for event in events)
    rows = [["Killed in", *KILL_TIMINGS], ["---"] * (1 + len(KILL_TIMINGS))]
    rows += [
        [stage, *(str(counts[stage, timing]) for timing in KILL_TIMINGS)] for stage in KILL_STAGES
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    targets = ", ".join(f"{name} {target_counts[name]} times" for name in TARGET_PROCESSES)
    return f"{table}\nKilled: {targets}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    args = parser.parse_args()
    program = shutil.which("wsdist") or parser.error("wsdist is not on the PATH; use bench/soak")
    work_directory = Path(tempfile.mkdtemp(prefix="wsdist-soak-"))
    annotator = work_directory / "gpt2"
    write_random_gpt2(
        annotator,
        Gpt2Config(
            layer_count=2, hidden_size=32, head_count=2, vocabulary_size=512, context_length=256
        ),
    )
    boost_eos_embedding(annotator)
    try:
        events = run_soak_test(Path(program), annotator, work_directory, args.kills, args.seed)
    except SoakError as error:
        sys.exit(f"{error}\nThe run is kept in {work_directory}.")
    shutil.rmtree(work_directory)
    print(f"{format_report(events)}\nAfter {len(events)} kills, every model was bit-identical.")
    reached = {name for event in events for name in (event.stage, event.timing)}
    if missed := [name for name in (*STAGES, CHECKPOINT_WRITE) if name not in reached]:
        sys.exit(f"No kill occurred in: {', '.join(missed)}. Use more --kills.")


if __name__ == "__main__":
    main()
