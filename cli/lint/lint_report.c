/*
 * lint_report.c - the lint's report: the findings in the order of the files, then every knob's
 * standing.
 */
#include <stdio.h>

#include "cli/lint/checks.h"
#include "report/escape.h"
#include "report/table.h"

enum {
    LINE_COLUMNS = 100
};

static const char *const severities[] = { "error", "warning", "note" };

static const struct {
    const char *word; /* in JSON */
    const char *heading;
} standings[] = {
    [STANDING_HONOURED] = { "honoured", "Honoured" },
    [STANDING_MACRO] = { "macro", "Macros for other values, and attributes" },
    [STANDING_RELIED_ON] = { "relied-on",
                             "For HTCondor's daemons, but Allot's work depends on them" },
    [STANDING_ELSEWHERE] = { "other-daemon", "Only for HTCondor's own daemons and tools" },
    [STANDING_NEEDLESS] = { "needless", "Without effect, and not needed" },
    [STANDING_UNSUPPORTED] = { "unsupported", "Unsupported" },
    [STANDING_UNKNOWN] = { "unknown", "Unknown to Allot, and nothing refers to them" },
};

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    int order = strverscmp(a->origin, b->origin);

    if (order == 0)
        order = COMPARE(a->severity, b->severity);
    return order != 0 ? order : strcmp(a->text, b->text);
}

static void add_finding(struct buf *out, const struct finding *finding)
{
    char *line = xasprintf("%s%s%s: %s%s%s", finding->origin, *finding->origin != '\0' ? ": " : "",
                           severities[finding->severity], finding->knob,
                           *finding->knob != '\0' ? ": " : "", finding->text);

    escape_terminal(out, line);
    buf_putc(out, '\n');
    free(line);
}

/* The knobs of one row, such as all the quotas, count as one word. */
static void add_words(struct buf *out, const struct lint *lint, enum standing standing)
{
    struct map counts = { 0 };
    size_t column = LINE_COLUMNS;

    for (size_t i = 0; i < lint->verdicts.count; i++) {
        const struct knob_verdict *verdict = &lint->verdicts.items[i];
        struct map_entry *entry;

        if (verdict->standing != standing)
            continue;
        entry = map_entry(&counts, verdict->row != NULL && strchr(verdict->row->name, '<') != NULL
                                       ? verdict->row->name
                                       : verdict->setting->name);
        if (entry->value == NULL)
            entry->value = xcalloc(1, sizeof(size_t));
        ++*(size_t *)entry->value;
    }
    map_foreach (entry, &counts) {
        char *word = strchr(entry->key, '<') != NULL
                         ? xasprintf(" %s (%zu)", entry->key, *(size_t *)entry->value)
                         : xasprintf(" %s", entry->key);

        if (column + strlen(word) > LINE_COLUMNS) {
            buf_puts(out, "\n ");
            column = 1;
        }
        buf_puts(out, word);
        column += strlen(word);
        free(word);
    }
    map_free(&counts, free);
}

static void add_standing(struct buf *out, const struct lint *lint, enum standing standing)
{
    size_t count = 0;

    for (size_t i = 0; i < lint->verdicts.count; i++)
        count += lint->verdicts.items[i].standing == standing;
    if (count == 0)
        return;
    buf_printf(out, "%s (%zu):", standings[standing].heading, count);
    if (!lint->request->is_verbose)
        add_words(out, lint, standing);
    for (size_t i = 0; lint->request->is_verbose && i < lint->verdicts.count; i++) {
        const struct knob_verdict *verdict = &lint->verdicts.items[i];

        if (verdict->standing == standing)
            buf_printf(out, "\n  %s: %s", verdict->setting->origin, verdict->setting->name);
    }
    buf_putc(out, '\n');
}

static void add_text(struct buf *out, struct lint *lint)
{
    size_t counts[SEVERITY_COUNT] = { 0 };

    vec_foreach (finding, &lint->findings) {
        add_finding(out, finding);
        counts[finding->severity]++;
    }
    buf_repeat(out, '\n', out->len > 0 && lint->verdicts.count > 0);
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
        add_standing(out, lint, standing);
    buf_printf(out, "%s%zu error%s, %zu warning%s\n", out->len > 0 ? "\n" : "",
               counts[SEVERITY_ERROR], counts[SEVERITY_ERROR] == 1 ? "" : "s",
               counts[SEVERITY_WARNING], counts[SEVERITY_WARNING] == 1 ? "" : "s");
}

static void add_json(struct buf *out, struct lint *lint)
{
    static const struct column finding_columns[] = { { .heading = "severity" },
                                                     { .heading = "origin" },
                                                     { .heading = "knob" },
                                                     { .heading = "text" } };
    static const struct column knob_columns[] = { { .heading = "name" },
                                                  { .heading = "origin" },
                                                  { .heading = "standing" } };
    struct table *findings = table_create(finding_columns, ARRAY_SIZE(finding_columns));
    struct table *knobs = table_create(knob_columns, ARRAY_SIZE(knob_columns));

    vec_foreach (finding, &lint->findings) {
        table_text(findings, severities[finding->severity]);
        table_text(findings, finding->origin);
        table_text(findings, *finding->knob != '\0' ? finding->knob : NULL);
        table_text(findings, finding->text);
    }
    vec_foreach (verdict, &lint->verdicts) {
        table_text(knobs, verdict->setting->name);
        table_text(knobs, verdict->setting->origin);
        table_text(knobs, standings[verdict->standing].word);
    }
    buf_puts(out, "{\"findings\":\n");
    table_write(findings, TABLE_JSON, out);
    buf_puts(out, ",\"knobs\":\n");
    table_write(knobs, TABLE_JSON, out);
    buf_puts(out, "}\n");
    table_destroy(findings);
    table_destroy(knobs);
}

void lint_print(struct lint *lint)
{
    struct buf out = { 0 };

    vec_sort(&lint->findings, compare_findings);
    if (lint->request->writes_json)
        add_json(&out, lint);
    else
        add_text(&out, lint);
    fputs(buf_text(&out), stdout);
    buf_free(&out);
}
