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
static bool copy_line(char *line, size_t length, char *buffer, int size, struct error *error)
{
    const char *carriage_return = strchr(line, '\r');
    if (strlen(line) < length)
        return error_set(error, ERROR_INPUT, "not UTF-8 text (UTF-16?)");
    if (carriage_return && carriage_return[strspn(carriage_return, "\r\n")])
        return error_set(error, ERROR_INPUT, "lines must end in LF or CRLF, not in CR alone");
    cut_comment(line);
    if (*line != ';' && strstr(line, "\xc2\xa0"))
        return error_set(error, ERROR_INPUT, "a no-break space; use a plain one");
    return snprintf(buffer, (size_t)size, "%s", line + strspn(line, " \t")) < size ||
           error_set(error, ERROR_INPUT, "the line is longer than %d characters", size - 2);
}

static char *next_line(char *buffer, int size, void *argument)
{
    struct reading *reading = argument;
    ssize_t length =
        reading->failed ? -1 : getline(&reading->line, &reading->capacity, reading->file);
    if (length < 0)
        return NULL;
    reading->line_number++;
    reading->failed = !copy_line(reading->line, (size_t)length, buffer, size, reading->error);
    return reading->failed ? NULL : buffer;
}

static int take_pair(void *argument, const char *section, const char *key, const char *value)
{
    struct reading *reading = argument;
    if (*section)
        reading->failed =
            !error_set(reading->error, ERROR_INPUT,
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
