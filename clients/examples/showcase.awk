# Prints the commands of the showcase for a screen of `width` by `height` pixels.
# The picture is laid out on a 1600x900 sheet, which X, Y and L fit to the screen.

function X(x) { return left + x * unit }
function Y(y) { return top + y * unit }
function L(size) { return size * unit }
function P(x, y) { return sprintf(" %.2f,%.2f", X(x), Y(y)) }
function mix(a, b, t) { return a + (b - a) * t }

function disc(x, y, radius, style) { printf "circle %.2f %.2f %.2f %s\n", X(x), Y(y), L(radius), style }
function line(x0, y0, x1, y1, style) {
    printf "line %.2f %.2f %.2f %.2f width=%.2f %s\n", X(x0), Y(y0), X(x1), Y(y1), L(1), style
}
function fill(data, style) { printf "path \"%s\" %s\n", data, style }

# Path data for an elliptical arc between two angles in degrees, as cubic curves. `verb` is M or L.
function arc(verb, x, y, rx, ry, from, to,    data, step, k, i, a, b) {
    step = (to - from) * PI / 180 / 6
    k = 4 / 3 * sin(step / 4) / cos(step / 4)
    a = from * PI / 180
    data = verb P(x + rx * cos(a), y + ry * sin(a))
    for (i = 0; i < 6; i++) {
        b = a + step
        data = data " C" P(x + rx * (cos(a) - k * sin(a)), y + ry * (sin(a) + k * cos(a))) \
            P(x + rx * (cos(b) + k * sin(b)), y + ry * (sin(b) - k * cos(b))) \
            P(x + rx * cos(b), y + ry * sin(b))
        a = b
    }
    return data " "
}

function rounded(x, y, w, h, r) {
    return arc("M", x + w - r, y + r, r, r, -90, 0) arc("L", x + w - r, y + h - r, r, r, 0, 90) \
        arc("L", x + r, y + h - r, r, r, 90, 180) arc("L", x + r, y + r, r, r, 180, 270) "Z "
}

# Pen strokes with round ends, all wound clockwise so that they merge under the nonzero rule.
function dot(x, y) { return arc("M", x, y, PEN, PEN, 0, 360) "Z " }
function bar(x0, y0, x1, y1) { return rounded(x0 - PEN, y0 - PEN, x1 - x0 + 2 * PEN, y1 - y0 + 2 * PEN, PEN) }
function bow(x, y, rx, ry, from, to) {
    return arc("M", x, y, rx + PEN, ry + PEN, from, to) arc("L", x, y, rx - PEN, ry - PEN, to, from) "Z " \
        dot(x + rx * cos(from * PI / 180), y + ry * sin(from * PI / 180)) \
        dot(x + rx * cos(to * PI / 180), y + ry * sin(to * PI / 180))
}

function letter_r(x, y) { return bar(x, y - 42, x, y + 42) bow(x + 42, y, 42, 42, 180, 275) }
function letter_a(x, y, rise) { return bow(x + 42, y, 42, 42, 0, 360) bar(x + 84, y - rise, x + 84, y + 42) }
function letter_s(x, y) { return bow(x + 28, y - 21, 26, 21, 90, 325) bow(x + 28, y + 21, 28, 21, 270, 510) }
function letter_e(x, y) { return bow(x + 42, y, 42, 42, 42, 360) bar(x, y, x + 84, y) }
function letter_t(x, y) {
    return bar(x + 14, y - 74, x + 14, y + 10) bow(x + 46, y + 10, 32, 32, 80, 180) \
        bar(x, y - 42, x + 48, y - 42)
}

function wordmark(x, y) {
    fill(letter_r(x, y) letter_a(x + 68, y, 42) letter_s(x + 186, y) letter_t(x + 270, y) \
         letter_e(x + 346, y) letter_r(x + 464, y), "fill=#f5f7ff")
    fill(letter_a(x + 532, y, 88), "fill=#ff8a5c")
}

function sky(    x, y, t, i) {
    for (y = 0; y < height; y += 4) {
        t = y / height
        printf "rect 0 %d 100%% 4 fill=#%02x%02x%02x\n", y, mix(10, 58, t * t), mix(14, 30, t), mix(38, 96, t)
    }
    for (i = 1; i <= 160; i++) {
        x = i * i * 0.07548777 % 1 * width
        y = i * 0.56984029 % 0.78 * height
        if (x < X(100) || x > X(780) || y < Y(210) || y > Y(615))
            printf "circle %.2f %.2f %.2f fill=#ffffff%02x\n", x, y, L(0.7 + i % 4 * 0.35), 50 + i * 37 % 130
    }
    for (i = 0; i < 4; i++)
        disc(1180, 410, 370 - i * 66, "fill=#8f9bff0a")
}

function wave(level, swing, colour) {
    printf "path \"M 0,%.1f C %.1f,%.1f %.1f,%.1f %d,%.1f L %d,%d L 0,%d Z\" fill=%s\n", height * level,
        width * 0.35, height * (level - swing), width * 0.6, height * (level + swing), width,
        height * (level - swing / 3), width, height, height, colour
}

function card(x, y) { fill(rounded(x - 72, y - 72, 144, 144, 24), "fill=#ffffff12") }

function translucent_discs(x, y) {
    disc(x, y - 18, 32, "fill=#ff5c8ac0")
    disc(x - 20, y + 17, 32, "fill=#3dd6d0b0")
    disc(x + 20, y + 17, 32, "fill=#ffc857a0")
}

function star(x, y,    points, i) {
    for (i = 0; i < 9; i++)
        points = points P(x + 56 * sin(i * 6 * PI / 8), y - 56 * cos(i * 6 * PI / 8))
    printf "polygon \"%s\" rule=evenodd fill=#ffc857\n", points
}

function string_art(x, y,    i, t) {
    for (i = 0; i <= 12; i++) {
        t = i * 8 - 48
        line(x - 48, y + t, x + t, y + 48, "stroke=#3dd6d0")
        line(x + t, y - 48, x + 48, y + t, "stroke=#8f9bff")
    }
}

function clipped_rings(x, y,    i) {
    for (i = 0; i < 7; i++)
        disc(x - 48, y + 48, 140 - i * 19, sprintf("fill=#%02x%02x%02x clip=rect(%d,%d,%d,%d)",
             mix(110, 255, i / 6), mix(70, 190, i * i / 36), mix(210, 90, i / 6),
             X(x - 48), Y(y - 48), L(96), L(96)))
}

# The point at angle t on a trefoil knot, and the unit vector in the xy plane that is square to the curve.
function knot(t, point, outward,    dx, dy) {
    point[0] = sin(t) + 2 * sin(2 * t); point[1] = cos(t) - 2 * cos(2 * t); point[2] = -sin(3 * t)
    dx = cos(t) + 4 * cos(2 * t); dy = 4 * sin(2 * t) - sin(t)
    outward[0] = dy / sqrt(dx * dx + dy * dy); outward[1] = -dx / sqrt(dx * dx + dy * dy); outward[2] = 0
}

# Prints one array of a tube around the knot: RINGS circles of SIDES vertices.
function tube(array,    i, j, k, t, a, here, ahead, out, side, size, normal) {
    printf " %s=\"", array
    for (i = 0; i < RINGS; i++) {
        t = 2 * PI * i / RINGS
        knot(t + 0.0001, ahead, out)
        knot(t, here, out)
        size = 0
        for (k = 0; k < 3; k++) {
            side[k] = (ahead[(k + 1) % 3] - here[(k + 1) % 3]) * out[(k + 2) % 3] \
                - (ahead[(k + 2) % 3] - here[(k + 2) % 3]) * out[(k + 1) % 3]
            size += side[k] * side[k]
        }
        for (j = 0; j < SIDES; j++) {
            a = 2 * PI * j / SIDES
            for (k = 0; k < 3; k++) {
                normal = cos(a) * out[k] + sin(a) * side[k] / sqrt(size)
                printf "%.3f ", array == "normals" ? normal : here[k] + 0.54 * normal
            }
        }
    }
    printf "\""
}

function knot_mesh(    i, j, a, b, next_j) {
    printf "mesh knot"
    tube("positions")
    tube("normals")
    printf " indices=\""
    for (i = 0; i < RINGS; i++)
        for (j = 0; j < SIDES; j++) {
            a = i * SIDES; b = (i + 1) % RINGS * SIDES; next_j = (j + 1) % SIDES
            printf "%d %d %d %d %d %d ", a + j, a + next_j, b + j, b + j, a + next_j, b + next_j
        }
    print "\""
}

function sculpture() {
    printf "scene showcase/knot x=%d y=%d w=%d h=%d ambient=#2a2450\n", X(800), Y(30), L(760), L(760)
    print "camera eye=0,0.15,14.5 target=0,0.15,0 fov=32"
    print "light key from=-3,4,5 color=#ffb070 intensity=0.95"
    print "light pink from=-1,-4,2 color=#ff3d7f intensity=0.55"
    print "light rim from=5,1,0.5 color=#30c8ff intensity=0.9"
    print "material glaze color=#f0e0e0 specular=0.75 shininess=90"
    knot_mesh()
    print "node knot mesh=knot material=glaze rotation=-12,12,174"
}

BEGIN {
    PI = atan2(0, -1); PEN = 9; RINGS = 300; SIDES = 32
    unit = width / 1600 < height / 900 ? width / 1600 : height / 900
    left = (width - 1600 * unit) / 2
    top = (height - 900 * unit) / 2

    print "begin"
    print "layer showcase"
    print "clear fill=black"
    sky()
    wave(0.86, 0.16, "#7a4fd040")
    wave(0.89, -0.14, "#ff5c8a38")
    wave(0.95, 0.12, "#120f30")
    wordmark(130, 330)
    for (n = 0; n < 4; n++)
        card(193 + n * 163.3, 520)
    translucent_discs(193, 520)
    star(356.3, 520)
    string_art(519.6, 520)
    clipped_rings(683, 520)
    sculpture()
    print "commit"
}
