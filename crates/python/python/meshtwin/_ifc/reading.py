"""Opens an IFC file as people save it, and refuses what IfcOpenShell would misread in silence."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

import ifcopenshell

from . import ConversionError

DAMAGE = (AttributeError, IndexError, RuntimeError, TypeError, ValueError)
"""What IfcOpenShell raises for an attribute that is missing, or of the wrong type."""

_START = re.compile(r"\s*(?:/\*[^*]*\*/\s*)*ISO-10303-21")
_END = "END-ISO-10303-21"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# IfcOpenShell knows IFC 4.3 only by the name of its last edition.
_IFC4X3 = re.compile(r"(FILE_SCHEMA\s*\(\s*\(\s*')IFC4X3(?:_TC1|_ADD1)?'", re.IGNORECASE)


def read(data: bytes) -> tuple[Any, list[str]]:
    """The file, and the warnings about it."""
    # Without the extra, an older release may have been installed for something else.
    if not hasattr(ifcopenshell, "logger_or_root"):
        raise ImportError(f"IfcOpenShell {ifcopenshell.version} is too old")
    text = _unzipped(data).decode("utf-8-sig", errors="replace")
    _check_whole(text)
    warnings = []
    if (position := text.find("\N{REPLACEMENT CHARACTER}")) >= 0:
        line = _line_at(text, position)
        warnings.append(
            f"line {line} is not UTF-8, so some letters are replaced; save the file as UTF-8"
        )
    text = _IFC4X3.sub(r"\1IFC4X3_ADD2'", _NOT_ASCII.sub(_escaped, text), count=1)

    log = error_log()
    ifc = ifcopenshell.file.from_string(text)
    faults = [entry.message for entry in log]
    if ifc.good().value() == ifc.good().UNSUPPORTED_SCHEMA:
        schema = ", ".join(ifc.header.file_schema.schema_identifiers)
        raise ConversionError(f"its schema is {schema}; export it as IFC2X3, IFC4 or IFC4X3")
    if not ifc.good():
        raise ConversionError(": ".join(["the file is damaged", *faults[:1]]))
    # An open bracket or quote makes IfcOpenShell take the rest of the file for one record.
    if any(_END in fault for fault in faults):
        line = _line_at(text, _last_record_read(text, ifc))
        raise ConversionError(f"the syntax is broken at line {line}; export the file again")
    if faults:
        more = f", and {len(faults) - 1} more" if len(faults) > 1 else ""
        warnings.append(f"the file is damaged, so something may be missing: {faults[0]}{more}")
    return ifc, warnings


def error_log() -> Any:
    """IfcOpenShell's logger, emptied. Iterating over it gives the errors from now on."""
    log: Any = ifcopenshell.logger_or_root(None)
    log.clear()
    log.output_format(log.FMT_INMEMORY)
    log.verbosity(log.LOG_ERROR)
    return log


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _last_record_read(text: str, ifc: Any) -> int:
    numbers = set(ifc.entity_names())
    records = re.finditer(r"#(\d+)\s*=", text)
    return max((record.start() for record in records if int(record[1]) in numbers), default=0)


def _unzipped(data: bytes) -> bytes:
    if not data.startswith(b"PK"):
        return data
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # macOS adds a hidden namesake of each file.
            names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
            names = [name for name in names if name.lower().endswith(".ifc")]
            if len(names) != 1:
                raise ConversionError(f"the archive must hold one .ifc file, not {len(names)}")
            return archive.read(names[0])
    except zipfile.BadZipFile as error:
        raise ConversionError(f"the archive is damaged: {error}") from error


def _check_whole(text: str) -> None:
    if not text.strip():
        raise ConversionError("the file is empty; export or download it again")
    if text.startswith("version https://git-lfs"):
        raise ConversionError("this is a Git LFS pointer; run `git lfs pull` to fetch the model")
    if not _START.match(text):
        raise ConversionError("this is not IFC in UTF-8 or ASCII, which starts with ISO-10303-21")
    if text.rfind(_END) < 0:
        raise ConversionError(
            f"the file is cut short, since {_END} is missing; export or download it again"
        )


def _escaped(character: re.Match[str]) -> str:
    """IfcOpenShell drops every character outside ASCII that is not escaped."""
    code = ord(character[0])
    return f"\\X2\\{code:04X}\\X0\\" if code <= 0xFFFF else f"\\X4\\{code:08X}\\X0\\"
