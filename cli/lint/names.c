/* names.c - for each name that the site set: who reads it, and whether it is a slip of the pen. */
#include "base/arena.h"
#include "base/spelling.h"
#include "cli/lint/foreign.h"
#include "config/daemon_role.h"

#define LEFT_TO_THE_COLLECTOR                                                                      \
    "COLLECTOR_* HAD HAD_* REPLICATION REPLICATION_* MASTER_HAD_* MASTER_*_CONTROLLER "            \
    "KEEP_POOL_HISTORY POOL_HISTORY_* IGNORE_INVALIDATE"

static bool differs_in_underscores(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_");
        b += strspn(b, "_");
        if (*a == '\0' || ascii_lower(*a) != ascii_lower(*b))
            return *a == *b;
    }
}

/* Where a row ends in a <word>, the word is what follows in the name, give or take a letter. */
static void consider_row(struct spelling *spelling, const char *row, struct arena *candidates)
{
    size_t fixed = strcspn(row, "<"), len = strlen(spelling->typed);

    if (differs_in_underscores(spelling->typed, row)) {
        *spelling = (struct spelling){ spelling->typed, row, .edits = 1 };
        return;
    }
    if (row[fixed] == '\0') {
        spelling_consider(spelling, row);
        return;
    }
    if (fixed == 0 || !text_ends(row, ">") || strchr(row + fixed + 1, '<') != NULL)
        return;
    for (size_t word = fixed - 1; word <= fixed + 1 && word < len; word++) {
        char *candidate = arena_alloc(candidates, fixed + len - word + 1, 1);

        memcpy(mempcpy(candidate, row, fixed), spelling->typed + word, len - word);
        if (spelling->typed[word - 1] == '_')
            spelling_consider(spelling, candidate);
    }
}

static bool report_typo(struct lint *lint, const char *name, const char *plain)
{
    struct spelling spelling = { .typed = plain };
    struct arena candidates = { 0 };
    const struct knob_section *section;
    bool is_typo;

    for (size_t i = 0; (section = knob_section_at(i)) != NULL; i++) {
        for (size_t row = 0; row < section->count; row++)
            consider_row(&spelling, section->knobs[row].name, &candidates);
    }
    /* What fits one of HTCondor's families may be its own knob, so it has to be closer. */
    is_typo = spelling.nearest != NULL && (spelling.edits == 1 || foreign_find(plain) == NULL);
    if (is_typo)
        lint_report(lint, SEVERITY_WARNING, name, "nothing reads this; did you mean %s?",
                    spelling.nearest);
    arena_free(&candidates);
    return is_typo;
}

/* The name without a prefix that Allot's programs may go by. NULL if it is for another's. */
static const char *plain_name(const struct lint *lint, const char *name)
{
    const char *plain = config_unprefixed(lint->config, name);
    const char *dot = strchr(name, '.');
    bool is_foreign;
    char *prefix;

    if (plain != name || dot == NULL || text_starts_folded(name, "GROUP_") ||
        lint_fits_any("*_LIMIT CONCURRENCY_LIMIT_*", name))
        return plain;
    prefix = xstrndup(name, (size_t)(dot - name));
    is_foreign = foreign_is_subsystem(prefix);
    free(prefix);
    /* Any other prefix may be the name of a node. */
    return is_foreign ? NULL : dot + 1;
}

/* A row with a <word> can fit HTCondor's knob or a site's macro by chance. */
static const struct knob *honouring_row(const struct setting *setting, const char *plain)
{
    const struct knob *row = knob_find(plain);

    if (row == NULL || strchr(row->name, '<') == NULL)
        return row;
    if (foreign_is_named(plain) || (row->name[0] == '<' && setting->used))
        return NULL;
    return row;
}

static bool asks_for_nothing(const struct lint *lint, const char *name)
{
    const char *value = config_string(lint->config, name);

    return value == NULL || span_equals_folded(span_trim(span_of(value)), "false");
}

/* Any prefix may be a node's name, but not one that is a slip away from a daemon's. */
static bool report_mistyped_prefix(struct lint *lint, const char *name, const char *plain)
{
    static const char *const daemons[] = { "NEGOTIATOR", "COLLECTOR", "SCHEDD", "STARTD" };
    char *prefix = xstrndup(name, strcspn(name, "."));
    struct spelling spelling = { .typed = prefix };

    for (size_t i = 0; plain != name && i < ARRAY_SIZE(daemons); i++)
        spelling_consider(&spelling, daemons[i]);
    free(prefix);
    if (spelling.nearest == NULL || spelling.edits == 0)
        return false;
    lint_report(lint, SEVERITY_WARNING, name, "nothing reads this; did you mean %s.%s?",
                spelling.nearest, plain);
    return true;
}

/* A transform or a submit requirement counts only if its list names it. */
static void check_listed(struct lint *lint, const struct setting *setting, const struct knob *row)
{
    bool is_listed = false;
    size_t fixed = strcspn(row->name, "<");
    char *list;
    strvec names;

    if (setting->used ||
        !lint_fits_any("JOB_TRANSFORM_<name> SUBMIT_REQUIREMENT_<name>", row->name))
        return;
    list = xasprintf("%.*sNAMES", (int)fixed, row->name);
    names = config_list(lint->config, list);
    vec_foreach (name, &names)
        is_listed |= strcasecmp(*name, plain_name(lint, setting->name) + fixed) == 0;
    if (!is_listed)
        lint_report(lint, SEVERITY_WARNING, setting->name, "it has no effect until %s lists it",
                    list);
    strvec_free(&names);
    free(list);
}

/* ALLOTD_ROLE puts allotd's files where the daemon that it replaces had its own. */
static bool is_read_in_role(const struct lint *lint, const char *name)
{
    return daemon_role_of(lint->config) != DAEMON_ROLE_NONE &&
           lint_fits_any("LOG LOCK SPOOL COLLECTOR_LOG NEGOTIATOR_LOG COLLECTOR_ADDRESS_FILE "
                         "NEGOTIATOR_ADDRESS_FILE",
                         name);
}

static struct knob_verdict judge(struct lint *lint, const struct setting *setting)
{
    const char *plain = plain_name(lint, setting->name);
    struct knob_verdict verdict = { setting, STANDING_ELSEWHERE, NULL };
    const struct foreign_knobs *family;
    bool is_used;

    if (plain == NULL)
        return verdict;
    if (report_mistyped_prefix(lint, setting->name, plain))
        return (struct knob_verdict){ setting, STANDING_UNKNOWN, NULL };
    verdict.row = honouring_row(setting, plain);
    family = foreign_find(plain);
    is_used = setting->used || map_has(&lint->attributes, plain);
    if (verdict.row != NULL || is_read_in_role(lint, plain))
        verdict.standing = STANDING_HONOURED;
    else if (lint_keeps_collector(lint) && lint_fits_any(LEFT_TO_THE_COLLECTOR, plain))
        verdict.standing = STANDING_ELSEWHERE;
    else if (!is_used && !foreign_is_named(plain) && report_typo(lint, setting->name, plain))
        verdict.standing = STANDING_UNKNOWN;
    else if (family != NULL && family->standing == STANDING_UNSUPPORTED)
        verdict.standing =
            asks_for_nothing(lint, setting->name) ? STANDING_NEEDLESS : family->standing;
    else if (is_used && !foreign_is_named(plain))
        verdict.standing = STANDING_MACRO;
    else if (family != NULL)
        verdict.standing = family->standing;
    else
        verdict.standing = setting->from_template || config_default(lint->config, plain) != NULL
                               ? STANDING_MACRO
                               : STANDING_UNKNOWN;
    return verdict;
}

void check_names(struct lint *lint)
{
    struct map advised = { 0 };

    map_foreach (entry, &config_settings(lint->config)->by_name) {
        struct knob_verdict verdict = judge(lint, entry->value);
        const char *advice;

        vec_push(&lint->verdicts, verdict);
        if (verdict.row != NULL)
            check_listed(lint, entry->value, verdict.row);
        if (verdict.standing != STANDING_UNSUPPORTED)
            continue;
        /* The first knob of a feature speaks for the rest, which the summary lists. */
        advice = foreign_find(plain_name(lint, entry->key))->advice;
        if (!map_has(&advised, advice))
            lint_report(lint, SEVERITY_WARNING, entry->key, "unsupported: %s", advice);
        map_entry(&advised, advice);
    }
    map_free(&advised, NULL);
}
