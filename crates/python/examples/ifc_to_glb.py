"""Converts an IFC file to an optimized GLB that keeps each element's GUID, name, class and storey.

    pip install ifcopenshell
    python ifc_to_glb.py house.ifc house.glb

Each element becomes a node with its name and the extras `{"guid": ..., "class": ...}`, below its
storey, building and site.
"""

import argparse
import json
import math
import os
from array import array
from collections import defaultdict
from pathlib import Path
from typing import Any

import ifcopenshell
import ifcopenshell.geom
import meshtwin
from ifcopenshell.util.element import get_parent

Json = dict[str, Any]

NOT_DRAWN = ["IfcSpace", "IfcOpeningElement"]
BUFFER = "model.bin"
FLOAT, UNSIGNED_INT = 5126, 5125
# IFC has Z up, and glTF has Y.
Z_UP_TO_Y_UP = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1]


class Gltf:
    """A glTF scene under construction."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Json]] = defaultdict(list)
        self.buffer = bytearray()
        self.root = self.add("nodes", {"matrix": Z_UP_TO_Y_UP})
        self.node_of_entity: dict[int, int] = {}
        self.mesh_of_geometry: dict[str, int] = {}
        self.material_of_style: dict[str, int] = {}

    def add(self, kind: str, value: Json) -> int:
        self.lists[kind].append(value)
        return len(self.lists[kind]) - 1

    def add_child(self, parent: int, child: Json) -> int:
        index = self.add("nodes", child)
        self.lists["nodes"][parent].setdefault("children", []).append(index)
        return index

    def node(self, entity: Any) -> int:
        """The node of an entity, which is made along with its ancestors' when it is first needed."""
        if entity is None:
            return self.root
        if entity.id() not in self.node_of_entity:
            extras = {"guid": entity.GlobalId, "class": entity.is_a()}
            node = {"name": entity.Name or entity.is_a(), "extras": extras}
            self.node_of_entity[entity.id()] = self.add_child(self.node(holder_of(entity)), node)
        return self.node_of_entity[entity.id()]

    def mesh(self, geometry: Any) -> int:
        """A mesh with one primitive for each style. Elements of one type may share it."""
        if geometry.id not in self.mesh_of_geometry:
            attributes = {
                "POSITION": self.vectors(geometry.verts),
                "NORMAL": self.vectors(geometry.normals),
            }
            faces, styles = geometry.faces, geometry.materials
            corners_by_style: dict[int, array[int]] = defaultdict(lambda: array("I"))
            for face, style in enumerate(geometry.material_ids):
                corners_by_style[style].extend(faces[3 * face : 3 * face + 3])
            primitives = [
                {"attributes": attributes, "indices": self.indices(corners)}
                | ({"material": self.material(styles[style])} if style >= 0 else {})
                for style, corners in corners_by_style.items()
            ]
            self.mesh_of_geometry[geometry.id] = self.add("meshes", {"primitives": primitives})
        return self.mesh_of_geometry[geometry.id]

    def material(self, style: Any) -> int:
        alpha = 1 if math.isnan(style.transparency) else 1 - style.transparency
        colour = [style.diffuse.r(), style.diffuse.g(), style.diffuse.b(), alpha]
        material = {
            "pbrMetallicRoughness": {"baseColorFactor": colour, "metallicFactor": 0},
            "alphaMode": "BLEND" if alpha < 1 else "OPAQUE",
            "doubleSided": True,
        }
        key = json.dumps(material)
        if key not in self.material_of_style:
            self.material_of_style[key] = self.add("materials", material)
        return self.material_of_style[key]

    def vectors(self, values: list[float]) -> int:
        floats = array("f", values)
        axes = [floats[axis::3] for axis in range(3)]
        accessor = {"componentType": FLOAT, "type": "VEC3", "count": len(floats) // 3}
        bounds = {"min": list(map(min, axes)), "max": list(map(max, axes))}
        return self.accessor(floats.tobytes(), accessor | bounds)

    def indices(self, corners: "array[int]") -> int:
        accessor = {"componentType": UNSIGNED_INT, "type": "SCALAR", "count": len(corners)}
        return self.accessor(corners.tobytes(), accessor)

    def accessor(self, data: bytes, accessor: Json) -> int:
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data
        return self.add("accessors", accessor | {"bufferView": self.add("bufferViews", view)})

    def finish(self, name: str) -> meshtwin.Model:
        self.add("buffers", {"uri": BUFFER, "byteLength": len(self.buffer)})
        self.add("scenes", {"nodes": [self.root]})
        text = json.dumps({"asset": {"version": "2.0"}, "scene": 0, **self.lists})
        return meshtwin.Model(text.encode(), name, {BUFFER: bytes(self.buffer)})


def holder_of(entity: Any) -> Any:
    """The nearest entity above this one that has no shape here, such as a storey or a stair.

    Each shape is placed in the world, so it must not lie below a node that is placed too.
    """
    parent = get_parent(entity)
    while parent is not None and is_drawn(parent):
        parent = get_parent(parent)
    return parent


def is_drawn(entity: Any) -> bool:
    return bool(entity.is_a("IfcElement") and entity.Representation)


def convert(path: Path) -> meshtwin.Model:
    """The building as plain glTF, with a mesh for every element."""
    ifc: Any = ifcopenshell.open(path)
    settings = ifcopenshell.geom.settings()
    settings.set("weld-vertices", False)  # Welding would drop the normals.
    settings.set("apply-default-materials", True)
    threads = os.cpu_count() or 1
    shapes: list[Any] = list(ifcopenshell.geom.iterate(settings, ifc, threads, exclude=NOT_DRAWN))

    gltf = Gltf()
    # The threads finish in any order, and the same file should give the same bytes.
    for shape in sorted(shapes, key=lambda shape: shape.id):
        if not shape.geometry.faces:
            continue
        entity = ifc.by_id(shape.id)
        drawing = {"mesh": gltf.mesh(shape.geometry), "matrix": shape.transformation.matrix}
        if is_drawn(entity):
            gltf.lists["nodes"][gltf.node(entity)].update(drawing)
        else:
            # A site may have both terrain and buildings.
            gltf.add_child(gltf.node(entity), drawing)
    if not gltf.buffer:
        raise ValueError("no element has a shape")
    return gltf.finish(path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description="Convert an IFC file to an optimized GLB.")
    parser.add_argument("ifc", type=Path)
    parser.add_argument("glb", type=Path)
    parser.add_argument("--preset", choices=["share", "instance", "web"], default="web")
    parser.add_argument(
        "--storeys", action="store_true", help="keep each storey a node, which any viewer can hide"
    )
    args = parser.parse_args()
    if args.glb.resolve() == args.ifc.resolve():
        parser.error("the output would replace the input")
    try:
        result = meshtwin.optimize(
            convert(args.ifc),
            output="model.glb",
            preset=args.preset,
            columns=["guid", "class"],
            keep_where=["class=IfcBuildingStorey"] if args.storeys else [],
            verify=True,
        )
        args.glb.write_bytes(result.data)
    except (OSError, ValueError, ifcopenshell.Error, meshtwin.Error) as error:
        raise SystemExit(f"error: {args.ifc}: {error}") from error
    after = result.report["after"]
    print(f"{args.glb}: {after['bytes']:,} bytes, {after['drawCalls']:,} draw calls")


if __name__ == "__main__":
    main()
