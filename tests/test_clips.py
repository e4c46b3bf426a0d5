"""Clips to any path, nested and transformed, held to cairo."""

import random

import cairo
import numpy as np
import pytest

from drawings import (CROSSING, RULES, SIMPLE, assert_like, box_coverage, coverage, levels, oracle,
                      random_path, random_transform, show, words)

RING = 'clip="M20 20 H220 V220 H20 Z M70 70 H170 V170 H70 Z"'


def random_clip(rng):
    rule = rng.choice(list(RULES))
    if rng.random() < 0.3:
        box = rng.uniform(0, 90), rng.uniform(0, 90), rng.uniform(100, 300), rng.uniform(100, 200)
        value, trace = f"rect({words(*box).replace(' ', ',')})", lambda context: context.rectangle(*box)
    else:
        line, trace = random_path(rng)
        value = line.removeprefix("path ")
    key, transform = random_transform(rng) if rng.random() < 0.5 else ("", lambda context: None)

    def clip(context):
        transform(context)
        trace(context)
        context.set_fill_rule(RULES[rule])
        context.clip()
        context.set_fill_rule(cairo.FILL_RULE_WINDING)
    return f"clip={value} cliprule={rule} {key}", clip


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_nested_clips_match_cairo(daemon, depth):
    rng = random.Random(depth)
    for _ in range(25):
        keys, clips = zip(*(random_clip(rng) for _ in range(depth + 1)))
        line, trace = rng.choice(SIMPLE + CROSSING)(rng)
        lines = [*(f"push {key}" for key in keys[:-1]), "rect -1e4 -1e4 2e4 2e4 fill=#0000ff",
                 f"{line} fill=#ffff00 {keys[-1]}", *["pop"] * depth]
        expected = oracle(*clips[:-1], lambda context: context.set_source_rgb(0, 0, 1), cairo.Context.paint,
                          clips[-1], trace, lambda context: context.set_source_rgb(1, 1, 0),
                          cairo.Context.fill)
        assert_like(show(daemon, *lines), expected, lines, crossings=True)


@pytest.mark.parametrize("keys", ["", "aa=off", "transform=rotate(20)"])
def test_a_clip_lets_through_what_its_path_would_fill(daemon, keys):
    rng = random.Random(keys)
    for _ in range(10):
        line = random_path(rng)[0]
        clipped = show(daemon, f"rect -1e4 -1e4 2e4 2e4 clip={line.removeprefix('path ')} {keys}")
        assert np.array_equal(clipped, show(daemon, f"{line} {keys}"))


def test_a_hole_follows_the_clips_own_rule(daemon):
    whole = box_coverage(20, 20, 220, 220)
    assert np.array_equal(coverage(daemon, f"rect 0 0 100% 100% {RING} rule=evenodd"), levels(whole))
    assert np.array_equal(coverage(daemon, f"rect 0 0 100% 100% {RING} cliprule=evenodd"),
                          levels(whole - box_coverage(70, 70, 170, 170)))


def test_a_pushed_clip_is_not_moved_by_later_transforms(daemon):
    picture = coverage(daemon, 'push clip="M0 0 h20 v20 h-20" transform=translate(50,60)',
                       "rect -99 -99 999 999 transform=scale(3)", "pop")
    assert np.array_equal(picture, levels(box_coverage(50, 60, 70, 80)))


def test_pop_restores_the_outer_clip(daemon):
    picture = coverage(daemon, f"push {RING} cliprule=evenodd", 'push clip="M0 0 h1 v1"',
                       "circle 0 0 999", "pop", "rect 0 0 100% 100", "pop", "rect 100 100 10 10")
    expected = box_coverage(20, 20, 220, 100) - box_coverage(70, 70, 170, 100)
    expected += box_coverage(100, 100, 110, 110)
    assert np.array_equal(picture, levels(expected))


def test_clips_nest_to_the_limit(daemon):
    pushes = [f'push clip="M{i} {i} H300 V200 H{i}"' for i in range(64)]
    picture = coverage(daemon, *pushes, "rect 0 0 100% 100%", *["pop"] * 64)
    assert np.array_equal(picture, levels(box_coverage(63, 63, 300, 200)))


def test_a_clip_outlasts_many_batches(daemon):
    dots = [f'rect {i % 320} {i // 320} 1 1' for i in range(320 * 120)]
    picture = coverage(daemon, "begin", f"push {RING} cliprule=evenodd", *dots, "pop", "commit")
    assert np.array_equal(picture, levels(box_coverage(20, 20, 220, 120) - box_coverage(70, 70, 170, 120)))


@pytest.mark.parametrize("clip", ['"M9 9"', '"M0 0 L99 99"', '"M-99 -99 h9 v9"', '"M1e9 0 h-9 v9"'])
def test_a_clip_without_visible_area_hides_all(daemon, clip):
    assert not show(daemon, f"push clip={clip}", "circle 0 0 999", f"circle 0 0 999 {RING}", "pop").any()


def test_a_clip_may_reach_a_billion(daemon):
    picture = show(daemon, 'rect 0 0 100% 100% clip="M-1e9 -1e9 L1e9 1e9 H-1e9"')
    assert np.array_equal(picture, show(daemon, 'polygon "0,0 240,240 0,240"'))
