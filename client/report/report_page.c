/*
 * Data goes into the page as blocks, each deflated and in base64: an overview and the explanation
 * as JSON, the tiles' memory by phase, and the columns of each distinct phase, which the page
 * unpacks only when it is shown. Base64 cannot end or alter the element around it, so nothing needs
 * escaping.
 */
#include "client/report/report_page.h"

#include <inttypes.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "client/report/report_columns.h"
#include "client/report/report_memory.h"
#include "client/report/report_overview.h"
#include "common/report/explanation.h"

extern const unsigned char report_page_template[]; /* from mk/report.mk */

enum { DEFLATE_LEVEL = 4 }; /* higher ones take several times as long, to save a tenth */

static bool write_block(FILE *out, const char *id, const void *bytes, size_t size)
{
    uLongf packed_size = compressBound(size);
    size_t text_room = packed_size / 3 * 4 + 5;
    Bytef *packed = malloc(packed_size);
    char *text = malloc(text_room);
    bool done = packed && text &&
                compress2(packed, &packed_size, bytes, size, DEFLATE_LEVEL) == Z_OK &&
                b64_ntop(packed, packed_size, text, text_room) >= 0;
    if (done)
        fprintf(out, "<script type=\"text/plain\" id=\"%s\">%s</script>\n", id, text);
    free(packed);
    free(text);
    return done;
}

/* Takes over the bytes, which are NULL if the error is already set. */
static bool write_columns(FILE *out, const char *id, void *bytes, size_t size, struct error *error)
{
    bool done = bytes && (write_block(out, id, bytes, size) || error_no_memory(error));
    free(bytes);
    return done;
}

/* `written` has a key for each block so far, so that equal phases share one. */
static bool write_phase(FILE *out, const struct phase_result *result, json_t *written,
                        json_t *phases, struct error *error)
{
    char id[64];
    snprintf(id, sizeof id, "phase-%016" PRIx64 "%016" PRIx64, result->figures.solution.table.low,
             phase_hash(result->phase).low);
    if (!json_object_get(written, id)) {
        size_t size = 0;
        void *bytes = report_columns(result->phase, result->table, &size, error);
        if (!write_columns(out, id, bytes, size, error))
            return false;
    }
    json_t *overview = report_phase_overview(result, id, error);
    return overview && ((json_array_append_new(phases, overview) == 0 &&
                         json_object_set_new(written, id, json_true()) == 0) ||
                        error_no_memory(error));
}

static bool write_blocks(FILE *out, json_t *overview, const struct job_outcome *outcome,
                         struct error *error)
{
    json_t *written = json_object();
    bool done = written || error_no_memory(error);
    for (uint32_t i = 0; done && i < outcome->figures.phase_count; i++)
        done = write_phase(out, &outcome->phases[i], written, json_object_get(overview, "phases"),
                           error);
    json_decref(written);
    if (!done)
        return false;
    char *text = json_dumps(overview, JSON_COMPACT);
    done = text && write_block(out, "overview", text, strlen(text));
    free(text);
    return done || error_no_memory(error);
}

static json_t *write_memory(FILE *out, const struct page_request *request,
                            const struct job_outcome *outcome, struct error *error)
{
    struct footprint_sum *sum = footprint_sum_create(error);
    size_t size = 0;
    void *bytes = sum ? report_memory(sum, outcome, &size, error) : NULL;
    json_t *overview = NULL;
    if (write_columns(out, "table-bytes", bytes, size, error))
        overview = report_overview(request, sum, outcome->figures.tile_count, error);
    footprint_sum_free(sum);
    return overview;
}

static bool write_explanation(FILE *out, const struct explanation *explanation,
                              const struct job_outcome *outcome, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    struct emitter emitter = {.out = open_memstream(&text, &size), .json = true};
    if (!emitter.out)
        return error_no_memory(error);
    explanation_emit(&emitter, NULL, explanation, outcome);
    bool done = emit_finish(&emitter, error);
    done = fclose(emitter.out) == 0 && done && write_block(out, "explanation", text, size);
    free(text);
    return done || error_no_memory(error);
}

bool report_page_write(FILE *out, const struct page_request *request,
                       const struct job_outcome *outcome, struct error *error)
{
    const char *page = (const char *)report_page_template, *end = strstr(page, "</body>");
    fwrite(page, 1, (size_t)(end - page), out);
    json_t *overview = write_memory(out, request, outcome, error);
    bool done = overview && write_blocks(out, overview, outcome, error) &&
                write_explanation(out, request->explanation, outcome, error);
    fputs(end, out);
    json_decref(overview);
    return done;
}
