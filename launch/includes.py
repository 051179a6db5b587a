"""Checks that includes in a source directory point down the layers only."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Highest first. A layer may include its own files and those of lower layers.
LAYERS = [
    {"cli"},
    {"report"},
    {"experiment", "pos"},
    {"weak", "api"},
    {"pipeline"},
    {"train", "infer"},
    {"models", "run"},
    {"decode", "eval"},
    {"nn"},
    {"dist", "store", "hub", "tokenizer"},
    {"data", "kernels"},
    {"base"},
]
DEPTH = {layer: depth for depth, level in enumerate(LAYERS) for layer in level}


def read_includes(file: Path) -> Iterator[tuple[int, str]]:
    """The line number and name of each include."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if match := re.match(r'\s*#\s*include\s*["<]([^">]+)', line):
            yield number, match[1]


def find_layer_violations(source: Path) -> Iterator[str]:
    for file in sorted(source.glob("*/**/*")):
        if file.suffix not in {".cc", ".cu", ".h"}:
            continue
        layer = file.relative_to(source).parts[0]
        if layer not in DEPTH:
            yield f"{file}: {layer} is missing from LAYERS in launch/includes.py"
            continue
        for number, name in read_includes(file):
            used = name.split("/")[0]
            if ".." in name.split("/"):
                yield f"{file}:{number}: name {name} from the source directory, without '..'"
            elif used in DEPTH and used != layer and DEPTH[used] <= DEPTH[layer]:
                yield f"{file}:{number}: {layer} includes {name}, which is not in a lower layer"


if __name__ == "__main__":
    sys.exit("\n".join(find_layer_violations(Path(sys.argv[1]))) or 0)
