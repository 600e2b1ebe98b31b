#include "client/files/waiting_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <unistd.h>

/* Clearing O_NONBLOCK is no way out, since other processes share the flag. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size)
{
    struct pollfd output = {(int)(intptr_t)cookie, POLLOUT, 0};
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

FILE *waiting_stream_open(int fd)
{
    void *cookie = (void *)(intptr_t)fd; // NOLINT(performance-no-int-to-ptr)
    return fopencookie(cookie, "w", (cookie_io_functions_t){.write = write_all});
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
