#include "proto/config_file.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    FILE *file;
    char *line;
    size_t capacity;
    int line_number;
    bool failed;
    config_handler *handler;
    void *context;
    struct error *error;
};

/* Drops a comment that starts the line or follows a blank. */
static void cut_comment(char *line)
{
    for (char *c = strchr(line, '#'); c; c = strchr(c + 1, '#')) {
        if (c == line || c[-1] == ' ' || c[-1] == '\t') {
            *c = '\0';
            return;
        }
    }
}

/* inih would take an indented line for a continuation, and cut a long one in two without a word. */
static char *next_line(char *buffer, int size, void *argument)
{
    struct reading *reading = argument;
    ssize_t length =
        reading->failed ? -1 : getline(&reading->line, &reading->capacity, reading->file);
    if (length < 0)
        return NULL;
    reading->line_number++;
    if (memchr(reading->line, '\0', (size_t)length)) {
        reading->failed = !error_set(reading->error, ERROR_INPUT, "not UTF-8 text (UTF-16?)");
        return NULL;
    }
    cut_comment(reading->line);
    if (snprintf(buffer, (size_t)size, "%s", reading->line + strspn(reading->line, " \t")) < size)
        return buffer;
    reading->failed = !error_set(reading->error, ERROR_INPUT,
                                 "the line is longer than %d characters", size - 2);
    return NULL;
}

static int take_pair(void *argument, const char *section, const char *key, const char *value)
{
    struct reading *reading = argument;
    if (*section)
        reading->failed = !error_set(reading->error, ERROR_INPUT,
                                     "%s is under [%s], but the file has no sections", key, section);
    else if (*value == '"' || *value == '\'')
        reading->failed =
            !error_set(reading->error, ERROR_INPUT, "%s: write the value without quotes", key);
    else
        reading->failed = !reading->handler(reading->context, key, value, reading->error);
    return 1;
}

bool config_file_read(const char *path, bool required, config_handler *handler, void *context,
                      struct error *error)
{
    struct reading reading = {
        .file = fopen(path, "re"), .handler = handler, .context = context, .error = error};
    if (!reading.file)
        return (!required && (errno == ENOENT || errno == ENOTDIR)) ||
               error_set(error, ERROR_INPUT, "%s: %m", path);
    int malformed_line = ini_parse_stream(next_line, &reading, take_pair, &reading);
    bool readable = !ferror(reading.file) || error_set(error, ERROR_INPUT, "%s: %m", path);
    fclose(reading.file);
    free(reading.line);
    if (malformed_line)
        return error_set(error, ERROR_INPUT, "%s:%d: expected `key = value`", path, malformed_line);
    if (reading.failed)
        return error_prefix(error, "%s:%d", path, reading.line_number);
    return readable;
}
