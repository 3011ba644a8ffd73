"""Builds the tree of a file: its project, sites, buildings, storeys, spaces and elements."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from ifcopenshell.util.element import get_parent

from . import ConversionError
from .extras import Extras, Json, identity
from .gltf import ROOT, Gltf
from .reading import DAMAGE
from .shapes import Array, Shape, translation, triangulate

# A model within this many metres of its origin is left there.
_NEAR = 500.0
# A far one is measured from a round point, which a revision seldom moves.
_ANCHOR_STEP = 100.0
# Past this many, a warning gives elements by their numbers alone.
_FULLY_NAMED = 10
# The share of the time that triangulating takes, for progress.
_SHAPES_SHARE = 0.9


class Settings(NamedTuple):
    threads: int
    properties: bool
    names: bool
    """Whether warnings may give the names of elements."""


class Node(NamedTuple):
    number: int
    matrix: Array
    """From the node to the file's coordinates."""


class Scene:
    """An IFC file as glTF, with a node for each element."""

    def __init__(self, ifc: Any, settings: Settings, on_progress: Callable[[float], None]) -> None:
        self.ifc, self.settings = ifc, settings
        shapes = triangulate(ifc, settings.threads, lambda done: on_progress(_SHAPES_SHARE * done))
        self.shapes = shapes.of_element
        self.warnings: list[str] = []
        self._warn(shapes.missing, "could not be converted")
        if not self.shapes:
            raise ConversionError("; ".join(["no element has a 3D shape", *self.warnings]))
        self._warn(shapes.incomplete, "met an error in converting, and may be incomplete")

        places = [
            (matrix @ [*mesh.positions[0], 1])[:3] for (mesh, matrix), *_ in self.shapes.values()
        ]
        # A stray element does not move the median.
        self.centre: Array = np.median(places, axis=0)
        self.anchor = anchor_near(self.centre)
        """The point that the nodes are placed from, so that their numbers stay small."""

        self.gltf = Gltf()
        self.extras = Extras(settings.properties)
        self.root = Node(ROOT, translation(self.anchor))
        self.nodes: dict[int, Node] = {}
        self.without_properties: list[int] = []
        # A room has no shape here, but an app may want its name and its area.
        places_in_tree = (place.id() for place in ifc.by_type("IfcSpatialStructureElement"))
        numbers = sorted({*self.shapes, *places_in_tree})
        for count, number in enumerate(numbers, 1):
            self._add_with_ancestors(ifc.by_id(number))
            on_progress(_SHAPES_SHARE + (1 - _SHAPES_SHARE) * count / len(numbers))
        self._warn(self.without_properties, "had damaged properties, which are left out")

    def _add_with_ancestors(self, entity: Any) -> None:
        # In a damaged file, an element may be its own ancestor.
        line: dict[int, Any] = {}
        while entity is not None and entity.id() not in self.nodes and entity.id() not in line:
            line[entity.id()] = entity
            entity = _parent(entity)
        parent = self.root if entity is None else self.nodes.get(entity.id(), self.root)
        for number, member in reversed(line.items()):
            parent = self.nodes[number] = self._add(member, parent)

    def _add(self, entity: Any, parent: Node) -> Node:
        try:
            extras = self.extras.of(entity)
        except DAMAGE:
            extras = identity(entity)
            self.without_properties.append(entity.id())
        labels = {"name": str(entity.Name or entity.is_a()), "extras": extras}
        first, *others = self.shapes.get(entity.id(), [None])
        node = self._add_node(labels, first, parent)
        for shape in others:
            self._add_node({}, shape, node)
        return node

    def _add_node(self, labels: Json, shape: Shape | None, parent: Node) -> Node:
        if shape is None:
            return Node(self.gltf.add_node(parent.number, labels), parent.matrix)
        matrix = np.eye(4)
        # Subtracting first keeps the digits of far coordinates.
        relative = translation(-parent.matrix[:3, 3]) @ shape.matrix
        matrix[:3] = np.linalg.solve(parent.matrix[:3, :3], relative[:3])
        number = self.gltf.add_node(parent.number, labels | self.gltf.drawing(shape.mesh, matrix))
        return Node(number, shape.matrix)

    def _warn(self, numbers: list[int], what: str) -> None:
        def label(position: int, number: int) -> str:
            if position >= _FULLY_NAMED or not self.settings.names:
                return f"#{number}"
            entity = self.ifc.by_id(number)
            name = f' "{entity.Name}"' if entity.Name else ""
            return f"{entity.is_a()}{name} ({entity.GlobalId}, #{number})"

        if numbers:
            subject = "1 element" if len(numbers) == 1 else f"{len(numbers):,} elements"
            labels = ", ".join(label(*each) for each in enumerate(numbers))
            self.warnings.append(f"{subject} {what}: {labels}")


def anchor_near(centre: Array) -> Array:
    """The origin if the centre is near it, and otherwise a round point near the centre."""
    if np.linalg.norm(centre) <= _NEAR:
        return np.zeros(3)
    return (centre / _ANCHOR_STEP).round() * _ANCHOR_STEP


def _parent(entity: Any) -> Any:
    try:
        parent = get_parent(entity)
        # A door that no storey contains belongs to the wall whose opening it fills.
        return get_parent(parent) if parent and parent.is_a("IfcOpeningElement") else parent
    except DAMAGE:
        return None
