#include "allotd/htcondor/presence.h"

#include <bsd/string.h>
#include <stdio.h>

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

/* Leaves the best of each protocol. */
static void keep_best(addressvec *addresses, const struct config *config)
{
    size_t other = 1;

    addresses_rank(addresses, ip_protocols_read(config, KNOB_ADVERTISE_IPV4_FIRST));
    while (other < addresses->count &&
           address_is_ipv6(&addresses->items[other]) == address_is_ipv6(&addresses->items[0]))
        other++;
    if (other < addresses->count)
        addresses->items[1] = addresses->items[other];
    if (addresses->count > 0)
        addresses->count = other < addresses->count ? 2 : 1;
}

static int find_public_address(const struct config *config, uint16_t port, struct sinful *own,
                               struct allot_err *err)
{
    const char *host = config_string(config, KNOB_TCP_FORWARDING_HOST);
    addressvec addresses;
    int rc = 0;

    if (host != NULL) {
        address_set(&own->address, host, port);
        if (sinful_resolve(own, err) < 0)
            return -1;
    }
    addresses = host != NULL ? sinful_addresses(own)
                             : interfaces_named(config, KNOB_NETWORK_INTERFACE, port);
    keep_best(&addresses, config);
    if (addresses.count > 0)
        sinful_set_addresses(own, &addresses);
    else
        rc = err_set(err, "there is none that ENABLE_IPV4 and ENABLE_IPV6 allow");
    vec_free(&addresses);
    return rc;
}

static int find_private_address(const struct config *config, uint16_t port, struct sinful *own,
                                struct allot_err *err)
{
    addressvec addresses = interfaces_named(config, KNOB_PRIVATE_NETWORK_INTERFACE, port);
    int rc = 0;

    keep_best(&addresses, config);
    if (addresses.count > 0 && strcmp(addresses.items[0].host, own->address.host) != 0) {
        snprintf(own->private_address, sizeof(own->private_address), "<%s>",
                 addresses.items[0].text);
        strlcpy(own->private_network, knob_text(config, KNOB_PRIVATE_NETWORK_NAME),
                sizeof(own->private_network));
    } else if (addresses.count == 0 && config_is_set(config, KNOB_PRIVATE_NETWORK_INTERFACE)) {
        rc = config_fail(config, KNOB_PRIVATE_NETWORK_INTERFACE, err,
                         "it names no address of this machine");
    }
    vec_free(&addresses);
    return rc;
}

char *presence_address(const struct config *config, uint16_t port, struct allot_err *err)
{
    struct sinful own = { 0 };

    if (find_public_address(config, port, &own, err) < 0) {
        err_prefix(err, "cannot tell our own address; set TCP_FORWARDING_HOST");
        return NULL;
    }
    if (find_private_address(config, port, &own, err) < 0)
        return NULL;
    return sinful_format(&own, knob_text(config, KNOB_FULL_HOSTNAME));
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
