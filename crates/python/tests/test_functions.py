import json
import multiprocessing
import os
import signal
import threading

import meshtwin
import pytest
from support import FRAME, NATIVE, PRESETS, run, split


@pytest.mark.parametrize("preset", PRESETS)
def test_optimize_gives_the_bytes_of_the_native_command(preset):
    _, expected, _ = run(NATIVE, "optimize", FRAME, "-o", "-", "--preset", preset)
    for model in [FRAME, str(FRAME), FRAME.read_bytes(), memoryview(FRAME.read_bytes())]:
        result = meshtwin.optimize(model, preset=preset)
        assert result.data == expected
        assert result.report["after"]["bytes"] == len(expected)


def test_inspect_and_verify_say_what_the_command_says():
    flags = ["--for", "three", "--draw-call-cost", "0", "--keep", "Tread*"]
    expected = json.loads(run(NATIVE, "inspect", FRAME, "--json", *flags)[1])
    report = meshtwin.inspect(
        FRAME, viewers=["three"], draw_call_cost=0, keep=["Tread*"], threads=1
    )
    assert report | {"stages": []} == expected | {"stages": []}

    result = meshtwin.optimize(FRAME, preset="web", html=True)
    assert "frame.glb" in result.html and str(FRAME.parent) not in result.html
    assert meshtwin.verify(FRAME, result.data, preset="web", verify_names=True)["same"]
    assert not meshtwin.verify(FRAME, result.data, max_error=0)["same"]


def test_a_model_of_several_files_goes_in_and_comes_out(tmp_path):
    gltf, buffer = split(FRAME.read_bytes())
    gltf["buffers"][0]["uri"] = "a%20b.bin"
    text = json.dumps(gltf).encode()
    result = meshtwin.optimize(meshtwin.Model(text, files={"a b.bin": buffer}), output="out.gltf")
    assert len(result.files) == 1
    assert meshtwin.verify(FRAME, meshtwin.Model(result.data, files=result.files))["same"]

    (tmp_path / "a b.bin").write_bytes(buffer)
    assert meshtwin.optimize(text, output="out.gltf", resource_root=tmp_path).data == result.data
    with pytest.raises(meshtwin.ModelError, match=r"^a\.gltf: buffers\[0\]"):
        meshtwin.optimize(meshtwin.Model(text, "a.gltf"))


def test_errors_are_exceptions_with_the_messages_of_the_command():
    with pytest.raises(meshtwin.ModelError) as caught:
        meshtwin.optimize("absent.glb")
    assert f"error: {caught.value}\n" == run(NATIVE, "inspect", "absent.glb")[2]
    for options in [{"presett": "web"}, {"tolerance": 2}, {"keep": "Door*"}, {"threads": 0}]:
        with pytest.raises(meshtwin.OptionsError, match=next(iter(options))):
            meshtwin.optimize(FRAME, **options)
    with pytest.raises(TypeError):
        meshtwin.optimize(42)


def test_progress_comes_on_the_calling_thread():
    heard = []
    meshtwin.inspect(FRAME, on_progress=lambda *step: heard.append((threading.get_ident(), *step)))
    assert {thread for thread, _, _ in heard} == {threading.get_ident()}
    assert any(stage == "match" and 0 < done < 1 for _, stage, done in heard)


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_call(tmp_path):
    pipe = tmp_path / "pipe.glb"
    os.mkfifo(pipe)
    interrupted = threading.Event()

    def feed():
        # This opens only once the call reads, so it would hang if the call held the GIL.
        with pipe.open("wb") as out:
            os.kill(os.getpid(), signal.SIGINT)
            was_heard.append(interrupted.wait(60))
            out.write(FRAME.read_bytes())

    def interrupt(*_):
        interrupted.set()
        raise KeyboardInterrupt

    was_heard = []
    earlier = signal.signal(signal.SIGINT, interrupt)
    feeder = threading.Thread(target=feed)
    feeder.start()
    with pytest.raises(KeyboardInterrupt):
        meshtwin.optimize(pipe)
    feeder.join()
    signal.signal(signal.SIGINT, earlier)
    assert was_heard == [True]


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_it_works_in_a_process_that_was_forked_after_a_call():
    expected = meshtwin.optimize(FRAME).data
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(meshtwin.optimize, [FRAME]).get(60).data == expected
