#include "negotiator/explain/idle_table.h"

#include <inttypes.h>

struct idle_row {
    const struct outcome *example;
    uint64_t jobs;
};

static json_t *show_row(struct answer *answer, const struct idle_row *row)
{
    const struct outcome *example = row->example;
    char *job = outcome_job_name(example, example->first_idle);
    struct buf text = { 0 };

    reason_print(&text, example->reason);
    say(answer, "%9" PRIu64 "  %s: %s", row->jobs, job, buf_text(&text));
    buf_free(&text);
    free(job);
    return json_pack("{sI so}", "jobs", (json_int_t)row->jobs, "reason",
                     reason_json(example->reason));
}

json_t *show_idle_jobs(struct answer *answer, outcome_filter *counts, const void *sought)
{
    /* Jobs that can never start are kept apart from those that wait under the same bound. */
    struct idle_row rows[2 * REASON_KIND_COUNT] = { 0 };
    json_t *idle = json_array();

    vec_foreach (outcome, &answer->cycle->decision->outcomes) {
        struct idle_row *row;

        if (outcome->reason == NULL || !counts(answer->cycle, outcome, sought))
            continue;
        row = &rows[2 * outcome->reason->kind + outcome->reason->is_never];
        if (row->example == NULL)
            row->example = outcome;
        row->jobs += outcome->count - outcome->matched;
    }
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        if (rows[i].example == NULL)
            continue;
        if (json_array_size(idle) == 0)
            buf_puts(answer->text, "\nIdle jobs  Such as\n");
        json_array_append_new(idle, show_row(answer, &rows[i]));
    }
    return idle;
}
