#include "allotd/services/why_service.h"

#include <inttypes.h>

#include "allotd/services/job_service.h"
#include "allotd/services/negotiation.h"
#include "base/utc.h"
#include "pool/attr_names.h"
#include "proto/why_verb.h"

/* Each may look at every slot, on the thread that matches. */
enum {
    QUESTIONS_MAX = 32
};

struct open_question {
    struct explainer *explainer;
    struct question question; /* owns its strings */
    why_receiver *receive;
    void *context;
};

struct explainer {
    struct server *server;
    size_t open_count;
    const struct remote_queues *remote;
    void *remote_self;
};

static const char *const status_words[] = {
    [JOB_IDLE] = "matched",        [JOB_RUNNING] = "running", [JOB_REMOVED] = "removed",
    [JOB_COMPLETED] = "completed", [JOB_HELD] = "held",
};

static const struct job *own_job(const struct explainer *explainer, const struct question *question)
{
    const struct jobs *jobs = server_service(explainer->server, &job_service);
    const struct job *job;
    struct job_id id;

    if (jobs == NULL || question->kind > ASKS_JOB || !job_id_parse(question->subject, &id))
        return NULL;
    job = queue_seek(jobs_queue(jobs), (struct job_id){ id.cluster, id.proc < 0 ? 0 : id.proc });
    if (job == NULL || job->id.cluster != id.cluster || (id.proc >= 0 && job->id.proc != id.proc))
        return NULL;
    return job;
}

/* No cycle sees a job of the built-in queue that is not waiting. */
static bool answer_from_queue(const struct explainer *explainer, struct question *question)
{
    const struct job *job = own_job(explainer, question);
    const char *attribute;
    struct buf detail = { 0 };

    if (job == NULL || job_is_waiting(job))
        return false;
    attribute = ad_string(job->ad, job->status == JOB_HELD ? ATTR_HOLD_REASON : ATTR_REMOTE_HOST);
    if (job->status == JOB_IDLE)
        jobs_idle_reason(server_service(explainer->server, &job_service), job, &detail);
    else if (attribute != NULL)
        buf_printf(&detail, "%s%s", job->status == JOB_HELD ? "" : "on ", attribute);
    question_answer_aside(question, status_words[job->status], buf_text(&detail));
    buf_free(&detail);
    return true;
}

static void describe_end(struct buf *out, const struct ad *job)
{
    buf_printf(out, "it left the queue at %s",
               utc_text(ad_int(job, ATTR_ENTERED_CURRENT_STATUS, 0)).text);
    if (ad_bool(job, ATTR_EXIT_BY_SIGNAL, false))
        buf_printf(out, ", on signal %" PRId64, ad_int(job, ATTR_EXIT_SIGNAL, 0));
    else if (ad_has(job, ATTR_EXIT_CODE))
        buf_printf(out, ", with exit code %" PRId64, ad_int(job, ATTR_EXIT_CODE, 0));
}

static bool answer_from_history(const struct explainer *explainer, struct question *question)
{
    struct buf detail = { 0 };
    const struct ad *job;
    struct job_id id;

    if (question->kind > ASKS_JOB || !job_id_parse(question->subject, &id))
        return false;
    job = jobs_find_ended(server_service(explainer->server, &job_service), id);
    if (job == NULL)
        return false;
    describe_end(&detail, job);
    question_answer_aside(
        question,
        status_words[ad_int(job, ATTR_JOB_STATUS, 0) == JOB_REMOVED ? JOB_REMOVED : JOB_COMPLETED],
        buf_text(&detail));
    buf_free(&detail);
    ad_release(job);
    return true;
}

static void answer_unlisted(struct question *question)
{
    question_answer_aside(question, "idle",
                          "either it has a match that has yet to start, or its schedd has not "
                          "listed it yet, which it does every HTCONDOR_FETCH_INTERVAL at most");
}

/* `delay` says why there can be no answer for now, or is NULL. */
static void conclude(struct open_question *open, const char *delay)
{
    struct question *question = &open->question;

    if (delay == NULL && !question->is_answered && question->listed_as != NULL)
        answer_unlisted(question);
    if (delay == NULL && (question->is_answered || answer_from_queue(open->explainer, question) ||
                          answer_from_history(open->explainer, question)))
        open->receive(open->context, question->text.data, question->json.data, NULL, false);
    else if (delay != NULL)
        open->receive(open->context, NULL, NULL, delay, true);
    else
        open->receive(open->context, NULL, NULL, buf_text(&question->text), false);
    open->explainer->open_count--;
    question_free(question);
    free((char *)question->subject);
    free((char *)question->listed_as);
    free((char *)question->warning);
    free(open);
}

static void on_cycle_done(void *open, bool was_asked)
{
    conclude(open, was_asked ? NULL : "allotd is stopping, or has lost the lead");
}

static void ask_cycle(struct open_question *open)
{
    const struct explainer *explainer = open->explainer;

    if (explainer->remote != NULL)
        open->question.warning = explainer->remote->warning(explainer->remote_self);
    manager_ask(server_manager(explainer->server), &open->question, on_cycle_done, open);
}

static void answer_remotely(struct question *question, const struct remote_job *job)
{
    /* The later values of JobStatus are ways of running. */
    bool has_word = job->status >= JOB_IDLE && job->status <= JOB_HELD;

    if (job->is_ambiguous)
        question_answer_aside(question, "ambiguous", job->detail);
    else if (job->status == JOB_IDLE)
        answer_unlisted(question);
    else
        question_answer_aside(question, status_words[has_word ? job->status : JOB_RUNNING],
                              job->detail);
}

static void on_remote_job(void *context, const struct remote_job *job)
{
    struct open_question *open = context;

    if (open->explainer->remote == NULL) {
        conclude(open, "allotd is stopping");
        return;
    }
    if (job != NULL && !job->is_ambiguous) {
        free((char *)open->question.subject);
        open->question.subject = xstrdup(job->name);
    }
    if (job != NULL && job->listed_as == NULL) {
        answer_remotely(&open->question, job);
        conclude(open, NULL);
        return;
    }
    open->question.listed_as = job != NULL ? xstrdup(job->listed_as) : NULL;
    ask_cycle(open);
}

void why_ask(struct explainer *explainer, const char *kind, const char *subject,
             why_receiver *receive, void *context)
{
    const char *delay = manager_delay(server_manager(explainer->server));
    struct question question = { 0 };
    struct open_question *open;

    if (!question_kind_named(kind, &question.kind)) {
        receive(context, NULL, NULL, "the kind must be job, group, machine or submitter", false);
        return;
    }
    question.subject = span_dup(span_trim(span_of(subject)));
    open = xmemdup(&(struct open_question){ explainer, question, receive, context }, sizeof(*open));
    if (++explainer->open_count > QUESTIONS_MAX)
        conclude(open, "too many questions are waiting; ask again in a moment");
    else if (delay != NULL)
        conclude(open, delay);
    else if (explainer->remote != NULL && open->question.kind <= ASKS_JOB &&
             own_job(explainer, &open->question) == NULL)
        explainer->remote->find_job(explainer->remote_self, question.subject, on_remote_job, open);
    else
        ask_cycle(open);
}

void why_set_remote_queues(struct explainer *explainer, const struct remote_queues *queues,
                           void *self)
{
    explainer->remote = queues;
    explainer->remote_self = self;
}

static void reply(void *call, const char *text, const char *json, const char *failure, bool is_busy)
{
    (void)is_busy;
    if (failure != NULL)
        call_fail(call, "%s", failure);
    else
        call_reply(call, (struct payload){
                             .body = span_of(
                                 ad_bool(call_fields(call), ATTR_JSON, false) ? json : text) });
}

static void handle_why(void *self, struct call *call)
{
    const char *subject = ad_string(call_fields(call), ATTR_SUBJECT);

    if (server_redirects(((struct explainer *)self)->server, call))
        return;
    why_ask(self, ad_string(call_fields(call), ATTR_KIND), subject != NULL ? subject : "", reply,
            call);
}

static void *start(struct server *server, struct allot_err *err)
{
    (void)err;
    return xmemdup(&(struct explainer){ .server = server }, sizeof(struct explainer));
}

static const struct verb verbs[] = {
    { VERB_WHY, PERMIT_READ, handle_why, false },
    { 0 },
};

const struct service why_service = {
    .name = "why",
    .verbs = verbs,
    .start = start,
    .stop = free,
};
