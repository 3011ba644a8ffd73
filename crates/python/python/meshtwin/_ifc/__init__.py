"""Converts IFC to plain glTF with IfcOpenShell, in a process that the native module starts.

`worker` talks to that module. `reading` opens a file, `shapes` triangulates it, `extras` describes
each element, and `scene` builds the tree, which `gltf` writes. `georeference` places a site.
"""

import importlib.util
import sys
from typing import NamedTuple

# The process gets its caller's module path, so that it finds the same packages and no others.
_START = "import sys; sys.path[:] = sys.argv[1:]; from meshtwin._ifc.worker import main; main()"


class Converter(NamedTuple):
    """The command line of the process."""

    program: str
    arguments: list[str]


class ConversionError(Exception):
    """A file cannot be converted. The message does not name the file."""


def converter() -> Converter | None:
    """How to start the process, if IfcOpenShell is installed."""
    if not sys.executable or importlib.util.find_spec("ifcopenshell") is None:
        return None
    return Converter(sys.executable, ["-c", _START, *map(str, sys.path)])
