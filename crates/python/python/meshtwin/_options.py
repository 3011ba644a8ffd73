"""The keyword arguments of every function, for type checkers."""

import os
from collections.abc import Callable, Sequence
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    """Each is the flag of the same name, unless it says otherwise."""

    preset: Literal["share", "instance", "web"]
    codec: Literal["meshopt", "draco"] | None
    viewers: Sequence[Literal["three", "babylon", "cesium", "model-viewer"]]
    """`--for`."""
    drop: Sequence[Literal["unused-attributes", "names", "blend-order", "ifc-properties"]]
    tolerance: float
    max_error: float | None
    simplify: float | str | None
    """A distance in scene units, or a share of the scene such as `"0.1%"`."""
    textures: Literal["keep", "lossless", "high", "medium", "low"] | None
    max_texture_size: int | None
    keep: Sequence[str]
    keep_where: Sequence[str]
    keep_materials: bool
    columns: Sequence[str]
    label_extensions: Sequence[str]
    draw_call_cost: int
    cell_size: float | None
    resource_root: str | os.PathLike[str] | None
    verify: bool
    verify_names: bool
    """`verify --names`."""
    advise: bool
    """Whether the report has `contents`, `download` and `advice`, as that of `inspect` does."""
    detail: Literal["summary", "parts", "pictures"]
    """How much the report holds. `summary` leaves out the list of parts."""
    threads: int | None
    on_progress: Callable[[str, float], object] | None
    """Called on the caller's thread with a stage and the share of it that is done. Raise to cancel."""


class TileOptions(Options, total=False):
    """Those of `tile`, and of `verify` for a tileset. The default preset is `web`."""

    tile_size: int | str
    """Bytes, or text such as `"500kB"`."""
    origin: Sequence[float] | None
    """The longitude, latitude and height of the models' origin, and perhaps their heading."""
    units: Literal["m", "cm", "mm", "ft", "in"] | None
    """The unit of the models' coordinates."""
    up: Literal["y", "z"]
    """The axis that points up in the models."""
