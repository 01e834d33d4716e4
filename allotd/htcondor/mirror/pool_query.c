#include "allotd/htcondor/mirror/pool_query.h"

#include "allotd/htcondor/common/family.h"
#include "pool/ad_type_names.h"

struct running_query {
    struct ad_store *store;
    int command;
    const struct ad *request; /* NULL if there is no payload */
    const struct ad *latest;  /* the next ad probably looks like it */
    const struct pool_query_handlers *handlers;
    void *context;
};

/* Borrowed until the next. NULL if it is passed over. */
static const struct ad *get_ad(struct running_query *query, struct wire *wire)
{
    struct ad_builder *builder = ad_begin_like(query->store, query->latest);
    struct allot_err err;
    int rc = wire_get_attributes(wire, builder, &err);

    if (rc > 0)
        log_refusal("an ad of the pool has attributes that count as error: %s", err.text);
    if (rc < 0) {
        ad_abandon(builder);
        if (!wire_is_faulty(wire))
            log_refusal("passing over an ad of the pool: %s", err.text);
        return NULL;
    }
    ad_release(query->latest);
    query->latest = ad_finish(builder);
    return query->latest;
}

static int hear_collector(struct running_query *query, struct wire *wire, struct allot_err *err)
{
    while (wire_get_int(wire) != 0) {
        const struct ad *ad = get_ad(query, wire);

        if (wire_is_faulty(wire))
            break;
        if (ad != NULL)
            query->handlers->found(query->context, ad);
        wire_checkpoint(wire);
    }
    if (!wire_is_faulty(wire))
        return 1;
    return wire_is_last_part(wire) ? err_set(err, "its answer is cut short") : 0;
}

/* Each job is a message. The last one is a summary, whose Owner is a number. */
static int hear_schedd(struct running_query *query, struct wire *wire, struct allot_err *err)
{
    const struct ad *ad = get_ad(query, wire);

    if (ad == NULL)
        return 0;
    if (ad_int(ad, ATTR_OWNER, -1) != 0) {
        query->handlers->found(query->context, ad);
        return 0;
    }
    if (ad_int(ad, ATTR_ERROR_CODE, 0) != 0)
        return err_set(err, "%s", ad_text(ad, ATTR_ERROR_STRING));
    return 1;
}

static int hear_negotiator(struct running_query *query, struct wire *wire, struct allot_err *err)
{
    advec accounts = { 0 };
    int rc = wire_get_numbered(wire, query->store, &accounts, err);

    vec_foreach (account, &accounts)
        query->handlers->found(query->context, *account);
    advec_free(&accounts);
    return rc < 0 ? -1 : 1;
}

static int hear(void *context, struct wire *wire, struct allot_err *err)
{
    struct running_query *query = context;

    if (query->command == GET_PRIORITY)
        return hear_negotiator(query, wire, err);
    if (query->command == QUERY_JOB_ADS)
        return hear_schedd(query, wire, err);
    return hear_collector(query, wire, err);
}

static void send_request(void *context, struct wire *wire)
{
    const struct running_query *query = context;

    if (query->request == NULL)
        return;
    if (query->command != QUERY_JOB_ADS)
        wire_receive_in_parts(wire);
    wire_put_ad(wire, query->request, NULL);
    wire_end_message(wire);
}

static void on_done(void *context, const char *failure)
{
    struct running_query query = *(struct running_query *)context;

    free(context);
    ad_release(query.request);
    ad_release(query.latest);
    query.handlers->done(query.context, failure);
}

static const struct ad *make_request(struct ad_store *store, const struct pool_query *query)
{
    struct ad_builder *request = ad_begin(store);
    const char *requirements = query->requirements != NULL ? query->requirements : "true";

    ad_set_string(request, ATTR_MY_TYPE, ADTYPE_QUERY);
    ad_set_string(request, ATTR_TARGET_TYPE, query->type);
    ad_set_text(request, ATTR_REQUIREMENTS, span_of(requirements), SYNTAX_OLD, NULL);
    if (query->projection != NULL)
        ad_set_text(request, ATTR_PROJECTION, span_of(query->projection), SYNTAX_OLD, NULL);
    if (query->wants_secrets)
        ad_set_bool(request, ATTR_SEND_PRIVATE_ATTRIBUTES, true);
    ad_set_bool(request, ATTR_SEND_SERVER_TIME, false);
    return ad_finish(request);
}

void pool_query_start(struct htcondor *htcondor, struct rpc_set *set, const struct sinful *to,
                      const struct pool_query *query, const struct pool_query_handlers *handlers,
                      void *context)
{
    static const struct rpc_handlers on_wire = { send_request, hear, on_done };
    struct running_query running = {
        .store = htcondor->store,
        .command = query->command,
        .request = query->type != NULL ? make_request(htcondor->store, query) : NULL,
        .handlers = handlers,
        .context = context,
    };
    struct outgoing_command outgoing = {
        .command = query->command,
        .capability = family_session_for(htcondor, to),
        .only_reads = !query->wants_secrets,
        .is_brief = true,
    };

    rpc_start(set, to, outgoing, &on_wire, xmemdup(&running, sizeof(running)));
}
