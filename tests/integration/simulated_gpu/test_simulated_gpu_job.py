"""slurm/e2e_full.sbatch under a real Slurm, on two simulated GPUs."""

from conftest import ROOT
from launch.one_node_slurm import Job, start_slurm
from small_pipeline import SIZE_FLAGS

pytest_plugins = ["simulated_gpu.fixtures"]


def test_signaled_e2e_job_requeues_and_finishes(simulated_bin, public_data, tiny_gpt2, tmp_path):
    (tmp_path / "data/e2e").mkdir(parents=True)
    for name in ("trainset.csv", "devset.csv", "testset_w_refs.csv"):
        rows = (public_data / "e2e" / name).read_text().splitlines(keepends=True)
        (tmp_path / "data/e2e" / name).write_text("".join(rows[:17]))
    flags = [*SIZE_FLAGS, "--weak_count=16", "--finetune_steps=2", "--teacher_steps=4"]
    flags += ["--steps=100", "--checkpoint_steps=5"]
    run_directory = tmp_path / "runs/e2e"
    with start_slurm(gpu_count=2) as slurm:
        job = Job(
            slurm,
            tmp_path,
            "--gpus-per-node=2",
            ROOT / "slurm/e2e_full.sbatch",
            *flags,
            WSDIST_BIN=simulated_bin,
            WSDIST_ANNOTATOR=tiny_gpt2,
        )
        job.signal_when(lambda: any(run_directory.glob("store/train-*/checkpoint-*.h5")))
        assert job.wait_for_exit() == (0, 1), job.read_log()
    log = job.read_log()
    for expected in ("2 ranks", "Simulated GPU", "requeueing", "resuming from step", "BLEU"):
        assert expected in log
    assert "instead of NCCL" not in log
    assert (run_directory / "model.h5").exists()
