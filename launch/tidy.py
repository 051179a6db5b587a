"""Runs clang-tidy on the C++ files of some builds, skipping unchanged files that have passed.

A clean result is cached under a digest of the file, the project's headers that it includes, its
compiler flags, the checks and the package lists. The digest has no paths, so checkouts share it.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from includes import read_includes

ROOT = Path(__file__).resolve().parent.parent
PRELUDE = ROOT / "launch/tidy_prelude.h"
CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wsdist/tidy"


@dataclass
class TranslationUnit:
    file: Path
    command: str

    def get_clang_flags(self) -> list[str]:
        """Omits code generation flags, so that one precompiled header suits every unit."""
        compiler, *words = shlex.split(self.command)
        prefix, target = Path(compiler).parents[1], Path(compiler).name.removesuffix("-g++")
        flags = [f"--target={target}", f"--gcc-toolchain={prefix}"]
        flags += [f"--sysroot={prefix / target}/sysroot", "-w"]  # GCC reports the warnings.
        flags += [f"-isystem{prefix}/include"]
        flags += [word for word in words if word.startswith(("-I", "-D", "-std="))]
        return flags + [f"-isystem{path}" for flag, path in pairwise(words) if flag == "-isystem"]


def list_translation_units(builds: list[Path]) -> list[TranslationUnit]:
    """Each of the project's own .cc files, as the first build that has it compiles it."""
    units_by_file: dict[Path, TranslationUnit] = {}
    for build_directory in builds:
        database = build_directory / "compile_commands.json"
        for entry in json.loads(database.read_text()) if database.exists() else []:
            file = Path(entry["file"])
            if file.suffix == ".cc" and file.exists() and not file.is_relative_to(ROOT / "build"):
                units_by_file.setdefault(file, TranslationUnit(file, entry["command"]))
    return list(units_by_file.values())


def collect_dependencies(file: Path, seen: set[Path]) -> set[Path]:
    """Adds the file and the project's headers that it includes, directly or not."""
    seen.add(file)
    for _, name in read_includes(file):
        for directory in (file.parent, ROOT / "src", ROOT / "tests", ROOT / "bench"):
            if (header := directory / name).is_file() and header not in seen:
                collect_dependencies(header, seen)
    return seen


def get_marker_file(unit: TranslationUnit) -> Path:
    settings = {Path(__file__), ROOT / ".clang-tidy", *ROOT.glob("env/*.yml")}
    digest = hashlib.sha256(unit.command.replace(str(ROOT), "").encode())
    for file in sorted(collect_dependencies(unit.file, set()) | settings):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return CACHE_DIRECTORY / digest.hexdigest()


def precompile_prelude(unit: TranslationUnit, clang: str, output_file: Path) -> None:
    flags = [flag for flag in unit.get_clang_flags() if not flag.startswith("-D")]
    options = ["-DNDEBUG", "-fpch-instantiate-templates", "-x", "c++-header"]
    subprocess.run([clang, *flags, *options, PRELUDE, "-o", output_file], check=True)


def check_unit(unit: TranslationUnit, clang_tidy: str, precompiled_header: Path) -> bool:
    marker = get_marker_file(unit)
    command = [clang_tidy, "--quiet", str(unit.file), "--", *unit.get_clang_flags()]
    command += ["-include-pch", str(precompiled_header)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    elif marker == get_marker_file(unit):  # Otherwise a file changed during the check.
        marker.touch()
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", required=True)
    parser.add_argument("--clang-tidy", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("builds", type=Path, nargs="+")
    arguments = parser.parse_args()

    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    units = list_translation_units(arguments.builds)
    changed = [unit for unit in units if not get_marker_file(unit).exists()]
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(arguments.jobs) as pool:
        header = Path(directory) / "prelude.pch"
        if changed:
            precompile_prelude(changed[0], arguments.clang, header)
        results = list(pool.map(lambda u: check_unit(u, arguments.clang_tidy, header), changed))
    failure_count = results.count(False)
    print(f"clang-tidy: {len(units) - failure_count} of {len(units)} files are clean")
    return 0 if units and failure_count == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
