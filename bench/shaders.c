#include "shaders.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static const char common[] = "uniform mat4 to_clip, to_world, to_shadow;\n"
                             "uniform mat3 normal_to_world;\n"
                             "uniform vec3 eye, behind, base, sun;\n"
                             "uniform float specular, shininess;\n"
                             "#define ADD(L, I) sum += S * I * (C * max(dot(N, L), 0.) + specular * \\\n"
                             "    pow(max(dot(N, normalize(L + V)), 0.), shininess));\n"
                             "vec3 lit(vec3 C, vec3 P, vec3 N, float S) {\n"
                             "    vec3 V = ORTHO == 1 ? behind : normalize(eye - P), sum = C * AMBIENT;\n"
                             "    LIGHTS\n"
                             "    return sum;\n"
                             "}\n";

static const char vertex[] = "layout(location = 0) in vec3 position;\n"
                             "layout(location = 1) in vec3 normal;\n"
                             "layout(location = 2) in vec3 color;\n"
                             "layout(location = 3) in vec3 centre;\n"
                             "layout(location = 4) in vec2 uv;\n"
                             "out vec3 front, back, world, facing, shaded;\n"
                             "out vec2 place;\n"
                             "void main() {\n"
                             "    gl_Position = to_clip * vec4(position, 1);\n"
                             "    world = (to_world * vec4(FLAT == 1 ? centre : position, 1)).xyz;\n"
                             "    facing = normalize(normal_to_world * normal);\n"
                             "    place = uv;\n"
                             "    shaded = (to_shadow * vec4(world, 1)).xyz * .5 + .5;\n"
                             "    vec3 C = COLORED == 1 ? base * color : base;\n"
                             "    front = PER_VERTEX == 1 ? lit(C, world, facing, 1.) : C;\n"
                             "    back = PER_VERTEX == 1 ? lit(C, world, -facing, 1.) : C;\n"
                             "}\n";

/* Shadows take nine plain comparisons, which is less work than rasterd's smoothly moving box. */
static const char fragment[] = "in vec3 front, back, world, facing, shaded;\n"
                               "in vec2 place;\n"
                               "uniform sampler2D picture;\n"
                               "uniform sampler2DShadow depths;\n"
                               "#define TAP(x, y) textureOffset(depths, shaded, ivec2(x, y))\n"
                               "#define TAPS(y) TAP(-1, y) + TAP(0, y) + TAP(1, y)\n"
                               "float sunlight() { return (TAPS(-1) + TAPS(0) + TAPS(1)) / 9.; }\n"
                               "out vec4 result;\n"
                               "void main() {\n"
                               "    bool turned = TWO_SIDED == 1 && !gl_FrontFacing;\n"
                               "    vec3 N = normalize(turned ? -facing : facing);\n"
                               "    vec3 C = PER_VERTEX + COLORED == 0 ? base : turned ? back : front;\n"
                               "    if (TEXTURED == 1) C *= texture(picture, place).rgb;\n"
                               "    float S = SHADOWS == 1 ? step(0., dot(N, sun)) * sunlight() : 1.;\n"
                               "    result = vec4(PER_PIXEL == 1 ? lit(C, world, N, S) : C, 1);\n"
                               "}\n";

static void write_pbr_settings(FILE *out, const struct view *view, const struct material *material)
{
    const float *color = material->color, *lamp = view->lights[0].color;
    fprintf(out, "#define BASE vec3(%e, %e, %e)\n#define LAMP vec3(%e, %e, %e)\n", color[0], color[1],
            color[2], lamp[0], lamp[1], lamp[2]);
    fprintf(out, "#define MAPPED %d\n#define METALLIC %e\n#define ROUGHNESS %e\n",
            material->maps[MAP_METAL_ROUGH].image != NULL, material->metallic, material->roughness);
    fprintf(out, "#define ENVIRONMENT %e\n#define EXPOSURE %e\n", view->environment, view->exposure);
}

static char *write_settings(const struct view *view, const struct prop *prop)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        err(1, "open_memstream");
    enum shading shading = prop->material.shading;
    fprintf(out, "#version 330 core\n#define ORTHO %d\n#define COLORED %d\n#define TWO_SIDED %d\n",
            view->camera.ortho > 0, prop->shape->colors != NULL, prop->material.two_sided);
    fprintf(out, "#define FLAT %d\n#define PER_VERTEX %d\n#define PER_PIXEL %d\n", shading == SHADING_FLAT,
            shading == SHADING_FLAT || shading == SHADING_GOURAUD, shading == SHADING_PHONG);
    fprintf(out, "#define TEXTURED %d\n#define SHADOWS %d\n", prop->material.maps[MAP_COLOR].image != NULL,
            view->shadows);
    if (shading == SHADING_PBR)
        write_pbr_settings(out, view, &prop->material);
    fprintf(out, "#define AMBIENT vec3(%e, %e, %e)\n#define LIGHTS", view->ambient[0], view->ambient[1],
            view->ambient[2]);
    for (size_t i = 0; i < view->light_count; i++) {
        const struct light *light = &view->lights[i];
        if (view->shadows)
            fprintf(out, " ADD(sun, vec3(%e, %e, %e))", light->color[0], light->color[1], light->color[2]);
        else
            fprintf(out, " ADD(normalize(vec3(%e, %e, %e)%s), vec3(%e, %e, %e))", light->from[0],
                    light->from[1], light->from[2], light->type == LIGHT_POINT ? " - P" : "", light->color[0],
                    light->color[1], light->color[2]);
    }
    fputc('\n', out);
    if (fclose(out))
        err(1, "open_memstream");
    return text;
}

static void attach(GLuint program, GLenum kind, const char *settings, const char *shared, const char *body)
{
    GLuint shader = glCreateShader(kind);
    glShaderSource(shader, 3, (const char *[]){settings, shared, body}, NULL);
    glCompileShader(shader);
    GLint compiled;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled) {
        char log[2048];
        glGetShaderInfoLog(shader, sizeof log, NULL, log);
        errx(1, "a shader does not compile: %s", log);
    }
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static GLuint build(const char *settings, const char *shared, const char *per_vertex, const char *per_pixel)
{
    GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, settings, shared, per_vertex);
    attach(program, GL_FRAGMENT_SHADER, settings, shared, per_pixel);
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked)
        errx(1, "the shaders do not link");
    return program;
}

GLuint shaders_build(const struct view *view, const struct prop *prop)
{
    char *settings = write_settings(view, prop);
    GLuint program = prop->material.shading == SHADING_PBR
                         ? build(settings, "", shaders_pbr_vertex, shaders_pbr_fragment)
                         : build(settings, common, vertex, fragment);
    free(settings);
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "picture"), UNIT_TEXTURE);
    glUniform1i(glGetUniformLocation(program, "depths"), UNIT_SHADOW);
    glUniform1i(glGetUniformLocation(program, "metal_rough"), UNIT_METAL_ROUGH);
    return program;
}

GLuint shaders_build_caster(void)
{
    return build("#version 330 core\n", "uniform mat4 to_clip;\n",
                 "layout(location = 0) in vec3 position;\n"
                 "void main() { gl_Position = to_clip * vec4(position, 1); }\n",
                 "void main() {}\n");
}
