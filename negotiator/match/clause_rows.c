#include "negotiator/match/clause_rows.h"

#include "base/parallel.h"

enum {
    STEPS_PER_RESULT = 1024,
    STEPS_PER_ROW = 16 * STEPS_PER_RESULT,
};

struct shared_rows {
    struct clause_row *rows;
    const struct ad_view *slots;
    size_t slot_count;
    struct evaluator *evaluators[PARALLEL_THREADS_MAX];
};

static void evaluate_row(struct evaluator *ev, struct clause_row *row, const struct ad_view *slots,
                         size_t slot_count)
{
    const struct ad_view job = { row->job.ad, row->job.bindings, row->job.count, NULL };
    struct read_trace trace = { &job, row->job_names, .known_of_slot = row->slot_names };

    trace_start(&trace, ev);
    for (; row->count < slot_count && row->steps_left >= STEPS_PER_RESULT; row->count++) {
        const struct ad_view *slot = &slots[row->count];
        bool holds = value_is_true(row->is_of_job ? eval_term(ev, row->term, &job, slot)
                                                  : eval_term(ev, row->term, slot, &job));
        size_t steps = evaluator_steps(ev);

        row->steps_left -= (int64_t)steps;
        if (steps == STEPS_PER_RESULT || trace_has_new_names(&trace) ||
            (evaluator_reads(ev) & (READS_RANDOM | READS_UNREPEATABLE)) != 0)
            break;
        row->holds |= (uint64_t)holds << row->count;
    }
    row->reads_clock = (trace_stop(ev) & READS_CLOCK) != 0;
    name_set_free(&trace.new_of_job);
    name_set_free(&trace.new_of_slot);
}

static void evaluate_rows(void *context, size_t thread, size_t first, size_t end)
{
    const struct shared_rows *shared = context;

    for (size_t i = first; i < end; i++)
        evaluate_row(shared->evaluators[thread], &shared->rows[i], shared->slots,
                     shared->slot_count);
}

/* Each user keeps half of what they have, for their own searches. */
static void advance_steps(struct clause_row *rows, size_t count)
{
    int64_t *kept = xcalloc(count, sizeof(*kept));

    for (size_t i = 0; i < count; i++)
        kept[i] = rows[i].job.account != NULL ? rows[i].job.account->steps_left / 2 : 0;
    for (size_t i = 0; i < count; i++) {
        struct eval_account *account = rows[i].job.account;

        rows[i].steps_left =
            account == NULL || account->steps_left - STEPS_PER_ROW >= kept[i] ? STEPS_PER_ROW : 0;
        if (account != NULL)
            account->steps_left -= rows[i].steps_left;
    }
    free(kept);
}

void clause_rows_evaluate(const struct match_index *index, struct clause_row *rows, size_t count,
                          const struct ad_view *slots, size_t slot_count)
{
    struct shared_rows shared = { rows, slots, .slot_count = slot_count };
    size_t threads = match_rules_threads(index->rules, count * slot_count);

    advance_steps(rows, count);
    for (size_t i = 0; i < threads; i++) {
        shared.evaluators[i] = evaluator_create_like(index->ev);
        evaluator_limit_steps(shared.evaluators[i], STEPS_PER_RESULT);
    }
    parallel_for(count, threads, evaluate_rows, &shared);
    for (size_t i = 0; i < threads; i++)
        evaluator_destroy(shared.evaluators[i]);
    for (size_t i = 0; i < count; i++) {
        if (rows[i].job.account != NULL)
            rows[i].job.account->steps_left += rows[i].steps_left;
    }
}
