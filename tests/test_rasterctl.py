"""rasterctl as a person at a shell sees it."""

import contextlib
import io
import json
import os
import re
import resource
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT, TIMEOUT, Reply, environment, program, run, wait_until
from pictures import BLACK, BLUE, LIME, RED, pixel, read_png
from probes import layers

SQUARE_OBJ = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"


def centre(daemon):
    return pixel(daemon.screenshot(), daemon.width // 2, daemon.height // 2)


def verbs(text):
    return [line.split()[0] for line in text.splitlines()]


@pytest.fixture
def sockets():
    """A folder for sockets, with a path that is short enough for them."""
    with tempfile.TemporaryDirectory(prefix="rasterd-") as folder:
        yield Path(folder)


@pytest.fixture
def alone(sockets):
    """Runs rasterctl where there is no daemon. Had it looked for one, its exit status would be 3."""
    def call(*words, env=None, **options):
        env = {"RASTERD_SOCKET": sockets / "none"} | (env or {})
        return run(program("rasterctl"), *words, env=env, **options)

    return call


@pytest.fixture
def spawn():
    """spawn(socket, *words) starts rasterctl in the background."""
    with contextlib.ExitStack() as started:
        def start(path, *words):
            process = subprocess.Popen([program("rasterctl"), "--socket", path, *words], text=True,
                                       stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                       stderr=subprocess.PIPE, env=environment())
            started.enter_context(process)
            started.callback(process.kill)
            return process

        yield start


@pytest.fixture
def listen(sockets):
    """listen(name) gives a listening socket, for a test that plays the daemon's part itself."""
    with contextlib.ExitStack() as opened:
        def start(name="mock"):
            listener = opened.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(str(sockets / name))
            listener.listen()
            listener.settimeout(TIMEOUT)
            return listener

        yield start


def accept(listener):
    """The next client, once it has said something."""
    client, _ = listener.accept()
    client.settimeout(TIMEOUT)
    assert client.recv(65536)
    return client


@pytest.fixture
def square(tmp_path):
    path = tmp_path / "square.obj"
    path.write_text(SQUARE_OBJ)
    return path


class TestCommands:
    def test_draws_in_silence(self, daemon):
        result = daemon.ctl("circle", "50%", "50%", 100, "fill=tomato")
        assert (result.stdout, result.stderr) == ("", "")
        assert centre(daemon) == (255, 99, 71)

    def test_arguments_are_not_unquoted_again(self, daemon):
        daemon.ctl("polygon", "0,0 100%,0 100%,100% 0,100%", "fill=rgb(0, 0, 255)")
        assert centre(daemon) == BLUE
        assert "fill" in daemon.ctl("clear", 'fill="red"', status=1).stderr

    def test_negative_numbers_are_not_options(self, daemon):
        daemon.ctl("rect", -10, -10, 400, 400, "fill=red")
        assert centre(daemon) == RED

    def test_socket_option_wins_over_the_environment(self, daemon, alone):
        alone("--socket", daemon.socket, "clear", "fill=lime")
        assert centre(daemon) == LIME

    @pytest.mark.parametrize("words, status, says", [
        ([], 2, "verb"),
        (["cirle", 1, 2, 3], 2, '"circle"'),
        (["circle", 1, 2], 2, "R"),
        (["circle", 1, 2, "nan"], 1, "R"),
        (["clear", "fill=tomatoe"], 1, "tomato"),
        (["--jsno", "info"], 2, "--json"),
        (["--socket"], 2, "needs a value"),
        (["info", "--json"], 2, "before the verb"),
        (["--size", "4x4", "info"], 2, "--print"),
        (["--print", "--size", "4", "info"], 2, "WxH"),
        (["--print", "--size", "0x4", "info"], 2, "WxH"),
        (["begin"], 2, "lone begin"),
        (["commit"], 2, "lone commit"),
        (["push", "fill=red"], 2, "lone push"),
        (["pop"], 2, "lone pop"),
        (["mesh", "m", "positions=0,0,0", "more=on"], 2, "more=on"),
        (["screenshot"], 2, "FILE"),
        (["run"], 2, "FILE"),
        (["run", "/nonexistent/script"], 1, "/nonexistent/script: No such file"),
        (["run", "/"], 1, "directory"),
        (["run", "/nonexistent/a\nb"], 1, "a?b"),
        (["model", "/nonexistent/pump.glb"], 1, "pump.glb"),
        (["events", "key", "field=txet"], 1, '"text"'),
        (["events", "scan", "field=code"], 1, "kind, subject, data, layer,"),
        (["events", "all", "field=opacity"], 1, 'no event has "opacity"'),
        (["text", "0", "0", "K\udcf6ln"], 1, "not valid UTF-8"),
        (["--lossy", "text", "0", "y", "K\udcf6ln"], 1, "text Y"),
        (["--lossy", "run", "-"], 2, "UTF-8"),
        (["help", "cirle"], 2, '"circle"'),
    ])
    def test_mistakes_get_one_line_without_a_daemon(self, alone, words, status, says):
        result = alone(*words, status=status)
        assert result.stdout == ""
        assert result.stderr.startswith("rasterctl: ") and result.stderr.count("\n") == 1
        assert says in result.stderr

    def test_refusal_by_the_daemon(self, daemon):
        daemon.ctl("layer", "status")
        assert '"status"' in daemon.ctl("remove", "stauts", status=1).stderr

    def test_info_and_list(self, daemon):
        screen = Reply.parse(daemon.ctl("info").stdout.splitlines()[0])
        assert (screen.verb, screen["width"], screen["height"]) == ("screen", "320", "240")
        daemon.ctl("layer", "a/b", "z=3")
        listed = {reply.args[0]: reply for reply in map(Reply.parse, daemon.ctl("list").stdout.splitlines())}
        assert listed["a/b"]["z"] == "3"

    def test_json(self, daemon):
        daemon.ctl("layer", "12", "visible=off")
        replies = [json.loads(line) for line in daemon.ctl("--json", "run", "-", input="info\nlist\nsync\n")
                   .stdout.splitlines()]
        assert replies[0] == {"kind": "screen", "width": 320, "height": 240, "power": True, "brightness": 100}
        assert [reply["visible"] for reply in replies if reply.get("name") == "12"] == [False]
        assert replies[-1] == {"kind": "done"}

    def test_json_error(self, daemon):
        error = json.loads(daemon.ctl("--json", "run", "-", input="\nremove nothing\n", status=1).stdout)
        assert (error["kind"], error["line"]) == ("error", 2) and "nothing" in error["message"]

    def test_lost_output_is_a_failure(self, daemon):
        with open("/dev/full", "w") as full:
            assert "No space" in daemon.ctl("info", stdout=full, status=1).stderr
        assert "standard output" in daemon.ctl("info", preexec_fn=lambda: os.close(1), status=1).stderr

    def test_version(self, daemon):
        version = next(reply["version"] for reply in daemon.ask("info") if reply.verb == "daemon")
        assert daemon.ctl("--version").stdout == f"rasterctl {version}\n"

    def test_help_covers_every_verb(self, alone):
        overview = alone("help").stdout
        assert alone("--help").stdout == overview
        names = [line.split()[0] for line in overview.splitlines() if line[:2] == "  " and line[2].isalpha()]
        assert {"circle", "model", "events"} <= set(names)
        for name in [*names, "run"]:
            page = alone("help", name).stdout
            assert name in page.splitlines()[0] and "Example:" in page and "(null)" not in page
        assert "evenodd" in alone("help", "POLYGON").stdout

    @pytest.mark.plain
    def test_links_only_the_c_library(self):
        needed = set(re.findall(r"NEEDED.*\[(lib\w+)", run("readelf", "-d", program("rasterctl")).stdout))
        assert needed - {"libm"} == {"libc"}


class TestDefaultLayer:
    ENV = {"RASTERD_LAYER": "app"}

    def test_takes_shapes_scenes_and_scripts(self, daemon, square):
        daemon.ctl("circle", 5, 5, 5, "id=dot", env=self.ENV)
        daemon.ctl("model", square, env=self.ENV)
        daemon.ctl("run", "-", input="rect 0 0 1 1 id=box\n", env=self.ENV)
        assert layers(daemon).keys() - {"main"} == {"app", "app/dot", "app/scene", "app/box"}

    def test_is_not_made_without_need(self, daemon):
        daemon.ctl("list", env=self.ENV)
        daemon.ctl("clear", "layer=other", env=self.ENV)
        daemon.ctl("node", "n", "mesh=missing", env=self.ENV, status=1)
        assert layers(daemon).keys() - {"main"} == {"other"}

    def test_bad_name_is_blamed_on_the_variable(self, alone):
        assert "RASTERD_LAYER" in alone("clear", env={"RASTERD_LAYER": "a//b"}, status=2).stderr


class TestWaiting:
    def test_daemon_may_start_late(self, daemon, sockets, spawn):
        process = spawn(sockets / "late", "clear", "fill=red")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        (sockets / "late").symlink_to(daemon.socket)
        assert process.wait(TIMEOUT) == 0
        assert centre(daemon) == RED

    def test_daemon_that_hangs_up(self, listen, spawn):
        listener = listen()
        process = spawn(listener.getsockname(), "clear")
        accept(listener).close()
        assert process.wait(TIMEOUT) == 3
        assert "closed the connection" in process.stderr.read()

    @pytest.mark.plain
    def test_only_a_daemon_that_never_answers_is_given_up(self, daemon, sockets, listen, spawn):
        """The cases share one test so that they share its ten seconds."""
        busy = listen("busy")
        rendering = spawn(busy.getsockname(), "clear")
        quiet = spawn(daemon.socket, "events", "key")
        with accept(busy) as first:
            given_up = [spawn(sockets / "missing", "clear"), spawn(listen("silent").getsockname(), "clear")]
            with accept(busy) as second:
                second.sendall(b"screen width=1 height=1\n")
            for process in given_up:
                assert process.wait(TIMEOUT) == 3
                assert f"no daemon answered at {sockets}" in process.stderr.read()
            first.sendall(b"done\n")
            assert rendering.wait(TIMEOUT) == 0
        assert quiet.poll() is None
        quiet.kill()


class TestEvents:
    KEYS = 'key a state=down text="a $(b)\\nc" seq=1\nkey Shift_L state=down seq=2\n'

    @pytest.mark.parametrize("words, expected", [
        (["events", "key"], KEYS.splitlines()),
        (["events", "key", "field=text"], ["a $(b) c", ""]),
        (["events", "key", "field=NAME"], ["a", "Shift_L"]),
        (["events", "key", "field=kind"], ["key", "key"]),
        (["--json", "events", "key"], ['{"kind":"key","name":"a","state":"down","text":"a $(b)\\nc","seq":1}',
                                       '{"kind":"key","name":"Shift_L","state":"down","seq":2}']),
    ])
    def test_each_is_one_flushed_line(self, listen, spawn, words, expected):
        listener = listen()
        process = spawn(listener.getsockname(), *words, "count=2")
        with accept(listener) as client:
            for event, line in zip(self.KEYS.splitlines(keepends=True), expected):
                client.sendall(event.encode())
                assert process.stdout.readline() == line + "\n"
            client.sendall(b"done count=2\n")
            while client.recv(65536):
                client.sendall(b"done\n")
        assert process.wait(TIMEOUT) == 0
        assert process.stdout.read() == ""

    def test_timeout_ends_in_silence(self, daemon):
        assert daemon.ctl("events", "all", "count=1", "timeout=10ms").stdout == ""

    def test_it_ends_with_its_reader_and_not_at_the_next_event(self, daemon):
        process = daemon.spawn_ctl("events", "tap", "start=on")
        assert process.stdout.readline().startswith("start ")
        process.stdout.close()
        assert process.wait(TIMEOUT) == 0

    def test_script_goes_on_afterwards(self, daemon):
        script = "info\nevents key timeout=10ms field=text\nclear fill=red\n"
        assert verbs(daemon.ctl("run", "-", input=script).stdout) == ["screen", "output", "daemon"]
        assert centre(daemon) == RED


class TestScreenshot:
    def test_file_and_standard_output_hold_the_screen(self, start_daemon, tmp_path):
        daemon = start_daemon(123, 45)
        daemon.draw("clear fill=navy", "circle 30 20 17.5 fill=#ff800080")
        daemon.ctl("screenshot", "a=b.png", cwd=tmp_path, umask=0o027)
        assert np.array_equal(read_png(tmp_path / "a=b.png"), daemon.screenshot())
        assert (tmp_path / "a=b.png").stat().st_mode & 0o777 == 0o640
        for name in "-", "/dev/stdout":
            png = daemon.ctl("screenshot", name, text=False).stdout
            assert np.array_equal(read_png(io.BytesIO(png)), daemon.screenshot())

    def test_replacing_keeps_link_and_mode(self, daemon, tmp_path):
        file, link = tmp_path / "file.png", tmp_path / "link.png"
        file.touch(0o600)
        link.symlink_to(file.name)
        daemon.ctl("screenshot", link)
        assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o600
        assert read_png(file).shape == (240, 320, 3)

    def test_a_link_to_a_missing_file_stays_a_link(self, daemon, tmp_path):
        file, link = tmp_path / "file.png", tmp_path / "link.png"
        link.symlink_to(file.name)
        daemon.ctl("screenshot", link)
        assert link.is_symlink() and read_png(file).shape == (240, 320, 3)

    def test_failure_leaves_the_old_file(self, start_daemon, tmp_path):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

        daemon = start_daemon(2, 2)
        file = tmp_path / "old.png"
        file.write_text("old")
        result = daemon.ctl("screenshot", file, preexec_fn=limit_files, restore_signals=False, status=1)
        assert f"can't write {file}" in result.stderr
        daemon.ctl("run", "-", input=f"begin\nscreenshot {file}\n", status=1)
        assert list(tmp_path.iterdir()) == [file] and file.read_text() == "old"

    def test_missing_folder_is_named(self, daemon, tmp_path):
        assert "no/a.png: No such" in daemon.ctl("screenshot", tmp_path / "no/a.png", status=1).stderr

    def test_spares_a_terminal(self, alone):
        master, terminal = os.openpty()
        with open(master), open(terminal):
            assert "terminal" in alone("screenshot", "-", stdout=terminal, status=2).stderr


class TestRun:
    @pytest.mark.parametrize("wrong", [
        "remove nothing", "cirle 1 2 3", "model missing.obj", 'path "M 0 0', "pop", "commit", "screenshot",
        "onerror continue", "mesh m positions=0,0,0 more=on", "mesh m positions=0,0,0 indices=0,0,7",
    ])
    def test_stops_at_the_first_error_and_names_it(self, daemon, tmp_path, wrong):
        script = tmp_path / "script"
        script.write_text(f"# a comment\n\nclear fill=red\n{wrong}\nclear fill=blue\nnonsense\n")
        errors = daemon.ctl("run", script, status=1).stderr
        assert errors.startswith(f"rasterctl: {script}:4: ") and errors.count("\n") == 1
        assert centre(daemon) == RED

    def test_lines_are_counted_past_models_chunks_and_many_commands(self, daemon, square):
        lines = [f"model {square}", "mesh m positions=0,0,0 more=on", "mesh m positions=1,0,0,0,1,0",
                 *["push", "", "pop"] * 40000, "remove nothing", *["push", "pop"] * 40000]
        errors = daemon.ctl("run", "-", input="\n".join(lines), status=1).stderr
        assert errors.startswith(f"rasterctl: <stdin>:{lines.index('remove nothing') + 1}: ")

    @pytest.mark.parametrize("rest, line", [("", 2), ("remove nothing\ncommit\n", 4), ("cirle\ncommit\n", 4),
                                            ("sync\ncommit\n", 4), ("events key\ncommit\n", 4),
                                            ("model missing.obj\ncommit\n", 4)])
    def test_failed_transaction_draws_nothing(self, daemon, rest, line):
        result = daemon.ctl("run", "-", input="clear fill=red\nbegin\nclear fill=blue\n" + rest, status=1)
        assert f"<stdin>:{line}: " in result.stderr
        assert centre(daemon) == RED

    def test_files_as_people_save_them(self, daemon, tmp_path):
        script = tmp_path / "script"
        script.write_bytes(b"\xef\xbb\xbf# note\r\n\r\n\tCLEAR\tFill=Red \r\nrect 0 0 9 9 fill=lime")
        daemon.ctl("run", script)
        assert (pixel(daemon.screenshot(), 4, 4), centre(daemon)) == (LIME, RED)

    def test_files_are_relative_to_the_script(self, daemon, square, tmp_path):
        (tmp_path / "script").write_text("screenshot before.png\n"
                                         "model square.obj shading=unlit color=lime name='a \"b\"'\n"
                                         "screenshot after.png\nremove 'a \"b\"' kind=node\n")
        daemon.ctl("run", f"{tmp_path.name}/script", cwd=tmp_path.parent)
        assert pixel(read_png(tmp_path / "before.png"), 160, 120) == BLACK
        assert pixel(read_png(tmp_path / "after.png"), 160, 120) == LIME

    def test_model_joins_an_open_transaction(self, daemon, square):
        daemon.ctl("run", "-", input=f"begin\nmodel {square}\nabort\n")
        assert centre(daemon) == BLACK

    def test_model_leaves_the_selection_alone(self, daemon, square):
        daemon.ctl("run", "-", input=f"layer a\nmodel {square} scene=b background=red\nclear id=c\n")
        assert "a/c" in layers(daemon)

    def test_standard_input_is_the_script_or_a_model(self, daemon):
        assert "standard input" in daemon.ctl("run", "-", input="model -\n", status=1).stderr
        daemon.ctl("model", "-", "shading=unlit", "color=blue", input=SQUARE_OBJ)
        assert centre(daemon) == BLUE

    def test_a_pipe_is_followed_line_by_line(self, daemon):
        process = daemon.spawn_ctl("run", "-")
        process.stdin.write("clear fill=red\n")
        wait_until(lambda: centre(daemon) == RED, "the first line is drawn")
        process.stdin.write("info\n")
        assert process.stdout.readline().startswith("screen ")
        process.stdin.write("remove nothing\n")
        assert process.wait(TIMEOUT) == 1
        assert "<stdin>:3: " in process.stderr.read()


class TestPrint:
    def test_text_draws_what_the_command_would(self, start_daemon, alone, square):
        direct, relayed = start_daemon(), start_daemon()
        for words in (["polygon", "10,10 90%,20.25 50%,80%", "fill=hsl(20, 80%, 50%)", "opacity=0.3"],
                      ["model", square, "rotation=20,30,0", "color=teal"]):
            direct.ctl(*words)
            relayed.draw(*alone("--print", "--size", "320x240", *words).stdout.splitlines())
        assert direct.screenshot().any() and np.array_equal(direct.screenshot(), relayed.screenshot())

    def test_data_stays_data(self, alone):
        name = "x\" 'y' z=1 #"
        line, = alone("--print", "light", name).stdout.splitlines()
        assert Reply.parse(line) == Reply("light", [name], {})

    def test_default_layer_does_not_change_the_selection(self, alone):
        assert alone("--print", "clear", env={"RASTERD_LAYER": "app"}).stdout == "clear layer=app\n"

    def test_uploads_get_one_transaction(self, alone, square):
        for line in f"model {square}", "mesh m positions=0,0,0,1,0,0,0,1,0":
            printed = alone("--print", *line.split()).stdout
            assert (verbs(printed)[0], verbs(printed)[-1]) == ("begin", "commit") and "mesh" in verbs(printed)
            assert alone("--print", "run", "-", input=f"begin\n{line}\ncommit\n").stdout == printed

    def test_failure_closes_the_transaction(self, alone):
        result = alone("--print", "run", "-", input="begin\nclear\ncirle\n", status=1)
        assert result.stdout == "begin\nclear\nabort\n"
        assert alone("--print", "mesh", "m", "positions=0,0,0", "indices=0,0,7", status=1).stdout == ""


@pytest.mark.threads
@pytest.mark.parametrize("width, height", [(640, 360), (300, 400)])
def test_showcase_fits_any_screen(start_daemon, width, height):
    daemon = start_daemon(width, height)
    path = f"{program('rasterctl').parent}:{os.environ['PATH']}"
    run(ROOT / "clients/examples/showcase.sh", env={"RASTERD_SOCKET": daemon.socket, "PATH": path})
    with_mesh = daemon.screenshot()
    daemon.draw("remove showcase/knot")
    assert daemon.screenshot().any(axis=2).all()
    assert (with_mesh != daemon.screenshot()).any(axis=2).mean() > 0.03


def test_lossy_marks_each_stray_byte_and_keeps_the_rest():
    def printed(*options, text):
        return run(program("rasterctl"), "--print", *options, "text", 0, 0, text).stdout

    dirty = b"K\xf6ln \xc3\xa9\xf0\x9f\x98\x80 \xf4\x90\x80\x80 \xed\xa0\x80 \xc0\xa2 \xe2\x82."
    clean = dirty.decode(errors="surrogateescape").translate(dict.fromkeys(range(0xdc80, 0xdd00), 0xfffd))
    assert printed("--lossy", text=dirty.decode(errors="surrogateescape")) == printed(text=clean)
