/*
 * A script for a whole server, which starts anew for each input with its clock held, and has to show a frame
 * at the end. Two kinds of comment steer it:
 *
 *   #screen N           chooses among a few screens, instruction sets and thread counts.
 *   #user N [bin] [open]  sends what follows on a new connection: of the administrator (0), or of user 1 or
 *                       2. `bin` sends binary messages, with arrays in memfds. The connection before is first
 *                       served to its end, unless it was `open`.
 */
#include <fcntl.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/stage.h"

#define USER_MARK "#user "
#define SCREEN_MARK "#screen "

enum { MOST_CONNECTIONS = 12 };

static bool has(struct scan text, const char *word)
{
    return memmem(text.at, scan_length(text), word, strlen(word));
}

/* The digit after a mark, or 0. */
static unsigned number_after(struct scan text, const char *mark)
{
    const char *found = memmem(text.at, scan_length(text), mark, strlen(mark));
    return found && found + strlen(mark) < text.end ? found[strlen(mark)] & 0xf : 0;
}

/* Takes the first line, and all up to the next that starts a connection. */
static struct scan take_part(struct scan *rest)
{
    struct scan part = *rest;
    do
        take_line(rest);
    while (!scan_done(*rest) && !scan_prefix(&(struct scan){rest->at, rest->end}, USER_MARK));
    part.end = rest->at;
    return part;
}

static void run_parts(struct stage *stage, struct scan script, int *open_fds)
{
    for (int i = 0; i < MOST_CONNECTIONS && !scan_done(script); i++) {
        struct scan part = take_part(&script), head = take_line(&(struct scan){part.at, part.end});
        bool marked = has(head, USER_MARK);
        int fd = stage_connect(stage, number_after(head, USER_MARK) % STAGE_USERS);
        (marked && has(head, "bin") ? stage_send_binary : stage_send_text)(fd, part);
        if (marked && has(head, "open"))
            *open_fds++ = fd;
        else
            stage_hear_out(stage, fd);
    }
}

static void administer(struct stage *stage, const char *script)
{
    int fd = stage_connect(stage, 0);
    stage_send_text(fd, scan_of(script));
    stage_hear_out(stage, fd);
}

static int first_free_fd(void)
{
    int fd = open("/", O_PATH | O_CLOEXEC);
    close(fd);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct stage stage;
    struct scan script = scan_bytes(data, size);
    stage_prepare(&stage);
    int free_fd = first_free_fd(), open_fds[MOST_CONNECTIONS + 1] = {0};
    stage_start(&stage, number_after(script, SCREEN_MARK));
    administer(&stage, "timeline hold=on\n");
    run_parts(&stage, script, open_fds);

    administer(&stage, "timeline advance=70ms\nscreenshot\nsync shown=on\n");
    struct scan replies = scan_bytes(stage.replies.data, stage.replies.length);
    REQUIRE(has(replies, "pixels width=") || has(replies, "memory") || has(replies, "CPU time"));

    for (const int *fd = open_fds; *fd; fd++)
        close(*fd);
    stage_stop(&stage);
    REQUIRE(first_free_fd() == free_fd);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static const char *const manners[] = {"", "", " bin", " open", " bin open"};
    struct grammar grammar = {seed};
    size_t choice = grammar_below(&grammar, 32);
    if (choice > 3)
        return mutate_script(data, size, most, seed);
    const char *place = random_line(&grammar, scan_bytes(data, size)).end;
    if (choice == 0)
        grammar_print(&grammar, "\n" SCREEN_MARK "%zu", grammar_below(&grammar, STAGE_SCREENS));
    else if (choice == 1)
        grammar_print(&grammar, "\n" USER_MARK "%zu%s", grammar_below(&grammar, STAGE_USERS),
                      manners[grammar_below(&grammar, COUNT(manners))]);
    else
        grammar_print(&grammar, "\ntimeline advance=%.12gs", grammar_number(&grammar, 0, 1e9));
    return mutate_replace(&grammar, (struct scan){place, place}, data, size, most);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t most, unsigned seed)
{
    /* libFuzzer chooses this as often as the mutator, and scripts would only grow. */
    if (seed % 8)
        return 0;
    return splice_scripts(scan_bytes(first, first_size), scan_bytes(second, second_size), out, most, seed);
}
