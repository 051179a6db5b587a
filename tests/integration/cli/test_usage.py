"""Help, flags, flag files and the dispatch between the programs."""

import re
import shlex
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def run_with_stub_siblings(wsdist, tmp_path):
    """A copy of wsdist whose siblings only print their names and arguments."""
    directory = tmp_path / "bin"
    directory.mkdir()
    wsdist.path = Path(shutil.copy(wsdist.path, directory))
    for name in ("wsdist-model", "wsdist-pipeline"):
        (directory / name).write_text(f"#!/bin/sh\nprintf '%s\\n' {name} \"$@\"\n")
        (directory / name).chmod(0o755)
    return lambda *args, **options: wsdist(*args, **options).stdout.splitlines()


def test_every_command_has_help_with_an_example_that_parses(wsdist, run_with_stub_siblings):
    commands = re.findall(r"^  (\w+) ", wsdist("--help").stdout, re.MULTILINE)
    assert {"run", "generate", "check", "doctor"} <= set(commands)
    for command in commands:
        text = wsdist("help", command).stdout
        assert wsdist(command, "--help").stdout == text
        assert max(map(len, text.splitlines())) <= 100
        example = shlex.split(text.splitlines()[-1].split("wsdist ")[1].split(">")[0])
        assert example[0] == command
        if command not in ("check", "status", "report", "fetch", "pos"):
            assert run_with_stub_siblings(*example)[1] == command


def test_help_shows_only_the_commands_own_flags(wsdist):
    flags = re.findall(r"^  --(\w+)", wsdist("status", "-h").stdout, re.MULTILINE)
    assert flags == ["run_dir", "flagfile"]


def test_version_names_the_libraries(wsdist):
    version_line, libraries = wsdist("--version").stdout.splitlines()
    assert re.fullmatch(r"wsdist \d+\.\d+\.\d+", version_line)
    assert re.match(r"LibTorch \d\S+, oneDNN \d\S+, HDF5 \d\S+, .*MPI", libraries)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("genrate", 'unknown command "genrate"; did you mean generate?'),
        ("help chek", "did you mean check?"),
        ("--seed=1 run", "a command must come before --seed=1"),
        ("run --labelled x", "unknown flag --labelled for run; did you mean --labeled?"),
        ("run --logtostderr", "unknown flag --logtostderr for run; `wsdist help run` lists"),
        ("parse --model m --n_best 3", "parse does not take --n_best"),
        ("evaluate --test t --output o", "does not take --output; did you mean --outputs?"),
        ("run --device cdua", "did you mean cuda?"),
        ("run --steps 0", '--steps takes a whole number from 1, not "0"'),
        ("run --steps 1.5", "--steps takes a whole number"),
        ("run --steps 99999999999999999999", "--steps takes a whole number"),
        ("run --width 100000", "--width takes a whole number from 1 to 4096"),
        ("run --seed -1", "--seed takes a whole number from 0"),
        ("run --filter_threshold nan", "takes a number from 0 to 1"),
        ("run --json=maybe", "takes true or false"),
        ("run --labeled --json", "--labeled needs a value"),
        ("run --labeled=", "--labeled takes a file"),
        ("run pairs.csv", 'run does not take the argument "pairs.csv"'),
        ("run --flagfile absent", "cannot read absent"),
        ("check", "check needs FILE"),
        ("generate", "generate needs --model"),
        ("evaluate --test t", "needs either --model or --outputs"),
        ("evaluate --test t --model m --outputs o", "needs either --model or --outputs"),
        ("status", "there is no run"),
    ],
)
def test_bad_usage_gives_one_message(wsdist, tmp_path, arguments, expected_message):
    result = wsdist(*arguments.split(), code=2)
    [message] = result.stderr.splitlines()
    assert expected_message in message
    assert result.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_flags_are_passed_to_sibling_verbatim_and_in_order(run_with_stub_siblings):
    flag_file = '\ufeff# Sizes\r\n\r\n --steps = 5\r\n--run-dir "my run"\r\n--json\r\n'
    arguments = ("run", "--labeled", "a b;$(c)", "--flagfile=/dev/stdin", "-steps", "7", "--nojson")
    assert run_with_stub_siblings(*arguments, input=flag_file) == [
        "wsdist-pipeline",
        "run",
        "--labeled=a b;$(c)",
        "--steps=5",
        "--run_dir=my run",
        "--json=true",
        "--steps=7",
        "--json=false",
    ]
    assert run_with_stub_siblings("evaluate", "--test=t", "--model=m")[0] == "wsdist-model"


@pytest.mark.parametrize(
    ("contents", "expected_message"),
    [
        ("--seed=2\n--stepz=1\n", "flags:2: unknown flag --stepz for run; did you mean --steps?"),
        ("steps=1\n", "flags:1: expected --name=value"),
        ("--flagfile=flags\n", "include each other"),
    ],
)
def test_invalid_flag_file_is_rejected_with_line_number(
    wsdist, tmp_path, contents, expected_message
):
    (tmp_path / "flags").write_text(contents)
    assert expected_message in wsdist("run", "--flagfile", "flags", code=2).stderr


@pytest.mark.parametrize("arguments", ["run --labeled=caf\udce9.csv", "run --run_dir=\udce9"])
def test_argument_that_is_not_utf8_is_rejected(wsdist, tmp_path, arguments):
    [message] = wsdist(*arguments.split(), code=2).stderr.splitlines()
    assert "is not UTF-8" in message
    assert list(tmp_path.iterdir()) == []


def test_working_directory_that_is_not_utf8_is_rejected(wsdist, tmp_path):
    directory = tmp_path / "caf\udce9"
    directory.mkdir()
    assert "is not UTF-8" in wsdist("run", cwd=directory, code=2).stderr


def test_a_result_that_cannot_be_written_is_a_failure(wsdist):
    with Path("/dev/full").open("w") as full:
        assert "cannot write to standard output" in wsdist("help", stdout=full, code=1).stderr


def test_under_mpirun_a_usage_error_is_shown_once(wsdist):
    assert wsdist("run", "--stepz=1", ranks=3, code=2).stderr.count("unknown flag") == 1


def test_under_mpirun_only_pipeline_commands_run_on_every_rank(
    wsdist, run_with_stub_siblings, tmp_path
):
    (tmp_path / "mrs.txt").write_text("a[1]\n")
    assert wsdist("check", "mrs.txt", ranks=3).stdout == wsdist("check", "mrs.txt").stdout
    assert run_with_stub_siblings("parse", "--model=m", ranks=3).count("parse") == 1
    assert run_with_stub_siblings("annotate", ranks=3).count("annotate") == 3
