#include "collector/collector_ad.h"

#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

struct collector_totals {
    int64_t submitters, running_jobs, idle_jobs;
    int64_t slots, claimed, unclaimed, owner, with_job;
};

static void count_ad(struct collector_totals *totals, const struct stored_ad *stored)
{
    if (stored->slot != NO_SLOT) {
        const char *state = ad_text(stored->ad, ATTR_STATE);

        totals->slots++;
        totals->claimed += strcmp(state, "Claimed") == 0;
        totals->unclaimed += strcmp(state, "Unclaimed") == 0;
        totals->owner += strcmp(state, "Owner") == 0;
        totals->with_job += ad_has(stored->ad, ATTR_JOB_UNIVERSE);
    } else if (strcasecmp(ad_text(stored->ad, ATTR_MY_TYPE), ADTYPE_SUBMITTER) == 0) {
        totals->submitters++;
        totals->running_jobs += (int32_t)ad_int(stored->ad, ATTR_RUNNING_JOBS, 0);
        totals->idle_jobs += (int32_t)ad_int(stored->ad, ATTR_IDLE_JOBS, 0);
    }
}

void collector_ad_add_totals(const struct collector *collector, struct ad_builder *ad)
{
    struct collector_cursor *cursor = collector_cursor_create(collector, NULL, NULL);
    struct collector_totals totals = { 0 };
    const struct stored_ad *found;

    while (collector_cursor_step(cursor, &found)) {
        if (found != NULL)
            count_ad(&totals, found);
    }
    collector_cursor_destroy(cursor);
    ad_set_int(ad, ATTR_SUBMITTER_ADS, totals.submitters);
    ad_set_int(ad, ATTR_RUNNING_JOBS, totals.running_jobs);
    ad_set_int(ad, ATTR_IDLE_JOBS, totals.idle_jobs);
    ad_set_int(ad, ATTR_MACHINE_ADS, totals.slots);
    ad_set_int(ad, ATTR_HOSTS_TOTAL, totals.slots);
    ad_set_int(ad, ATTR_HOSTS_CLAIMED, totals.claimed);
    ad_set_int(ad, ATTR_HOSTS_UNCLAIMED, totals.unclaimed);
    ad_set_int(ad, ATTR_HOSTS_OWNER, totals.owner);
    ad_set_int(ad, ATTR_CURRENT_JOBS_RUNNING_ALL, totals.with_job);
    ad_set_int(ad, ATTR_UPDATES_TOTAL, (int64_t)collector_counts(collector).updates);
}
