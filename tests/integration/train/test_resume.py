"""Training resumes after stops, kills and failures, and yields a bitwise identical model."""

import math
import resource
import shutil
import signal

import pytest

import soak
from conftest import BIN, Program
from small_pipeline import transform_weight_row
from weak.run_helpers import (
    compute_weight_distance,
    get_single_error,
    list_checkpoints,
    read_arrays,
    start_training,
)

pytest_plugins = ["weak.fixtures"]

# Enough steps to interrupt training before it finishes.
LONG_RUN_FLAGS = ["--steps=400", "--checkpoint_steps=10", "--threads=1"]


@pytest.fixture(scope="module")
def reference_models(trained_run_directory, tmp_path_factory):
    """Models from uninterrupted runs, keyed by rank count."""
    models = {}
    for ranks in (None, 2):
        run = shutil.copytree(trained_run_directory, tmp_path_factory.mktemp("reference") / "run")
        Program("wsdist", run.parent)("train", *LONG_RUN_FLAGS, ranks=ranks)
        models[ranks] = run / "model.h5"
    return models


def start_and_stop_training(wsdist, *flags, **options):
    with start_training(wsdist, *LONG_RUN_FLAGS, *flags, **options) as process:
        process.send_signal(signal.SIGUSR1)
        log = process.communicate()[1]
    assert process.returncode == 75, log
    return log


def get_checkpoint_step(checkpoint):
    return int(checkpoint.stem.removeprefix("checkpoint-"))


@pytest.mark.parametrize("ranks", [None, 2])
def test_signal_saves_checkpoint_and_same_command_resumes(
    wsdist, run_directory, reference_models, ranks
):
    log = start_and_stop_training(wsdist, ranks=ranks)
    step = get_checkpoint_step(list_checkpoints(run_directory)[-1])
    assert f"stopped and saved at step {step}" in log
    assert f"train     {step}/400 steps" in wsdist("status").stdout
    assert f"resuming from step {step}\n" in wsdist("train", *LONG_RUN_FLAGS, ranks=ranks).stderr
    assert (run_directory / "model.h5").read_bytes() == reference_models[ranks].read_bytes()
    assert not list_checkpoints(run_directory)


def test_resume_with_different_rank_count_uses_same_batches(wsdist, run_directory, tmp_path):
    start_and_stop_training(wsdist, "--precision=float32", "--weak_count=30", saved=2)
    step = get_checkpoint_step(list_checkpoints(run_directory)[-1])
    shutil.copytree(run_directory, tmp_path / "same")
    wsdist("train", *LONG_RUN_FLAGS, "--run_dir=same")
    assert f"resuming from step {step}\n" in wsdist("train", *LONG_RUN_FLAGS, ranks=2).stderr
    models = [read_arrays(tmp_path / name / "model.h5", "weights") for name in ("run", "same")]
    # Adam amplifies rounding errors to about 0.003. Different batches would give over 0.1.
    assert compute_weight_distance(*models) < 0.03


@pytest.mark.parametrize("corruption", ["truncation", "bit flip"])
def test_corrupt_checkpoint_falls_back_to_previous(
    wsdist, run_directory, reference_models, corruption
):
    start_and_stop_training(wsdist, saved=2)
    older, newest = list_checkpoints(run_directory)
    contents = bytearray(newest.read_bytes())
    if corruption == "truncation":
        del contents[len(contents) // 2 :]
    else:
        contents[len(contents) // 2] ^= 1
    newest.write_bytes(contents)
    log = wsdist("train", *LONG_RUN_FLAGS).stderr
    assert any(line.startswith("warning: ") and newest.name in line for line in log.splitlines())
    assert f"resuming from step {get_checkpoint_step(older)}\n" in log
    assert (run_directory / "model.h5").read_bytes() == reference_models[None].read_bytes()


def test_full_disk_preserves_last_checkpoint(wsdist, run_directory, reference_models):
    """RLIMIT_FSIZE simulates a full disk. With restore_signals=False, SIGXFSZ stays ignored."""
    with start_training(wsdist, *LONG_RUN_FLAGS, restore_signals=False) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (50_000, 50_000))
        log = process.communicate()[1]
    assert process.returncode == 1
    assert "cannot write" in log.splitlines()[-1]
    assert "checkpoint-" in log.splitlines()[-1]
    assert not list(run_directory.rglob(".pending@*"))
    step = get_checkpoint_step(list_checkpoints(run_directory)[-1])
    assert f"resuming from step {step}\n" in wsdist("train", *LONG_RUN_FLAGS).stderr
    assert (run_directory / "model.h5").read_bytes() == reference_models[None].read_bytes()


def test_second_job_is_rejected_only_while_first_is_running(wsdist, run_directory):
    with start_training(wsdist, *LONG_RUN_FLAGS, "--steps=1000000") as first:
        for ranks in (None, 2):
            assert str(first.pid) in get_single_error(wsdist("train", ranks=ranks, code=2))
        assert "running as" in wsdist("status").stdout
    wsdist("train", "--steps=20")


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_non_finite_loss_writes_no_checkpoint(
    wsdist, small_run_flags, annotator, tmp_path, value, ranks
):
    corrupt_annotator = shutil.copytree(annotator, tmp_path / "broken")
    transform_weight_row(corrupt_annotator, "h.1.mlp.c_fc.weight", 3, lambda _: value)
    flags = [*small_run_flags, "--annotator=broken", "--checkpoint_steps=1"]
    assert "not finite by step 1" in wsdist("finetune", *flags, ranks=ranks, code=1).stderr
    assert not list(tmp_path.glob("run/store/finetune-*/*.h5"))


def test_recovers_from_random_kills(annotator, tmp_path):
    events = soak.run_soak_test(BIN / "wsdist", annotator, tmp_path, 8, seed=1)
    assert len(events) == 8
    assert len({event.stage for event in events}) > 2
