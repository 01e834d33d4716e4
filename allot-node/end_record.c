/*
 * end_record.c - how a run ended, kept on disk until allotd has it.
 *
 * The record is a file of ads: the offer's fields, those of claim-end, the measurements, and one
 * for each output file. That is all that reporting needs, so a restarted agent can carry on with
 * it. The job's shepherd writes it, since the agent may not live to hear of the end.
 */
#include <dirent.h>

#include "allot-node/run.h"
#include "base/clock.h"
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
    SHEPHERDS_WAIT_S = 30,
};

int end_record_write(const struct run *run, struct allot_err *err)
{
    char *path = path_join(run->dir, RECORD_NAME);
    struct buf text = { 0 };
    int rc;

    body_add_ad(&text, run->offer, NULL);
    body_add_ad(&text, run->ending, NULL);
    body_add_ad(&text, run->measurements, NULL);
    vec_foreach (file, &run->files)
        body_add_ad(&text, *file, NULL);
    rc = file_replace(path, body_of(&text), 0600, err);
    buf_free(&text);
    free(path);
    return rc;
}

static bool read_ads(struct ad_store *store, const char *dir, advec *ads)
{
    char *path = path_join(dir, RECORD_NAME);
    struct buf text = { 0 };
    bool is_whole = file_read(path, RECORD_BYTES_MAX, &text, NULL) == 0 &&
                    body_load_ads(store, body_of(&text), ads, NULL) == 0 &&
                    ads->count >= RECORD_FILES;

    buf_free(&text);
    free(path);
    return is_whole;
}

static void take_ads(struct run *run, const advec *ads)
{
    run->ending = ad_keep(ads->items[RECORD_ENDING]);
    run->measurements = ad_keep(ads->items[RECORD_MEASUREMENTS]);
    advec_free(&run->files);
    for (size_t i = RECORD_FILES; i < ads->count; i++)
        vec_push(&run->files, ad_keep(ads->items[i]));
}

bool end_record_read(struct run *run)
{
    advec ads = { 0 };
    bool is_there = read_ads(run->agent->store, run->dir, &ads);

    if (is_there)
        take_ads(run, &ads);
    advec_free(&ads);
    return is_there;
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
    advec ads = { 0 };
    struct run *run =
        read_ads(agent->store, dir, &ads) ? run_create(agent, ads.items[RECORD_OFFER], NULL) : NULL;

    if (run != NULL) {
        take_ads(run, &ads);
        scratch_find_account(dir, &run->account);
        run->stage = RUN_ENDED;
        log_info("job %s ended before this start, and is still to be reported: %s", run->job_id,
                 ad_text(run->ending, ATTR_OUTCOME));
    }
    advec_free(&ads);
    return run != NULL;
}

static strvec claim_dirs(const struct host *host)
{
    DIR *listing = opendir(host->execute_dir);
    strvec dirs = { 0 };

    for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
        if (is_claim_name(entry->d_name))
            vec_push(&dirs, host_claim_dir(host, entry->d_name));
    }
    if (listing != NULL)
        closedir(listing);
    return dirs;
}

/* The shepherds come first. One that saw its job killed by us would take that for the job's end. */
void runs_recover(struct agent *agent)
{
    double deadline = clock_steady() + SHEPHERDS_WAIT_S;
    strvec dirs = claim_dirs(&agent->host);
    size_t strays;

    vec_foreach (dir, &dirs)
        shepherd_await(*dir, deadline);
    strays = host_kill_leftovers(&agent->host);
    if (strays > 0)
        log_warning("killed %zu processes that an earlier allot-node left", strays);
    vec_foreach (dir, &dirs) {
        scratch_close(*dir);
        if (!recover(agent, *dir)) {
            log_info("removing %s, which an earlier allot-node left", *dir);
            scratch_remove(*dir);
        }
    }
    strvec_free(&dirs);
}
