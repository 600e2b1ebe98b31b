#include "common/analysis/traffic.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/random.h"
#include "common/machine/geometry.h"
#include "common/snapshot/copies.h"

/* A multicast. Its keys are sums of a random number for each tile, so order does not matter. */
struct multicast {
    uint64_t receivers_key, with_source_key;
    uint32_t transfer;
    uint64_t key; /* the one of the two that names its club */
};

struct meter {
    struct work *work;
    const struct phase *phase;
    struct traffic traffic;
    LIST(struct multicast) multicasts;
    LIST(struct club) clubs;
    float *least; /* by tile: the cycles that it would take to receive, at best */
    float *heard; /* by tile, for the club in hand */
};

static uint64_t tile_key(uint32_t tile)
{
    return random_mix(tile + 1);
}

static void add_multicast(struct meter *meter, uint32_t index)
{
    const struct transfer *transfer = &meter->phase->transfers[index];
    const uint16_t *tiles = &meter->phase->destination_tiles[transfer->first_destination];
    uint64_t key = 0, source_key = tile_key(transfer->source);
    for (uint32_t i = 0; i < transfer->destination_count; i++) {
        key += tile_key(tiles[i]);
        if (tiles[i] == transfer->source)
            source_key = 0;
    }
    *APPEND(meter->work, meter->multicasts) = (struct multicast){key, key + source_key, index, key};
}

static void add_transfer(struct meter *meter, uint32_t index, bool scratch)
{
    const struct transfer *transfer = &meter->phase->transfers[index];
    const uint16_t *tiles = &meter->phase->destination_tiles[transfer->first_destination];
    bool multicast = transfer->destination_count > 1;
    bool pairable = (multicast || scratch) && transfer_can_pair(meter->phase, transfer);
    float words = (float)transfer->words, cycles = pairable ? words / 2 : words;
    meter->traffic.sent[transfer->source] += words;
    for (uint32_t i = 0; i < transfer->destination_count; i++) {
        meter->traffic.received[tiles[i]] += words;
        meter->least[tiles[i]] += cycles;
    }
    if (multicast && pairable)
        add_multicast(meter, index);
}

static int by_key(const void *left, const void *right)
{
    const struct multicast *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->transfer < b->transfer ? -1 : 1;
}

static uint32_t run_end(const struct meter *meter, uint32_t start)
{
    const struct multicast *list = meter->multicasts.items;
    uint32_t end = start;
    while (end < meter->multicasts.count && list[end].key == list[start].key)
        end++;
    return end;
}

/* In an all-gather no two multicasts have the same receivers, until each counts its source. */
static void sort_into_clubs(struct meter *meter)
{
    struct multicast *list = meter->multicasts.items;
    uint32_t count = meter->multicasts.count;
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++)
        list[i].key = list[i].with_source_key;
    qsort(list, count, sizeof *list, by_key);
    for (uint32_t start = 0, end; start < count; start = end) {
        end = run_end(meter, start);
        bool same_receivers = true;
        for (uint32_t i = start; i < end; i++)
            same_receivers &= list[i].receivers_key == list[start].receivers_key;
        for (uint32_t i = start; same_receivers && i < end; i++)
            list[i].key = list[i].receivers_key;
    }
    qsort(list, count, sizeof *list, by_key);
}

static void take_member(struct meter *meter, struct club *club, uint32_t tile)
{
    club->members[club->member_count++] = (struct listener){tile, meter->heard[tile]};
    meter->heard[tile] = 0;
}

static void add_club(struct meter *meter, const struct multicast *first,
                     const struct multicast *end)
{
    const struct phase *phase = meter->phase;
    struct club club = {0};
    for (const struct multicast *multicast = first; multicast < end; multicast++) {
        const struct transfer *transfer = &phase->transfers[multicast->transfer];
        club.words += (float)transfer->words;
        for (uint32_t i = 0; i < transfer->destination_count; i++)
            meter->heard[phase->destination_tiles[transfer->first_destination + i]] +=
                (float)transfer->words;
    }
    const struct transfer *sample = &phase->transfers[first->transfer];
    club.members = NEW(meter->work, struct listener, sample->destination_count + 1U);
    bool loops_back = false;
    for (uint32_t i = 0; i < sample->destination_count; i++) {
        uint32_t tile = phase->destination_tiles[sample->first_destination + i];
        take_member(meter, &club, tile);
        loops_back |= tile == sample->source;
    }
    if (!loops_back)
        take_member(meter, &club, sample->source);
    *APPEND(meter->work, meter->clubs) = club;
}

static void index_memberships(struct meter *meter)
{
    struct work *work = meter->work;
    uint32_t tiles = meter->phase->tile_count, *starts = ZEROED(work, uint32_t, tiles + 1);
    const struct club *clubs = meter->clubs.items;
    for (uint32_t c = 0; c < meter->clubs.count; c++)
        for (uint32_t m = 0; m < clubs[c].member_count; m++)
            starts[clubs[c].members[m].index]++;
    counts_to_starts(starts, tiles);
    uint32_t *next = work_copy(work, &work->scratch, starts, tiles * sizeof *starts);
    struct listener *memberships = NEW(work, struct listener, starts[tiles]);
    for (uint32_t c = 0; c < meter->clubs.count; c++)
        for (uint32_t m = 0; m < clubs[c].member_count; m++)
            memberships[next[clubs[c].members[m].index]++] =
                (struct listener){c, clubs[c].members[m].words};
    meter->traffic.clubs = meter->clubs.items;
    meter->traffic.club_starts = starts;
    meter->traffic.memberships = memberships;
}

uint64_t busiest_port_words(const struct phase *phase)
{
    uint64_t sent[MAX_TILES] = {0}, received[MAX_TILES] = {0}, most = 0;
    for (uint32_t t = 0; t < phase->transfer_count; t++) {
        const struct transfer *transfer = &phase->transfers[t];
        sent[transfer->source] += transfer->words;
        for (uint32_t i = 0; i < transfer->destination_count; i++)
            received[phase->destination_tiles[transfer->first_destination + i]] += transfer->words;
    }
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        most = sent[tile] > most ? sent[tile] : most;
        most = received[tile] > most ? received[tile] : most;
    }
    return most;
}

struct traffic traffic_measure(struct work *work, const struct phase *phase, bool scratch)
{
    uint32_t room = padded_tiles(phase->tile_count);
    struct meter meter = {
        .work = work,
        .phase = phase,
        .traffic = {.received = ZEROED(work, float, room), .sent = ZEROED(work, float, room)},
        .least = ZEROED(work, float, room),
        .heard = ZEROED(work, float, room),
    };
    for (uint32_t i = 0; i < phase->transfer_count; i++)
        add_transfer(&meter, i, scratch);
    for (uint32_t tile = 0; tile < phase->tile_count; tile++) {
        float least = fmaxf(meter.least[tile], meter.traffic.sent[tile] / 2);
        meter.traffic.least_cycles = fmaxf(meter.traffic.least_cycles, least);
    }
    sort_into_clubs(&meter);
    for (uint32_t start = 0, end; start < meter.multicasts.count; start = end) {
        end = run_end(&meter, start);
        add_club(&meter, meter.multicasts.items + start, meter.multicasts.items + end);
    }
    index_memberships(&meter);
    return meter.traffic;
}

uint32_t traffic_add_shared(const struct traffic *traffic, uint32_t tile, float *shared)
{
    uint32_t additions = 0;
    for (uint32_t i = traffic->club_starts[tile]; i < traffic->club_starts[tile + 1]; i++) {
        const struct club *club = &traffic->clubs[traffic->memberships[i].index];
        float missed = club->words - traffic->memberships[i].words;
        for (uint32_t m = 0; m < club->member_count; m++)
            shared[club->members[m].index] += club->members[m].words - missed;
        additions += club->member_count;
    }
    return additions;
}

float traffic_shared(const struct traffic *traffic, uint32_t a, uint32_t b)
{
    const struct listener *list = traffic->memberships;
    uint32_t i = traffic->club_starts[a], j = traffic->club_starts[b];
    float shared = 0;
    while (i < traffic->club_starts[a + 1] && j < traffic->club_starts[b + 1]) {
        uint32_t left = list[i].index, right = list[j].index;
        if (left == right)
            shared += list[i].words + list[j].words - traffic->clubs[left].words;
        i += left <= right;
        j += right <= left;
    }
    return shared;
}

uint32_t traffic_main_club(const struct traffic *traffic, uint32_t tile)
{
    uint32_t name = NONE;
    float most = -1;
    for (uint32_t i = traffic->club_starts[tile]; i < traffic->club_starts[tile + 1]; i++)
        if (traffic->memberships[i].words > most) {
            most = traffic->memberships[i].words;
            name = traffic->clubs[traffic->memberships[i].index].members[0].index;
        }
    return name;
}
