/*
 * rasterd-vnc serves one viewer with libvncserver. The daemon starts it with the viewer's socket and a link
 * to itself; see server/vnc/link.h. It listens on nothing.
 */
#include <fcntl.h>
#include <poll.h>
#include <rfb/rfb.h>
#include <rfb/rfbregion.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "server/vnc/link.h"

/* For the greeting, for the rest of a message, and for room to write. */
#define PATIENCE_MS 20000

struct session {
    rfbScreenInfoPtr screen;
    rfbClientPtr client;
    rfbCursorPtr cursor;
    char name[128];
    size_t largest_picture;
    bool wanted, hurried;
};

static void tell(struct link_request request)
{
    /* If the daemon has gone, the next poll says so. */
    (void)send(LINK_DAEMON_FD, &request, sizeof request, MSG_NOSIGNAL);
}

static void on_pointer(int buttons, int x, int y, rfbClientPtr client)
{
    tell((struct link_request){LINK_POINTER, (uint32_t)buttons, (uint16_t)x, (uint16_t)y});
}

static void on_key(rfbBool down, rfbKeySym keysym, rfbClientPtr client)
{
    tell((struct link_request){down ? LINK_KEY_DOWN : LINK_KEY_UP, keysym});
}

/* For viewers that draw a pointer themselves. The screen has none, or the library would paint it in. */
static rfbCursorPtr cursor_of(rfbClientPtr client)
{
    return ((struct session *)client->screen->screenData)->cursor;
}

static rfbCursorPtr make_cursor(void)
{
    char dot[] = "     "
                 " xxx "
                 " xxx "
                 " xxx "
                 "     ";
    rfbCursorPtr cursor = rfbMakeXCursor(5, 5, dot, NULL);
    if (cursor)
        cursor->xhot = cursor->yhot = 2;
    return cursor;
}

static size_t picture_bytes(int width, int height)
{
    return (size_t)width * (size_t)height * sizeof(uint32_t);
}

/* Encoders hold up to a few copies of the picture. */
static void limit_memory(size_t picture)
{
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0) {
        limit.rlim_cur = (32 << 20) + 5 * picture;
        setrlimit(RLIMIT_DATA, &limit);
    }
#endif
}

/* Takes the fd. False if it fails, or the viewer can't follow a new size. */
static bool take_picture(struct session *session, int fd, int width, int height)
{
    rfbScreenInfoPtr screen = session->screen;
    char *pixels = mmap(NULL, picture_bytes(width, height), PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    if (pixels == MAP_FAILED || (session->client && !session->client->useNewFBSize))
        return false;
    if (screen->frameBuffer)
        munmap(screen->frameBuffer, picture_bytes(screen->width, screen->height));
    if (session->largest_picture < picture_bytes(width, height))
        limit_memory(session->largest_picture = picture_bytes(width, height));
    rfbNewFramebuffer(screen, pixels, width, height, 8, 3, sizeof(uint32_t));
    screen->depth = screen->serverFormat.depth = 24;
    screen->serverFormat.redShift = 16;
    screen->serverFormat.greenShift = 8;
    screen->serverFormat.blueShift = 0;
    return !session->client || rfbSetTranslateFunction(session->client);
}

static bool take_frame(struct session *session)
{
    struct link_frame frame;
    int fd;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)];
    struct msghdr message = {.msg_iov = &(struct iovec){&frame, sizeof frame},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(LINK_DAEMON_FD, &message, 0) <= 0 || message.msg_flags & MSG_CTRUNC)
        return false;
    session->wanted = session->hurried = false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header) {
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
        return take_picture(session, fd, frame.width, frame.height);
    }
    for (const struct box *box = frame.boxes; box < frame.boxes + frame.box_count; box++)
        rfbMarkRectAsModified(session->screen, box->x0, box->y0, box->x1, box->y1);
    return true;
}

/* Whether there is something to send even if the screen stays as it is. */
static bool is_owed(rfbClientPtr client)
{
    sraRegionPtr region = sraRgnCreateRgn(client->modifiedRegion);
    bool owed = sraRgnAnd(region, client->requestedRegion);
    sraRgnDestroy(region);
    return owed || (client->useNewFBSize && client->newFBSizePending);
}

static void ask_for_frame(struct session *session)
{
    if (sraRgnEmpty(session->client->requestedRegion))
        return;
    if (!session->wanted)
        tell((struct link_request){LINK_WANT});
    session->wanted = true;
    if (!session->hurried && is_owed(session->client)) {
        tell((struct link_request){LINK_HURRY});
        session->hurried = true;
    }
}

static void serve(struct session *session)
{
    rfbClientPtr client = session->client;
    while (client->sock != RFB_INVALID_SOCKET) {
        ask_for_frame(session);
        struct pollfd fds[] = {{LINK_DAEMON_FD, POLLIN}, {client->sock, POLLIN}};
        if (poll(fds, 2, client->state == RFB_NORMAL ? -1 : PATIENCE_MS) <= 0)
            return;
        if (fds[1].revents)
            rfbProcessClientMessage(client);
        if (fds[0].revents) {
            if (!take_frame(session))
                return;
            rfbUpdateClient(client);
        }
    }
}

/* When the machine is short of anything, a viewer goes without before the display does. */
static void stand_back(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "1000");
        close(fd);
    }
}

static void prepare_process(void)
{
    closefrom(LINK_DAEMON_FD + 1);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    stand_back();
    rfbLogEnable(false); /* it quotes the viewer */
}

/* rfbInitServer is never called: that is what would open ports. */
static bool prepare_screen(struct session *session)
{
    rfbScreenInfoPtr screen = session->screen = rfbGetScreen(NULL, NULL, 4, 1, 8, 3, sizeof(uint32_t));
    if (!screen || !(session->cursor = make_cursor()))
        return false;
    snprintf(session->name, sizeof session->name, "rasterd on %.64s", screen->thisHost);
    screen->desktopName = session->name;
    screen->screenData = session;
    screen->cursor = NULL;
    screen->getCursorPtr = cursor_of;
    screen->ptrAddEvent = on_pointer;
    screen->kbdAddEvent = on_key;
    screen->deferUpdateTime = 0;
    screen->maxRectsPerUpdate = 4 * LINK_MAX_BOXES;
    screen->maxClientWait = PATIENCE_MS;
    return take_frame(session);
}

int main(void)
{
    int type;
    if (getsockopt(LINK_DAEMON_FD, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) < 0) {
        (void)fputs("rasterd-vnc is started by rasterd; see --vnc in `rasterd --help`.\n", stderr);
        return 2;
    }
    prepare_process();
    struct session session = {0};
    /* Any web page could open a WebSocket to the port that an administrator has forwarded. */
    if (prepare_screen(&session) && (session.client = rfbNewClient(session.screen, LINK_VIEWER_FD)) &&
        !session.client->wsctx)
        serve(&session);
    _exit(EXIT_SUCCESS);
}
