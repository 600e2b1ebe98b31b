#include "client/files/waiting_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Clearing O_NONBLOCK is no way out, since other processes share the flag. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size)
{
    struct pollfd output = {*(int *)cookie, POLLOUT, 0};
    size_t done = 0;
    while (done < size) {
        ssize_t written = write(output.fd, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&output, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return (ssize_t)done;
}

static int forget(void *cookie)
{
    free(cookie);
    return 0;
}

FILE *waiting_stream_open(int fd)
{
    int *cookie = malloc(sizeof *cookie);
    if (!cookie)
        return NULL;
    *cookie = fd;
    FILE *stream =
        fopencookie(cookie, "w", (cookie_io_functions_t){.write = write_all, .close = forget});
    if (!stream)
        free(cookie);
    return stream;
}

static void replace(FILE **standard, int fd, int buffering)
{
    FILE *stream = waiting_stream_open(fd);
    if (stream && setvbuf(stream, NULL, buffering, 0) == 0)
        *standard = stream;
}

/* Or a warning could land in the socket that took the number. Using them still fails. */
static void occupy_closed_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void waiting_stream_replace_standard(void)
{
    occupy_closed_descriptors();
    replace(&stdout, STDOUT_FILENO, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF);
    replace(&stderr, STDERR_FILENO, _IONBF);
}
