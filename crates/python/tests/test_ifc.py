"""IFC files as models, in the command and the functions."""

import io
import json
import re
import zipfile
from itertools import pairwise

import meshtwin
import numpy
import pytest
from house import STOREYS, house
from ifcopenshell.api import aggregate, geometry, spatial
from ifcopenshell.util.element import copy
from support import FRAME, INSTALLED, PRESETS, run, split

HOUSE = house()
TEXT = HOUSE.to_string()
IFC = TEXT.encode()
# A box has 12 triangles, and a wall with a hole has 32.
TRIANGLES = 2 * (14 * 12 + 32)


@pytest.fixture
def command(tmp_path):
    (tmp_path / "house.ifc").write_bytes(IFC)

    def command(line, code=0, **options):
        status, output, messages = run(INSTALLED, *line.split(), cwd=tmp_path, **options)
        assert status == code, messages
        return output, messages

    return command


def rows(glb):
    """The rows of an identity table that is not compressed."""
    gltf, buffer = split(glb)
    [table] = gltf["extensions"]["EXT_structural_metadata"]["propertyTables"]

    def view(index):
        found = gltf["bufferViews"][index]
        return buffer[found.get("byteOffset", 0) :][: found["byteLength"]]

    def values(column):
        if "stringOffsets" not in column:
            return memoryview(view(column["values"])).cast("I")[: table["count"]]
        code = {"UINT8": "B", "UINT16": "H"}.get(column.get("stringOffsetType"), "I")
        offsets = memoryview(view(column["stringOffsets"])).cast(code)[: table["count"] + 1]
        return [view(column["values"])[start:end].decode() for start, end in pairwise(offsets)]

    columns = {name: values(column) for name, column in table["properties"].items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def nodes(ifc, **options):
    """The nodes of the result under `share`, by name."""
    gltf, _ = split(meshtwin.optimize(ifc, preset="share", **options).data)
    return {node.get("name"): node for node in gltf["nodes"]}


def box_of(glb):
    """The box around a model that has no batches, and turns only by right angles."""
    gltf, _ = split(glb)

    def corners(index, matrix):
        node = gltf["nodes"][index]
        matrix = matrix @ numpy.reshape(node.get("matrix", numpy.eye(4)), (4, 4)).T
        matrix[:, 3] = matrix @ [*node.get("translation", [0, 0, 0]), 1]
        x, y, z, w = node.get("rotation", [0, 0, 0, 1])
        cross = numpy.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        turn = numpy.eye(3) + 2 * w * cross + 2 * cross @ cross
        matrix[:3, :3] = matrix[:3, :3] @ turn * node.get("scale", 1)
        for primitive in gltf["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
            positions = gltf["accessors"][primitive["attributes"]["POSITION"]]
            yield from ((matrix @ [*positions[end], 1])[:3] for end in ["min", "max"])
        for child in node.get("children", []):
            yield from corners(child, matrix)

    points = numpy.array([*corners(gltf["scenes"][0]["nodes"][0], numpy.eye(4))])
    return points.min(axis=0), points.max(axis=0)


def test_the_table_holds_names_guids_classes_the_tree_and_properties():
    table = rows(meshtwin.optimize(IFC, verify=True).data)
    by_guid = {row["guid"]: row for row in table}
    for column in HOUSE.by_type("IfcColumn"):
        row = by_guid[column.GlobalId]
        assert (row["name"], row["class"]) == (column.Name, "IfcColumn")
        assert json.loads(row["extras"]) == {
            "guid": column.GlobalId,
            "class": "IfcColumn",
            "type": "Post",
            "Pset_ColumnCommon": {
                "FireRating": "R90" if column.Name.endswith(".0") else "R30",
                "LoadBearing": True,
            },
        }
        ancestors = [(row := table[row["parent"]])["name"] for _ in range(4)]
        storey = column.ContainedInStructure[0].RelatingStructure.Name
        assert ancestors == [storey, "House", "Site", "Project"]


def test_a_property_can_be_a_column_or_be_left_out():
    table = rows(meshtwin.optimize(IFC, columns=["Pset_ColumnCommon.FireRating"]).data)
    ratings = {row["name"]: row["Pset_ColumnCommon_FireRating"] for row in table}
    assert (ratings["Column 1.0"], ratings["Column 1.1"]) == ("R90", "R30")
    extras = nodes(IFC, drop=["ifc-properties"])["Column 0.0"]["extras"]
    assert extras.keys() == {"guid", "class", "type"}


@pytest.mark.parametrize(
    ("schema", "units"), [("IFC2X3", "MILLIMETERS"), ("IFC4", "FEET"), ("IFC4X3", "METERS")]
)
def test_each_schema_and_unit_gives_metres_with_y_up(schema, units):
    text = house(schema, units).to_string().replace("IFC4X3_ADD2", "IFC4X3")
    result = meshtwin.optimize(text.encode(), preset="share")
    assert numpy.allclose(box_of(result.data), [[0, 0, -5], [12, 6, 0]], atol=1e-5)
    assert result.report["after"]["drawnTriangles"] == TRIANGLES
    assert result.report["warnings"] == [] and b'"FireRating":"R30"' in result.data


def test_rooms_are_named_but_not_drawn_and_colours_are_linear():
    gltf, _ = split(meshtwin.optimize(IFC, preset="share", keep_materials=True).data)
    named = {node.get("name"): node for node in gltf["nodes"]}
    assert "Opening" not in named and named["Room 0"].keys() == {"name", "extras"}
    materials = {material["name"]: material for material in gltf["materials"]}
    timber, glass = (materials[name]["pbrMetallicRoughness"] for name in ["Timber", "Glass"])
    assert timber["baseColorFactor"] == pytest.approx([0.604, 0.214, 0.033, 1], abs=1e-3)
    assert (glass["baseColorFactor"][3], materials["Glass"]["alphaMode"]) == (0.4, "BLEND")


def test_an_element_is_drawn_by_its_body_alone():
    model = house()
    shape = model.by_type("IfcColumn")[0].Representation
    context = shape.Representations[0].ContextOfItems
    for purpose in ["Box", "Clearance", "Body-Fallback", "Reference"]:
        other = geometry.add_wall_representation(model, context=context, length=30)
        other.RepresentationIdentifier = purpose
        shape.Representations = (other, *shape.Representations)
    assert meshtwin.verify(IFC, model.to_string().encode())["same"]


def test_a_member_of_a_drawn_element_lies_below_it_and_keeps_its_place():
    model = house()
    wall, column = model.by_type("IfcWall")[1], model.by_type("IfcColumn")[5]
    spatial.unassign_container(model, products=[column])
    aggregate.assign_object(model, products=[column], relating_object=wall)
    nested = model.to_string().encode()
    assert len(nodes(nested)[wall.Name]["children"]) == 1
    assert meshtwin.verify(IFC, nested)["same"]


@pytest.mark.parametrize("is_baked", [False, True])
def test_far_coordinates_keep_their_precision(is_baked):
    east, north, up = 500_123.456, 5_700_654.321, 52.0
    model = house(offset=(0, 0, 0) if is_baked else (east, north, up))
    for solid in model.by_type("IfcExtrudedAreaSolid") if is_baked else []:
        place = model.createIfcCartesianPoint((1000 * east, 1000 * north, 1000 * up))
        solid.Position = model.createIfcAxis2Placement3D(place)
    far = model.to_string().encode()
    box = numpy.subtract(box_of(meshtwin.optimize(far, preset="share").data), [east, up, -north])
    assert numpy.allclose(box, [[0, 0, -5], [12, 6, 0]], atol=1e-5, rtol=0)
    far_web, near_web = (meshtwin.optimize(each, preset="web", verify=True) for each in [far, IFC])
    assert far_web.report["after"]["drawCalls"] == near_web.report["after"]["drawCalls"]
    assert far_web.report["largestError"]["distance"] < 0.002


def zipped(*names):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name in names:
            files.writestr(name, IFC)
    return archive.getvalue()


def test_a_file_gives_the_same_bytes_however_it_was_saved():
    expected = meshtwin.optimize(IFC, threads=1).data
    assert "\\X2\\00C9\\X0\\" in TEXT and STOREYS[1].encode() in expected
    for model in [
        TEXT.replace("\\X2\\00C9\\X0\\", "É").replace("\n", "\r\n").encode("utf-8-sig"),
        meshtwin.Model(zipped("a/House.IFC", "__MACOSX/a/._House.IFC"), "house.ifcZIP"),
    ]:
        assert meshtwin.optimize(model, threads=4).data == expected


def test_gltf_that_is_named_after_its_ifc_file_is_still_gltf():
    named = meshtwin.optimize(meshtwin.Model(FRAME.read_bytes(), "house.ifc"))
    assert named.data == meshtwin.optimize(FRAME).data and named.report["ifcBytes"] is None


def test_text_in_another_encoding_is_pointed_out():
    latin = TEXT.replace("\\X2\\00C9\\X0\\", "É").encode("latin-1")
    [warning] = meshtwin.inspect(latin)["warnings"]
    assert re.match(r"line \d+ is not UTF-8", warning)


def test_an_element_that_cannot_be_converted_is_named():
    model = house()
    flat, lost = model.by_type("IfcColumn")[:2]
    flat.Representation.Representations[0].Items[0].Depth = 0
    solid = lost.Representation.Representations[0].Items[0].id()
    text = re.sub(rf"#{solid}=.*\n", "", model.to_string()).encode()
    report = meshtwin.optimize(text).report
    damage, missing = report["warnings"]
    assert "damaged" in damage and f"#{solid}" in damage
    assert missing.startswith("2 elements could not be converted")
    assert all(f'"{each.Name}" ({each.GlobalId}' in missing for each in [flat, lost])
    assert report["after"]["drawnTriangles"] == TRIANGLES - 24
    assert "Column" not in json.dumps(meshtwin.optimize(text, drop=["names"]).report)


def test_an_element_that_lost_a_solid_or_an_opening_is_named():
    model = house()
    column, wall = model.by_type("IfcColumn")[0], model.by_type("IfcWall")[0]
    [body] = column.Representation.Representations
    flat = copy(model, body.Items[0])
    body.Items = (*body.Items, flat)
    flat.Depth = 0
    wall.HasOpenings[0].RelatedOpeningElement.Representation.Representations[0].Items[0].Depth = 0
    [warning] = meshtwin.optimize(model.to_string().encode()).report["warnings"]
    assert warning.startswith("2 elements") and "incomplete" in warning
    assert column.GlobalId in warning and wall.GlobalId in warning


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"", "empty"),
        (b"not a building", "not IFC"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (IFC[: len(IFC) // 2], "cut short"),
        (IFC.replace(b"'IFC4'", b"'AUTOMOTIVE_DESIGN'"), "AUTOMOTIVE_DESIGN"),
        (re.sub(rb"#\d+=IFCEXTRUDEDAREASOLID.*\n", b"", IFC), "no element has a 3D shape"),
        (IFC.replace(b"'Ground floor'", b"('Ground floor'"), r"syntax is broken at line \d\d;"),
        (zipped("a.ifc", "b.ifc"), "one .ifc file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(data, problem):
    with pytest.raises(meshtwin.ModelError, match=rf"^bad\.ifc: .*{problem}"):
        meshtwin.optimize(meshtwin.Model(data, "bad.ifc"))


def test_converting_has_progress_and_can_be_cancelled():
    heard = []
    meshtwin.optimize(IFC, on_progress=lambda *step: heard.append(step))
    shares = [done for stage, done in heard if stage == "convert"]
    assert shares == sorted(shares) and len(set(shares)) > 10 and heard[-1][0] != "convert"

    def cancel(stage, _):
        raise TimeoutError(stage)

    with pytest.raises(TimeoutError, match="convert"):
        meshtwin.optimize(IFC, on_progress=cancel)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_command_optimizes_and_verifies(command, tmp_path, preset):
    _, summary = command(f"optimize house.ifc -o out.glb --preset {preset} --report r.json")
    assert "of IFC" in summary and "warning" not in summary
    assert json.loads((tmp_path / "r.json").read_text())["ifcBytes"] == len(IFC)
    command(f"verify house.ifc out.glb --names --preset {preset}")
    piped, _ = command(f"optimize - -o - --preset {preset}", input=IFC)
    assert piped == (tmp_path / "out.glb").read_bytes()


def test_inspect_and_a_failing_verify(command):
    assert json.loads(command("inspect house.ifc --json")[0])["shapes"][0]["copies"] >= 24
    command("optimize house.ifc -o bare.glb --drop ifc-properties")
    command("verify house.ifc bare.glb --names", 1)
    command("verify house.ifc bare.glb --names --drop ifc-properties")


def test_a_folder_may_mix_ifc_and_gltf(command, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/HOUSE.IFC").write_bytes(IFC)
    (tmp_path / "in/frame.glb").write_bytes(FRAME.read_bytes())
    (tmp_path / "in/frame.ifc").write_text("It has a glTF namesake, so it is not read.")
    (tmp_path / "in/bad.ifc").write_text("ISO-10303-21;")
    assert "bad.ifc: the file is cut short" in command("optimize in --out-dir out", 1)[1]
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("out/**/*.*")}
    assert written == {"out/deep/HOUSE.glb", "out/frame.glb"}
    (tmp_path / "in/bad.ifc").unlink()
    assert len(json.loads(command("verify in out --names --json")[0])["files"]) == 2

    command("optimize in --in-place")
    assert (tmp_path / "in/deep/HOUSE.IFC").read_bytes() == IFC


def test_an_ifc_file_is_never_replaced(command, tmp_path):
    (tmp_path / "upload").write_bytes(IFC)
    for line in ["house.ifc --in-place", "upload --in-place", "house.ifc -o house.ifc"]:
        command(f"optimize {line}", 2)
    assert (tmp_path / "house.ifc").read_bytes() == (tmp_path / "upload").read_bytes() == IFC


def test_a_converter_that_crashes_fails_only_its_file(monkeypatch):
    monkeypatch.setattr(meshtwin._ifc, "_START", "import os; os._exit(1)")
    with pytest.raises(meshtwin.ModelError, match=r"^model: IfcOpenShell stopped"):
        meshtwin.optimize(IFC)


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(meshtwin.ModelError, match=re.escape('pip install "meshtwin[ifc]"')):
        meshtwin.optimize(IFC)


def test_damaged_relations_and_properties_do_not_cost_the_rest():
    model = house()
    column, wall = model.by_type("IfcColumn")[0], model.by_type("IfcWall")[0]
    building, storey = model.by_type("IfcBuilding")[0], model.by_type("IfcBuildingStorey")[0]
    building.Decomposes[0].RelatingObject = storey
    column.IsDefinedBy[0].RelatingPropertyDefinition.HasProperties = [wall.ObjectPlacement]
    report = meshtwin.optimize(model.to_string().encode(), verify=True).report
    [warning] = report["warnings"]
    assert "damaged properties" in warning and column.GlobalId in warning
    assert report["after"]["drawnTriangles"] == TRIANGLES
