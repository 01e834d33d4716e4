/* requirements.c - Rank, and Requirements with the clauses that HTCondor adds for the user. */
#include <strings.h>

#include "pool/attr_names.h"
#include "submit/draft.h"

#define REQUEST_PREFIX "Request"

struct clauses {
    struct draft *draft;
    const struct ad *job;
    struct buf text;
    struct map mentioned; /* the slot's attributes that the user's own clauses read */
};

static struct given vanilla_knob(struct draft *draft, const char *own, const char *general)
{
    struct given given = draft_knob(draft, own);

    return given.text != NULL ? given : draft_knob(draft, general);
}

void draft_rank(struct draft *draft)
{
    struct given rank = draft_get(draft, "rank", "preferences");
    struct given appended = vanilla_knob(draft, KNOB_APPEND_RANK_VANILLA, KNOB_APPEND_RANK);

    if (rank.text == NULL)
        rank = vanilla_knob(draft, KNOB_DEFAULT_RANK_VANILLA, KNOB_DEFAULT_RANK);
    if (rank.text == NULL)
        rank = appended;
    else if (appended.text != NULL)
        rank.text = draft_printf(draft, "(%s) + (%s)", rank.text, appended.text);
    ad_set_real(draft->builder, ATTR_RANK, 0);
    draft_set(draft, ATTR_RANK, rank);
}

static void add(struct clauses *clauses, const char *clause)
{
    buf_puts(&clauses->text, clauses->text.len > 0 ? " && " : "");
    buf_puts(&clauses->text, clause);
}

static void note_mention(void *context, enum term_side side, const struct ad_name *name)
{
    struct clauses *clauses = context;

    if (side != SIDE_MY)
        map_entry(&clauses->mentioned,
                  text_starts_folded(name->spelling, ATTR_OPSYS) ? ATTR_OPSYS : name->spelling);
}

static bool mentions(const struct clauses *clauses, const char *attribute)
{
    return map_has(&clauses->mentioned, attribute);
}

static void add_own(struct clauses *clauses, struct given given)
{
    struct allot_err err;
    const struct expr *expr;

    if (given.text == NULL)
        return;
    expr = expr_parse(clauses->draft->context->store, span_of(given.text), SYNTAX_OLD, &err);
    if (expr == NULL)
        draft_fail(clauses->draft, given, "%s in `%.200s`", err.text, given.text);
    else
        term_reads(expr_term(expr), note_mention, clauses);
    if (mentions(clauses, ATTR_REQUIREMENTS))
        draft_fail(clauses->draft, given, "it refers to itself; did you mean $(requirements)?");
    add(clauses, draft_printf(clauses->draft, "(%s)", given.text));
    expr_release(expr);
}

static void add_platform(struct clauses *clauses, const char *attribute)
{
    const char *here = config_string(clauses->draft->context->config, attribute);

    if (here != NULL && !mentions(clauses, attribute))
        add(clauses, draft_printf(clauses->draft, "(TARGET.%s == \"%s\")", attribute, here));
}

/* Whether the job may ask for more than every slot has. */
static bool asks_above(const struct clauses *clauses, const char *request, double least)
{
    struct ad_attr attr;
    double amount;

    return ad_find(clauses->job, ad_key(request), &attr) &&
           !(attr.is_constant && value_to_real(attr.constant, &amount) && amount <= least);
}

static bool is_custom_request(const char *name)
{
    static const char *const others[] = { ATTR_REQUEST_CPUS, ATTR_REQUEST_DISK,
                                          ATTR_REQUEST_MEMORY };

    for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
        if (strcasecmp(name, others[i]) == 0)
            return false;
    }
    return text_starts_folded(name, REQUEST_PREFIX) && strlen(name) > strlen(REQUEST_PREFIX) + 1 &&
           name[strlen(REQUEST_PREFIX)] != '_' && !text_starts(name, "Requested");
}

static void add_custom_request(struct clauses *clauses, const char *request)
{
    struct draft *draft = clauses->draft;
    const char *resource = request + strlen(REQUEST_PREFIX);
    const char *pattern = ad_string(clauses->job, request);
    bool picks_devices = ad_has(clauses->job, draft_printf(draft, "Require%s", resource));

    /* A job's own clause on the count says nothing of which devices are free. */
    if (mentions(clauses,
                 picks_devices ? draft_printf(draft, "Available%s", resource) : resource) ||
        !asks_above(clauses, request, 0) || (pattern != NULL && *pattern == '\0'))
        return;
    if (pattern != NULL)
        add(clauses, draft_printf(draft, "regexp(%s, TARGET.%s)", request, resource));
    else if (picks_devices)
        add(clauses, draft_printf(draft, "(countMatches(MY.Require%s, TARGET.Available%s) >= %s)",
                                  resource, resource, request));
    else
        add(clauses, draft_printf(draft, "(TARGET.%s >= %s)", resource, request));
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_resources(struct clauses *clauses)
{
    VEC(const char *) requests = { 0 };
    struct ad_cursor cursor = { .ad = clauses->job };
    struct ad_attr attr;

    if (asks_above(clauses, ATTR_REQUEST_DISK, 0))
        add(clauses, "(TARGET.Disk >= RequestDisk)");
    else if (!ad_has(clauses->job, ATTR_REQUEST_DISK) && !mentions(clauses, ATTR_DISK))
        add(clauses, "(TARGET.Disk >= DiskUsage)");
    if (asks_above(clauses, ATTR_REQUEST_MEMORY, 1))
        add(clauses, "(TARGET.Memory >= RequestMemory)");
    if (asks_above(clauses, ATTR_REQUEST_CPUS, 1) && !mentions(clauses, ATTR_CPUS))
        add(clauses, "(TARGET.Cpus >= RequestCpus)");
    while (ad_next(&cursor, &attr)) {
        if (is_custom_request(attr.name->spelling))
            vec_push(&requests, attr.name->spelling);
    }
    vec_sort(&requests, compare_names);
    vec_foreach (request, &requests)
        add_custom_request(clauses, *request);
    vec_free(&requests);
}

static void add_file_access(struct clauses *clauses)
{
#define SAME_FILES "(TARGET.FileSystemDomain == MY.FileSystemDomain)"
    const char *mode = ad_string(clauses->job, ATTR_SHOULD_TRANSFER_FILES);
    bool never = mode != NULL && strcasecmp(mode, "NO") == 0;
    bool always = mode != NULL && strcasecmp(mode, "YES") == 0;

    if (mentions(clauses, never ? ATTR_FILE_SYSTEM_DOMAIN : ATTR_HAS_FILE_TRANSFER))
        return;
    if (never)
        add(clauses, SAME_FILES);
    else if (always || mentions(clauses, ATTR_FILE_SYSTEM_DOMAIN))
        add(clauses, "(TARGET.HasFileTransfer)");
    else
        add(clauses, "(" SAME_FILES " || (TARGET.HasFileTransfer))");
}

void draft_requirements(struct draft *draft, const struct ad *job)
{
    struct clauses clauses = { .draft = draft, .job = job, .mentioned.ignore_case = true };
    struct given own = draft_get(draft, "requirements", NULL);

    if (ad_has(job, ATTR_REQUIREMENTS)) {
        if (own.text != NULL)
            draft_warn(draft, own, "has no effect, since +Requirements replaces it");
        return;
    }
    add_own(&clauses, own);
    add_own(&clauses, vanilla_knob(draft, KNOB_APPEND_REQ_VANILLA, KNOB_APPEND_REQUIREMENTS));
    add_platform(&clauses, ATTR_ARCH);
    add_platform(&clauses, ATTR_OPSYS);
    add_resources(&clauses);
    add_file_access(&clauses);
    own.text = buf_text(&clauses.text);
    draft_set(draft, ATTR_REQUIREMENTS, own);
    buf_free(&clauses.text);
    map_free(&clauses.mentioned, NULL);
}
