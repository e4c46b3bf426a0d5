"""The Debian packages. The tests in a machine share it, and follow the life of one install in order."""

import os
import re
import shutil

import pytest

import builds
from harness import ROOT, run, wait_until
from pictures import pixel, read_png
from vm.console import GETTY, check_console_is_usable
from vm.machine import Machine

pytestmark = [pytest.mark.plain, pytest.mark.packaging]

PROGRAMS = ["rasterd", "rasterd-loader", "rasterd-model-loader"]
DEVICES = ["VGA,id=screen,xres=640,yres=480", "virtio-keyboard-pci"]
LINKS = ["multi-user.target.wants/rasterd.service", "sockets.target.wants/rasterd.socket"]
SHOW = "systemctl show --value --property"


def field(package, name):
    return run("dpkg-deb", "--field", package, name).stdout.strip()


def named_in(relations):
    return set(re.findall(r"(?:^|[,|])\s*([\w.+-]+)", relations))


def build_packages(folder, env):
    builds.slowly(ROOT / "tools/deb", folder, env=env)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


def check_with_lintian(packages):
    builds.slowly("lintian", "--fail-on=error", *packages.values())


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    quickly = {"DPKG_DEB_COMPRESSOR_TYPE": "gzip", "DPKG_DEB_COMPRESSOR_LEVEL": 1}
    return build_packages(tmp_path_factory.mktemp("packages"), builds.same_flags_for_debian() | quickly)


def test_lintian_finds_no_error(packages):
    assert packages.keys() == {*PROGRAMS, "librasterd0", "librasterd-dev"}
    check_with_lintian(packages)


def test_only_the_model_loader_brings_assimp(packages):
    def brings(name):
        return field(packages[name], "Depends") + field(packages[name], "Recommends")

    assert "libassimp" in brings("rasterd-model-loader")
    for name in packages.keys() - {"rasterd-model-loader"}:
        assert not re.search("assimp|rasterd-model-loader", brings(name)), name


def write_next_version(package, target):
    tree = target.with_suffix("")
    run("dpkg-deb", "--raw-extract", package, tree)
    control, version = tree / "DEBIAN/control", field(package, "Version")
    text = control.read_text().replace(f"Version: {version}", f"Version: {version}+1")
    control.write_text(text.replace(f"(= {version})", f"(= {version}+1)"))
    run("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, target)
    shutil.rmtree(tree)


def host_as_a_package(packages):
    """A database for dpkg. The guest's /usr is the host's, so one package provides what the host has."""
    needed = named_in(",".join(field(package, "Depends") for package in packages.values()))
    listing = run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Version}\n").stdout
    installed = re.findall(r"(?m)^installed (\S+) (\S+)", listing)
    provides = [f"{name} (= {version})" for name, version in installed if name in needed - packages.keys()]
    return ("Package: host\nStatus: install ok installed\nVersion: 1\nArchitecture: all\n"
            "Multi-Arch: foreign\nMaintainer: none\nDescription: the host\n"
            f"Provides: {', '.join(provides)}\n")


@pytest.fixture(scope="module")
def guest(packages, tmp_path_factory):
    payload = tmp_path_factory.mktemp("payload")
    payload.chmod(0o755)
    for folder in "usr", "old", "new", "dpkg/info", "dpkg/updates":
        (payload / folder).mkdir(parents=True)
    for name in PROGRAMS:
        shutil.copy(packages[name], payload / f"old/{name}.deb")
        write_next_version(packages[name], payload / f"new/{name}.deb")
    (payload / "dpkg/status").write_text(host_as_a_package(packages))
    (payload / "dpkg/info/host.list").touch()
    (payload / "getty.conf").write_text(GETTY)
    with Machine(tmp_path_factory.mktemp("machine"), payload, DEVICES) as booted:
        booted.run("rm -f /usr/sbin/policy-rc.d")  # a host that is a container has one, against all services
        booted.run("cd /etc/systemd/system && mkdir -p getty@tty1.service.d /var/lib && touch /run/typed && "
                   "cp /payload/getty.conf getty@tty1.service.d && cp -r /payload/dpkg /var/lib && "
                   "systemctl enable --now getty@tty1")
        yield booted
        print(booted.run("journalctl --output short-monotonic --unit 'rasterd*' --unit 'getty*'"))


def check_user_and_links(guest, root=""):
    accounts = guest.run(f"cd {root}/etc && cat passwd group && cd systemd/system && ls {' '.join(LINKS)}")
    for line in r"rasterd:x:\d+:\d+:.*nologin", r"rasterd:x:\d+:", r"rasterd-admin:x:\d+:", \
            r"video:x:\d+:rasterd", r"input:x:\d+:rasterd":
        assert re.search(f"(?m)^{line}$", accounts), accounts


@pytest.mark.vm
def test_it_installs_in_a_chroot(guest):
    guest.run("mkdir /image && cd /image && mkdir -p dev etc run tmp usr var/lib changes work && "
              "ln -s usr/bin usr/lib usr/lib64 usr/sbin . && cp -a /dev/null dev && "
              "mount -t overlay -o lowerdir=/layers/host,upperdir=changes,workdir=work usr usr && "
              "cp /etc/passwd /etc/group /etc/ld.so.cache etc && cp -r /payload/dpkg var/lib && "
              "cp /payload/old/rasterd.deb . && chroot . dpkg --install rasterd.deb")
    check_user_and_links(guest, "/image")
    guest.run("! grep rasterd /etc/passwd && ! test -e /run/rasterd.socket")


@pytest.mark.vm
def test_installed_it_runs_and_draws(guest):
    guest.run("dpkg --install /payload/old/*.deb")
    check_user_and_links(guest)
    assert guest.run(f"{SHOW} ActiveState rasterd.socket rasterd getty@tty1").split() == [
        "active", "active", "inactive"]
    guest.write("/run/triangle.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n")
    guest.draw("clear fill=red", "screenshot /run/red.png", "clear fill=navy",
               "image /run/red.png x=0 y=0 w=64 h=48",
               "text 600 40 \N{FULL BLOCK} size=40 anchor=center id=text",
               "model /run/triangle.obj shading=unlit color=lime")
    picture = guest.screendump("screen")
    assert [pixel(picture, *place) for place in [(9, 9), (600, 40), (320, 240), (9, 470)]] == [
        (255, 0, 0), (255, 255, 255), (0, 255, 0), (0, 0, 128)]


@pytest.mark.vm
def test_an_upgrade_keeps_the_picture_and_clients_reconnect(guest):
    picture, before = guest.screendump("screen"), guest.run(f"{SHOW} MainPID rasterd").strip()
    guest.run("mkfifo /run/lines; rasterctl events key >/run/events 2>&1 & echo $! >/run/clients; "
              "rasterctl run - <>/run/lines >/run/replies 2>&1 & echo $! >>/run/clients; "
              "echo info >/run/lines")
    wait_until(lambda: guest.run("cat /run/replies"), "the script is connected")

    dumps = guest.watch("dpkg --install /payload/new/*.deb && rasterctl sync shown=on", picture, ["screen"])
    assert dumps > 20
    after = guest.run(f"{SHOW} MainPID rasterd").strip()
    assert after != before and guest.run(f"readlink /proc/{after}/exe") == "/usr/bin/rasterd\n"

    wait_until(lambda: "reconnected" in guest.run("cat /run/events"), "the listener is back")
    guest.run("echo rect 0 90% 10% 10% fill=yellow >/run/lines")
    wait_until(lambda: pixel(guest.screendump("screen"), 9, 470) == (255, 255, 0), "the script draws on")
    assert pixel(guest.screendump("screen"), 320, 240) == (0, 255, 0)


@pytest.mark.vm
def test_removing_restores_the_console(guest):
    """The clients of the last test are still there, and keep trying to connect."""
    guest.run("touch /etc/rasterd.conf /var/lib/rasterd/calibration && dpkg --remove " + " ".join(PROGRAMS))
    check_console_is_usable(guest)
    assert guest.run("systemctl list-units --all --no-legend --state=active,failed 'rasterd*'") == ""
    guest.run("ls /etc/rasterd.conf /var/lib/rasterd/calibration")


@pytest.mark.vm
def test_installing_from_the_console_does_not_end_that_login(guest):
    guest.run("kill -KILL $(cat /run/clients) || true")  # or they would start it through the socket
    # The inner session has no terminal, as dpkg has another under apt or sudo.
    guest.run("systemctl stop getty@tty1 && setsid --wait --ctty sh -c "
              "'setsid --fork --wait dpkg --install /payload/new/rasterd.deb; true' </dev/tty1 >/run/said")
    assert "not started yet" in guest.run("cat /run/said")
    assert guest.run(f"{SHOW} ActiveState rasterd.socket rasterd").split() == ["active", "inactive"]
    guest.draw("clear fill=teal")
    assert (guest.screendump("screen") == (0, 128, 128)).all()


@pytest.mark.vm
def test_purging_leaves_only_the_user(guest):
    guest.run("dpkg --purge " + " ".join(PROGRAMS))
    assert guest.run("find /etc /var /run /layers/changes -name '*raster*'") == ""
    guest.run("id rasterd")


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("debootstrap"), reason="needs root and debootstrap")
def test_with_debians_flags_apt_installs_them_in_a_new_system(tmp_path):
    """The daemon's package alone must draw text, so nothing is missing from its dependencies."""
    root = tmp_path / "root"
    mirror = run("apt-get", "indextargets", "--format=$(REPO_URI)", "Codename: bookworm").stdout.split()[0]
    builds.slowly("debootstrap", "--variant=minbase", "bookworm", root, mirror)
    packages = build_packages(root / "packages", {})
    check_with_lintian(packages)

    def inside(script):
        return builds.slowly("unshare", "--pid", "--fork", "--mount-proc", f"--root={root}", "sh", "-ec",
                             script, env={"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C.UTF-8"})

    inside("apt-get install -y --no-install-recommends /packages/rasterd_*.deb")
    assert not re.search("assimp|rsvg", inside("dpkg-query --show"))
    assert all((root / "etc/systemd/system" / link).is_symlink() for link in LINKS)
    inside("rasterd --output headless:64x64 & rasterctl text 32 32 \N{FULL BLOCK} size=40 anchor=center; "
           "rasterctl screenshot /text.png")
    assert pixel(read_png(root / "text.png"), 32, 32) == (255, 255, 255)
    inside("apt-get install -y --no-install-recommends /packages/*.deb")
    inside("apt-get purge -y 'rasterd*' 'librasterd*'")
    assert inside("find /etc /usr /var/lib /run -name '*rasterd*'") == ""
