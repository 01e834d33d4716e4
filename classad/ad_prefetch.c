#include "classad/ad_prefetch.h"

#include "classad/representation.h"

void ads_prefetch(const struct ad *const *ads, size_t count, size_t at)
{
    const struct ad *soon;

    if (at + ADS_AHEAD >= count)
        return;
    ad_prefetch(ads[at + ADS_AHEAD]);
    soon = ads[at + ADS_AHEAD / 2];
    for (size_t i = 0; i < soon->layout->count && i < ADS_AHEAD; i++) {
        if (cell_expr(soon->cells[i]) != NULL)
            prefetch_bytes(cell_expr(soon->cells[i]), 2 * CACHE_LINE_BYTES);
    }
}

/* It compares no names and tries two places of the index, so it may miss one. */
void ad_prefetch_values(const struct ad *ad, const struct ad_key *keys, size_t count)
{
    const struct layout *layout = ad->layout;

    for (size_t i = 0; i < count; i++) {
        uint32_t entry = layout->index[keys[i].hash & layout->mask];

        if (entry != 0 && (entry ^ keys[i].hash) >> 16 != 0)
            entry = layout->index[(keys[i].hash + 1) & layout->mask];
        if (entry != 0)
            prefetch(&ad->cells[(entry & 0xffff) - 1]);
    }
}
