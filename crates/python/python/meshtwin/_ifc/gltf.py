"""Writes nodes, meshes and materials as a GLB."""

import json
import struct
from collections import defaultdict

import numpy as np

from . import ConversionError
from .extras import Json
from .shapes import Array, Material, Mesh, translation

ROOT = 0

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTICES, _INDICES = 34962, 34963
_LARGEST_GLB = 2**32 - 1
_Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)


class Gltf:
    """A scene under construction, with one nameless root."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Json]] = defaultdict(list, nodes=[{}])
        self.buffer = bytearray()
        self.meshes: dict[Mesh, int] = {}
        self.materials: dict[Material, int] = {}

    def add_node(self, parent: int, node: Json) -> int:
        index = self._add("nodes", node)
        self.lists["nodes"][parent].setdefault("children", []).append(index)
        return index

    def drawing(self, mesh: Mesh, matrix: Array) -> Json:
        """The members with which a node draws a mesh."""
        if mesh not in self.meshes:
            self.meshes[mesh] = self._add("meshes", {"primitives": self._primitives(mesh)})
        return {"mesh": self.meshes[mesh]} | _placement(matrix)

    def finish(self, to_site: Array, anchor: Array) -> bytes:
        """The GLB. Its nodes were placed from `anchor`, which `to_site` takes to its place."""
        self.lists["nodes"][ROOT] |= _placement(_Z_UP_TO_Y_UP @ to_site @ translation(anchor))
        document = {
            "asset": {"version": "2.0", "generator": "meshtwin, with IfcOpenShell"},
            "scene": 0,
            "scenes": [{"nodes": [ROOT]}],
            "buffers": [{"byteLength": len(self.buffer)}],
            **self.lists,
        }
        text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
        chunk = text.encode(errors="replace")
        chunk += b" " * (-len(chunk) % 4)
        size = 28 + len(chunk) + len(self.buffer)
        if size > _LARGEST_GLB:
            raise ConversionError("as glTF it has over 4 GiB; split it, and tile the pieces")
        header = struct.pack("<4sIII4s", b"glTF", 2, size, len(chunk), b"JSON")
        return b"".join([header, chunk, struct.pack("<I4s", len(self.buffer), b"BIN"), self.buffer])

    def _add(self, kind: str, value: Json) -> int:
        self.lists[kind].append(value)
        return len(self.lists[kind]) - 1

    def _primitives(self, mesh: Mesh) -> list[Json]:
        primitives = []
        for material, corners in mesh.triangles:
            # Each primitive has only the vertices that it uses.
            used, indices = np.unique(corners.ravel(), return_inverse=True)
            positions = mesh.positions[used]
            box = {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
            primitive: Json = {
                "attributes": {
                    "POSITION": self._accessor(positions, box),
                    "NORMAL": self._accessor(mesh.normals[used], {}),
                },
                "indices": self._accessor(indices.astype("<u4"), {}),
            }
            if material:
                primitive["material"] = self._material(material)
            primitives.append(primitive)
        return primitives

    def _accessor(self, values: Array, members: Json) -> int:
        component, kind, target = (
            (_FLOAT, "VEC3", _VERTICES) if values.ndim == 2 else (_UNSIGNED_INT, "SCALAR", _INDICES)
        )
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": values.nbytes}
        self.buffer += values.tobytes()
        accessor = {
            "bufferView": self._add("bufferViews", view | {"target": target}),
            "componentType": component,
            "type": kind,
            "count": len(values),
        }
        return self._add("accessors", accessor | members)

    def _material(self, material: Material) -> int:
        if material not in self.materials:
            colour = [round(value, 5) for value in (*map(_linear, material.colour), material.alpha)]
            members = {
                "name": material.name,
                "pbrMetallicRoughness": {"baseColorFactor": colour, "metallicFactor": 0},
                # Exporters often wind faces the wrong way, or leave surfaces open.
                "doubleSided": True,
            }
            blending = {"alphaMode": "BLEND"} if material.alpha < 1 else {}
            self.materials[material] = self._add("materials", members | blending)
        return self.materials[material]


def _placement(matrix: Array) -> Json:
    return {} if np.array_equal(matrix, np.eye(4)) else {"matrix": matrix.T.ravel().tolist()}


def _linear(srgb: float) -> float:
    """People choose a colour as a screen shows it, and glTF holds linear light."""
    return srgb / 12.92 if srgb <= 0.04045 else float(((srgb + 0.055) / 1.055) ** 2.4)
