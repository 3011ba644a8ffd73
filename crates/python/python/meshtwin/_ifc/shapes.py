"""Triangulates the elements that a building shows. Lengths are in metres, with Z up."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import ifcopenshell.geom
import numpy as np
from numpy.typing import NDArray

from .reading import DAMAGE, error_log

Array = NDArray[Any]

# Volumes of air, and aids for drawing and analysis. Openings are still cut out of their walls.
_NOT_DRAWN = (
    "IfcAnnotation",
    "IfcExternalSpatialElement",
    "IfcFeatureElementSubtraction",
    "IfcGrid",
    "IfcPort",
    "IfcPositioningElement",
    "IfcSpace",
    "IfcSpatialZone",
    "IfcStructuralActivity",
    "IfcStructuralItem",
    "IfcVirtualElement",
)
_NOT_BODIES = ("annotation", "axis", "box", "clearance", "cog", "footprint", "lighting", "profile")
_GEOMETRY = (
    "IfcProductRepresentation",
    "IfcProfileDef",
    "IfcRepresentationItem",
    "IfcRepresentationMap",
)
_NOT_SURFACES = re.compile("curve|point|annotation|boundingbox|geometricset", re.IGNORECASE)
# At this distance from its origin, a float32 still resolves a hundredth of a millimetre.
_FURTHEST_VERTEX = 100.0


class Material(NamedTuple):
    name: str
    colour: tuple[float, float, float]
    """In sRGB."""
    alpha: float


@dataclass(eq=False)
class Mesh:
    """Geometry that elements of one type may share."""

    positions: Array
    normals: Array
    triangles: list[tuple[Material | None, Array]]
    offset: Array
    """What was taken from the positions to keep them small."""


class Shape(NamedTuple):
    mesh: Mesh
    matrix: Array
    """From the mesh's positions to the file's coordinates."""


class _Found(NamedTuple):
    purpose: str
    """The identifier of its representation, in lower case."""
    geometry: str
    shape: Shape


@dataclass
class Shapes:
    """The result of triangulating, by the number of each element."""

    of_element: dict[int, list[Shape]] = field(default_factory=dict)
    missing: list[int] = field(default_factory=list)
    """Those that have a body, of which nothing could be made."""
    incomplete: list[int] = field(default_factory=list)
    """Those that are drawn, although IfcOpenShell met an error in them."""


def triangulate(ifc: Any, threads: int, on_progress: Callable[[float], None]) -> Shapes:
    products = sorted(filter(_has_body, ifc.by_type("IfcProduct")), key=lambda each: each.id())
    settings = ifcopenshell.geom.settings()
    settings.set("weld-vertices", False)  # Welding would drop the normals.
    settings.set("apply-default-materials", True)
    settings.set("use-material-names", True)
    # The diffuse colour is often the surface's, darkened for a renderer that glTF does not have.
    settings.set("surface-colour", True)

    log = error_log()
    meshes: dict[str, Mesh | None] = {}
    found: dict[int, list[_Found]] = {}
    elements: Any = products and ifcopenshell.geom.iterator(
        settings, ifc, threads, include=products, logger=log
    )
    for element in elements:
        # IfcOpenShell gives every representation, even the space that a door swings through.
        geometry, purpose = element.geometry, element.context.lower()
        if purpose in _NOT_BODIES:
            continue
        if geometry.id not in meshes:
            meshes[geometry.id] = _mesh(geometry)
        mesh, matrix = meshes[geometry.id], np.reshape(element.transformation.matrix, (4, 4)).T
        if mesh and np.isfinite(matrix).all() and np.linalg.det(matrix) != 0:
            shape = Shape(mesh, matrix @ translation(mesh.offset))
            found.setdefault(element.id, []).append(_Found(purpose, geometry.id, shape))
        on_progress(len(found) / len(products))

    # The threads finish in any order, and the same file must give the same bytes.
    shapes = Shapes()
    faulty = _faulty_products(ifc, log)
    for number in (product.id() for product in products):
        if number not in found:
            shapes.missing.append(number)
            continue
        shapes.of_element[number] = _body(found[number])
        if number in faulty:
            shapes.incomplete.append(number)
    return shapes


def _faulty_products(ifc: Any, log: Any) -> set[int]:
    """Those that an error names, and those whose bodies use geometry that an error names."""
    texts = {text for entry in log for text in (entry.product, entry.instance)}
    seen = {int(match[1]) for text in texts if (match := re.match(r"#(\d+)=", text))}
    waiting, products = [ifc.by_id(number) for number in seen], set()
    while waiting:
        entity = waiting.pop()
        if entity.is_a("IfcProduct"):
            products.add(entity.id())
        elif any(map(entity.is_a, _GEOMETRY)) or entity.is_a("IfcShapeModel") and _is_body(entity):
            users = [user for user in ifc.get_inverse(entity) if user.id() not in seen]
            seen.update(user.id() for user in users)
            waiting += users
    return products


def _body(found: list[_Found]) -> list[Shape]:
    """The shapes of one purpose. Others, such as a fallback, would draw the element again."""
    found = sorted(found, key=lambda each: (each.purpose != "body", each.purpose, each.geometry))
    return [each.shape for each in found if each.purpose == found[0].purpose]


def translation(offset: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def _has_body(product: Any) -> bool:
    """A damaged representation counts as a body, so that its element gets a warning."""
    if any(map(product.is_a, _NOT_DRAWN)):
        return False
    try:
        if product.Representation is None:
            return False
        representations = product.Representation.Representations
        return not representations or any(map(_is_body, representations))
    except DAMAGE:
        return True


def _is_body(representation: Any) -> bool:
    purpose = (representation.RepresentationIdentifier or "").lower()
    kind = representation.RepresentationType or ""
    return purpose not in _NOT_BODIES and not _NOT_SURFACES.search(kind)


def _mesh(geometry: Any) -> Mesh | None:
    positions = np.frombuffer(geometry.verts_buffer, np.float64).reshape(-1, 3)
    corners = np.frombuffer(geometry.faces_buffer, np.int32).reshape(-1, 3)
    if len(corners) == 0 or not np.isfinite(positions).all():
        return None
    centre = (positions.min(axis=0) + positions.max(axis=0)) / 2
    offset = centre.round() if np.abs(centre).max() > _FURTHEST_VERTEX else np.zeros(3)

    # IfcOpenShell may list one style many times. A face without a style has -1, and so the last.
    materials = [*map(_material, geometry.materials), None]
    numbers = {material: number for number, material in enumerate(materials)}
    styles = np.frombuffer(geometry.material_ids_buffer, np.int32)
    of_face = np.array([numbers[material] for material in materials])[styles]
    triangles = [(materials[number], corners[of_face == number]) for number in np.unique(of_face)]
    normals = np.frombuffer(geometry.normals_buffer, np.float64).reshape(-1, 3)
    return Mesh((positions - offset).astype("<f4"), _unit(normals), triangles, offset)


def _unit(normals: Array) -> Array:
    """A face without area has no normal, and glTF demands one of length 1."""
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    upwards = np.tile([0.0, 0.0, 1.0], (len(normals), 1))
    units: Array = np.divide(normals, lengths, out=upwards, where=lengths > 0)
    return units.astype("<f4")


def _material(style: Any) -> Material:
    def share(value: float, default: float) -> float:
        return default if math.isnan(value) else min(max(value, 0.0), 1.0)

    colour = style.get_color()
    red, green, blue = (share(value, 1) for value in (colour.r(), colour.g(), colour.b()))
    return Material(style.name, (red, green, blue), 1 - share(style.transparency, 0))
