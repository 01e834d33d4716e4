/*
 * negotiate.c - NEGOTIATE. A connection carries rounds, one after another and each for one
 * submitter. We never mix listing and matching in a round, since the cycle runs between them.
 */
#include "allotd/htcondor/schedd/negotiate.h"

#include "base/clock.h"

enum {
    LIST_LENGTH = 500,
    /* For one submitter. The schedd lists the most urgent first. */
    WISHES_MAX = 50000,
};

void wishvec_free(wishvec *wishes)
{
    vec_foreach (wish, wishes)
        ad_release(wish->job);
    vec_free(wishes);
}

void submitter_empty_outbox(struct submitter *submitter)
{
    vec_foreach (notice, &submitter->outbox) {
        ad_release(notice->job);
        ad_release(notice->slot);
        free(notice->text);
    }
    vec_free(&submitter->outbox);
}

static void begin_round(struct schedd *schedd, const struct submitter *submitter, struct wire *wire)
{
    struct ad_builder *opening = ad_begin(schedd->htcondor->store);

    /* The first round's command was in the handshake. */
    if (schedd->has_had_round)
        wire_put_int(wire, NEGOTIATE);
    schedd->has_had_round = true;
    ad_set_string(opening, "Owner", ad_text(submitter->ad, "Name"));
    ad_set_string(opening, "SubmitterTag", ad_text(submitter->ad, "SubmitterTag"));
    ad_set_string(opening, "AutoClusterAttrs", buf_text(schedd->attributes));
    ad_set_string(opening, "NegotiatorName", "allotd");
    wire_send_ad(wire, opening);
}

static void send_outbox(struct schedd *schedd, struct submitter *submitter, struct wire *wire)
{
    begin_round(schedd, submitter, wire);
    vec_foreach (notice, &submitter->outbox) {
        wire_put_int(wire, notice->slot != NULL ? PERMISSION_AND_AD : REJECTED_WITH_REASON);
        wire_put_string(wire, notice->text);
        if (notice->slot != NULL)
            wire_put_ad(wire, notice->slot, NULL);
        wire_end_message(wire);
    }
    wire_send_int(wire, END_NEGOTIATE);
    submitter_empty_outbox(submitter);
}

static void send_outboxes(struct schedd *schedd, struct wire *wire)
{
    map_foreach (entry, &schedd->submitters) {
        struct submitter *submitter = entry->value;

        if (submitter->outbox.count > 0)
            send_outbox(schedd, submitter, wire);
    }
    schedd->has_mail = false;
    schedd->delivered_at = clock_steady();
}

static void ask_for_list(struct schedd *schedd, struct wire *wire)
{
    wire_put_int(wire, SEND_RESOURCE_REQUEST_LIST);
    wire_send_int(wire, LIST_LENGTH);
    schedd->heard_in_list = 0;
    cedar_set_deadline(schedd->connection, schedd->htcondor->options.timeout_s);
}

static void ask_next_submitter(struct schedd *schedd, struct wire *wire)
{
    map_foreach (entry, &schedd->submitters) {
        struct submitter *submitter = entry->value;

        if (!submitter->is_asked && submitter_has_idle_jobs(submitter)) {
            submitter->is_asked = true;
            schedd->speaking = submitter;
            begin_round(schedd, submitter, wire);
            ask_for_list(schedd, wire);
            return;
        }
    }
    schedd->speaking = NULL;
    schedd->is_fetching = false;
    cedar_set_deadline(schedd->connection, 0);
    schedd->outcomes->fetched(schedd);
}

/* Matches go first, so that the schedd no longer lists their jobs. */
static void carry_on(struct schedd *schedd, struct wire *wire)
{
    cedar_set_deadline(schedd->connection, 0);
    if (schedd->has_mail)
        send_outboxes(schedd, wire);
    if (schedd->is_fetching)
        ask_next_submitter(schedd, wire);
}

static int add_wish(struct schedd *schedd, struct wire *wire, struct allot_err *err)
{
    wishvec *listed = &schedd->speaking->listed;
    struct ad_builder *builder = ad_begin(schedd->htcondor->store);
    const struct ad *job;
    int rc;

    /* The cycle sorts jobs by this. Unless the schedd sends it, it keeps the schedd's order. */
    ad_set_int(builder, "JobPrio", -(int64_t)listed->count);
    rc = wire_get_attributes(wire, builder, err);
    job = ad_finish(builder);
    if (rc < 0) {
        ad_release(job);
        return -1;
    }
    if (rc > 0)
        log_refusal("job %d.%d of %s has attributes that count as error: %s",
                    job_id_in(job).cluster, job_id_in(job).proc, schedd->name, err->text);
    vec_push(listed, (struct wish){
                         .job = job,
                         .first = job_id_in(job),
                         .count = ad_int(job, "_condor_RESOURCE_COUNT", 1),
                     });
    return 0;
}

static void on_heard(void *context, struct wire *wire)
{
    struct schedd *schedd = context;
    int64_t word = wire_get_int(wire);
    struct allot_err err;

    if (schedd->speaking == NULL || (word != JOB_INFO && word != NO_MORE_JOBS)) {
        cedar_finish(schedd->connection, "it spoke out of turn");
        return;
    }
    if (word == JOB_INFO) {
        if (add_wish(schedd, wire, &err) < 0)
            log_refusal("passing over a request of the schedd %s: %s", schedd->name, err.text);
        if (++schedd->heard_in_list < LIST_LENGTH)
            return;
        if (schedd->speaking->listed.count < WISHES_MAX &&
            clock_steady() < schedd->asked_at + schedd->htcondor->options.timeout_s) {
            ask_for_list(schedd, wire);
            return;
        }
    }
    /* An empty list ends the round by itself. */
    if (schedd->heard_in_list > 0)
        wire_send_int(wire, END_NEGOTIATE);
    ask_next_submitter(schedd, wire);
}

static void on_opened(void *context, struct wire *wire)
{
    struct schedd *schedd = context;

    schedd->is_open = true;
    carry_on(schedd, wire);
}

static void forget_connection(struct schedd *schedd)
{
    schedd->connection = NULL;
    schedd->speaking = NULL;
    schedd->is_open = schedd->has_had_round = schedd->is_fetching = false;
}

static void on_closed(void *context, const char *failure)
{
    struct schedd *schedd = context;

    if (failure == NULL && schedd->is_fetching)
        failure = "it hung up";
    forget_connection(schedd);
    if (failure != NULL)
        schedd->outcomes->failed(schedd, failure);
}

static void connect_and_carry_on(struct schedd *schedd)
{
    static const struct cedar_handlers handlers = {
        .opened = on_opened,
        .heard = on_heard,
        .closed = on_closed,
    };
    struct outgoing_command outgoing = { NEGOTIATE,
                                         .capability = ad_text(schedd->secrets, "Capability") };
    struct allot_err err;
    struct sinful to;

    if (schedd->is_open)
        carry_on(schedd, cedar_wire(schedd->connection));
    else if (schedd->connection == NULL && sinful_parse(schedd->address, &to, &err) < 0)
        on_closed(schedd, err.text);
    else if (schedd->connection == NULL)
        schedd->connection =
            cedar_dial(&schedd->htcondor->options, &to, outgoing, &handlers, schedd);
}

void talk_fetch(struct schedd *schedd)
{
    schedd->is_fetching = true;
    connect_and_carry_on(schedd);
}

void talk_deliver(struct schedd *schedd)
{
    connect_and_carry_on(schedd);
}

void talk_end(struct schedd *schedd)
{
    cedar_destroy(schedd->connection);
    forget_connection(schedd);
}
