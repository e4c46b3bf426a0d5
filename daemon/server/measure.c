#include "server/measure.h"

#include <errno.h>
#include <math.h>

#include "server/connection.h"
#include "server/lettering.h"
#include "server/queries.h"

/* The worker's while it runs, and else the loop's. */
struct measuring {
    struct fonts *fonts;
    struct budget *budget;
    struct text_style style;
    struct message_measure answer;
};

/* Up to hundredths, so that text fits in a box of the size that it was measured at. */
static struct rasterd_number rounded_up(double pixels)
{
    return RASTERD_NUMBER(fabs(ceil(pixels * 100 - 1e-6)) / 100);
}

static int lay_out(struct batch *batch, void *data, struct work *work)
{
    struct measuring *measuring = data;
    struct text_layout layout;
    int error = text_layout_init(&layout, measuring->fonts, batch->query.command->measure.string,
                                 &measuring->style, measuring->budget, work);
    if (error)
        return error;
    measuring->answer = (struct message_measure){
        .width = rounded_up(layout.width),
        .height = rounded_up(layout.height),
        .baseline = rounded_up(layout.baseline),
        .lines = RASTERD_INTEGER(layout.lines),
        .size = RASTERD_NUMBER(floor(layout.size * 100 + 1e-6) / 100),
        .missing = RASTERD_INTEGER(layout.missing),
    };
    text_layout_finish(&layout);
    return 0;
}

static void answer(struct batch *batch, void *data, int error)
{
    struct measuring *measuring = data;
    struct refusal refusal = {0};
    if (error == -ENOENT)
        error = refuse(&refusal, "measure: " TEXT_NO_FONTS);
    if (error)
        queries_refuse(batch, error, &refusal);
    else
        connection_send(batch->connection, MESSAGE_MEASURE, &measuring->answer);
    budget_free(measuring);
}

bool measure_answer(struct batch *batch)
{
    struct server *server = batch->connection->server;
    struct budget *budget = &batch->connection->owner->quota;
    struct measuring *measuring = budget_alloc(budget, sizeof *measuring);
    if (!measuring) {
        answer(batch, NULL, -ENOMEM);
        return true;
    }
    struct size screen, layer = tree_size_of(&server->tree, batch->owner, batch->query.layer, &screen);
    *measuring = (struct measuring){
        server->fonts, budget,
        lettering_style(command_layout(batch->query.command), layer.width, layer.height, screen.height)};
    static const struct query_work work = {lay_out, answer};
    return queries_work(batch, &work, measuring);
}
