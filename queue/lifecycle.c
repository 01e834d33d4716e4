#include "queue/lifecycle.h"

#include "pool/attr_names.h"
#include "queue/internal.h"
#include "queue/user_log.h"

struct ad_builder *job_begin_status(const struct job *job, enum job_status status, int64_t now)
{
    struct ad_builder *builder = ad_begin_copy(job->ad);

    ad_set_int(builder, ATTR_LAST_JOB_STATUS, job->status);
    ad_set_int(builder, ATTR_JOB_STATUS, status);
    ad_set_int(builder, ATTR_ENTERED_CURRENT_STATUS, now);
    return builder;
}

bool job_hold(struct queue *queue, struct job *job, const struct hold_reason *reason, int64_t now)
{
    struct ad_builder *builder;
    struct buf event = { 0 };

    if (job->status != JOB_IDLE && job->status != JOB_RUNNING)
        return false;
    builder = job_begin_status(job, JOB_HELD, now);
    ad_set_string(builder, ATTR_HOLD_REASON, reason->text);
    ad_set_int(builder, ATTR_HOLD_REASON_CODE, reason->code);
    ad_set_int(builder, ATTR_HOLD_REASON_SUB_CODE, reason->subcode);
    ad_set_int(builder, ATTR_NUM_HOLDS, ad_int(job->ad, ATTR_NUM_HOLDS, 0) + 1);
    if (reason->code != HOLD_BY_USER)
        ad_set_int(builder, ATTR_NUM_SYSTEM_HOLDS, ad_int(job->ad, ATTR_NUM_SYSTEM_HOLDS, 0) + 1);
    job_save(queue, job, builder);
    event_held(&event, job, now);
    log_entry_add(queue->changes, job, &event);
    return true;
}

bool job_release(struct queue *queue, struct job *job, const char *reason, int64_t now)
{
    static const char *const renames[][2] = {
        { ATTR_HOLD_REASON, ATTR_LAST_HOLD_REASON },
        { ATTR_HOLD_REASON_CODE, ATTR_LAST_HOLD_REASON_CODE },
        { ATTR_HOLD_REASON_SUB_CODE, ATTR_LAST_HOLD_REASON_SUB_CODE },
    };
    struct ad_builder *builder;
    struct buf event = { 0 };
    struct ad_attr attr;

    if (job->status != JOB_HELD)
        return false;
    builder = job_begin_status(job, JOB_IDLE, now);
    for (size_t i = 0; i < ARRAY_SIZE(renames); i++) {
        if (ad_find(job->ad, ad_key(renames[i][0]), &attr))
            ad_set_attr(builder, renames[i][1], &attr);
        ad_unset(builder, renames[i][0]);
    }
    ad_set_string(builder, ATTR_RELEASE_REASON, reason);
    job_save(queue, job, builder);
    event_released(&event, job, now);
    log_entry_add(queue->changes, job, &event);
    return true;
}

bool job_remove(struct queue *queue, struct job *job, const char *reason, int64_t now)
{
    struct ad_builder *builder;
    struct buf event = { 0 };

    if (job->status == JOB_REMOVED)
        return false;
    builder = job_begin_status(job, JOB_REMOVED, now);
    ad_set_string(builder, ATTR_REMOVE_REASON, reason);
    job_replace_ad(queue, job, builder);
    event_aborted(&event, job, now);
    log_entry_add(queue->changes, job, &event);
    if (job->claim != NULL)
        job_write(queue->changes, job);
    else
        job_retire(queue, job, now);
    return true;
}
