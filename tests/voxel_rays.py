"""What a camera sees of a dense array of voxels, found by stepping along each pixel's ray."""

import numpy as np

from space import numbers, unit

WIDTH, HEIGHT = 160, 120
UNLIT = ["scene . samples=1", "material plain shading=unlit color=white"]


def rays(eye, target, fov, shift=0, size=(HEIGHT, WIDTH)):
    height, width = size
    ahead = unit(np.subtract(target, eye))
    right = unit(np.cross(ahead, (0, 1, 0)))
    y, x = np.mgrid[:height, :width] + 0.5 + shift
    step = np.tan(np.radians(fov / 2)) / (height / 2)
    across, up = (x - width / 2) * step, (height / 2 - y) * step
    return (ahead + across[..., None] * right + up[..., None] * np.cross(right, ahead)).reshape(-1, 3)


def march(dense, corner, eye, directions):
    """For each ray the colour that it meets or -1, that voxel, and the one before. -1 in DENSE is air."""
    start, size = np.subtract(eye, corner), np.array(dense.shape)
    entry = np.minimum(-start / directions, (size - start) / directions).max(axis=1).clip(0) * (1 - 1e-9)
    cell = np.floor(start + entry[:, None] * directions).astype(int)
    before, colors, live = cell.copy(), np.full(len(cell), -1), np.arange(len(cell))
    while len(live):
        toward = directions[live]
        axis = ((cell[live] + (toward > 0) - start) / toward).argmin(axis=1)
        before[live] = cell[live]
        cell[live, axis] += np.sign(toward[np.arange(len(live)), axis]).astype(int)
        live = live[((cell[live] >= 0) & (cell[live] < size)).all(axis=1)]
        colors[live] = dense[tuple(cell[live].T)]
        live = live[colors[live] < 0]
    return colors, cell + corner, before + corner


def assert_shows(daemon, dense, corner, eye, target, fov=40):
    """Gives the colours in the picture. The voxels must be unlit, with one sample, on black."""
    daemon.draw(f"camera eye={numbers(eye)} target={numbers(target)} fov={fov}")
    picture = daemon.screenshot()
    size = picture.shape[:2]
    seen = picture.reshape(-1, 3).astype(int) @ (1 << 16, 1 << 8, 1)
    expected = march(dense, corner, eye, rays(eye, target, fov, size=size))[0].clip(0)
    wrong = np.flatnonzero(seen != expected)
    # Vertices are snapped, so a sample on an edge may go to either side.
    for shift in [(0.02, 0), (-0.02, 0), (0, 0.02), (0, -0.02), (0.01, 0.01), (-0.01, -0.01)]:
        beside = rays(eye, target, fov, np.reshape(shift, (2, 1, 1)), size)[wrong]
        wrong = wrong[march(dense, corner, eye, beside)[0].clip(0) != seen[wrong]]
    assert not len(wrong), [(divmod(i, size[1]), hex(seen[i]), hex(expected[i])) for i in wrong[:9]]
    assert (expected > 0).mean() > 0.03
    return set(seen) - {0}
