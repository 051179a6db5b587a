"""Every stage and both directions on the simulated GPU, against the CPU."""

import subprocess

import numpy as np
import pytest

from conftest import ROOT
from harness.artifacts import read_weights
from harness.checks import STEPS_FLAGS, require_agreement
from harness.process import run_command
from harness.runs import Run
from simulated_gpu.workload import write_pairs

pytest_plugins = ["simulated_gpu.fixtures"]

on_one_rank_and_two = pytest.mark.parametrize("rank_count", [1, 2])


@pytest.mark.parametrize("layer", ["nn", "decode", "models", "train", "planted_faults"])
def test_unit_tests_pass_on_the_device(simulated_bin, layer):
    command = [simulated_bin / f"{layer}_test", "--gtest_filter=*Cuda*", "--gtest_brief=1"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ] 0 " not in result.stdout


@on_one_rank_and_two
@pytest.mark.parametrize("stage", STEPS_FLAGS)
def test_training_matches_the_cpu(reference, stage, rank_count):
    assert "weights differ" in reference.check_training(stage, rank_count)


@on_one_rank_and_two
def test_annotations_match_the_cpu(reference, rank_count):
    assert "of 40 identical" in reference.check_annotate(rank_count)


@on_one_rank_and_two
def test_scores_match_the_cpu(reference, rank_count):
    assert "of 40 identical" in reference.check_score(rank_count)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("command", ["generate", "parse"])
def test_inference_matches_the_cpu(reference, command, precision):
    assert "identical" in reference.check_inference(command, precision)


@pytest.mark.parametrize("stage", ["finetune", "teach"])
def test_bfloat16_training_stays_near_float32(reference, stage):
    run = reference.short_runs[stage].copy_without_stage(stage, device="cuda", precision="bfloat16")
    run.run_stage(stage)
    assert "weights differ" in reference.require_same_weights(run, stage, tolerance=0.08)


@on_one_rank_and_two
def test_bfloat16_student_scores_as_the_cpu_does(reference, rank_count):
    """Without annotations: those of a random annotator would make the scores noisy."""
    assert "bleu" in reference.check_bfloat16(rank_count, weak_share=0, steps=200)


@on_one_rank_and_two
def test_stopped_training_resumes(reference, rank_count):
    assert "resuming from step" in reference.check_resume(rank_count)


def test_stopped_bfloat16_training_resumes_to_the_same_weights(reference):
    flags = {"finetune_steps": 2, "teacher_steps": 2, "weak_count": 20, "steps": 30}
    expected = reference.run.with_flags(device="cuda", precision="bfloat16", **flags)
    expected.run_stage("train", 2)
    actual = expected.copy_without_stage("train", checkpoint_steps=1)
    actual.stop_and_resume_training(2)
    np.testing.assert_equal(*(read_weights(r.get_result_file("train")) for r in (actual, expected)))


@pytest.mark.parametrize(
    ("options", "transport"),
    [({}, "NCCL"), ({"device_count": 1}, "MPI"), ({"mig": True}, "MPI")],
    ids=["two GPUs", "one shared GPU", "two MIG instances"],
)
def test_ranks_use_nccl_only_on_distinct_gpus(reference, configure_gpu, options, transport):
    configure_gpu(**options)
    assert f"over {transport}: correct" in reference.check_doctor(transport, 2)


def test_training_on_a_shared_gpu_matches_the_cpu(reference, configure_gpu):
    configure_gpu(device_count=1)
    assert "weights differ" in reference.check_training("train", 2)


def test_trees_with_dual_learning_match_the_cpu(reference, tmp_path):
    """Covers the tree decoder, constrained annotation and sampling from the student."""
    pairs = [
        (
            f"[tell [tide {tide} ] [__port__ {port} ] ]",
            f"[tell it is [tide {tide} ] at [__port__ __port__ ] ] .",
        )
        for port in ("Oban", "Wick", "Leith", "Ayr", "Troon", "Kyle")
        for tide in ("high", "low")
    ]
    labeled = write_pairs(tmp_path / "trees.csv", pairs)
    sizes = {"weak_count": 16, "finetune_steps": 4, "teacher_steps": 4, "steps": 30}
    flags = reference.run.flags | sizes | {"labeled": labeled, "unlabeled": labeled}
    outputs = []
    for device in ("cuda", "cpu"):
        run = Run(tmp_path / device / "store", **flags | {"device": device, "preset": "paper"})
        run.run_stage("train")
        outputs.append([text for _, text in run.read_annotations()])
        for command in ("generate", "parse"):
            arguments = run.build_model_command(command, input=labeled, precision="float32")
            outputs[-1] += run_command(arguments).output.splitlines()
    assert len(outputs[0]) == 16 + 2 * len(pairs)
    require_agreement(*outputs, min_fraction=0.9)
