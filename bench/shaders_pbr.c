/*
 * rasterd's PBR in GLSL: the same BRDF, studio and tone mapping, with the same cheap curves for sRGB. It
 * works in GL's view space, whose y and z are the opposite of those in mesh/kernels/environment.h.
 */
#include "shaders.h"

const char shaders_pbr_vertex[] = "uniform mat4 to_clip, to_world;\n"
                                  "uniform mat3 normal_to_world, to_view;\n"
                                  "uniform vec3 eye;\n"
                                  "layout(location = 0) in vec3 position;\n"
                                  "layout(location = 1) in vec3 normal;\n"
                                  "layout(location = 4) in vec2 uv;\n"
                                  "out vec3 toward_eye, facing;\n"
                                  "out vec2 place;\n"
                                  "void main() {\n"
                                  "    gl_Position = to_clip * vec4(position, 1);\n"
                                  "    toward_eye = to_view * (eye - (to_world * vec4(position, 1)).xyz);\n"
                                  "    facing = to_view * normalize(normal_to_world * normal);\n"
                                  "    place = uv;\n"
                                  "}\n";

#define TONE                                                                                                 \
    "vec3 decode(vec3 c) {\n"                                                                                \
    "    vec3 curve = .001169 + c * (.02578 + c * (.574468 + c * (.501253 - .102691 * c)));\n"               \
    "    return mix(curve, c / 12.92, lessThan(c, vec3(.04045)));\n"                                         \
    "}\n"                                                                                                    \
    "vec3 encode(vec3 c) {\n"                                                                                \
    "    vec3 root = sqrt(c), curve = .304906 * sqrt(root) + .825325 * root - .051911 * c - .078342;\n"      \
    "    return mix(curve, c * 12.92, lessThan(c, vec3(.0031308)));\n"                                       \
    "}\n"                                                                                                    \
    "float peak_of(vec3 c) { return max(max(c.r, c.g), c.b); }\n"                                            \
    "vec3 neutral(vec3 c) {\n"                                                                               \
    "    float least = min(-peak_of(-c), .08);\n"                                                            \
    "    c -= least - 6.25 * least * least;\n"                                                               \
    "    float peak = max(peak_of(c), .76), bent = 1. - .0576 / (peak - .52);\n"                             \
    "    return mix(vec3(bent), c * (bent / peak), 1. / (.15 * (peak - bent) + 1.));\n"                      \
    "}\n"

/* Each soft box has an axis, directions across and along it, half its width and height, and a radiance. */
#define STUDIO                                                                                               \
    "#define BOXES(F) ("                                                                                     \
    "F(vec3(-.622, .501, .602), vec3(.695, 0, .719), vec3(.36, .865, -.349), .3, .36, 2.9) + "               \
    "F(vec3(.856, .121, .503), vec3(.507, 0, -.862), vec3(-.104, .993, -.061), .14, .5, 2.3) + "             \
    "F(vec3(.101, .962, -.253), vec3(-.995, .105, 0), vec3(.027, .252, .967), .5, .24, 1.9) + "              \
    "F(vec3(-.752, .1, -.652), vec3(-.655, 0, .756), vec3(.076, .995, .066), .12, .5, 2.))\n"                \
    "float sweep(vec3 D, float contrast) { return .46 + contrast * (.1 * D.y + .2 * D.z); }\n"               \
    "float wrap(float c) { float around = max(.4 - abs(c), 0.); return max(c, 0.) + .625 * around * "        \
    "around; }\n"                                                                                            \
    "#define MATTE(A, X, Y, W, H, E) wrap(dot(N, A)) * (E * W * H * 1.27324)\n"                              \
    "float matte(vec3 N) { return sweep(N, 2. / 3.) + .17 * N.y + BOXES(MATTE); }\n"                         \
    "float band(float offset, float extent, float blur) {\n"                                                 \
    "    float t = clamp((max(blur, extent) - abs(offset)) * (.5 / blur) + .5, 0., 1.);\n"                   \
    "    return t * t * (3. - 2. * t) * min(extent / blur, 1.);\n"                                           \
    "}\n"                                                                                                    \
    "#define GLOSS(A, X, Y, W, H, E) "                                                                       \
    "E * clamp(2. * dot(R, A), 0., 1.) * band(dot(R, X), W, blur) * band(dot(R, Y), H, blur)\n"              \
    "float gloss(vec3 R, float alpha, float diffuse) {\n"                                                    \
    "    float blur = min(1.8 * alpha + .04, .55);\n"                                                        \
    "    float sharp = sweep(R, 1.) + .17 * clamp(R.y * .6 / blur, -1., 1.) + BOXES(GLOSS);\n"               \
    "    return mix(sharp, diffuse, clamp(1.6 * alpha - .15, 0., 1.));\n"                                    \
    "}\n"

const char shaders_pbr_fragment[] = TONE STUDIO
    "uniform mat3 to_view;\n"
    "uniform vec3 sun;\n"
    "uniform sampler2D picture, metal_rough;\n"
    "in vec3 toward_eye, facing;\n"
    "in vec2 place;\n"
    "out vec4 result;\n"
    "vec3 mirrored(vec3 F0, float rough, float NV) {\n"
    "    float even = 1. - rough, grazing = min(even * even, exp2(-9.28 * NV)) * even + .0425 - .0275 * "
    "rough;\n"
    "    float scale = 1.04 - .572 * rough - 1.04 * grazing, bias = max(1.04 * grazing + .022 * rough - .04, "
    "0.);\n"
    "    return (F0 * scale + bias) * (1. + F0 * (1. / (scale + bias) - 1.));\n"
    "}\n"
    "vec3 direct(vec3 N, vec3 V, float NV, vec3 albedo, vec3 F0, float a2) {\n"
    "    vec3 L = to_view * sun, H = normalize(L + V);\n"
    "    float NL = max(dot(N, L), 0.), NH = clamp(dot(N, H), 0., 1.), turn = 1. - dot(V, H);\n"
    "    float spread = 1. - NH * NH * (1. - a2), square = turn * turn;\n"
    "    float masking = NL * sqrt(mix(NV * NV, 1., a2)) + NV * sqrt(mix(NL * NL, 1., a2));\n"
    "    vec3 F = mix(F0, vec3(1), square * square * turn);\n"
    "    return NL * mix(albedo, vec3(.5 * a2 / (spread * spread * masking)), F);\n"
    "}\n"
    "void main() {\n"
    "    vec3 N = normalize(facing), V = normalize(toward_eye), C = decode(BASE);\n"
    "    if (TEXTURED == 1) C *= decode(texture(picture, place).rgb);\n"
    "    vec2 map = MAPPED == 1 ? texture(metal_rough, place).gb : vec2(1);\n"
    "    float rough = clamp(ROUGHNESS * map.x, .07, 1.), metal = METALLIC * map.y, alpha = rough * rough;\n"
    "    vec3 albedo = C * (1. - metal), F0 = mix(vec3(.04), C, metal), ambient = decode(AMBIENT);\n"
    "    float NV = clamp(abs(dot(N, V)), 1e-4, 1.), diffuse = matte(N);\n"
    "    vec3 light = mix((ambient + ENVIRONMENT * diffuse) * albedo,\n"
    "        ambient + ENVIRONMENT * gloss(reflect(-V, N), alpha, diffuse), mirrored(F0, rough, NV));\n"
    "    light += peak_of(LAMP) * decode(LAMP / peak_of(LAMP)) * direct(N, V, NV, albedo, F0, alpha * "
    "alpha);\n"
    "    result = vec4(encode(clamp(neutral(light * EXPOSURE), 0., 1.)), 1);\n"
    "}\n";
