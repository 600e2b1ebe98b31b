#include "client/cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"

enum { REDRAW_MS = 80 };

struct progress_line progress_begin(uint64_t input_bytes)
{
    struct progress_line line = {isatty(STDERR_FILENO), input_bytes, clock_ns(), 0, 0};
    progress_draw(&line, &(struct job_progress){0});
    return line;
}

static void describe_reading(const struct progress_line *line, const struct job_progress *progress,
                             char *text, size_t size)
{
    double bytes = (double)progress->bytes_read;
    if (progress->all_read)
        snprintf(text, size, "scheduling");
    else if (line->input_bytes)
        snprintf(text, size, "read %.0f%%", 100 * bytes / (double)line->input_bytes);
    else
        snprintf(text, size, "read %.1f MB", bytes / 1e6);
}

void progress_draw(void *context, const struct job_progress *progress)
{
    struct progress_line *line = context;
    uint64_t now = clock_ns();
    if (!line->enabled || (line->width && now - line->drawn_ns < REDRAW_MS * NS_PER_MS))
        return;
    char reading[40], text[96];
    describe_reading(line, progress, reading, sizeof reading);
    int width = snprintf(text, sizeof text, "%s, %u of %u%s phases done, %.1f s", reading,
                         progress->phases_done, progress->phases_read,
                         progress->all_read ? "" : "+", (double)(now - line->start_ns) / 1e9);
    /* Spaces cover a longer line on any terminal, which an escape sequence would not. */
    fprintf(stderr, "\r%-*s", line->width, text);
    line->width = width;
    line->drawn_ns = now;
}

void progress_erase(struct progress_line *line)
{
    if (line->width)
        fprintf(stderr, "\r%*s\r", line->width, "");
    line->width = 0;
}
