#include "cli/jobs/queue_query.h"

#include "pool/attr_names.h"
#include "pool/job_id.h"

const struct option_spec *const queue_query_options[] = { listing_options, connect_options, NULL };

void queue_query_init(struct queue_query *query)
{
    *query = (struct queue_query){ .connection.store = ad_store_create() };
    query->listing = listing_create(query->connection.store, NULL);
    listing_of_jobs(query->listing);
}

void queue_query_free(struct queue_query *query)
{
    ad_release(query->reply);
    buf_free(&query->wanted);
    listing_destroy(query->listing);
    connection_close(&query->connection);
}

bool operand_is_job(const struct options *options)
{
    const char *operand = options->value;
    struct job_id id;

    if (job_id_parse(operand, &id))
        return true;
    if (operand[strspn(operand, "0123456789.")] == '\0')
        options_fail(options, "\"%s\" is not CLUSTER or CLUSTER.PROC", operand);
    return false;
}

static void add_operand(struct queue_query *query, const struct options *options)
{
    struct job_id id;

    if (query->operand_count++ > 0)
        buf_puts(&query->wanted, " || ");
    if (!operand_is_job(options)) {
        constraint_add_equals(&query->wanted, strchr(options->value, '@') ? ATTR_USER : ATTR_OWNER,
                              options->value);
        return;
    }
    job_id_parse(options->value, &id);
    query->last_job = options->value;
    buf_printf(&query->wanted, "ClusterId == %d", id.cluster);
    if (id.proc != ALL_PROCS)
        buf_printf(&query->wanted, " && ProcId == %d", id.proc);
}

void queue_query_option(struct queue_query *query, int id, struct options *options)
{
    if (id == OPTION_OPERAND)
        add_operand(query, options);
    else if (!connection_option(&query->connection, id, options))
        listing_option(query->listing, id, options);
}

struct receiving {
    struct queue_query *query;
    ad_receiver *receive;
    void *context;
};

static int take_answer(void *context, const struct message *answer, struct allot_err *err)
{
    struct receiving *receiving = context;
    struct queue_query *query = receiving->query;

    if (answer->kind == MESSAGE_REPLY)
        query->reply = ad_keep(answer->fields);
    return body_read_ads(query->connection.store, answer->body, receiving->receive,
                         receiving->context, err);
}

int queue_query_run(struct queue_query *query, const char *verb, struct ad_builder *fields,
                    const char *view_reads, ad_receiver *receive, void *context,
                    struct allot_err *err)
{
    struct receiving receiving = { query, receive, context };
    const char *projection = listing_projection(query->listing, view_reads);
    const char *constraint;

    if (query->operand_count == 1 && query->last_job != NULL)
        ad_set_string(fields, ATTR_JOB, query->last_job);
    else if (query->operand_count > 0)
        listing_require(query->listing, buf_text(&query->wanted));
    constraint = listing_constraint(query->listing);
    if (constraint != NULL &&
        ad_set_text(fields, ATTR_CONSTRAINT, span_of(constraint), SYNTAX_OLD, err) < 0) {
        ad_abandon(fields);
        return err_prefix(err, "the constraint");
    }
    if (projection != NULL)
        ad_set_string(fields, ATTR_PROJECTION, projection);
    ad_set_int(fields, ATTR_LIMIT, listing_limit(query->listing));
    return client_call(query->connection.client, verb, (struct payload){ .fields = fields },
                       take_answer, &receiving, err);
}
