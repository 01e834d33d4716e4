/* answer.h - an explanation while it is written, as text and as JSON. For negotiator/explain/
 * alone. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_ANSWER_H
#define ALLOT_NEGOTIATOR_EXPLAIN_ANSWER_H

#include <jansson.h>

#include "negotiator/explain/question.h"
#include "negotiator/match/analysis.h"
#include "negotiator/shares/autocluster_cache.h"

struct answer {
    struct cycle *cycle;
    struct buf *text;
    json_t *json;
};

/* For the cycle, once the idle jobs have their reasons. Replaces any earlier answer. */
void question_answer(struct question *question, struct cycle *cycle);

/* Each is false, with nothing written, if the cycle knows no such thing. */
bool explain_job(struct answer *answer, const char *subject);
bool explain_job_like(struct answer *answer, const char *subject, const char *listed_as);
bool explain_group(struct answer *answer, const char *subject);
bool explain_machine(struct answer *answer, const char *subject);
bool explain_submitter(struct answer *answer, const char *subject);

/* One line of the text. */
void say(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
static inline void say_gap(struct answer *answer)
{
    buf_putc(answer->text, '\n');
}
/* The first line, which names the cycle. */
void say_heading(struct answer *answer, const char *kind, const char *subject);
/* A line that the JSON has too, in its `explanation`. */
void conclude(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says so if the jobs of its owner have cost too much to sort. False if they have not. */
bool explain_sorting_cost(struct answer *answer, const struct autocluster *autocluster);

/* null for NULL. Bytes that are not UTF-8 are replaced. */
json_t *json_text(const char *text);
json_t *reason_json(const struct reason *reason);
/* Such as "the job's Requirements: TARGET.Memory >= RequestMemory". The caller frees it. */
char *clause_text(const struct clause_finding *clause);

/* To one decimal place, for "%.10g". */
static inline double tidy(double figure)
{
    return round(figure * 10) / 10 + 0.0;
}

#endif
