#include "allotd/services/round.h"

#include <time.h>

#include "negotiator/market/market.h"

void round_add_request(struct round *round, const struct request *request)
{
    ad_keep(request->job);
    ad_keep(request->submitter);
    vec_push(&round->requests, *request);
    if (request->queue_name != NULL)
        vec_last(&round->requests).queue_name =
            map_entry(&round->queue_names, request->queue_name)->key;
    vec_push(&round->sources, round->gathering);
}

void round_set_accounts(struct round *round, struct accounts *accounts)
{
    accounts_destroy(round->accounts);
    round->accounts = accounts;
}

void round_plan_reuse(struct round *round)
{
    round->input.plans_reuse = true;
}

static double thread_cpu_s(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

void round_run(struct round *round)
{
    double cpu_before_s = thread_cpu_s();
    VEC(struct question *) questions = { 0 };
    const char *complaint;

    vec_foreach (asker, &round->askers)
        vec_push(&questions, asker->question);
    round->input.questions = questions.items;
    round->input.question_count = questions.count;
    round->input.requests = round->requests.items;
    round->input.request_count = round->requests.count;
    round->input.offers = round->offers.items;
    round->input.offer_count = round->offers.count;
    round->input.accounts = round->accounts;
    round->decision = cycle_run(round->memory, &round->input);
    round->cpu_s = thread_cpu_s() - cpu_before_s;

    round->job_attributes = cycle_job_attributes(round->memory);
    complaint = market_complaint(cycle_memory_market(round->memory));
    round->complaint = complaint != NULL ? xstrdup(complaint) : NULL;
    vec_free(&questions);
}

void round_free(struct round *round)
{
    vec_foreach (request, &round->requests) {
        ad_release(request->job);
        ad_release(request->submitter);
    }
    vec_free(&round->requests);
    map_free(&round->queue_names, NULL);
    vec_free(&round->sources);
    vec_free(&round->askers);
    offervec_free(&round->offers);
    accounts_destroy(round->accounts);
    decision_destroy(round->decision);
    strvec_free(&round->job_attributes);
    free(round->complaint);
    *round = (struct round){ 0 };
}
