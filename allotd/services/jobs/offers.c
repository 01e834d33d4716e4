#include "allotd/services/jobs/offers.h"

#include "proto/job_verbs.h"

static void set_victims(struct ad_builder *fields, const struct match *match)
{
    struct buf names = { 0 };

    for (size_t i = 0; i < match->victim_count; i++)
        buf_printf(&names, "%s%s", i > 0 ? " " : "", match->victims[i].slot_name);
    if (names.len > 0)
        ad_set_string(fields, "Evict", buf_text(&names));
    buf_free(&names);
}

static void set_path(struct ad_builder *fields, const char *field, const struct ad *job,
                     const char *attribute)
{
    char *path = job_path(job, attribute);

    if (path != NULL)
        ad_set_string(fields, field, path);
    free(path);
}

/* What does not travel with the job is named by its path on the node. */
static void set_inputs(struct ad_builder *fields, const struct ad *job)
{
    job_inputvec inputs = job_inputs(job);

    set_path(fields, "Executable", job, "Cmd");
    set_path(fields, "Stdin", job, "In");
    vec_foreach (input, &inputs) {
        if (input->is_executable || input->is_stdin)
            ad_set_string(fields, input->is_executable ? "Executable" : "Stdin", input->name);
    }
    job_inputs_free(&inputs);
}

static void set_streams(struct ad_builder *fields, const struct ad *job)
{
    char *out = job_path(job, "Out");
    char *error = job_path(job, "Err");
    bool are_one = out != NULL && error != NULL && strcmp(out, error) == 0;

    ad_set_bool(fields, "KeepStdout", out != NULL);
    ad_set_bool(fields, "KeepStderr", error != NULL && !are_one);
    ad_set_bool(fields, "MergeStderr", are_one);
    free(out);
    free(error);
}

static struct ad_builder *offer_fields(const struct lease *lease)
{
    const struct job *job = lease->job;
    const struct match *match = job->claim->match;
    struct ad_builder *fields = ad_begin(ad_store_of(job->ad));
    const char *global_id = ad_string(job->ad, "GlobalJobId");
    char *id = xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(job->id));

    ad_set_string(fields, "Claim", job->claim->name);
    ad_set_string(fields, "JobId", id);
    ad_set_string(fields, "GlobalJobId", global_id != NULL ? global_id : id);
    ad_set_string(fields, "Slot", match->slot_name);
    ad_set_string(fields, "Submitter", match->submitter);
    if (strcmp(match->group, ROOT_GROUP) != 0)
        ad_set_string(fields, "Group", match->group);
    if (match->limits != NULL)
        ad_set_string(fields, "ConcurrencyLimits", match->limits);
    ad_set_int(fields, "LeaseSeconds", job_lease_s(lease->jobs->queue, job));
    ad_set_int(fields, "OutputBytesMax", job->claim->output.bytes_max);
    set_victims(fields, match);
    set_inputs(fields, job->ad);
    set_streams(fields, job->ad);
    free(id);
    return fields;
}

static void add_file(struct buf *body, struct ad_store *store, const struct spool_file *file)
{
    struct ad_builder *builder = ad_begin(store);
    const struct ad *ad;

    ad_set_string(builder, "Name", file->name);
    ad_set_int(builder, "File", file->id);
    ad_set_int(builder, "Size", file->size);
    ad_set_int(builder, "Mode", file->mode);
    ad_set_bool(builder, "IsFolder", file->kind == FILE_FOLDER);
    ad = ad_finish(builder);
    body_add_ad(body, ad, NULL);
    ad_release(ad);
}

static int offer_body(const struct lease *lease, struct buf *body, struct allot_err *err)
{
    const struct job *job = lease->job;
    spool_filevec files = { 0 };
    int rc = spool_list_input(queue_reader(lease->jobs->queue), job->id, job->ad, &files, err);

    if (rc == 0 && files.count > JOB_FILES_MAX)
        rc = err_set(err, "the job has more than %d input files", JOB_FILES_MAX);
    body_add_ad(body, job->ad, NULL);
    for (size_t i = 0; rc == 0 && i < files.count; i++)
        add_file(body, ad_store_of(job->ad), &files.items[i]);
    if (rc == 0 && body->len > MESSAGE_BODY_MAX)
        rc = err_set(err, "the job's ad and list of files pass %d MB", MESSAGE_BODY_MAX >> 20);
    spool_files_free(&files);
    return rc;
}

static void on_answer(void *ticket, const struct message *answer)
{
    struct lease *lease = ticket_redeem(ticket);
    char *reason;

    /* If the answer is lost, the node's next list tells. */
    if (lease == NULL || lease->state != LEASE_OUT || answer_was_lost(answer))
        return;
    if (answer->kind != MESSAGE_FAILURE) {
        lease_close_offer(lease);
        return;
    }
    reason = span_dup(answer->body);
    lease_refuse(lease, reason);
    free(reason);
}

void offer_send(struct lease *lease)
{
    struct queue *queue = lease->jobs->queue;
    struct buf body = { 0 };
    struct allot_err err;

    if (offer_body(lease, &body, &err) == 0) {
        lease->state = LEASE_OUT;
        link_request(lease->node->link, VERB_CLAIM_OFFER,
                     (struct payload){ offer_fields(lease), body_of(&body) }, on_answer,
                     ticket_for(lease));
    } else {
        lease_hold(lease, err.text, HOLD_INPUT_FAILED);
        queue_commit(queue, NULL, NULL);
    }
    buf_free(&body);
}

static void on_recorded(void *context, const char *failure)
{
    ticketvec *tickets = context;

    vec_foreach (ticket, tickets) {
        struct lease *lease = ticket_redeem(*ticket);

        if (lease == NULL || lease->jobs->is_stopping)
            continue;
        lease->state = LEASE_RECORDED;
        if (failure != NULL)
            lease_refuse(lease, "allotd cannot write to its disk");
        else if (lease->node->link != NULL)
            offer_send(lease);
        else if (server_node(lease->jobs->server, lease->job->claim->node) == NULL)
            lease_refuse(lease, "its node is not connected");
    }
    vec_free(tickets);
    free(tickets);
}

bool offers_matched(void *self, struct open_offer *offer)
{
    struct jobs *jobs = self;
    const struct match *match = offer_match(offer);
    struct job *job = queue_find(jobs->queue, match->job);
    const struct ad *slot = jobs_slot(jobs, match->slot_name);
    const char *node = slot != NULL ? ad_string(slot, "Machine") : NULL;
    struct lease *lease;

    if (job == NULL || !job_is_waiting(job) || node == NULL) {
        manager_trigger(jobs->manager); /* another job may want the room */
        return false;
    }
    job_claim(jobs->queue, job, match, node, NULL);
    lease = lease_create(jobs, job, LEASE_RECORDING);
    lease->offer = offer;
    offer_set_context(offer, lease);
    offer_sent(offer);
    vec_push(&jobs->matched, ticket_for(lease));
    return true;
}

void offers_decided(void *self, const struct decision *decision)
{
    struct jobs *jobs = self;

    (void)decision;
    if (jobs->matched.count == 0)
        return;
    queue_commit(jobs->queue, on_recorded, xmemdup(&jobs->matched, sizeof(jobs->matched)));
    jobs->matched = (ticketvec){ 0 };
}

/* The claim stands, since its node may have it. */
void offers_expired(void *self, struct open_offer *offer)
{
    struct lease *lease = offer_context(offer);

    (void)self;
    lease->offer = NULL;
    lease_charge(lease);
}
