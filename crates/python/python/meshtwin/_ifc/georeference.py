"""Finds where files lie on the globe, and puts those of a tileset into one frame.

All points are in metres, with Z up. A file's map conversion wins over its site's latitude and
longitude, which programs often leave at a default.
"""

import math
import re
from typing import Any, NamedTuple

import numpy as np
import pyproj
from ifcopenshell.util import geolocation, placement, unit

from . import ConversionError
from .extras import Json, values_of_set
from .reading import DAMAGE
from .scene import anchor_near
from .shapes import Array, translation

_EPSG = re.compile(r"EPSG\W*(\d+)", re.IGNORECASE)
# How far outside a projection's area of use a model may lie, in degrees.
_AREA_MARGIN = 3.0
# A map's scale differs from 1 by less than this. A larger factor converts units.
_MOST_DISTORTION = 0.01
# A site whose origin is further than this from its model, in metres, is in map coordinates.
_LARGEST_SITE = 10_000.0
# The length, in metres, over which a direction is measured.
_STRIDE = 100.0


class Origin(NamedTuple):
    """As `--origin`: the place of a point, and the heading of the file's +Y."""

    longitude: float
    latitude: float
    height: float
    heading: float


class Map(NamedTuple):
    """How a file lies on a projected map."""

    crs: Any
    from_file: Array
    """To eastings, northings and height, all in metres."""


class Georeference(NamedTuple):
    anchor: Array
    """A point of the file near its model."""
    origin: Origin
    """The place of that point."""
    map: Map | None = None


class Site:
    """The frame that the files of one tileset share: that of the first which is placed best."""

    def __init__(self, may_move_origin: bool) -> None:
        self.may_move_origin = may_move_origin
        self.maps: list[Map | None] = []
        self.reference: Georeference | None = None

    def add(self, found: Georeference | None, warnings: list[str]) -> None:
        self.maps.append(found.map if found else None)
        if found is None:
            return
        if self.reference is None or found.map and not self.reference.map:
            self.reference = found
            if not self.origin():
                warnings.append(
                    "its georeference is not used, since it lies far from its origin and the glTF "
                    "inputs cannot be moved with it; tile it without them"
                )
        elif found.map and self.reference.map and found.map.crs != self.reference.map.crs:
            raise ConversionError(
                f"it is on the map {found.map.crs.name}, and an earlier input on "
                f"{self.reference.map.crs.name}; tile them apart"
            )

    def origin(self) -> Origin | None:
        if self.reference is None or self.reference.anchor.any() and not self.may_move_origin:
            return None
        longitude, latitude, height, heading = self.reference.origin
        # Nine decimals of a degree are a tenth of a millimetre.
        rounded = round(longitude, 9), round(latitude, 9), round(height, 4), round(heading, 6)
        return Origin(*(value + 0.0 for value in rounded))

    def transform(self, index: int) -> Array:
        """From a file's coordinates to the site's. One without a map is in the reference's."""
        if self.reference is None:
            return np.eye(4)
        own, shared = self.maps[index], self.reference.map
        to_site = translation(-self.reference.anchor) if self.origin() else np.eye(4)
        if own and shared and not np.array_equal(own.from_file, shared.from_file):
            to_site = to_site @ np.linalg.solve(shared.from_file, own.from_file)
        return to_site


def georeference(ifc: Any, centre: Array, warnings: list[str]) -> Georeference | None:
    """Where the model around `centre` lies, if the file says so."""
    for source, find in [("map conversion", _by_map), ("site's position", _by_site)]:
        try:
            if found := find(ifc, centre):
                return found
        except ConversionError as error:
            warnings.append(f"its {source} is not used, since {error}")
        except DAMAGE:
            warnings.append(f"its {source} is not used, since it is damaged")
    return None


def _map_conversion(ifc: Any) -> tuple[Json, Json]:
    """The attributes of the conversion and of its projection. Each is empty if it is missing."""
    if ifc.schema == "IFC2X3":
        # Property sets stand in for them, on the project or the site and in any letter case.
        sets = {(each.Name or "").lower(): each for each in ifc.by_type("IfcPropertySet")}
        found = (sets.get(name) for name in ["epset_mapconversion", "epset_projectedcrs"])
        conversion, projection = (values_of_set(each) if each else {} for each in found)
        return conversion, projection
    for operation in ifc.by_type("IfcMapConversion"):
        return operation.get_info(), operation.TargetCRS.get_info()
    return {}, {}


def _by_map(ifc: Any, centre: Array) -> Georeference | None:
    conversion, description = _map_conversion(ifc)
    if not conversion:
        return None
    crs = _projection(description.get("Name") or "")
    to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    crs_unit, file_unit = crs.axis_info[0].unit_conversion_factor, unit.calculate_unit_scale(ifc)
    anchor = anchor_near(centre)

    def in_degrees(metres: Array) -> tuple[float, float]:
        longitude, latitude = to_degrees.transform(*metres[:2] / crs_unit)
        return longitude, latitude

    # Programs disagree on the unit of the eastings, so the first that lands on the map is taken.
    # None does if the file's own coordinates hold most of the distance.
    units = [*filter(None, [_metres(description.get("MapUnit")), crs_unit, file_unit])]
    offset = _offset(conversion)
    fitting = (each for each in units if _is_within(crs.area_of_use, *in_degrees(offset * each)))
    from_file = _to_map(ifc, conversion, next(fitting, units[0]), file_unit)

    here, ahead = (from_file @ [*point, 1] for point in (anchor, anchor + [0, _STRIDE, 0]))
    if not _is_within(crs.area_of_use, *in_degrees(here)):
        raise ConversionError(f"it puts the model outside the area of {crs.name}")
    # Measuring the heading on the globe allows for the angle between grid and true north.
    heading, *_ = pyproj.Geod(ellps="WGS84").inv(*in_degrees(here), *in_degrees(ahead))
    origin = Origin(*in_degrees(here), float(here[2]), heading)
    return Georeference(anchor, origin, Map(crs, from_file))


def _projection(name: str) -> Any:
    code = _EPSG.search(name)
    try:
        crs = pyproj.CRS.from_epsg(code[1]) if code else None
    except pyproj.exceptions.CRSError:
        crs = None
    if crs is None or not crs.is_projected:
        raise ConversionError(f'"{name}" is not the EPSG code of a projected map')
    return crs.to_2d()


def _metres(length_unit: Any) -> float | None:
    """The length of a unit. IFC2X3 names it in text, which is left to the projection."""
    if not hasattr(length_unit, "is_a"):
        return None
    factor = 1.0
    while length_unit.is_a("IfcConversionBasedUnit"):
        factor *= length_unit.ConversionFactor.ValueComponent.wrappedValue
        length_unit = length_unit.ConversionFactor.UnitComponent
    return float(factor * unit.get_prefix_multiplier(length_unit.Prefix))


def _offset(conversion: Json) -> Array:
    keys = ["Eastings", "Northings", "OrthogonalHeight"]
    return np.array([conversion.get(key) or 0 for key in keys], float)


def _to_map(ifc: Any, conversion: Json, map_unit: float, file_unit: float) -> Array:
    # The scale should also convert the file's unit to the map's, but often does not.
    stated = conversion.get("Scale") or 1
    scales = (stated * map_unit / file_unit, stated)
    scale = next((each for each in scales if abs(each - 1) < _MOST_DISTORTION), 1.0)
    angle = math.atan2(conversion.get("XAxisOrdinate") or 0, conversion.get("XAxisAbscissa") or 0)
    cosine, sine = scale * math.cos(angle), scale * math.sin(angle)
    matrix = translation(_offset(conversion) * map_unit)
    matrix[:3, :3] = [[cosine, -sine, 0], [sine, cosine, 0], [0, 0, scale]]
    world = geolocation.get_wcs(ifc)
    if world is not None:
        world[:3, 3] *= file_unit
        matrix = matrix @ np.linalg.inv(world)
    return matrix


def _is_within(area: Any, longitude: float, latitude: float) -> bool:
    if not (math.isfinite(longitude) and math.isfinite(latitude)):
        return False
    if area is None:
        return True
    # An area may cross the date line.
    width = area.east - area.west + (360 if area.east < area.west else 0)
    past_west = (longitude - area.west + _AREA_MARGIN) % 360
    is_between = area.south - _AREA_MARGIN <= latitude <= area.north + _AREA_MARGIN
    return bool(is_between and past_west <= width + 2 * _AREA_MARGIN)


def _by_site(ifc: Any, centre: Array) -> Georeference | None:
    for site in ifc.by_type("IfcSite"):
        longitude, latitude = _degrees(site.RefLongitude), _degrees(site.RefLatitude)
        # Programs write zeros when they know no place.
        if longitude or latitude:
            break
    else:
        return None
    if abs(latitude) > 90 or abs(longitude) > 360:
        raise ConversionError(f"no place has the latitude {latitude} and the longitude {longitude}")

    file_unit, anchor = unit.calculate_unit_scale(ifc), anchor_near(centre)
    point = placement.get_local_placement(site.ObjectPlacement)[:3, 3] * file_unit
    if np.linalg.norm(centre[:2] - point[:2]) > _LARGEST_SITE:
        point[:2] = centre[:2]
    # IfcOpenShell gives the angle from +Y to north anticlockwise, which is +Y's from north clockwise.
    heading = geolocation.get_true_north(ifc)
    right, ahead, up = anchor - point
    azimuth = heading + math.degrees(math.atan2(right, ahead))
    longitude, latitude, _ = pyproj.Geod(ellps="WGS84").fwd(
        longitude, latitude, azimuth, math.hypot(right, ahead)
    )
    height = (site.RefElevation or 0) * file_unit + float(up)
    return Georeference(anchor, Origin(longitude, latitude, height, heading))


def _degrees(angle: Any) -> float:
    """From degrees, minutes, seconds and millionths. Some programs sign only the first."""
    parts = angle or ()
    size = sum(abs(part) / per for part, per in zip(parts, (1, 60, 3600, 3600e6), strict=False))
    return float(-size if any(part < 0 for part in parts) else size)
