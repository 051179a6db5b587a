"""A faulty, full or unsupported GPU, and a failing NCCL, end the job with the cause."""

import pytest

from harness.process import build_mpi_command, build_wsdist_command, start_process, wait_for_exit
from harness.runs import make_random_gpt2
from random_gpt2 import Gpt2Config

pytest_plugins = ["simulated_gpu.fixtures"]


def run_to_exit_code(command, expected_code) -> tuple[str, str]:
    with start_process(command) as process:
        return wait_for_exit(process, expected_code)


def get_error(command, expected_code=1) -> str:
    output, log = run_to_exit_code(command, expected_code)
    errors = [line for line in log.splitlines() if line.startswith("error: ")]
    assert not output
    assert len(errors) == 1, log
    assert "frame #" not in log
    return errors[0]


@pytest.fixture
def training_run(reference):
    return reference.short_runs["train"].copy_without_stage("train", device="cuda")


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"fault": "skip_kernel", "fault_kernel": "TopK"}, "TopK"),
        ({"fault": "skip_kernel", "fault_kernel": "LstmBackward"}, "LstmBackward<float>"),
        ({"fault": "skip_kernel", "fault_kernel": "CachedAttention"}, "CachedAttention"),
        ({"fault": "wrong_matmul"}, "cuBLAS"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_self_test_names_the_wrong_kernel(training_run, configure_gpu, options, name):
    configure_gpu(**options, fault_rank=1)
    error = get_error(training_run.build_command("train", 2))
    assert "rank 1" in error
    assert name in error
    assert "differs from the CPU" in error
    assert not list(training_run.store.glob("train-*/*.h5"))


def test_self_test_guards_inference(reference, configure_gpu):
    configure_gpu(fault="skip_kernel", fault_kernel="SumRows")
    assert "SumRows" in get_error(reference.run.build_model_command("generate", device="cuda"))


def test_self_test_detects_a_wrong_all_reduce(training_run, configure_gpu):
    configure_gpu(fault="wrong_sum")
    assert "all-reduce over NCCL" in get_error(training_run.build_command("train", 2))


def test_nccl_calls_in_progress_are_awaited(reference, configure_gpu):
    configure_gpu(fault="in_progress")
    assert "weights differ" in reference.check_training("train", 2)


@pytest.mark.parametrize(
    ("fault", "causes"),
    [
        ("async_error", ["network error"]),
        ("hang", ["has not completed", "stalled"]),
        ("skip_collective", ["has not completed", "stalled"]),
    ],
)
def test_nccl_failure_ends_the_job(training_run, configure_gpu, fault, causes):
    configure_gpu(fault=fault, fault_rank=1, fault_collective=5)
    error = get_error(training_run.with_flags(stall_seconds=5).build_command("train", 2))
    assert any(cause in error for cause in causes)
    assert not list(training_run.store.glob("train-*/result.h5"))


def test_out_of_memory_on_one_rank_names_the_setting_and_keeps_the_work(
    reference, training_run, configure_gpu
):
    run = training_run.with_flags(checkpoint_steps=4)
    configure_gpu(fault="out_of_memory", fault_rank=1, fault_collective=11)
    error = get_error(run.build_command("train", 2))
    assert "rank 1" in error
    assert "out of memory" in error
    assert "--batch_size" in error

    configure_gpu()
    assert "resuming from step 8" in run.run_stage("train", 2).log
    reference.require_same_weights(run, "train")


def test_out_of_memory_in_annotate_and_generate_names_the_setting(
    reference, configure_gpu, tmp_path
):
    config = Gpt2Config(
        layer_count=1, hidden_size=32, head_count=2, vocabulary_size=10_000, context_length=128
    )
    annotator = make_random_gpt2(tmp_path / "gpt2", config)
    cpu_run = reference.run.with_flags(annotator=annotator, finetune_steps=1)
    cpu_run.run_stage("finetune")
    configure_gpu(memory_bytes=1 << 20)
    run = cpu_run.with_flags(device="cuda")
    assert "--chunk_size" in get_error(run.build_command("annotate"))
    mrs = reference.run.flags["labeled"]
    command = reference.run.build_model_command("generate", device="cuda", input=mrs, beam=100)
    assert "--beam" in get_error(command)


@pytest.mark.usefixtures("simulated_bin")
def test_unsupported_gpu_is_skipped_or_rejected_by_name(configure_gpu):
    configure_gpu(compute_capability=70)
    cause = "GPU 0 (Simulated GPU) has compute capability 7.0"
    output, log = run_to_exit_code(build_wsdist_command("doctor"), 0)
    assert ": CPU, " in output
    assert log.count(cause) == 1
    command = build_mpi_command(build_wsdist_command("doctor", device="cuda"), 2)
    assert cause in get_error(command, expected_code=2)


@pytest.mark.usefixtures("simulated_bin")
def test_gpu_without_bfloat16_uses_float32(configure_gpu):
    configure_gpu(compute_capability=75)
    output, _ = run_to_exit_code(build_wsdist_command("doctor", device="cuda"), 0)
    assert "float32" in output
    assert "GPU self-test: passed" in output


def test_unsupported_head_size_is_rejected_before_fine_tuning(reference, tmp_path):
    config = Gpt2Config(
        layer_count=1, hidden_size=24, head_count=2, vocabulary_size=300, context_length=512
    )
    annotator = make_random_gpt2(tmp_path / "gpt2", config)
    run = reference.run.copy_without_stage("finetune", device="cuda", annotator=annotator)
    assert "head size" in get_error(run.build_command("annotate"), expected_code=2)
    assert not list(run.store.glob("finetune-*/*.h5"))
