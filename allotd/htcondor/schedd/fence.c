#include "allotd/htcondor/schedd/fence.h"

#include <stdio.h>
#include <string.h>

#include "allotd/htcondor/common/htcondor.h"
#include "base/buf.h"
#include "pool/attr_names.h"

/* Only the match ad has it, where the fence must not stop the first job. */
#define MATCH_MARKER "AllotMatch"

/* A pattern for the beginning of any greater number that has as many digits. */
static void put_greater_than(struct buf *pattern, int64_t number)
{
    char digits[sizeof("-9223372036854775808")];
    int length = snprintf(digits, sizeof(digits), "%lld", (long long)number);
    const char *bar = "";

    for (int i = 0; i < length; i++) {
        if (digits[i] < '9') {
            buf_printf(pattern, "%s%.*s[%c-9]", bar, i, digits, digits[i] + 1);
            bar = "|";
        }
    }
}

/*
 * Free cores alone would not do: a job that ends meanwhile adds to them. So this counts the dynamic
 * slots that are younger than all we knew of. ClassAds have no loop, but regexps() can write one
 * letter for each time that it finds such a number in the list.
 */
static void put_started_jobs(struct buf *text, const struct fence *fence)
{
    if (fence->newest_child_at <= 0) {
        buf_puts(text, "size(ChildEnteredCurrentState)");
        return;
    }
    buf_puts(text, "size(regexps(\",(");
    put_greater_than(text, fence->newest_child_at);
    buf_puts(text, ")\", strcat(\",\", join(\",\", ChildEnteredCurrentState)), \"x\", \"g\"))");
}

bool fence_admits_leftovers(const struct fence *fence)
{
    return fence->jobs > 1 && (fence->cores >= fence->free_cores ||
                               fence->cores - fence->first_cores >= fence->widest_cores);
}

static void put_budget_is_spent(struct buf *text, const struct fence *fence)
{
    double others_cores = fence->free_cores - fence->cores;

    if (!fence_admits_leftovers(fence)) {
        buf_puts(text, "true");
        return;
    }
    buf_puts(text, "(");
    put_started_jobs(text, fence);
    buf_printf(text, " >= %zu) =?= true", fence->jobs);
    /* The schedd picks the next job, and it may be the widest that fits. */
    if (others_cores > 0)
        buf_printf(text, " || Cpus < %.17g", others_cores + fence->widest_cores);
    else if (fence->widest_cores > fence->cores - fence->first_cores)
        buf_printf(text, " || Cpus >= %.17g", fence->widest_cores);
}

/* If the job that the match names has gone, the schedd picks another. It must be no wider. */
static void bound_first_job(struct ad_builder *match_ad, const struct ad *slot, double cores)
{
    struct ad_attr requirements;
    char *text;

    if (!ad_find(slot, ad_key(ATTR_REQUIREMENTS), &requirements))
        return;
    text = xasprintf("AllotSlotRequirements && (TARGET.RequestCpus > %.17g) =!= true", cores);
    ad_set_attr(match_ad, ATTR_ALLOT_SLOT_REQUIREMENTS, &requirements);
    ad_set_text(match_ad, ATTR_REQUIREMENTS, span_of(text), SYNTAX_OLD, NULL);
    free(text);
}

/* The schedd lets the user whom AuthenticatedIdentity names through, and anyone if it is empty. */
static void name_no_user(struct ad_builder *match_ad, const struct ad *slot, const char *owner)
{
    const char *identity = ad_text(slot, ATTR_AUTHENTICATED_IDENTITY);

    if (identity[0] == '\0' ||
        span_equals((struct span){ identity, strcspn(identity, "@") }, owner))
        ad_set_string(match_ad, ATTR_AUTHENTICATED_IDENTITY, "the startd");
}

bool fence_is_possible(const struct ad *slot, const char *submitter)
{
    return !ad_bool(slot, ATTR_RESTRICT_TO_AUTHENTICATED_IDENTITY, false) &&
           !text_starts(submitter, DEDICATED_SCHEDULER_PREFIX);
}

void fence_add(struct ad_builder *match_ad, const struct ad *slot, const char *owner,
               const struct fence *fence)
{
    struct buf text = { 0 };

    buf_puts(&text, MATCH_MARKER " =!= true && (PartitionableSlot =?= true ? ");
    put_budget_is_spent(&text, fence);
    if (fence->reuse_until != 0)
        buf_printf(&text, " : time() > %lld)", (long long)fence->reuse_until);
    else
        buf_puts(&text, " : false)");
    ad_set_bool(match_ad, MATCH_MARKER, true);
    ad_set_text(match_ad, ATTR_RESTRICT_TO_AUTHENTICATED_IDENTITY, span_of(text.data), SYNTAX_OLD,
                NULL);
    name_no_user(match_ad, slot, owner);
    if (ad_bool(slot, ATTR_PARTITIONABLE_SLOT, false))
        bound_first_job(match_ad, slot, fence->first_cores);
    buf_free(&text);
}
