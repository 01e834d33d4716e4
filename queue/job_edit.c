#include "queue/job_edit.h"

#include <inttypes.h>
#include <strings.h>

#include "queue/internal.h"
#include "submit/job_size.h"

#define PAYS "it says who pays for the job"
#define WAS_SENT "the job's input files were sent when it was submitted"

/* NULL if nothing speaks against it. */
static const char *why_fixed(const struct ad_name *name)
{
    static const struct {
        const char *name;
        const char *why;
    } fixed[] = {
        { ATTR_ACCOUNTING_GROUP, PAYS }, { ATTR_ACCT_GROUP, PAYS },
        { ATTR_ACCT_GROUP_USER, PAYS },  { ATTR_NICE_USER, PAYS },
        { ATTR_CMD, WAS_SENT },          { ATTR_IWD, WAS_SENT },
        { ATTR_JOB_INPUT, WAS_SENT },    { ATTR_TRANSFER_EXECUTABLE, WAS_SENT },
        { ATTR_TRANSFER_IN, WAS_SENT },  { ATTR_TRANSFER_INPUT, WAS_SENT },
    };

    for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
        if (strcasecmp(name->spelling, fixed[i].name) == 0)
            return fixed[i].why;
    }
    return attr_is_reserved(name) ? "only the queue sets it" : NULL;
}

static bool is_among(const strvec *names, const char *name)
{
    vec_foreach (listed, names) {
        if (strcasecmp(*listed, name) == 0)
            return true;
    }
    return false;
}

int job_edit_check(const struct queue_rules *rules, const struct ad *changes, bool is_administrator,
                   struct allot_err *err)
{
    struct ad_attr attr;

    for (struct ad_cursor cursor = { .ad = changes }; ad_next(&cursor, &attr);) {
        const char *name = attr.name->spelling;
        const char *why = why_fixed(attr.name);

        if (why == NULL && is_among(&rules->immutable_names, name))
            why = "it is in " KNOB_IMMUTABLE_JOB_ATTRS;
        if (why == NULL && !is_administrator && is_among(&rules->protected_names, name))
            why = "it is in " KNOB_PROTECTED_JOB_ATTRS ", so ask an administrator";
        if (why != NULL)
            return err_set(err, "%s cannot be edited: %s", name, why);
        if (text_starts_folded(name, "Request") && ad_real(changes, name, 0) < 0)
            return err_set(err, "%s: a job cannot ask for less than nothing", name);
    }
    return 0;
}

static int check_edited(const struct queue *queue, const struct ad *ad, int64_t now,
                        strvec *warnings, struct allot_err *err)
{
    /* As many as the job and its cluster may have had at submit, and room for the queue's own. */
    const size_t attributes_max = (size_t)3 * GIVEN_ATTRIBUTES_MAX;
    struct admission *admission = queue->rules->admission;
    struct eval_account account = { .steps_left = EVAL_STEPS_MAX / 2 };
    int rc;

    if (ad_count(ad) > attributes_max)
        return err_set(err, "an edited job may have at most %zu attributes", attributes_max);
    if (job_check_size(ad, err) < 0)
        return -1;
    admission_charge_to(admission, &account);
    rc = admission_check(admission, ad, now, warnings, err);
    admission_charge_to(admission, NULL);
    if (account.steps_left < 0)
        return err_set(err, "the expressions that the site's requirements read of the job cost too "
                            "much: simplify them");
    return rc;
}

int job_edit(struct queue *queue, struct job *job, const struct ad *changes, int64_t now,
             strvec *warnings, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin_copy(job->ad);
    const struct ad *edited;
    int rc;

    ad_set_all(builder, changes);
    edited = ad_finish(builder);
    rc = check_edited(queue, edited, now, warnings, err);
    if (rc == 0)
        job_save(queue, job, ad_begin_copy(edited));
    ad_release(edited);
    return rc;
}

/* The first amount in the list that is more than the job asks for, or 0. */
static int64_t next_amount(struct evaluator *ev, const struct ad *job, const char *request,
                           const char *retries)
{
    int64_t present = ad_int(job, request, 0);
    struct value list =
        eval_key(ev, ad_key(retries), &(struct ad_view){ .ad = job }, &(struct ad_view){ 0 });

    for (size_t i = 0; list.type == VALUE_LIST && i < list_count(list.list); i++) {
        int64_t amount;

        if (value_to_int(eval_list_item(ev, list.list, i), &amount) && amount > present)
            return amount;
    }
    return 0;
}

char *job_raise_request(struct queue *queue, struct job *job, const struct hold_reason *hold,
                        int64_t now)
{
    bool is_memory = hold->subcode == HOLD_SUBCODE_MEMORY;
    const char *request = is_memory ? ATTR_REQUEST_MEMORY : ATTR_REQUEST_DISK;
    struct ad_builder *builder;
    const struct ad *changes;
    strvec warnings = { 0 };
    int64_t amount;
    int rc;

    if (hold->code != HOLD_OVER_REQUEST)
        return NULL;
    evaluator_set_time(queue->rules->evaluator, now);
    amount = next_amount(queue->rules->evaluator, job->ad, request,
                         is_memory ? ATTR_RETRY_REQUEST_MEMORY : ATTR_RETRY_REQUEST_DISK);
    if (amount <= 0)
        return NULL;
    builder = ad_begin(queue->store);
    ad_set_int(builder, request, amount);
    changes = ad_finish(builder);
    rc = job_edit_check(queue->rules, changes, false, NULL) < 0
             ? -1
             : job_edit(queue, job, changes, now, &warnings, NULL);
    ad_release(changes);
    strvec_free(&warnings);
    return rc < 0 ? NULL : xasprintf("it went over its %s, which is now %" PRId64, request, amount);
}
