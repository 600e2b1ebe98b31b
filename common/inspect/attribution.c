/*
 * A receive serves a transfer that copies its first word from the same place to the same place.
 * Where several do, they are served in list order. A relayed word comes from elsewhere, and serves
 * a transfer that writes to its address. A send serves the first transfer that its receives do.
 */
#include "common/inspect/attribution.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/verify/location.h"

#define UNKNOWN UINT32_MAX /* in place of a transfer */

/* What one transfer owes one tile. */
struct debt {
    uint64_t key;   /* its path, then its word address */
    uint64_t reach; /* no debt up to this one covers this key or a later one */
    uint32_t transfer;
    uint32_t words, unpaid;
    uint32_t paid_run; /* so many debts from this one on are known to be paid */
};

struct ledger {
    struct debt *debts;
    uint32_t count;
};

/* All the words of a copy have one path: the distance from where they land to where they start. */
static uint64_t debt_key(uint32_t origin, uint32_t address)
{
    uint32_t path = origin - address / WORD_BYTES;
    return (uint64_t)path << 32 | address / WORD_BYTES;
}

static int compare_debts(const void *left, const void *right)
{
    const struct debt *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->transfer > b->transfer) - (a->transfer < b->transfer);
}

/* How many debts have a smaller key. */
static uint32_t count_below(struct ledger ledger, uint64_t key)
{
    uint32_t low = 0, high = ledger.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ledger.debts[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Among debts of equal key, the first that is unpaid and covers `key`. */
static struct debt *find_unpaid(struct debt *equals, uint32_t count, uint64_t key)
{
    while (equals->paid_run < count && !equals[equals->paid_run].unpaid)
        equals->paid_run++;
    for (struct debt *debt = equals + equals->paid_run; debt < equals + count; debt++)
        if (debt->unpaid && key - debt->key < debt->words)
            return debt;
    return NULL;
}

/* The nearest debt that covers `key`, an unpaid one for choice. */
static struct debt *find_debt(struct ledger ledger, uint64_t key)
{
    struct debt *paid = NULL;
    for (uint32_t end = count_below(ledger, key + 1); end && key < ledger.debts[end - 1].reach;) {
        struct debt *last = &ledger.debts[end - 1];
        uint32_t first =
            end > 1 && last[-1].key == last->key ? count_below(ledger, last->key) : end - 1;
        struct debt *unpaid = find_unpaid(ledger.debts + first, end - first, key);
        if (unpaid)
            return unpaid;
        if (!paid && key - last->key < last->words)
            paid = last;
        end = first;
    }
    return paid;
}

static uint32_t *send_transfer(const struct attribution *attribution, const struct receive *receive)
{
    return &attribution->send_transfers[attribution->first_sends[receive->source] + receive->send];
}

/* Pays the debts that a receive's words cover, in turn. It is false when out of memory. */
static bool pay(struct attribution *attribution, struct ledger ledger, uint32_t number,
                const struct receive *receive, uint64_t key)
{
    uint64_t start = key, end = key + receive_words(receive);
    for (struct debt *debt; key < end && (debt = find_debt(ledger, key));) {
        uint32_t offset = (uint32_t)(key - debt->key);
        uint32_t words = min_u32(debt->words - offset, (uint32_t)(end - key));
        debt->unpaid -= min_u32(debt->unpaid, words);
        if (key == start) {
            attribution->receive_transfers[number] = debt->transfer;
            attribution->receive_offsets[number] = offset;
            uint32_t *of_send = send_transfer(attribution, receive);
            *of_send = min_u32(*of_send, debt->transfer);
        } else {
            if (!ARRAY_RESERVE(attribution->joins, attribution->join_room,
                               attribution->join_count + 1))
                return false;
            attribution->joins[attribution->join_count++] =
                (struct join){number, debt->transfer, offset, words};
        }
        key += words;
    }
    return true;
}

static void sort_ledger(struct ledger ledger, uint64_t key_mask)
{
    for (uint32_t i = 0; i < ledger.count; i++)
        ledger.debts[i].key &= key_mask;
    qsort(ledger.debts, ledger.count, sizeof *ledger.debts, compare_debts);
    uint64_t reach = 0;
    for (struct debt *debt = ledger.debts; debt < ledger.debts + ledger.count; debt++) {
        if (debt->key + debt->words > reach)
            reach = debt->key + debt->words;
        debt->reach = reach;
        debt->paid_run = 0;
    }
}

/* Attributes those of the tile's receives that are still open. It is false when out of memory. */
static bool settle(struct attribution *attribution, uint32_t tile, struct ledger ledger,
                   uint64_t key_mask)
{
    const struct tile_timeline *receiver = &attribution->timeline->tiles[tile];
    bool sorted = false;
    for (uint32_t i = 0; i < receiver->receive_count; i++) {
        uint32_t number = attribution->first_receives[tile] + i;
        if (attribution->receive_transfers[number] != UNKNOWN)
            continue;
        if (!sorted)
            sort_ledger(ledger, key_mask);
        sorted = true;
        const struct receive *receive = &receiver->receives[i];
        uint32_t origin =
            location_of(receive->source, receive_send(attribution->timeline, receive)->address);
        if (!pay(attribution, ledger, number, receive,
                 debt_key(origin, receive->address) & key_mask))
            return false;
    }
    return true;
}

/* The transfer of the tile's next send from where a receive has written, if that is known. */
static uint32_t passed_on_as(const struct attribution *attribution, uint32_t tile,
                             const struct receive *receive)
{
    const struct tile_timeline *timeline = &attribution->timeline->tiles[tile];
    uint32_t end = receive->address + receive_words(receive) * WORD_BYTES;
    for (uint32_t i = 0; i < timeline->send_count; i++) {
        const struct send *send = &timeline->sends[i];
        if (send->start > receive->start && send->address < end &&
            receive->address < send->address + send_words(send) * WORD_BYTES)
            return attribution->send_transfers[attribution->first_sends[tile] + i];
    }
    return UNKNOWN;
}

/*
 * What is left writes where no transfer does. Mostly it is a partner's copy of a paired message.
 * Otherwise it is a relay, and past one step of that any answer is as good.
 */
static void attribute_scratch(struct attribution *attribution, uint32_t tile)
{
    const struct tile_timeline *receiver = &attribution->timeline->tiles[tile];
    uint32_t *transfers = attribution->receive_transfers + attribution->first_receives[tile];
    for (uint32_t i = 0; i < receiver->receive_count; i++) {
        if (transfers[i] != UNKNOWN)
            continue;
        uint32_t *of_send = send_transfer(attribution, &receiver->receives[i]);
        if (*of_send == UNKNOWN)
            *of_send = passed_on_as(attribution, tile, &receiver->receives[i]);
        if (*of_send == UNKNOWN)
            *of_send = 0;
        transfers[i] = *of_send;
    }
}

/* Leaves ends[t] at the end of tile t's debts. */
static void list_debts(const struct phase *phase, uint32_t *ends, struct debt *debts)
{
    for (uint32_t i = 0; i < phase->destination_count; i++)
        ends[phase->destination_tiles[i] + 1]++;
    for (uint32_t tile = 1; tile < phase->tile_count; tile++)
        ends[tile] += ends[tile - 1];
    for (uint32_t index = 0; index < phase->transfer_count; index++) {
        const struct transfer *transfer = &phase->transfers[index];
        uint32_t origin = location_of(transfer->source, phase_source_address(phase, transfer, 0));
        uint32_t end = transfer->first_destination + transfer->destination_count;
        for (uint32_t i = transfer->first_destination; i < end; i++)
            debts[ends[phase->destination_tiles[i]]++] =
                (struct debt){.key = debt_key(origin, phase->destination_addresses[i]),
                              .transfer = index,
                              .words = transfer->words,
                              .unpaid = transfer->words};
    }
}

static bool attribute(struct attribution *attribution, const struct phase *phase)
{
    size_t sends = attribution->first_sends[phase->tile_count];
    size_t receives = attribution->first_receives[phase->tile_count];
    size_t size = (sends + 2 * receives + 1) * sizeof(uint32_t);
    attribution->send_transfers = malloc(size);
    struct debt *debts = calloc((size_t)phase->destination_count + 1, sizeof *debts);
    bool done = attribution->send_transfers && debts;
    uint32_t ends[MAX_TILES + 1] = {0};
    if (done) {
        memset(attribution->send_transfers, 0xff, size); /* UNKNOWN, and IN_SCRATCH */
        attribution->receive_transfers = attribution->send_transfers + sends;
        attribution->receive_offsets = attribution->receive_transfers + receives;
        list_debts(phase, ends, debts);
    }
    for (uint32_t tile = 0, start = 0; done && tile < phase->tile_count; start = ends[tile++]) {
        struct ledger ledger = {debts + start, ends[tile] - start};
        done = settle(attribution, tile, ledger, UINT64_MAX) &&
               settle(attribution, tile, ledger, UINT32_MAX);
    }
    for (uint32_t tile = 0; done && tile < phase->tile_count; tile++)
        attribute_scratch(attribution, tile);
    free(debts);
    return done;
}

static bool link_and_number(struct attribution *attribution, struct error *error)
{
    struct timeline *timeline = attribution->timeline;
    for (uint32_t tile = 0; tile < timeline->table->tile_count; tile++) {
        if (!timeline_link(timeline, tile, error))
            return false;
        attribution->first_sends[tile + 1] =
            attribution->first_sends[tile] + timeline->tiles[tile].send_count;
        attribution->first_receives[tile + 1] =
            attribution->first_receives[tile] + timeline->tiles[tile].receive_count;
    }
    return true;
}

struct attribution *attribution_create(const struct phase *phase, const struct row_table *table,
                                       struct error *error)
{
    struct attribution *attribution = calloc(1, sizeof *attribution);
    if (!attribution) {
        error_no_memory(error);
        return NULL;
    }
    attribution->timeline = timeline_decode(table, &(struct runner){0}, error);
    if (attribution->timeline && link_and_number(attribution, error)) {
        if (attribute(attribution, phase))
            return attribution;
        error_no_memory(error);
    }
    attribution_free(attribution);
    return NULL;
}

void attribution_free(struct attribution *attribution)
{
    if (!attribution)
        return;
    timeline_free(attribution->timeline);
    free(attribution->send_transfers);
    free(attribution->joins);
    free(attribution);
}
