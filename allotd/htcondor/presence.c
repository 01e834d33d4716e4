#include "allotd/htcondor/presence.h"

#include "base/clock.h"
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
    strvec interfaces = config_list(config, "NETWORK_INTERFACE");
    const char *host = config_string(config, "TCP_FORWARDING_HOST");
    struct sinful own = { 0 };
    char *address = NULL;

    if (host == NULL && interfaces.count > 0 && is_one_address(interfaces.items[0]))
        host = interfaces.items[0];
    address_set(&own.address, host != NULL ? host : knob_text(config, "IP_ADDRESS"), port);
    if (sinful_resolve(&own, err) == 0)
        address = sinful_format(&own.address, knob_text(config, "FULL_HOSTNAME"));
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
    ad_set_string(ad, "MyAddress", htcondor->address);
    ad_set_string(ad, "CondorVersion", CEDAR_VERSION);
    ad_set_string(ad, "CondorPlatform", platform);
    free(platform);
}

void presence_publish(struct htcondor *htcondor)
{
    const char *host = knob_text(server_config(htcondor->server), "FULL_HOSTNAME");
    const struct stored_ad *negotiator = collector_find(htcondor->collector, "Negotiator", host);
    struct collector_counts counts = collector_counts(htcondor->collector);
    struct ad_builder *ad;

    /* Cycles describe it too, but after a restart the first may be minutes away. */
    if (negotiator != NULL) {
        ad = ad_begin_copy(negotiator->ad);
        presence_describe(htcondor, ad);
        collection_publish(htcondor->collection, ad);
    }
    ad = ad_begin(htcondor->store);
    ad_set_string(ad, "MyType", "Collector");
    ad_set_string(ad, "Name", host);
    ad_set_string(ad, "Machine", host);
    ad_set_string(ad, "AllotVersion", PACKAGE_VERSION);
    ad_set_int(ad, "DaemonStartTime", server_counters(htcondor->server)->started_at);
    ad_set_int(ad, "MyCurrentTime", clock_epoch());
    ad_set_int(ad, "HostsTotal", (int64_t)counts.slots);
    ad_set_int(ad, "UpdatesTotal", (int64_t)counts.updates);
    presence_describe(htcondor, ad);
    collection_publish(htcondor->collection, ad);
}
