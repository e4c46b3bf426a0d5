#!/bin/sh
# Grows a tree from a seed. Each branch is a smaller, turned child of the one that bears it, so the scene
# does the arithmetic, and all of them share one mesh.
awk -v seed="${1:-1}" '
function between(low, high) {
    seed = (seed * 16807 + 1) % 2147483647
    return low + (high - low) * seed / 2147483647
}
function grow(parent, depth, keys,    name, turn, i) {
    name = "n" nodes++
    keys = keys (depth ? " mesh=branch material=bark" : " mesh=spray material=leaf" int(between(0, 3)))
    print "node", name, "parent=" parent, keys
    turn = between(0, 360)
    for (i = 0; depth && i < 3; i++)
        grow(name, depth - 1, sprintf("position=0,%.2f,0 rotation=%d,%d,0 scale=%.2f",
            i ? between(0.65, 0.95) : 0.97, i ? between(35, 60) : between(8, 25), turn + 120 * i,
            i ? between(0.62, 0.78) : 0.8))
}
BEGIN {
    for (i = 0; i < 8; i++) {
        x = sin(i * 0.785); z = cos(i * 0.785); a = 2 * i; b = 2 * ((i + 1) % 8)
        rings = rings sprintf(" %f,0,%f %f,1,%f", 0.1 * x, 0.1 * z, 0.075 * x, 0.075 * z)
        sides = sides sprintf(" %d,%d,%d %d,%d,%d", a, b, b + 1, a, b + 1, a + 1)
        leaves = leaves sprintf(" %f,%f,%f", x * 0.9, i / 6, z * 0.9)
        leaves = leaves sprintf(" %f,%f,%f", (x + z) / 4, i / 6, (z - x) / 4)
        leaves = leaves sprintf(" %f,%f,%f", (x - z) / 4, i / 6 + 0.2, (z + x) / 4)
    }
    print "begin\nlayer tree\nclear fill=linear(0,0,0,100%,#8fbce8,#f3ecd9)"
    print "scene tree/view ground=on softness=2 ambient=0.5 orbit=on"
    print "light sun from=-2,4,3 color=#fff0d0 intensity=0.75"
    print "camera eye=0,2.6,8.8 target=0,1.9,0 fov=32"
    print "mesh branch positions=\"" rings "\" indices=\"" sides "\"\nmesh spray positions=\"" leaves "\""
    print "material bark color=#70543e specular=0"
    split("#e8a030 #d8642a #f0c848", colors)
    for (i = 0; i < 3; i++)
        print "material leaf" i, "twosided=on specular=0 color=" colors[i + 1]
    print "node tree"
    grow("tree", 7, "")
    print "commit"
}' | rasterctl run -
