/*
 * assimp fills in what a PLY file lacks without a word, so the file is walked once beforehand. A cloud is
 * read here, in a fraction of assimp's time and with all the digits of its coordinates.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/loader/fail.h"
#include "clients/loader/model_points.h"

enum { MAX_ELEMENTS = 32, MAX_PROPERTIES = 128 };

enum form { FORM_SIGNED, FORM_UNSIGNED, FORM_FLOAT };

/* Sizes are in bytes. */
struct property {
    int size;
    int count_size; /* 0 unless it is a list */
    bool lists_vertices;
    enum form form;
    enum column column;
};

struct element {
    char name[32];
    uint64_t count;
    struct property properties[MAX_PROPERTIES];
    int property_count;
};

struct ply {
    const char *label;
    const char *at, *end;
    bool is_text, is_big_endian;
    struct element elements[MAX_ELEMENTS];
    int element_count;
};

static const char spaces[] = " \t\r\n";

static int type_size(const struct ply *ply, const char *name)
{
    static const struct {
        const char *name;
        int size;
    } types[] = {
        {"char", 1},  {"uchar", 1},  {"int8", 1},    {"uint8", 1},   {"short", 2}, {"ushort", 2},
        {"int16", 2}, {"uint16", 2}, {"int", 4},     {"uint", 4},    {"int32", 4}, {"uint32", 4},
        {"float", 4}, {"double", 8}, {"float32", 4}, {"float64", 8},
    };
    for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); i++) {
        if (strcmp(name, types[i].name) == 0)
            return types[i].size;
    }
    fail(ply->label, "the PLY header has the unknown type \"%s\"", name);
}

static enum form type_form(const char *name)
{
    return *name == 'f' || *name == 'd' ? FORM_FLOAT : *name == 'u' ? FORM_UNSIGNED : FORM_SIGNED;
}

static void add_element(struct ply *ply, const char *name, const char *count)
{
    if (ply->element_count == MAX_ELEMENTS)
        fail(ply->label, "the PLY header has more than %d elements", MAX_ELEMENTS);
    struct element *element = &ply->elements[ply->element_count++];
    snprintf(element->name, sizeof(element->name), "%s", name);
    element->count = strtoull(count, NULL, 10);
}

static void add_property(struct ply *ply, struct property property)
{
    if (ply->element_count == 0)
        fail(ply->label, "the PLY header has a property before any element");
    struct element *element = &ply->elements[ply->element_count - 1];
    if (element->property_count == MAX_PROPERTIES)
        fail(ply->label, "the PLY header has more than %d properties in an element", MAX_PROPERTIES);
    element->properties[element->property_count++] = property;
}

static void read_header(struct ply *ply)
{
    for (;;) {
        const char *newline = memchr(ply->at, '\n', ply->end - ply->at);
        if (!newline)
            fail(ply->label, "the file is cut short in its header");
        char line[256];
        char words[5][32] = {0};
        snprintf(line, sizeof(line), "%.*s", (int)(newline - ply->at), ply->at);
        sscanf(line, "%31s %31s %31s %31s %31s", words[0], words[1], words[2], words[3], words[4]);
        ply->at = newline + 1;

        if (strcmp(words[0], "end_header") == 0)
            return;
        if (strcmp(words[0], "format") == 0) {
            ply->is_text = strcmp(words[1], "ascii") == 0;
            ply->is_big_endian = strcmp(words[1], "binary_big_endian") == 0;
        } else if (strcmp(words[0], "element") == 0) {
            add_element(ply, words[1], words[2]);
        } else if (strcmp(words[0], "property") == 0 && strcmp(words[1], "list") == 0) {
            add_property(ply,
                         (struct property){type_size(ply, words[3]), type_size(ply, words[2]),
                                           strncmp(words[4], "vertex_ind", 10) == 0, .column = COLUMN_NONE});
        } else if (strcmp(words[0], "property") == 0) {
            add_property(ply, (struct property){type_size(ply, words[1]), .form = type_form(words[1]),
                                                .column = points_column(words[2], strlen(words[2]))});
        }
    }
}

/* Steps over a value, and gives its start, or NULL at the end of the file. */
static const char *next_value(struct ply *ply, int size)
{
    if (ply->is_text)
        ply->at += strspn(ply->at, spaces);
    const char *value = ply->at;
    size_t length = ply->is_text ? strcspn(value, spaces) : (size_t)size;
    if (length == 0 || length > (size_t)(ply->end - value))
        return NULL;
    ply->at += length;
    return value;
}

static uint64_t read_bits(const struct ply *ply, const char *value, int size)
{
    uint64_t bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)value[ply->is_big_endian ? i : size - 1 - i];
    return bits;
}

static uint64_t list_length(const struct ply *ply, const char *value, int size)
{
    return ply->is_text ? strtoull(value, NULL, 10) : read_bits(ply, value, size);
}

static bool skip_property(struct ply *ply, struct property property)
{
    uint64_t length = 1;
    if (property.count_size) {
        const char *value = next_value(ply, property.count_size);
        if (!value)
            return false;
        length = list_length(ply, value, property.count_size);
        if (length == 0 && property.lists_vertices)
            fail(ply->label, "the file is damaged: a face has no vertices");
    }
    for (; length > 0; length--) {
        if (!next_value(ply, property.size))
            return false;
    }
    return true;
}

static _Noreturn void refuse_short(const struct ply *ply, const struct element *element, uint64_t index)
{
    fail(ply->label, "the file is cut short at %s %ju of %ju", element->name, (uintmax_t)index + 1,
         (uintmax_t)element->count);
}

static void skip_element(struct ply *ply, const struct element *element)
{
    if (element->count > 0 && element->property_count == 0)
        fail(ply->label, "the PLY element \"%s\" has no properties", element->name);
    for (uint64_t i = 0; i < element->count; i++) {
        for (int j = 0; j < element->property_count; j++) {
            if (!skip_property(ply, element->properties[j]))
                refuse_short(ply, element, i);
        }
    }
}

/* assimp takes a newline at the start of binary data for the rest of a CRLF, unless it has had one. */
static void end_header_with_crlf(struct model_file *file, size_t header_size)
{
    struct contents *contents = &file->contents;
    if (contents->data[header_size - 2] == '\r')
        return;
    contents->data = reallocate(file->label, contents->data, contents->size + 2, 1);
    char *newline = contents->data + header_size - 1;
    memmove(newline + 1, newline, contents->size - header_size + 2);
    *newline = '\r';
    contents->size++;
}

/* Scanners write `diffuse_red` and so on for a vertex's colour, which assimp takes only from a material. */
static void rename_colors(char *header, size_t size)
{
    static const char prefix[] = "diffuse_";
    char *at = memmem(header, size, "element vertex", strlen("element vertex"));
    if (!at)
        return;
    char *end = memmem(at + 1, header + size - at - 1, "\nelement", strlen("\nelement"));
    end = end ? end : header + size;
    while ((at = memmem(at, end - at, prefix, strlen(prefix))))
        memset(at, ' ', strlen(prefix));
}

void model_ply_prepare(struct model_file *file)
{
    const struct contents *contents = &file->contents;
    if (strncasecmp(contents->data, "ply", 3) != 0)
        fail(file->label, "the file is not PLY");
    struct ply ply = {.label = file->label, .at = contents->data, .end = contents->data + contents->size};
    read_header(&ply);
    size_t header_size = ply.at - contents->data;

    bool has_faces = false, has_vertices = false;
    for (int i = 0; i < ply.element_count; i++) {
        const struct element *element = &ply.elements[i];
        has_vertices = has_vertices || (strcmp(element->name, "vertex") == 0 && element->count > 0);
        if (strcmp(element->name, "face") == 0 || strcmp(element->name, "tristrips") == 0)
            has_faces = has_faces || element->count > 0;
    }
    file->is_cloud = has_vertices && !has_faces;
    if (file->is_cloud)
        return;
    for (int i = 0; i < ply.element_count; i++)
        skip_element(&ply, &ply.elements[i]);
    if (!has_vertices)
        fail(file->label, "the file has no triangles, lines or points");
    rename_colors(contents->data, header_size);
    if (!ply.is_text)
        end_header_with_crlf(file, header_size);
}

static double decode_value(const struct ply *ply, const char *value, struct property property)
{
    const union {
        uint64_t bits;
        double number;
    } wide = {read_bits(ply, value, property.size)};
    const union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)wide.bits};
    if (property.form == FORM_FLOAT)
        return property.size == sizeof(float) ? narrow.number : wide.number;
    /* Colours that are declared as `char` are meant as bytes. */
    const bool is_color = property.column >= COLUMN_RED && property.column < COLUMN_NORMAL;
    const int64_t sign =
        property.form == FORM_SIGNED && !is_color ? INT64_C(1) << (8 * property.size - 1) : 0;
    return (double)((narrow.bits ^ sign) - sign);
}

/* False at the end of the file. */
static bool read_value(struct ply *ply, struct property property, uint64_t vertex, double *number)
{
    const char *value = next_value(ply, property.size);
    if (value && !ply->is_text)
        *number = decode_value(ply, value, property);
    else if (value && points_parse_number(value, '.', number) != ply->at)
        fail(ply->label, "the file is damaged: vertex %ju has a value that is not a number",
             (uintmax_t)vertex + 1);
    return value;
}

static void read_vertices(struct ply *ply, const struct element *element, struct points *points)
{
    const struct property *end = element->properties + element->property_count;
    for (const struct property *property = element->properties; property < end; property++) {
        points->has[property->column] = true;
        points->has_byte_colors |= property->column == COLUMN_RED && property->size == 1;
    }
    if (!points->has[COLUMN_X] || !points->has[COLUMN_X + 1])
        fail(ply->label, "the PLY vertices have no x and y");
    double row[COLUMN_COUNT] = {0};
    for (uint64_t i = 0; i < element->count; i++) {
        for (const struct property *property = element->properties; property < end; property++)
            if (!(property->column == COLUMN_NONE ? skip_property(ply, *property)
                                                  : read_value(ply, *property, i, &row[property->column])))
                refuse_short(ply, element, i);
        points_add(points, row);
    }
}

void model_ply_read_cloud(struct model *model)
{
    const struct contents *contents = &model->file.contents;
    struct ply ply = {
        .label = model->file.label, .at = contents->data, .end = contents->data + contents->size};
    struct points points = {.label = ply.label};
    read_header(&ply);
    for (const struct element *element = ply.elements; element < ply.elements + ply.element_count;
         element++) {
        if (strcmp(element->name, "vertex") == 0 && element->count && !points.capacity)
            read_vertices(&ply, element, &points);
        else
            skip_element(&ply, element);
    }
    points_finish(&points, model);
}
