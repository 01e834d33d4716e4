#include "allotd/htcondor/schedd/job_search.h"

#include "allotd/htcondor/common/rpc.h"
#include "allotd/htcondor/schedd/schedds.h"
#include "allotd/services/why_service.h"
#include "pool/attr_names.h"

enum {
    /* One schedd that hangs should not keep a person from hearing of another's job. */
    SEARCH_TIMEOUT_S = 5
};

struct job_searches {
    const struct htcondor *htcondor;
    struct cedar_options options;
    struct rpc_set *rpcs;
};

struct found_job {
    char *schedd;
    const struct ad *ad; /* NULL while the schedd has named none */
};

struct job_search {
    struct job_searches *searches;
    char *schedd; /* NULL for any */
    struct job_id id;
    size_t unanswered;
    struct found_job best;
    char *rival; /* another schedd, whose job is as good an answer */
    remote_job_receiver *receive;
    void *context;
};

struct schedd_query {
    struct job_search *search;
    struct found_job found;
};

static bool is_idle(const struct ad *job)
{
    return ad_int(job, ATTR_JOB_STATUS, 0) == JOB_IDLE;
}

static void describe(const struct job_search *search, struct remote_job *job, struct buf *text)
{
    const struct found_job *best = &search->best;
    struct job_id first, id = job_id_in(best->ad);

    job->status = (enum job_status)ad_int(best->ad, ATTR_JOB_STATUS, 0);
    job->is_ambiguous = search->rival != NULL;
    if (job->is_ambiguous) {
        bool is_first = strcmp(best->schedd, search->rival) < 0;

        buf_printf(text,
                   "Several queues have such a job. Ask about %s#" JOB_ID_FORMAT
                   " or %s#" JOB_ID_FORMAT,
                   is_first ? best->schedd : search->rival, JOB_ID_ARGS(id),
                   is_first ? search->rival : best->schedd, JOB_ID_ARGS(id));
    } else if (job->status == JOB_HELD) {
        buf_puts(text, ad_text(best->ad, ATTR_HOLD_REASON));
    } else if (job->status != JOB_IDLE) {
        if (ad_string(best->ad, ATTR_REMOTE_HOST) != NULL)
            buf_printf(text, "on %s", ad_string(best->ad, ATTR_REMOTE_HOST));
    } else if (schedds_find_request(search->searches->htcondor->schedds, best->schedd, best->ad,
                                    &first)) {
        job->listed_as = xasprintf("%s#" JOB_ID_FORMAT, best->schedd, JOB_ID_ARGS(first));
    }
    job->detail = buf_text(text);
}

static void conclude(struct job_search *search)
{
    struct remote_job job = { 0 };
    struct buf detail = { 0 };

    if (search->best.ad != NULL) {
        job.name = xasprintf("%s#" JOB_ID_FORMAT, search->best.schedd,
                             JOB_ID_ARGS(job_id_in(search->best.ad)));
        describe(search, &job, &detail);
    }
    search->receive(search->context, search->best.ad != NULL ? &job : NULL);
    free(job.name);
    free(job.listed_as);
    buf_free(&detail);
    ad_release(search->best.ad);
    free(search->best.schedd);
    free(search->rival);
    free(search->schedd);
    free(search);
}

/* Whoever asks why means an idle job, if there is one. */
static void consider(struct job_search *search, const struct found_job *found)
{
    if (search->best.ad != NULL && is_idle(search->best.ad) && !is_idle(found->ad))
        return;
    free(search->rival);
    search->rival = NULL;
    if (search->best.ad != NULL && is_idle(search->best.ad) == is_idle(found->ad)) {
        search->rival = xstrdup(found->schedd);
        return;
    }
    ad_release(search->best.ad);
    free(search->best.schedd);
    search->best = (struct found_job){ xstrdup(found->schedd), ad_keep(found->ad) };
}

static void send_query(void *context, struct wire *wire)
{
    const struct job_search *search = ((struct schedd_query *)context)->search;
    struct ad_builder *query = ad_begin(search->searches->htcondor->store);
    char *requirements =
        search->id.proc == ALL_PROCS
            ? xasprintf("ClusterId == %d && JobStatus == %d", search->id.cluster, JOB_IDLE)
            : xasprintf("ClusterId == %d && ProcId == %d", JOB_ID_ARGS(search->id));

    ad_set_text(query, ATTR_REQUIREMENTS, span_of(requirements), SYNTAX_OLD, NULL);
    ad_set_string(query, ATTR_PROJECTION,
                  "ClusterId ProcId JobStatus AutoClusterId Owner User AccountingGroup RemoteHost "
                  "HoldReason JobUniverse");
    ad_set_int(query, ATTR_LIMIT_RESULTS, 1);
    wire_send_ad(wire, query);
    free(requirements);
}

/* The last message is a summary, whose Owner is a number. */
static int hear_job(void *context, struct wire *wire, struct allot_err *err)
{
    struct schedd_query *query = context;
    const struct ad *ad = wire_get_ad(wire, query->search->searches->htcondor->store, err);
    bool is_summary = ad != NULL && ad_int(ad, ATTR_OWNER, -1) == 0;

    if (ad == NULL)
        return -1;
    if (!is_summary && query->found.ad == NULL)
        query->found.ad = ad_keep(ad);
    ad_release(ad);
    return is_summary;
}

static void on_answered(void *context, const char *failure)
{
    struct schedd_query *query = context;
    struct job_search *search = query->search;

    if (failure != NULL)
        log_refusal("cannot ask the schedd %s about a job: %s", query->found.schedd, failure);
    if (query->found.ad != NULL)
        consider(search, &query->found);
    ad_release(query->found.ad);
    free(query->found.schedd);
    free(query);
    if (--search->unanswered == 0)
        conclude(search);
}

static void ask_schedd(void *context, const char *name, const char *address)
{
    static const struct rpc_handlers handlers = { send_query, hear_job, on_answered };
    struct job_search *search = context;
    struct schedd_query *query;
    struct sinful to;

    if ((search->schedd != NULL && strcasecmp(search->schedd, name) != 0) ||
        sinful_parse(address, &to, NULL) < 0)
        return;
    query = xmalloc(sizeof(*query));
    *query = (struct schedd_query){ search, .found.schedd = xstrdup(name) };
    search->unanswered++;
    rpc_start(search->searches->rpcs, &to,
              (struct outgoing_command){ QUERY_JOB_ADS, .only_reads = true }, &handlers, query);
}

static void find_job(void *self, const char *subject, remote_job_receiver *receive, void *context)
{
    struct job_searches *searches = self;
    const char *mark = strrchr(subject, '#');
    struct job_search *search = xmalloc(sizeof(*search));

    *search = (struct job_search){
        .searches = searches,
        .schedd = mark != NULL ? xstrndup(subject, (size_t)(mark - subject)) : NULL,
        .receive = receive,
        .context = context,
    };
    searches->options = searches->htcondor->options;
    searches->options.timeout_s = SEARCH_TIMEOUT_S;
    if (job_id_parse(mark != NULL ? mark + 1 : subject, &search->id))
        schedds_each(searches->htcondor->schedds, ask_schedd, search);
    if (search->unanswered == 0)
        conclude(search);
}

static char *warning(void *self)
{
    return schedds_warning(((struct job_searches *)self)->htcondor->schedds);
}

struct job_searches *job_searches_create(const struct htcondor *htcondor)
{
    static const struct remote_queues queues = { find_job, warning };
    struct job_searches *searches = xcalloc(1, sizeof(*searches));

    searches->htcondor = htcondor;
    searches->rpcs = rpc_set_create(&searches->options);
    why_set_remote_queues(server_service(htcondor->server, &why_service), &queues, searches);
    return searches;
}

void job_searches_destroy(struct job_searches *searches)
{
    why_set_remote_queues(server_service(searches->htcondor->server, &why_service), NULL, NULL);
    rpc_set_destroy(searches->rpcs, "allotd is stopping");
    free(searches);
}
