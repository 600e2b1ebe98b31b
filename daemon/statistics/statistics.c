#include "daemon/statistics/statistics.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/base/log.h"
#include "proto/fields.h"

enum { STATISTICS_VERSION = 1 };

void statistics_load(struct statistics *statistics, const char *folder)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/statistics.json", folder ? folder : "");
    json_t *saved = NULL;
    json_error_t cause;
    if (folder && access(path, F_OK) == 0 && !(saved = json_load_file(path, 0, &cause)))
        log_line("%s: %s; counting from zero", path, cause.text);
    counters_read(&statistics->counters, json_object_get(saved, "counters"));
    json_t *labels = json_object_get(saved, "labels");
    statistics->labels = json_is_object(labels) ? json_incref(labels) : json_object();
    json_decref(saved);
}

void statistics_zero(struct statistics *statistics)
{
    counters_read(&statistics->counters, NULL);
    json_object_clear(statistics->labels);
}

json_t *statistics_copy(const struct statistics *statistics)
{
    return json_pack("{si so so}", "version", STATISTICS_VERSION, "counters",
                     counters_write(json_object(), &statistics->counters), "labels",
                     json_deep_copy(statistics->labels));
}

void statistics_save(json_t *copy, const char *folder)
{
    char path[PATH_MAX + 32], partial[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/statistics.json", folder);
    snprintf(partial, sizeof partial, "%s/statistics.json.new", folder);
    if (!copy || json_dump_file(copy, partial, JSON_COMPACT) != 0 || rename(partial, path) != 0)
        unlink(partial);
    json_decref(copy);
}
