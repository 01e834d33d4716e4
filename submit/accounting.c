/* accounting.c - who is charged for a job, and which limits it counts against. */
#include "pool/attr_names.h"
#include "submit/draft.h"

static void set_name(struct draft *draft, const char *attribute, struct given given)
{
    if (strpbrk(given.text, " \t\n\"") != NULL)
        draft_fail(draft, given, "a name has no spaces or quotes, unlike `%s`", given.text);
    ad_set_string(draft->builder, attribute, given.text);
}

static void set_group(struct draft *draft)
{
    struct given group = draft_get(draft, "accounting_group", ATTR_ACCOUNTING_GROUP);
    struct given user = draft_get(draft, "accounting_group_user", ATTR_ACCT_GROUP_USER);
    struct given nice = draft_get(draft, "nice_user", ATTR_NICE_USER);

    if (draft_bool(draft, nice, false)) {
        ad_set_int(draft->builder, ATTR_MAX_JOB_RETIREMENT_TIME, 0);
        if (group.text == NULL)
            group = draft_knob(draft, KNOB_NICE_USER_ACCOUNTING_GROUP_NAME);
        else
            draft_warn(draft, nice, "does not change the group, since accounting_group is set");
    }
    if (group.text == NULL && user.text == NULL)
        return;
    if (user.text == NULL)
        user.text = draft->context->owner;
    set_name(draft, ATTR_ACCT_GROUP_USER, user);
    if (group.text != NULL)
        set_name(draft, ATTR_ACCT_GROUP, group);
    ad_set_string(draft->builder, ATTR_ACCOUNTING_GROUP,
                  group.text != NULL ? draft_printf(draft, "%s.%s", group.text, user.text)
                                     : user.text);
}

/* NAME or NAME:AMOUNT, where the name may have one dot. */
static bool is_limit(const char *limit)
{
    struct span name = { limit, strcspn(limit, ":") };
    struct span first = { limit, strcspn(limit, ".:") };
    double amount;

    if (limit[name.len] == ':' && !text_to_real(limit + name.len + 1, &amount))
        return false;
    return ad_name_is_plain(first) &&
           (first.len == name.len || ad_name_is_plain(span_after(name, first.len + 1)));
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Lower-cased and sorted, so that jobs with equal limits have equal ads. */
static void set_limits(struct draft *draft)
{
    struct given list = draft_get(draft, "concurrency_limits", NULL);
    struct given expression = draft_get(draft, "concurrency_limits_expr", NULL);
    struct buf joined = { 0 };
    strvec limits;

    draft_set(draft, ATTR_CONCURRENCY_LIMITS, expression);
    if (list.text == NULL)
        return;
    if (expression.text != NULL)
        draft_fail(draft, expression, "it cannot be used together with concurrency_limits");
    limits = text_split(list.text, LIST_SEPARATORS);
    vec_foreach (limit, &limits) {
        if (!is_limit(text_lower(*limit)))
            draft_fail(draft, list, "expected NAME or NAME:AMOUNT, not `%s`", *limit);
    }
    vec_sort(&limits, compare_texts);
    vec_foreach (limit, &limits)
        buf_printf(&joined, "%s%s", joined.len > 0 ? "," : "", *limit);
    ad_set_string(draft->builder, ATTR_CONCURRENCY_LIMITS, buf_text(&joined));
    strvec_free(&limits);
    buf_free(&joined);
}

void draft_accounting(struct draft *draft)
{
    set_group(draft);
    set_limits(draft);
}
