#include "server/vnc/feed.h"

#include <errno.h>
#include <unistd.h>

#include "server/server.h"

/* A snapshot holds on to tiles that their owners have dropped, so a viewer that stalls loses it. */
#define FORGET_NS (500 * NS_PER_MS)

static void forget(struct timer *timer)
{
    struct feed *feed = container_of(timer, struct feed, forget);
    stack_destroy(feed->stack);
    feed->stack = NULL;
}

static void fail(struct feed *feed)
{
    feed_stop(feed);
    feed->deliver(feed, NULL, -1);
}

static void end_frame(struct feed *feed)
{
    struct canvas *canvas = feed->canvas;
    struct link_frame frame;
    canvas_take_changes(canvas, &frame);
    if (!frame.box_count && !feed->hurried && canvas->fd < 0) {
        feed_look(feed);
        return;
    }
    feed->wanted = feed->hurried = false;
    timer_start(&feed->forget, now_ns() + FORGET_NS);
    feed->deliver(feed, &frame, canvas->fd);
    if (canvas->fd >= 0)
        close(canvas->fd);
    canvas->fd = -1;
}

static int paint(struct job *job, struct work *work)
{
    struct feed *feed = container_of(job, struct feed, job);
    return canvas_paint(feed->canvas, feed->stack, work);
}

static void painted(struct job *job, int error)
{
    struct feed *feed = container_of(job, struct feed, job);
    feed->painting = false;
    if (!feed->stopped)
        end_frame(feed);
}

static bool canvas_fits(const struct feed *feed)
{
    const struct tree *tree = &feed->server->tree;
    return feed->canvas && feed->canvas->size.width == tree->width &&
           feed->canvas->size.height == tree->height;
}

static int fit_canvas(struct feed *feed)
{
    if (canvas_fits(feed))
        return 0;
    struct size size = {feed->server->tree.width, feed->server->tree.height};
    canvas_destroy(feed->canvas);
    feed->canvas = canvas_create(&feed->owner->quota, size, feed->server->settings.isa);
    return feed->canvas ? 0 : -ENOMEM;
}

static int take_snapshot(struct feed *feed, int64_t now)
{
    const struct tree *tree = &feed->server->tree;
    uint64_t ticket = compositor_ticket(feed->server->compositor);
    int64_t time = timeline_at(&tree->timeline, now);
    if (fit_canvas(feed) < 0 || (feed->ticket != ticket && movers_find(&feed->movers, tree) < 0))
        return -ENOMEM;
    struct stack *stack = stack_of_screen(tree);
    if (!stack)
        return -ENOMEM;
    damage_add_difference(&feed->canvas->damage, feed->stack, stack);
    stack_destroy(feed->stack);
    feed->stack = stack;
    feed->ticket = ticket;
    feed->due =
        tree->timeline.held ? NEVER : timeline_when(&tree->timeline, movers_next_change(&feed->movers, time));
    return 0;
}

static void begin_frame(struct timer *timer)
{
    struct feed *feed = container_of(timer, struct feed, timer);
    int64_t now = now_ns();
    /* It keeps to the beat, unless it has slept. */
    feed->not_before = (now - feed->not_before < FEED_PERIOD_NS ? feed->not_before : now) + FEED_PERIOD_NS;
    if (!reel_player_ready(feed->server)) {
        feed_look(feed);
    } else if (take_snapshot(feed, now) < 0) {
        fail(feed);
    } else if (feed->canvas->damage.any) {
        feed->painting = true;
        feed->job = (struct job){paint, painted, &feed->owner->account, .class = JOB_FRAME};
        pool_submit(feed->server->pool, &feed->job);
    } else {
        end_frame(feed);
    }
    /* With no display lit, nothing else tells the scenes that a moving layer has uncovered them. */
    player_look(feed->server);
}

void feed_look(struct feed *feed)
{
    if (!feed->wanted || feed->painting || feed->stopped)
        return;
    bool outdated = feed->hurried || !feed->stack || !canvas_fits(feed) ||
                    feed->ticket != compositor_ticket(feed->server->compositor);
    if (outdated || feed->due != NEVER)
        timer_start(&feed->timer, outdated ? feed->not_before : time_max(feed->due, feed->not_before));
}

void feed_want(struct feed *feed)
{
    feed->wanted = true;
    timer_stop(&feed->forget);
    feed_look(feed);
}

void feed_hurry(struct feed *feed)
{
    feed->hurried = feed->wanted;
    feed_look(feed);
}

void feed_init(struct feed *feed, struct server *server, struct owner *owner,
               void (*deliver)(struct feed *feed, const struct link_frame *frame, int fd))
{
    *feed = (struct feed){.server = server, .owner = owner, .deliver = deliver};
    timer_init(&feed->timer, server->loop, begin_frame);
    timer_init(&feed->forget, server->loop, forget);
}

void feed_stop(struct feed *feed)
{
    feed->stopped = true;
    timer_stop(&feed->timer);
    timer_stop(&feed->forget);
    if (feed->painting)
        job_cancel(&feed->job);
}

void feed_finish(struct feed *feed)
{
    feed_stop(feed);
    stack_destroy(feed->stack);
    canvas_destroy(feed->canvas);
    movers_finish(&feed->movers);
}
