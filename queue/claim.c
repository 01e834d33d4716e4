#include "queue/claim.h"

#include <bsd/stdlib.h>
#include <bsd/string.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "pool/attr_names.h"
#include "queue/internal.h"
#include "queue/job_edit.h"
#include "queue/lifecycle.h"
#include "queue/machine_attrs.h"
#include "queue/user_log.h"

enum {
    LEASE_MAX_S = 7 * 86400
};

static int64_t lease_of(const struct queue *queue, const struct job *job)
{
    int64_t lease_s = ad_int(job->ad, ATTR_JOB_LEASE_DURATION, 0);

    return lease_s > 0 ? MIN(lease_s, LEASE_MAX_S) : queue->rules->lease_s;
}

static void attach_claim(struct queue *queue, struct job *job, const struct match *match,
                         const char *node, const char *name)
{
    struct claim *claim = xcalloc(1, sizeof(*claim));

    strlcpy(claim->name, name, sizeof(claim->name));
    claim->node = xstrdup(node);
    claim->match = match_copy(match);
    claim->lease_s = lease_of(queue, job);
    claim->output = (struct upload){ .packs = queue->packs,
                                     .bytes_max = queue->rules->output_bytes_max,
                                     .files_max = JOB_FILES_MAX,
                                     .knob = KNOB_MAX_TRANSFER_OUTPUT_MB };
    job->claim = claim;
    job_touch(queue, job);
}

void claim_destroy(struct claim *claim)
{
    if (claim == NULL)
        return;
    upload_free(&claim->output);
    free(claim->match);
    free(claim->node);
    free(claim);
}

static void claim_write(struct queue *queue, const struct job *job)
{
    const struct claim *claim = job->claim;
    const struct match *match = claim->match;

    batch_add(queue->changes, "REPLACE INTO claim VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
              SQL_ARGS(SQL_JOB_ID(job->id), sql_text(claim->name), sql_text(claim->node),
                       sql_text(match->slot_name), sql_text(match->submitter),
                       sql_text(match->limits), sql_real(match->weight), sql_real(match->cores),
                       sql_int(claim->has_started), sql_int(claim->lease_s)));
}

static int load_claim(void *context, struct row *row, struct allot_err *err)
{
    enum {
        CLUSTER,
        PROC,
        NAME,
        NODE,
        SLOT,
        SUBMITTER,
        LIMITS,
        WEIGHT,
        CORES,
        HAS_STARTED,
        LEASE_S
    };
    struct queue *queue = context;
    struct match match = {
        .job = { (int32_t)row_int(row, CLUSTER), (int32_t)row_int(row, PROC) },
        .slot = NO_SLOT,
        .slot_name = row_text(row, SLOT),
        .submitter = row_text(row, SUBMITTER),
        .group = ROOT_GROUP,
        .negotiating_group = ROOT_GROUP,
        .limits = row_text(row, LIMITS)[0] != '\0' ? row_text(row, LIMITS) : NULL,
        .weight = row_real(row, WEIGHT),
        .cores = row_real(row, CORES),
    };
    struct job *job = queue_find(queue, match.job);

    if (job == NULL)
        return err_set(err, "job " JOB_ID_FORMAT " has a claim but no ad", JOB_ID_ARGS(match.job));
    attach_claim(queue, job, &match, row_text(row, NODE), row_text(row, NAME));
    job->claim->has_started = row_int(row, HAS_STARTED) != 0;
    if (row_int(row, LEASE_S) > 0)
        job->claim->lease_s = row_int(row, LEASE_S);
    return 0;
}

int claims_load(struct queue *queue, struct allot_err *err)
{
    return store_query(queue->reader, "SELECT * FROM claim", NULL, load_claim, queue, err);
}

void job_claim(struct queue *queue, struct job *job, const struct match *match, const char *node,
               const char *name)
{
    /* Random, since a counter would repeat itself after a backup is restored. */
    char new_name[CLAIM_NAME_LEN + 1];
    uint64_t bits;

    arc4random_buf(&bits, sizeof(bits));
    snprintf(new_name, sizeof(new_name), "%016" PRIx64, bits);
    attach_claim(queue, job, match, node, name != NULL ? name : new_name);
    claim_write(queue, job);
    spool_delete(queue->changes, job->id);
}

double claim_wall_s(const struct queue *queue, const struct claim *claim, int64_t now)
{
    int64_t since_s = claim->is_known_to_run ? now - queue->clock_shift - claim->wall_at : 0;

    return claim->wall_s + (double)MAX(since_s, 0);
}

void claim_stop_clock(const struct queue *queue, struct claim *claim, int64_t now)
{
    claim->wall_s = claim_wall_s(queue, claim, now);
    claim->is_known_to_run = false;
}

static bool is_measurement(const char *name)
{
    static const char *const names[] = { ATTR_REMOTE_USER_CPU,   ATTR_REMOTE_SYS_CPU,
                                         ATTR_RESIDENT_SET_SIZE, ATTR_IMAGE_SIZE,
                                         ATTR_DISK_USAGE,        ATTR_MEMORY_USAGE,
                                         ATTR_CPUS_USAGE,        ATTR_EFFECTIVE_CPUS,
                                         ATTR_RUNS_IN_BACKGROUND };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strcasecmp(name, names[i]) == 0)
            return true;
    }
    return text_starts(name, "Assigned") || text_ends(name, "Provisioned") ||
           text_starts(name, "MATCH_") || text_starts(name, MACHINE_ATTR_PREFIX);
}

static void note_usage(struct queue *queue, struct job *job, const struct ad *usage)
{
    enum {
        MEASURED_ATTRIBUTES_MAX = 25000 /* so that no node makes a job too large to be read back */
    };
    static const char *const raw_names[][2] = { { ATTR_RESIDENT_SET_SIZE,
                                                  ATTR_RESIDENT_SET_SIZE_RAW },
                                                { ATTR_IMAGE_SIZE, ATTR_IMAGE_SIZE_RAW },
                                                { ATTR_DISK_USAGE, ATTR_DISK_USAGE_RAW } };
    struct ad_builder *builder = ad_begin_copy(job->ad);
    struct ad_cursor cursor = { .ad = usage };
    struct ad_attr attr;

    for (size_t count = ad_count(job->ad);
         count < MEASURED_ATTRIBUTES_MAX && ad_next(&cursor, &attr); count++) {
        if (attr.is_constant && is_measurement(attr.name->spelling))
            ad_set_attr(builder, attr.name->spelling, &attr);
    }
    /* HTCondor rounds these, and keeps the exact figure under the other name. */
    for (size_t i = 0; i < ARRAY_SIZE(raw_names); i++) {
        if (ad_find(usage, ad_key(raw_names[i][0]), &attr) && attr.is_constant)
            ad_set_attr(builder, raw_names[i][1], &attr);
    }
    job_replace_ad(queue, job, builder);
}

static void note_start(struct queue *queue, struct job *job, const struct claim_report *report,
                       int64_t now)
{
    static const char *const start_counts[] = { ATTR_NUM_JOB_STARTS, ATTR_JOB_RUN_COUNT,
                                                ATTR_NUM_SHADOW_STARTS, ATTR_NUM_JOB_MATCHES };
    bool was_idle = job->status == JOB_IDLE;
    struct ad_builder *builder =
        was_idle ? job_begin_status(job, JOB_RUNNING, now) : ad_begin_copy(job->ad);
    int64_t started_at = (report->ended_at > 0 ? report->ended_at : now) - (int64_t)report->wall_s;
    struct buf event = { 0 };

    ad_set_string(builder, ATTR_REMOTE_HOST, report->slot);
    ad_set_int(builder, ATTR_JOB_START_DATE, ad_int(job->ad, ATTR_JOB_START_DATE, started_at));
    machine_attrs_note_slot(job->ad, report->slot, builder);
    if (text_starts(report->slot, "slot"))
        ad_set_int(builder, ATTR_REMOTE_SLOT_ID, strtol(report->slot + strlen("slot"), NULL, 10));
    if (ad_has(job->ad, ATTR_JOB_CURRENT_START_DATE))
        ad_set_int(builder, ATTR_JOB_LAST_START_DATE,
                   ad_int(job->ad, ATTR_JOB_CURRENT_START_DATE, 0));
    ad_set_int(builder, ATTR_LAST_MATCH_TIME, started_at);
    ad_set_string(builder, ATTR_PUBLIC_CLAIM_ID, job->claim->name);
    ad_set_int(builder, ATTR_CURRENT_HOSTS, 1);
    ad_set_int(builder, ATTR_JOB_CURRENT_START_DATE, started_at);
    ad_set_int(builder, ATTR_JOB_CURRENT_START_EXECUTING_DATE, started_at);
    ad_set_int(builder, ATTR_SHADOW_BDAY, started_at);
    ad_set_int(builder, ATTR_MACHINE_ATTR_CPUS_0, (int64_t)job->claim->match->cores);
    for (size_t i = 0; i < ARRAY_SIZE(start_counts); i++)
        ad_set_int(builder, start_counts[i], ad_int(job->ad, ATTR_NUM_JOB_STARTS, 0) + 1);
    ad_set_real(builder, ATTR_REMOTE_USER_CPU, 0);
    ad_set_real(builder, ATTR_REMOTE_SYS_CPU, 0);
    ad_unset(builder, ATTR_LAST_REJ_MATCH_REASON);
    job_save(queue, job, builder);
    job->claim->has_started = true;
    claim_write(queue, job);
    if (was_idle) {
        event_executing(&event, job, job->claim->node, now);
        log_entry_add(queue->changes, job, &event);
    }
}

bool claim_update(struct queue *queue, struct job *job, const struct claim_report *report,
                  int64_t now)
{
    bool starts = report->slot != NULL && !job->claim->has_started;

    if (starts)
        note_start(queue, job, report, now);
    if (report->slot != NULL) {
        job->claim->is_known_to_run = true;
        job->claim->wall_s = report->wall_s;
        job->claim->wall_at = now - queue->clock_shift;
    }
    /* Usage is not worth a write: the node tells it again. */
    if (report->usage != NULL && job->claim->has_started)
        note_usage(queue, job, report->usage);
    return starts;
}

int claim_read_input(struct queue *queue, struct job *job, int64_t file, int64_t offset,
                     struct buf *out, struct allot_err *err)
{
    size_t before = out->len;
    int rc = spool_read(queue->packs, queue->reader, (struct job_id){ job->id.cluster, ALL_PROCS },
                        file, offset, out, err);

    job->claim->input_bytes += (int64_t)(out->len - before);
    return rc;
}

/* A piece of output on its way to the disk: first its bytes, then its rows. */
struct arriving_output {
    struct queue *queue;
    struct job_id job;
    struct pack *pack;
    struct batch *rows;
    batch_done *done;
    void *context;
};

static void end_arrival(void *context, const char *failure)
{
    struct arriving_output *output = context;

    output->done(output->context, failure);
    pack_release(output->pack);
    free(output);
}

/* The claim may have ended meanwhile, and the job may even have another. */
static void on_output_flushed(void *context, const char *failure)
{
    struct arriving_output *output = context;
    const struct job *job = queue_find(output->queue, output->job);

    if (failure == NULL && job != NULL && job->claim != NULL &&
        job->claim->output.pack == output->pack) {
        queue_commit(output->queue, NULL, NULL);
        writer_commit(output->queue->writer, output->rows, BATCH_DROP, end_arrival, output);
    } else {
        batch_destroy(output->rows);
        end_arrival(output, failure);
    }
}

int claim_add_output(struct queue *queue, struct job *job, const struct file_piece *piece,
                     batch_done *done, void *context, struct allot_err *err)
{
    bool is_stream = piece->kind == FILE_STDOUT || piece->kind == FILE_STDERR;
    struct arriving_output output = { queue, job->id, .done = done, .context = context };

    if (!is_stream && !file_name_is_safe(piece->name))
        return err_set(err, "\"%s\" is not allowed as the name of an output file", piece->name);
    output.rows = batch_create();
    if (upload_add(&job->claim->output, output.rows, job->id, piece, err) < 0) {
        batch_destroy(output.rows);
        return -1;
    }
    output.pack = pack_keep(upload_pack(&job->claim->output));
    pack_flush(output.pack, on_output_flushed, xmemdup(&output, sizeof(output)));
    return 0;
}

static void add_real(struct ad_builder *builder, const struct ad *ad, const char *name, double more)
{
    ad_set_real(builder, name, ad_real(ad, name, 0) + more);
}

/* Adds a run that has ended to the job's totals. */
static void add_run(struct ad_builder *builder, const struct job *job, double wall_s)
{
    const struct claim *claim = job->claim;
    const struct ad *ad = job->ad;
    const char *slot = ad_string(ad, ATTR_REMOTE_HOST);

    add_real(builder, ad, ATTR_REMOTE_WALL_CLOCK_TIME, wall_s);
    add_real(builder, ad, ATTR_CUMULATIVE_SLOT_TIME, wall_s * claim->match->weight);
    add_real(builder, ad, ATTR_CUMULATIVE_REMOTE_USER_CPU, ad_real(ad, ATTR_REMOTE_USER_CPU, 0));
    add_real(builder, ad, ATTR_CUMULATIVE_REMOTE_SYS_CPU, ad_real(ad, ATTR_REMOTE_SYS_CPU, 0));
    /* As in HTCondor, these are named from the queue's side. */
    add_real(builder, ad, ATTR_BYTES_SENT, (double)claim->input_bytes);
    add_real(builder, ad, ATTR_BYTES_RECVD, (double)claim->output.bytes);
    ad_set_int(builder, ATTR_LAST_BYTES_SENT, claim->input_bytes);
    ad_set_int(builder, ATTR_LAST_BYTES_RECVD, claim->output.bytes);
    ad_set_real(builder, ATTR_LAST_REMOTE_WALL_CLOCK_TIME, wall_s);
    ad_set_string(builder, ATTR_LAST_REMOTE_HOST, slot != NULL ? slot : claim->node);
    ad_unset(builder, ATTR_REMOTE_HOST);
    ad_unset(builder, ATTR_REMOTE_SLOT_ID);
    ad_unset(builder, ATTR_PUBLIC_CLAIM_ID);
    ad_set_int(builder, ATTR_CURRENT_HOSTS, 0);
}

static void add_exit(struct ad_builder *builder, const struct job *job,
                     const struct claim_report *report)
{
    ad_set_bool(builder, ATTR_EXIT_BY_SIGNAL, report->by_signal);
    ad_set_int(builder, report->by_signal ? ATTR_EXIT_SIGNAL : ATTR_EXIT_CODE, report->exit_status);
    ad_unset(builder, report->by_signal ? ATTR_EXIT_CODE : ATTR_EXIT_SIGNAL);
    ad_set_int(builder, ATTR_NUM_JOB_COMPLETIONS, ad_int(job->ad, ATTR_NUM_JOB_COMPLETIONS, 0) + 1);
    add_real(builder, job->ad, ATTR_COMMITTED_TIME, report->wall_s);
    add_real(builder, job->ad, ATTR_COMMITTED_SLOT_TIME,
             report->wall_s * job->claim->match->weight);
}

/* Leaves the job's status as it is. */
static void close_claim(struct queue *queue, struct job *job, const struct claim_report *report,
                        int64_t now)
{
    struct ad_builder *builder = ad_begin_copy(job->ad);
    bool is_eviction = report->outcome == CLAIM_EVICTED;

    if (job->claim->has_started)
        add_run(builder, job, report->wall_s);
    if (report->outcome == CLAIM_EXITED)
        add_exit(builder, job, report);
    if (is_eviction && job->claim->has_started) {
        ad_set_int(builder, ATTR_LAST_VACATE_TIME, now);
        ad_set_string(builder, ATTR_VACATE_REASON, report->reason.text);
    } else if (is_eviction) {
        ad_set_string(builder, ATTR_LAST_REJ_MATCH_REASON, report->reason.text);
    }
    if (report->delivery_error != NULL)
        ad_set_string(builder, ATTR_OUTPUT_DELIVERY_ERROR, report->delivery_error);
    else
        ad_unset(builder, ATTR_OUTPUT_DELIVERY_ERROR);
    if (report->is_delivered || is_eviction || job->status == JOB_REMOVED)
        spool_delete(queue->changes, job->id);
    batch_add(queue->changes, "DELETE FROM claim WHERE cluster = ? AND proc = ?",
              SQL_ARGS(SQL_JOB_ID(job->id)));
    claim_destroy(job->claim);
    job->claim = NULL;
    job_replace_ad(queue, job, builder);
    job_touch(queue, job);
}

static void complete(struct queue *queue, struct job *job, int64_t ended_at, int64_t now)
{
    struct ad_builder *builder = job_begin_status(job, JOB_COMPLETED, now);
    struct buf event = { 0 };

    ad_set_int(builder, ATTR_COMPLETION_DATE, ended_at > 0 ? ended_at : now);
    job_replace_ad(queue, job, builder);
    event_terminated(&event, job, now);
    log_entry_add(queue->changes, job, &event);
    job_retire(queue, job, now);
}

static void requeue(struct queue *queue, struct job *job, const struct claim_report *report,
                    int64_t now)
{
    struct buf event = { 0 };

    job_save(queue, job, job_begin_status(job, JOB_IDLE, now));
    if (report->outcome == CLAIM_EXITED)
        event_requeued(&event, job, now);
    else
        event_evicted(&event, job, report->reason.text, now);
    log_entry_add(queue->changes, job, &event);
}

static void hold_or_retry(struct queue *queue, struct job *job, const struct claim_report *report,
                          int64_t now)
{
    char *raised =
        job->status == JOB_RUNNING ? job_raise_request(queue, job, &report->reason, now) : NULL;

    if (raised != NULL)
        requeue(queue, job, &(struct claim_report){ .reason.text = raised }, now);
    else
        job_hold(queue, job, &report->reason, now);
    free(raised);
}

static void rotate_machine_attrs(struct queue *queue, struct job *job)
{
    struct ad_builder *builder = ad_begin_copy(job->ad);

    machine_attrs_rotate(queue->rules, job->ad, builder);
    job_replace_ad(queue, job, builder);
}

enum job_status claim_end(struct queue *queue, struct job *job, const struct claim_report *report,
                          int64_t now)
{
    enum exit_verdict verdict = EXIT_REQUEUES;
    struct policy_verdict hold = { 0 };
    bool has_run;

    claim_update(queue, job, report, now);
    has_run = job->claim->has_started;
    close_claim(queue, job, report, now);
    if (job->status == JOB_REMOVED) {
        job_retire(queue, job, now);
        return JOB_REMOVED;
    }
    if (report->outcome == CLAIM_EXITED)
        verdict = job_exit_verdict(queue, job, now, &hold);
    if (verdict == EXIT_HOLDS) {
        job_hold(queue, job, &(struct hold_reason){ hold.reason, hold.code, hold.subcode }, now);
        free(hold.reason);
    } else if (verdict == EXIT_IS_FINAL) {
        /* Even if a hold has crossed the report: to release the job would run it twice. */
        complete(queue, job, report->ended_at, now);
        return JOB_COMPLETED;
    } else if (report->outcome == CLAIM_HELD) {
        hold_or_retry(queue, job, report, now);
    } else if (job->status == JOB_RUNNING) {
        requeue(queue, job, report, now);
    }
    if (has_run)
        rotate_machine_attrs(queue, job);
    job_write(queue->changes, job);
    return job->status;
}
