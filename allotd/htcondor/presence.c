#include "allotd/htcondor/presence.h"

#include "base/clock.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/network.h"

static const char *knob_text(const struct config *config, const char *name)
{
    const char *text = config_string(config, name);

    return text != NULL ? text : "";
}

static bool is_one_address(const char *text)
{
    struct network network;

    return strpbrk(text, "*/") == NULL && network_parse(text, &network) &&
           strcmp(text, "0.0.0.0") != 0 && strcmp(text, "::") != 0;
}

char *presence_address(const struct config *config, uint16_t port, struct allot_err *err)
{
    strvec interfaces = config_list(config, KNOB_NETWORK_INTERFACE);
    const char *host = config_string(config, KNOB_TCP_FORWARDING_HOST);
    struct sinful own = { 0 };
    char *address = NULL;

    if (host == NULL && interfaces.count > 0 && is_one_address(interfaces.items[0]))
        host = interfaces.items[0];
    address_set(&own.address, host != NULL ? host : knob_text(config, "IP_ADDRESS"), port);
    if (sinful_resolve(&own, err) == 0)
        address = sinful_format(&own.address, knob_text(config, KNOB_FULL_HOSTNAME));
    else
        err_prefix(err, "cannot tell our own address; set TCP_FORWARDING_HOST");
    strvec_free(&interfaces);
    return address;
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
        collector_find(htcondor->collector, ADTYPE_NEGOTIATOR, host);
    struct collector_counts counts = collector_counts(htcondor->collector);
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
    ad_set_int(ad, ATTR_HOSTS_TOTAL, (int64_t)counts.slots);
    ad_set_int(ad, ATTR_UPDATES_TOTAL, (int64_t)counts.updates);
    presence_describe(htcondor, ad);
    collection_publish(htcondor->collection, ad);
}
