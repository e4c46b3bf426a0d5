"""Fixtures for tests of the whole product. docs/testing.md shows how to use them."""

import contextlib
import json
import os
import shutil

import pytest

pytest.register_assert_rewrite("drawings", "harness", "pictures", "probes", "restarts")

import harness  # noqa: E402
from restarts import Kiosk  # noqa: E402
from vm.machine import QEMU, Machine  # noqa: E402


@pytest.fixture
def start_daemon():
    """start_daemon(width, height, *options) gives a harness.Daemon, stopped and checked after the test."""
    with contextlib.ExitStack() as started:
        def start(width=320, height=240, *options, **settings):
            daemon = harness.Daemon(width, height, *options, **settings)
            started.callback(daemon.stop)
            return daemon

        yield start


@pytest.fixture
def daemon(start_daemon):
    """A daemon with a 320x240 screen."""
    return start_daemon()


@pytest.fixture
def kiosk(start_daemon, tmp_path):
    """A restarts.Kiosk that has no daemon yet."""
    return Kiosk(start_daemon, tmp_path / "state")


@pytest.fixture(scope="session")
def corpus():
    """The folder of public sample files, which is not part of the project."""
    folder = harness.ROOT.parent / "shared/corpus"
    if not folder.is_dir():
        pytest.skip(f"the sample files are not at {folder}")
    return folder


@pytest.fixture(scope="session")
def payload(tmp_path_factory):
    """The staged install. Files put here before a guest asks for them appear in its /payload."""
    options = json.loads((harness.BUILD / "meson-info/intro-buildoptions.json").read_text())
    options = {option["name"]: option["value"] for option in options}
    if options["prefix"] != "/usr" or options["b_sanitize"] != "none":
        pytest.skip("the guest needs a build with --prefix=/usr and no sanitizers")
    if not shutil.which(QEMU):
        pytest.skip(f"{QEMU} is not installed")
    folder = tmp_path_factory.mktemp("payload")
    folder.chmod(0o755)
    harness.run("meson", "install", "-C", harness.BUILD, "--no-rebuild", "--destdir", folder)
    return folder


@pytest.fixture(scope="session")
def boot(payload, tmp_path_factory):
    """`with boot(devices, **options) as guest` gives a vm.machine.Machine that has the product installed."""
    return lambda devices, **options: Machine(tmp_path_factory.mktemp("machine"), payload, devices, **options)


def pytest_collection_modifyitems(items):
    """The machines take longest, so they start first, and no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("vm"))


def forbid_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped when CI is set. {report.longrepr[2]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    forbid_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    forbid_skip_in_ci((yield).get_result())
