/* Reads a row's mux controls as a list of selected sources (R3, R9). */
#include "common/verify/fault.h"
#include "common/verify/row.h"

static bool is_neutral(uint32_t mux)
{
    return mux % MUX_PAIRED == MUX_NEUTRAL;
}

static bool select_paired(struct row *row, struct selection *selection, struct error *error)
{
    uint32_t partner = tile_partner(row->tile);
    if (partner >= row->table->tile_count)
        return FAULT(error, "R9", row->tile, selection->start,
                     "a tile with no partner receives paired");
    struct site from = tile_site(selection->source);
    if (site_route(from, row->timeline->site) > site_route(from, tile_site(partner)))
        return FAULT(error, "R9", row->tile, selection->start,
                     "the late tile of a pair writes the mux for a message from tile %u",
                     selection->source);
    selection->format = site_direction(from, row->timeline->site);
    row->paired_selection_count++;
    return true;
}

/* `mux` selects a source, and is not the row's last mux control. */
static bool add_selection(struct row *row, const struct control *mux, struct error *error)
{
    bool paired = mux->value & MUX_PAIRED;
    uint32_t physical = mux->value % MUX_PAIRED;
    if (paired)
        physical ^= (uint32_t)row->timeline->site.physical & 2;
    uint32_t source = physical < MAX_TILES ? tile_logical(physical) : MAX_TILES;
    if (source >= row->table->tile_count)
        return FAULT(error, "R3", row->tile, mux->cycle, "mux 0x%x selects no tile", mux->value);
    uint32_t items = mux[1].cycle - mux->cycle;
    if (items > MAX_ITEMS)
        return FAULT(error, "R3", row->tile, mux->cycle,
                     "tile %u stays selected for %u cycles, longer than any message", source,
                     items);
    struct selection *selection = &row->selections[row->selection_count++];
    *selection = (struct selection){mux->cycle, (uint16_t)source, (uint16_t)items, 0};
    return !paired || select_paired(row, selection, error);
}

bool row_select(struct row *row, struct error *error)
{
    const struct control *muxes = row->muxes.list;
    for (uint32_t i = 0; i < row->muxes.count; i++) {
        const struct control *mux = &muxes[i];
        if (!is_neutral(mux->value)) {
            if (i + 1 == row->muxes.count)
                return FAULT(error, "R3", row->tile, mux->cycle,
                             "a source is selected and never released");
            if (!add_selection(row, mux, error))
                return false;
        } else if (i == 0 || is_neutral(mux[-1].value)) {
            return FAULT(error, "R3", row->tile, mux->cycle, "a neutral ends no message");
        } else if ((mux->value ^ mux[-1].value) & MUX_PAIRED) {
            return FAULT(error, "R9", row->tile, mux->cycle,
                         "neutral 0x%x ends a message of the other width", mux->value);
        }
    }
    return true;
}
