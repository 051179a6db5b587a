"""The check on the one-definition rule."""

import subprocess
import sys

import pytest

from conftest import ROOT


def run_check(directory, *sources):
    files = [directory / f"file{index}.h" for index in range(len(sources))]
    for file, (namespace, definition) in zip(files, sources, strict=True):
        opening = f"namespace {namespace} {{".replace("  ", " ")
        file.write_text(f"{opening}\n{definition}\n}}  // namespace {namespace}\n")
    command = [sys.executable, ROOT / "launch/definitions.py", *files]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "definition",
    [
        "class Layout : public Base {",
        "enum class Layout { kRows };",
        "struct alignas(16) Layout {",
        "inline constexpr int Layout = 1;",
    ],
)
def test_duplicate_definition_fails_with_both_lines(tmp_path, definition):
    result = run_check(tmp_path, ("wsdist::nn", "struct Layout {"), ("wsdist::nn", definition))
    assert result.returncode == 1
    assert "file1.h:2: wsdist::nn::Layout is also defined at" in result.stderr
    assert "file0.h:2" in result.stderr


@pytest.mark.parametrize(
    "source",
    [("wsdist::data", "struct Layout {"), ("", "struct Layout {"), ("wsdist::nn", "class Layout;")],
    ids=["other namespace", "unnamed namespace", "declaration"],
)
def test_distinct_entities_pass(tmp_path, source):
    assert run_check(tmp_path, ("wsdist::nn", "struct Layout {"), source).returncode == 0
