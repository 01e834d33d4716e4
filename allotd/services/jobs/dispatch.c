#include "allotd/services/jobs/dispatch.h"

#include "allotd/server/timer.h"
#include "allotd/services/collection.h"
#include "base/log.h"
#include "base/pace.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"
#include "queue/machine_attrs.h"

enum {
    DISK_RETRY_S = 1,
    OFFER_FIELDS_BYTES_MAX = MESSAGE_FIELDS_MAX / 4,
};

struct dispatcher {
    struct jobs *jobs;
    struct leases *leases;
    struct event *expiry;
    struct event *disk_retry;
    struct event *sending;
    uint64_t recorded;          /* as from leases_unrecorded(), and since on disk */
    double pause_at;            /* for catch_up() */
    enum request_update update; /* and what it last gave */
    bool is_stalled;
};

static void set_victims(struct ad_builder *fields, const struct match *match)
{
    struct buf names = { 0 };

    for (size_t i = 0; i < match->victim_count; i++)
        buf_printf(&names, "%s%s", i > 0 ? " " : "", match->victims[i].slot_name);
    if (names.len > 0)
        ad_set_string(fields, ATTR_EVICT, buf_text(&names));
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

    set_path(fields, ATTR_EXECUTABLE, job, ATTR_CMD);
    set_path(fields, ATTR_STDIN, job, ATTR_JOB_INPUT);
    vec_foreach (input, &inputs) {
        if (input->is_executable || input->is_stdin)
            ad_set_string(fields, input->is_executable ? ATTR_EXECUTABLE : ATTR_STDIN, input->name);
    }
    job_inputs_free(&inputs);
}

static void set_streams(struct ad_builder *fields, const struct ad *job)
{
    char *out = job_path(job, ATTR_JOB_OUTPUT);
    char *error = job_path(job, ATTR_JOB_ERROR);
    bool are_one = out != NULL && error != NULL && strcmp(out, error) == 0;

    ad_set_bool(fields, ATTR_KEEP_STDOUT, out != NULL);
    ad_set_bool(fields, ATTR_KEEP_STDERR, error != NULL && !are_one);
    ad_set_bool(fields, ATTR_MERGE_STDERR, are_one);
    free(out);
    free(error);
}

static const struct ad *offer_fields(const struct queue *queue, const struct job *job)
{
    const struct match *match = job->claim->match;
    struct ad_builder *fields = ad_begin(ad_store_of(job->ad));
    const char *global_id = ad_string(job->ad, ATTR_GLOBAL_JOB_ID);
    char *id = xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(job->id));
    char *machine_attrs = machine_attrs_wanted(queue_rules(queue), job->ad);

    ad_set_string(fields, ATTR_CLAIM, job->claim->name);
    ad_set_string(fields, ATTR_JOB_ID, id);
    ad_set_string(fields, ATTR_GLOBAL_JOB_ID, global_id != NULL ? global_id : id);
    ad_set_string(fields, ATTR_SLOT, match->slot_name);
    ad_set_string(fields, ATTR_SUBMITTER, match->submitter);
    if (strcmp(match->group, ROOT_GROUP) != 0)
        ad_set_string(fields, ATTR_GROUP, match->group);
    ad_set_string(fields, ATTR_NEGOTIATING_GROUP, match->negotiating_group);
    ad_set_bool(fields, ATTR_AUTOREGROUP, match->autoregroup);
    ad_set_string(fields, ATTR_MACHINE_ATTRS, machine_attrs);
    if (match->limits != NULL)
        ad_set_string(fields, ATTR_CONCURRENCY_LIMITS, match->limits);
    ad_set_int(fields, ATTR_LEASE_SECONDS, job->claim->lease_s);
    ad_set_int(fields, ATTR_OUTPUT_BYTES_MAX, job->claim->output.bytes_max);
    set_victims(fields, match);
    set_inputs(fields, job->ad);
    set_streams(fields, job->ad);
    free(machine_attrs);
    free(id);
    return ad_finish(fields);
}

/* An earlier release may have queued the job, and an expression may have given its limits. */
static int check_fields(const struct ad *fields, struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = 0;

    body_add_ad(&text, fields, NULL);
    if (text.len > OFFER_FIELDS_BYTES_MAX)
        rc = err_set(err, "the job's paths, group and concurrency limits pass %d KB",
                     OFFER_FIELDS_BYTES_MAX >> 10);
    buf_free(&text);
    return rc;
}

static void add_file(struct buf *body, struct ad_store *store, const struct spool_file *file)
{
    struct ad_builder *builder = ad_begin(store);
    const struct ad *ad;

    ad_set_string(builder, ATTR_NAME, file->name);
    ad_set_int(builder, ATTR_FILE, file->id);
    ad_set_int(builder, ATTR_SIZE, file->size);
    ad_set_int(builder, ATTR_MODE, file->mode);
    ad_set_bool(builder, ATTR_IS_FOLDER, file->kind == FILE_FOLDER);
    ad = ad_finish(builder);
    body_add_ad(body, ad, NULL);
    ad_release(ad);
}

/* Returns as spool_list_input() does. */
static int offer_body(struct queue *queue, const struct job *job, struct buf *body,
                      struct allot_err *err)
{
    spool_filevec files = { 0 };
    int rc = spool_list_input(queue_reader(queue), job->id, job->ad, &files, err);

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

/* The ends of claims. */

static void end_claim(struct jobs *jobs, struct job *job, const struct claim_report *report)
{
    if (claim_end(jobs->queue, job, report, jobs_now(jobs)) == JOB_IDLE)
        manager_trigger(jobs->manager);
}

static struct claim_report silent_end(struct jobs *jobs, const struct job *job,
                                      enum claim_outcome outcome, const char *reason, int64_t code)
{
    return (struct claim_report){ .outcome = outcome,
                                  .wall_s = claim_wall_s(jobs->queue, job->claim, jobs_now(jobs)),
                                  .reason = { reason, code, 0 } };
}

void dispatcher_end(struct dispatcher *dispatcher, struct lease *lease,
                    const struct claim_report *report)
{
    struct job *job = lease->job;

    lease_close(lease);
    end_claim(dispatcher->jobs, job, report);
}

void dispatcher_hold(struct dispatcher *dispatcher, struct lease *lease, const char *reason,
                     enum hold_code code)
{
    struct claim_report report = silent_end(dispatcher->jobs, lease->job, CLAIM_HELD, reason, code);

    log_info("job " JOB_ID_FORMAT " is held: %s", JOB_ID_ARGS(lease->job->id), reason);
    dispatcher_end(dispatcher, lease, &report);
}

/* The effects of the leases. */

/* The lease may end before the answer comes, so it is looked up again. */
struct sent_claim {
    struct leases *leases;
    char name[CLAIM_NAME_LEN + 1];
};

static void on_answer(void *context, const struct message *answer)
{
    struct sent_claim *sent = context;
    struct lease *lease = lease_find(sent->leases, sent->name);
    char *reason;

    free(sent);
    /* If the answer is lost, the node's next list tells. */
    if (lease == NULL || answer_was_lost(answer))
        return;
    if (answer->kind != MESSAGE_FAILURE) {
        lease_accepted(lease);
        return;
    }
    reason = span_dup(answer->body);
    lease_refused(lease, reason);
    free(reason);
}

static void send_claim(void *self, struct lease *lease)
{
    struct dispatcher *dispatcher = self;
    struct queue *queue = dispatcher->jobs->queue;
    const struct job *job = lease->job;
    struct sent_claim sent = { .leases = dispatcher->leases };
    struct buf body = { 0 };
    struct allot_err err;
    const struct ad *fields = offer_fields(queue, job);
    int rc = check_fields(fields, &err) < 0 ? -1 : offer_body(queue, job, &body, &err);

    if (rc == SPOOL_UNREADABLE) {
        lease_refused(lease, err.text);
    } else if (rc == 0) {
        memcpy(sent.name, job->claim->name, sizeof(sent.name));
        link_request(server_node(dispatcher->jobs->server, job->claim->node), VERB_CLAIM_OFFER,
                     (struct payload){ ad_begin_copy(fields), body_of(&body) }, on_answer,
                     xmemdup(&sent, sizeof(sent)));
    } else {
        dispatcher_hold(dispatcher, lease, err.text, HOLD_INPUT_FAILED);
        queue_commit(queue, NULL, NULL);
    }
    ad_release(fields);
    buf_free(&body);
}

static void stop_claim(void *self, struct lease *lease)
{
    struct server *server = ((struct dispatcher *)self)->jobs->server;
    const struct job *job = lease->job;
    struct ad_builder *fields;

    if (!server_leads(server))
        return;
    fields = ad_begin(server_store(server));
    ad_set_string(fields, ATTR_CLAIM, job->claim->name);
    ad_set_string(fields, ATTR_REASON,
                  job->status == JOB_REMOVED ? "the job was removed" : "the job was held");
    link_notify(server_node(server, job->claim->node), VERB_CLAIM_STOP,
                (struct payload){ .fields = fields });
}

static void *charge(void *self, struct lease *lease)
{
    struct manager *manager = ((struct dispatcher *)self)->jobs->manager;

    return manager_charge(manager, lease->job->claim->match, lease->job->ad);
}

static void discharge(void *self, void *offer, enum charge_end end)
{
    (void)self;
    if (end == CHARGE_SHOWN)
        offer_accept(offer);
    else if (end == CHARGE_REFUSED)
        offer_refuse(offer, clock_steady());
    else
        offer_close(offer);
}

static void on_lost(void *self, struct job *job, const char *reason)
{
    struct jobs *jobs = ((struct dispatcher *)self)->jobs;
    struct claim_report report = silent_end(jobs, job, CLAIM_EVICTED, reason, 0);

    end_claim(jobs, job, &report);
    queue_commit(jobs->queue, NULL, NULL);
}

/* A node may take PEER_TIMEOUT to notice that it is cut off, and counts its lease from then. */
static double on_away(void *self, struct job *job)
{
    struct jobs *jobs = ((struct dispatcher *)self)->jobs;

    claim_stop_clock(jobs->queue, job->claim, jobs_now(jobs));
    return (double)(job->claim->lease_s +
                    config_int(server_config(jobs->server), KNOB_PEER_TIMEOUT));
}

/* What the leases hear of. */

struct claims_commit {
    struct dispatcher *dispatcher;
    uint64_t number;
};

static void send_recorded(struct dispatcher *dispatcher)
{
    double until = clock_steady() + PACE_SLICE_S;

    while (!dispatcher->jobs->is_stopping &&
           leases_send_recorded(dispatcher->leases, dispatcher->recorded)) {
        if (clock_steady() >= until) {
            timer_set_at(dispatcher->sending, -INFINITY);
            return;
        }
    }
}

static void on_sending(evutil_socket_t fd, short what, void *self)
{
    (void)fd;
    (void)what;
    send_recorded(self);
}

/* The queue keeps trying a commit that fails, and a later one tells when it has got through. */
static void on_recorded(void *context, const char *failure)
{
    struct claims_commit *commit = context;
    struct dispatcher *dispatcher = commit->dispatcher;

    dispatcher->is_stalled = failure != NULL;
    if (failure != NULL) {
        timer_set_at(dispatcher->disk_retry, clock_steady() + DISK_RETRY_S);
    } else {
        dispatcher->recorded = commit->number;
        send_recorded(dispatcher);
    }
    free(commit);
}

static void record_claims(struct dispatcher *dispatcher)
{
    struct claims_commit commit = { dispatcher, leases_unrecorded(dispatcher->leases) };

    if (commit.number != 0)
        queue_commit(dispatcher->jobs->queue, on_recorded, xmemdup(&commit, sizeof(commit)));
}

static void on_disk_retry(evutil_socket_t fd, short what, void *self)
{
    (void)fd;
    (void)what;
    record_claims(self);
}

static void on_expiry(evutil_socket_t fd, short what, void *self)
{
    struct dispatcher *dispatcher = self;

    (void)fd;
    (void)what;
    leases_advance(dispatcher->leases, clock_steady());
    timer_set_at(dispatcher->expiry, leases_due_at(dispatcher->leases));
}

static bool has_ads(const struct jobs *jobs, const char *node)
{
    size_t count;

    collector_slots_of(jobs->collector, node, &count);
    return count > 0;
}

void dispatcher_node_disconnected(struct dispatcher *dispatcher, const char *node)
{
    leases_node_disconnected(dispatcher->leases, node, has_ads(dispatcher->jobs, node),
                             clock_steady());
    timer_set_at(dispatcher->expiry, leases_due_at(dispatcher->leases));
}

static void on_ad_change(void *leases, const struct ad_change *change)
{
    if (change->slot != NO_SLOT && change->after == NULL)
        leases_node_lost_ad(leases, ad_text(change->before, ATTR_MACHINE));
}

/* The job source. */

static bool must_pause(void *self)
{
    return clock_steady() >= ((struct dispatcher *)self)->pause_at;
}

static bool catch_up(void *self)
{
    struct dispatcher *dispatcher = self;
    struct jobs *jobs = dispatcher->jobs;
    uint64_t edition;

    dispatcher->pause_at = clock_steady() + PACE_TURN_S;
    dispatcher->update =
        queue_update_requests(jobs->queue, manager_significant_attributes(jobs->manager, &edition),
                              manager_requests(jobs->manager), self, must_pause);
    return dispatcher->update != REQUESTS_PAUSED;
}

static bool on_matched(void *self, struct offer *offer)
{
    struct dispatcher *dispatcher = self;
    struct jobs *jobs = dispatcher->jobs;
    const struct match *match = offer_match(offer);
    struct job *job = queue_find(jobs->queue, match->job);
    const struct ad *slot = jobs_slot(jobs, match->slot_name);
    const char *node = slot != NULL ? ad_string(slot, ATTR_MACHINE) : NULL;

    if (job == NULL || !job_is_waiting(job) || node == NULL) {
        manager_trigger(jobs->manager); /* another job may want the room */
        return false;
    }
    job_claim(jobs->queue, job, match, node, NULL);
    offer_set_context(offer, lease_open(dispatcher->leases, job, offer));
    offer_sent(offer);
    return true;
}

/* The claim stands, since its node may have it. */
static void on_expired(void *self, struct offer *offer)
{
    struct lease *lease = offer_context(offer);

    lease->charge = charge(self, lease);
}

static void on_decided(void *self, const struct decision *decision)
{
    struct dispatcher *dispatcher = self;

    if (decision->matches.count > 0)
        record_claims(dispatcher);
    if (dispatcher->update == REQUESTS_BEHIND)
        manager_trigger(dispatcher->jobs->manager);
}

struct dispatcher *dispatcher_create(struct jobs *jobs)
{
    static const struct lease_effects effects = {
        .send = send_claim,
        .stop = stop_claim,
        .charge = charge,
        .discharge = discharge,
        .lost = on_lost,
        .away = on_away,
    };
    static const struct job_source source = {
        .catch_up = catch_up,
        .matched = on_matched,
        .expired = on_expired,
        .decided = on_decided,
    };
    struct event_base *events = server_events(jobs->server);
    struct dispatcher *dispatcher = xmalloc(sizeof(*dispatcher));

    *dispatcher = (struct dispatcher){
        .jobs = jobs,
        .leases = leases_create(&effects, dispatcher),
        .expiry = must_alloc(evtimer_new(events, on_expiry, dispatcher)),
        .disk_retry = must_alloc(evtimer_new(events, on_disk_retry, dispatcher)),
        .sending = must_alloc(evtimer_new(events, on_sending, dispatcher)),
    };
    for (struct job *job = queue_seek(jobs->queue, (struct job_id){ 0 }); job != NULL;
         job = queue_seek(jobs->queue, job_id_after(job->id))) {
        if (job->claim != NULL)
            lease_resume(dispatcher->leases, job, has_ads(jobs, job->claim->node), clock_steady());
    }
    timer_set_at(dispatcher->expiry, leases_due_at(dispatcher->leases));
    manager_add_source(jobs->manager, &source, dispatcher);
    collection_listen(server_service(jobs->server, &collector_service), on_ad_change,
                      dispatcher->leases);
    return dispatcher;
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
    struct jobs *jobs = dispatcher->jobs;

    for (struct job *job = queue_seek(jobs->queue, (struct job_id){ 0 }); job != NULL;
         job = queue_seek(jobs->queue, job_id_after(job->id))) {
        if (job->claim != NULL)
            lease_close(lease_find(dispatcher->leases, job->claim->name));
    }
    manager_remove_source(jobs->manager, dispatcher);
    collection_unlisten(server_service(jobs->server, &collector_service), dispatcher->leases);
    event_free(dispatcher->expiry);
    event_free(dispatcher->disk_retry);
    event_free(dispatcher->sending);
    leases_destroy(dispatcher->leases);
    free(dispatcher);
}

struct leases *dispatcher_leases(const struct dispatcher *dispatcher)
{
    return dispatcher->leases;
}

bool dispatcher_is_stalled(const struct dispatcher *dispatcher)
{
    return dispatcher->is_stalled;
}
