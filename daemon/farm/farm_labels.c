/*
 * The labels' figures for the whole farm, kept by the server within the same limits as a daemon's:
 *
 *     PREFIX:labels            a sorted set of the keys, by last use
 *     PREFIX:labels:KEY        a hash from each value to its tally, in JSON
 *     PREFIX:labels:KEY:used   a sorted set of the values, by last use
 */
#include <stdlib.h>
#include <string.h>

#include "daemon/farm/farm_state.h"
#include "daemon/remote/address.h"

/* One script, so that daemons which count at the same moment lose nothing. */
static const char count_script[] =
    "local key, value, job, most_keys, most_values, expiry = unpack(ARGV)\n"
    "local keys, tallies, used = unpack(KEYS)\n"
    "local function read(text)\n"
    "  local sound, tally = pcall(cjson.decode, text or '')\n"
    "  return sound and type(tally) == 'table' and tally or {}\n"
    "end\n"
    "local function add(to, more)\n"
    "  local sum, fields = read(redis.call('HGET', tallies, to)), {}\n"
    "  for name, count in pairs(read(more)) do\n"
    "    local old, new = tonumber(sum[name]) or 0, tonumber(count) or 0\n"
    "    sum[name] = name == 'longestMicroseconds' and math.max(old, new) or old + new\n"
    "  end\n"
    "  for name, count in pairs(sum) do\n"
    "    table.insert(fields, string.format('%s:%.0f', cjson.encode(name), tonumber(count) or 0))\n"
    "  end\n"
    "  redis.call('HSET', tallies, to, '{' .. table.concat(fields, ',') .. '}')\n"
    "end\n"
    "local function use(set, member)\n"
    "  local last = redis.call('ZRANGE', set, -1, -1, 'WITHSCORES')[2] or 0\n"
    "  redis.call('ZADD', set, last + 1, member)\n"
    "end\n"
    "add(value, job)\n"
    "use(keys, key)\n"
    "if value ~= '" OTHER_VALUES "' then use(used, value) end\n"
    "while redis.call('ZCARD', used) > tonumber(most_values) do\n"
    "  local oldest = redis.call('ZPOPMIN', used)[1]\n"
    "  add('" OTHER_VALUES "', redis.call('HGET', tallies, oldest))\n"
    "  redis.call('HDEL', tallies, oldest)\n"
    "end\n"
    "while redis.call('ZCARD', keys) > tonumber(most_keys) do\n"
    "  local oldest = keys .. ':' .. redis.call('ZPOPMIN', keys)[1]\n"
    "  redis.call('UNLINK', oldest, oldest .. ':used')\n"
    "end\n"
    "for _, name in ipairs(expiry ~= '0' and KEYS or {}) do\n"
    "  redis.call('PEXPIRE', name, expiry)\n"
    "end\n"
    "return 1";

struct label_count {
    struct delivery delivery;
    char key[MAX_NAME_LENGTH + 1], value[MAX_LABEL_VALUE + 1];
    struct label_tally job;
    struct label_limits limits;
};

static bool send_count(struct farm *farm, struct delivery *delivery)
{
    const struct label_count *count = (struct label_count *)delivery;
    const char *prefix = farm->settings->prefix;
    json_t *tally = label_tally_to_json(&count->job);
    char *job = json_dumps(tally, JSON_COMPACT);
    redisReply *reply =
        job && remote_takes_writes(farm->remote)
            ? remote_command(
                  farm->remote, LINK_BACKGROUND,
                  "EVAL %s 3 %s:labels %s:labels:%s %s:labels:%s:used %s %s %s %u %u %llu",
                  count_script, prefix, prefix, count->key, prefix, count->key, count->key,
                  count->value, job, (unsigned)count->limits.keys, (unsigned)count->limits.values,
                  (unsigned long long)farm->settings->expiry_ms)
            : NULL;
    bool counted = reply && reply->type == REDIS_REPLY_INTEGER;
    freeReplyObject(reply);
    free(job);
    json_decref(tally);
    return counted;
}

void farm_count_job(struct farm *farm, json_t *labels, const struct label_tally *job,
                    const struct label_limits *limits)
{
    if (farm->settings->read_only)
        return;
    for (void *i = json_object_iter(labels); i; i = json_object_iter_next(labels, i)) {
        struct label_count *count = malloc(sizeof *count);
        if (count) {
            *count = (struct label_count){
                {.size = sizeof *count, .send = send_count}, .job = *job, .limits = *limits};
            snprintf(count->key, sizeof count->key, "%s", json_object_iter_key(i));
            snprintf(count->value, sizeof count->value, "%s",
                     json_string_value(json_object_iter_value(i)));
        }
        farm_deliver(farm, (struct delivery *)count);
    }
}

static void add_value(json_t *values, const redisReply *name, const redisReply *text)
{
    if (name->type != REDIS_REPLY_STRING || text->type != REDIS_REPLY_STRING)
        return;
    json_t *stored = json_loadb(text->str, text->len, 0, NULL);
    struct label_tally tally = label_tally_from_json(stored);
    json_decref(stored);
    if (tally.jobs)
        json_object_set_new(values, name->str, label_tally_to_json(&tally));
}

json_t *farm_label_values(struct farm *farm, const char *key, struct error *error)
{
    if (!farm_reachable(farm, error))
        return NULL;
    redisReply *reply = remote_command(farm->remote, LINK_BACKGROUND, "HGETALL %s:labels:%s",
                                       farm->settings->prefix, key);
    json_t *values = reply && reply->type == REDIS_REPLY_ARRAY ? json_object() : NULL;
    if (!values)
        remote_failure(farm->remote, reply, error);
    for (size_t i = 0; values && i + 1 < reply->elements; i += 2)
        add_value(values, reply->element[i], reply->element[i + 1]);
    freeReplyObject(reply);
    return values;
}
