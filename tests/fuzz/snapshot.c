/* The snapshot reader gives the same answer for any cutting of its input, and only valid phases. */
#include "common/snapshot/canonical.h"
#include "common/table/footprint.h"
#include "tests/fuzz/fuzz.h"

static bool digest_phase(void *context, uint32_t id, struct phase *phase, struct error *error)
{
    uint64_t *digest = context;
    *digest = *digest * 31 + id + phase_hash(phase).low;

    size_t size = phase_stored_size(phase);
    void *bytes = malloc(size);
    phase_store(phase, bytes);
    struct phase *loaded = phase_load(bytes, size, NULL, error);
    require(loaded && hash_equal(phase_hash(loaded), phase_hash(phase)));
    free(footprint_estimate(phase, error));
    free(bytes);
    phase_release(loaded);
    phase_release(phase);
    return true;
}

/* 0 for a refusal. */
static uint64_t read_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
    uint64_t digest = 1;
    struct snapshot_limits limits = SNAPSHOT_DEFAULT_LIMITS;
    limits.bytes = 1 << 20;
    struct error error = {0};
    struct snapshot_reader *reader = snapshot_reader_create(
        &(struct snapshot_options){.limits = &limits, .sink = digest_phase, .context = &digest},
        &error);
    bool ok = true;
    for (size_t at = 0; ok && at < size; at += piece)
        ok = snapshot_reader_feed(reader, data + at, size - at < piece ? size - at : piece, &error);
    ok = ok && snapshot_reader_finish(reader, &error);
    if (!ok)
        require_one_line(&error);
    snapshot_reader_free(reader);
    return ok ? digest : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t whole = read_in_pieces(data, size, size);
    uint64_t in_pieces = read_in_pieces(data, size, 1 + size % 61);
    /* zstd checks a damaged frame differently when it has all of it at once. */
    bool may_be_packed = size > 3 && (data[3] == 0xfd || data[3] == 0x18);
    require(whole == in_pieces || may_be_packed);
    return 0;
}
