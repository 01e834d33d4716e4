#include "allotd/htcondor/collector/startd_ads.h"

#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

/* So that no START expression refuses a job for what the machine was doing when it slept. */
static void set_at_rest(struct ad_builder *slot)
{
    static const char *const zero_times[] = { ATTR_ENTERED_CURRENT_STATE,
                                              ATTR_ENTERED_CURRENT_ACTIVITY, ATTR_CPU_BUSY_TIME };
    static const char *const loads[] = { ATTR_LOAD_AVG, ATTR_CONDOR_LOAD_AVG, ATTR_TOTAL_LOAD_AVG,
                                         ATTR_TOTAL_CONDOR_LOAD_AVG };

    for (size_t i = 0; i < ARRAY_SIZE(zero_times); i++)
        ad_set_int(slot, zero_times[i], 0);
    for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
        ad_set_real(slot, loads[i], 0);
    ad_set_string(slot, ATTR_STATE, "Unclaimed");
    ad_set_string(slot, ATTR_ACTIVITY, "Idle");
    ad_set_bool(slot, ATTR_CPU_IS_BUSY, false);
    ad_set_int(slot, ATTR_KEYBOARD_IDLE, INT32_MAX);
    ad_set_int(slot, ATTR_CONSOLE_IDLE, INT32_MAX);
}

struct ad_builder *startd_ads_go_offline(struct ad_builder *slot, const struct config *config,
                                         int64_t now)
{
    const struct ad *sent = ad_finish(slot);
    struct ad_builder *offline = ad_begin_copy(sent);

    if (!ad_has(sent, ATTR_OFFLINE)) {
        set_at_rest(offline);
        ad_set_bool(offline, ATTR_OFFLINE, true);
        ad_set_int(offline, ATTR_MY_CURRENT_TIME, now);
        if (config_string(config, KNOB_COLLECTOR_PERSISTENT_AD_LOG) != NULL)
            ad_set_int(offline, ATTR_CLASS_AD_LIFETIME,
                       config_int(config, KNOB_OFFLINE_EXPIRE_ADS_AFTER));
    }
    ad_release(sent);
    return offline;
}

struct ad_builder *startd_ads_daemon_ad(const struct ad *slot)
{
    static const char *const of_slots[] = { ATTR_REQUIREMENTS, ATTR_RANK,        ATTR_START,
                                            ATTR_STATE,        ATTR_ACTIVITY,    ATTR_SLOT_ID,
                                            ATTR_SLOT_TYPE,    ATTR_SLOT_TYPE_ID };
    struct ad_builder *daemon;

    if (ad_has(slot, ATTR_DYNAMIC_SLOT) || ad_has(slot, ATTR_HAS_START_DAEMON_AD) ||
        ad_int(slot, ATTR_SLOT_ID, 0) != 1)
        return NULL;
    daemon = ad_begin_copy(slot);
    ad_set_string(daemon, ATTR_MY_TYPE, ADTYPE_STARTD);
    for (size_t i = 0; i < ARRAY_SIZE(of_slots); i++)
        ad_unset(daemon, of_slots[i]);
    return daemon;
}
