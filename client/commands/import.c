#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/control.h"
#include "client/files/archive.h"

struct import {
    const char *path;
    FILE *file;
    bool joined; /* a whole export has been read, and more follows */
};

static bool cut_short(const struct import *import, struct error *error)
{
    return ferror(import->file)
               ? error_set(error, ERROR_INPUT, "%s: %m", import->path)
               : error_set(error, ERROR_INPUT, "%s: the file is cut short", import->path);
}

static bool read_title(const struct import *import, struct error *error)
{
    char line[sizeof ARCHIVE_TITLE + 16] = "";
    if (!fgets(line, sizeof line, import->file) && ferror(import->file))
        return cut_short(import, error);
    if (strncmp(line, ARCHIVE_TITLE, strlen(ARCHIVE_TITLE)) != 0)
        return error_set(error, ERROR_INPUT, "%s: %s a file from `xschedctl export`", import->path,
                         import->joined ? "what follows its last plan is not" : "not");
    const char *version = line + strlen(ARCHIVE_TITLE);
    if (strchr(version, '\r'))
        return error_set(error, ERROR_INPUT, "%s: its line ends were converted; copy it as binary",
                         import->path);
    size_t digits = strspn(version, "0123456789");
    if (!digits || version[digits] != '\n')
        return error_set(error, ERROR_INPUT, "%s: its first line is damaged; copy it as binary",
                         import->path);
    return strcmp(version, ARCHIVE_VERSION "\n") == 0 ||
           error_set(error, ERROR_INPUT,
                     "%s: has version %.*s, and this xschedctl reads version %s", import->path,
                     (int)digits, version, ARCHIVE_VERSION);
}

static bool send_parcel(struct connection *connection, const struct import *import, size_t size,
                        struct error *error)
{
    bool going = connection_send(
        connection, json_pack("{ss sI}", "type", "parcel", "size", (json_int_t)size), error);
    char piece[1 << 16];
    for (size_t length; going && size; size -= length) {
        length = fread(piece, 1, size < sizeof piece ? size : sizeof piece, import->file);
        going = length ? connection_send_data(connection, piece, length, error)
                       : cut_short(import, error);
    }
    return going;
}

static bool send_parcels(struct connection *connection, const struct import *import,
                         struct error *error)
{
    uint32_t size;
    while (fread(&size, sizeof size, 1, import->file) == 1) {
        if (size == 0)
            return true;
        if (le32toh(size) > ARCHIVE_MAX_PARCEL)
            return error_set(error, ERROR_INPUT, "%s: damaged: it gives a plan %u bytes",
                             import->path, le32toh(size));
        if (!send_parcel(connection, import, le32toh(size), error))
            return false;
    }
    return cut_short(import, error);
}

/* Exports that were joined, as by `cat`, are all taken. */
static bool send_exports(struct connection *connection, struct import *import, struct error *error)
{
    while (send_parcels(connection, import, error)) {
        if (ungetc(getc(import->file), import->file) == EOF)
            return !ferror(import->file) || cut_short(import, error);
        import->joined = true;
        if (!read_title(import, error))
            break;
    }
    return false;
}

static bool print_counts(json_t *reply, struct error *error)
{
    json_int_t plans, present, refused, other = 0;
    if (!message_unpack(reply, error, "{sI sI sI s?I}", "plans", &plans, "present", &present,
                        "refused", &refused, "otherScheduler", &other))
        return false;
    printf("imported=%lld present=%lld refused=%lld\n", plans, present, refused);
    if (other)
        fprintf(stderr,
                "xschedctl: another version of the scheduler made %lld of these plans; "
                "they are kept, but this daemon's jobs will not use them\n",
                other);
    return true;
}

static bool import_plans(struct connection *connection, void *import, struct error *error)
{
    if (!connection_send(connection, message_create("import"), error) ||
        !send_exports(connection, import, error) ||
        !connection_send(connection, message_create("end"), error))
        return false;
    json_t *reply = connection_expect(connection, "done", error);
    bool done = reply && print_counts(reply, error);
    json_decref(reply);
    return done;
}

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    struct error error;
    const char *path = call->operands[0];
    struct import import = {.path = path,
                            .file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re")};
    if (!import.file) {
        error_set(&error, ERROR_INPUT, "%s: %m", path);
        return command_fail(&error);
    }
    enum exit_status status = read_title(&import, &error) ? control_run(call, import_plans, &import)
                                                          : command_fail(&error);
    fclose(import.file);
    return status;
}

const struct command import_command = {
    .name = "import",
    .operands = "FILE|-",
    .operand_count = 1,
    .summary = "add the plans of an exported file to the cache",
    .notes = "It prints how many plans were imported, were present already, and were refused as\n"
             "damaged or too large. A plan's rows are verified each time that it is used.",
    .run = run,
};
