#include "manager/offline_marks.h"

#include <inttypes.h>
#include <math.h>

#include "classad/print.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

enum {
    MARK_GAP_S = 60,
    MATCHES_LISTED_MAX = 1000,
};

static void apply(struct collector *collector, slot_id slot, struct ad_builder *builder)
{
    const struct ad *marks = ad_finish(builder);

    collector_mark(collector, slot, marks);
    ad_release(marks);
}

/* The rooster reads one ad of a machine, so the first slot shows the time of each. */
static void mark_first_slot(struct collector *collector, const struct ad *slot, int64_t now)
{
    const char *name = ad_text(slot, ATTR_NAME), *host = strchrnul(name, '@');
    char *first_name = xasprintf("%.*s1%s", (int)strcspn(name, "0123456789@"), name, host);
    const struct stored_ad *first = collector_find(collector, ADTYPE_SLOT, first_name);
    int64_t id = ad_int(slot, ATTR_SLOT_ID, -1);

    if (first != NULL && id >= 0) {
        char *attribute = xasprintf("slot%" PRId64 "_" ATTR_MACHINE_LAST_MATCH_TIME, id);
        struct ad_builder *marks = ad_begin(ad_store_of(slot));

        ad_set_int(marks, attribute, now);
        apply(collector, first->slot, marks);
        free(attribute);
    }
    free(first_name);
}

static void mark_slot(struct collector *collector, const struct offline_match *matches,
                      size_t count, int64_t now)
{
    const struct stored_ad *stored = collector_slot(collector, matches->slot);
    struct buf list = { 0 };
    struct ad_builder *marks;
    uint64_t jobs = 0;

    if (stored == NULL || !ad_bool(stored->ad, ATTR_OFFLINE, false) ||
        fabs((double)now - ad_real(stored->ad, ATTR_MACHINE_LAST_MATCH_TIME, 0)) < MARK_GAP_S)
        return;
    for (size_t i = 0; i < count && i < MATCHES_LISTED_MAX; i++) {
        buf_printf(&list, "%s[Scheduler = ", i > 0 ? ", " : "{");
        value_print_exact(&list, value_string(matches[i].schedd_address));
        buf_printf(&list, "; AutoclusterID = %" PRId64 "; RequestCount = %" PRIu64 "]",
                   matches[i].autocluster, matches[i].idle_jobs);
        jobs += matches[i].idle_jobs;
    }
    buf_putc(&list, '}');
    marks = ad_begin(ad_store_of(stored->ad));
    ad_set_int(marks, ATTR_MACHINE_LAST_MATCH_TIME, now);
    ad_set_int(marks, ATTR_MACHINE_MATCH_COUNT, (int64_t)jobs);
    ad_set_text(marks, ATTR_OFFLINE_MATCHES, span_of(list.data), SYNTAX_NEW, NULL);
    apply(collector, matches->slot, marks);
    mark_first_slot(collector, stored->ad, now);
    buf_free(&list);
}

void offline_marks_set(struct collector *collector, const struct decision *decision)
{
    const struct offline_match *matches = decision->offline_matches.items;

    for (size_t first = 0, end = 0; first < decision->offline_matches.count; first = end) {
        while (end < decision->offline_matches.count && matches[end].slot == matches[first].slot)
            end++;
        mark_slot(collector, matches + first, end - first, decision->now);
    }
}
