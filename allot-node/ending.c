/*
 * ending.c - how a run ended, kept on disk until allotd has it.
 *
 * The record is a file of ads: the offer's fields, those of claim-end, the measurements, and one
 * for each output file. That is all that reporting needs, so a restarted agent can carry on with
 * it.
 */
#include <dirent.h>
#include <errno.h>
#include <sys/wait.h>

#include "allot-node/run.h"
#include "base/file.h"
#include "base/log.h"
#include "node/linux/scratch.h"
#include "pool/attr_names.h"

static const char RECORD_NAME[] = "end";

enum {
    RECORD_OFFER,
    RECORD_ENDING,
    RECORD_MEASUREMENTS,
    RECORD_FILES,
    RECORD_BYTES_MAX = 256 << 20,
};

/* A failure, as on a full disk, matters only if the agent dies too. The job then runs again. */
static void write_record(const struct run *run)
{
    char *path = path_join(run->dir, RECORD_NAME);
    struct buf text = { 0 };
    struct allot_err err;

    body_add_ad(&text, run->offer, NULL);
    body_add_ad(&text, run->ending, NULL);
    body_add_ad(&text, run->measurements, NULL);
    vec_foreach (file, &run->files)
        body_add_ad(&text, *file, NULL);
    if (file_replace(path, body_of(&text), 0600, &err) < 0)
        log_warning("job %s: %s", run->job_id, err.text);
    buf_free(&text);
    free(path);
}

static void set_hold(const struct run *run, struct ad_builder *ending, enum hold_code code,
                     int subcode, const char *reason)
{
    char *placed = xasprintf("On %s: %s", run->agent->name, reason);

    log_info("job %s is held: %s", run->job_id, reason);
    ad_set_string(ending, ATTR_OUTCOME, "Held");
    ad_set_string(ending, ATTR_REASON, placed);
    ad_set_int(ending, ATTR_HOLD_REASON_CODE, code);
    ad_set_int(ending, ATTR_HOLD_REASON_SUB_CODE, subcode);
    free(placed);
}

/* `files` is the output by now. */
static void end(struct run *run, struct ad_builder *ending)
{
    struct agent *agent = run->agent;
    int64_t now = agent_now(agent);

    ad_set_int(ending, ATTR_END_DATE, now);
    ad_set_real(ending, ATTR_WALL_SECONDS, run->usage.wall_seconds);
    if (run->started_at != 0) {
        ad_set_string(ending, ATTR_SLOT, run->claim->slot_name);
        ad_set_int(ending, ATTR_START_DATE, run->started_at);
        run->measurements = job_measurements(run);
    }
    run->ending = ad_finish(ending);
    run->stage = RUN_ENDED;
    run->file_at = 0;
    run->offset = 0;
    if (run->started_at != 0 && !run->is_forgotten)
        write_record(run);
    node_job_ended(agent->node, run->claim, now);
    run->claim = NULL;
}

void run_end_held(struct run *run, enum hold_code code, int subcode, const char *reason)
{
    struct ad_builder *ending = run_fields(run);

    set_hold(run, ending, code, subcode, reason);
    if (run->started_at == 0 || output_list(run, false, NULL) < 0)
        advec_free(&run->files);
    end(run, ending);
}

void run_end_exited(struct run *run, int wait_status)
{
    struct ad_builder *ending;
    struct allot_err err;

    if (output_list(run, true, &err) < 0) {
        run_end_held(run, HOLD_OUTPUT_FAILED, errno, err.text);
        return;
    }
    ending = run_fields(run);
    ad_set_string(ending, ATTR_OUTCOME, "Exited");
    if (WIFSIGNALED(wait_status)) {
        log_info("job %s was killed by signal %d", run->job_id, WTERMSIG(wait_status));
        ad_set_int(ending, ATTR_EXIT_SIGNAL, WTERMSIG(wait_status));
    } else {
        log_info("job %s exited with status %d", run->job_id, WEXITSTATUS(wait_status));
        ad_set_int(ending, ATTR_EXIT_CODE, WEXITSTATUS(wait_status));
    }
    end(run, ending);
}

void run_end_evicted(struct run *run, const char *reason)
{
    struct ad_builder *ending = run_fields(run);

    if (run->stop_reason != NULL)
        reason = run->stop_reason;
    log_info("job %s is evicted: %s", run->job_id, reason);
    ad_set_string(ending, ATTR_OUTCOME, "Evicted");
    ad_set_string(ending, ATTR_REASON, reason);
    advec_free(&run->files);
    end(run, ending);
}

void run_hold_instead(struct run *run, int subcode, const char *reason)
{
    struct ad_builder *ending = ad_begin_copy(run->ending);

    set_hold(run, ending, HOLD_OUTPUT_FAILED, subcode, reason);
    ad_release(run->ending);
    run->ending = ad_finish(ending);
    advec_free(&run->files);
    run->file_at = 0;
}

void run_remove_folder(const struct run *run)
{
    char *record = path_join(run->dir, RECORD_NAME);

    unlink(record); /* first, so that half a folder is never reported */
    scratch_remove(run->dir);
    free(record);
}

static bool recover(struct agent *agent, const char *dir)
{
    char *path = path_join(dir, RECORD_NAME);
    struct buf text = { 0 };
    advec ads = { 0 };
    struct run *run = NULL;

    if (file_read(path, RECORD_BYTES_MAX, &text, NULL) == 0 &&
        body_load_ads(agent->store, body_of(&text), &ads, NULL) == 0 && ads.count >= RECORD_FILES)
        run = run_create(agent, ads.items[RECORD_OFFER], NULL);
    if (run != NULL) {
        log_info("job %s ended before this start, and is still to be reported", run->job_id);
        run->stage = RUN_ENDED;
        run->ending = ad_keep(ads.items[RECORD_ENDING]);
        run->measurements = ad_keep(ads.items[RECORD_MEASUREMENTS]);
        for (size_t i = RECORD_FILES; i < ads.count; i++)
            vec_push(&run->files, ad_keep(ads.items[i]));
    }
    advec_free(&ads);
    buf_free(&text);
    free(path);
    return run != NULL;
}

void runs_recover(struct agent *agent)
{
    DIR *listing = opendir(agent->host.execute_dir);

    for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
        char *dir = host_claim_dir(&agent->host, entry->d_name);

        if (is_claim_name(entry->d_name) && !recover(agent, dir)) {
            log_info("removing %s, which an earlier allot-node left", dir);
            scratch_remove(dir);
        }
        free(dir);
    }
    if (listing != NULL)
        closedir(listing);
}
