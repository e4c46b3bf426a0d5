"""Times rasterd beside its peers, checks that the pictures agree, and exits 1 if a target is missed."""

import argparse
import dataclasses
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tables import Figure, report

HERE = Path(__file__).resolve().parent
PARTS = ["2d", "3d", "content", "scaling", "rays", "worlds", "system", "kiosk", "fairness", "small"]
SYSTEM_ROWS = ["rasterctl", "sync", "compose", "fade", "label", "rest"]
GROWTH_ROWS = ["layers", "commands"]
KIOSK_ROWS = ["board", "press", "video"]
FAIRNESS_ROWS = ["one-user", "three-users", "refining"]
SMALL_ROUNDS = "2"

WORDS = f"""Without words everything runs. Each part, and the rows that may be named instead:
  2d       opaque rect circle rounded line polygon gradient image enlarged rotated text hidden
  3d       1 2 3 4 5 6
  content  tiger page bunny bunny-pbr suzanne
  scaling  threads triangles {' '.join(GROWTH_ROWS)}
  rays     primary scattered growth
  worlds   terrain points voxels particles building
  system   {' '.join(SYSTEM_ROWS)}
  kiosk    {' '.join(KIOSK_ROWS)}
  fairness {' '.join(FAIRNESS_ROWS)}
  small    2d, 3d and content again, with --simd sse2 and with --threads 1"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__, epilog=WORDS,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="PART|ROW")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--threads", default="2", metavar="N", help="of the daemon and of llvmpipe (2)")
    parser.add_argument("--simd", default="auto", metavar="SET", help="rasterd's instruction set (the best)")
    parser.add_argument("--rounds", default="8", metavar="N", help="of which the best counts (8)")
    parser.add_argument("--seconds", default="4", metavar="N", help="of the kiosk's board and videos (4)")
    parser.add_argument("--in-process", action="store_true", help="leave the daemon out of 2D and 3D")
    parser.add_argument("--pictures", metavar="FOLDER", help="save the compared pictures there")
    parser.add_argument("--last", action="store_true", help="measure nothing, and print the last results")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print the tables of docs/performance.md")
    return parser.parse_intermixed_args()


def measure(*argv: str | Path) -> Iterator[Figure]:
    """The programs exit with 0 whatever they find, when they print JSON."""
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout
        for line in program.stdout:
            figure = Figure(**json.loads(line))
            print(f"{figure.part}: {figure.name} {figure.column}", file=sys.stderr)
            yield figure
    if program.returncode:
        print(f"tools/bench: {Path(argv[0]).name} failed", file=sys.stderr)
        sys.exit(2 if program.returncode == 2 else 1)


def measure_all(options: argparse.Namespace) -> Iterator[Figure]:
    groups = {"system": SYSTEM_ROWS, "kiosk": KIOSK_ROWS, "fairness": FAIRNESS_ROWS,
              "scaling": ["threads", "triangles", *GROWTH_ROWS]}
    words = [row for word in options.words or PARTS for row in groups.get(word, [word])]
    system = [word for word in words if word in SYSTEM_ROWS + GROWTH_ROWS]
    kiosk = [word for word in words if word in KIOSK_ROWS]
    fairness = [word for word in words if word in FAIRNESS_ROWS]
    drawing = [word for word in words if word not in (*system, *kiosk, *fairness, "small")]

    daemon = ["--threads", options.threads, "--simd", options.simd]
    shared = ["--json", "--rounds", options.rounds, *daemon]
    renderers = [options.build / "bench/rasterd-bench", *shared, *["--in-process"] * options.in_process]
    if drawing:
        yield from measure(*renderers, *["--pictures", options.pictures] * bool(options.pictures), *drawing)
    if system:
        yield from measure(options.build / "bench/system/rasterd-bench-system", *shared, *system)
    if kiosk:
        yield from measure(HERE / "kiosk/kiosk.py", "--build", options.build, "--seconds", options.seconds,
                           *daemon, *kiosk)
    if fairness:
        yield from measure(HERE / "kiosk/fairness.py", "--build", options.build, "--simd", options.simd,
                           *fairness)
    variants = ["--simd sse2"] * (platform.machine() == "x86_64") + ["--threads 1"]
    for variant in variants if "small" in words else ():
        for figure in measure(*renderers, *variant.split(), "--rounds", SMALL_ROUNDS, "2d", "3d", "content"):
            yield dataclasses.replace(figure, variant=variant, at_least=None, at_most=None)


def output_of(*argv: str | Path) -> str:
    return subprocess.check_output(argv, text=True, env=os.environ | {"LC_ALL": "C"}).strip()


def describe_machine(options: argparse.Namespace) -> dict[str, str]:
    model = re.search(r"^ *Model name: *(.*)", output_of("lscpu"), re.MULTILINE)
    choices = [word for word in sys.argv[3:] if word not in ("--json", "--markdown")]
    return {
        "Command": f"`{shlex.join(['tools/bench', *choices])}`",
        "Hardware": f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'a processor'}, "
                    f"{platform.machine()}",
        "Software": output_of(options.build / "bench/rasterd-bench", "--simd", options.simd, "versions"),
    }


def main() -> int:
    options = parse_options()
    kept = options.build / "results.json"
    if not options.last:
        start, machine = time.monotonic(), describe_machine(options)
        rows = [{key: value for key, value in vars(figure).items() if value not in (None, "")}
                | {"unit": figure.unit, "met": figure.met} for figure in measure_all(options)]
        kept.write_text(json.dumps({"machine": machine, "figures": rows}, indent=1))
        print(f"That took {time.monotonic() - start:.0f} s.\n", file=sys.stderr)
    elif not kept.exists():
        sys.exit("tools/bench: nothing has been measured yet")

    results = json.loads(kept.read_text())
    figures = [Figure(**{key: row[key] for key in row if key != "met"}) for row in results["figures"]]
    print(kept.read_text() if options.json else report(results["machine"], figures, options.markdown))
    return 0 if all(figure.met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
