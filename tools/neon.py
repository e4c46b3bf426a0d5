#!/usr/bin/python3
"""Cross-builds the kernels for aarch64, and runs their tests under qemu-user.

The kernels need only libc, while meson would want every library of the daemon for aarch64. So the sources and
flags are taken from a native build with tests, and what that compiles for SSE2 is compiled here for NEON.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = "aarch64-linux-gnu"

# Each test program, with the cases to run if not all. Emulation is too slow for every test of the kernels.
TESTS: dict[str, list[str]] = {
    "tests/unit/sets/test_mesh.c": [],
    "tests/unit/sets/test_clouds.c": [],
    "tests/unit/sets/test_rays.c": [],
    "tests/unit/sets/test_compose.c": [],
    "tests/unit/sets/test_images.c": [],
    "tests/unit/draw/test_kernels.c": [],
    "tests/unit/draw/test_canvas.c": ["instruction_sets_and_threads_agree"],
    "tests/unit/draw/test_paints.c": ["blend_kernels_match_the_reference",
                                      "every_set_and_thread_count_gives_the_same_sound_bits"],
    "tests/unit/devices/test_scanout.c": [],
    "tests/unit/video/test_yuv.c": [],
}
# What they need besides the kernels.
SUPPORT = re.compile(r"daemon/(base|pixel|draw|mesh)/|daemon/(model/spot|render/warp)\.c"
                     r"|daemon/output/(scanout|format)"
                     r"|daemon/ray/(hierarchy|pairs|tree|world)\.c|tests/unit/ray/gallery\.c"
                     r"|bench/(local|pictures|shapes)\.c"
                     r"|tests/unit/(mesh/staging|mesh/panes|mesh/scans|draw/easel|draw/doodles)\.c")


def translations(build: Path) -> Iterator[tuple[str, str, list[str]]]:
    """The source, instruction set and flags of each object.

    Only NEON is optimized as in the product. The rest would take longer to optimize than it runs.
    """
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = os.path.relpath(build / entry["file"], ROOT)
        words = shlex.split(entry["command"])
        flags = [word for word in words[:words.index("-MD")] if re.match(r"-(?!m|O|g|DSIMD_|pthread)", word)]
        flags += ["-Werror", f"-I{ROOT}/tests/neon"]
        if "-DSIMD_SSE2" in words:
            yield source, ".neon", [*flags, "-DSIMD_NEON", "-O2"]
        elif "-DSIMD_NONE" in words:
            yield source, ".none", [*flags, "-DSIMD_NONE", "-Og"]
        elif "-DSIMD_AVX2" not in words and (source in TESTS or SUPPORT.match(source)):
            yield source, "", [*flags, "-Og" if source in TESTS else "-O0", "-ffunction-sections"]


def program(source: str) -> str:
    return f"neon/{source.removesuffix('.c')}"


def ninja_lines(build: Path) -> Iterator[str]:
    yield "builddir = neon"
    yield f"rule compile\n  command = {TARGET}-gcc $flags -MD -MF $out.d -c $in -o $out"
    yield "  depfile = $out.d\n  deps = gcc"
    yield f"rule archive\n  command = rm -f $out && {TARGET}-ar rcT $out $in"
    yield f"rule link\n  command = {TARGET}-gcc -static -pthread -Wl,--gc-sections $flags $in -lm -o $out"
    objects = {f"neon/{source}{isa}.o": (source, flags) for source, isa, flags in translations(build)}
    objects["neon/cmocka.o"] = ("tests/neon/cmocka.c", ["-Wall", "-Werror"])
    # Reading arm_neon.h is a quarter of the work for a kernel, so it is precompiled.
    yield "rule header\n  command = echo '#include <arm_neon.h>' >$out\nbuild neon/neon.h: header"
    yield "build neon/neon.h.gch: compile neon/neon.h"
    yield "  flags = " + shlex.join(next(flags for _, flags in objects.values() if "-DSIMD_NEON" in flags))
    for name, (source, flags) in objects.items():
        neon = "-DSIMD_NEON" in flags
        yield f"build {name}: compile {os.path.relpath(ROOT / source, build)}" + " | neon/neon.h.gch" * neon
        yield f"  flags = {shlex.join(flags)}" + " -include neon/neon.h" * neon
    shared = [name for name, (source, _) in objects.items() if source not in TESTS]
    yield f"build neon/kernels.a: archive {' '.join(shared)}"
    for source in TESTS:
        wrapped = sorted(set(re.findall(r"__wrap_(\w+)", (ROOT / source).read_text())))
        yield f"build {program(source)}: link neon/{source}.o neon/kernels.a"
        yield "  flags = " + " ".join(f"-Wl,--wrap={name}" for name in wrapped)


def tidy_commands() -> Iterator[list[str]]:
    """Only the files with code of their own for NEON: the rest has been seen with the other sets."""
    for path in sorted((ROOT / "daemon").rglob("*.[ch]")):
        if "SIMD_NEON" in path.read_text():
            yield ["clang-tidy", "--quiet", str(path), "--", "-xc", f"--target={TARGET}", "-std=gnu11",
                   "-D_GNU_SOURCE", "-DSIMD_NEON", f"-I{ROOT}", f"-I{ROOT}/daemon"]


def test_commands(build: Path) -> Iterator[list[str]]:
    """The Cortex-A53 is the commonest small core, and has nothing beyond ARMv8.0."""
    for source, cases in TESTS.items():
        for choice in [["-E", f"CASE={case}"] for case in cases] or [["-U", "CASE"]]:
            yield ["qemu-aarch64", "-cpu", "cortex-a53", *choice, str(build / program(source))]


def passes(argv: list[str]) -> bool:
    result = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            errors="replace")
    if result.returncode:
        print(f"{shlex.join(argv)} gave status {result.returncode}:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main(build: Path) -> int:
    cores = len(os.sched_getaffinity(0))
    (build / "neon.ninja").write_text("".join(f"{line}\n" for line in ninja_lines(build)))
    if not passes(["ninja", "-C", str(build), "-f", "neon.ninja", "--quiet", f"-j{cores}"]):
        return 1
    with ThreadPoolExecutor(cores) as pool:
        results = list(pool.map(passes, [*test_commands(build), *tidy_commands()]))
    print(f"NEON: {results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (Path(sys.argv[1]) / "compile_commands.json").exists():
        sys.exit("usage: tools/neon.py BUILD, a folder that meson has set up on x86-64 with -Dtests=true")
    sys.exit(main(Path(sys.argv[1]).resolve()))
