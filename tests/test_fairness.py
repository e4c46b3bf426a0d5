"""A client that misbehaves on the socket hurts only itself."""

import contextlib
import fcntl
import os
import re
import resource
import select
import signal
import socket
import struct
import termios

import pytest

from caps import capped
from harness import BUILD, ROOT, TIMEOUT, Reply, run, wait_until
from pictures import pixel
from wire import HELLO, in_memfd, message, string, whole

RUDE, OTHER = 61001, 61002
SYNC = message("sync")
TRIANGLE = struct.pack("<9f", -1, -1, 0, 1, -1, 0, 0, 1, 0)


class Bystanders:
    """One of another user and one of the rude client's own. Each draws its own corner of `main`."""

    def __init__(self, daemon):
        self.daemon, self.shade = daemon, 0
        self.admin = daemon.connect()
        self.clients = [daemon.connect_as(OTHER), daemon.connect_as(RUDE)]
        self.check()

    def check(self):
        self.shade += 1
        for i, client in enumerate(self.clients):
            client.draw(f"rect {8 * i} 0 8 8 fill=rgb({self.shade},{i},99)")
        picture = self.admin.screenshot()
        for i in range(len(self.clients)):
            assert (picture[:8, 8 * i:8 * i + 8] == (self.shade, i, 99)).all()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(64, 48)


@pytest.fixture
def bystanders(daemon):
    return Bystanders(daemon)


@pytest.fixture
def files():
    with contextlib.ExitStack() as stack:
        yield stack


def owned(files, fd):
    files.callback(os.close, fd)
    return fd


def memfd_of(files, data):
    fd = owned(files, os.memfd_create("test"))
    os.write(fd, data)
    return fd


def unread(client):
    """How much of what the client has sent the daemon has not read, in the kernel's units."""
    return struct.unpack("i", fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4)))[0]


def stuff(client, data):
    """Sends as much as the socket takes at once."""
    client.socket.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        client.socket.send(data)
    client.socket.settimeout(TIMEOUT)


@contextlib.contextmanager
def paused(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        os.waitpid(daemon.process.pid, os.WUNTRACED)
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def discard(daemon):
    """A daemon that is asked to stop would first work through the whole flood."""
    assert daemon.process.poll() is None
    daemon.clients.close()
    daemon._discard()


def bitmap(side):
    return message("bitmap", 1, columns=whole(side), rows=whole(side), pixels=in_memfd(4 * side * side),
                   layer=string("upload"))


def upload(client, data, *fds):
    """Gives the messages of the errors."""
    socket.send_fds(client.socket, [data + SYNC], fds)
    return [reply["message"] for reply in iter(client.read, Reply("done", [], {}))]


def binary_client(daemon, uid=RUDE):
    client = daemon.connect_as(uid)
    client.socket.sendall(HELLO)
    return client


def limit_files(daemon, count):
    hard = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)[1]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (count, hard))


def lingering_socket(files):
    """Its last close waits 100 s for a peer, of the test's own, that never reads."""
    server = files.enter_context(socket.socket())
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    server.bind(("127.0.0.1", 0))
    server.listen()
    sender = socket.create_connection(server.getsockname())
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    sender.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            sender.send(bytes(4096))
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 100))
    return sender


@pytest.mark.plain
@pytest.mark.parametrize("line", [b"point 40 40 layer=flood\n", b"wrong\n", b"#\n", b"\n", b"info\n"],
                         ids=["commands", "errors", "comments", "empty", "queries"])
def test_a_flood_from_250_connections_is_overtaken(daemon, bystanders, line):
    flooders = [daemon.connect_as(RUDE) for _ in range(250)]
    flooders[-1].draw()
    with paused(daemon):
        for i, client in enumerate(flooders):
            stuff(client, line * (200_000 // len(line)) + b"layer ended/%d\n" % i)
        bystanders.clients[1].send("list")
    assert len(bystanders.clients[1].ask()) < 125
    bystanders.check()
    discard(daemon)


@pytest.mark.plain
def test_reading_is_shared_by_user_and_not_by_connection(daemon):
    many, one = [daemon.connect_as(RUDE) for _ in range(40)], daemon.connect()
    one.draw()
    comments = b"#\n" * 50_000
    with paused(daemon):
        for i, client in enumerate(many):
            stuff(client, comments + b"layer ended/%d\n" % i)
        stuff(one, comments * 2 + b"list user=%d\n" % RUDE)
    assert len(one.ask()) < 10
    discard(daemon)


@pytest.mark.parametrize("sent, half_closed", [(b"info\n" * 20000, False), (b"info\n" * 20000, True),
                                               (b"wrong\n" * 20000 + b"info\n" * 9000, True)],
                         ids=["open", "half-closed", "errors"])
def test_a_client_that_never_reads_holds_up_nobody(daemon, bystanders, sent, half_closed):
    client = daemon.connect_as(RUDE)
    client.socket.sendall(sent + b"rect 20 20 9 9 fill=red layer=late\n")
    if half_closed:
        client.socket.shutdown(socket.SHUT_WR)
    for _ in range(3):
        bystanders.check()
    assert pixel(daemon.screenshot(), 25, 25) == (0, 0, 0), "the bystanders had to wait for it"
    client.close()
    wait_until(lambda: pixel(daemon.screenshot(), 25, 25) == (255, 0, 0), "its commands are applied")


def test_replies_that_wait_in_the_kernel_keep_their_connection_counted(daemon):
    client = daemon.connect()
    client.send(*["info"] * 100)
    client.socket.shutdown(socket.SHUT_WR)
    hang_up = select.poll()
    hang_up.register(client.socket, select.POLLHUP)
    assert hang_up.poll(TIMEOUT * 1000)
    assert len(daemon.open_fds()) == daemon.idle_fds
    assert len(list(iter(client.read, None))) == 300
    wait_until(lambda: len(daemon.open_fds()) < daemon.idle_fds, "it is closed")


def test_unread_screenshots_keep_no_layer_waiting(start_daemon):
    daemon = start_daemon(640, 480)
    client = daemon.connect()
    client.send("screenshot", "screenshot", "screenshot", "clear fill=red")
    client.socket.recv(1, socket.MSG_PEEK)
    daemon.draw("rect 0 0 9 9 fill=lime")
    picture = daemon.screenshot()
    assert pixel(picture, 5, 5) == (0, 255, 0) and pixel(picture, 50, 50) == (0, 0, 0)


@pytest.mark.parametrize("sent", [b"clear fill=red", HELLO[:3], HELLO + bitmap(4)[:20],
                                  b"bitmap 1 2 format=gray pixels=/w== more=on\n",
                                  b"begin\nclear fill=red\nreset\n",
                                  b"begin\n" + b"rect 0 0 64 48 fill=red\n" * 20000],
                         ids=["line", "greeting", "message", "upload", "transaction", "long transaction"])
def test_what_is_left_unfinished_holds_up_nobody(daemon, bystanders, sent):
    client = daemon.connect_as(RUDE)
    client.socket.sendall(sent)
    wait_until(lambda: not unread(client), "it is read")
    bystanders.check()
    assert not daemon.screenshot()[8:].any()


@pytest.mark.plain
def test_a_transaction_without_end_fails_at_its_users_limit():
    with capped("data", 64, 48) as daemon:
        bystanders, client = Bystanders(daemon), daemon.connect_as(RUDE)
        client.send("begin", "clear fill=red")
        line = f'polyline "{"1,2 " * 4000}"'
        for _ in range(4000):
            client.send(*[line] * 10)
            bystanders.clients[0].draw()
            if select.select([client.socket], [], [], 0)[0]:
                break
        assert "out of memory" in client.read()["message"]
        client.send(*[line] * 100)
        bystanders.check()
        assert "nothing of it was applied" in client.refused("commit")
        assert not daemon.screenshot()[8:].any()


def test_connections_without_end_are_turned_away_and_logged_once(daemon, bystanders):
    for _ in range(255):
        daemon.connect_as(RUDE)
    for _ in range(300):
        with daemon.connect_as(RUDE) as client:
            assert "256 connections" in client.read()["message"]
    bystanders.clients[0] = daemon.connect_as(OTHER)
    bystanders.check()
    assert daemon.log().count("turning away") == 1


@pytest.mark.parametrize("limit", [None, 64])
def test_clients_that_leave_faster_than_they_are_served_lose_nothing(daemon, limit):
    if limit:
        limit_files(daemon, limit)
    admin = daemon.connect()
    with paused(daemon):
        for i in range(1280):
            with daemon.connect_as(RUDE) as client:
                client.send(f"rect {i % 64} {i // 64} 2 1 fill=rgb({i % 64},{i // 64},1)")
    if limit:
        wait_until(lambda: pixel(admin.screenshot(), 63, 19)[2], "all are served")
    else:
        daemon.connect_as(RUDE).draw()
    assert admin.screenshot().tolist()[:20] == [[[x, y, 1] for x in range(64)] for y in range(20)]


@pytest.mark.plain
def test_what_waits_for_a_connection_is_bounded(daemon, bystanders):
    with paused(daemon):
        for _ in range(900):
            with daemon.connect_as(RUDE) as client:
                client.socket.sendall(b"wrong\n" * 10000)
    wait_until(lambda: "turning away" in daemon.log(), "some are turned away")
    del bystanders.clients[1]
    bystanders.check()
    discard(daemon)


@pytest.mark.parametrize("users", [1, 40])
def test_few_descriptors_still_leave_room_for_an_administrator_and_a_checkpoint(start_daemon, tmp_path, files,
                                                                                users):
    daemon = start_daemon(64, 48, "--state-dir", tmp_path / "state")
    limit_files(daemon, 128)
    bystanders = Bystanders(daemon)
    crowd = [daemon.connect_as(RUDE + 2 + i % users) for i in range(200)]
    assert "limit of open files" in crowd[-1].read()["message"]
    assert len(daemon.open_fds()) <= 128 - 24
    if users == 1:
        assert not upload(binary_client(daemon, OTHER), message("mesh", 1, name=string("m"),
                          positions=in_memfd(9), scene=string("unseen")), memfd_of(files, TRIANGLE))
    bystanders.admin = daemon.connect()
    bystanders.check()
    wait_until(lambda: list((tmp_path / "state").glob("pack-*")), "a checkpoint is written")
    assert not [reply for reply in daemon.ask("doctor") if "state" in reply.args[0]]


def test_a_client_waits_while_there_is_no_descriptor_to_accept_it_with(daemon, bystanders):
    limit_files(daemon, 8)
    late = daemon.connect()
    bystanders.check()
    limit_files(daemon, 1024)
    late.draw()


def test_rasterctl_waits_its_turn_at_a_full_backlog(daemon, files):
    path = daemon.folder / "busy"
    listener = files.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(str(path))
    listener.listen(0)
    files.enter_context(socket.socket(socket.AF_UNIX)).connect(str(path))
    process = daemon.spawn_ctl("--socket", path, "sync")
    wait_until(lambda: "unix_wait" in open(f"/proc/{process.pid}/wchan").read(), "it stands in line")
    listener.accept()[0].close()
    assert files.enter_context(listener.accept()[0]).recv(len(HELLO)) == HELLO


def test_odd_descriptors_are_refused_and_closed(daemon, bystanders, files):
    client = binary_client(daemon)
    odd = [*os.pipe(), os.open("/", os.O_RDONLY), os.open("/dev/zero", os.O_RDONLY), os.open("/", os.O_PATH),
           os.eventfd(0), *os.openpty(), socket.socket(socket.AF_UNIX).detach(),
           os.dup(client.socket.fileno())]
    for fd in odd:
        assert "not a memfd" in upload(client, bitmap(4), owned(files, fd))[0]
    write_only = owned(files, os.open(f"/proc/self/fd/{memfd_of(files, bytes(64))}", os.O_WRONLY))
    assert "can't be read" in upload(client, bitmap(4), write_only)[0]
    assert "none came" in upload(client, bitmap(4))[0]
    bystanders.check()
    wait_until(lambda: len(daemon.open_fds()) <= daemon.idle_fds + 3, "they are closed")


def test_a_connection_that_was_sent_its_own_end_still_ends(daemon):
    with binary_client(daemon) as client:
        upload(client, message("events", kinds=struct.pack("<I", 1)), client.socket.fileno())
    wait_until(lambda: len(daemon.open_fds()) < daemon.idle_fds, "it is closed")


@pytest.mark.threads
def test_253_descriptors_at_once(daemon, bystanders, files):
    client, blue = binary_client(daemon), memfd_of(files, b"\0\0\xff\xff" * 16)
    for _ in range(30):
        assert not upload(client, bitmap(4), *[blue] * 253)
    assert pixel(daemon.screenshot(), 32, 24) == (0, 0, 255)
    client.socket.sendall(message("remove", name=string("upload")))
    assert not client.finish()
    bystanders.check()
    wait_until(lambda: len(daemon.open_fds()) <= daemon.idle_fds + 2, "they are closed")


def test_descriptors_past_a_users_limit_wait_in_their_sockets(daemon, bystanders, files):
    clients, memfd = [daemon.connect_as(RUDE) for _ in range(24)], memfd_of(files, b"")
    with paused(daemon):
        for client in clients:
            socket.send_fds(client.socket, [b"\n"], [memfd] * 253)
    for client in clients:
        assert not client.finish()
    bystanders.check()


def test_uploads_go_on_when_descriptors_are_few(daemon, files):
    limit_files(daemon, 64)
    client = binary_client(daemon)
    for shade in range(1, 40):
        socket.send_fds(client.socket, [bitmap(4)], [memfd_of(files, bytes([shade, 0, 0, 255]) * 16)])
    assert not upload(client, b"")
    assert pixel(daemon.screenshot(), 32, 24) == (39, 0, 0)


@pytest.mark.threads
@pytest.mark.parametrize("way", ["text", "upload", "surplus", "urgent", "unread", "no room", "turned away"])
def test_a_descriptor_whose_close_blocks_holds_up_nobody(daemon, bystanders, files, way):
    if way in ("no room", "turned away"):
        limit_files(daemon, 64)
    for _ in range(40 if way == "turned away" else 0):
        daemon.connect_as(RUDE)
    filler = [memfd_of(files, b"")] * {"surplus": 200, "no room": 200}.get(way, 0)
    data = {"upload": HELLO + bitmap(4), "surplus": HELLO}.get(way, b"\n")
    talking = daemon.connect_as(RUDE) if way == "text" else None
    if talking:
        talking.draw()
    # While the daemon stands still we close our copy, so that the last close is the daemon's.
    with paused(daemon), lingering_socket(files) as lingering:
        client = talking or daemon.connect_as(RUDE)
        if way == "unread":
            client.send("onerror stop", "wrong", *["info"] * 20000)
        client.socket.setblocking(False)
        rights = struct.pack(f"{len(filler) + 1}i", *filler, lingering.fileno())
        client.socket.sendmsg([data], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, rights)],
                              socket.MSG_OOB if way == "urgent" else 0)
    client.socket.settimeout(TIMEOUT)
    if way in ("no room", "turned away"):
        assert "limit of open files" in client.read()["message"]
    wait_until(lambda: not unread(client), "the daemon has taken or dropped it")
    bystanders.check()


@pytest.mark.parametrize("flags", [0, os.MFD_HUGETLB], ids=["plain", "hugetlb"])
def test_a_huge_sparse_memfd_costs_nothing(daemon, bystanders, files, flags):
    client, sparse = binary_client(daemon), owned(files, os.memfd_create("test", flags))
    os.ftruncate(sparse, 1 << 46)
    assert not upload(client, bitmap(256), sparse)
    assert os.fstat(sparse).st_blocks == 0
    bystanders.check()


@pytest.mark.threads
def test_a_memfd_that_changes_after_it_is_sent(daemon, bystanders, files):
    client, count = binary_client(daemon), 30000
    good = TRIANGLE + struct.pack("<3I", 0, 1, 2) * count
    memfd = memfd_of(files, good)
    mesh = message("mesh", 1, name=string("m"), positions=in_memfd(9), scene=string("view"),
                   indices=struct.pack("<IQ", 3 * count, len(TRIANGLE)))
    changes = [lambda: os.ftruncate(memfd, 100), lambda: os.ftruncate(memfd, 1 << 40),
               lambda: os.pwrite(memfd, b"\xff" * 12 * count, len(TRIANGLE))]
    for change in changes * 10:
        os.pwrite(memfd, good, 0)
        socket.send_fds(client.socket, [mesh], [memfd])
        change()
        assert all("memfd" in error or "indices" in error for error in upload(client, b""))
    bystanders.check()

    os.pwrite(memfd, b"\0\xff\0\xff" * 16, 0)
    assert not upload(client, bitmap(4), memfd)
    os.ftruncate(memfd, 0)
    assert pixel(daemon.screenshot(), 32, 24) == (0, 255, 0)


@pytest.mark.plain
def test_a_short_soak_leaves_the_budget_and_the_descriptors_level():
    # Caches are still filling in so short a run, so the resident memory is allowed to grow.
    report = run(ROOT / "tools/soak", "--build", BUILD, "--commands", 4000, "--connections", 400, "--size",
                 "160x120", "--reports", 1, "--seed", 8, status=None).stdout
    for figure in "budget with nothing drawn", "fds":
        assert re.search(f"^{figure}: .*: level$", report, re.M), report
