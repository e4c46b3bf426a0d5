"""A virtual machine whose /usr is the host's with a staged install laid over it."""

import contextlib
import json
import os
import select
import shlex
import shutil
import socket
import struct
import subprocess
import time
from pathlib import Path

import numpy as np

from harness import Reply
from pictures import write_png
from vm.kernel import Kernel, output_of

GUEST_FILES = Path(__file__).parent / "guest"
QEMU = "qemu-system-x86_64"

# Only there to turn a hang into a failure. Emulation on a busy host is very slow.
TIMEOUT = 300

# A new /etc would set these off, and each takes seconds under emulation.
MASKED_SERVICES = ["ldconfig", "systemd-binfmt", "systemd-firstboot", "systemd-hwdb-update",
                   "systemd-journal-catalog-update", "systemd-update-done", "systemd-update-utmp",
                   "systemd-random-seed", "systemd-machine-id-commit", "systemd-pstore", "systemd-sysctl",
                   "systemd-ask-password-console", "modprobe@loop", "modprobe@dm_mod", "modprobe@efi_pstore",
                   "modprobe@fuse", "modprobe@configfs", "systemd-journal-flush", "systemd-remount-fs",
                   "kmod-static-nodes", "systemd-tmpfiles-setup-dev"]
MASKED_MOUNTS = ["dev-hugepages", "dev-mqueue", "sys-kernel-tracing", "sys-kernel-config",
                 "sys-fs-fuse-connections"]

UNUSED_DRIVERS = ["ata_generic", "ata_piix", "floppy", "i2c_piix4", "joydev", "parport_pc", "pcspkr",
                  "qemu_fw_cfg", "serio_raw"]

KERNEL_WORDS = [
    "console=ttyS0", "quiet", "panic=-1", "vt.global_cursor_default=0",
    # With fixed addresses, QEMU can reuse its translations from one process to the next.
    "norandmaps", "nokaslr",
    # These spare the kernel work that is slow under emulation and that no test depends on.
    "mitigations=off", "init_on_alloc=0", "cryptomgr.notests", "noreplace-smp", "acpi=noirq", "rodata=off",
    "audit=0", "psi=0", "8250.nr_uarts=1", "rcupdate.rcu_expedited=1",
]


def write_initramfs(kernel, folder):
    root = folder / "initramfs"
    shutil.copytree(GUEST_FILES, root)
    shutil.copy(shutil.which("busybox"), root)
    shutil.copy("/etc/ld.so.cache", root / "etc")
    shutil.copy("/etc/os-release", root / "etc")
    modules = kernel.modules("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
    for position, module in enumerate(modules):
        (root / f"{position:02}.ko").write_bytes(module)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    archive = folder / "initramfs.cpio"
    archive.write_bytes(output_of("cpio", "--create", "--format=newc", "--owner=0:0", input=names.encode(),
                                  cwd=root))
    return archive


class Machine(contextlib.ExitStack):
    """PAYLOAD appears at /payload, and its usr/ in /usr. FOLDER is for scratch files.

    DEVICES are QEMU's, and APPEND has more words for the kernel. HEADS lists the (device id, head) of each
    virtio-gpu head that `plug` is to work on. Without SYSTEMD the agent is PID 1: there is no udev, and the
    test loads drivers with modprobe.
    """

    def __init__(self, folder, payload, devices, append="", heads=(), systemd=True):
        super().__init__()
        self.folder = folder
        try:
            init = "" if systemd else " guest_init=/usr/libexec/alone"
            self._boot(payload, devices, append + init, heads)
            self._monitor.readline()
            self.qmp("qmp_capabilities")
            if systemd:
                self.run("udevadm settle")
        except BaseException:
            self.close()
            raise

    def _channel(self, qemu_ends):
        ours, theirs = socket.socketpair()
        ours.settimeout(TIMEOUT)
        self.enter_context(ours)
        return ours, self.enter_context(ours.makefile("rwb")), qemu_ends.enter_context(theirs).fileno()

    def _boot(self, payload, devices, append, heads):
        kernel = Kernel()
        options = [*KERNEL_WORDS, append, "systemd.unit=agent.service",
                   "modprobe.blacklist=" + ",".join(UNUSED_DRIVERS),
                   f"systemd.default_timeout_start_sec={TIMEOUT}",
                   f"systemd.default_device_timeout_sec={TIMEOUT}",
                   *(f"systemd.mask={name}.service" for name in MASKED_SERVICES),
                   *(f"systemd.mask={name}.mount" for name in MASKED_MOUNTS)]
        argv = [QEMU, "-nodefaults", "-no-reboot", "-accel", "tcg", "-cpu", "qemu64", "-m", "1024",
                "-display", "none", "-nic", "none", "-serial", f"file:{self.folder}/console.log",
                "-kernel", kernel.bzimage if "vga=" in append else kernel.image,
                "-initrd", write_initramfs(kernel, self.folder),
                "-append", " ".join(options)]
        for tag, path in {"host": "/usr", "kernel": kernel.usr, "payload": payload}.items():
            argv += ["-virtfs",
                     f"local,mount_tag={tag},path={path},readonly=on,security_model=none,multidevs=remap"]
        for device in ["virtio-serial-pci", "virtserialport,chardev=agent,name=agent", *devices]:
            argv += ["-device", device]
        for device, head in heads:
            argv += ["-vnc", f"unix:{device}{head}.vnc,id={device}{head},display={device},head={head}"]

        with contextlib.ExitStack() as qemu_ends:
            _, self._monitor, monitor_fd = self._channel(qemu_ends)
            self._agent_socket, self._agent, agent_fd = self._channel(qemu_ends)
            argv += ["-chardev", f"socket,id=monitor,fd={monitor_fd}", "-mon", "monitor,mode=control",
                     "-chardev", f"socket,id=agent,fd={agent_fd}"]
            qemu = subprocess.Popen(argv, stdin=subprocess.DEVNULL, pass_fds=[monitor_fd, agent_fd],
                                    cwd=self.folder)
        self.callback(qemu.wait)
        self.callback(qemu.kill)
        self._agent_line()

    def _agent_line(self):
        with contextlib.suppress(TimeoutError):
            if line := self._agent.readline():
                return line
        console = (self.folder / "console.log").read_text(errors="replace")
        raise RuntimeError(f"the guest does not answer; its console says:\n{console}")

    def start(self, command):
        """Starts one line of shell as root, so that the screen can be watched until `finish`."""
        assert "\n" not in command
        self._command, self._deadline = command, time.monotonic() + TIMEOUT
        self._agent.write(command.encode() + b"\n")
        self._agent.flush()

    def busy(self):
        """Whether the command that was started is still running."""
        assert time.monotonic() < self._deadline, f"`{self._command}` does not end"
        return not select.select([self._agent_socket], [], [], 0)[0]

    def finish(self, status=0, text=True):
        """Checks the command's exit status, unless STATUS is None, and returns its standard output."""
        exited, output_size, errors_size = map(int, self._agent_line().split())
        output, errors = self._agent.read(output_size), self._agent.read(errors_size)
        errors = errors.decode(errors="replace")
        assert status in (None, exited), f"`{self._command}` exited {exited}: {errors}"
        return output.decode() if text else output

    def run(self, command, status=0, text=True):
        self.start(command)
        return self.finish(status, text)

    def write(self, path, text):
        self.run(f"printf %b {shlex.quote(text.encode('unicode_escape').decode())} >{path}")

    def qmp(self, command, **arguments):
        self._monitor.write(json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n")
        self._monitor.flush()
        while "event" in (reply := json.loads(self._monitor.readline())):
            pass
        assert "return" in reply, reply
        return reply["return"]

    def send_input(self, kind, **data):
        self.qmp("input-send-event", events=[{"type": kind, "data": data}])

    def screendump(self, device, head=0):
        """What the monitor on the display device with this id shows, indexed [y, x, channel]."""
        with open(os.memfd_create("screendump"), "rb") as file:  # some tests take thousands: spare the disk
            self.qmp("screendump", filename=f"/proc/{os.getpid()}/fd/{file.fileno()}", device=device,
                     head=head)
            _, size, _, data = file.read().split(b"\n", 3)
        width, height = map(int, size.split())
        rows = np.frombuffer(data, np.uint8).reshape(height, -1)  # QEMU pads them
        return rows[:, :width * 3].reshape(height, width, 3)

    @contextlib.contextmanager
    def plug(self, device, head, width, height):
        """Plugs a monitor of this size into one of HEADS, or unplugs it with 0x0. Wait for the guest inside.

        QEMU takes a head's monitor from the size that a VNC viewer asks for.
        """
        with socket.socket(socket.AF_UNIX) as viewer:
            viewer.settimeout(TIMEOUT)
            folder = os.open(self.folder, os.O_PATH)  # its name may be too long for a socket address
            viewer.connect(f"/proc/self/fd/{folder}/{device}{head}.vnc")
            os.close(folder)
            for greeting_size, answer in (12, b"RFB 003.008\n"), (2, b"\x01"), (4, b"\x01"):
                viewer.recv(greeting_size, socket.MSG_WAITALL)
                viewer.sendall(answer)
            viewer.recv(4096)
            set_encodings, extended_desktop_size, set_desktop_size = 2, -308, 251
            viewer.sendall(struct.pack(">BxHi", set_encodings, 1, extended_desktop_size))
            viewer.sendall(struct.pack(">BxHHBx", set_desktop_size, width, height, 1)
                           + struct.pack(">IHHHHI", 0, 0, 0, width, height, 0))
            yield

    def draw(self, *lines):
        """Runs a script of commands with one rasterctl, and waits until the displays show it."""
        self.run(f"printf '%s\\n' {shlex.join([*lines, 'sync shown=on'])} | rasterctl run -")

    def ask(self, words):
        """The replies to `rasterctl WORDS`."""
        return [Reply.parse(line) for line in self.run(f"rasterctl {words}").splitlines()]

    def screenshot(self):
        """The daemon's own screenshot, raw, since making a PNG is slow under emulation."""
        answer = self.run("echo screenshot | socat -t 300 -b 200000 - UNIX:/run/rasterd.socket", text=False)
        header, data = answer.split(b"\n", 1)
        pixels = Reply.parse(header.decode())
        return np.frombuffer(data, np.uint8).reshape(int(pixels["height"]), int(pixels["width"]), 3)

    def watch(self, command, picture, monitors):
        """Runs the command, comparing the monitors with the picture all the while. Returns how often."""
        self.start(command)
        count, running = 0, True
        try:
            while running:
                running = self.busy()
                for monitor in monitors:
                    self.assert_same(self.screendump(monitor), picture)
                count += 1
                time.sleep(1 / 60)  # a screendump stops the guest, so once a refresh is all it can bear
        finally:
            self.finish()
        return count

    def assert_same(self, seen, expected):
        if not np.array_equal(seen, expected):
            write_png(self.folder / "seen.png", seen)
            write_png(self.folder / "expected.png", expected)
            raise AssertionError(f"seen.png and expected.png differ, in {self.folder}")
