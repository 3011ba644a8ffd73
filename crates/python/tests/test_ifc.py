"""The IFC example, run as a user would run it."""

import json
import sys
from itertools import pairwise

import pytest
from house import house
from support import ROOT, run, split

SCRIPT = ROOT / "crates/python/examples/ifc_to_glb.py"
HOUSE = house()
STOREYS = {"Ground floor", "Étage"}


@pytest.fixture
def convert(tmp_path):
    def convert(*flags):
        HOUSE.write(tmp_path / "house.ifc")
        code, _, messages = run(
            sys.executable, SCRIPT, "house.ifc", "out.glb", *flags, cwd=tmp_path
        )
        assert code == 0, messages
        return split((tmp_path / "out.glb").read_bytes())

    return convert


def strings(gltf, buffer, column):
    """A column of the identity table."""

    def view(index):
        it = gltf["bufferViews"][index]
        return buffer[it.get("byteOffset", 0) :][: it["byteLength"]]

    [table] = gltf["extensions"]["EXT_structural_metadata"]["propertyTables"]
    column = table["properties"][column]
    code = {"UINT8": "B", "UINT16": "H", "UINT32": "I"}[column.get("stringOffsetType", "UINT32")]
    offsets = memoryview(view(column["stringOffsets"])).cast(code)[: table["count"] + 1]
    return [view(column["values"])[start:end].decode() for start, end in pairwise(offsets)]


def test_every_element_keeps_its_guid_name_class_and_storey(convert):
    nodes = convert("--preset", "share")[0]["nodes"]
    found = {
        nodes[child]["extras"]["guid"]: (
            nodes[child]["name"],
            nodes[child]["extras"]["class"],
            it["name"],
        )
        for it in nodes
        if it.get("name") in STOREYS
        for child in it["children"]
    }
    assert found == {
        it.GlobalId: (
            it.Name or it.is_a(),
            it.is_a(),
            it.ContainedInStructure[0].RelatingStructure.Name,
        )
        for it in HOUSE.by_type("IfcElement")
    }


def test_batched_elements_have_their_guid_and_class_in_the_table(convert):
    gltf, buffer = convert("--preset", "instance")
    rows = set(zip(strings(gltf, buffer, "guid"), strings(gltf, buffer, "class"), strict=True))
    assert rows >= {(it.GlobalId, "IfcColumn") for it in HOUSE.by_type("IfcColumn")}
    assert "Room" not in json.dumps(gltf) and b"Room" not in buffer


def test_kept_storeys_hold_all_that_is_drawn(convert):
    nodes = convert("--storeys")[0]["nodes"]

    def meshes(node):
        return ("mesh" in node) + sum(meshes(nodes[child]) for child in node.get("children", []))

    counts = [meshes(node) for node in nodes if node.get("name") in STOREYS]
    assert len(counts) == 2 and min(counts) > 0
    assert sum(counts) == sum("mesh" in node for node in nodes) < 12


def test_a_file_that_is_no_ifc_is_named(tmp_path):
    (tmp_path / "notes.ifc").write_text("not a building")
    code, _, messages = run(sys.executable, SCRIPT, "notes.ifc", "out.glb", cwd=tmp_path)
    assert code == 1 and messages.startswith("error: notes.ifc: ")
    assert not (tmp_path / "out.glb").exists()
