"""Runs the project's checks and counts them. Start it through tools/test, which installs what it needs."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
BUILDS = ROOT / "build-test"
CORES = len(os.sched_getaffinity(0))

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=1:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:second_deadlock_stack=1",
}


@dataclass(frozen=True)
class Build:
    name: str
    options: Sequence[str]
    markers: str
    suite: str = ""
    compiler: str = ""

    @property
    def folder(self) -> Path:
        return BUILDS / self.name


# Line tables are all that a sanitizer's report needs, and they compile much faster than full debug data.
SANITIZER_FLAGS = "-g1 -fno-omit-frame-pointer -fno-sanitize-recover=all"
# These save a fifth of clang's time. The second stops it tracking variables that line tables don't show.
# With the third, <immintrin.h> leaves out the instruction sets that are off.
QUICK_CLANG_FLAGS = "-mllvm -fast-isel -mllvm -experimental-debug-variable-locations=false -D__SCE__"
# Clang leaves a sanitizer's runtime out of shared libraries.
SANITIZED = ["-Db_lundef=false", "-Doptimization=1", f"-Dc_args={SANITIZER_FLAGS} {QUICK_CLANG_FLAGS}"]
PLAIN = Build("plain", ["-Dwerror=true", "-Doptimization=2", "--auto-features=enabled"], "not long")
QUICK = Build(PLAIN.name, PLAIN.options, "not vm and not packaging and not long")
# With clang, so that the fuzzers link from the same objects.
ASAN = Build("asan", ["-Db_sanitize=address,undefined", "-Dfuzz=true", *SANITIZED],
             "not vm and not plain and not long", compiler="clang")
# With clang, whose runtime takes a third less time than GCC 12's.
TSAN = Build("tsan", ["-Db_sanitize=thread", *SANITIZED],
             "threads and not vm and not long", suite="threads", compiler="clang")


@dataclass
class Tally:
    passed: int = 0
    failures: list[str] = field(default_factory=list)

    def count(self, name: str, passed: bool) -> bool:
        if passed:
            self.passed += 1
        else:
            self.failures.append(name)
        return passed

    def count_job(self, name: str, report: str) -> bool:
        print(report, end="", flush=True)
        return self.count(name, not report)


@dataclass(frozen=True)
class Job:
    """A command that is only heard if it fails. It need not run while `stamp` is newer than `inputs`."""

    name: str
    argv: Sequence[str]
    folder: Path = ROOT
    stamp: Path | None = None
    inputs: Sequence[Path] = ()

    def run(self, *wrapper: str) -> str:
        """Gives the report of its failure, or nothing."""
        if self.stamp and self.stamp.exists():
            if all(path.stat().st_mtime_ns < self.stamp.stat().st_mtime_ns for path in self.inputs):
                return ""
        result = subprocess.run([*wrapper, *self.argv], cwd=self.folder, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        if result.returncode:
            return f"{self.name} failed:\n{result.stdout}\n"
        if self.stamp:
            self.stamp.touch()
        return ""


class Background(ThreadPoolExecutor):
    """Runs jobs at low priority until `finish`, so they fill the stages' waits and hardly delay a test."""

    def __init__(self) -> None:
        super().__init__(CORES)
        self.reports: dict[str, Future[str]] = {}
        self.wrapper = ["nice", "-n", "10"]

    def add(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self.reports[job.name] = self.submit(self._run, job)

    def _run(self, job: Job) -> str:
        return job.run(*self.wrapper)

    def finish(self, tally: Tally) -> None:
        self.wrapper = []
        for name, report in self.reports.items():
            tally.count_job(name, report.result())


@contextmanager
def stage(title: str) -> Iterator[None]:
    print(f"== {title}", flush=True)
    start = time.monotonic()
    yield
    print(f"   took {time.monotonic() - start:.0f} s", flush=True)


def git_files(command: str, *options: str) -> set[str]:
    listing = subprocess.check_output(["git", command, "-z", *options], cwd=ROOT, text=True)
    return {name for name in listing.split("\0") if (ROOT / name).is_file()}


def scripts(files: Sequence[str], suffix: str, interpreter: bytes) -> list[str]:
    """The files that have this suffix, or whose #! line matches the pattern."""
    def has_interpreter(name: str) -> bool:
        with open(ROOT / name, "rb") as file:
            return bool(re.match(rb"#!.*\b" + interpreter + rb"\b", file.readline(200)))

    return [name for name in files if name.endswith(suffix) or has_interpreter(name)]


def style_jobs(files: Sequence[str]) -> list[Job]:
    python = scripts(files, ".py", rb"python3")
    c = [name for name in files if name.endswith((".c", ".h"))]
    return [
        Job("mypy", ["mypy", "--scripts-are-modules", *(n for n in python if not n.startswith("tests/"))]),
        Job("flake8", ["flake8", *python]),
        Job("shellcheck", ["shellcheck", *scripts(files, ".sh", rb"(ba)?sh")]),
        Job("clang-format", ["clang-format", "--dry-run", "-Werror", *c]),
    ]


def tidy_jobs(files: Sequence[str], build: Build) -> list[Job]:
    """One job per source file and instruction set, the longest files first.

    Ninja remakes an object when its source, headers or flags change, so its age tells whether to look again.
    """
    sources = {ROOT / name: name for name in files if name.endswith(".c")}
    jobs: dict[tuple[Path, str], Job] = {}
    for entry in json.loads((build.folder / "compile_commands.json").read_text()):
        source = (build.folder / entry["file"]).resolve()
        output = build.folder / entry["output"]
        if source not in sources or not output.exists():
            continue
        words = shlex.split(entry["command"])
        flags = [word for word in words[:words.index("-MD")] if word.startswith(("-", "/usr/include"))]
        variant = "".join(f" {flag}" for flag in flags if flag.startswith("-DSIMD_"))
        argv = ["clang-tidy", "--quiet", str(source), "--", *flags]
        jobs.setdefault((source, variant), Job(f"clang-tidy {sources[source]}{variant}", argv, build.folder,
                                               output.with_suffix(".tidy"), [output, ROOT / ".clang-tidy"]))
    for source in sources.keys() - {source for source, _ in jobs}:
        jobs[source, ""] = Job(f"clang-tidy {sources[source]}",
                               ["clang-tidy", "--quiet", "-p", str(build.folder), str(source)])
    return [jobs[key] for key in sorted(jobs, key=lambda key: -key[0].stat().st_size)]


def compile_build(tally: Tally, build: Build) -> bool:
    folder = str(build.folder)
    setup = ["meson", "setup", folder, "--prefix=/usr", "-Dtests=true", "-Ddebug=false", *build.options]
    if build.compiler:
        setup = ["env", f"CC={'ccache ' if shutil.which('ccache') else ''}{build.compiler}", *setup]
    if (build.folder / "build.ninja").exists():
        setup.append("--wipe")
    configure = Job(f"{build.name}: configure", setup, ROOT, build.folder / "configured", [Path(__file__)])
    # `meson test` builds what its suite needs, so only the programs that pytest starts are named here.
    programs = ["rasterd:executable", "rasterctl:executable", "rasterd-loader", "rasterd-model-loader",
                "rasterd-png"]
    targets = programs if build.suite else []
    make = Job(f"{build.name}: build", ["meson", "compile", "-C", folder, "-j", str(CORES), *targets])
    with stage(make.name):
        return tally.count_job(make.name, configure.run() or make.run())


def run_suite(tally: Tally, name: str, argv: Sequence[str], build: Build, report: Path) -> None:
    """Runs a test runner, and counts the cases in the JUnit report that it writes."""
    report.unlink(missing_ok=True)
    environment = os.environ | SANITIZER_OPTIONS | {"RASTERD_BUILD": str(build.folder),
                                                    "MESA_SHADER_CACHE_DIR": str(BUILDS / "shaders")}
    with stage(name):
        status = subprocess.run(argv, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL).returncode
    failures = len(tally.failures)
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        outcomes = {child.tag for child in case}
        if "skipped" not in outcomes or os.environ.get("CI"):
            tally.count(f"{name}: {case.get('name')}", not outcomes & {"failure", "error", "skipped"})
    if status and len(tally.failures) == failures:
        tally.count(f"{name}: exit status {status}", False)


def test(tally: Tally, build: Build) -> None:
    meson = ["meson", "test", "-C", str(build.folder), "--quiet", "--print-errorlogs",
             f"--num-processes={CORES}", "--timeout-multiplier=5"]
    meson += [f"--suite={build.suite}"] if build.suite else ["--no-rebuild"]
    run_suite(tally, f"{build.name}: unit tests", meson, build, build.folder / "meson-logs/testlog.junit.xml")

    report = build.folder / "pytest.xml"
    # A spare worker fills the others' waits, but emulated machines need a core each to keep their deadlines.
    workers = CORES + (build is not PLAIN)
    pytest = ["pytest", "-q", f"-n{workers}", "--dist=loadfile", "-m", build.markers, f"--junitxml={report}"]
    run_suite(tally, f"{build.name}: pytest", pytest, build, report)


def check(tally: Tally, background: Background, quick: bool) -> None:
    new = git_files("ls-files", "--others", "--exclude-standard")
    files = sorted(new | git_files("ls-files", "--cached"))
    background.add(style_jobs(files))
    if compile_build(tally, PLAIN):
        edited = sorted(new | git_files("diff", "--name-only", "HEAD"))
        if not quick:
            background.add([Job("NEON", [sys.executable, "tools/neon.py", str(PLAIN.folder)])])
        background.add(tidy_jobs(edited if quick else files, PLAIN))
        test(tally, QUICK if quick else PLAIN)
        for build in () if quick else (ASAN, TSAN):
            if compile_build(tally, build):
                test(tally, build)
    with stage("the rest of the formatters and linters"):
        background.finish(tally)


def main(quick: bool) -> int:
    # The packaging tests build again from ccache. In this mode, filling it costs no run of the preprocessor.
    os.environ.setdefault("CCACHE_DEPEND", "1")
    tally = Tally()
    background = Background()
    try:
        check(tally, background, quick)
    finally:
        background.shutdown(cancel_futures=True)

    for name in tally.failures:
        print(f"FAILED {name}")
    print(f"{tally.passed} passed, {len(tally.failures)} failed")
    return 1 if tally.failures else 0


if __name__ == "__main__":
    sys.exit(main(quick=sys.argv[1:] == ["quick"]))
