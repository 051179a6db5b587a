"""Ranks, chunks, stops and failures, through a small program under a real mpirun."""

import json
import os
import pty
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from conftest import Program, wait_until

# The program must print no warnings without the transport setting that other tests use.
DEFAULT_TRANSPORT_ENV = {"OMPI_MCA_btl": None}
SHORT_TIMEOUT_ENV = {"PROBE_STALL_TIMEOUT": 1}
CORES = os.sched_getaffinity(0)


@pytest.fixture
def probe(tmp_path):
    return Program("dist_probe", tmp_path)


@contextmanager
def start_probe(probe, *args, **options):
    with probe.start(*args, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def get_error_lines(stderr):
    return [line for line in stderr.splitlines() if line.startswith("error: ")]


def read_numbers(process, line_count):
    return [[int(word) for word in process.stdout.readline().split()] for _ in range(line_count)]


def parse_chunk_ranges(stdout):
    return sorted(tuple(map(int, line.split()[:2])) for line in stdout.splitlines())


def make_chunk_ranges(item_count, chunk_size):
    return [
        (begin, min(begin + chunk_size, item_count)) for begin in range(0, item_count, chunk_size)
    ]


def is_running(process_id):
    try:
        return "State:\tZ" not in Path(f"/proc/{process_id}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("ranks", [None, 1, 2, 8])
def test_ranks_initialize_without_warnings_and_divide_cores(probe, ranks):
    result = probe("describe", ranks=ranks, env=DEFAULT_TRANSPORT_ENV)
    size = ranks or 1
    reports = sorted(map(json.loads, result.stdout.splitlines()), key=lambda report: report["rank"])
    cores = [report.pop("cores") for report in reports]
    common = {"parts": ["x" * rank for rank in range(size)], "from_root": 1_000_001}
    assert reports == [
        {"rank": rank, "local_rank": rank, "save": True, "stop": False, **common}
        for rank in range(size)
    ]
    assert result.stderr == ""
    assert min(cores) >= 1
    assert sum(cores) <= max(len(CORES), size)


def test_default_binding_is_widened_and_explicit_binding_is_kept(probe):
    binding = {"PRTE_MCA_rmaps_default_mapping_policy": None}  # Oversubscribing turns it off.

    def get_core_count(env=None, **options):
        return json.loads(probe("describe", env=binding | (env or {}), **options).stdout)["cores"]

    assert get_core_count(ranks=1) == get_core_count()
    assert get_core_count(ranks=1, env={"PRTE_MCA_hwloc_default_binding_policy": "hwthread"}) == 1
    assert get_core_count(ranks=1, preexec_fn=lambda: os.sched_setaffinity(0, [min(CORES)])) == 1
    assert get_core_count(env={"SLURM_CPUS_ON_NODE": 1}) == 1

    mpirun = Program("", probe.cwd)
    mpirun.path = "mpirun"
    result = mpirun("-np", 1, "--bind-to", "hwthread", probe.path, "describe", env=binding)
    assert json.loads(result.stdout)["cores"] == 1


@pytest.mark.parametrize(
    ("ranks", "count"), [(1, 9), (2, 0), (2, 3), (2, 1_000_003), (3, 196_609), (8, 5), (8, 600_001)]
)
def test_sum_is_in_rank_order_on_every_rank(probe, ranks, count):
    assert probe("sum", count, ranks=ranks).stdout.split() == ["exact"] * ranks


@pytest.mark.parametrize("ranks", [None, 2, 8])
def test_every_chunk_is_computed_exactly_once(probe, ranks):
    result = probe("chunks", 200, 7, 5, ranks=ranks)
    assert parse_chunk_ranges(result.stdout) == make_chunk_ranges(200, 7)
    assert result.stderr.count("annotate: 200/200 MRs") == 1
    assert probe("chunks", 200, 7, 5, ranks=ranks).stdout == ""


def test_progress_bar_is_shown_on_terminal(probe):
    master_fd, slave_fd = pty.openpty()
    probe("chunks", 2, 1, 0, stderr=slave_fd, env={"TERM": "xterm"})
    os.close(slave_fd)
    output = os.read(master_fd, 10_000).decode()
    os.close(master_fd)
    assert "] annotate: 1/2 MRs, " in output
    assert output.count("\n") == 1


def test_empty_input_processes_no_chunks(probe):
    assert probe("chunks", 0, 7, 5, ranks=2).stdout == ""


def test_busy_root_rank_still_schedules_chunks(probe, tmp_path):
    with start_probe(probe, "chunks", 20, 1, 10, "gate", ranks=2) as job:
        assert {rank for _, _, rank, _ in read_numbers(job, 19)} == {1}
        (tmp_path / "gate").touch()
        assert job.wait(60) == 0


def test_only_corrupt_chunk_is_recomputed(probe, tmp_path):
    probe("chunks", 30, 10, 0)
    (chunk,) = tmp_path.glob("run/store/*/chunk-00000001.h5")
    chunk.write_bytes(chunk.read_bytes()[:-1])
    result = probe("chunks", 30, 10, 0, ranks=2)
    assert parse_chunk_ranges(result.stdout) == [(10, 20)]
    assert "warning: " in result.stderr


@pytest.mark.parametrize("target", ["launcher", "one rank"])
def test_chunks_stop_on_signal_and_resume_with_different_rank_count(probe, target):
    with start_probe(probe, "chunks", 100, 1, 100, ranks=2) as job:
        output = ""
        while not output or output.split()[-2] != "1":
            output += job.stdout.readline()
        os.kill(job.pid if target == "launcher" else int(output.split()[-1]), signal.SIGUSR1)
        output += job.stdout.read()
        assert job.wait(60) == 75
        saved_count = len(parse_chunk_ranges(output))
        assert job.stderr.read().count(f"stopped with {saved_count} of 100 MRs saved") == 1
    assert parse_chunk_ranges(
        output + probe("chunks", 100, 1, 0, ranks=3).stdout
    ) == make_chunk_ranges(100, 1)


@pytest.mark.parametrize("ranks", [None, 2, 8])
def test_signal_stops_all_ranks_at_same_step(probe, ranks):
    with start_probe(probe, "hold", ranks=ranks) as job:
        read_numbers(job, ranks or 1)
        job.send_signal(signal.SIGUSR1)
        assert job.wait(60) == 75
        assert job.stderr.read().count("stopped with the work saved") == 1


@pytest.mark.parametrize("ranks", [None, 2])
def test_signal_during_startup_is_not_lost(probe, ranks):
    result = probe("chunks", 10, 1, 0, ranks=ranks, env={"PROBE_EARLY_SIGNAL": 1}, code=75)
    assert result.stdout == ""


FAULTS = [
    (None, ["all"]),
    (2, ["all"]),
    (8, ["all"]),
    (2, ["root_only"]),
    (2, [0]),
    (8, [5]),
    (2, [1, "busy"]),
]


@pytest.mark.parametrize(("ranks", "target"), FAULTS)
def test_bad_input_gives_one_message_and_code_2(probe, ranks, target):
    result = probe("fault", "input", *target, ranks=ranks, code=2, timeout=60)
    assert get_error_lines(result.stderr) == ["error: pairs.csv:3: unclosed bracket"]


@pytest.mark.parametrize(("target", "rank"), [(["root_only"], 0), ([0, "busy"], 0), ([2], 2)])
def test_exception_terminates_job_with_rank_and_message(probe, target, rank):
    result = probe("fault", "throw", *target, ranks=3, code=1, timeout=60)
    host = os.uname().nodename
    assert get_error_lines(result.stderr) == [
        f"error: rank {rank} on {host}: the loss is not finite"
    ]


@pytest.mark.parametrize("rank", [0, 1])
def test_killed_rank_terminates_job(probe, rank):
    result = probe("fault", "kill", rank, ranks=2, code=128 + signal.SIGKILL, timeout=60)
    assert f"rank {rank}" in result.stderr


@pytest.mark.parametrize(
    ("fault_type", "target", "rank"),
    [("hang", 2, 2), ("hang", 0, 0), ("freeze", 1, 1), ("freeze", "root_only", 0)],
)
def test_stalled_rank_is_reported_after_timeout(probe, fault_type, target, rank):
    result = probe("fault", fault_type, target, ranks=3, env=SHORT_TIMEOUT_ENV, code=1, timeout=60)
    (message,) = get_error_lines(result.stderr)
    assert message.startswith(f"error: rank {rank} stalled: ")


def test_root_only_work_may_exceed_stall_timeout(probe):
    assert probe("fault", "slow", "root_only", ranks=2, env=SHORT_TIMEOUT_ENV).stderr == ""


def test_suspension_does_not_trigger_stall_timeout(probe):
    with start_probe(probe, "hold", ranks=2, env={"PROBE_STALL_TIMEOUT": 2}) as job:
        ranks = [process_id for (process_id,) in read_numbers(job, 2)]
        for action, pause in [(signal.SIGSTOP, 3), (signal.SIGCONT, 0)]:
            for process_id in ranks:
                os.kill(process_id, action)
                time.sleep(0.1)
            time.sleep(pause)
        job.send_signal(signal.SIGUSR1)
        assert job.wait(60) == 75


def test_second_job_is_rejected_until_first_launcher_is_killed(probe):
    with start_probe(probe, "hold", ranks=2) as job:
        ranks = [process_id for (process_id,) in read_numbers(job, 2)]
        (message,) = get_error_lines(probe("hold", ranks=2, code=2).stderr)
        assert "another job is using run" in message
        assert any(f"process {process_id} " in message for process_id in ranks)
        job.kill()
    assert parse_chunk_ranges(probe("chunks", 1, 1, 0).stdout) == [(0, 1)]
    wait_until(lambda: not any(map(is_running, ranks)))


def test_job_exits_after_losing_its_lock(probe, tmp_path):
    with start_probe(probe, "hold") as job:
        read_numbers(job, 1)
        (lock_file,) = (tmp_path / "run").glob(".lock@*")
        lock_file.unlink()
        assert job.wait(60) == 1
        assert "another job took it over" in job.stderr.read()


def test_job_without_launcher_outlives_its_shell(probe, tmp_path):
    script = '"$0" hold >id 2>log & until [ -s id ]; do sleep 0.05; done'
    subprocess.run(["sh", "-c", script, probe.path], cwd=tmp_path, check=True, timeout=60)
    process_id = int((tmp_path / "id").read_text())
    os.kill(process_id, signal.SIGUSR1)
    wait_until(lambda: not is_running(process_id))
    assert (tmp_path / "log").read_text() == "stopped with the work saved\n"


def test_srun_singleton_tasks_are_rejected_with_one_message(probe):
    results = [
        probe("describe", env={"SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": task}, code=2)
        for task in range(2)
    ]
    assert [result.stdout for result in results] == ["", ""]
    (message,) = get_error_lines("".join(result.stderr for result in results))
    assert "srun started 2 tasks" in message


def test_mpirun_inside_slurm_step_is_not_detected_as_srun(probe):
    assert probe("sum", 1, ranks=1, env={"SLURM_STEP_NUM_TASKS": 4}).stdout == "exact\n"
