"""The configuration file, reloading, and what a service manager is told."""

import os
import re
import signal
import socket

import pytest

from harness import ROOT, TIMEOUT, program, run, wait_until

CLEAN = "[screen]\nsize = 300x200\n\n[daemon]\nthreads = 2\n"


@pytest.fixture
def config(tmp_path):
    return tmp_path / "rasterd.conf"


@pytest.fixture
def manager():
    """A socket on which to hear what the daemon tells a service manager."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("")
        listener.settimeout(TIMEOUT)
        yield listener


def managed_by(manager):
    return {"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode()}


def hear_until(manager, last):
    heard = []
    while last not in heard:
        heard += manager.recv(4096).decode().split("\n")
    return heard


def screen_size(daemon):
    screen = daemon.ask("info")[0]
    return int(screen["width"]), int(screen["height"])


def problem(daemon):
    return next((reply["message"] for reply in daemon.ask("doctor") if reply.args == ["configuration"]), None)


def check(config, status):
    return run(program("rasterd"), "--config", config, "--check", status=status).stderr


def reload(daemon, config, text):
    config.write_text(text)
    daemon.process.send_signal(signal.SIGHUP)


@pytest.mark.parametrize("text", [
    CLEAN,
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    "\ufeff" + CLEAN,
    "\ufeff# a comment\n" + CLEAN,
    CLEAN.upper(),
    CLEAN.replace(" ", "\t"),
    CLEAN.replace(" ", "\u00a0"),
    CLEAN.replace(" =", ":"),
    "[screen]\nsize=300x200",
    "  [ screen ]  \n    rotate = 0\n    size = 300 x 200\n",
    '[screen]\nsize = "300x200" # wide\n',
    "[screen] ; it's ours\nsize = '300\u00d7200'\t; \"wide\n",
    "# " + "long " * 1000 + "\n[screen]\nsize = 300x200" + " " * 500 + "# " + "x" * 500,
    "[screen]\nsize = 1x1\n[daemon]\n[screen]\nsize = 300x200\n",
], ids=lambda text: ascii(text[:24]))
def test_a_file_as_people_save_it(start_daemon, config, text):
    config.write_bytes(text.encode())
    assert screen_size(start_daemon(320, 240, "--config", config)) == (300, 200)


@pytest.mark.parametrize("text, line, cause", [
    ("[screen]\n\nrotat = 90", 3, 'no key "rotat"; did you mean "rotate"?'),
    ("[screen]\ncolour = red", 2, "this section has size rotate layout"),
    ("# a\r\n[sceen]\r\n", 2, 'did you mean "screen"?'),
    ("rotate = 90", 1, "rotate belongs under [screen]"),
    ("[screen]\nmode = 800x600", 2, "mode belongs under [output NAME]"),
    ("[screen]\nrotate = 45\nsize = no", 2, 'rotate takes 0, 90, 180 or 270, not "45"'),
    ("[screen]\nrotate 90\nsize = no", 2, "expected KEY = VALUE"),
    ("[screen]\nrotate = 0\n  90", 3, "expected KEY = VALUE"),
    ("[screen]\nrotate =", 2, "rotate has no value"),
    ('[screen]\nrotate = "90', 2, "closing quote"),
    ("[screen] rotate = 90", 1, "must end with its ]"),
    ("[screen\nrotate = 90", 1, "must end with its ]"),
    ("[screen one]", 1, "takes no name"),
    ("[screen]\nlayout = miror", 2, 'did you mean "mirror"?'),
    ("[screen]\nsize = 16385x1", 2, "16384x16384"),
    ("[screen]\nsize = 4294967596x200", 2, "16384x16384"),
    ("[daemon]\nstate_dir = /run/a", 2, 'did you mean "state-dir"?'),
    ("[daemon]\nstate-dir = ~/state", 2, "a path that starts with /"),
    ("[daemon]\nsocket = /" + "s" * 107, 2, "1 to 107 bytes"),
    ("[daemon]\nstate-dir = /" + "s" * 300, 2, "the line is longer than"),
    ("[daemon]\noutput = fbdv", 2, 'did you mean "fbdev"?'),
    ("[daemon]\nthreads = 0", 2, "from 1 to 64"),
    ("[output]", 1, "[output HDMI-A-1]"),
    ("[output DP-1]\nmode = 800x600@", 2, "WxH@HZ"),
    ("[output DP-1]\nmode = 800x600@59,94", 2, "WxH@HZ"),
    ("[output DP-1]\nposition = -1,0", 2, "X,Y"),
    ("[output DP-1]\nenable = maybe", 2, "on or off"),
    ("[output DP-1]\nformat = RGB556", 2, 'did you mean "RGB5'),
    ("[output DP-1]\nbacklight = ../x", 2, "/sys/class/backlight"),
    ("".join(f"[output DP-{i}]\n" for i in range(17)), 17, "at most 16 outputs"),
    ("[device]", 1, "[device 05e0:1200]"),
    ("[screen]\nvariant = intl", 2, "variant belongs under [input] or [device NAME]"),
    ("[device Acme [v2]]\nscanner = maybe", 2, "auto, on or off"),
    ("[input]\nrepeat-delay = 500", 2, "from 50ms to 10s"),
    ("[idle]\noff = 10 days", 2, "as in 90s, 10m or 2h"),
    ("[idle]\nbrightness = 0.2", 2, "from 0 to 100"),
    ("".join(f"[device {i}]\n" for i in range(17)), 17, "at most 16 devices"),
    ("[screen]".encode("utf-16"), 1, "save it as UTF-8"),
    ("#" * 2 ** 21, 1, "longer than 1 MiB"),
], ids=lambda value: ascii(value)[:24])
def test_a_mistake_names_file_line_and_cause(config, text, line, cause):
    config.write_bytes(text if isinstance(text, bytes) else text.encode())
    message = check(config, 2)
    assert f"{config}:{line}: " in message and cause in message


def test_every_form_of_an_output_is_taken(config):
    config.write_text('[Output "hdmi-a-1"]\nenable = yes\nforce = TRUE\nmode = 1920x1080 @ 59.94 Hz\n'
                      "mode = Preferred\nposition = 1920, 0\nposition = 0 0\n"
                      "format = rgb565\nbacklight = None\n")
    assert check(config, 0) == ""


def test_the_sample_is_right_as_it_is_and_with_every_key_on(config):
    sample = ROOT / "systemd/rasterd.conf"
    assert check(sample, 0) == ""
    text, count = re.subn(r"^#(?=\S)", "", sample.read_text(), flags=re.MULTILINE)
    config.write_text(text)
    assert count > 10 and check(config, 0) == ""


def test_a_file_that_cannot_be_read_is_named(config):
    assert f"cannot read {config}: No such file" in check(config, 2)
    assert "Is a directory" in check(config.parent, 2)


def test_by_hand_a_mistake_stops_the_start(config):
    config.write_text("[screen]\nrotate = 45\n")
    result = run(program("rasterd"), "--config", config, "--output", "headless:8x8",
                 "--socket", config.parent / "socket", status=2)
    assert f"{config}:2: " in result.stderr


def test_as_a_service_only_the_wrong_lines_are_left_out(start_daemon, config, manager):
    config.write_text("[screen]\nrotate = 45\nsize = 300x200\n[sceen]\nsize = 1x1\n")
    daemon = start_daemon(320, 240, "--config", config, env=managed_by(manager))
    assert screen_size(daemon) == (300, 200)
    assert problem(daemon).startswith(f"{config}:2: ")
    assert f"STATUS=configuration: {problem(daemon)}" in hear_until(manager, "READY=1")


def test_reload_applies_a_file_and_a_bad_one_changes_nothing(start_daemon, config):
    config.write_text("")
    daemon = start_daemon(320, 240, "--config", config)
    reload(daemon, config, "[screen]\nrotate = 90\n")
    wait_until(lambda: screen_size(daemon) == (240, 320), "the screen has turned")

    reload(daemon, config, "[screen]\nsize = 100x100\nrotate = 9\n")
    assert wait_until(lambda: problem(daemon), "there is a problem").startswith(f"{config}:3: ")
    assert screen_size(daemon) == (240, 320)

    reload(daemon, config, "")
    wait_until(lambda: screen_size(daemon) == (320, 240), "the default is back")
    assert problem(daemon) is None


def test_an_outputs_section_applies_to_that_output(start_daemon, config):
    config.write_text("[screen]\nrotate = 180\n[output HEADLESS]\nrotate = 90\n[output DP-1]\nrotate = 0\n")
    assert screen_size(start_daemon(320, 240, "--config", config)) == (240, 320)


def test_a_section_for_no_output_is_pointed_out(start_daemon, config):
    config.write_text("[output headles]\nrotate = 90\n")
    daemon = start_daemon(320, 240, "--config", config)
    assert 'did you mean "headless"?' in daemon.log()
    reload(daemon, config, "")
    wait_until(lambda: "headles]" not in str(daemon.ask("doctor")), "the note is gone")


def test_the_command_line_wins_also_after_a_reload(start_daemon, config, manager):
    config.write_text("[screen]\nrotate = 0\n[daemon]\noutput = headless:8x8\n")
    daemon = start_daemon(320, 240, "--config", config, "--rotate", "90", env=managed_by(manager))
    hear_until(manager, "READY=1")
    assert screen_size(daemon) == (240, 320)
    reload(daemon, config, "[daemon]\noutput = headless:9x9\n[output headless]\nrotate = 180\n")
    assert "RELOADING=1" in hear_until(manager, "READY=1")
    assert screen_size(daemon) == (240, 320) and problem(daemon) is None


def test_a_setting_that_needs_a_restart_says_so(start_daemon, config):
    config.write_text(CLEAN)
    daemon = start_daemon(320, 240, "--config", config)
    reload(daemon, config, "[screen]\nsize = 100x50\n[daemon]\nthreads = 3\n")
    assert "threads needs a restart" in wait_until(lambda: problem(daemon), "there is a problem")
    wait_until(lambda: screen_size(daemon) == (100, 50), "the rest is applied")
    reload(daemon, config, CLEAN)
    wait_until(lambda: not problem(daemon), "the problem is gone")


def test_the_manager_hears_status_and_watchdog(start_daemon, manager):
    daemon = start_daemon(320, 240, env=managed_by(manager) | {"WATCHDOG_USEC": 200000})
    assert "STATUS=Showing on headless 320x240" in hear_until(manager, "READY=1")
    for _ in range(2):
        assert hear_until(manager, "WATCHDOG=1") == ["WATCHDOG=1"]
    manager.close()
    daemon.draw("clear fill=red")


def test_a_files_name_cannot_forge_a_message_to_the_manager(start_daemon, tmp_path, manager):
    start_daemon(320, 240, "--config", tmp_path / "a\nSTOPPING=1\n", env=managed_by(manager))
    assert [line.split("=")[0] for line in hear_until(manager, "READY=1")] == ["STATUS", "READY"]


def test_state_is_kept_on_another_socket_only_where_asked(start_daemon, config, tmp_path):
    def keeps_a_layer(*options):
        first = start_daemon(64, 64, *options)
        first.draw("layer kept", "clear fill=red")
        first.stop()
        return any(reply.args == ["kept"] for reply in start_daemon(64, 64, *options).ask("list"))

    config.write_text(f'[daemon]\nstate-dir = "{tmp_path}/my #1"\n')
    assert not keeps_a_layer()
    assert not keeps_a_layer("--config", config, "--state-dir", "none")
    assert keeps_a_layer("--config", config)
    assert os.listdir(tmp_path / "my #1")
