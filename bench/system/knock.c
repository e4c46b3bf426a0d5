/* The least that a client can do: connect to the socket that is named, and exchange a byte. */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (argc != 2 || strlen(argv[1]) >= sizeof address.sun_path)
        return 2;
    memcpy(address.sun_path, argv[1], strlen(argv[1]));
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    char byte = 0;
    return fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
           write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1;
}
