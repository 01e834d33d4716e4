#include "allotd/htcondor/presence.h"

#include "allotd/htcondor/ccb/ccb_server.h"
#include "base/clock.h"
#include "collector/collector_ad.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

static const char *knob_text(const struct config *config, const char *name)
{
    const char *text = config_string(config, name);

    return text != NULL ? text : "";
}

void presence_describe(void *self, struct ad_builder *ad)
{
    const struct htcondor *htcondor = self;
    const struct config *config = server_config(htcondor->server);
    char *platform;

    if (!htcondor->is_serving)
        return;
    platform = xasprintf("$CondorPlatform: %s-Allot $", knob_text(config, "ARCH"));
    ad_set_string(ad, ATTR_MY_ADDRESS, htcondor->address);
    ad_set_string(ad, ATTR_CONDOR_VERSION, CEDAR_VERSION);
    ad_set_string(ad, ATTR_CONDOR_PLATFORM, platform);
    free(platform);
}

void presence_publish(struct htcondor *htcondor)
{
    const char *host = knob_text(server_config(htcondor->server), KNOB_FULL_HOSTNAME);
    const struct stored_ad *negotiator =
        collector_find(htcondor->collector, ADTYPE_NEGOTIATOR, server_name(htcondor->server));
    struct ad_builder *ad;

    /* Cycles describe it too, but after a restart the first may be minutes away. */
    if (negotiator != NULL) {
        ad = ad_begin_copy(negotiator->ad);
        presence_describe(htcondor, ad);
        collection_publish(htcondor->collection, ad);
    }
    ad = ad_begin(htcondor->store);
    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_COLLECTOR);
    ad_set_string(ad, ATTR_NAME, host);
    ad_set_string(ad, ATTR_MACHINE, host);
    ad_set_string(ad, ATTR_ALLOT_VERSION, PACKAGE_VERSION);
    ad_set_int(ad, ATTR_DAEMON_START_TIME, server_counters(htcondor->server)->started_at);
    ad_set_int(ad, ATTR_MY_CURRENT_TIME, clock_epoch());
    collector_ad_add_totals(htcondor->collector, ad);
    ccb_server_describe(htcondor->ccb_server, ad);
    presence_describe(htcondor, ad);
    collection_publish(htcondor->collection, ad);
}
