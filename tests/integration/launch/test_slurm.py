"""The job files under a real Slurm, with the real pipeline."""

import json

import pytest
from one_node_slurm import Job, start_slurm
from small_run import SMALL_RUN_FLAGS, has_training_checkpoint, read_model_weights

from conftest import BIN, ROOT

E2E_FULL = ROOT / "slurm/e2e_full.sbatch"
WEATHER_FULL = ROOT / "slurm/weather_full.sbatch"
OWN_DATA = ROOT / "slurm/own_data.sbatch"


@pytest.fixture(scope="module")
def slurm():
    with start_slurm() as cluster:
        yield cluster


def test_signaled_e2e_job_requeues_and_matches_an_uninterrupted_job(
    slurm, public_data, tiny_gpt2, tmp_path
):
    def submit(**overrides):
        options = ["--gpus-per-node=0", "--ntasks-per-node=2", "--cpus-per-task=1"]
        variables = {
            "WSDIST_BIN": BIN,
            "WSDIST_DATA": public_data,
            "WSDIST_ANNOTATOR": tiny_gpt2,
            "WSDIST_LABELED_COUNT": 40,
            "WSDIST_WEAK_COUNT": 64,
            "WSDIST_DEV": "",
        }
        return Job(slurm, tmp_path, *options, E2E_FULL, *SMALL_RUN_FLAGS, **variables | overrides)

    run_dir = tmp_path / "runs/e2e-40"
    job = submit()
    job.signal_when(lambda: has_training_checkpoint(run_dir))
    assert job.wait_for_exit() == (0, 1), job.read_log()
    for line in ("start 1 of", "with the work saved; requeueing", "start 2 of", "resuming from"):
        assert line in job.read_log()

    uninterrupted = submit(WSDIST_RUN_DIR="uninterrupted")
    assert uninterrupted.wait_for_exit() == (0, 0), uninterrupted.read_log()
    assert read_model_weights(run_dir) == read_model_weights(tmp_path / "uninterrupted")


def test_weather_job_runs_on_the_published_files(slurm, public_data, tiny_gpt2, tmp_path):
    rows = (public_data / "weather/val.tsv").read_text().splitlines(keepends=True)
    short = [row for row in rows if len(row) < 350][:20]
    (tmp_path / "data/weather").mkdir(parents=True)
    for name in ("train", "val", "test"):
        (tmp_path / f"data/weather/{name}.tsv").write_text("".join(short))
    variables = {"WSDIST_BIN": BIN, "WSDIST_ANNOTATOR": tiny_gpt2, "WSDIST_WEAK_COUNT": 16}
    variables |= {"WSDIST_DATA": tmp_path / "data"}
    options = ["--gpus-per-node=0", "--cpus-per-task=1"]
    job = Job(slurm, tmp_path, *options, WEATHER_FULL, *SMALL_RUN_FLAGS, "--steps=10", **variables)
    assert job.wait_for_exit() == (0, 0), job.read_log()
    assert "Tree accuracy" in job.read_log()


def test_empty_variables_clear_the_persisted_dev_and_test_files(slurm, tiny_gpt2, tmp_path):
    def run_job(held_out_file):
        variables = {"WSDIST_BIN": BIN, "WSDIST_ANNOTATOR": tiny_gpt2, "WSDIST_WEAK_COUNT": 16}
        variables |= {"WSDIST_LABELED": ROOT / "examples/hikes/labeled.csv"}
        variables |= {"WSDIST_DEV": held_out_file, "WSDIST_TEST": held_out_file}
        job = Job(
            slurm,
            tmp_path,
            "--gpus-per-node=0",
            OWN_DATA,
            *SMALL_RUN_FLAGS,
            "--steps=10",
            **variables,
        )
        assert job.wait_for_exit() == (0, 0), job.read_log()
        settings = json.loads((run_dir / "run.json").read_bytes())["settings"]["resolved"]
        return settings["dev"], settings["test"], job.read_log()

    run_dir = tmp_path / "runs/labeled.csv"
    test_file = str(ROOT / "examples/hikes/test.csv")
    assert run_job(test_file)[:2] == (test_file, test_file)
    # Without this file, as in version 0.1.0, the job identifies the directory by its run.json.
    (run_dir / "labeled_path.txt").unlink()
    dev, test, output = run_job("")
    assert (dev, test) == ("", "")
    assert "start 1 of runs/labeled.csv on" in output
