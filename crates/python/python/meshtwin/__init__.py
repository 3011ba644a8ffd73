"""A glTF optimizer that stores each repeated shape once and keeps every part's name.

Each function releases the GIL while it works, and stops at Ctrl-C. With the extra `meshtwin[ifc]`,
any model may be an IFC file.
"""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _ifc, _native
from ._errors import DifferentError, Error, ModelError, OptionsError

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from typing_extensions import Unpack

    from ._options import Options, TileOptions

__all__ = [
    "DifferentError",
    "Error",
    "Model",
    "ModelError",
    "OptionsError",
    "Result",
    "Tileset",
    "inspect",
    "optimize",
    "tile",
    "verify",
]
__version__ = _native.VERSION

_LISTENER_OPTIONS = ("threads", "on_progress")
_MOST_THREADS = 1024
_TILESET = "tileset.json"


class Model(NamedTuple):
    """A model in memory, with a name for messages and the files that it refers to."""

    data: bytes
    name: str = "model"
    files: Mapping[str, bytes] = {}
    """By their paths from the model, such as `textures/old brick.png`."""


class Result(NamedTuple):
    """An optimized model."""

    data: bytes
    report: dict[str, Any]
    """The JSON report."""
    files: dict[str, bytes]
    """The buffer and images that go beside a `.gltf`, by name."""
    html: str | None
    """The HTML report, if it was asked for."""

    def __repr__(self) -> str:
        return f"<meshtwin.Result of {self.report['after']['bytes']:,} bytes>"


class Tileset(NamedTuple):
    """Models as 3D Tiles."""

    files: dict[str, bytes]
    """`tileset.json` and the tiles, by their paths. It is empty if they went into a folder."""
    report: dict[str, Any]
    """The JSON report."""

    def __repr__(self) -> str:
        return f"<meshtwin.Tileset of {len(self.report['tiles']):,} tiles>"


Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Model


def optimize(
    model: Source,
    *,
    output: str | None = None,
    html: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Make a smaller model that looks the same. Nothing is written to disk.

    `output` is a name whose ending chooses `.glb` or `.gltf`. Without it, the result is one file
    in the input's container.
    """
    source = _source(model, "model")
    name = source if isinstance(source, str) else source.name
    # A report may be sent on, so its title leaves out the folders.
    title = os.path.basename(name) if html else None
    result = _native.optimize(source, _to_json(options), _listener(options), output, title)
    return Result(
        result["data"], json.loads(result["report"]), dict(result["files"]), result["html"]
    )


def inspect(model: Source, **options: Unpack[Options]) -> dict[str, Any]:
    """Return the report of what optimizing would gain, and why not more."""
    text = _native.inspect(_source(model, "model"), _to_json(options), _listener(options))
    report: dict[str, Any] = json.loads(text)
    return report


def tile(
    models: Source | list[Source],
    *,
    out_dir: str | os.PathLike[str] | None = None,
    **options: Unpack[TileOptions],
) -> Tileset:
    """Cut one model, or a list of them, into a 3D Tiles tileset.

    With `out_dir` it is written there, as the command does. Otherwise its files are returned.
    """
    folder = None if out_dir is None else os.fspath(out_dir)
    result = _native.tile(_sources(models), _to_json(options), _listener(options), folder)
    return Tileset(dict(result["files"]), json.loads(result["report"]))


def verify(
    before: Source | list[Source], after: Source | Tileset, **options: Unpack[TileOptions]
) -> dict[str, Any]:
    """Compare what two models draw, given the options that `after` was made with.

    `after` may also be a `Tileset` or the path of a `tileset.json`, and `before` then a list.
    The result is what `meshtwin verify --json` prints. Its `"same"` is the verdict.
    """
    if isinstance(after, Tileset):
        if _TILESET not in after.files:
            raise OptionsError(
                f"the tileset went into a folder, so give the path of its {_TILESET}"
            )
        after = Model(after.files[_TILESET], _TILESET, after.files)
    result, settings = _source(after, "after"), (_to_json(options), _listener(options))
    name = result if isinstance(result, str) else result.name
    if isinstance(before, list) or name.endswith(_TILESET):
        text = _native.verify_tileset(_sources(before), result, *settings)
    else:
        text = _native.verify(_source(before, "before"), result, *settings)
    comparison: dict[str, Any] = json.loads(text)
    return comparison


class _Listener(NamedTuple):
    threads: int | None
    on_progress: Callable[[str, float], object] | None
    ifc_converter: _ifc.Converter | None


def _listener(options: Options) -> _Listener:
    threads = options.get("threads")
    if threads is not None and threads not in range(1, _MOST_THREADS + 1):
        raise OptionsError(f"threads must be from 1 to {_MOST_THREADS}")
    return _Listener(threads, options.get("on_progress"), _ifc.converter())


def _source(model: Source, role: str) -> str | Model:
    if isinstance(model, (str, os.PathLike)):
        return os.fspath(model)
    if isinstance(model, (bytes, bytearray, memoryview)):
        return Model(bytes(model), role)
    if isinstance(model, Model):
        return model._replace(files=dict(model.files))
    raise TypeError(f"{role}: expected a path, bytes or a Model, not {type(model).__name__}")


def _sources(models: Source | list[Source]) -> list[str | Model]:
    listed = models if isinstance(models, list) else [models]
    return [_source(model, f"input {number}") for number, model in enumerate(listed, 1)]


def _to_json(options: Options) -> str:
    given = {name: value for name, value in options.items() if name not in _LISTENER_OPTIONS}
    return json.dumps({_json_key(name): value for name, value in given.items()}, default=os.fspath)


def _json_key(name: str) -> str:
    # Python cannot spell an argument `for`.
    if name == "viewers":
        return "for"
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)
