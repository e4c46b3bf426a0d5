#include "server/script/trace_write.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "protocol/upload.h"
#include "server/asset_verbs.h"
#include "server/layer_verbs.h"
#include "server/script/script.h"

/* How long a reader may keep one batch waiting, whose memory counts against the client that sent it. */
#define PATIENCE_NS (3 * NS_PER_S)

_Static_assert(LIMIT_PUSH_DEPTH <= 64, "`pushed` has a bit for each");

void trace_entry_release(struct trace_entry *entry)
{
    if (entry->batch)
        batch_release(entry->batch);
    dump_destroy(entry->dump);
    entry->batch = NULL;
    entry->dump = NULL;
}

void trace_writer_init(struct trace_writer *writer, struct spool *spool, size_t room, uid_t plain,
                       struct size screen)
{
    *writer = (struct trace_writer){.aliases = {spool->budget, plain}, .screen = screen};
    script_init(&writer->script, spool, room);
}

void trace_writer_finish(struct trace_writer *writer)
{
    script_finish(&writer->script);
    aliases_finish(&writer->aliases);
}

static bool has_caught_up(struct trace_writer *writer)
{
    return spool_backlog(writer->script.spool) <= writer->script.room / 2;
}

/* After a want of memory it waits for the next entry, and doesn't try again and again. */
bool trace_writer_owes(struct trace_writer *writer)
{
    return !writer->script.error && (!writer->begun || (writer->lost && has_caught_up(writer)));
}

static int depth_of(const struct push_frame *frame)
{
    return frame ? frame->depth : 0;
}

/* Pops and pushes until just this frame is open. */
static void enter(struct trace_writer *writer, const struct push_frame *frame)
{
    struct script *script = &writer->script;
    while (writer->frame != frame && depth_of(writer->frame) >= depth_of(frame)) {
        if (writer->pushed >> (writer->frame->depth - 1) & 1 && !SCRIPT_SAY(script, VERB_POP))
            return;
        writer->frame = push_frame_outer(writer->frame);
    }
    if (!frame || writer->frame == frame)
        return;
    enter(writer, push_frame_outer(frame));
    if (script->error)
        return;
    const uint64_t bit = UINT64_C(1) << (frame->depth - 1);
    writer->pushed =
        script_command(script, frame->pushed.command) ? writer->pushed | bit : writer->pushed & ~bit;
    writer->frame = frame;
}

static bool write_selecting(struct trace_writer *writer, const struct command *command, const char *path)
{
    writer->selector = script_command(&writer->script, command) ? writer->script.alias : NULL;
    stpcpy(writer->selected, path);
    return writer->selector;
}

static bool select_layer(struct trace_writer *writer, const char *path)
{
    return (writer->selector == writer->script.alias && strcmp(writer->selected, path) == 0) ||
           write_selecting(writer, &(struct command){&verbs[VERB_LAYER], .layer.name = path}, path);
}

static void remove_all(struct script *script, struct table *names, enum rasterd_kind kind)
{
    struct table taken = *names;
    *names = (struct table){0};
    table_each (slot, &taken)
        SCRIPT_SAY(script, VERB_REMOVE,
                   .remove = {slot->key, .kind = kind, .missing = RASTERD_MISSING_IGNORE});
    alias_forget(&taken);
}

/* In the replay, a `reset` would take the other users' layers too. */
static void write_reset(struct trace_writer *writer)
{
    struct script *script = &writer->script;
    struct alias *alias = script->alias;
    bool alone = !alias->prefixed;
    for (const struct alias *other = writer->aliases.first; other; other = other->next)
        alone &= other == alias || (!other->layers.count && !other->assets.count);
    if (alone) {
        alias_forget(&alias->layers);
        alias_forget(&alias->assets);
        SCRIPT_SAY(script, VERB_RESET);
        return;
    }
    script_comment(script, "reset");
    remove_all(script, &alias->layers, 0);
    remove_all(script, &alias->assets, RASTERD_KIND_ASSET);
}

/* A frame that names no layer goes to one that is made for it, below the others. */
static void place_video(struct trace_writer *writer, struct rasterd_target *target, const char *path)
{
    struct script *script = &writer->script;
    if (!script->alias->prefixed) {
        script->error = script->error ? script->error : alias_note_layer(script->alias, path);
        return;
    }
    if (!table_get(&script->alias->layers, path))
        write_selecting(
            writer, &(struct command){&verbs[VERB_LAYER], .layer = {path, .z = RASTERD_INTEGER(-1)}}, path);
    target->layer = path;
}

static void write_upload(struct script *script, const struct command *command, const struct request *request)
{
    if (request->image && !upload_pixels(command).bytes.values)
        script_picture(script, command, request->image->pixels, request->image->opaque);
    else
        script_command(script, command);
}

static void write_drawing(struct trace_writer *writer, struct command *command, const struct request *request)
{
    struct rasterd_target *target = (struct rasterd_target *)command_target(command);
    char parent[LIMIT_NAME_BYTES + 1];
    if (command->verb->kind == VERB_PLANES && !target->layer && !target->id) {
        place_video(writer, target, request->layer);
    } else if (!target->layer) {
        const size_t length = strlen(request->layer) - (target->id ? 1 + strlen(target->id) : 0);
        *(char *)mempcpy(parent, request->layer, length) = '\0';
        target->layer = parent;
    }
    if (command_style(command))
        enter(writer, request->frame);
    write_upload(&writer->script, command, request);
}

/*
 * The replay is one connection of an administrator. `keep=off` would last until its end, and `modal=on` would
 * lift an ordinary user's layer above all others.
 */
static void adapt_keys(struct command *command, bool lifts_wrongly)
{
    struct rasterd_target *target = (struct rasterd_target *)command_target(command);
    struct rasterd_layer_keys *keys = (struct rasterd_layer_keys *)command_layer_keys(command);
    if (target || keys) {
        *(target ? &target->keep : &keys->keep) = 0;
        if (lifts_wrongly)
            *(target ? &target->modal : &keys->modal) = 0;
    }
    if (command->verb->kind == VERB_REMOVE) {
        command->remove.user = NULL;
        command->remove.missing = RASTERD_MISSING_IGNORE;
    }
}

static bool needs_selection(const struct command *command)
{
    return command_scope(command) && !layer_verbs_named_scene(command) &&
           !layer_verbs_removes_layer(command) && !asset_verbs_handle(command);
}

static void write_request(struct trace_writer *writer, const struct request *request, bool admin)
{
    struct command command = script_draft(request->command);
    adapt_keys(&command, !admin && writer->script.alias->prefixed);
    if (command.verb->flags & VERB_FLAG_DRAWS)
        write_drawing(writer, &command, request);
    else if (command.verb->kind == VERB_RESET)
        write_reset(writer);
    else if (layer_verbs_selects(&command))
        write_selecting(writer, &command, request->layer);
    else if (!needs_selection(&command) || select_layer(writer, request->layer))
        write_upload(&writer->script, &command, request);
}

static void write_query(struct script *script, const struct command *query, bool asked)
{
    const enum verb_kind kind = query->verb->kind;
    const bool acts = kind == VERB_POWER || kind == VERB_BRIGHTNESS ||
                      (kind == VERB_TIMELINE && layer_verbs_has_keys(query));
    if (acts && asked)
        script_command(script, query);
    else
        script_quote(script, asked ? "asked" : "not applied", query);
}

static void introduce(struct trace_writer *writer, struct trace_sender sender)
{
    const struct alias *alias = aliases_get(&writer->aliases, sender.uid, writer->script.work);
    if (alias && writer->connection != sender.connection)
        script_comment(&writer->script, "connection %" PRIu64 " of %s", sender.connection, alias->user.text);
    writer->connection = sender.connection;
}

/* Closes what is open, even though the reader has no room for more. */
static void break_off(struct trace_writer *writer, bool transaction)
{
    struct script *script = &writer->script;
    const size_t room = script->room;
    script->error = 0;
    script->room = SIZE_MAX;
    enter(writer, NULL);
    if (transaction)
        SCRIPT_SAY(script, VERB_ABORT);
    script->room = room;
    writer->frame = NULL;
    writer->selector = NULL;
}

/* Gives the number of commands that it could not write. */
static size_t write_batch(struct trace_writer *writer, const struct trace_entry *entry)
{
    struct script *script = &writer->script;
    const struct batch *batch = entry->batch;
    introduce(writer, entry->sender);
    bool transaction = batch->commit_line && entry->applied && SCRIPT_SAY(script, VERB_BEGIN);
    size_t done = entry->first;
    for (; done < entry->end && !script->error; done += !script->error) {
        const struct request *request = &batch->requests[done];
        if (request->command && (request->refusal || request->dropped || done >= entry->applied))
            script_quote(script, "not applied", request->command);
        else if (request->command)
            write_request(writer, request, entry->sender.admin);
        if (request->refusal)
            script_comment(script, "error at line %" PRIu64 ": %s", request->line, request->refusal);
    }
    enter(writer, NULL);
    if (transaction && SCRIPT_SAY(script, VERB_COMMIT))
        transaction = false;
    if (entry->query)
        write_query(script, entry->query, entry->asked);
    if (!script->error)
        return 0;
    break_off(writer, transaction);
    return entry->end - (transaction ? entry->first : done) + (entry->query != NULL);
}

static void write_ending(struct script *script, const struct trace_entry *entry)
{
    if (entry->ending->kind == VERB_CLEAR) {
        script_comment(script, "its ttl has run out");
        SCRIPT_SAY(script, VERB_CLEAR, .clear.layer = entry->path);
    } else {
        script_comment(script, "it had keep=off, and its connection has ended");
        SCRIPT_SAY(script, VERB_REMOVE, .remove = {entry->path, .missing = RASTERD_MISSING_IGNORE});
    }
}

static void tell_loss(struct trace_writer *writer)
{
    struct script *script = &writer->script;
    if (!writer->lost)
        return;
    script->lost += writer->lost;
    script_comment(script, "lost %" PRIu64 " commands, which came faster than this trace was read",
                   writer->lost);
    writer->lost = 0;
    writer->connection = 0;
}

/* A reader that has kept one entry waiting in vain loses all others, until it has caught up. */
static bool make_room(struct trace_writer *writer)
{
    struct script *script = &writer->script;
    script->error = 0;
    script->patience = PATIENCE_NS;
    writer->stalled = writer->stalled
                          ? !has_caught_up(writer)
                          : spool_wait(script->spool, script->room / 2, &script->patience, script->work) < 0;
    return !writer->stalled;
}

static void write_entry(struct trace_writer *writer, const struct trace_entry *entry)
{
    struct script *script = &writer->script;
    if (entry->lost || !make_room(writer) ||
        !(script->alias = aliases_get(&writer->aliases, entry->uid, script->work))) {
        writer->lost += entry->lost ? entry->lost : entry->batch ? trace_entry_count(entry) : 1;
        return;
    }
    tell_loss(writer);
    if (entry->batch) {
        writer->lost += write_batch(writer, entry);
    } else if (entry->dump) {
        script->patience = NEVER;
        dump_write(entry->dump, script, &writer->aliases);
    } else if (entry->ending) {
        write_ending(script, entry);
    }
    writer->lost += script->error && !entry->batch;
    writer->stalled = script->patience <= 0;
}

void trace_write(struct trace_writer *writer, struct list *entries, struct work *work)
{
    struct script *script = &writer->script;
    script->work = work;
    if (!writer->begun)
        script_comment(script, "rasterd trace, on a screen of %dx%d", writer->screen.width,
                       writer->screen.height);
    writer->begun = true;
    struct trace_entry *entry;
    list_each (entry, entries, link) {
        if (work_yield(work) == 0)
            write_entry(writer, entry);
        trace_entry_release(entry);
    }
    script->error = 0;
    if (has_caught_up(writer))
        tell_loss(writer);
    script_flush(script);
}
