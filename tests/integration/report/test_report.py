"""The HTML report, and the metrics that training writes."""

import json
import subprocess
from html.parser import HTMLParser

import pytest

from conftest import ROOT, skip_outside_ci
from weak.run_helpers import (
    HIKES,
    get_single_error,
    get_stage_directory,
    parse_json_lines,
    start_training,
)

pytest_plugins = ["weak.fixtures"]
TEST = f"--test={HIKES / 'test.csv'}"
READ_EVENTS = """
import json, sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator(sys.argv[1]).Reload().Scalars("loss")
print(json.dumps([(event.step, event.value) for event in events]))
"""


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(file.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_a_run_ends_with_a_report_that_needs_no_other_file(wsdist, run_directory):
    scores = json.loads(wsdist("run", TEST, f"--dev={HIKES / 'test.csv'}", "--json").stdout)
    page = Page(run_directory / "report.html")
    expected = {"Annotations", "Best", "Worst", "By slot", "Generated", "Parsed"}
    expected |= {"Student: training loss", "Student: validation loss", f"{scores['bleu']:.2f}"}
    assert expected - set(page.texts) == set()
    assert not page.tags & {"script", "link", "img"}
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert not any(
        "nan" in value or "inf" in value for name, value in page.attributes if name == "d"
    )


def test_rejected_annotations_come_with_a_reason(wsdist, run_directory):
    wsdist("score", "--filter_threshold=1")
    wsdist("report")
    texts = Page(run_directory / "report.html").texts
    assert any(text.startswith("Lacks ") for text in texts[texts.index("Rejected") :])


def test_users_text_stays_text(wsdist, small_run_flags, tmp_path):
    markup = '<b onclick="x">{{ title }} &amp;</b>'
    pairs = [{"mr": {"<i>": f"<u>{i}", "kind": "ab"[i % 2]}, "text": markup} for i in range(12)]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    size_flags = [flag for flag in small_run_flags if "labeled=" not in flag]
    wsdist("run", *size_flags, "--labeled=pairs.jsonl", "--test=pairs.jsonl", "--run_dir=<em>")
    page = Page(tmp_path / "<em>/report.html")
    assert not page.tags & {"b", "u", "em"}
    assert {markup, "<i>", "<em>"} <= set(page.texts)


def test_an_unfinished_run_has_a_report_too(wsdist, small_run_flags, tmp_path):
    assert "there is no run" in get_single_error(wsdist("report", code=2))
    wsdist("teach", *small_run_flags)
    wsdist("report", "--output=early.html")
    texts = Page(tmp_path / "early.html").texts
    assert "Teacher: training loss" in texts
    assert "Annotations" not in texts
    assert ".html" in get_single_error(wsdist("report", "--output=pairs.csv", code=2))


def test_page_with_results_is_not_replaced_by_empty_page(wsdist, run_directory):
    wsdist("report")
    page = (run_directory / "report.html").read_text()
    wsdist("augment", "--labeled_count=10")
    assert "no current results" in wsdist("report").stderr
    assert (run_directory / "report.html").read_text() == page
    wsdist("report", "--overwrite")
    assert "out of date" in Page(run_directory / "report.html").texts


def test_run_keeps_foreign_page_and_succeeds(wsdist, run_directory):
    (run_directory / "report.html").write_text("<p>Notes</p>")
    assert "the report was not written" in wsdist("run").stderr
    assert (run_directory / "report.html").read_text() == "<p>Notes</p>"


def test_experiments_in_one_directory_keep_every_result(wsdist, small_run_flags, tmp_path):
    arguments = ["experiment", *small_run_flags, TEST, "--systems=decoupled", "--threads=1"]
    wsdist(*arguments, "--seeds=1")
    with wsdist.start(*arguments, "--seeds=2") as concurrent:
        wsdist(*arguments, "--seeds=3,1")
        assert concurrent.wait() == 0, concurrent.stderr.read()
    results = parse_json_lines((tmp_path / "run/results.jsonl").read_text())
    assert sorted(result["seed"] for result in results) == [1, 2, 3]


def test_experiment_is_plotted_by_budget_and_by_fraction(wsdist, small_run_flags, tmp_path):
    wsdist(
        "experiment", *small_run_flags, TEST, "--budgets=10,all", "--systems=full,weak_share=0.5"
    )
    texts = Page(tmp_path / "run/report.html").texts
    assert {"Score against budget", "BLEU by fraction of weak pairs", "all"} <= set(texts)


def test_tensorboard_reads_each_step_once_after_a_kill(wsdist, small_run_flags, tmp_path):
    with start_training(wsdist, *small_run_flags, "--steps=400", "--checkpoint_steps=50", saved=2):
        pass
    wsdist("train")
    directory = get_stage_directory(tmp_path / "run", "train")
    lines = parse_json_lines((directory / "metrics.jsonl").read_text())
    steps = [line["step"] for line in lines]
    assert steps == sorted(set(steps))
    assert steps[0] < 50 < steps[-1] == 400
    if not (python := ROOT / ".env/tensorboard/bin/python").exists():
        skip_outside_ci("TensorBoard is not installed; launch/test installs it")
    events = json.loads(subprocess.check_output([python, "-c", READ_EVENTS, directory]))
    assert [step for step, _ in events] == steps
    assert [loss for _, loss in events] == pytest.approx([line["loss"] for line in lines])
