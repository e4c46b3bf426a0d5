"""Under a cap of 256 MiB, each limit is tried just below and far above."""

import pytest

import harness
from caps import capped
from limit_cases import CASES, ELSEWHERE, LIMITS
from probes import cpu_seconds

pytestmark = pytest.mark.plain


def test_every_limit_has_a_case():
    assert {case.limit for case in CASES} | set(ELSEWHERE) == set(LIMITS)
    for place in ELSEWHERE.values():
        path, name = place.split("::")
        assert f" {name}(" in (harness.ROOT / "tests" / path).read_text(), place


@pytest.fixture(scope="module")
def daemon():
    with capped() as started:
        yield started


def attempt(daemon, send):
    """Gives the refusal or None, and the daemon's CPU time. A refusal must leave the picture as it was."""
    daemon.draw("reset", "clear fill=linear(0,0,100%,0,navy,teal)")
    picture, start = daemon.screenshot(), cpu_seconds(daemon)
    refusal = send(daemon)
    spent = cpu_seconds(daemon) - start
    assert not refusal or (daemon.screenshot() == picture).all()
    return refusal, spent


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.limit}-{case.way}")
def test_limit(daemon, case):
    limit = LIMITS[case.limit]
    if case.below:
        refusal, _ = attempt(daemon, case.send(limit))
        assert not refusal or case.hungry and "out of memory" in refusal
    for amount in [limit + 1] * case.exact + [int(limit * case.far)]:
        refusal, spent = attempt(daemon, case.send(amount))
        assert refusal and ("limit is 64 MiB" if case.starves else case.named or str(limit)) in refusal
        assert spent < 1


@pytest.mark.long
@pytest.mark.parametrize("case", [case for case in CASES if not case.below and case.way != "y4m"],
                         ids=lambda case: case.limit)
def test_long_jobs_just_below_their_limit(daemon, case):
    refusal, _ = attempt(daemon, case.send(LIMITS[case.limit] * 9 // 10))
    assert not refusal or "out of memory" in refusal


def test_the_longest_frame_of_video_shows(daemon):
    daemon.draw("reset")
    player = daemon.spawn_ctl("video", "-")
    player.stdin.write(f"YUV4MPEG2 W1 H1 F1:{LIMITS['VIDEO_FRAME_SECONDS']} Cmono\nFRAME\nz")
    player.stdin.flush()
    harness.wait_until(lambda: daemon.screenshot().any(), "the frame shows")
    player.kill()
    player.wait()


def test_nodes_have_a_limit_where_memory_is_plenty(start_daemon):
    client = start_daemon().connect()
    client.draw(*[f"node n{i}" for i in range(LIMITS["USER_NODES"])])
    assert f"at most {LIMITS['USER_NODES']} nodes" in client.refused("node more scene=other")
    client.draw("remove n0 kind=node", "node more scene=other")
