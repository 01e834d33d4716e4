#include "queue/lifecycle.h"

#include <inttypes.h>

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

static const char *hold_code_name(int64_t code)
{
    static const char *const names[] = {
        [HOLD_BY_USER] = "UserRequest",
        [HOLD_BY_JOB_POLICY] = "JobPolicy",
        [HOLD_CANNOT_START] = "FailedToCreateProcess",
        [HOLD_OUTPUT_FAILED] = "TransferOutputError",
        [HOLD_INPUT_FAILED] = "TransferInputError",
        [HOLD_BY_SYSTEM_POLICY] = "SystemPolicy",
        [HOLD_OVER_REQUEST] = "JobOutOfResources",
        [HOLD_JOB_DURATION] = "JobDurationExceeded",
        [HOLD_EXECUTE_DURATION] = "JobExecuteExceeded",
    };

    return (uint64_t)code < ARRAY_SIZE(names) && names[code] != NULL ? names[code] : "Unspecified";
}

/* NumHoldsByReason is a nested ad, such as [ JobOutOfResources = 2 ]. */
static void count_hold(struct ad_builder *builder, const struct ad *job, int64_t code)
{
    struct ad_key name = ad_key(hold_code_name(code));
    struct buf text = { 0 };
    struct ad_attr attr;
    int64_t count = 0;

    buf_putc(&text, '[');
    if (ad_find(job, ad_key(ATTR_NUM_HOLDS_BY_REASON), &attr) && attr.expr != NULL) {
        const struct term *counts = expr_term(attr.expr);

        for (size_t i = 0; counts->kind == TERM_RECORD && i < counts->count; i++) {
            const struct term *field = &counts->operands[i];
            int64_t its = 0;

            if (field->operands->kind == TERM_LITERAL)
                value_to_int(field->operands->literal, &its);
            if (ad_key_equals(field->name->key, name))
                count = its < INT32_MAX ? its : 0;
            else
                buf_printf(&text, " %s = %" PRId64 ";", field->name->spelling, its);
        }
    }
    buf_printf(&text, " %s = %" PRId64 " ]", name.text, count + 1);
    ad_set_text(builder, ATTR_NUM_HOLDS_BY_REASON, span_of(text.data), SYNTAX_NEW, NULL);
    buf_free(&text);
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
    count_hold(builder, job->ad, reason->code);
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
