/* The shared library, against a socket whose other end the test plays. */
#include "support.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <rasterd.h>

#include "protocol/upload.h"

struct rig {
    char folder[32];
    struct sockaddr_un address;
    int listener, peer;
    struct rasterd *connection;
    struct reader reader;
    struct buffer transcript;
    size_t open_fds;
};

static void *start_listening(void *data)
{
    struct rig *rig = data;
    rig->listener = socket(AF_UNIX, SOCK_STREAM, 0);
    bool bound = bind(rig->listener, (struct sockaddr *)&rig->address, sizeof(rig->address)) == 0;
    return bound && listen(rig->listener, 4) == 0 ? rig : NULL;
}

/* The socket appears while the library is trying to connect. */
static int set_up(void **state)
{
    struct rig *rig = *state = malloc(sizeof(*rig));
    if (!rig)
        return -1;
    *rig = (struct rig){"/tmp/rasterd-lib-XXXXXX", {AF_UNIX}, .open_fds = count_open_fds()};
    assert_non_null(mkdtemp(rig->folder));
    snprintf(rig->address.sun_path, sizeof(rig->address.sun_path), "%s/socket", rig->folder);
    assert_int_equal(rasterd_connect(&rig->connection, rig->address.sun_path, 0), -ENOENT);
    pthread_t thread;
    pthread_create(&thread, NULL, start_listening, rig);
    assert_int_equal(rasterd_connect(&rig->connection, rig->address.sun_path, 10000), 0);
    pthread_join(thread, NULL);
    rig->peer = accept(rig->listener, NULL, NULL);
    rasterd_set_timeout(rig->connection, 10000);
    reader_init(&rig->reader, READER_SOCKET, (struct allocator){0});
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    close(rig->peer);
    close(rig->listener);
    if (rig->connection)
        rasterd_set_timeout(rig->connection, 0);
    rasterd_disconnect(rig->connection);
    reader_finish(&rig->reader);
    buffer_finish(&rig->transcript);
    unlink(rig->address.sun_path);
    rmdir(rig->folder);
    assert_int_equal(count_open_fds(), rig->open_fds);
    free(rig);
    return 0;
}

static void answer(struct rig *rig, const char *text)
{
    assert_int_equal(write(rig->peer, text, strlen(text)), strlen(text));
}

static bool receive(struct rig *rig, int flags)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec space;
    space.iov_base = reader_space(&rig->reader, &space.iov_len);
    struct msghdr header = {
        .msg_iov = &space, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof(control)};
    ssize_t size = recvmsg(rig->peer, &header, flags);
    if (size <= 0)
        return false;
    reader_filled(&rig->reader, (size_t)size);
    if (header.msg_controllen) {
        int fd;
        memcpy(&fd, CMSG_DATA((struct cmsghdr *)control), sizeof(fd));
        reader_add_fd(&rig->reader, fd);
    }
    return true;
}

static const char *sent(struct rig *rig)
{
    assert_int_equal(rasterd_flush(rig->connection), 0);
    while (receive(rig, MSG_DONTWAIT))
        transcribe_ready(&rig->reader, &rig->transcript);
    return buffer_string(&rig->transcript);
}

static bool has_work(struct rasterd *connection, int timeout_ms)
{
    return poll(&(struct pollfd){rasterd_fd(connection), POLLIN, 0}, 1, timeout_ms) > 0;
}

static void test_stubs_and_lines(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    const double corners[] = {0, 0, 9, 0, 0, 9};
    assert_true(fcntl(rasterd_fd(c), F_GETFD) & FD_CLOEXEC);
    rasterd_begin(c);
    rasterd_circle(c, &(struct rasterd_circle){RASTERD_PERCENT(50), RASTERD_PX(0), RASTERD_PX(1), .id = "dot",
                                               .fill = RASTERD_SOLID(RASTERD_HEX(0xff6347))});
    rasterd_polygon(c, &(struct rasterd_polygon){
                           RASTERD_ARRAY(corners), .stroke = RASTERD_NO_PAINT,
                           .clip = RASTERD_CLIP(RASTERD_PX(1), RASTERD_PX(2), RASTERD_PX(3), RASTERD_PX(4))});
    rasterd_clear(c, NULL);
    assert_int_equal(rasterd_send_line(c, "# nothing"), 0);
    assert_int_equal(rasterd_send_line(c, "COMMIT\n"), 0);
    assert_int_equal(rasterd_last_command(c), 5);
    assert_true(has_work(c, 0));
    assert_string_equal(sent(rig),
                        "1: begin\n2: circle 50% 0 1 fill=#ff6347 id=dot\n"
                        "3: polygon 0,0,9,0,0,9 stroke=none clip=rect(1,2,3,4)\n4: clear\n5: commit\n");
    assert_int_equal(rasterd_dispatch(c), 0);
    assert_false(has_work(c, 0));
}

static void test_structs_of_other_versions(void **state)
{
    struct rig *rig = *state;
    struct other {
        struct rasterd_number novel;
        const char *name;
    } arguments = {.name = "a"};
    const struct rasterd_member members[] = {
        {schema_id("novel", 5), offsetof(struct other, novel), RASTERD_TYPE_NUMBER},
        {schema_id("name", 4), offsetof(struct other, name), RASTERD_TYPE_LAYER},
    };
    assert_int_equal(rasterd_send(rig->connection, verbs[VERB_LAYER].id, &arguments, members, 2), 0);
    arguments.novel = RASTERD_NUMBER(1);
    assert_int_equal(rasterd_send(rig->connection, verbs[VERB_LAYER].id, &arguments, members, 2), -EINVAL);
    assert_string_equal(sent(rig), "1: layer a\n");
}

static void test_a_lost_command_takes_its_transaction_or_upload(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    rasterd_begin(c);
    assert_int_equal(rasterd_sync(c, 0), -EINVAL);
    assert_int_equal(rasterd_send_line(c, "clear fill=rde"), -EINVAL);
    assert_contains(rasterd_error(c), "did you mean \"red\"?");
    assert_int_equal(rasterd_commit(c), -EINVAL);
    assert_int_equal(rasterd_send_line(c, "pop\npop"), -EINVAL);
    assert_int_equal(rasterd_send_line(c, "mesh m uvs=1,2 more=on"), 0);
    assert_int_equal(rasterd_send_line(c, "mesh m uvs=x more=on"), -EINVAL);
    assert_int_equal(rasterd_send_line(c, "mesh m uvs=3,4"), 0);
    assert_int_equal(rasterd_send_line(c, "mesh m uvs=5,6"), 0);
    assert_string_equal(sent(rig), "1: begin\n2: abort\n4! mesh: missing NAME (a name); usage: mesh NAME\n"
                                   "6: mesh m uvs=5,6\n");
}

static void test_large_meshes_go_in_memfds(void **state)
{
    struct rig *rig = *state;
    static float positions[3 * 100000];
    for (size_t i = 0; i < 2; i++) {
        positions[COUNT(positions) - 1] = (float)i;
        assert_int_equal(rasterd_mesh(rig->connection, &(struct rasterd_mesh){"m", RASTERD_ARRAY(positions)}),
                         0);
    }
    assert_int_equal(rasterd_flush(rig->connection), 0);
    for (size_t i = 0; i < 2; i++) {
        struct arena arena = {0};
        struct reading reading;
        struct refusal refusal;
        assert_true(receive(rig, MSG_DONTWAIT));
        assert_int_equal(reader_next(&rig->reader, &arena, &reading, &refusal), 1);
        assert_int_equal(upload_load(reading.command, reading.fd, &arena, &refusal), 0);
        assert_true(reading.command->mesh.positions.values[COUNT(positions) - 1] == (float)i);
        assert_int_equal(close(reading.fd), 0);
        arena_finish(&arena);
    }
}

static void test_sync_takes_its_own_answer_and_the_errors(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    rasterd_request_sync(c, NULL);
    answer(rig, "key a text=\"x y\" seq=4\nerror line=9 message=first\ndone count=1\ndone\n"
                "error line=9 message=second\ndone\n");
    assert_int_equal(rasterd_sync(c, RASTERD_SYNC_SHOWN), -EINVAL);
    assert_string_equal(rasterd_error(c), "first");
    assert_string_equal(sent(rig), "1: sync\n2: sync shown=on\n");

    const struct rasterd_message *message = rasterd_next_message(c);
    assert_string_equal(rasterd_message_kind(message), "key");
    assert_string_equal(rasterd_message_subject(message), "a");
    assert_string_equal(rasterd_message_text(message, "text"), "x y");
    assert_true(rasterd_message_number(message, "seq", 0) == 4 &&
                rasterd_message_number(message, "x", 7) == 7);
    assert_string_equal(rasterd_message_line(rasterd_next_message(c)), "done count=1");
    assert_string_equal(rasterd_message_line(rasterd_next_message(c)), "done");
    assert_int_equal(rasterd_wait_message(c, 0, &message), -ETIMEDOUT);
}

static void test_a_late_answer_is_not_taken_for_the_next(void **state)
{
    struct rig *rig = *state;
    rasterd_set_timeout(rig->connection, 0);
    assert_int_equal(rasterd_sync(rig->connection, 0), -ETIMEDOUT);
    answer(rig, "done\n");
    assert_int_equal(rasterd_sync(rig->connection, 0), -ETIMEDOUT);
    answer(rig, "done\ndone\n");
    assert_int_equal(rasterd_sync(rig->connection, 0), 0);
    assert_null(rasterd_next_message(rig->connection));
}

static void test_screenshots(void **state)
{
    struct rig *rig = *state;
    struct rasterd_pixels pixels;
    answer(rig, "pixels width=2 height=1 format=rgb bytes=6\ndone\nxtimeout\n");
    assert_int_equal(rasterd_screenshot(rig->connection, &pixels), 0);
    assert_true(pixels.width == 2 && pixels.height == 1);
    assert_memory_equal(pixels.rgb, "done\nx", 6);
    free(pixels.rgb);
    assert_string_equal(rasterd_message_kind(rasterd_next_message(rig->connection)), "timeout");

    answer(rig, "error line=2 message=\"for administrators\"\n");
    assert_int_equal(rasterd_screenshot(rig->connection, &pixels), -EINVAL);
    assert_string_equal(rasterd_error(rig->connection), "for administrators");
}

static void test_a_daemon_that_turns_us_away(void **state)
{
    struct rig *rig = *state;
    answer(rig, "error line=1 message=why closed=on\n");
    shutdown(rig->peer, SHUT_RDWR);
    rasterd_pop(rig->connection);
    assert_int_equal(rasterd_flush(rig->connection), -EPIPE);
    assert_int_equal(rasterd_sync(rig->connection, 0), -EINVAL);
    assert_string_equal(rasterd_error(rig->connection), "why");
    assert_int_equal(rasterd_pop(rig->connection), -EPIPE);
    assert_int_equal(rasterd_dispatch(rig->connection), -EPIPE);
}

static void send_lines(struct rasterd *connection, const char *const *lines, int result)
{
    for (; *lines; lines++)
        assert_int_equal(rasterd_send_line(connection, *lines), result);
}

#define SEND(connection, result, ...) send_lines(connection, (const char *[]){__VA_ARGS__, NULL}, result)

/* Hangs up, drives the library as a caller's loop would until it calls again, and gives its greeting. */
static const char *restart(struct rig *rig)
{
    close(rig->peer);
    reader_finish(&rig->reader);
    reader_init(&rig->reader, READER_SOCKET, (struct allocator){0});
    rig->transcript.length = 0;
    while (poll(&(struct pollfd){rig->listener, POLLIN, 0}, 1, 0) == 0) {
        assert_true(has_work(rig->connection, 10000));
        assert_int_equal(rasterd_dispatch(rig->connection), 0);
    }
    rig->peer = accept(rig->listener, NULL, NULL);
    while (receive(rig, MSG_DONTWAIT))
        transcribe_ready(&rig->reader, &rig->transcript);
    return buffer_string(&rig->transcript);
}

static const struct rasterd_message *expect(struct rig *rig, const char *kind)
{
    const struct rasterd_message *message;
    assert_int_equal(rasterd_wait_message(rig->connection, 10000, &message), 0);
    assert_string_equal(rasterd_message_kind(message), kind);
    return message;
}

static void test_a_new_daemon_is_told_what_lasts(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    int fd = rasterd_fd(c);
    SEND(c, 0, "layer a keep=off", "layer a", "begin", "layer aborted", "abort", "begin", "layer refused",
         "commit", "events key count=3", "onerror stop");
    answer(rig, "error line=8 message=no\nstart seq=0\nkey a seq=1\ndone\n");
    assert_int_equal(rasterd_sync(c, 0), -EINVAL);
    expect(rig, "key");

    /* The first listener has no daemon behind it, and gets none of the caller's commands. */
    const char *greeting =
        "1: onerror stop\n2: layer a keep=off\n3: events key count=2 after=1 start=on\n4: sync\n";
    assert_string_equal(restart(rig), greeting);
    SEND(c, 0, "clear");
    assert_string_equal(restart(rig), greeting);
    assert_null(rasterd_next_message(c));

    answer(rig, "start seq=1\nkey b seq=2\ndone\nkey c seq=3\ndone count=2\n");
    const struct rasterd_message *message = expect(rig, "reconnected");
    assert_true(!rasterd_message_text(message, "lost_to") && !rasterd_message_text(message, "interrupted"));
    expect(rig, "key");
    expect(rig, "key");
    assert_string_equal(rasterd_message_line(expect(rig, "done")), "done count=3");
    assert_contains(sent(rig), "4: sync\n5: clear\n");
    assert_int_equal(rasterd_last_command(c), 12);
    answer(rig, "error line=5 message=why\n");
    assert_string_equal(rasterd_message_line(expect(rig, "error")), "error line=12 message=\"why\"");
    assert_int_equal(rasterd_fd(c), fd);

    shutdown(rig->peer, SHUT_RDWR);
    assert_int_equal(rasterd_wait_message(c, 10000, &message), -EPIPE);
}

static void test_the_rest_of_what_was_open_is_refused(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    answer(rig, "done\n");
    assert_int_equal(rasterd_sync(c, 0), 0);
    SEND(c, 0, "push fill=red", "begin", "begin", "layer b", "mesh m uvs=1,2 more=on");
    assert_string_equal(restart(rig), "1: sync\n");
    answer(rig, "done\n");
    const char *report = rasterd_message_line(expect(rig, "reconnected"));
    assert_contains(report, " lost_from=2 lost_to=6 interrupted=on");

    SEND(c, -ECONNRESET, "mesh m uvs=3,4", "commit", "clear", "commit", "rect 0 0 1 1", "push");
    assert_contains(rasterd_error(c), "in the middle of its push");
    SEND(c, 0, "pop", "pop", "rect 0 0 2 2", "mesh m uvs=1,2 more=on");
    assert_string_equal(restart(rig), "1: sync\n");
    answer(rig, "done\n");
    SEND(c, -ECONNRESET, "mesh m uvs=3,4 more=on", "mesh m uvs=5,6");
    SEND(c, 0, "mesh m uvs=7,8");
    assert_string_equal(sent(rig), "1: sync\n2: mesh m uvs=7,8\n");
}

static void test_sync_reports_a_loss_once(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    SEND(c, 0, "clear");
    restart(rig);
    answer(rig, "done\ndone\n");
    assert_int_equal(rasterd_sync(c, 0), -ECONNRESET);
    answer(rig, "done\n");
    assert_int_equal(rasterd_sync(c, 0), 0);
}

static void test_an_idle_connection_loses_nothing(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    sent(rig);
    shutdown(rig->peer, SHUT_RDWR);
    SEND(c, 0, "clear");
    restart(rig);
    answer(rig, "done\ndone\n");
    assert_int_equal(rasterd_sync(c, 0), 0);
    assert_string_equal(sent(rig), "1: sync\n2: clear\n3: sync\n");
}

static void test_timeouts_run_while_the_daemon_is_away(void **state)
{
    struct rig *rig = *state;
    struct rasterd *c = rig->connection;
    SEND(c, 0, "events key timeout=60ms");
    unlink(rig->address.sun_path);
    shutdown(rig->peer, SHUT_RDWR);
    expect(rig, "timeout");
    rasterd_set_timeout(c, 200);
    assert_int_equal(rasterd_sync(c, 0), -ETIMEDOUT);
    assert_int_equal(rasterd_disconnect(c), -ETIMEDOUT);
    rig->connection = NULL;
}

static void test_a_selection_that_is_refused_ends_the_connection(void **state)
{
    struct rig *rig = *state;
    const struct rasterd_message *message;
    SEND(rig->connection, 0, "scene view");
    assert_string_equal(restart(rig), "1: scene view\n2: sync\n");
    answer(rig, "error line=1 message=full\ndone\n");
    assert_string_equal(rasterd_message_line(expect(rig, "error")), "error message=\"full\"");
    assert_int_equal(rasterd_wait_message(rig->connection, 10000, &message), -EPIPE);
}

static void test_a_daemon_that_stops_answering_has_not_restarted(void **state)
{
    struct rig *rig = *state;
    shutdown(rig->peer, SHUT_WR);
    assert_int_equal(rasterd_dispatch(rig->connection), -EPIPE);
    shutdown(rig->peer, SHUT_RDWR);
    assert_int_equal(rasterd_dispatch(rig->connection), -EPIPE);
}

static void test_stubs_for_the_displays(void **state)
{
    struct rig *rig = *state;
    rasterd_stats(rig->connection);
    rasterd_doctor(rig->connection);
    rasterd_power(rig->connection, &(struct rasterd_power){RASTERD_OFF});
    rasterd_brightness(rig->connection, &(struct rasterd_brightness){RASTERD_PERCENT(60)});
    rasterd_testcard(rig->connection, NULL);
    assert_string_equal(sent(rig), "1: stats\n2: doctor\n3: power off\n4: brightness 60%\n5: testcard\n");
}

enum { FLOOD = 50000 };

/* Says more than the socket holds before it reads anything. */
static void *talk_then_listen(void *data)
{
    struct rig *rig = data;
    struct buffer bytes = {0};
    for (size_t i = 0; i < FLOOD; i++)
        buffer_append_text(&bytes, "motion - x=1 y=2\n");
    bool written = write(rig->peer, bytes.data, bytes.length) == (ssize_t)bytes.length;
    while (written && read(rig->peer, bytes.data, bytes.length) > 0)
        continue;
    buffer_finish(&bytes);
    return NULL;
}

static void test_both_directions_full(void **state)
{
    struct rig *rig = *state;
    pthread_t thread;
    pthread_create(&thread, NULL, talk_then_listen, rig);
    for (size_t i = 0; i < FLOOD; i++)
        assert_int_equal(rasterd_layer(rig->connection, &(struct rasterd_layer){"a/long/name"}), 0);
    const struct rasterd_message *message;
    for (size_t i = 0; i < FLOOD; i++)
        assert_int_equal(rasterd_wait_message(rig->connection, 10000, &message), 0);
    rasterd_disconnect(rig->connection);
    rig->connection = NULL;
    pthread_join(thread, NULL);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(test_stubs_and_lines),
        RIGGED(test_structs_of_other_versions),
        RIGGED(test_a_lost_command_takes_its_transaction_or_upload),
        RIGGED(test_large_meshes_go_in_memfds),
        RIGGED(test_sync_takes_its_own_answer_and_the_errors),
        RIGGED(test_a_late_answer_is_not_taken_for_the_next),
        RIGGED(test_screenshots),
        RIGGED(test_a_daemon_that_turns_us_away),
        RIGGED(test_a_new_daemon_is_told_what_lasts),
        RIGGED(test_the_rest_of_what_was_open_is_refused),
        RIGGED(test_sync_reports_a_loss_once),
        RIGGED(test_an_idle_connection_loses_nothing),
        RIGGED(test_timeouts_run_while_the_daemon_is_away),
        RIGGED(test_a_selection_that_is_refused_ends_the_connection),
        RIGGED(test_a_daemon_that_stops_answering_has_not_restarted),
        RIGGED(test_stubs_for_the_displays),
        RIGGED(test_both_directions_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
