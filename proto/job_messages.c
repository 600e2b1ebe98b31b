#include "proto/job_messages.h"

#include <stdlib.h>
#include <string.h>

#include "common/job/figures.h"

const struct field progress_fields[] = {
    FIELD("bytesRead", struct job_progress, bytes_read),
    FIELD("phasesRead", struct job_progress, phases_read),
    FIELD("phasesDone", struct job_progress, phases_done),
    FIELD("allRead", struct job_progress, all_read),
    {0},
};

json_t *options_to_json(const struct job_options *options)
{
    struct job_options defaults = job_default_options();
    json_t *object = json_object();
    for (const struct job_option *option = job_option_table; option->field.key; option++)
        if (!field_equal(&option->field, options, &defaults))
            object = field_write(object, &option->field, options);
    if (!options->phase_id_count)
        return object;
    json_t *ids = json_array();
    for (uint32_t i = 0; i < options->phase_id_count; i++)
        json_array_append_new(ids, json_integer((json_int_t)options->phase_ids[i]));
    if (json_array_size(ids) != options->phase_id_count) {
        json_decref(ids);
        ids = NULL;
    }
    return object_with(object, "phases", ids);
}

static bool read_phase_ids(const json_t *list, struct job_options *options, struct error *error)
{
    size_t count = json_array_size(list);
    uint32_t *ids = calloc(count + 1, sizeof *ids);
    if (!ids)
        return error_no_memory(error);
    options->phase_ids = ids;
    options->phase_id_count = (uint32_t)count;
    bool valid = json_is_array(list);
    for (size_t i = 0; i < count; i++) {
        const json_t *id = json_array_get(list, i);
        ids[i] = (uint32_t)json_integer_value(id);
        valid = valid && json_is_integer(id) && json_integer_value(id) == ids[i];
    }
    return valid || error_set(error, ERROR_INPUT, "the option \"phases\" is not a list of ids");
}

bool options_from_json(json_t *object, struct job_options *options, struct error *error)
{
    *options = job_default_options();
    if (object && !json_is_object(object))
        return error_set(error, ERROR_INPUT, "a malformed message: \"options\" is not an object");
    for (void *i = json_object_iter(object); i; i = json_object_iter_next(object, i)) {
        const char *key = json_object_iter_key(i);
        const struct job_option *option = job_option_find(key);
        if (!option && strcmp(key, "phases") != 0)
            return error_set(error, ERROR_INPUT, "xschedd %s does not know the option \"%s\"",
                             XSCHED_VERSION, key);
        if (option && !field_read(object, &option->field, options, error))
            return false;
    }
    const json_t *ids = json_object_get(object, "phases");
    return !ids || read_phase_ids(ids, options, error);
}

bool progress_from_message(const json_t *message, struct job_progress *progress,
                           struct error *error)
{
    *progress = (struct job_progress){0};
    return fields_read(message, progress_fields, progress, error);
}

static json_t *write_figures(json_t *message, const struct figure *table, const void *figures)
{
    for (const struct figure *figure = table; figure->goals; figure++)
        if (figure->field.key)
            message = field_write(message, &figure->field, figures);
    return message;
}

static bool read_figures(const json_t *message, const struct figure *table, void *figures,
                         struct error *error)
{
    for (const struct figure *figure = table; figure->goals; figure++)
        if (figure->field.key && !field_read(message, &figure->field, figures, error))
            return false;
    return true;
}

static const struct field notice_field = FIELD("notice", struct job_outcome, notice);

json_t *result_to_message(const struct job_outcome *outcome)
{
    json_t *message = write_figures(message_create("result"), job_figure_table, &outcome->figures);
    if (!*outcome->notice)
        return message;
    return object_with(message, notice_field.key, message_text(outcome->notice));
}

bool result_from_message(const json_t *message, struct job_outcome *outcome, struct error *error)
{
    return read_figures(message, job_figure_table, &outcome->figures, error) &&
           field_read(message, &notice_field, outcome, error);
}

json_t *phase_figures_to_message(const struct phase_figures *figures)
{
    return write_figures(message_create("phase"), phase_figure_table, figures);
}

bool phase_figures_from_message(const json_t *message, struct phase_figures *figures,
                                struct error *error)
{
    *figures = (struct phase_figures){0};
    return read_figures(message, phase_figure_table, figures, error);
}

json_t *events_to_message(const struct trace_event *events, size_t count)
{
    json_t *list = json_array();
    for (const struct trace_event *event = events; event < events + count; event++) {
        json_t *row = json_pack("[IIIiib]", (json_int_t)event->start_ns, (json_int_t)event->end_ns,
                                event->has_phase ? (json_int_t)event->phase_id : -1,
                                (int)event->worker, event->stage, event->helping);
        if (json_array_append_new(list, row)) {
            json_decref(list);
            return NULL;
        }
    }
    return object_with(message_create("trace"), "events", list);
}

bool events_from_message(const json_t *message, struct job_outcome *outcome, struct error *error)
{
    const json_t *list = json_object_get(message, "events");
    struct trace_event *events = reallocarray(
        outcome->events, outcome->event_count + json_array_size(list) + 1, sizeof *events);
    if (!events)
        return error_no_memory(error);
    outcome->events = events;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_int_t start, end, phase;
        int worker, stage, helping;
        if (!message_unpack(json_array_get(list, i), error, "[IIIiib]", &start, &end, &phase,
                            &worker, &stage, &helping))
            return false;
        if (stage < 0 || stage >= STAGE_COUNT || worker < 0 || worker > MAX_WORKER_NUMBER)
            continue; /* a stage of a later release */
        events[outcome->event_count++] = (struct trace_event){
            .start_ns = (uint64_t)start,
            .end_ns = (uint64_t)end,
            .phase_id = phase < 0 ? 0 : (uint32_t)phase,
            .worker = (uint32_t)worker,
            .stage = (uint16_t)stage,
            .has_phase = phase >= 0,
            .helping = helping != 0,
        };
    }
    return true;
}
