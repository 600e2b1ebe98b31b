#include "client/report/report_overview.h"

#include <inttypes.h>

#include "common/base/util.h"
#include "common/inspect/slack.h"
#include "common/verify/timeline.h"
#include "proto/message.h"

/* Takes over `item`. A failure frees the list and gives NULL, which json_pack() then refuses. */
static json_t *append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *or_no_memory(json_t *value, struct error *error)
{
    if (!value)
        error_no_memory(error);
    return value;
}

static json_t *list_tiles(const struct footprint_sum *sum, uint32_t tile_count)
{
    json_t *tiles = json_array();
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        struct site site = tile_site(tile);
        struct table_bytes bytes = footprint_sum_tile(sum, tile);
        tiles = append(tiles, json_pack("{si si sI sI sI}", "physical", site.physical, "lag",
                                        site.lag, "tableBytes", (json_int_t)bytes.shared,
                                        "unsharedBytes", (json_int_t)bytes.unshared, "patchBytes",
                                        (json_int_t)bytes.patches));
    }
    return tiles;
}

json_t *report_overview(const struct page_request *request, const struct footprint_sum *sum,
                        uint32_t tile_count, struct error *error)
{
    json_t *overview =
        json_pack("{so so ss sI so s[]}", "snapshot", message_text(request->snapshot), "rows",
                  request->rows ? message_text(request->rows) : json_null(), "version",
                  XSCHED_VERSION, "budget", (json_int_t)request->table_budget, "tiles",
                  list_tiles(sum, tile_count), "phases");
    return or_no_memory(overview, error);
}

static json_t *list_slack(const struct slack *slack)
{
    json_t *ports = json_array();
    for (const struct port_slack *port = slack->ports; port < slack->ports + slack->count; port++)
        ports =
            append(ports, json_pack("{si ss si si si si si si}", "tile", (int)port->tile, "port",
                                    port->port, "end", (int)port->end, "payloadCycles",
                                    (int)port->payload_cycles, "transfers", (int)port->transfers,
                                    "internalGapCycles", (int)port->internal_gap_cycles,
                                    "largestGap", (int)port->largest_gap, "addressDiscontinuities",
                                    (int)port->address_discontinuities));
    return ports;
}

/* The endpoint bound of the messages that a table really sends. */
static bool measure_endpoint_bound(const struct row_table *table, uint32_t *bound,
                                   struct error *error)
{
    struct timeline *timeline = timeline_decode(table, &(struct runner){0}, error);
    if (!timeline)
        return false;
    uint32_t sent[MAX_TILES] = {0};
    for (uint32_t tile = 0; tile < table->tile_count; tile++) {
        const struct tile_timeline *ports = &timeline->tiles[tile];
        for (uint32_t i = 0; i < ports->send_count; i++) {
            sent[tile] += ports->sends[i].items;
            sent[tile_partner(tile)] += send_paired(&ports->sends[i]) ? ports->sends[i].items : 0;
        }
        uint32_t received = 0;
        for (uint32_t i = 0; i < ports->receive_count; i++)
            received += ports->receives[i].items;
        *bound = max_u32(max_u32(*bound, received), max_u32(sent[tile], sent[tile_partner(tile)]));
    }
    timeline_free(timeline);
    return true;
}

json_t *report_phase_overview(const struct phase_result *result, const char *block,
                              struct error *error)
{
    const struct phase_figures *figures = &result->figures;
    const struct solution *solution = &figures->solution;
    uint32_t endpoint_bound = solution->plan.endpoint_bound; /* 0 for another tool's rows */
    struct slack slack;
    if (!slack_measure(result->table, &slack, error) ||
        (!endpoint_bound && !measure_endpoint_bound(result->table, &endpoint_bound, error)))
        return NULL;
    char fingerprint[17];
    snprintf(fingerprint, sizeof fingerprint, "%016" PRIx64, solution->table.low);
    const struct {
        const char *key;
        uint32_t value;
    } numbers[] = {
        {"phase", figures->id},
        {"transfers", figures->transfers},
        {"destinations", figures->destinations},
        {"iterations", result->phase->iterations},
        {"horizonCycles", solution->horizon},
        {"endpointLowerBoundCycles", endpoint_bound},
        {"lowerBoundCycles",
         solution->plan.lower_bound ? solution->plan.lower_bound : endpoint_bound},
        {"rowWords", solution->row_words},
        {"maximumRowWords", solution->maximum_row_words},
        {"patchWords", solution->patch_words},
    };
    json_t *phase =
        json_pack("{ss so ss so so}", "block", block, "label", message_text(figures->label),
                  "rowFingerprint", fingerprint, "strategy", message_text(solution->plan.strategy),
                  "slack", list_slack(&slack));
    for (size_t i = 0; phase && i < COUNT_OF(numbers); i++) {
        if (json_object_set_new(phase, numbers[i].key, json_integer(numbers[i].value)) != 0) {
            json_decref(phase);
            phase = NULL;
        }
    }
    return or_no_memory(phase, error);
}
