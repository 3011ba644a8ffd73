import meshtwin
import pytest
from support import FRAME, NATIVE, run


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_tile_gives_the_files_of_the_native_command(tmp_path):
    flags = ["--tile-size", "8kB", "--origin", "5.87,51.84,52,30", "--units", "ft", "--up", "z"]
    run(NATIVE, "tile", FRAME, "--out-dir", tmp_path / "native", *flags)
    expected = files_in(tmp_path / "native")
    assert len(expected) > 2

    options = {"tile_size": "8kB", "origin": (5.87, 51.84, 52, 30), "units": "ft", "up": "z"}
    tileset = meshtwin.tile(meshtwin.Model(FRAME.read_bytes(), "frame.glb"), **options)
    assert tileset.files == expected
    assert meshtwin.verify(FRAME, tileset, verify_names=True)["same"]

    assert meshtwin.tile([FRAME], out_dir=tmp_path / "site", threads=1, **options).files == {}
    assert files_in(tmp_path / "site") == expected
    assert meshtwin.verify(FRAME, tmp_path / "site/tileset.json")["same"]
    assert not meshtwin.verify([FRAME, FRAME.read_bytes()], tileset)["same"]


def test_errors_name_the_option_or_the_input():
    with pytest.raises(meshtwin.OptionsError, match="tile size"):
        meshtwin.tile(FRAME, tile_size=1)
    with pytest.raises(meshtwin.ModelError, match=r"^input 2: "):
        meshtwin.tile([FRAME, b"not a model"])
