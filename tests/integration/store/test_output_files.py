"""No command replaces a file that it did not write, unless --overwrite is set."""

import os

import pytest

from weak.run_helpers import get_single_error

pytest_plugins = ["weak.fixtures"]


@pytest.mark.parametrize("command", ["export", "report", "review"])
def test_foreign_output_is_kept(wsdist, run_directory, tmp_path, command):
    output = tmp_path / "output.html"
    wsdist(command, "--output", output)
    original = output.read_bytes()
    wsdist(command, "--output", output)
    output.write_bytes(original + b"edited")
    (tmp_path / "link.html").symlink_to(output)
    os.mkfifo(tmp_path / "fifo.html")
    model = (run_directory / "model.h5").read_bytes()
    for name in ("output.html", "link.html", "fifo.html", "run/model.h5"):
        assert name in get_single_error(wsdist(command, "--output", name, code=2))
    assert output.read_bytes() == original + b"edited"
    assert (tmp_path / "fifo.html").is_fifo()
    assert (run_directory / "model.h5").read_bytes() == model

    wsdist(command, "--output=link.html", "--overwrite")
    assert (tmp_path / "link.html").is_symlink()
    assert output.read_bytes() == original


def test_own_output_is_replaced_when_it_changes(wsdist, run_directory, tmp_path):
    for count in (2, 3):
        wsdist("review", f"--count={count}", "--output=review.csv")
        assert len((tmp_path / "review.csv").read_text().splitlines()) == 1 + count


def test_annotator_directory_is_rewritten_until_it_is_edited(wsdist, run_directory, tmp_path):
    arguments = ["export", "--what=annotator", "--output=annotator"]
    wsdist(*arguments)
    wsdist(*arguments)
    config = tmp_path / "annotator/config.json"
    config.write_text("{}")
    assert "config.json exists" in get_single_error(wsdist(*arguments, code=2))
    assert config.read_text() == "{}"
    wsdist(*arguments, "--overwrite")
    assert "n_layer" in config.read_text()
