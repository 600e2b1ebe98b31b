#include "proto/label_tally.h"

static const struct field tally_fields[] = {
    FIELD("jobs", struct label_tally, jobs),
    FIELD("passed", struct label_tally, passed),
    FIELD("totalMicroseconds", struct label_tally, total_us),
    FIELD("longestMicroseconds", struct label_tally, longest_us),
    FIELD("hits", struct label_tally, hits),
    FIELD("lookUps", struct label_tally, look_ups),
    {0},
};

json_t *label_tally_to_json(const struct label_tally *tally)
{
    return fields_write(json_object(), tally_fields, tally, NULL);
}

struct label_tally label_tally_from_json(const json_t *object)
{
    struct label_tally tally = {0};
    struct error ignored;
    bool sound = fields_read(object, tally_fields, &tally, &ignored) &&
                 tally.passed <= tally.jobs && tally.hits <= tally.look_ups;
    return sound ? tally : (struct label_tally){0};
}
