#include "allotd/htcondor/queries.h"

#include "allotd/htcondor/updates.h"
#include "base/clock.h"
#include "collector/projection.h"
#include "collector/query.h"
#include "pool/attr_names.h"

enum {
    TYPES_MAX = 64 /* in one query */
};

struct answer {
    const struct ad *request;
    strvec types;
    size_t next_type;
    bool is_per_type;    /* MachineProjection and the like count */
    bool wants_one_type; /* the later types are tried only while nothing has been found */
    bool shows_secrets;
    size_t sent;

    /* For the type that is being sent. */
    struct query *query;
    struct projection *projection;
    bool is_of_claims;
};

/* Whether it is one of the private attributes that go in a slot's second ad. */
static bool attr_is_claim(const struct ad_name *name)
{
    return strcasestr(name->spelling, ATTR_CLAIM_ID) != NULL;
}

static void add_secrets(struct ad_builder *builder, const struct ad *secrets, bool claims)
{
    struct ad_cursor cursor = { .ad = secrets };
    struct ad_attr attr;

    while (secrets != NULL && ad_next(&cursor, &attr)) {
        if (attr_is_claim(attr.name) == claims)
            ad_set_attr(builder, attr.name->spelling, &attr);
    }
}

const struct ad *stored_with_secrets(const struct stored_ad *stored)
{
    struct ad_builder *builder;

    if (stored->secrets == NULL)
        return ad_keep(stored->ad);
    builder = ad_begin_child(stored->ad);
    add_secrets(builder, stored->secrets, false);
    return ad_finish(builder);
}

const struct ad *stored_claims(const struct stored_ad *stored)
{
    struct ad_builder *builder = ad_begin(ad_store_of(stored->ad));

    ad_set_string(builder, ATTR_MY_TYPE, PRIVATE_SLOT_TYPE);
    ad_set_string(builder, ATTR_NAME, ad_text(stored->ad, ATTR_NAME));
    ad_set_string(builder, ATTR_MY_ADDRESS, ad_text(stored->ad, ATTR_MY_ADDRESS));
    if (ad_has(stored->ad, ATTR_NUM_DYNAMIC_SLOTS))
        ad_set_int(builder, ATTR_NUM_DYNAMIC_SLOTS, ad_int(stored->ad, ATTR_NUM_DYNAMIC_SLOTS, 0));
    add_secrets(builder, stored->secrets, true);
    return ad_finish(builder);
}

static void end_type(struct answer *answer)
{
    query_end(answer->query);
    projection_destroy(answer->projection);
    answer->query = NULL;
    answer->projection = NULL;
}

void answer_destroy(struct answer *answer)
{
    if (answer == NULL)
        return;
    end_type(answer);
    strvec_free(&answer->types);
    ad_release(answer->request);
    free(answer);
}

/* The name of the attribute that gives this term of the query. The caller frees it. */
static char *term_name(const struct answer *answer, const char *type, const char *term)
{
    char *name = xasprintf("%s%s", type, term);

    if (!answer->is_per_type || !ad_has(answer->request, name))
        memmove(name, term, strlen(term) + 1);
    return name;
}

/* The caller releases it. NULL if every ad is wanted. */
static const struct expr *constraint_of(const struct ad *request, const char *name)
{
    struct ad_attr attr;

    if (!ad_find(request, ad_key(name), &attr) ||
        (attr.is_constant && value_is_true(attr.constant)))
        return NULL;
    if (attr.expr != NULL)
        return expr_keep(attr.expr);
    return expr_parse(ad_store_of(request), span_of("false"), SYNTAX_OLD, NULL);
}

static void begin_type(struct answer *answer, struct collector *collector, const char *type)
{
    char *requirements = term_name(answer, type, "Requirements");
    char *projection = term_name(answer, type, "Projection");
    char *limit_name = term_name(answer, type, ATTR_LIMIT_RESULTS);
    int64_t limit = ad_int(answer->request, limit_name, 0);
    struct query_terms terms = {
        .type = strcasecmp(type, ANY_TYPE) == 0 ? NULL : type,
        .constraint = constraint_of(answer->request, requirements),
        .limit = limit > 0 ? (size_t)limit : 0,
        .now = clock_epoch(),
    };

    answer->is_of_claims = strcasecmp(type, PRIVATE_SLOT_TYPE) == 0;
    if (answer->is_of_claims || strcasecmp(type, "Slot") == 0)
        terms.type = "Machine";
    answer->query = query_begin(collector, &terms);
    answer->projection = projection_create(ad_string(answer->request, projection));
    expr_release(terms.constraint);
    free(requirements);
    free(projection);
    free(limit_name);
}

static void put_found(struct answer *answer, const struct stored_ad *found, struct wire *wire)
{
    const struct ad *ad = answer->is_of_claims    ? stored_claims(found)
                          : answer->shows_secrets ? stored_with_secrets(found)
                                                  : ad_keep(found->ad);

    wire_put_int(wire, 1);
    wire_put_ad(wire, ad, projection_select(answer->projection, ad));
    wire_spill(wire);
    ad_release(ad);
    answer->sent++;
}

enum visit_next answer_continue(struct visit *visit, struct wire *wire)
{
    struct answer *answer = visit->answer;
    const struct stored_ad *found;
    enum query_step step = QUERY_FOUND;

    while (step != QUERY_PAUSED && !cedar_is_congested(visit->connection)) {
        if (answer->query == NULL) {
            if (answer->next_type == answer->types.count ||
                (answer->wants_one_type && answer->sent > 0)) {
                wire_send_int(wire, 0);
                return VISIT_ENDS;
            }
            begin_type(answer, visit->htcondor->collector,
                       answer->types.items[answer->next_type++]);
        }
        step = query_next(answer->query, &found);
        if (step == QUERY_FOUND)
            put_found(answer, found, wire);
        else if (step == QUERY_DONE)
            end_type(answer);
    }
    return VISIT_IS_ANSWERING;
}

static const char *types_asked(const struct command *command, struct answer *answer)
{
    const char *target = ad_text(answer->request, ATTR_TARGET_TYPE);

    if (command->type == NULL)
        return target[0] != '\0' ? target : ANY_TYPE;
    if (command->rule.number != QUERY_STARTD_ADS)
        return command->type;
    if (strcasecmp(target, STARTD_TYPE) == 0)
        return STARTD_TYPE;
    /* A startd is looked up by its own ad, but older ones have only those of their slots. */
    answer->wants_one_type = ad_has(answer->request, ATTR_LOCATION_QUERY);
    return answer->wants_one_type ? STARTD_TYPE " Machine" : command->type;
}

enum visit_next handle_query(const struct order *order, struct allot_err *err)
{
    const struct ad *request = wire_get_ad(order->wire, order->htcondor->store, err);
    const struct peer *peer = &order->visit->peer;
    int number = order->command->rule.number;
    struct answer *answer;

    if (request == NULL)
        return VISIT_FAILED;
    server_counters(order->htcondor->server)->queries++;
    answer = order->visit->answer = xcalloc(1, sizeof(*answer));
    answer->request = request;
    answer->types = text_split(types_asked(order->command, answer), LIST_SEPARATORS);
    answer->is_per_type = number == QUERY_MULTIPLE_ADS || number == QUERY_MULTIPLE_PVT_ADS;
    answer->shows_secrets =
        ad_bool(request, ATTR_SEND_PRIVATE_ATTRIBUTES, number == QUERY_MULTIPLE_PVT_ADS) &&
        (peer_may(peer, PERMIT_NEGOTIATOR) || peer_may(peer, PERMIT_ADMINISTRATOR));
    if (answer->types.count > TYPES_MAX)
        return err_set(err, "its query names more than %d types", TYPES_MAX);
    vec_foreach (type, &answer->types) {
        if (strcasecmp(*type, PRIVATE_SLOT_TYPE) == 0 && !peer_may(peer, PERMIT_NEGOTIATOR))
            return err_set(err, "private ads are denied to it, since it lacks NEGOTIATOR");
    }
    return VISIT_IS_ANSWERING;
}
