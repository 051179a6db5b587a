"""Grids of runs, and the systems of the paper that they compare."""

import json
import re

import pytest

from weak.run_helpers import (
    HIKES,
    compute_weight_distance,
    get_single_error,
    get_stage_directory,
    parse_json_lines,
    read_arrays,
)

pytest_plugins = ["weak.fixtures"]
TEST = f"--test={HIKES / 'test.csv'}"


def test_a_grid_shares_stages_and_resumes(wsdist, small_run_flags, tmp_path):
    grid = [
        "experiment",
        *small_run_flags,
        TEST,
        "--systems=full,weight=none",
        "--budgets=10",
        "--seeds=1,2",
    ]
    table = wsdist(*grid, ranks=2).stdout
    assert re.search(r"^\| 10 \| `weight=none` \| 2 \| [\d.]+ ± [\d.]+ \|", table, re.MULTILINE)
    results = parse_json_lines((tmp_path / "run/results.jsonl").read_text())
    assert [(row["system"], row["seed"]) for row in results] == [
        (system, seed) for seed in (1, 2) for system in ("full", "weight=none")
    ]
    counts = {
        stage: len(list(tmp_path.glob(f"run/store/{stage}-*"))) for stage in ("annotate", "train")
    }
    assert counts == {"annotate": 2, "train": 4}
    again = wsdist(*grid)
    assert again.stdout == table
    assert again.stderr.count("evaluate: already done") == 4

    # A flag that is no longer given is not persisted.
    assert wsdist(*grid, "--steps=3").stdout != table
    assert wsdist(*grid).stdout == table


def test_each_system_learns_from_what_the_paper_gives_it(wsdist, small_run_flags, tmp_path):
    (tmp_path / "texts.txt").write_text("Owl Wood is easy.\n\nNo dogs here.\n")
    expected_summaries = {
        "decoupled": r"50 labeled and 0 weak pairs\n",
        "joint": r"50 labeled and 0 weak pairs, 90 unpaired MRs and 0 unpaired texts",
        "joint_aug": r"50 labeled and 0 weak pairs, 90 unpaired MRs and 90 unpaired texts",
        "jug": r"50 labeled and 0 weak pairs, 90 unpaired MRs and 2 unpaired texts",
        "step1": r" 0 labeled and [1-9]\d weak pairs",
        "clean_share=0.1+weak_share=0.1": r" 5 labeled and 1?\d weak pairs",
        "unpaired_share=0.5": r"50 labeled and [1-9]\d weak pairs, 90 unpaired MRs",
    }
    systems = ",".join([*expected_summaries, "annotator"])
    table = wsdist(
        "experiment", *small_run_flags, TEST, "--texts=texts.txt", f"--systems={systems}"
    ).stdout
    assert len(table.splitlines()) == 2 + len(expected_summaries) + 1
    for name, summary in expected_summaries.items():
        assert re.search(summary, (tmp_path / f"run/{name}-all-1/log.txt").read_text()), name
    decoupled = get_stage_directory(tmp_path / "run/decoupled-all-1", "train")
    losses = parse_json_lines((decoupled / "metrics.jsonl").read_text())[-1]
    assert losses["loss/text"] == losses["loss/mr"] == losses["loss/kl"] == 0 < losses["loss/nlg"]
    assert not (tmp_path / "run/annotator-all-1/model.h5").exists()


def test_dual_learning_does_not_depend_on_the_ranks(wsdist, small_run_flags, tmp_path):
    flags = [
        *small_run_flags,
        "--system=joint",
        "--precision=float32",
        "--steps=4",
        "--unpaired_share=0.8",
    ]
    wsdist("train", *flags, "--run_dir=one")
    wsdist("train", *flags, "--run_dir=two", ranks=2)
    wsdist("train", *flags, "--run_dir=none", "--unpaired_share=0")
    one, two, none = (
        read_arrays(tmp_path / name / "model.h5", "weights") for name in ("one", "two", "none")
    )
    assert compute_weight_distance(one, two) < 0.05 * compute_weight_distance(one, none)


def test_the_papers_split_and_its_bleu(wsdist, small_run_flags, tmp_path):
    table = wsdist(
        "experiment", *small_run_flags, "--paper_split", "--weak_share=0", "--pool_by=dogs"
    ).stdout
    assert "Pooled sentence BLEU" in table
    parts = [
        (tmp_path / f"run/split/{name}.jsonl").read_text() for name in ("train", "dev", "test")
    ]
    assert [len(parse_json_lines(part)) for part in parts] == [38, 6, 6]
    assert len({json.dumps(row) for part in parts for row in parse_json_lines(part)}) == 50


def test_two_splits_do_not_share_a_directory(wsdist, small_run_flags, tmp_path):
    flags = [flag for flag in small_run_flags if "labeled=" not in flag]
    flags += ["--paper_split", "--weak_share=0"]
    wsdist("experiment", *flags, f"--labeled={HIKES / 'labeled.csv'}")
    first = (tmp_path / "run/split/train.jsonl").read_text()
    wsdist("experiment", *flags, f"--labeled={HIKES / 'test.csv'}")
    assert (tmp_path / "run/split/train.jsonl").read_text() == first
    assert len(list(tmp_path.glob("run/split*/train.jsonl"))) == 2


def test_heuristics_are_disabled_by_system(wsdist, small_run_flags, tmp_path):
    names = ["full", "disable=ngram_prior", "disable=masking+disable=ngram_prior"]
    wsdist("experiment", *small_run_flags, TEST, "--weak_share=0", f"--systems={','.join(names)}")
    full, no_prior, no_masking = (
        read_arrays(tmp_path / f"run/{name}-all-1/model.h5", "/") for name in names
    )
    assert ["phrasebook/phrases" in model for model in (full, no_prior, no_masking)] == [
        True,
        False,
        False,
    ]
    weight_names = [name for name in full if name.startswith("weights/")]
    assert all((full[name] == no_prior[name]).all() for name in weight_names)
    assert any((full[name] != no_masking[name]).any() for name in weight_names)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--systems=jiont", "did you mean joint"),
        ("--systems=colour=red", "not a setting"),
        ("--systems=weak_share=2", "from 0 to 1"),
        ("--budgets=10,many", '"many"'),
        ("--systems=full,jug", "--texts"),
        ("--systems=disable=masks", "not a heuristic"),
        ("--budgets=10,51", "only 50 pairs"),
    ],
)
def test_a_bad_grid_is_rejected_before_any_run(wsdist, small_run_flags, tmp_path, flag, cause):
    assert cause in get_single_error(wsdist("experiment", *small_run_flags, flag, code=2))
    assert not list(tmp_path.glob("run/store/*"))
