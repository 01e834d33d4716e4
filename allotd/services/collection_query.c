/* collection_query.c - answers a query a part at a time, as fast as it is read. */
#include <strings.h>

#include "allotd/services/collection_calls.h"
#include "base/clock.h"
#include "collector/projection.h"
#include "collector/query.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

struct query_reply {
    struct query *query;
    struct projection *projection;
};

static int next_part(void *state, struct buf *body, struct ad_builder **fields,
                     struct allot_err *err)
{
    struct query_reply *reply = state;
    enum query_step step = QUERY_FOUND;
    const struct stored_ad *found;

    (void)fields;
    (void)err;
    while (body->len < MESSAGE_PART_BYTES &&
           (step = query_next(reply->query, &found)) == QUERY_FOUND) {
        query_will_project(reply->query, reply->projection);
        body_add_ad(body, found->ad, projection_select(reply->projection, found->ad));
    }
    return step != QUERY_DONE;
}

static void finish(void *state)
{
    struct query_reply *reply = state;

    query_end(reply->query);
    projection_destroy(reply->projection);
    free(reply);
}

static const struct stream reply_stream = { next_part, finish };

/* The caller releases it. NULL if there is none. */
static const struct expr *constraint_of(const struct ad *fields)
{
    const struct expr *constraint;
    struct buf text = { 0 };
    struct ad_attr attr;

    if (!ad_find(fields, ad_key(ATTR_CONSTRAINT), &attr))
        return NULL;
    if (attr.expr != NULL)
        return expr_keep(attr.expr);
    ad_attr_print_exact(&text, &attr);
    constraint = expr_parse(ad_store_of(fields), body_of(&text), SYNTAX_NEW, NULL);
    buf_free(&text);
    return constraint;
}

void collection_handle_query(void *collection, struct call *call)
{
    const struct ad *fields = call_fields(call);
    const char *type = ad_string(fields, ATTR_TYPE);
    int64_t limit = ad_int(fields, ATTR_LIMIT, 0);
    const char *refusal = collection_refusal(collection, type);
    struct query_terms terms = {
        .type = type != NULL && strcasecmp(type, ADTYPE_ANY) != 0 ? type : NULL,
        .limit = limit > 0 ? (size_t)limit : 0,
        .now = clock_epoch(),
    };
    struct query_reply *reply;

    if (refusal != NULL) {
        call_redirect(call, refusal);
        return;
    }
    server_counters(collection_server(collection))->queries++;
    terms.constraint = constraint_of(fields);
    reply = xmalloc(sizeof(*reply));
    reply->query = query_begin(collection_collector(collection), &terms);
    reply->projection = projection_create(ad_string(fields, ATTR_PROJECTION));
    expr_release(terms.constraint);
    call_stream(call, &reply_stream, reply);
}
