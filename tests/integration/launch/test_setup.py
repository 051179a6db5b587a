"""Environments and the default backend, in a copy of the checkout with mocked programs."""

import shutil
import subprocess

import pytest

from conftest import ROOT

# Records its call, and creates an environment in the directory after --prefix.
INSTALLER = 'echo "$*" >> "$HOME/calls"; mkdir -p "$4/conda-meta"'
TOOLS = "awk bash dirname head ln mkdir readlink rm sha256sum sort tail uname"


class Checkout:
    def __init__(self, home):
        self.home, self.root = home, home / "checkout"
        for directory in ("env", "launch"):
            shutil.copytree(ROOT / directory, self.root / directory)
        (home / "bin").mkdir()
        for tool in TOOLS.split():
            (home / "bin" / tool).symlink_to(shutil.which(tool))

    def write_mock(self, name, script):
        (self.home / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (self.home / "bin" / name).chmod(0o755)

    def run_script(self, script, expected_code=0):
        result = subprocess.run(
            ["bash", "-c", script],
            cwd=self.root,
            env={"HOME": str(self.home), "PATH": f"{self.home}/bin"},
            capture_output=True,
            text=True,
        )
        assert result.returncode == expected_code, result.stderr
        return result.stderr

    def ensure_environment(self, expected_code=0):
        return self.run_script(
            "source launch/common.sh; ensure_environment build base cpu", expected_code
        )

    def read_calls(self):
        return [line.split() for line in (self.home / "calls").read_text().splitlines()]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda"])
def test_installs_only_when_the_list_changes(checkout, installer):
    checkout.write_mock(installer, INSTALLER)
    checkout.ensure_environment()
    checkout.ensure_environment()
    with (checkout.root / "env/cpu.yml").open("a") as packages:
        packages.write("  - extra=1  # A comment.\n")
    checkout.ensure_environment()
    assert [call[0] for call in checkout.read_calls()] == ["create", "install"]
    assert checkout.read_calls()[1] == ["install", *checkout.read_calls()[0][1:], "extra=1"]


def test_retries_after_failed_install(checkout):
    checkout.write_mock("conda", f"{INSTALLER}; exit 1")
    assert "cannot install" in checkout.ensure_environment(expected_code=2)
    checkout.write_mock("conda", INSTALLER)
    checkout.ensure_environment()
    assert len(checkout.read_calls()) == 2


def test_moved_checkout_gets_a_new_environment(checkout):
    checkout.write_mock("conda", INSTALLER)
    checkout.ensure_environment()
    checkout.root = checkout.root.rename(checkout.home / "moved")
    checkout.ensure_environment()
    assert [call[0] for call in checkout.read_calls()] == ["create", "create"]


def test_rejects_path_with_space_before_installing(checkout):
    checkout.root = checkout.root.rename(checkout.home / "my checkout")
    assert "no space" in checkout.ensure_environment(expected_code=2)


def test_downloaded_installer_with_wrong_checksum_never_runs(checkout):
    checkout.write_mock(
        "curl", f"until [[ $1 == --output ]]; do shift; done; echo '{INSTALLER}' > $2"
    )
    assert "wrong checksum" in checkout.ensure_environment(expected_code=2)
    assert not (checkout.home / "calls").exists()


@pytest.mark.parametrize(
    ("driver", "capabilities", "flag", "expected_backend", "expected_message"),
    [
        ("580.65.06", "7.5", "", "cuda", ""),
        ("580.65.06", "12.0", "", "cuda", ""),
        ("580.65.06", "6.1 10.0", "", "cuda", ""),
        ("580.65.06", "7.0 7.0", "", "cpu", "compute capability 7.5, and the GPU has 7.0"),
        ("580.65.06", "7.0", "--cuda", "cuda", ""),
        ("570.86.10", "9.0", "", "cpu", "driver 580, and this is 570"),
        (None, None, "", "cpu", ""),
    ],
)
def test_setup_selects_cuda_only_for_a_supported_gpu(
    checkout, driver, capabilities, flag, expected_backend, expected_message
):
    if driver:
        query = f"[[ $1 == *=compute_cap ]] && printf '%s\\n' {capabilities} || echo {driver}"
        checkout.write_mock("nvidia-smi", query)
    with (checkout.root / "launch/common.sh").open("a") as common:
        common.write('prepare_build() { mkdir -p "$root/build/$1"; }\nbuild_targets() { :; }\n')
    message = checkout.run_script(f"launch/setup {flag}")
    assert (checkout.root / "build/current").readlink().name == expected_backend
    assert expected_message in message
    assert bool(message) == bool(expected_message)
