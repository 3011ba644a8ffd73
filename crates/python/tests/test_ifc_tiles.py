"""`tile` puts an IFC file where its georeference says."""

import json
import math

import meshtwin
import numpy
import pyproj
import pytest
from house import house
from ifcopenshell.api import georeference
from support import FRAME, INSTALLED, run

UTM = "EPSG:25832"
EAST, NORTH, HEIGHT = 691_234.5, 5_334_567.8, 520.0
# The middle of the house's box, from its first column.
MIDDLE = (6, 2.5, 3)


def on_map(model, east=EAST, north=NORTH, height=HEIGHT, turn=0, crs=UTM, scale=None):
    """`turn` takes the file's +X anticlockwise from the map's east, in degrees."""
    georeference.add_georeferencing(model)
    conversion = {
        "Eastings": float(east),
        "Northings": float(north),
        "OrthogonalHeight": float(height),
        "XAxisAbscissa": math.cos(math.radians(turn)),
        "XAxisOrdinate": math.sin(math.radians(turn)),
    }
    georeference.edit_georeferencing(
        model,
        projected_crs={"Name": crs},
        coordinate_operation=conversion | ({"Scale": scale} if scale else {}),
    )
    return model


def at_site(model, latitude, longitude, elevation=0.0):
    [site] = model.by_type("IfcSite")
    site.RefLatitude, site.RefLongitude, site.RefElevation = latitude, longitude, elevation
    return model


def saved(model, name="house.ifc"):
    return meshtwin.Model(model.to_string().encode(), name)


def root_of(tileset):
    return json.loads(tileset.files["tileset.json"])["root"]


def middle(tileset):
    """The middle of the tileset's box, in Earth-centred coordinates."""
    root = root_of(tileset)
    matrix = numpy.reshape(root["transform"], (4, 4)).T
    return (matrix @ [*root["boundingVolume"]["box"][:3], 1])[:3]


def on_globe(crs, x, y, height):
    longitude, latitude = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    to_centre = pyproj.Transformer.from_crs(4979, 4978, always_xy=True)
    return numpy.array(to_centre.transform(longitude, latitude, height))


def assert_lies_at(models, expected, **options):
    tileset = meshtwin.tile(models, **options)
    assert tileset.report["warnings"] == []
    assert numpy.linalg.norm(middle(tileset) - expected) < 0.06
    assert meshtwin.verify(models, tileset, verify_names=True)["same"]


UPRIGHT = on_globe(UTM, EAST + 6, NORTH + 2.5, HEIGHT + 3)


@pytest.mark.parametrize(
    "build",
    [
        lambda: on_map(house(), scale=0.001),
        lambda: on_map(house("IFC2X3")),
        lambda: on_map(house(units="FEET"), crs="EPSG:25832 - ETRS89 / UTM zone 32N"),
        lambda: on_map(house(), 1000 * EAST, 1000 * NORTH, 1000 * HEIGHT),
        lambda: on_map(house(offset=(EAST, NORTH, HEIGHT)), 0, 0, 0),
        lambda: at_site(on_map(house()), (42, 21, 31), (-71, -3, -35)),
    ],
    ids=["scaled", "IFC2X3", "feet", "map in millimetres", "map coordinates", "default site"],
)
def test_a_map_conversion_places_the_tiles(build):
    assert_lies_at(saved(build()), UPRIGHT)


def test_a_map_conversion_may_turn_and_be_in_feet():
    turned = saved(on_map(house(), turn=90))
    assert_lies_at(turned, on_globe(UTM, EAST - 2.5, NORTH + 6, HEIGHT + 3))

    long_island, foot = "EPSG:2263", 1200 / 3937
    model = on_map(house(units="FEET"), 987_000, 210_000, 100, crs=long_island)
    expected = on_globe(long_island, 987_000 + 6 / foot, 210_000 + 2.5 / foot, 100 * foot + 3)
    assert_lies_at(saved(model), expected)


@pytest.mark.parametrize("longitude", [(-71, -3, -36, 0), (-71, 3, 36)])
def test_a_site_places_the_tiles_by_its_latitude_and_true_north(longitude):
    model = at_site(house("IFC2X3"), (42, 21, 0), longitude, elevation=20_000.0)
    # North is the file's +X, so its +Y points west.
    georeference.edit_true_north(model, true_north=(1.0, 0.0))
    local = "+proj=aeqd +lat_0=42.35 +lon_0=-71.06 +ellps=WGS84"
    assert_lies_at(saved(model), on_globe(local, -2.5, 6, 23))


def test_disciplines_with_origins_of_their_own_line_up():
    here = saved(on_map(house()), "walls.ifc")
    there = saved(on_map(house(offset=(-40, -70, 0)), EAST + 40, NORTH + 70), "pipes.ifc")
    assert_lies_at([here, there], UPRIGHT)
    elsewhere = saved(on_map(house(), crs="EPSG:25833"), "far.ifc")
    with pytest.raises(meshtwin.ModelError, match=r"^far\.ifc: .*tile them apart"):
        meshtwin.tile([here, elsewhere])


def test_an_origin_wins_and_a_file_without_a_place_keeps_its_coordinates():
    local = "+proj=aeqd +lat_0=10 +lon_0=20 +ellps=WGS84"
    assert_lies_at(saved(on_map(house())), on_globe(local, *MIDDLE), origin=(20, 10, 0))
    assert "transform" not in root_of(meshtwin.tile(saved(at_site(house(), (0, 0, 0), (0, 0, 0)))))


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        (lambda: [saved(on_map(house(), crs="Site grid"))], "not the EPSG code"),
        (lambda: [saved(on_map(house(offset=(EAST, NORTH, 0))))], "outside the area"),
        (lambda: [saved(on_map(house(offset=(EAST, NORTH, 0)), 0, 0)), FRAME], "glTF inputs"),
    ],
)
def test_a_georeference_that_cannot_be_used_gets_a_warning(models, cause):
    tileset = meshtwin.tile(models())
    assert cause in tileset.report["warnings"][0] and "transform" not in root_of(tileset)


def test_the_command_says_where_it_put_the_tiles(tmp_path):
    at_site(house(), (48, 30, 0), (11, 15, 0), 500_000.0).write(tmp_path / "house.ifc")

    def command(line):
        return run(INSTALLED, *line.split(), cwd=tmp_path)

    code, _, summary = command("tile house.ifc --out-dir site --verify")
    assert code == 0 and "--origin 11.25,48.5,500,0" in summary
    assert command("verify house.ifc site/tileset.json --names")[0] == 0
    assert command("tile house.ifc --out-dir site --units mm")[0] == 2
