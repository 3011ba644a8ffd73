"""The tests run against the installed wheel. `$MESHTWIN` names the native command to compare with."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[3]
FRAME = ROOT / "assets/frame.glb"
NATIVE = os.environ.get("MESHTWIN", ROOT / "target/debug/meshtwin")
INSTALLED = Path(sysconfig.get_path("scripts")) / "meshtwin"
PRESETS = ["share", "instance", "web"]


def run(program, *args, **options):
    result = subprocess.run([program, *args], check=False, capture_output=True, **options)
    return result.returncode, result.stdout, result.stderr.decode()


def split(glb):
    """The JSON and the binary chunk."""
    end = 20 + int.from_bytes(glb[12:16], "little")
    return json.loads(glb[20:end]), glb[end + 8 :]
