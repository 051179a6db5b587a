"""`wsdist check`."""

import csv
import gzip
import json
from collections import Counter

import pytest

PAIRS = 'mr,text\n"name[Café], dogs[yes]",One.\n"name[Café], dogs[yes]",Two.\nname[Tor],Three.\n'


def test_reports_pairs_mrs_and_values(wsdist, tmp_path):
    (tmp_path / "pairs.csv.gz").write_bytes(gzip.compress(PAIRS.encode()))
    result = wsdist("check", "pairs.csv.gz", "--json")
    assert result.stderr == ""
    assert json.loads(result.stdout) == {
        "format": "CSV with a header, MRs in column 1, texts in column 2",
        "rows": 3,
        "pairs": 3,
        "mrs": 2,
        "slots": {"name": {"Café": 2, "Tor": 1}, "dogs": {"yes": 2}},
        "types": {"name": "categorical", "dogs": "boolean"},
        "bad_rows": [],
        "warnings": [],
    }
    lines = [line.split() for line in wsdist("check", "pairs.csv.gz").stdout.splitlines()]
    assert ["pairs", "3"] in lines
    assert ["name", "categorical", "3", "2", '"Café"', '"Tor"'] in lines


def test_lists_every_bad_row_and_still_reports_the_rest(wsdist, tmp_path):
    (tmp_path / "pairs.csv").write_text(PAIRS + "name[Tor],\n" + "name[Tor,Four.\n" * 20)
    result = wsdist("check", "--json", "pairs.csv", code=2)
    report = json.loads(result.stdout)
    assert report["pairs"] == 3
    assert [row["line"] for row in report["bad_rows"]] == list(range(5, 26))
    errors = result.stderr.splitlines()
    assert len(errors) == 21
    assert errors[0] == "error: pairs.csv:5: the text is empty"


def test_fails_if_a_column_of_texts_gave_no_pair(wsdist):
    table = PAIRS.replace("text", "wording")
    result = wsdist("check", "/dev/stdin", "--json", input=table, code=2)
    assert json.loads(result.stdout).items() >= {"rows": 3, "pairs": 0, "mrs": 2}.items()
    assert "has no usable pair: nothing is named text" in result.stderr


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "cannot read data.csv: No such file"),
        (b"", "data.csv holds no rows"),
        (PAIRS.encode("cp1252"), "data.csv:2: this is not UTF-8"),
        (PAIRS.encode("utf-16"), "data.csv:1: this is not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_gives_one_message(wsdist, tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "data.csv").write_bytes(contents)
    result = wsdist("check", "data.csv", code=2)
    assert result.stdout == ""
    [error] = result.stderr.splitlines()
    assert message in error


@pytest.mark.parametrize("name", ["trainset", "devset", "testset", "testset_w_refs"])
def test_reads_e2e_as_the_csv_module_does(wsdist, public_data, name):
    file = public_data / f"e2e/{name}.csv"
    with file.open(newline="", encoding="utf-8") as stream:
        rows = list(csv.reader(stream))[1:]
    report = json.loads(wsdist("check", file, "--json").stdout)
    assert report["pairs"] == sum(len(row) == 2 for row in rows)
    assert report["mrs"] == len({row[0] for row in rows})
    assert Counter(pair for row in rows for pair in row[0].split(", ")) == {
        f"{slot}[{value}]": count
        for slot, values in report["slots"].items()
        for value, count in values.items()
    }


@pytest.mark.parametrize(
    ("name", "pairs", "slot", "value"),
    [
        ("weather/val.tsv", 3078, "__DG_INFORM__/__ARG_LOCATION__/__ARG_CITY__", "São Paulo"),
        ("weather-paper/dev.tsv.gz", 3021, "__dg_inform__/__arg_temp__", "__arg_temp__"),
        ("fewshotwoz/attraction/test.txt", 340, "request/area", "?"),
        ("fewshotwoz/restaurant/train.json", 50, "?select/near", "dont_care"),
        (
            "fewshotwoz/laptop/test.txt",
            1379,
            "recommend/design",
            "matt & glossy crossline pattern , black keyboard",
        ),
        ("rnnlg/hotel/train.json", 3223, "?request/near", ""),
    ],
)
def test_reads_trees_and_acts_as_published(wsdist, public_data, name, pairs, slot, value):
    report = json.loads(wsdist("check", public_data / name, "--json").stdout)
    assert report["pairs"] == pairs
    assert value in report["slots"][slot]


def test_both_forms_of_fewshotwoz_hold_the_same_values(wsdist, public_data):
    text, array = (
        json.loads(wsdist("check", public_data / f"fewshotwoz/attraction/{name}", "--json").stdout)
        for name in ("test.txt", "test.json")
    )
    assert text["slots"] == array["slots"]


def test_warns_of_uncovered_slots_and_leaks_and_checks_every_file(wsdist, tmp_path):
    (tmp_path / "pairs.csv").write_text(PAIRS)
    (tmp_path / "mrs.csv").write_text("Name,View\nTor,sea\nBen,hills,far\n" + "Ben,\n" * 3)
    (tmp_path / "test.tsv").write_text("name[Tor]\tThree.\nname[Ben]\tFour.\n")
    command = ("check", "pairs.csv", "--unlabeled", "mrs.csv", "--test", "test.tsv", "--json")
    assert "error: mrs.csv:3: 3 cells" in wsdist(*command, code=2).stderr
    skipped, uncovered, leaked = json.loads(wsdist(*command, "--skip_bad_rows").stdout)["warnings"]
    assert skipped.startswith("mrs.csv:3: ")
    assert uncovered.endswith('"view" (1 use)')
    assert leaked.startswith("1 of the 2 pairs in test.tsv")


def test_warns_of_a_value_with_two_spellings(wsdist):
    result = wsdist("check", "/dev/stdin", input="route,dogs\nloop,no\nloop,?\nLoop.,\n")
    assert 'route has both "loop" and "Loop.", which are two values\n' in result.stderr
    assert not wsdist("check", "/dev/stdin", input="route,text\nloop,A loop\nLoop,A ring\n").stderr
