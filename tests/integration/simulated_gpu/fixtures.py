"""Points the harness of bench/gpu_check at the programs that are linked to the simulated GPU."""

import json

import pytest

from conftest import BIN, skip_outside_ci
from harness import checks, process
from simulated_gpu.workload import create_workload

SIMULATED_BIN = BIN.parent / "simulated_gpu"


@pytest.fixture(scope="module")
def simulated_bin():
    if not (SIMULATED_BIN / "wsdist-pipeline").exists():
        skip_outside_ci(f"{SIMULATED_BIN} has no programs; run launch/setup --cpu all")
    with pytest.MonkeyPatch.context() as patch:
        for module in (process, checks):
            patch.setattr(module, "BIN", SIMULATED_BIN)
        patch.setattr(process.TIMEOUTS, "per_process", 240)
        yield SIMULATED_BIN


@pytest.fixture(scope="session")
def reference_cache():
    return {}


@pytest.fixture(scope="module")
def reference(simulated_bin, reference_cache, tmp_path_factory):
    """Finished runs on the CPU, which all modules share."""
    if not reference_cache:
        directory = tmp_path_factory.mktemp("cpu_reference")
        reference_cache["reference"] = checks.CpuReference(
            directory, "cuda", 1, create_workload(directory)
        )
    return reference_cache["reference"]


@pytest.fixture
def configure_gpu(monkeypatch):
    """Sets the fields of tests/simulated_gpu/options.h for the programs that the test starts."""
    return lambda **options: monkeypatch.setenv("WSDIST_SIMULATED_GPU", json.dumps(options))
