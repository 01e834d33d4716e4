#include "cli/jobs/batches.h"

#include <inttypes.h>

#include "cli/jobs/job_views.h"
#include "cli/jobs/queue_query.h"
#include "pool/attr_names.h"
#include "pool/job_id.h"
#include "report/table.h"
#include "report/units.h"

struct job_batch {
    char *owner;
    char *name;
    int64_t submitted_at;
    struct job_id first;
    struct job_id last;
    int64_t total; /* that were submitted */
    int64_t present;
    int64_t counts[JOB_HELD + 1];
    char *reason; /* of the first job that has one */
};

static struct job_batch *find_batch(struct job_batches *batches, const struct ad *job,
                                    struct job_id id)
{
    const char *owner = ad_string(job, ATTR_OWNER);
    const char *given = ad_string(job, ATTR_JOB_BATCH_NAME);
    char *name = given != NULL ? xstrdup(given) : xasprintf("ID: %d", id.cluster);
    char *key = xasprintf("%s %s", owner != NULL ? owner : "", name);
    struct map_entry *entry = map_entry(&batches->by_key, key);

    if (entry->value == NULL) {
        struct job_batch batch = { .owner = xstrdup(owner != NULL ? owner : ""),
                                   .name = xstrdup(name),
                                   .submitted_at = ad_int(job, ATTR_Q_DATE, 0),
                                   .first = id };

        entry->value = xmemdup(&batch, sizeof(batch));
    }
    free(key);
    free(name);
    return entry->value;
}

void job_batches_add(struct job_batches *batches, const struct ad *job)
{
    struct job_id id = job_id_in(job);
    struct job_batch *batch = find_batch(batches, job, id);
    int64_t status = ad_int(job, ATTR_JOB_STATUS, 0);

    if (batch->last.cluster != id.cluster)
        batch->total += (int32_t)ad_int(job, ATTR_TOTAL_SUBMIT_PROCS, 0);
    batch->last = id;
    batch->present++;
    if (status >= JOB_IDLE && status <= JOB_HELD)
        batch->counts[status]++;
    if (batch->reason == NULL && job_wait_reason(job) != NULL)
        batch->reason = xstrdup(job_wait_reason(job));
}

static void add_count(struct table *table, int64_t count)
{
    if (count > 0)
        table_textf(table, "%" PRId64, count);
    else
        table_text(table, "_");
}

static void add_ids(struct table *table, struct job_id first, struct job_id last)
{
    if (first.cluster != last.cluster)
        table_textf(table, JOB_ID_FORMAT " ... " JOB_ID_FORMAT, JOB_ID_ARGS(first),
                    JOB_ID_ARGS(last));
    else if (first.proc != last.proc)
        table_textf(table, JOB_ID_FORMAT "-%d", JOB_ID_ARGS(first), last.proc);
    else
        table_textf(table, JOB_ID_FORMAT, JOB_ID_ARGS(first));
}

void job_batches_print(const struct job_batches *batches, bool are_whole)
{
    static const struct column columns[] = {
        { .heading = "OWNER" },
        { .heading = "BATCH_NAME" },
        { .heading = "SUBMITTED", .flush_right = true },
        { .heading = "DONE", .width = 5, .flush_right = true },
        { .heading = "RUN", .width = 5, .flush_right = true },
        { .heading = "IDLE", .width = 5, .flush_right = true },
        { .heading = "HOLD", .width = 5, .flush_right = true },
        { .heading = "TOTAL", .width = 5, .flush_right = true },
        { .heading = "JOB_IDS" },
        { .heading = "REASON" },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));
    struct buf date = { 0 };

    map_foreach (entry, &batches->by_key) {
        const struct job_batch *batch = entry->value;

        buf_truncate(&date, 0);
        date_print(&date, batch->submitted_at);
        table_text(table, batch->owner);
        table_text(table, batch->name);
        table_text(table, buf_text(&date));
        add_count(table, are_whole ? batch->total - batch->present : 0);
        add_count(table, batch->counts[JOB_RUNNING]);
        add_count(table, batch->counts[JOB_IDLE]);
        add_count(table, batch->counts[JOB_HELD]);
        add_count(table, batch->total);
        add_ids(table, batch->first, batch->last);
        table_text(table, batch->reason != NULL ? batch->reason : "");
    }
    table_print(table, TABLE_TEXT);
    table_destroy(table);
    buf_free(&date);
}

static void batch_free(void *item)
{
    struct job_batch *batch = item;

    free(batch->owner);
    free(batch->name);
    free(batch->reason);
    free(batch);
}

void job_batches_free(struct job_batches *batches)
{
    map_free(&batches->by_key, batch_free);
}
