"""The process that converts. `src/converter.rs` describes its messages."""

import json
import os
import signal
import sys
from typing import Any, BinaryIO

from . import ConversionError


class Channel:
    """The messages to the native module."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.file = 0
        """The index of the file that progress and failures are about."""
        self.last_step: tuple[int, int] | None = None

    def send(self, kind: str, payload: bytes = b"", **fields: object) -> None:
        self.stream.write(b"\n" + json.dumps({kind: fields}).encode() + b"\n")
        self.stream.write(payload)
        self.stream.flush()

    def progress(self, done: float) -> None:
        step = (self.file, int(100 * done))
        if step != self.last_step:
            self.last_step = step
            self.send("progress", file=self.file, done=done)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Whatever IfcOpenShell prints must not land among the messages.
    channel = Channel(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    try:
        convert(json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer, channel)
        return
    except ConversionError as error:
        problem = str(error)
    except ImportError as error:
        problem = f'{error}; reading IFC needs: pip install "meshtwin[ifc]"'
    except Exception as error:  # noqa: BLE001, since nobody would see a traceback
        problem = f"cannot convert the file: {type(error).__name__}: {error}"
    channel.send("failure", file=channel.file, problem=problem)


def convert(request: dict[str, Any], files: BinaryIO, channel: Channel) -> None:
    # These are imported here so that a missing package becomes a message.
    from .georeference import Site, georeference
    from .reading import read
    from .scene import Scene, Settings

    settings = Settings(request["threads"], request["properties"], request["names"])
    site = Site(may_move_origin=request["frame"] == "site")
    scenes = []
    for channel.file, size in enumerate(request["sizes"]):
        channel.progress(0)
        ifc, warnings = read(files.read(size))
        scene = Scene(ifc, settings, channel.progress)
        warnings += scene.warnings
        is_placed = request["frame"] != "own"
        site.add(georeference(ifc, scene.centre, warnings) if is_placed else None, warnings)
        scenes.append((scene.gltf, scene.anchor, warnings))
        # Only one file is open at a time.
        del ifc, scene

    for index, (gltf, anchor, warnings) in enumerate(scenes):
        glb = gltf.finish(site.transform(index), anchor)
        channel.send("model", glb, bytes=len(glb), warnings=warnings)
    channel.send("done", origin=site.origin())
