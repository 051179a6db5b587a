"""The check on the direction of includes."""

import subprocess
import sys

import pytest

from conftest import ROOT

CHECK = ROOT / "launch/includes.py"


def run_check(source, file, include):
    (source / file).parent.mkdir(parents=True)
    (source / file).write_text(f"#include <vector>\n{include}\n")
    return subprocess.run([sys.executable, CHECK, source], capture_output=True, text=True)


@pytest.mark.parametrize("header", ["nn/layers.h", "store/artifact.h", "base/error.h"])
def test_own_and_lower_layers_pass(tmp_path, header):
    assert run_check(tmp_path, "nn/lstm.cc", f'#include "{header}"').returncode == 0


@pytest.mark.parametrize(
    ("file", "include"),
    [
        ("base/log.cc", '#include "data/mr.h"'),
        ("kernels/cuda_launch.cu", "#  include <nn/layers.h>"),
        ("store/format.h", '#include "dist/world.h"'),
        ("data/mr.h", '#include "../cli/flags.h"'),
    ],
)
def test_upward_and_sideways_includes_fail_with_their_line(tmp_path, file, include):
    result = run_check(tmp_path, file, include)
    assert result.returncode == 1
    assert f"{file}:2:" in result.stderr


def test_new_directory_needs_a_layer(tmp_path):
    result = run_check(tmp_path, "extras/tool.cc", "")
    assert result.returncode == 1
    assert "extras is missing from LAYERS" in result.stderr
