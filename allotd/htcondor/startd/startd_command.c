#include "allotd/htcondor/startd/startd_command.h"

#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

/* With it we need no credentials that the startd accepts. Each of its ads may carry it. */
static const char *find_capability(const struct collector *collector, const struct ad *slot)
{
    const struct stored_ad *stored =
        collector_find(collector, ADTYPE_SLOT, ad_text(slot, ATTR_NAME));

    if (stored == NULL ||
        *ad_text(stored->secrets, ATTR_CONDOR_PRIV_REMOTE_ADMIN_CAPABILITY) == '\0')
        stored = collector_find(collector, ADTYPE_STARTD, ad_text(slot, ATTR_MACHINE));
    return stored != NULL ? ad_text(stored->secrets, ATTR_CONDOR_PRIV_REMOTE_ADMIN_CAPABILITY)
                          : NULL;
}

int startd_command(const struct htcondor *htcondor, struct rpc_set *rpcs, const struct ad *slot,
                   int command, const struct rpc_handlers *handlers, void *context,
                   struct allot_err *err)
{
    struct outgoing_command outgoing = { command,
                                         .capability = find_capability(htcondor->collector, slot) };
    struct sinful to;

    if (!htcondor->is_serving)
        return err_set(err, "it is HTCondor's, and HTCONDOR_PROTOCOL is false");
    if (sinful_parse(ad_text(slot, ATTR_MY_ADDRESS), &to, err) < 0)
        return -1;
    rpc_start(rpcs, &to, outgoing, handlers, context);
    return 0;
}
