#include "allotd/services/why_service.h"

#include "allotd/services/job_service.h"
#include "allotd/services/negotiation.h"
#include "proto/why_verb.h"

/* Each may look at every slot, on the thread that matches. */
enum {
    INQUIRIES_MAX = 32
};

struct inquiry {
    struct why_desk *desk;
    struct question question;
    why_receiver *receive;
    void *context;
    char subject[];
};

struct why_desk {
    struct server *server;
    size_t open_count;
};

/* No cycle sees a job of the built-in queue that is not waiting. */
static bool answer_from_queue(const struct why_desk *desk, struct question *question)
{
    static const char *const statuses[] = {
        [JOB_IDLE] = "matched",        [JOB_RUNNING] = "running", [JOB_REMOVED] = "removed",
        [JOB_COMPLETED] = "completed", [JOB_HELD] = "held",
    };
    const struct jobs *jobs = server_service(desk->server, &job_service);
    const struct job *job = NULL;
    const char *attribute;
    struct buf detail = { 0 };
    struct job_id id;

    if (question->kind <= ASKS_JOB && job_id_parse(question->subject, &id))
        job =
            queue_seek(jobs_queue(jobs), (struct job_id){ id.cluster, id.proc < 0 ? 0 : id.proc });
    if (job == NULL || job->id.cluster != id.cluster || (id.proc >= 0 && job->id.proc != id.proc) ||
        job_is_waiting(job))
        return false;
    attribute = ad_string(job->ad, job->status == JOB_HELD ? "HoldReason" : "RemoteHost");
    if (job->status == JOB_IDLE)
        jobs_idle_reason(jobs, job, &detail);
    else if (attribute != NULL)
        buf_printf(&detail, "%s%s", job->status == JOB_HELD ? "" : "on ", attribute);
    question_answer_aside(question, statuses[job->status], buf_text(&detail));
    buf_free(&detail);
    return true;
}

static void conclude(struct inquiry *inquiry, const char *failure)
{
    struct question *question = &inquiry->question;

    if (failure == NULL && !question->is_answered && !answer_from_queue(inquiry->desk, question))
        failure = buf_text(&question->text);
    if (failure != NULL)
        inquiry->receive(inquiry->context, NULL, NULL, failure);
    else
        inquiry->receive(inquiry->context, question->text.data, question->json.data, NULL);
    inquiry->desk->open_count--;
    question_free(question);
    free(inquiry);
}

static void on_cycle_done(void *inquiry, bool was_asked)
{
    conclude(inquiry, was_asked ? NULL : "allotd is stopping");
}

void why_ask(struct why_desk *desk, const char *kind, const char *subject, why_receiver *receive,
             void *context)
{
    struct manager *manager = server_manager(desk->server);
    size_t subject_size = strlen(subject) + 1;
    struct inquiry *inquiry = xmalloc(sizeof(*inquiry) + subject_size);

    *inquiry = (struct inquiry){ .desk = desk, .receive = receive, .context = context };
    inquiry->question.subject = memcpy(inquiry->subject, subject, subject_size);
    if (++desk->open_count > INQUIRIES_MAX)
        conclude(inquiry, "too many questions are waiting; ask again in a moment");
    else if (!question_kind_named(kind, &inquiry->question.kind))
        conclude(inquiry, "the kind must be job, group or machine");
    else if (manager_delay(manager) != NULL)
        conclude(inquiry, manager_delay(manager));
    else
        manager_ask(manager, &inquiry->question, on_cycle_done, inquiry);
}

static void reply(void *call, const char *text, const char *json, const char *failure)
{
    if (failure != NULL)
        call_fail(call, "%s", failure);
    else
        call_reply(call,
                   (struct payload){
                       .body = span_of(ad_bool(call_fields(call), "Json", false) ? json : text) });
}

static void handle_why(void *self, struct call *call)
{
    const char *subject = ad_string(call_fields(call), "Subject");

    why_ask(self, ad_string(call_fields(call), "Kind"), subject != NULL ? subject : "", reply,
            call);
}

static void *start(struct server *server, struct allot_err *err)
{
    (void)err;
    return xmemdup(&(struct why_desk){ .server = server }, sizeof(struct why_desk));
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
