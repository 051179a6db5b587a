"""Checks that no two files define a type or an inline variable with the same qualified name.

That violates the one-definition rule, which neither the compiler nor the linker diagnoses. The
check reads the text, and relies on clang-format to start namespace-scope lines in column 1.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

NAMESPACE = re.compile(r"namespace ?([\w:]*) \{$")
DEFINITIONS = (
    re.compile(r"(?:struct|class|union|enum(?: class)?) (?:alignas\(\w+\) )?(\w+(?:::\w+)*) [{:f]"),
    re.compile(r"inline [^(={]*?(\w+)(?: =|\{)"),
)


def find_definitions(file: Path) -> Iterator[tuple[int, str]]:
    """Yields the line number and qualified name of each definition with external linkage."""
    namespaces: list[str] = []
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if opening := NAMESPACE.match(line):
            namespaces.append(opening[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif all(namespaces):
            matches = filter(None, (pattern.match(line) for pattern in DEFINITIONS))
            yield from ((number, "::".join([*namespaces, match[1]])) for match in matches)


def find_duplicates(files: Iterable[Path]) -> Iterator[str]:
    first_locations: dict[str, tuple[Path, int]] = {}
    for file in files:
        for number, name in find_definitions(file):
            first_file, first_number = first_locations.setdefault(name, (file, number))
            if first_file != file:
                yield f"{file}:{number}: {name} is also defined at {first_file}:{first_number}"


if __name__ == "__main__":
    sys.exit("\n".join(find_duplicates(map(Path, sys.argv[1:]))) or 0)
