#include <endian.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/control.h"
#include "client/files/archive.h"
#include "client/files/output.h"

static void write_size(FILE *file, size_t size)
{
    uint32_t stored = htole32((uint32_t)size);
    fwrite(&stored, sizeof stored, 1, file);
}

static bool copy_parcels(struct connection *connection, FILE *file, size_t *count,
                         struct error *error)
{
    for (;; ++*count) {
        json_t *message = connection_receive(connection, error);
        bool more = message_is(message, "parcel"), received = message != NULL;
        size_t size = (size_t)json_integer_value(json_object_get(message, "size"));
        json_decref(message);
        if (!more)
            return received;
        void *parcel = connection_receive_data(connection, size, error);
        if (!parcel)
            return false;
        write_size(file, size);
        fwrite(parcel, 1, size, file);
        free(parcel);
    }
}

/* So also for `export /dev/stdout`, whose plans the summary would otherwise follow. */
static bool is_stdout(FILE *stream)
{
    struct stat ours, standard;
    return fstat(fileno(stream), &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

static bool export_plans(struct connection *connection, void *path, struct error *error)
{
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    size_t count = 0;
    FILE *summary = output.stream == stdout || is_stdout(output.stream) ? stderr : stdout;
    fputs(ARCHIVE_TITLE ARCHIVE_VERSION "\n", output.stream);
    if (!connection_send(connection, message_create("export"), error) ||
        !copy_parcels(connection, output.stream, &count, error)) {
        output_discard(&output);
        return false;
    }
    write_size(output.stream, 0);
    if (!output_commit(&output, error))
        return false;
    fprintf(summary, "exported=%zu\n", count);
    return true;
}

static enum exit_status run(struct invocation *call)
{
    next_flag(call);
    return control_run(call, export_plans, call->operands[0]);
}

const struct command export_command = {
    .name = "export",
    .operands = "FILE|-",
    .operand_count = 1,
    .summary = "write the cache's plans to a file, for `import` on another machine",
    .run = run,
};
