/* The peer: OpenGL 3.3 on surfaceless EGL, with indexed buffers and float depth. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <cglm/cglm.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mesh/vector.h"
#include "shaders.h"

/* Half the side of the shadow map, and half its depth. */
#define SHADOW_HALF 8
#define SHADOW_DEPTH 32

struct llvmpipe {
    struct renderer renderer;
    const struct stage *stage;
    EGLDisplay display;
    EGLContext context;
    GLuint target, resolved; /* the same framebuffer with one sample */
    GLuint shadow_target, caster;
    struct binding {
        GLuint program, arrays, texture;
    } * bindings;
};

static void open_context(struct llvmpipe *peer, int threads)
{
    char count[16];
    /* Its threads come on top of the caller's, which with none does all the work. */
    snprintf(count, sizeof count, "%d", threads > 1 ? threads : 0);
    setenv("LP_NUM_THREADS", count, 1);
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    setenv("GALLIUM_DRIVER", "llvmpipe", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 0); /* the tests, which time nothing, turn it on */
    peer->display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(peer->display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        errx(1, "no surfaceless EGL; Debian has it in libegl-mesa0 and libgl1-mesa-dri");
    const EGLint wanted[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    peer->context = eglCreateContext(peer->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted);
    if (!peer->context || !eglMakeCurrent(peer->display, EGL_NO_SURFACE, EGL_NO_SURFACE, peer->context))
        errx(1, "no OpenGL 3.3 context");
    if (!strstr((const char *)glGetString(GL_RENDERER), "llvmpipe"))
        errx(1, "the OpenGL renderer is %s, not llvmpipe", glGetString(GL_RENDERER));
}

static GLuint make_framebuffer(const struct view *view, int samples)
{
    GLuint framebuffer, buffers[2];
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(2, buffers);
    for (int i = 0; i < 2; i++) {
        glBindRenderbuffer(GL_RENDERBUFFER, buffers[i]);
        glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? samples : 0,
                                         i ? GL_DEPTH_COMPONENT32F : GL_RGBA8, view->width, view->height);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, i ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0,
                                  GL_RENDERBUFFER, buffers[i]);
    }
    if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
        errx(1, "no framebuffer with %d samples", samples);
    return framebuffer;
}

static void make_shadow_map(struct llvmpipe *peer, int size)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + UNIT_SHADOW);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT32F, size, size, 0, GL_DEPTH_COMPONENT, GL_FLOAT, NULL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glActiveTexture(GL_TEXTURE0 + UNIT_TEXTURE);
    glGenFramebuffers(1, &peer->shadow_target);
    glBindFramebuffer(GL_FRAMEBUFFER, peer->shadow_target);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, texture, 0);
    glDrawBuffer(GL_NONE);
    peer->caster = shaders_build_caster();
}

static GLuint make_texture(const struct image *image)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, image->width, image->height, 0, GL_BGRA,
                 GL_UNSIGNED_INT_8_8_8_8_REV, image->pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    return texture;
}

static void upload(GLenum target, const void *data, size_t size)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, (GLsizeiptr)size, data, GL_STATIC_DRAW);
}

static void upload_attribute(GLuint attribute, const float *values, int width, size_t count)
{
    upload(GL_ARRAY_BUFFER, values, count * width * sizeof *values);
    glVertexAttribPointer(attribute, width, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(attribute);
}

static void upload_shape(const struct shape *shape)
{
    upload_attribute(ATTRIBUTE_POSITION, shape->positions, 3, shape->vertex_count);
    upload_attribute(ATTRIBUTE_NORMAL, shape->normals, 3, shape->vertex_count);
    if (shape->colors)
        upload_attribute(ATTRIBUTE_COLOR, shape->colors, 4, shape->vertex_count);
    if (shape->uvs)
        upload_attribute(ATTRIBUTE_UV, shape->uvs, 2, shape->vertex_count);
    upload(GL_ELEMENT_ARRAY_BUFFER, shape->indices, 3 * shape->triangle_count * sizeof *shape->indices);
}

/* For flat shading each face gets vertices of its own, which carry its centre and its normal. */
static void upload_faces(const struct shape *shape)
{
    size_t count = 3 * shape->triangle_count;
    struct shape faces = shape_blank(count, shape->triangle_count);
    faces.colors = shape->colors ? allocate(4 * count, sizeof(float)) : NULL;
    faces.uvs = shape->uvs ? allocate(2 * count, sizeof(float)) : NULL;
    float *centres = allocate(3 * count, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        struct vector corners[3], centre = {0};
        for (int k = 0; k < 3; k++) {
            corners[k] = vector_of_floats(&shape->positions[3 * shape->indices[i / 3 * 3 + k]]);
            centre = vector_add(centre, vector_scale(corners[k], 1.0 / 3));
        }
        vector_to_floats(corners[i % 3], &faces.positions[3 * i]);
        vector_to_floats(vector_face_normal(corners), &faces.normals[3 * i]);
        vector_to_floats(centre, &centres[3 * i]);
        if (faces.colors)
            memcpy(&faces.colors[4 * i], &shape->colors[4 * shape->indices[i]], 4 * sizeof(float));
        if (faces.uvs)
            memcpy(&faces.uvs[2 * i], &shape->uvs[2 * shape->indices[i]], 2 * sizeof(float));
        faces.indices[i] = (uint32_t)i;
    }
    upload_shape(&faces);
    upload_attribute(ATTRIBUTE_CENTRE, centres, 3, count);
    shape_finish(&faces);
    free(centres);
}

static struct binding bind_prop(const struct llvmpipe *peer, size_t index)
{
    const struct prop *prop = &peer->stage->props[index];
    const struct image *image = prop->material.maps[MAP_COLOR].image;
    if (index > 0 && prop[-1].shape == prop->shape && prop[-1].material.shading == prop->material.shading &&
        prop[-1].material.two_sided == prop->material.two_sided &&
        prop[-1].material.maps[MAP_COLOR].image == image)
        return peer->bindings[index - 1];
    struct binding binding = {.program = shaders_build(&peer->stage->view, prop),
                              .texture = image ? make_texture(image) : 0};
    if (prop->material.maps[MAP_METAL_ROUGH].image) {
        glActiveTexture(GL_TEXTURE0 + UNIT_METAL_ROUGH);
        make_texture(prop->material.maps[MAP_METAL_ROUGH].image);
        glActiveTexture(GL_TEXTURE0 + UNIT_TEXTURE);
    }
    glGenVertexArrays(1, &binding.arrays);
    glBindVertexArray(binding.arrays);
    if (prop->material.shading == SHADING_FLAT)
        upload_faces(prop->shape);
    else
        upload_shape(prop->shape);
    return binding;
}

struct lens {
    mat4 world_to_clip, world_to_shadow;
    mat3 world_to_view;
    vec3 eye, behind, sun;
};

/* The picture is drawn upside down, so that its rows and sample positions run from the top. */
static void aim(struct lens *lens, const struct camera *camera, float aspect)
{
    vec3 target, up;
    vector_to_floats(vector_of_doubles(camera->eye), lens->eye);
    vector_to_floats(vector_of_doubles(camera->target), target);
    vector_to_floats(vector_of_doubles(camera->up), up);
    glm_vec3_sub(lens->eye, target, lens->behind);
    glm_vec3_normalize(lens->behind);
    mat4 look, projection;
    glm_lookat(lens->eye, target, up, look);
    glm_mat4_pick3(look, lens->world_to_view);
    float half = (float)camera->ortho / 2, near = (float)camera->near, far = (float)camera->far;
    if (half > 0)
        glm_ortho(-half * aspect, half * aspect, -half, half, near, far, projection);
    else
        glm_perspective(glm_rad((float)camera->fov), aspect, near, far, projection);
    projection[1][1] = -projection[1][1];
    glm_mat4_mul(projection, look, lens->world_to_clip);
}

static void draw_prop(const struct prop *prop, struct binding binding, struct lens *lens)
{
    mat4 to_world = GLM_MAT4_IDENTITY_INIT, to_clip;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            to_world[column][row] = (float)prop->transform[row][column];
    glm_mat4_mul(lens->world_to_clip, to_world, to_clip);
    mat3 linear, inverse;
    glm_mat4_pick3(to_world, linear);
    glm_mat3_inv(linear, inverse);

    GLuint program = binding.program;
    glUseProgram(program);
    glUniformMatrix4fv(glGetUniformLocation(program, "to_clip"), 1, GL_FALSE, to_clip[0]);
    glUniformMatrix4fv(glGetUniformLocation(program, "to_world"), 1, GL_FALSE, to_world[0]);
    glUniformMatrix3fv(glGetUniformLocation(program, "normal_to_world"), 1, GL_TRUE, inverse[0]);
    glUniformMatrix3fv(glGetUniformLocation(program, "to_view"), 1, GL_FALSE, lens->world_to_view[0]);
    glUniform3fv(glGetUniformLocation(program, "eye"), 1, lens->eye);
    glUniform3fv(glGetUniformLocation(program, "behind"), 1, lens->behind);
    glUniform3fv(glGetUniformLocation(program, "base"), 1, prop->material.color);
    glUniform1f(glGetUniformLocation(program, "specular"), prop->material.specular);
    glUniform1f(glGetUniformLocation(program, "shininess"), prop->material.shininess);
    glUniformMatrix4fv(glGetUniformLocation(program, "to_shadow"), 1, GL_FALSE, lens->world_to_shadow[0]);
    glUniform3fv(glGetUniformLocation(program, "sun"), 1, lens->sun);
    glBindTexture(GL_TEXTURE_2D, binding.texture);
    glFrontFace(glm_mat3_det(linear) < 0 ? GL_CCW : GL_CW);
    (prop->material.two_sided ? glDisable : glEnable)(GL_CULL_FACE);
    glBindVertexArray(binding.arrays);
    glDrawElements(GL_TRIANGLES, (GLsizei)(3 * prop->shape->triangle_count), GL_UNSIGNED_INT, NULL);
}

/* Back faces cast, which is the cheapest way to keep acne off closed shapes. */
static void draw_shadow_map(const struct llvmpipe *peer, struct lens *lens)
{
    const struct stage *stage = peer->stage;
    struct vector eye = vector_scale(vector_of_floats(lens->sun), SHADOW_DEPTH);
    struct lens from_light = {0};
    aim(&from_light,
        &(struct camera){
            .eye = {eye.x, eye.y, eye.z}, .up = {0, 1, 0}, .ortho = 2 * SHADOW_HALF, .far = 2 * SHADOW_DEPTH},
        1);
    glm_mat4_copy(from_light.world_to_clip, lens->world_to_shadow);
    glBindFramebuffer(GL_FRAMEBUFFER, peer->shadow_target);
    glViewport(0, 0, stage->view.shadow_size, stage->view.shadow_size);
    glClear(GL_DEPTH_BUFFER_BIT);
    glCullFace(GL_FRONT);
    for (size_t i = 0; i < stage->prop_count; i++)
        draw_prop(&stage->props[i], (struct binding){peer->caster, peer->bindings[i].arrays}, &from_light);
    glCullFace(GL_BACK);
    glViewport(0, 0, stage->view.width, stage->view.height);
}

static void llvmpipe_draw(struct renderer *renderer, const struct camera *camera)
{
    struct llvmpipe *peer = container_of(renderer, struct llvmpipe, renderer);
    int width = peer->stage->view.width, height = peer->stage->view.height;
    struct lens lens = {0};
    if (peer->stage->view.light_count)
        vector_to_floats(vector_unit(vector_of_doubles(peer->stage->view.lights[0].from)), lens.sun);
    if (peer->stage->view.shadows)
        draw_shadow_map(peer, &lens);
    aim(&lens, camera, (float)width / (float)height);
    glBindFramebuffer(GL_FRAMEBUFFER, peer->target);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    for (size_t i = 0; i < peer->stage->prop_count; i++)
        draw_prop(&peer->stage->props[i], peer->bindings[i], &lens);
    if (peer->resolved != peer->target) {
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, peer->resolved);
        glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    }
    glFinish();
}

static uint32_t *llvmpipe_read(struct renderer *renderer)
{
    struct llvmpipe *peer = container_of(renderer, struct llvmpipe, renderer);
    int width = peer->stage->view.width, height = peer->stage->view.height;
    uint32_t *pixels = allocate((size_t)width * height, sizeof *pixels);
    glBindFramebuffer(GL_FRAMEBUFFER, peer->resolved);
    glReadPixels(0, 0, width, height, GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV, pixels);
    GLenum error = glGetError();
    if (error != GL_NO_ERROR)
        errx(1, "OpenGL error %#x", error);
    return pixels;
}

/* The context takes its objects with it. */
static void llvmpipe_destroy(struct renderer *renderer)
{
    struct llvmpipe *peer = container_of(renderer, struct llvmpipe, renderer);
    eglMakeCurrent(peer->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(peer->display, peer->context);
    free(peer->bindings);
    free(peer);
}

struct renderer *llvmpipe_create(const struct stage *stage, int threads)
{
    const struct view *view = &stage->view;
    struct llvmpipe *peer = allocate(1, sizeof *peer);
    *peer = (struct llvmpipe){.renderer = {llvmpipe_draw, llvmpipe_read, llvmpipe_destroy},
                              .stage = stage,
                              .bindings = allocate(stage->prop_count, sizeof *peer->bindings)};
    open_context(peer, threads);
    if (view->shadows)
        make_shadow_map(peer, view->shadow_size);
    peer->resolved = make_framebuffer(view, 1);
    peer->target = view->samples > 1 ? make_framebuffer(view, view->samples) : peer->resolved;
    for (size_t i = 0; i < stage->prop_count; i++)
        peer->bindings[i] = bind_prop(peer, i);
    float channels[4];
    for (int k = 0; k < 4; k++)
        channels[k] = (float)(view->background >> 8 * k & 255) / 255;
    glClearColor(channels[2], channels[1], channels[0], channels[3]);
    glViewport(0, 0, view->width, view->height);
    glEnable(GL_DEPTH_TEST);
    return &peer->renderer;
}

void llvmpipe_print_version(void)
{
    struct llvmpipe *peer = allocate(1, sizeof *peer);
    open_context(peer, 1);
    const char *version = (const char *)glGetString(GL_VERSION), *mesa = strstr(version, "Mesa");
    printf("%s %s\n", mesa ? mesa : version, glGetString(GL_RENDERER));
    llvmpipe_destroy(&peer->renderer);
}
