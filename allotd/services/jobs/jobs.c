/* jobs.c - the job service: its verbs, and its start and stop. */
#include <event2/event.h>

#include "allotd/services/collection.h"
#include "allotd/services/job_service.h"
#include "allotd/services/jobs/delivery.h"
#include "allotd/services/jobs/dispatch.h"
#include "allotd/services/jobs/periodic.h"
#include "allotd/services/jobs/spool_sweep.h"
#include "allotd/services/jobs/sweep.h"
#include "base/clock.h"
#include "base/clock_step.h"
#include "base/log.h"
#include "classad/print.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"
#include "queue/job_history.h"

enum {
    TRIM_INTERVAL_S = 3600
};

const struct queue *jobs_queue(const struct jobs *jobs)
{
    return jobs->queue;
}

int64_t jobs_now(struct jobs *jobs)
{
    int64_t now = clock_epoch();

    queue_note_clock_step(jobs->queue, clock_take_step(&jobs->clock_offset, now, clock_steady()));
    return now;
}

const struct ad *jobs_slot(const struct jobs *jobs, const char *name)
{
    const struct stored_ad *slot = collector_find(jobs->collector, ADTYPE_SLOT, name);

    return slot != NULL ? slot->ad : NULL;
}

void jobs_log_cost(struct jobs *jobs, const char *expressions, const char *consequence,
                   const struct ad *job, const struct term *costliest)
{
    char *sentence = xasprintf("%s of %s %s", expressions, ad_text(job, ATTR_OWNER), consequence);
    struct job_id id = job_id_in(job);
    struct buf text = { 0 };

    if (!map_has(&jobs->logged_costs, sentence)) {
        map_entry(&jobs->logged_costs, sentence);
        term_print(&text, costliest, SYNTAX_OLD);
        log_warning("%s, for their cost: job " JOB_ID_FORMAT " has %.200s", sentence,
                    JOB_ID_ARGS(id), buf_text(&text));
    }
    buf_free(&text);
    free(sentence);
}

void answer_when_stored(void *call, const char *failure)
{
    if (failure != NULL)
        call_fail(call, "allotd cannot write %s", failure);
    else
        call_reply(call, NO_PAYLOAD);
}

static void sweep_spool(void *context, const char *failure)
{
    struct jobs *jobs = context;

    (void)failure;
    if (!jobs->is_stopping)
        spool_sweep_begin(jobs->spool_sweep);
}

static void trim(evutil_socket_t fd, short what, void *context)
{
    struct jobs *jobs = context;

    (void)fd;
    (void)what;
    job_history_trim(jobs->queue, jobs_now(jobs));
    queue_commit(jobs->queue, sweep_spool, jobs);
}

static struct queue *open_queue(struct server *server, struct allot_err *err)
{
    char *state_dir = server_state_path(server, ".");
    int rc = packs_adopt(state_dir, server_spool_dir(server), err);
    struct queue_rules *rules;

    free(state_dir);
    if (rc < 0 ||
        (rules = queue_rules_create(server_config(server), server_store(server), err)) == NULL)
        return NULL;
    return queue_open(server_journal(server, JOURNAL_QUEUE), server_spool_dir(server),
                      server_store(server), rules, err);
}

static void *start(struct server *server, struct allot_err *err)
{
    struct event_base *events = server_events(server);
    struct queue *queue = open_queue(server, err);
    struct delivery *delivery = queue != NULL ? delivery_create(events, queue, err) : NULL;
    struct spool_sweep *sweep = delivery != NULL ? spool_sweep_create(server, queue, err) : NULL;
    struct jobs *jobs;

    if (sweep == NULL) {
        delivery_destroy(delivery);
        queue_close(queue);
        return NULL;
    }
    jobs = xmalloc(sizeof(*jobs));
    *jobs = (struct jobs){
        .server = server,
        .collector = collection_collector(server_service(server, &collector_service)),
        .manager = server_manager(server),
        .queue = queue,
        .submits = submits_create(),
        .sweeps = sweeps_create(),
        .delivery = delivery,
        .spool_sweep = sweep,
        .trim_timer = must_alloc(event_new(events, -1, EV_PERSIST, trim, jobs)),
        .clock_offset = (double)clock_epoch() - clock_steady(),
    };
    queue_attach(queue, events);
    event_add(jobs->trim_timer, &(struct timeval){ .tv_sec = TRIM_INTERVAL_S });
    trim(-1, 0, jobs);
    jobs->dispatcher = dispatcher_create(jobs);
    jobs->leases = dispatcher_leases(jobs->dispatcher);
    jobs->periodic = periodic_create(jobs);
    log_info("the queue has %zu idle, %zu running and %zu held jobs", queue_count(queue, JOB_IDLE),
             queue_count(queue, JOB_RUNNING), queue_count(queue, JOB_HELD));
    return jobs;
}

static void quiesce(void *self)
{
    ((struct jobs *)self)->is_stopping = true;
}

static void stop(void *self)
{
    struct jobs *jobs = self;

    jobs->is_stopping = true;
    sweeps_stop(jobs->sweeps);
    delivery_destroy(jobs->delivery);
    spool_sweep_destroy(jobs->spool_sweep);
    queue_commit(jobs->queue, NULL, NULL);
    queue_finish(jobs->queue);
    periodic_destroy(jobs->periodic);
    sweeps_destroy(jobs->sweeps);
    dispatcher_destroy(jobs->dispatcher);
    submits_destroy(jobs->submits);
    event_free(jobs->trim_timer);
    map_free(&jobs->logged_costs, NULL);
    queue_close(jobs->queue);
    free(jobs);
}

static void *prepare(void *self, const struct config *next, struct allot_err *err)
{
    return queue_rules_create(next, server_store(((struct jobs *)self)->server), err);
}

static void commit(void *self, void *rules)
{
    struct jobs *jobs = self;

    queue_set_rules(jobs->queue, rules);
    periodic_schedule(jobs->periodic);
    trim(-1, 0, jobs);
}

static void discard(void *rules)
{
    queue_rules_destroy(rules);
}

static void node_connected(void *self, const char *node, struct link *link)
{
    (void)link;
    leases_node_connected(((struct jobs *)self)->leases, node);
}

static void node_disconnected(void *self, const char *node)
{
    dispatcher_node_disconnected(((struct jobs *)self)->dispatcher, node);
}

static const struct verb verbs[] = {
    { VERB_SUBMIT_BEGIN, PERMIT_WRITE, handle_submit_begin, false },
    { VERB_SUBMIT_JOBS, PERMIT_WRITE, handle_submit_jobs, false },
    { VERB_SUBMIT_FILE, PERMIT_WRITE, handle_submit_file, false },
    { VERB_SUBMIT_COMMIT, PERMIT_WRITE, handle_submit_commit, false },
    { VERB_JOB_QUERY, PERMIT_READ, handle_job_query, false },
    { VERB_JOB_HISTORY, PERMIT_READ, handle_job_history, false },
    { VERB_JOB_REMOVE, PERMIT_WRITE, handle_job_remove, false },
    { VERB_JOB_HOLD, PERMIT_WRITE, handle_job_hold, false },
    { VERB_JOB_RELEASE, PERMIT_WRITE, handle_job_release, false },
    { VERB_JOB_EDIT, PERMIT_WRITE, handle_job_edit, false },
    { VERB_JOB_FETCH, PERMIT_WRITE, handle_job_fetch, false },
    { VERB_CLAIM_LIST, PERMIT_ADVERTISE_STARTD, handle_claim_list, true },
    { VERB_CLAIM_RENEW, PERMIT_ADVERTISE_STARTD, handle_claim_renew, true },
    { VERB_CLAIM_INPUT, PERMIT_ADVERTISE_STARTD, handle_claim_input, true },
    { VERB_CLAIM_UPDATE, PERMIT_ADVERTISE_STARTD, handle_claim_update, true },
    { VERB_CLAIM_OUTPUT, PERMIT_ADVERTISE_STARTD, handle_claim_output, true },
    { VERB_CLAIM_END, PERMIT_ADVERTISE_STARTD, handle_claim_end, true },
    { 0 },
};

const struct service job_service = {
    .name = "queue",
    .verbs = verbs,
    .needs_lead = true,
    .start = start,
    .quiesce = quiesce,
    .stop = stop,
    .prepare = prepare,
    .commit = commit,
    .abort = discard,
    .node_connected = node_connected,
    .node_disconnected = node_disconnected,
    .link_closed = submits_link_closed,
};
