#include "allotd/htcondor/collector/ad_queries.h"

#include "allotd/htcondor/collector/ad_commands.h"
#include "allotd/services/accountant_service.h"
#include "base/clock.h"
#include "collector/projection.h"
#include "collector/query.h"
#include "config/daemon_role.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

enum {
    TYPES_MAX = 64 /* in one query */
};

struct query_answer {
    struct collector *collector;
    struct evaluator *evaluator;
    const struct ad *request;
    strvec types;
    size_t next_type;
    bool is_per_type;    /* MachineProjection and the like count */
    bool wants_one_type; /* the later types are tried only while nothing has been found */
    bool shows_secrets;
    const struct server *accounts_of; /* if it waits until all of its accounts are published */
    size_t sent;

    /* For the type that is being sent. */
    struct query *query;
    struct projection *projection;
    char *projection_term; /* if that is an expression, to be evaluated for each ad; else NULL */
    struct buf projection_names; /* what it last came to, unless that was everything */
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

    ad_set_string(builder, ATTR_MY_TYPE, ADTYPE_SLOT_PRIVATE);
    ad_set_string(builder, ATTR_NAME, ad_text(stored->ad, ATTR_NAME));
    ad_set_string(builder, ATTR_MY_ADDRESS, ad_text(stored->ad, ATTR_MY_ADDRESS));
    if (ad_has(stored->ad, ATTR_NUM_DYNAMIC_SLOTS))
        ad_set_int(builder, ATTR_NUM_DYNAMIC_SLOTS, ad_int(stored->ad, ATTR_NUM_DYNAMIC_SLOTS, 0));
    if (ad_has(stored->ad, ATTR_UPDATE_SEQUENCE_NUMBER))
        ad_set_int(builder, ATTR_UPDATE_SEQUENCE_NUMBER,
                   ad_int(stored->ad, ATTR_UPDATE_SEQUENCE_NUMBER, 0));
    add_secrets(builder, stored->secrets, true);
    return ad_finish(builder);
}

static void end_type(struct query_answer *answer)
{
    query_end(answer->query);
    projection_destroy(answer->projection);
    free(answer->projection_term);
    buf_free(&answer->projection_names);
    answer->projection_term = NULL;
    answer->query = NULL;
    answer->projection = NULL;
}

static void answer_destroy(void *state)
{
    struct query_answer *answer = state;

    end_type(answer);
    strvec_free(&answer->types);
    ad_release(answer->request);
    free(answer);
}

/* The name of the attribute that gives this term of the query. The caller frees it. */
static char *term_name(const struct query_answer *answer, const char *type, const char *term)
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

static void begin_type(struct query_answer *answer, const char *type)
{
    char *requirements = term_name(answer, type, ATTR_REQUIREMENTS);
    char *projection = term_name(answer, type, ATTR_PROJECTION);
    char *limit_name = term_name(answer, type, ATTR_LIMIT_RESULTS);
    int64_t limit = ad_int(answer->request, limit_name, 0);
    struct query_terms terms = {
        .type = strcasecmp(type, ADTYPE_ANY) == 0 ? NULL : type,
        .constraint = constraint_of(answer->request, requirements),
        .limit = limit > 0 ? (size_t)limit : 0,
        .now = clock_epoch(),
    };

    answer->is_of_claims = strcasecmp(type, ADTYPE_SLOT_PRIVATE) == 0;
    if (answer->is_of_claims || strcasecmp(type, "Slot") == 0)
        terms.type = ADTYPE_SLOT;
    answer->query = query_begin(answer->collector, &terms);
    answer->projection = projection_create(ad_string(answer->request, projection));
    /* It costs an evaluation for each ad, and only negotiators have a use for it. */
    if (answer->shows_secrets && ad_has(answer->request, projection) &&
        ad_string(answer->request, projection) == NULL)
        answer->projection_term = xstrdup(projection);
    expr_release(terms.constraint);
    free(requirements);
    free(projection);
    free(limit_name);
}

static const struct ad_selection *selection_for(struct query_answer *answer, const struct ad *ad)
{
    if (answer->projection_term != NULL) {
        struct value names =
            eval_attr(answer->evaluator, answer->projection_term, answer->request, ad);

        if (names.type != VALUE_STRING || names.len == 0)
            return NULL;
        if (strcmp(names.string, buf_text(&answer->projection_names)) != 0) {
            buf_truncate(&answer->projection_names, 0);
            buf_puts(&answer->projection_names, names.string);
            projection_destroy(answer->projection);
            answer->projection = projection_create(names.string);
        }
    }
    return projection_select(answer->projection, ad);
}

static void put_found(struct query_answer *answer, const struct stored_ad *found, struct wire *wire)
{
    const struct ad *ad = answer->is_of_claims    ? stored_claims(found)
                          : answer->shows_secrets ? stored_with_secrets(found)
                                                  : ad_keep(found->ad);

    query_will_project(answer->query, answer->projection);
    wire_put_int(wire, 1);
    wire_put_ad(wire, ad, selection_for(answer, ad));
    wire_spill(wire);
    ad_release(ad);
    answer->sent++;
}

static bool awaits_accounts(struct query_answer *answer)
{
    const struct accountant *accountant =
        answer->accounts_of != NULL ? server_service(answer->accounts_of, &accountant_service)
                                    : NULL;

    if (accountant == NULL || accounting_ads_publish_more(accountant_ads(accountant)))
        answer->accounts_of = NULL;
    return answer->accounts_of != NULL;
}

static enum command_result send_more(void *state, struct cedar_connection *connection)
{
    struct query_answer *answer = state;
    struct wire *wire = cedar_wire(connection);
    const struct stored_ad *found;
    enum query_step step = QUERY_FOUND;

    if (awaits_accounts(answer))
        return COMMAND_STREAMING;
    while (step != QUERY_PAUSED && !cedar_is_congested(connection)) {
        if (answer->query == NULL) {
            if (answer->next_type == answer->types.count ||
                (answer->wants_one_type && answer->sent > 0)) {
                wire_send_int(wire, 0);
                return COMMAND_CLOSE;
            }
            begin_type(answer, answer->types.items[answer->next_type++]);
        }
        step = query_next(answer->query, &found);
        if (step == QUERY_FOUND)
            put_found(answer, found, wire);
        else if (step == QUERY_DONE)
            end_type(answer);
        if (step == QUERY_DONE && answer->next_type < answer->types.count)
            break; /* as each type may take long to begin */
    }
    return COMMAND_STREAMING;
}

static const char *types_asked(const struct command_entry *command, struct query_answer *answer)
{
    const char *target = ad_text(answer->request, ATTR_TARGET_TYPE);

    if (command->type == NULL)
        return target[0] != '\0' ? target : ADTYPE_ANY;
    if (command->rule.number != QUERY_STARTD_ADS)
        return command->type;
    if (strcasecmp(target, ADTYPE_STARTD) == 0)
        return ADTYPE_STARTD;
    /* A startd is looked up by its own ad, but older ones have only those of their slots. */
    answer->wants_one_type = ad_has(answer->request, ATTR_LOCATION_QUERY);
    return answer->wants_one_type ? ADTYPE_STARTD " " ADTYPE_SLOT : command->type;
}

static enum command_result handle_query(const struct incoming_command *in, struct allot_err *err)
{
    const struct ad *request = wire_get_ad(in->wire, in->htcondor->store, err);
    const struct peer *peer = in->peer;
    int number = in->entry->rule.number;
    struct query_answer *answer;

    if (request == NULL)
        return COMMAND_FAILED;
    server_counters(in->htcondor->server)->queries++;
    answer = xcalloc(1, sizeof(*answer));
    *in->stream = (struct reply_stream){ send_more, answer_destroy, .state = answer };
    answer->collector = in->htcondor->collector;
    answer->evaluator = in->htcondor->evaluator;
    answer->request = request;
    answer->types = text_split(types_asked(in->entry, answer), LIST_SEPARATORS);
    answer->is_per_type = number == QUERY_MULTIPLE_ADS || number == QUERY_MULTIPLE_PVT_ADS;
    answer->shows_secrets =
        ad_bool(request, ATTR_SEND_PRIVATE_ATTRIBUTES, number == QUERY_MULTIPLE_PVT_ADS) &&
        (peer_may(peer, PERMIT_NEGOTIATOR) || peer_may(peer, PERMIT_ADMINISTRATOR));
    if (answer->types.count > TYPES_MAX)
        return err_set(err, "its query names more than %d types", TYPES_MAX);
    vec_foreach (type, &answer->types) {
        if (strcasecmp(*type, ADTYPE_SLOT_PRIVATE) == 0 && !peer_may(peer, PERMIT_NEGOTIATOR))
            return err_set(err, "private ads are denied to it, since it lacks NEGOTIATOR");
        if (collection_refusal(in->htcondor->collection, *type) != NULL)
            return COMMAND_CLOSE;
    }
    /* condor_userprio asks a negotiator so, and expects every account. */
    if (number == QUERY_ACCOUNTING_ADS &&
        daemon_role_of(server_config(in->htcondor->server)) != DAEMON_ROLE_NONE) {
        answer->accounts_of = in->htcondor->server;
        accounting_ads_publish_all(
            accountant_ads(server_service(answer->accounts_of, &accountant_service)));
    }
    return COMMAND_STREAMING;
}

void ad_queries_register(command_table *table)
{
    static const struct command_entry others[] = {
        { RULE(QUERY_STARTD_PVT_ADS, NEGOTIATOR), handle_query, .type = ADTYPE_SLOT_PRIVATE },
        { RULE(QUERY_MULTIPLE_PVT_ADS, NEGOTIATOR), handle_query, .type = NULL },
        { RULE(QUERY_MULTIPLE_ADS, READ), handle_query, .type = NULL },
        { RULE(QUERY_ANY_ADS, READ), handle_query, .type = ADTYPE_ANY },
        { RULE(QUERY_HAD_ADS, READ), handle_query, .type = ADTYPE_HAD },
    };

    ad_commands_add(table, AD_QUERY, handle_query);
    command_table_add(table, others, ARRAY_SIZE(others));
}
