#include "tests/fuzz/files/checkpoint_seal.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "protocol/text.h"
#include "server/checkpoint/record.h"
#include "tests/fuzz/fuzz.h"

#define MARK "\xfe\xca"

enum { MARK_BYTES = 2, HEAD_BYTES = MARK_BYTES + 5, MOST_DEPTH = 12, MOST_DAMAGE = 8 };

struct sealing {
    const uint8_t *at, *end;
    struct status status;
    uint32_t damage[MOST_DAMAGE];
    int damage_count;
};

struct piece {
    char letter;
    uint32_t tag;
    const uint8_t *value;
    size_t size;
};

static const uint8_t *find_mark(const uint8_t *at, const uint8_t *end)
{
    const uint8_t *mark = memmem(at, (size_t)(end - at), MARK, MARK_BYTES);
    return mark ? mark : end;
}

static bool next_piece(struct sealing *sealing, struct piece *piece)
{
    const uint8_t *head = find_mark(sealing->at, sealing->end);
    if (sealing->end - head < HEAD_BYTES)
        return false;
    sealing->at = find_mark(head + HEAD_BYTES, sealing->end);
    *piece = (struct piece){(char)head[MARK_BYTES], 0, head + HEAD_BYTES,
                            (size_t)(sealing->at - head - HEAD_BYTES)};
    memcpy(&piece->tag, head + MARK_BYTES + 1, sizeof piece->tag);
    return true;
}

static void add_command(struct writer *writer, struct piece piece)
{
    struct arena arena = {0};
    struct command *command;
    if (text_parse_line((const char *)piece.value, piece.size, &arena, &command, &(struct refusal){0}) == 0 &&
        command)
        writer_add_command(writer, command);
    arena_finish(&arena);
}

static void add_tile(struct writer *writer, struct piece piece)
{
    uint8_t tile[TILE_PIXELS * sizeof(uint32_t)] = {0};
    size_t done = piece.size < sizeof tile ? piece.size : sizeof tile;
    memcpy(tile, piece.value, done);
    for (; done && done < sizeof tile; done *= 2)
        memcpy(tile + done, tile, done < sizeof tile - done ? done : sizeof tile - done);
    writer_add_bytes(writer, piece.tag, tile, sizeof tile, NULL);
}

static void add_piece(struct sealing *sealing, struct writer *writer, struct piece piece)
{
    if (piece.letter == 'r')
        writer_add(writer, piece.tag, piece.value, piece.size);
    else if (piece.letter == 'c')
        add_command(writer, piece);
    else if (piece.letter == 'b')
        writer_add_bytes(writer, piece.tag, piece.value, piece.size, NULL);
    else if (piece.letter == 't')
        add_tile(writer, piece);
    else if (piece.letter == 'x' && piece.size)
        buffer_append(&writer->bytes, piece.value, piece.size);
    else if (piece.letter == 'u')
        writer->uid = piece.tag;
    else if (piece.letter == 's' && piece.size >= sizeof sealing->status)
        memcpy(&sealing->status, piece.value, sizeof sealing->status);
    else if (piece.letter == 'd' && sealing->damage_count < MOST_DAMAGE)
        sealing->damage[sealing->damage_count++] = piece.tag;
}

static void add_pieces(struct sealing *sealing, struct writer *writer, int depth)
{
    for (struct piece piece; next_piece(sealing, &piece) && piece.letter != '}';) {
        if (piece.letter == '{' && depth < MOST_DEPTH) {
            struct writer inner = writer_within(writer);
            add_pieces(sealing, &inner, depth + 1);
            writer_add_blob(writer, piece.tag, &inner, NULL);
        } else {
            add_piece(sealing, writer, piece);
        }
    }
}

static void damage(const struct directory *directory, uint32_t how)
{
    static const char *const names[] = {"root", "root.copy", "status", PACK_PREFIX "0000000000000001"};
    int fd = directory_open_file(directory, names[how % ARRAY_LENGTH(names)], O_RDWR);
    if (fd < 0)
        return;
    uint8_t mask = (uint8_t)(how >> 8), byte = 0;
    uint32_t offset = how >> 16;
    if (!mask)
        REQUIRE(ftruncate(fd, offset) == 0);
    else if (file_read(fd, &byte, 1, offset) == 0)
        REQUIRE(file_write(fd, &(uint8_t){byte ^ mask}, 1, offset) == 0);
    close(fd);
}

void checkpoint_seal(const char *folder, const uint8_t *data, size_t size)
{
    struct sealing sealing = {data, data + size};
    struct directory directory;
    struct writer root = {0};
    REQUIRE(directory_open(&directory, folder) == 0);
    REQUIRE(store_create(&directory, (struct store_limits){UINT64_MAX, SIZE_MAX}, &root.store) == 0);
    store_begin(root.store);
    add_pieces(&sealing, &root, 0);
    writer_commit(&root);
    REQUIRE(directory_write_status(&directory, sealing.status) == 0);
    for (int i = 0; i < sealing.damage_count; i++)
        damage(&directory, sealing.damage[i]);
    store_destroy(root.store);
    directory_close(&directory);
}
