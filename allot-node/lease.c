/*
 * lease.c - how long jobs may run without word from allotd, which will start them elsewhere.
 *
 * The agent ends a job once the connection has been lost for its lease. In case the agent hangs, or
 * does not notice the loss, each shepherd also has a deadline, which only an answer from allotd
 * moves on. allotd waits for the lease and its PEER_TIMEOUT, from a moment that cannot come before
 * we sent a request that it answered. Of a pair of managers, only the leader answers, and the next
 * leader begins the wait anew.
 */
#include "allot-node/run.h"
#include "base/clock.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"
#include "proto/verbs.h"

/* Parts of allotd's PEER_TIMEOUT. What the second leaves is for the killing. */
static const double RENEWAL_INTERVAL = 0.4;
static const double GRACE = 0.8;

static int64_t lease_seconds(const struct run *run)
{
    return ad_int(run->offer, ATTR_LEASE_SECONDS, INT32_MAX);
}

double run_deadline(const struct run *run)
{
    const struct renewal *renewal = &run->agent->renewal;

    if (renewal->confirmed_at == 0)
        return 0;
    return renewal->confirmed_at + (double)lease_seconds(run) + GRACE * renewal->peer_timeout_s;
}

void run_start_lease(struct run *run)
{
    if (!evtimer_pending(run->lease_timer, NULL))
        timer_start(run->lease_timer, lease_seconds(run));
}

void leases_confirm(struct agent *agent)
{
    struct renewal *renewal = &agent->renewal;
    int64_t wait_us = (int64_t)(RENEWAL_INTERVAL * renewal->peer_timeout_s * 1e6);
    struct timeval wait = { wait_us / 1000000, wait_us % 1000000 };

    renewal->confirmed_at = renewal->asked_at;
    evtimer_add(renewal->timer, &wait);
    map_foreach (entry, &agent->runs) {
        struct run *run = entry->value;

        if (run->stage == RUN_RUNNING)
            shepherd_set_deadline(event_get_fd(run->shepherd), run_deadline(run));
        else if (run->stage == RUN_FETCHING)
            run_proceed(run);
    }
}

static void on_renewed(void *agent, const struct message *answer)
{
    if (answer->kind != MESSAGE_REPLY)
        return;
    leases_confirm(agent);
    agent_settle(agent);
}

void leases_renew(struct agent *agent)
{
    struct link *link = dialer_link(agent->dialer);

    if (link == NULL || !agent->is_listed)
        return;
    agent->renewal.asked_at = clock_steady();
    link_request(link, dialer_epoch(agent->dialer) != 0 ? VERB_CLAIM_RENEW : VERB_PING, NO_PAYLOAD,
                 on_renewed, agent);
}
