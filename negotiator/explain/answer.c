#include "negotiator/explain/answer.h"

#include <inttypes.h>

#include "base/utc.h"
#include "report/escape.h"

static void say_line(struct answer *answer, const char *line)
{
    escape_terminal(answer->text, line);
    buf_putc(answer->text, '\n');
}

void say(struct answer *answer, const char *format, ...)
{
    struct buf line = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    say_line(answer, buf_text(&line));
    buf_free(&line);
}

void conclude(struct answer *answer, const char *format, ...)
{
    struct buf line = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    say_line(answer, buf_text(&line));
    json_array_append_new(json_object_get(answer->json, "explanation"), json_text(buf_text(&line)));
    buf_free(&line);
}

void say_heading(struct answer *answer, const char *kind, const char *subject)
{
    const struct decision *decision = answer->cycle->decision;

    say(answer, "The %s %s, in cycle %" PRIu64 " at %s", kind, subject, decision->cycle,
        utc_text(decision->now).text);
    json_object_update_new(answer->json,
                           json_pack("{ss so sI sI}", "kind", kind, "subject", json_text(subject),
                                     "cycle", (json_int_t)decision->cycle, "time",
                                     (json_int_t)decision->now));
}

json_t *json_text(const char *text)
{
    struct buf quoted = { 0 };
    json_t *json;

    if (text == NULL)
        return json_null();
    escape_json(&quoted, text);
    json = json_loads(quoted.data, JSON_DECODE_ANY, NULL);
    buf_free(&quoted);
    return json;
}

static json_t *json_figure(double figure)
{
    return isfinite(figure) ? json_real(figure) : json_null();
}

json_t *reason_json(const struct reason *reason)
{
    struct buf text = { 0 };
    json_t *json;

    reason_print(&text, reason);
    json = json_pack("{ss so so so so so}", "name", reason_name(reason->kind), "text",
                     json_text(buf_text(&text)), "subject", json_text(reason->subject), "used",
                     json_figure(reason->used), "limit", json_figure(reason->limit), "needed",
                     json_figure(reason->needed));
    buf_free(&text);
    return json;
}

char *clause_text(const struct clause_finding *clause)
{
    if (clause->origin == CLAUSE_OF_JOB || clause->origin == CLAUSE_OF_SLOT)
        return xasprintf("the %s's %s: %s", clause->origin == CLAUSE_OF_JOB ? "job" : "slot",
                         clause->attribute, clause->text);
    return xstrdup(clause->text);
}

static const struct {
    const char *name;
    bool (*explain)(struct answer *answer, const char *subject);
} kinds[] = {
    [ASKS_JOB] = { "job", explain_job },
    [ASKS_GROUP] = { "group", explain_group },
    [ASKS_MACHINE] = { "machine", explain_machine },
    [ASKS_SUBMITTER] = { "submitter", explain_submitter },
};

bool question_kind_named(const char *name, enum question_kind *kind)
{
    for (*kind = ASKS_SUBMITTER; *kind != ASKS_ANYTHING; --*kind) {
        if (name != NULL && strcmp(name, kinds[*kind].name) == 0)
            return true;
    }
    return name == NULL;
}

void question_free(struct question *question)
{
    buf_free(&question->text);
    buf_free(&question->json);
}

static struct answer begin(struct question *question, struct cycle *cycle)
{
    question_free(question);
    question->is_answered = false;
    return (struct answer){ cycle, &question->text, json_pack("{s[]}", "explanation") };
}

static void end(struct question *question, struct answer *answer)
{
    char *json = must_alloc(json_dumps(answer->json, JSON_INDENT(2) | JSON_REAL_PRECISION(12)));

    buf_printf(&question->json, "%s\n", json);
    free(json);
    json_decref(answer->json);
}

void question_answer(struct question *question, struct cycle *cycle)
{
    struct answer answer = begin(question, cycle);

    if (question->listed_as != NULL)
        question->is_answered = explain_job_like(&answer, question->subject, question->listed_as);
    for (enum question_kind kind = ASKS_JOB; kind <= ASKS_SUBMITTER && !question->is_answered;
         kind++) {
        if (question->kind == kind || question->kind == ASKS_ANYTHING)
            question->is_answered = kinds[kind].explain(&answer, question->subject);
    }
    if (question->is_answered && question->warning != NULL) {
        say_gap(&answer);
        conclude(&answer, "%s", question->warning);
    }
    if (!question->is_answered) {
        buf_printf(&question->text, "there is no %s%s \"",
                   question->kind <= ASKS_JOB ? "idle " : "",
                   question->kind == ASKS_ANYTHING ? "job, group, machine or submitter"
                                                   : kinds[question->kind].name);
        escape_terminal(&question->text, question->subject);
        buf_putc(&question->text, '"');
    }
    end(question, &answer);
}

void question_answer_aside(struct question *question, const char *status, const char *detail)
{
    struct answer answer = begin(question, NULL);

    json_object_update_new(answer.json, json_pack("{ss so ss}", "kind", "job", "subject",
                                                  json_text(question->subject), "status", status));
    conclude(&answer, "The job %s is %s%s%s.", question->subject, status, detail[0] ? ": " : "",
             detail);
    question->is_answered = true;
    end(question, &answer);
}

bool explain_sorting_cost(struct answer *answer, const struct autocluster *autocluster)
{
    const char *complaint =
        autocluster_cache_complaint(answer->cycle->autocluster_cache, autocluster->sample.job);

    if (complaint != NULL)
        conclude(answer,
                 "Jobs have lately been left out of autoclusters, and so are slower to match, for "
                 "the cost of the expressions of %s.",
                 complaint);
    return complaint != NULL;
}
