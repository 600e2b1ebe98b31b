#include "proto/config_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

/* Drops a comment that starts the line or follows a blank. */
static void cut_comment(char *line)
{
    for (char *c = strpbrk(line, "#;"); c; c = strpbrk(c + 1, "#;")) {
        if (c == line || c[-1] == ' ' || c[-1] == '\t') {
            *c = '\0';
            return;
        }
    }
}

static char *trim(char *text)
{
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length && strchr(blanks, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static bool check_text(const char *line, size_t length, struct error *error)
{
    const char *carriage_return = strchr(line, '\r');
    if (strlen(line) < length)
        return error_set(error, ERROR_INPUT, "not UTF-8 text (UTF-16?)");
    if (carriage_return && carriage_return[strspn(carriage_return, "\r\n")])
        return error_set(error, ERROR_INPUT, "lines must end in LF or CRLF, not in CR alone");
    return true;
}

static bool take_line(char *line, config_handler *handler, void *context, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    cut_comment(line);
    line = trim(line);
    if (!*line)
        return true;
    if (strstr(line, "\xc2\xa0"))
        return error_set(error, ERROR_INPUT, "a no-break space; use a plain one");
    if (*line == '[')
        return error_set(error, ERROR_INPUT, "the file has no sections; delete this line");
    const char *key = trim(strsep(&line, "=:"));
    if (!line)
        return error_set(error, ERROR_INPUT, "expected `key = value`");
    const char *value = trim(line);
    if (*value == '"' || *value == '\'')
        return error_set(error, ERROR_INPUT, "%s: write the value without quotes", key);
    return handler(context, key, value, error);
}

bool config_file_read(const char *path, bool required, config_handler *handler, void *context,
                      struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return (!required && (errno == ENOENT || errno == ENOTDIR)) ||
               error_set(error, ERROR_INPUT, "%s: %m", path);
    char *line = NULL;
    size_t room = 0;
    int number = 0;
    bool valid = true;
    for (ssize_t length; valid && (length = getline(&line, &room, file)) >= 0; number++)
        valid = check_text(line, (size_t)length, error) && take_line(line, handler, context, error);
    if (!valid)
        error_prefix(error, "%s:%d", path, number);
    else if (!feof(file))
        valid = error_set(error, ERROR_INPUT, "%s: %m", path);
    fclose(file);
    free(line);
    return valid;
}
