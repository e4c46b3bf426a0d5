"""Fetches Debian's kernel once and keeps it, unpacked, in the user's cache. Nothing is installed."""

import fcntl
import os
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rasterd"
ENVIRONMENT = os.environ | {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin", "LC_ALL": "C"}


def output_of(*argv, **options):
    result = subprocess.run(argv, capture_output=True, env=ENVIRONMENT, **options)
    if result.returncode:
        raise RuntimeError(f"{argv} exited {result.returncode}: {result.stderr.decode(errors='replace')}")
    return result.stdout


def unpack_elf(bzimage):
    """The kernel proper. QEMU starts it directly, and so need not emulate its decompression."""
    setup_sectors, = struct.unpack_from("B", bzimage, 0x1F1)
    payload_offset, payload_length = struct.unpack_from("<II", bzimage, 0x248)
    start = (setup_sectors + 1) * 512 + payload_offset
    stream = bzimage[start:start + payload_length - 4]  # the unpacked size follows it
    return output_of("xz" if stream.startswith(b"\xfd7zXZ") else "zstd", "-dc", input=stream)


def download(metapackage, folder):
    """Puts the kernel's package into FOLDER and returns its version."""
    # The host's package lists may be stale or absent, and only root could renew those.
    (folder / "lists/partial").mkdir(parents=True)
    private = ["-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
    output_of("apt-get", *private, "update")
    depends = output_of("apt-cache", *private, "depends", metapackage).decode()
    package, version = re.search(r"Depends: (linux-image-(\S+))", depends).groups()
    output_of("apt-get", *private, "download", package, cwd=folder)
    return version


class Kernel:
    """The kernel that $RASTERD_VM_KERNEL, a Debian metapackage, stands for. `usr` holds its modules."""

    def __init__(self):
        metapackage = os.environ.get("RASTERD_VM_KERNEL", "linux-image-amd64")
        folder = CACHE / metapackage
        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "vmlinuz").exists():
                shutil.rmtree(folder, ignore_errors=True)
                self._fetch(metapackage, folder)
        self.image = folder / "vmlinux"
        self.bzimage = folder / "vmlinuz"  # only its real-mode part can set a VESA mode
        self.usr = folder / "usr"
        self.version, = os.listdir(self.usr / "lib/modules")

    @staticmethod
    def _fetch(metapackage, folder):
        with tempfile.TemporaryDirectory(dir=CACHE) as name:
            scratch = Path(name)
            files, made = scratch / "files", scratch / "made"
            version = download(metapackage, scratch)
            output_of("dpkg-deb", "--extract", next(scratch.glob("*.deb")), files)
            (made / "usr/lib").mkdir(parents=True)
            next(files.glob("**/lib/modules")).rename(made / "usr/lib/modules")
            output_of("depmod", "--basedir", made / "usr", version)
            (files / f"boot/vmlinuz-{version}").rename(made / "vmlinuz")
            (made / "vmlinux").write_bytes(unpack_elf((made / "vmlinuz").read_bytes()))
            made.rename(folder)

    def modules(self, *names):
        """The unpacked contents of these modules and of all they need, in an order that loads."""
        plan = output_of("modprobe", "--dirname", self.usr, "--set-version", self.version, "--all",
                         "--show-depends", *names).decode()
        paths = dict.fromkeys(re.findall(r"^insmod (.*\.ko(?:\.xz)?)", plan, re.MULTILINE))
        return [output_of("xz", "--decompress", "--stdout", "--force", path) for path in paths]
