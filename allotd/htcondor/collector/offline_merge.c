#include "allotd/htcondor/collector/offline_merge.h"

#include "collector/ad_types.h"
#include "pool/attr_names.h"

static bool is_mark(const struct ad_name *name)
{
    return text_ends(name->spelling, ATTR_MACHINE_LAST_MATCH_TIME) ||
           strcmp(name->spelling, ATTR_MACHINE_MATCH_COUNT) == 0 ||
           strcmp(name->spelling, ATTR_OFFLINE_MATCHES) == 0;
}

struct ad_builder *offline_merge_begin(const struct ad *slot)
{
    struct ad_builder *builder = ad_begin(ad_store_of(slot));
    struct ad_cursor cursor = { .ad = slot };
    struct ad_attr attr;

    key_copy(ADTYPE_SLOT, slot, builder);
    ad_set_string(builder, ATTR_STARTD_IP_ADDR, ad_text(slot, ATTR_STARTD_IP_ADDR));
    ad_set_string(builder, ATTR_MY_ADDRESS, ad_text(slot, ATTR_MY_ADDRESS));
    while (ad_next(&cursor, &attr)) {
        if (is_mark(attr.name))
            ad_set_attr(builder, attr.name->spelling, &attr);
    }
    return builder;
}

/* What the mirror stores has a new stamp, or else the same marks. */
bool offline_merge_is_due(const struct ad_change *change)
{
    struct ad_cursor cursor = { .ad = change->after };
    struct ad_attr attr;

    if (change->slot == NO_SLOT || change->before == NULL || change->after == NULL ||
        !ad_bool(change->after, ATTR_OFFLINE, false) ||
        ad_int(change->before, ATTR_LAST_HEARD_FROM, 0) !=
            ad_int(change->after, ATTR_LAST_HEARD_FROM, 0))
        return false;
    while (ad_next(&cursor, &attr)) {
        const char *name = attr.name->spelling;

        if (is_mark(attr.name) && ad_int(change->before, name, 0) != ad_int(change->after, name, 0))
            return true;
    }
    return false;
}
