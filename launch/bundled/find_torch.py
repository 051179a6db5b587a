"""Prints the directory of this Python's PyTorch wheel, if its version equals the argument."""

import importlib.util
import runpy
import sys
from pathlib import Path

# Importing torch itself would take seconds.
spec = importlib.util.find_spec("torch")
if spec is None or spec.origin is None:
    sys.exit(f"wsdist: {sys.executable} has no PyTorch")
directory = Path(spec.origin).resolve().parent
version = runpy.run_path(str(directory / "version.py"))["__version__"]
if version != sys.argv[1]:
    sys.exit(f"wsdist: {sys.executable} has PyTorch {version}, and the bundle needs {sys.argv[1]}")
print(directory)
