/* What a step should leave behind is found by running it without failures, less the parts that were refused.
 */
#include "steps.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/binary.h"
#include "protocol/text.h"
#include "protocol/upload.h"
#include "rig.h"
#include "script.h"

struct outcome {
    struct transcript replies, sight, later;
};

/* A set of a step's parts has a bit for each. */
struct sweep {
    const struct step *step;
    unsigned all;
    struct outcome outcomes[1 << MOST_PARTS];
};

struct answer {
    struct transcript replies; /* but the errors */
    unsigned refused;
    bool closed;
    long allocations;
};

static void send_binary(int fd, const char *lines)
{
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        struct arena arena = {0};
        struct buffer message = {0};
        struct command *command;
        struct refusal refusal;
        require(text_parse_line(lines, (size_t)(end - lines), &arena, &command, &refusal) == 0, "%s",
                refusal.message);
        int memfd = command->verb->flags & VERB_FLAG_CHUNKED ? upload_create(command) : -1;
        require(binary_encode(&message, command, memfd >= 0) == 0, "cannot encode");
        client_send_message(fd, &message, memfd);
        if (memfd >= 0)
            close(memfd);
        buffer_finish(&message);
        arena_finish(&arena);
    }
}

static void send_lines(int fd, const struct step *step, const char *lines)
{
    (step->flags & STEP_BINARY ? send_binary : client_send)(fd, lines);
}

/* The set that holds the part with this line, if there is one. */
static unsigned part_at(const struct step *step, unsigned sent, long line)
{
    for (int i = 0; i < MOST_PARTS; i++)
        for (const char *text = sent >> i & 1 ? step->parts[i] : ""; *text; text++)
            if (*text == '\n' && --line == 0)
                return 1U << i;
    return 0;
}

static void sort_replies(const struct step *step, unsigned sent, struct transcript *replies,
                         struct answer *answer)
{
    char *kept = answer->replies.text;
    for (char *rest = replies->text, *line; *(line = strsep(&rest, "\n"));) {
        if (strncmp(line, "error line=", strlen("error line=")) != 0) {
            kept = stpcpy(stpcpy(kept, line), "\n");
            continue;
        }
        require(strstr(line, "out of memory") || strstr(line, "the transaction failed at line") ||
                    (step->flags & STEP_AIMS && strstr(line, "is not to be seen")),
                "the reason is wrong: %s", line);
        unsigned part = part_at(step, sent, strtol(strchr(line, '=') + 1, NULL, 10));
        answer->refused |= part;
        /* Nothing from that line on is applied. */
        if (strstr(line, "closed=on")) {
            answer->closed = true;
            answer->refused |= sent & -part;
        }
    }
}

static void require_service(struct rig *rig, int fd, const struct step *step)
{
    struct transcript replies = {""};
    send_lines(fd, step, "sync\n");
    rig_run(rig, MOMENT_NS);
    client_read(fd, &replies);
    require(strcmp(replies.text, "done\n") == 0, "the connection no longer serves: %s", replies.text);
}

static void attempt(struct rig *rig, const struct step *step, unsigned parts, struct failure failure,
                    struct answer *answer)
{
    int fd = rig_connect(rig);
    if (!(step->flags & STEP_CONNECTS))
        rig_run(rig, 0);
    if (step->flags & STEP_BINARY)
        client_send(fd, BINARY_HELLO);
    for (int i = 0; i < MOST_PARTS; i++)
        if (parts >> i & 1)
            send_lines(fd, step, step->parts[i]);

    struct transcript replies = {""};
    bool hangs_up = step->flags & STEP_HANGS_UP;
    failing_begin(failure);
    rig_run(rig, MOMENT_NS);
    if (hangs_up) {
        client_read(fd, &replies);
        close(fd);
        rig_run(rig, MOMENT_NS);
    }
    *answer = (struct answer){.allocations = failing_end()};
    rig_run(rig, RECOVERY_NS);

    bool open = hangs_up || client_read(fd, &replies);
    sort_replies(step, parts, &replies, answer);
    require(open || answer->closed, "the connection ended without a word");
    if (hangs_up)
        return;
    if (!answer->closed)
        require_service(rig, fd, step);
    close(fd);
}

static void prepare(struct rig *rig, const struct step *step)
{
    if (step->flags & STEP_COLD_FONTS)
        rig_drop_fonts();
    rig_init(rig);
    require(rig_start(rig, "") == 0, "cannot start");
    char lines[4096];
    (void)snprintf(lines, sizeof lines, "timeline hold=on\nclear fill=#111 layer=ground\n%s",
                   step->before ? step->before : "");
    rig_ask(rig, lines, &(struct transcript){""});
}

/* Whatever should move by itself has to, and what was kept has to be usable. */
static void look_later(struct rig *rig, const struct step *step, struct transcript *sight)
{
    char lines[256];
    (void)snprintf(lines, sizeof lines, "%stimeline advance=1300ms\n", step->after ? step->after : "");
    rig_ask(rig, lines, sight);
    rig_look(rig, sight);
}

static void learn_outcome(struct sweep *sweep, unsigned parts)
{
    struct outcome *outcome = &sweep->outcomes[parts];
    struct answer answer;
    struct rig rig;
    prepare(&rig, sweep->step);
    attempt(&rig, sweep->step, parts, (struct failure){0}, &answer);
    require(!answer.refused, "the script is refused");
    outcome->replies = answer.replies;
    rig_look(&rig, &outcome->sight);
    if (parts == sweep->all)
        look_later(&rig, sweep->step, &outcome->later);
    rig_finish(&rig);
}

/* Gives whether the step came to that allocation. */
static bool run_trial(struct sweep *sweep, struct failure failure)
{
    const struct step *step = sweep->step;
    struct transcript sight = {""}, again = {""}, later = {""};
    struct answer answer, repeat;
    struct rig rig;
    rig_name_trial(step->name, failure);
    prepare(&rig, step);
    attempt(&rig, step, sweep->all, failure, &answer);

    unsigned applied = sweep->all & ~answer.refused;
    require_same(&answer.replies, &sweep->outcomes[applied].replies, "the answer");
    rig_look(&rig, &sight);
    if (step->flags & STEP_AIMS && strcmp(sight.text, sweep->outcomes[0].sight.text) == 0)
        applied = 0;
    require_same(&sight, &sweep->outcomes[applied].sight,
                 answer.refused ? "the state after a refusal" : "the state");
    if (applied != sweep->all) {
        attempt(&rig, step, sweep->all & ~applied, (struct failure){0}, &repeat);
        require(!repeat.refused, "the repeat is refused");
        rig_look(&rig, &again);
        require_same(&again, &sweep->outcomes[sweep->all].sight, "the state after a repeat");
    }
    look_later(&rig, step, &later);
    require_same(&later, &sweep->outcomes[sweep->all].later, "the later state");
    rig_finish(&rig);
    return answer.allocations >= failure.nth;
}

void test_step(void **state)
{
    static struct sweep sweep;
    sweep = (struct sweep){*state};
    for (int i = 0; i < MOST_PARTS && sweep.step->parts[i]; i++)
        sweep.all |= 1U << i;
    rig_name_trial(sweep.step->name, (struct failure){0});
    for (unsigned parts = 0; parts <= sweep.all; parts++)
        learn_outcome(&sweep, parts);

    long nth = 1;
    while (run_trial(&sweep, (struct failure){nth, false}) &&
           (!failing_tries_lasting(nth) || run_trial(&sweep, (struct failure){nth, true})))
        nth++;
    require(nth > 1, "nothing was allocated");
    printf("%ld allocations\n", nth - 1);
}
