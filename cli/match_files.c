#include "cli/match_files.h"

#include <math.h>

#include "base/clock.h"
#include "classad/ad_prefetch.h"
#include "cli/common/diagnostics.h"
#include "pool/attr_names.h"

enum {
    OPTION_SLOTS = 1200,
    OPTION_JOBS,
    OPTION_USERPRIO,
    OPTION_NOW,
};

const struct option_spec match_file_options[] = {
    { OPTION_SLOTS, "slots", "FILE", "Slot ads, as from condor_status -long.", false },
    { OPTION_JOBS, "jobs", "FILE", "Job ads, as from condor_q -long.", false },
    { OPTION_USERPRIO, "userprio", "FILE", "Ads with each submitter's Name and Priority.", false },
    { OPTION_NOW, "now", "EPOCH", "The time of the cycle.", false },
    { 0 },
};

bool match_files_option(struct match_files *files, int id, const struct options *options)
{
    if (id == OPTION_SLOTS)
        files->slots_path = options->value;
    else if (id == OPTION_JOBS)
        files->jobs_path = options->value;
    else if (id == OPTION_USERPRIO)
        files->userprio_path = options->value;
    else if (id == OPTION_NOW)
        files->input.now = options_int(options, 0, INT64_C(1) << 40);
    else
        return false;
    files->has_now |= id == OPTION_NOW;
    return true;
}

static int reads_stdin(const char *path)
{
    return path != NULL && strcmp(path, "-") == 0;
}

void match_files_require(const struct match_files *files, const struct options *options)
{
    if (files->slots_path == NULL || files->jobs_path == NULL)
        options_fail(options, "give both -slots and -jobs");
    if (reads_stdin(files->slots_path) + reads_stdin(files->jobs_path) +
            reads_stdin(files->userprio_path) >
        1)
        options_fail(options, "only one file can be standard input");
}

struct loader {
    struct match_files *files;
    struct map slot_ids; /* by name */
    size_t read;
    size_t passed_over;
};

/* As in a collector, a later ad of the same name replaces the earlier. */
static int receive_slot(void *context, const struct ad *ad, struct allot_err *err)
{
    struct loader *loader = context;
    struct match_files *files = loader->files;
    const char *type = ad_string(ad, ATTR_MY_TYPE);
    const char *name = ad_string(ad, ATTR_NAME);
    struct map_entry *entry;

    (void)err;
    loader->read++;
    if (type != NULL && strcasecmp(type, "Machine") != 0 && strcasecmp(type, "Slot") != 0)
        return 0;
    if (name == NULL) {
        loader->passed_over++;
        return 0;
    }
    entry = map_entry(&loader->slot_ids, name);
    if (entry->value != NULL) {
        slot_table_replace(files->slots, *(slot_id *)entry->value, ad);
    } else {
        entry->value = xmemdup(&(slot_id){ slot_table_add(files->slots, ad) }, sizeof(slot_id));
        files->slot_count++;
    }
    return 0;
}

static int load_slots(struct match_files *files, struct allot_err *err)
{
    struct loader loader = { .files = files };
    int rc = ad_file_read(files->store, files->slots_path, FORM_AUTO, receive_slot, &loader, err);

    map_free(&loader.slot_ids, free);
    if (rc == 0 && loader.passed_over > 0)
        command_warn("%s: ads passed over for want of a Name: %zu", files->slots_path,
                     loader.passed_over);
    else if (rc == 0 && loader.read > 0 && files->slot_count == 0)
        command_warn("%s: none of its ads is a slot's", files->slots_path);
    return rc;
}

static int receive_job(void *context, const struct ad *ad, struct allot_err *err)
{
    struct loader *loader = context;
    int64_t cluster = ad_int(ad, ATTR_CLUSTER_ID, -1);
    int64_t proc = ad_int(ad, ATTR_PROC_ID, -1);
    int64_t status = ad_int(ad, ATTR_JOB_STATUS, -1);

    (void)err;
    if (cluster < 0 || cluster > INT32_MAX || proc < 0 || proc > INT32_MAX || status < 0)
        loader->passed_over++;
    else if (status == JOB_IDLE)
        vec_push(&loader->files->jobs,
                 (struct idle_job){ { (int32_t)cluster, (int32_t)proc }, ad_keep(ad) });
    return 0;
}

/* Of two ads for one job, the one that was read later comes last. */
static int compare_jobs(const void *left, const void *right)
{
    const struct idle_job *a = left, *b = right;
    int order = job_id_compare(a->id, b->id);

    return order != 0 ? order : COMPARE(ad_serial(a->ad), ad_serial(b->ad));
}

/* Returns how many were dropped. */
static size_t drop_repeated_jobs(struct match_files *files)
{
    size_t count = files->jobs.count;

    files->jobs.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct idle_job job = files->jobs.items[i];

        if (i + 1 < count && job_id_compare(job.id, files->jobs.items[i + 1].id) == 0)
            ad_release(job.ad);
        else
            files->jobs.items[files->jobs.count++] = job;
    }
    return count - files->jobs.count;
}

static int load_jobs(struct match_files *files, struct allot_err *err)
{
    struct loader loader = { .files = files };
    size_t repeats;

    if (ad_file_read(files->store, files->jobs_path, FORM_AUTO, receive_job, &loader, err) < 0)
        return -1;
    vec_sort(&files->jobs, compare_jobs);
    repeats = drop_repeated_jobs(files);
    if (loader.passed_over > 0)
        command_warn("%s: ads passed over for want of a ClusterId, ProcId or JobStatus: %zu",
                     files->jobs_path, loader.passed_over);
    if (repeats > 0)
        command_warn("%s: ads passed over as a later one has the same job id: %zu",
                     files->jobs_path, repeats);
    return 0;
}

static int receive_account(void *context, const struct ad *ad, struct allot_err *err)
{
    struct match_files *files = context;
    const char *name = ad_string(ad, ATTR_NAME);
    struct account *account;
    double factor, priority;

    if (name == NULL)
        return err_set(err, "the ad has no Name, such as \"ann@example.org\"");
    factor = ad_real(ad, ATTR_PRIORITY_FACTOR, policy_factor_of(files->policy, name));
    priority = ad_real(ad, ATTR_PRIORITY, REAL_PRIORITY_MIN * factor);
    if (ad_bool(ad, ATTR_IS_ACCOUNTING_GROUP, false))
        return 0;
    if (!(factor > 0 && priority >= 0 && isfinite(factor) && isfinite(priority)))
        return err_set(err, "%s: Priority and PriorityFactor must be positive numbers", name);
    account = accounts_submitter(files->accounts, name);
    account->factor = factor;
    account->real_priority = fmax(priority / factor, REAL_PRIORITY_MIN);
    account->floor = ad_real(ad, ATTR_FLOOR, 0);
    account->ceiling = ad_real(ad, ATTR_CEILING, NO_CEILING);
    return 0;
}

int match_files_load(struct match_files *files, struct allot_err *err)
{
    files->store = ad_store_create();
    files->slots = slot_table_create();
    files->accounts = accounts_create();
    files->config = config_load_optional(files->config_path, "NEGOTIATOR", err);
    if (files->config == NULL)
        return -1;
    files->policy = policy_create(files->config, files->store, err);
    if (files->policy == NULL)
        return -1;
    vec_foreach (warning, policy_warnings(files->policy))
        command_warn("%s", *warning);
    if (load_slots(files, err) < 0 || load_jobs(files, err) < 0)
        return -1;
    if (files->userprio_path == NULL)
        return 0;
    return ad_file_read(files->store, files->userprio_path, FORM_AUTO, receive_account, files, err);
}

void match_files_run(struct match_files *files)
{
    struct cycle_input *input = &files->input;

    if (!files->has_now)
        input->now = clock_epoch();
    files->requests = request_table_create();
    request_table_reserve(files->requests, files->jobs.count);
    for (size_t i = 0; i < files->jobs.count; i++) {
        const struct idle_job *job = &files->jobs.items[i];

        if (i + ADS_AHEAD < files->jobs.count)
            ad_prefetch(job[ADS_AHEAD].ad);
        request_table_add(files->requests,
                          &(struct request){ job->ad, job->id, 1, .protocol = CLAIM_ANY });
    }
    input->snapshot = slot_table_snapshot(files->slots);
    input->requests = request_table_snapshot(files->requests);
    input->accounts = files->accounts;
    files->cache = cycle_cache_create(files->policy);
    files->decision = cycle_run(files->cache, input);
}

void match_files_close(struct match_files *files)
{
    decision_destroy(files->decision);
    cycle_cache_destroy(files->cache);
    request_table_destroy(files->requests);
    accounts_destroy(files->accounts);
    vec_foreach (job, &files->jobs)
        ad_release(job->ad);
    vec_free(&files->jobs);
    slot_table_destroy(files->slots);
    policy_destroy(files->policy);
    config_destroy(files->config);
    ad_store_destroy(files->store);
}
