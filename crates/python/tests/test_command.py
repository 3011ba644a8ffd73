import pytest
from support import FRAME, INSTALLED, NATIVE, PRESETS, run


@pytest.mark.parametrize(
    ("args", "code"),
    [
        *((f"optimize - -o - --preset {preset}", 0) for preset in PRESETS),
        ("optimize - -o - --max-bytes 1kB --threads 1", 3),
        ("optimize - --preset tiny", 2),
        ("inspect absent.glb", 1),
        ("--help", 0),
    ],
)
def test_the_installed_command_is_the_native_one(args, code):
    ours, native = (run(it, *args.split(), input=FRAME.read_bytes()) for it in [INSTALLED, NATIVE])
    assert ours == native and ours[0] == code
