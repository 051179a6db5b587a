"""The pipeline across two hosts, over TCP."""

import signal

from small_run import SMALL_RUN_FLAGS, has_training_checkpoint, read_model_weights
from two_hosts import create_two_hosts

from conftest import ROOT, wait_until

EXAMPLE = ROOT / "examples/hikes"


def test_two_hosts_stop_resume_and_match_two_ranks_on_one_host(wsdist, tiny_gpt2, tmp_path):
    run = ["run", *SMALL_RUN_FLAGS, f"--annotator={tiny_gpt2}", "--weak_count=64", "--device=cpu"]
    # With --dev, every rank ends training with the best weights, which the root rank has saved.
    run += [f"--labeled={EXAMPLE}/labeled.csv", f"--dev={EXAMPLE}/test.csv"]
    with create_two_hosts(tmp_path) as launch_options:
        doctor = wsdist("doctor", "--device=cpu", **launch_options)
        assert "host2" in doctor.stdout

        with wsdist.start(*run, "--run_dir=two_hosts", **launch_options) as process:
            wait_until(
                lambda: (
                    has_training_checkpoint(tmp_path / "two_hosts") or process.poll() is not None
                )
            )
            process.send_signal(signal.SIGUSR1)
            _, errors = process.communicate()
        assert process.returncode == 75, errors
        wsdist(*run, "--run_dir=two_hosts", **launch_options)

    wsdist(*run, "--run_dir=one_host", ranks=2)
    annotations = wsdist("export", "--run_dir=two_hosts").stdout
    assert len(annotations.splitlines()) == 64
    assert annotations == wsdist("export", "--run_dir=one_host").stdout
    assert read_model_weights(tmp_path / "two_hosts") == read_model_weights(tmp_path / "one_host")
