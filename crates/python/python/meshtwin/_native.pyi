from typing import TypedDict

from . import Model, _Listener
from ._ifc import Converter

VERSION: str

class _Optimized(TypedDict):
    data: bytes
    files: list[tuple[str, bytes]]
    report: str
    html: str | None

def optimize(
    model: str | Model,
    options: str,
    listener: _Listener,
    output: str | None,
    html_title: str | None,
) -> _Optimized: ...
def inspect(model: str | Model, options: str, listener: _Listener) -> str: ...
def verify(before: str | Model, after: str | Model, options: str, listener: _Listener) -> str: ...
def command(arguments: list[str], ifc_converter: Converter | None) -> int: ...

class _Tiled(TypedDict):
    files: list[tuple[str, bytes]]
    report: str

def tile(
    models: list[str | Model], options: str, listener: _Listener, folder: str | None
) -> _Tiled: ...
def verify_tileset(
    models: list[str | Model], tileset: str | Model, options: str, listener: _Listener
) -> str: ...
