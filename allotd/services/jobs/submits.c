/* submits.c - `allot submit`: at most one open submission a link, which ends with the link. */
#include <pwd.h>
#include <unistd.h>

#include "allotd/services/jobs/jobs.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/pace.h"
#include "pool/attr_names.h"
#include "queue/submission.h"

enum {
    AD_BYTES_MAX = 1 << 30, /* in one submit */
    TOKEN_BYTES_MAX = 64,
};

struct open_submit {
    struct link *link;
    struct submission *submission;
    size_t ad_bytes;
    bool is_flushing;
};

struct submits {
    VEC(struct open_submit) open;
    char *own_account; /* NULL for root, who can act as any */
};

/* A call whose ads are being read. */
struct arriving_ads {
    struct jobs *jobs;
    struct call *call;
    struct body_reader body;
};

/* A call that waits for the disk. */
struct pending_submit {
    struct jobs *jobs;
    struct call *call;
    int32_t cluster;
    size_t job_count;
    struct buf warnings;
};

struct submits *submits_create(void)
{
    struct submits *submits = xcalloc(1, sizeof(*submits));
    const struct passwd *own = getpwuid(geteuid());

    if (geteuid() != 0)
        submits->own_account = xstrdup(own != NULL ? own->pw_name : "");
    return submits;
}

void submits_destroy(struct submits *submits)
{
    vec_free(&submits->open);
    free(submits->own_account);
    free(submits);
}

static struct open_submit *find_submit(const struct submits *submits, const struct link *link)
{
    vec_foreach (submit, &submits->open) {
        if (submit->link == link)
            return submit;
    }
    return NULL;
}

static void forget(struct submits *submits, struct open_submit *submit)
{
    *submit = vec_last(&submits->open);
    submits->open.count--;
}

void submits_link_closed(void *self, struct link *link)
{
    struct submits *submits = ((struct jobs *)self)->submits;
    struct open_submit *submit = find_submit(submits, link);

    if (submit == NULL)
        return;
    submission_abandon(submit->submission);
    forget(submits, submit);
}

static void abandon(struct jobs *jobs, const struct call *call, const struct allot_err *err)
{
    log_info("refused a submit by %s: %s", call_peer(call)->principal, err->text);
    submits_link_closed(jobs, call_link(call));
}

/* Ends the call and the submission. */
static void refuse(struct jobs *jobs, struct call *call, const struct allot_err *err)
{
    abandon(jobs, call, err);
    call_fail(call, "%s", err->text);
}

/* NULL if it has ended the call. */
static struct open_submit *submit_of(struct jobs *jobs, struct call *call)
{
    struct open_submit *submit = find_submit(jobs->submits, call_link(call));

    if (submit != NULL && !submit->is_flushing)
        return submit;
    refuse(jobs, call,
           &(struct allot_err){ "no submit has begun, or its last call is unanswered" });
    return NULL;
}

static const char *usable_account(const struct jobs *jobs, const struct peer *peer)
{
    const char *account = access_account(server_access(jobs->server), peer);
    const char *own = jobs->submits->own_account;

    return account != NULL && (own == NULL || strcmp(own, account) == 0) ? account : NULL;
}

static void answer_begin(struct call *call, const struct submit_origin *submitter, int32_t cluster,
                         bool is_queued)
{
    struct ad_builder *fields = ad_begin(ad_store_of(call_fields(call)));

    ad_set_int(fields, ATTR_CLUSTER, cluster);
    ad_set_bool(fields, ATTR_DELIVERS, submitter->account != NULL);
    if (is_queued)
        ad_set_bool(fields, ATTR_IS_QUEUED, true);
    call_reply(call, (struct payload){ .fields = fields });
}

void handle_submit_begin(void *self, struct call *call)
{
    struct jobs *jobs = self;
    const struct peer *peer = call_peer(call);
    struct submit_origin submitter = { peer->name, usable_account(jobs, peer), peer->address,
                                       ad_string(call_fields(call), ATTR_SUBMIT_TOKEN) };
    struct submission *submission;
    struct allot_err err;
    int32_t earlier;

    if (!peer_is_person(peer)) {
        call_deny(call, "only users and administrators may submit jobs");
        return;
    }
    submits_link_closed(jobs, call_link(call));
    if (submitter.token != NULL && strlen(submitter.token) > TOKEN_BYTES_MAX) {
        call_fail(call, "the field SubmitToken is longer than %d bytes", TOKEN_BYTES_MAX);
        return;
    }
    if ((earlier = submission_find(jobs->queue, &submitter)) != 0) {
        answer_begin(call, &submitter, earlier, true);
        return;
    }
    submission = submission_begin(
        jobs->queue, &submitter, ad_int(call_fields(call), ATTR_CLUSTERS, 1), jobs_now(jobs), &err);
    if (submission == NULL) {
        refuse(jobs, call, &err);
        return;
    }
    vec_push(&jobs->submits->open,
             (struct open_submit){ .link = call_link(call), .submission = submission });
    answer_begin(call, &submitter, submission_first_cluster(submission), false);
}

static int add_some_ads(void *state, struct buf *body, struct ad_builder **fields,
                        struct allot_err *err)
{
    struct arriving_ads *ads = state;
    struct open_submit *submit = find_submit(ads->jobs->submits, call_link(ads->call));
    double until = clock_steady() + PACE_SLICE_S;

    (void)body;
    (void)fields;
    while (ads->body.rest.len > 0 && clock_steady() < until) {
        if (body_reader_next(&ads->body, err) == NULL ||
            submission_add_ad(submit->submission, ads->body.last, err) < 0) {
            abandon(ads->jobs, ads->call, err);
            return -1;
        }
    }
    return ads->body.rest.len > 0;
}

static void end_ads(void *ads)
{
    ad_release(((struct arriving_ads *)ads)->body.last);
    free(ads);
}

void handle_submit_jobs(void *self, struct call *call)
{
    static const struct stream stream = { add_some_ads, end_ads };
    struct jobs *jobs = self;
    struct arriving_ads ads = { jobs,
                                call,
                                { server_store(jobs->server), .rest = call_body(call) } };
    struct open_submit *submit = submit_of(jobs, call);
    struct allot_err err;

    if (submit == NULL)
        return;
    submit->ad_bytes += ads.body.rest.len;
    if (submit->ad_bytes <= AD_BYTES_MAX) {
        call_read_body(call, &stream, xmemdup(&ads, sizeof(ads)));
        return;
    }
    err_set(&err, "the jobs' ads come to more than %d MB", AD_BYTES_MAX >> 20);
    refuse(jobs, call, &err);
}

static void on_flushed(void *context, const char *failure)
{
    struct pending_submit *pending = context;
    struct link *link = call_link(pending->call);
    struct open_submit *submit = find_submit(pending->jobs->submits, link);

    if (submit != NULL)
        submit->is_flushing = false;
    if (failure != NULL)
        submits_link_closed(pending->jobs, link);
    answer_when_stored(pending->call, failure);
    free(pending);
}

void handle_submit_file(void *self, struct call *call)
{
    struct open_submit *submit = submit_of(self, call);
    struct pending_submit pending = { .jobs = self, .call = call };
    struct file_piece piece;
    struct allot_err err;

    if (submit == NULL)
        return;
    if (file_piece_read(call_fields(call), call_body(call), &piece, &err) < 0 ||
        submission_add_piece(submit->submission, ad_int(call_fields(call), ATTR_CLUSTER, 0), &piece,
                             &err) < 0) {
        refuse(self, call, &err);
    } else if (submission_is_heavy(submit->submission)) {
        submit->is_flushing = true;
        submission_flush(submit->submission, on_flushed, xmemdup(&pending, sizeof(pending)));
    } else {
        call_reply(call, NO_PAYLOAD);
    }
}

static void on_committed(void *context, const char *failure)
{
    struct pending_submit *pending = context;

    /* In a pair it may be stored even so, or by an earlier try. The command asks the leader. */
    if (failure != NULL && server_is_paired(pending->jobs->server) &&
        call_link(pending->call) != NULL)
        link_close(call_link(pending->call), failure);
    if (failure != NULL) {
        answer_when_stored(pending->call, failure);
    } else {
        log_info("%s submitted %zu job%s from %d.0 on", call_peer(pending->call)->principal,
                 pending->job_count, pending->job_count == 1 ? "" : "s", pending->cluster);
        manager_trigger(pending->jobs->manager);
        call_reply(pending->call, (struct payload){ .body = body_of(&pending->warnings) });
    }
    buf_free(&pending->warnings);
    free(pending);
}

void handle_submit_commit(void *self, struct call *call)
{
    struct jobs *jobs = self;
    struct open_submit *submit = submit_of(jobs, call);
    struct pending_submit *pending;
    struct allot_err err;

    if (submit == NULL)
        return;
    if (submission_check(submit->submission, &err) < 0) {
        refuse(jobs, call, &err);
        return;
    }
    pending = xmalloc(sizeof(*pending));
    *pending = (struct pending_submit){ .jobs = jobs,
                                        .call = call,
                                        .cluster = submission_first_cluster(submit->submission),
                                        .job_count = submission_job_count(submit->submission) };
    vec_foreach (warning, submission_warnings(submit->submission))
        buf_printf(&pending->warnings, "%s\n", *warning);
    submission_commit(submit->submission, on_committed, pending);
    forget(jobs->submits, submit);
}
