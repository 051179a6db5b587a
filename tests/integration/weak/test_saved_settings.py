"""Persisted settings never apply silently to other data, and are never lost."""

import csv
import json
import os
import shutil
import signal

import pytest

from weak.run_helpers import HIKES, get_single_error, get_stage_directory, read_strings

pytest_plugins = ["weak.fixtures"]

TEST_FILE = HIKES / "test.csv"
FOX = "mr\ttext\nname[Fox]\tFox is near.\n"
OWL = "mr\ttext\nname[Owl]\tOwl is far.\n"


@pytest.fixture
def augment(wsdist, tmp_path):
    """Runs the first two stages, and returns the run's labeled texts."""

    def run(*flags, directory=tmp_path):
        wsdist("augment", "--weak_count=5", *flags, cwd=directory)
        return read_strings(
            get_stage_directory(directory / "run", "data") / "result.h5", "labeled/texts"
        )

    (tmp_path / "fox.tsv").write_text(FOX)
    (tmp_path / "owl.tsv").write_text(OWL)
    return run


def read_explicit_settings(run_directory) -> dict:
    return json.loads((run_directory / "run.json").read_text())["settings"]["chosen"]


def write_two_text_columns(file, name="Fox"):
    with file.open("w", newline="") as stream:
        rows = [(f"name[{name} {i}]", f"{name} {i} one.", f"{name} {i} two.") for i in range(2)]
        csv.writer(stream).writerows([("mr", f"first {name}", f"second {name}"), *rows])


def test_a_signal_before_the_first_stage_keeps_the_flags(wsdist, augment):
    def queue_stop_signal():
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
        os.kill(os.getpid(), signal.SIGUSR1)

    for file, text in [("fox.tsv", "Fox is near."), ("owl.tsv", "Owl is far.")]:
        wsdist("run", f"--labeled={file}", preexec_fn=queue_stop_signal, code=75)
        assert augment() == [text]


@pytest.mark.parametrize("has_earlier_run", [False, True])
def test_a_mistyped_annotator_keeps_the_other_flags(wsdist, augment, tmp_path, has_earlier_run):
    if has_earlier_run:
        augment("--labeled=owl.tsv")
    wsdist("run", "--labeled=fox.tsv", "--annotator=./typo", env={"HF_HUB_OFFLINE": 1}, code=2)
    assert augment() == ["Fox is near."]
    assert "annotator" not in read_explicit_settings(tmp_path / "run")


def test_a_new_run_does_not_fall_back_to_the_example(wsdist, augment, tmp_path):
    wsdist("run", "--labeled=later.tsv", code=2)
    assert "later.tsv" in get_single_error(wsdist("run", code=2))
    wsdist("run", "--labeled=fox.tsv", "--dev=typo.tsv", code=2)
    assert augment("--labeled=fox.tsv") == ["Fox is near."]


def test_other_labeled_data_drops_the_settings_of_the_previous(wsdist, augment, tmp_path):
    files = [f"--{name}={TEST_FILE}" for name in ("unlabeled", "dev", "test")]
    augment(f"--labeled={HIKES / 'labeled.csv'}", *files, "--labeled_count=3", "--seed=4")
    before = read_explicit_settings(tmp_path / "run")
    assert len(augment(f"--labeled={HIKES / 'labeled.csv'}", "--labeled=fox.tsv")) == 4
    assert read_explicit_settings(tmp_path / "run").keys() == before.keys()

    log = wsdist("augment", "--labeled=owl.tsv").stderr
    assert "drops --labeled_count, --unlabeled, --dev, --test" in log
    after = read_explicit_settings(tmp_path / "run")
    assert after.keys() == {"labeled", "more_labeled", "seed", "weak_count"}


def test_forgetting_labeled_forgets_every_file(augment):
    augment("--labeled=fox.tsv", "--labeled=owl.tsv", f"--test={TEST_FILE}")
    assert len(augment("--forget=labeled")) == 50


def test_a_column_flag_belongs_to_its_file(augment, tmp_path):
    write_two_text_columns(tmp_path / "fox.csv")
    texts = ["Fox 0 two.", "Fox 1 two."]
    assert augment("--labeled=fox.csv", "--text_column=3") == texts
    (tmp_path / "review.csv").write_text("mr,text,why chosen\nname[Owl],Owl is far.,It is new.\n")
    for flags in ([], ["--text_column=3"], ["--text_column=second Fox"]):
        files = ["--labeled=fox.csv", "--labeled=review.csv"]
        assert augment(*files, *flags) == [*texts, "Owl is far."]
    assert augment("--labeled=owl.tsv") == ["Owl is far."]


def test_files_of_one_command_can_have_different_columns(wsdist, augment, tmp_path):
    write_two_text_columns(tmp_path / "fox.csv")
    write_two_text_columns(tmp_path / "owl.csv", "Owl")
    texts = ["Fox 0 two.", "Fox 1 two.", "Owl 0 one.", "Owl 1 one."]
    flags = ["--labeled=fox.csv", "--text_column=3", "--labeled=owl.csv", "--text_column=2"]
    assert augment(*flags) == augment() == texts
    files = ["--labeled=fox.csv", "--labeled=owl.csv"]
    assert augment(*files, "--text_column=first Owl") == texts
    assert "typo" in get_single_error(wsdist("augment", *files, "--text_column=typo", code=2))


def test_a_copied_project_reads_its_own_inputs(augment, tmp_path):
    original = tmp_path / "original"
    original.mkdir()
    (original / "pairs.tsv").write_text(FOX)
    augment("--labeled=pairs.tsv", "--dev=../owl.tsv", directory=original)
    copy = shutil.copytree(original, tmp_path / "nested/copy")
    (copy / "pairs.tsv").write_text(OWL)
    assert augment(directory=copy) == ["Owl is far."]
    assert read_explicit_settings(copy / "run")["dev"] == str(tmp_path / "owl.tsv")
    assert augment(directory=original) == ["Fox is near."]


def test_an_edit_is_not_ignored_because_another_file_was_deleted(wsdist, augment, tmp_path):
    (tmp_path / "third.tsv").write_text(FOX.replace("Fox", "Elk"))
    augment("--labeled=fox.tsv", "--labeled=owl.tsv", "--labeled=third.tsv")
    (tmp_path / "owl.tsv").unlink()
    assert len(augment()) == 3
    (tmp_path / "third.tsv").write_text(FOX.replace("Fox", "Yak"))
    assert "owl.tsv no longer exists" in get_single_error(wsdist("augment", code=2))


def test_the_same_command_continues_after_its_inputs_are_deleted(
    wsdist, small_run_flags, annotator, tmp_path
):
    inputs = shutil.copytree(HIKES, tmp_path / "inputs")
    shutil.copytree(annotator, inputs / "gpt2")
    flags = [flag for flag in small_run_flags if "labeled=" not in flag]
    flags += ["--labeled=inputs/labeled.csv", "--test=inputs/test.csv", "--annotator=inputs/gpt2"]
    scores = wsdist("run", *flags).stdout
    shutil.rmtree(inputs)
    assert wsdist("run", *flags, env={"HF_HUB_OFFLINE": 1}).stdout == scores

    rejected = wsdist("run", "--steps=7", code=2)
    assert "--forget test" in get_single_error(rejected)
    assert "/7 steps" not in rejected.stderr
    assert wsdist("run").stdout == scores


def test_an_edited_example_is_used_and_not_overwritten(augment, tmp_path):
    augment()
    (tmp_path / "run/example/labeled.csv").write_text(FOX)
    assert augment() == ["Fox is near."]


@pytest.mark.parametrize("flag", ["--labeled=../fox.tsv", "--seed=1"])
def test_a_working_directory_that_is_not_utf8(wsdist, tmp_path, flag):
    directory = tmp_path / os.fsdecode(b"caf\xe9")
    directory.mkdir()
    assert "UTF-8" in get_single_error(wsdist("augment", flag, cwd=directory, code=2))
