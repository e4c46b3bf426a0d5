"""tools/bench judges its figures rightly, and its peers draw what rasterd draws. No time is looked at."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD

RUN = Path(__file__).resolve().parent.parent / "bench/run.py"
SCENE = {"part": "3d", "name": "Knot", "unit": "ms", "ours": 2, "peer": "llvmpipe", "theirs": 14, "ratio": 7,
         "at_least": 6, "psnr": 55, "least_psnr": 40}
MEMORY = {"part": "system", "name": "Memory", "unit": "MiB", "ours": 24, "at_most": 32}

pytestmark = pytest.mark.plain


def bench(build, *words):
    return subprocess.run([sys.executable, "-B", RUN, "--build", build, *words],
                          capture_output=True, text=True)


def judge(folder, *figures):
    (folder / "results.json").write_text(json.dumps({"machine": {"Hardware": "any"}, "figures": figures}))
    return bench(folder, "--last", "--markdown")


def test_met_targets_make_a_table(tmp_path):
    result = judge(tmp_path, SCENE, MEMORY)
    assert result.returncode == 0
    assert "| Knot | 2 ms | llvmpipe: 14 ms | 7x | ≥ 6x | yes | 55 dB |\n" in result.stdout
    assert "| Memory | 24 MiB | ≤ 32 MiB | yes |\n" in result.stdout


@pytest.mark.parametrize("figure, reason", [
    (SCENE | {"ratio": 5.9}, "5.9x, not ≥ 6x"),
    (MEMORY | {"ours": 33}, "33 MiB, not ≤ 32 MiB"),
    (SCENE | {"psnr": 31}, "agree only to 31 dB"),
    (SCENE | {"psnr": 31, "part": "2d", "column": "16 px", "variant": "--simd sse2"}, "agree only to 31 dB"),
])
def test_a_miss_is_named_and_fails(tmp_path, figure, reason):
    result = judge(tmp_path, SCENE, figure)
    assert result.returncode == 1
    assert reason in result.stdout.partition("Not met")[2]


def test_real_content_matches_the_peers(corpus):
    lines = subprocess.check_output([BUILD / "bench/rasterd-bench", "--json", "--in-process", "--rounds=1",
                                     "--corpus", corpus, "tiger", "page", "suzanne"], text=True)
    figures = [json.loads(line) for line in lines.splitlines()]
    assert [figure["psnr"] >= figure["least_psnr"] > 30 for figure in figures] == [True] * 3


def test_rays_hit_what_embree_hits(tmp_path):
    lines = subprocess.check_output([BUILD / "bench/rasterd-bench", "--json", "--rounds=1", "primary"],
                                    text=True)
    figures = [json.loads(line) for line in lines.splitlines()]
    if not any("peer" in figure for figure in figures):
        pytest.skip("built without Embree")
    assert [figure["psnr"] >= figure["least_psnr"] >= 50 for figure in figures] == [True] * 3
    assert "### Rays" in judge(tmp_path, *figures).stdout


def test_the_fairness_bench_gives_every_figure(tmp_path):
    lines = subprocess.check_output([RUN.parent / "kiosk/fairness.py", "--build", BUILD, "--seconds", "0.1",
                                     "one-user"], text=True)
    figures = [json.loads(line) for line in lines.splitlines()]
    table = judge(tmp_path, *figures).stdout
    assert "| Measure | One user, default threads | One user, 2 threads |" in table
    assert "| Taps that arrive (≥ 100%) | 100% | 100% |" in table
    assert "| Spinner: missed frames (≤ 1%) |" in table and "| info: worst (≤ 20 ms) |" in table
