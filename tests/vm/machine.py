"""A virtual machine with systemd as PID 1, whose /usr is the host's with a staged install laid over it."""

import contextlib
import json
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from vm.kernel import Kernel, output_of

GUEST_FILES = Path(__file__).parent / "guest"
QEMU = "qemu-system-x86_64"

# Only there to turn a hang into a failure. Emulation on a busy host is very slow.
TIMEOUT = 300

# A new /etc would set these off, and each takes seconds under emulation.
MASKED_SERVICES = ["ldconfig", "systemd-binfmt", "systemd-firstboot", "systemd-hwdb-update",
                   "systemd-journal-catalog-update"]


def write_initramfs(kernel, folder):
    root = folder / "initramfs"
    shutil.copytree(GUEST_FILES, root)
    shutil.copy(shutil.which("busybox"), root)
    shutil.copy("/etc/ld.so.cache", root / "etc")
    shutil.copy("/etc/os-release", root / "etc")
    if Path("/etc/fonts").is_dir():
        shutil.copytree("/etc/fonts", root / "etc/fonts", symlinks=True)
    modules = kernel.modules("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
    for position, module in enumerate(modules):
        (root / f"{position:02}.ko").write_bytes(module)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    archive = folder / "initramfs.cpio"
    archive.write_bytes(output_of("cpio", "--create", "--format=newc", "--owner=0:0", input=names.encode(),
                                  cwd=root))
    return archive


class Machine(contextlib.ExitStack):
    """PAYLOAD appears at /payload, and its usr/ in /usr. DEVICES are QEMU's. FOLDER is for scratch files."""

    def __init__(self, folder, payload, devices):
        super().__init__()
        self.folder = folder
        try:
            self._boot(payload, devices)
            self._monitor.readline()
            self.qmp("qmp_capabilities")
            self.run("udevadm settle")
        except BaseException:
            self.close()
            raise

    def _channel(self, qemu_ends):
        ours, theirs = socket.socketpair()
        ours.settimeout(TIMEOUT)
        self.enter_context(ours)
        return self.enter_context(ours.makefile("rwb")), qemu_ends.enter_context(theirs).fileno()

    def _boot(self, payload, devices):
        kernel = Kernel()
        options = ["console=ttyS0", "quiet", "panic=-1", "mitigations=off", "cryptomgr.notests",
                   "vt.global_cursor_default=0", "systemd.unit=agent.service",
                   f"systemd.default_timeout_start_sec={TIMEOUT}",
                   f"systemd.default_device_timeout_sec={TIMEOUT}",
                   *(f"systemd.mask={name}.service" for name in MASKED_SERVICES)]
        argv = [QEMU, "-nodefaults", "-no-reboot", "-accel", "tcg", "-cpu", "max", "-m", "1024",
                "-display", "none", "-nic", "none", "-serial", f"file:{self.folder}/console.log",
                "-kernel", kernel.image, "-initrd", write_initramfs(kernel, self.folder),
                "-append", " ".join(options)]
        for tag, path in {"host": "/usr", "kernel": kernel.usr, "payload": payload}.items():
            argv += ["-virtfs",
                     f"local,mount_tag={tag},path={path},readonly=on,security_model=none,multidevs=remap"]
        for device in ["virtio-serial-pci", "virtserialport,chardev=agent,name=agent", *devices]:
            argv += ["-device", device]

        with contextlib.ExitStack() as qemu_ends:
            self._monitor, monitor_fd = self._channel(qemu_ends)
            self._agent, agent_fd = self._channel(qemu_ends)
            argv += ["-chardev", f"socket,id=monitor,fd={monitor_fd}", "-mon", "monitor,mode=control",
                     "-chardev", f"socket,id=agent,fd={agent_fd}"]
            qemu = subprocess.Popen(argv, stdin=subprocess.DEVNULL, pass_fds=[monitor_fd, agent_fd])
        self.callback(qemu.wait)
        self.callback(qemu.kill)
        self._agent_line()

    def _agent_line(self):
        with contextlib.suppress(TimeoutError):
            if line := self._agent.readline():
                return line
        console = (self.folder / "console.log").read_text(errors="replace")
        raise RuntimeError(f"the guest does not answer; its console says:\n{console}")

    def run(self, command, status=0, text=True):
        """Runs one line of shell as root, checks its exit status and returns its standard output."""
        assert "\n" not in command
        self._agent.write(command.encode() + b"\n")
        self._agent.flush()
        exited, output_size, errors_size = map(int, self._agent_line().split())
        output, errors = self._agent.read(output_size), self._agent.read(errors_size)
        assert exited == status, f"`{command}` exited {exited}: {errors.decode(errors='replace')}"
        return output.decode() if text else output

    def qmp(self, command, **arguments):
        self._monitor.write(json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n")
        self._monitor.flush()
        while "event" in (reply := json.loads(self._monitor.readline())):
            pass
        assert "return" in reply, reply
        return reply["return"]

    def send_input(self, kind, **data):
        self.qmp("input-send-event", events=[{"type": kind, "data": data}])

    def screendump(self, device):
        """What the monitor on the display device with this id shows, indexed [y, x, channel]."""
        path = self.folder / f"{device}.png"
        self.qmp("screendump", filename=str(path), device=device, format="png")
        with Image.open(path) as image:
            return np.asarray(image.convert("RGB"))
