#include "client/channel/request.h"

#include <stdlib.h>
#include <string.h>

#include "common/snapshot/canonical.h"
#include "common/table/stored.h"
#include "proto/job_messages.h"

static bool add_label(json_t *labels, const char *label, struct error *error)
{
    size_t length = strcspn(label, "=");
    char *key = strndup(label, length);
    if (!key)
        return error_no_memory(error);
    bool added =
        label[length] && json_object_set_new(labels, key, json_string(label + length + 1)) == 0;
    free(key);
    return added || error_set(error, ERROR_INPUT, "a label must be KEY=VALUE, in UTF-8: %s", label);
}

bool request_start(struct connection *connection, const struct request *request,
                   struct error *error)
{
    json_t *labels = json_object();
    for (uint32_t i = 0; labels && i < request->label_count; i++) {
        if (!add_label(labels, request->labels[i], error)) {
            json_decref(labels);
            return false;
        }
    }
    json_t *message = object_with(message_create("submit"), "labels", labels);
    message = object_with(message, "options", options_to_json(request->options));
    if (request->name)
        message = object_with(message, "name", message_text(request->name));
    return connection_send(connection, message, error);
}

static size_t announced(const json_t *message, const char *key)
{
    return (size_t)json_integer_value(json_object_get(message, key));
}

static bool receive_table(struct connection *connection, size_t size, struct row_table **table,
                          struct error *error)
{
    void *bytes = connection_receive_data(connection, size, error);
    *table = bytes ? table_load(bytes, size, error) : NULL;
    free(bytes);
    return *table != NULL;
}

/* The daemon has applied its own limits, which may be above the defaults. */
static bool receive_phase(struct connection *connection, size_t size, struct phase **phase,
                          struct error *error)
{
    struct snapshot_limits none;
    memset(&none, 0xff, sizeof none);
    void *bytes = connection_receive_data(connection, size, error);
    *phase = bytes ? phase_load(bytes, size, &none, error) : NULL;
    free(bytes);
    return *phase != NULL;
}

static bool receive_phase_result(struct connection *connection, struct phase_result *result,
                                 struct error *error)
{
    json_t *message = connection_expect(connection, "phase", error);
    bool valid = message && phase_figures_from_message(message, &result->figures, error);
    size_t table = announced(message, "tableSize"), phase = announced(message, "phaseSize");
    size_t selected = announced(message, "selectedSize");
    json_decref(message);
    return valid && (!table || receive_table(connection, table, &result->table, error)) &&
           (!phase || receive_phase(connection, phase, &result->phase, error)) &&
           (!selected || receive_phase(connection, selected, &result->selected, error));
}

static bool receive_events(struct connection *connection, struct job_outcome *outcome,
                           struct error *error)
{
    for (;;) {
        json_t *message = connection_receive(connection, error);
        bool done = message_is(message, "done");
        bool valid = message && (!message_is(message, "trace") ||
                                 events_from_message(message, outcome, error));
        json_decref(message);
        if (done || !valid)
            return valid;
    }
}

static bool fill_outcome(struct connection *connection, const json_t *result,
                         struct job_outcome *outcome, struct error *error)
{
    bool valid = result_from_message(result, outcome, error);
    if (valid)
        outcome->phases = calloc((size_t)outcome->figures.phase_count + 1, sizeof *outcome->phases);
    if (!outcome->phases) {
        outcome->figures.phase_count = 0;
        return valid && error_no_memory(error);
    }
    for (uint32_t i = 0; i < outcome->figures.phase_count; i++)
        if (!receive_phase_result(connection, &outcome->phases[i], error))
            return false;
    return receive_events(connection, outcome, error);
}

/* Takes the `result` message, which is NULL after a failure. */
static struct job_outcome *receive_outcome(struct connection *connection, json_t *result,
                                           struct error *error)
{
    if (!result)
        return NULL;
    struct job_outcome *outcome = calloc(1, sizeof *outcome);
    if (!(outcome ? fill_outcome(connection, result, outcome, error) : error_no_memory(error))) {
        job_outcome_free(outcome);
        outcome = NULL;
    }
    json_decref(result);
    return outcome;
}

bool request_offer_file(struct connection *connection, struct hash file,
                        struct job_outcome **outcome, struct error *error)
{
    *outcome = NULL;
    json_t *offer = object_with(message_create("offer"), "hash", message_from_hash(file));
    json_t *reply =
        connection_send(connection, offer, error) ? connection_receive(connection, error) : NULL;
    if (message_is(reply, "send")) {
        json_decref(reply);
        return true;
    }
    *outcome = receive_outcome(connection, reply, error);
    return *outcome != NULL;
}

bool request_feed(struct connection *connection, const void *bytes, size_t size,
                  struct error *error)
{
    return connection_send_data(connection, bytes, size, error);
}

bool request_feed_phase(struct connection *connection, uint32_t id, const struct phase *phase,
                        struct error *error)
{
    size_t size = phase_stored_size(phase);
    void *bytes = malloc(size);
    if (!bytes)
        return error_no_memory(error);
    phase_store(phase, bytes);
    json_t *message =
        json_pack("{ss sI sI}", "type", "phase", "id", (json_int_t)id, "size", (json_int_t)size);
    bool sent = connection_send(connection, message, error) &&
                connection_send_data(connection, bytes, size, error);
    free(bytes);
    return sent;
}

struct job_outcome *request_finish(struct connection *connection, struct error *error)
{
    if (!connection_send(connection, message_create("end"), error))
        return NULL;
    return receive_outcome(connection, connection_expect(connection, "result", error), error);
}

struct row_table *request_get(struct connection *connection, uint64_t fingerprint,
                              struct error *error)
{
    json_t *request =
        object_with(message_create("get"), "fingerprint", message_from_fingerprint(fingerprint));
    json_t *reply = connection_send(connection, request, error)
                        ? connection_expect(connection, "table", error)
                        : NULL;
    struct row_table *table = NULL;
    if (reply)
        receive_table(connection, announced(reply, "size"), &table, error);
    json_decref(reply);
    return table;
}
