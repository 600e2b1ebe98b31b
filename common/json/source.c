#include "common/json/source.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "common/base/bytes.h"

enum { CHUNK_BYTES = 128 << 10 };

/* zstd keeps a window of past text, so this bounds its memory. Only the part in use is resident. */
enum { MAX_WINDOW_LOG = 28 };

struct unpacker {
    ZSTD_DStream *stream;
    bool inside_frame;
    char text[CHUNK_BYTES];
};

static bool count_bytes(const struct json_source *source, uint64_t *total, size_t size,
                        struct error *error)
{
    if (source->cancel && atomic_load_explicit(source->cancel, memory_order_relaxed))
        return error_cancelled(error);
    *total += size;
    return *total <= source->max_bytes ||
           error_set(error, ERROR_LIMIT, "more than %" PRIu64 " bytes (max-snapshot-bytes)",
                     source->max_bytes);
}

static bool take_text(struct json_source *source, const char *text, size_t size,
                      struct error *error)
{
    if (source->copy_text && size && !source->copy_text(source->context, text, size, error))
        return false;
    return walk_feed(source->walk, text, size, error);
}

static bool refuse_frame(size_t result, struct error *error)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_frameParameter_windowTooLarge:
        return error_set(error, ERROR_LIMIT,
                         "its zstd window is over the limit of %d MiB: pack it with --long=%d or "
                         "less, or pipe it in unpacked",
                         1 << (MAX_WINDOW_LOG - 20), MAX_WINDOW_LOG);
    case ZSTD_error_memory_allocation:
        return error_no_memory(error);
    default:
        return error_set(error, ERROR_INPUT, "bad zstd data: %s", ZSTD_getErrorName(result));
    }
}

static bool unpack(struct json_source *source, const void *bytes, size_t size, struct error *error)
{
    struct unpacker *unpacker = source->unpacker;
    ZSTD_inBuffer in = {bytes, size, 0};
    for (bool more = size > 0; more;) {
        ZSTD_outBuffer out = {unpacker->text, sizeof unpacker->text, 0};
        size_t result = ZSTD_decompressStream(unpacker->stream, &out, &in);
        if (ZSTD_isError(result))
            return refuse_frame(result, error);
        if (!count_bytes(source, &source->text_bytes, out.pos, error) ||
            !take_text(source, unpacker->text, out.pos, error))
            return false;
        unpacker->inside_frame = result != 0;
        more = in.pos < in.size || (out.pos == out.size && unpacker->inside_frame);
    }
    return true;
}

static bool pass_on(struct json_source *source, const void *bytes, size_t size, struct error *error)
{
    return source->unpacker ? unpack(source, bytes, size, error)
                            : take_text(source, bytes, size, error);
}

static bool choose_format(struct json_source *source, struct error *error)
{
    uint32_t magic = load_u32(source->magic);
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
        source->unpacker = calloc(1, sizeof *source->unpacker);
        if (!source->unpacker)
            return error_no_memory(error);
        source->unpacker->stream = ZSTD_createDStream();
        if (!source->unpacker->stream)
            return error_no_memory(error);
        ZSTD_DCtx_setParameter(source->unpacker->stream, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    }
    return pass_on(source, source->magic, sizeof source->magic, error);
}

bool json_source_feed(struct json_source *source, const void *bytes, size_t size,
                      struct error *error)
{
    const unsigned char *next = bytes;
    uint64_t offset = source->file_bytes;
    if (!count_bytes(source, &source->file_bytes, size, error))
        return false;
    for (; size > 0 && offset < sizeof source->magic; size--) {
        source->magic[offset++] = *next++;
        if (offset == sizeof source->magic && !choose_format(source, error))
            return false;
    }
    return pass_on(source, next, size, error);
}

bool json_source_feed_file(struct json_source *source, FILE *file, struct error *error)
{
    char *chunk = malloc(CHUNK_BYTES);
    bool ok = chunk || error_no_memory(error);
    while (ok && !feof(file)) {
        size_t size = fread(chunk, 1, CHUNK_BYTES, file);
        ok = ferror(file) ? error_set(error, ERROR_SYSTEM, "cannot read: %s", strerror(errno))
                          : json_source_feed(source, chunk, size, error);
    }
    free(chunk);
    return ok;
}

bool json_source_finish(struct json_source *source, struct error *error)
{
    if (source->file_bytes < sizeof source->magic &&
        !pass_on(source, source->magic, source->file_bytes, error))
        return false;
    if (source->unpacker && source->unpacker->inside_frame)
        return error_set(error, ERROR_INPUT,
                         "truncated zstd data: unexpected end of input after %" PRIu64 " bytes",
                         source->file_bytes);
    return walk_finish(source->walk, error);
}

size_t json_source_memory(const struct json_source *source)
{
    size_t bytes = walk_memory(source->walk);
    if (!source->unpacker)
        return bytes;
    size_t window = ZSTD_sizeof_DStream(source->unpacker->stream);
    size_t filled = source->text_bytes < window ? source->text_bytes : window;
    return bytes + sizeof *source->unpacker + filled;
}

void json_source_clear(struct json_source *source)
{
    if (source->unpacker)
        ZSTD_freeDStream(source->unpacker->stream);
    free(source->unpacker);
    walk_free(source->walk);
    *source = (struct json_source){0};
}
