/*
 * node_updates.c - what the node tells allotd about itself: its ads, and the claims that it holds.
 */
#include "allot-node/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"
#include "proto/verbs.h"

enum {
    UPDATE_BYTES_MAX = MESSAGE_BODY_MAX / 2, /* it may be passed by one ad */
    GOODBYE_WAIT_S = 2,
};

/* Up to a message's worth of what has become of the slots. */
struct slot_news {
    struct buf ads;
    struct buf changes; /* the same slots' keys, and what has changed */
    bool needs_whole_ads;
    struct buf gone;
};

static void release_ad(void *ad)
{
    ad_release(ad);
}

void session_forget_ads(struct agent *agent)
{
    map_free(&agent->sent_ads, release_ad);
}

static void on_ads_answered(void *agent, const struct message *answer)
{
    if (answer->kind != MESSAGE_FAILURE || answer_was_lost(answer))
        return;
    log_error("allotd refused the node's ads: %.*s", SPAN_ARGS(answer->body));
    session_forget_ads(agent);
}

/* allotd may have dropped an ad, and says what else is wrong when it gets them whole. */
static void on_changes_answered(void *context, const struct message *answer)
{
    struct agent *agent = context;

    if (answer->kind != MESSAGE_FAILURE || answer_was_lost(answer))
        return;
    session_forget_ads(agent);
    node_refresh(agent->node, agent_now(agent));
    session_publish(agent);
}

static struct ad_builder *begin_key(const struct agent *agent, const char *name)
{
    struct ad_builder *builder = ad_begin(agent->store);

    ad_set_string(builder, ATTR_MY_TYPE, ADTYPE_SLOT);
    ad_set_string(builder, ATTR_NAME, name);
    return builder;
}

static void add_finished(struct buf *body, struct ad_builder *builder)
{
    const struct ad *ad = ad_finish(builder);

    body_add_ad(body, ad, NULL);
    ad_release(ad);
}

/* Takes over the update's ad. */
static void add_update(struct agent *agent, struct slot_news *news,
                       const struct slot_update *update)
{
    const struct ad *before = map_put(&agent->sent_ads, update->name, (void *)update->ad);
    struct ad_builder *changes = begin_key(agent, update->name);

    news->needs_whole_ads |= before == NULL || !ad_set_changes(changes, update->ad, before);
    add_finished(&news->changes, changes);
    body_add_ad(&news->ads, update->ad, NULL);
    ad_release(before);
}

/* Returns whether there may be more. */
static bool take_news(struct agent *agent, struct slot_news *news, bool all_go)
{
    struct slot_update update;

    while (news->ads.len < UPDATE_BYTES_MAX && node_next_update(agent->node, &update)) {
        if (update.ad != NULL && !all_go) {
            add_update(agent, news, &update);
            continue;
        }
        add_finished(&news->gone, begin_key(agent, update.name));
        ad_release(map_remove(&agent->sent_ads, update.name));
        ad_release(update.ad);
    }
    return news->ads.len >= UPDATE_BYTES_MAX;
}

/*
 * A slot goes before its room shows as free, so that no cycle counts that room twice. For the same
 * reason the others go in one message: as changes, unless one of them must go whole.
 */
static void publish(struct agent *agent, bool is_complete)
{
    if (is_complete)
        session_forget_ads(agent);
    for (bool more = true; more; is_complete = false) {
        struct slot_news news = { 0 };

        more = take_news(agent, &news, false);
        if (news.gone.len > 0)
            dialer_request_all(agent->dialer, VERB_INVALIDATE,
                               (struct payload){ .body = body_of(&news.gone) }, on_ads_answered,
                               agent);
        if (news.needs_whole_ads) {
            struct ad_builder *fields = ad_begin(agent->store);

            ad_set_bool(fields, ATTR_COMPLETE, is_complete);
            dialer_request_all(agent->dialer, VERB_UPDATE,
                               (struct payload){ fields, body_of(&news.ads) }, on_ads_answered,
                               agent);
        } else if (news.changes.len > 0) {
            dialer_request_all(agent->dialer, VERB_MERGE,
                               (struct payload){ .body = body_of(&news.changes) },
                               on_changes_answered, agent);
        }
        buf_free(&news.ads);
        buf_free(&news.changes);
        buf_free(&news.gone);
    }
}

void session_publish(struct agent *agent)
{
    if (!agent->is_leaving && dialer_is_connected(agent->dialer))
        publish(agent, false);
}

static int forget_claim(void *context, const struct ad *ad, struct allot_err *err)
{
    struct run *run = run_find(context, ad);

    (void)err;
    if (run != NULL)
        run_forget(run);
    return 0;
}

static void on_listed(void *context, const struct message *answer)
{
    struct agent *agent = context;

    if (answer->kind == MESSAGE_FAILURE) {
        if (!answer_was_lost(answer)) {
            log_error("allotd refused the node's claims: %.*s", SPAN_ARGS(answer->body));
            timer_start(agent->list_timer, RETRY_PAUSE_S);
        }
        return;
    }
    body_read_ads(agent->store, answer->body, forget_claim, agent, NULL);
    if (answer->kind == MESSAGE_PART)
        return;
    agent->is_listed = true;
    agent->renewal.peer_timeout_s = ad_real(answer->fields, ATTR_PEER_TIMEOUT,
                                            (double)config_int(agent->config, KNOB_PEER_TIMEOUT));
    leases_confirm(agent);
    map_foreach (entry, &agent->runs)
        run_resume(entry->value);
    agent_settle(agent);
}

void session_list_claims(struct agent *agent)
{
    struct ad_builder *fields = ad_begin(agent->store);
    struct buf body = { 0 };

    if (dialer_epoch(agent->dialer) != 0)
        ad_set_int(fields, ATTR_EPOCH, dialer_epoch(agent->dialer));
    map_foreach (entry, &agent->runs)
        run_add_to_list(entry->value, &body);
    agent->renewal.asked_at = clock_steady();
    link_request(dialer_link(agent->dialer), VERB_CLAIM_LIST,
                 (struct payload){ fields, body_of(&body) }, on_listed, agent);
    buf_free(&body);
}

static void on_goodbye(void *context, const struct message *answer)
{
    struct agent *agent = context;

    (void)answer;
    event_base_loopexit(agent->events, NULL);
}

void session_leave(struct agent *agent)
{
    bool is_connected = dialer_is_connected(agent->dialer);
    struct slot_news news = { 0 };

    if (agent->is_leaving)
        return;
    agent->is_leaving = true;
    event_base_loopexit(agent->events,
                        &(struct timeval){ .tv_sec = is_connected ? GOODBYE_WAIT_S : 0 });
    if (!is_connected)
        return;
    node_refresh(agent->node, agent_now(agent));
    take_news(agent, &news, true);
    dialer_request_all(agent->dialer, VERB_INVALIDATE,
                       (struct payload){ .body = body_of(&news.gone) }, on_goodbye, agent);
    buf_free(&news.gone);
}

static void on_connected(void *context)
{
    struct agent *agent = context;

    if (agent->is_leaving)
        return;
    node_refresh(agent->node, agent_now(agent));
    publish(agent, true);
}

static void on_found(void *context)
{
    struct agent *agent = context;

    if (!agent->is_leaving && dialer_link(agent->dialer) != NULL)
        session_list_claims(agent);
}

static void on_called(void *context, struct call *call)
{
    agent_answer(context, call);
}

static void on_lost(void *context)
{
    struct agent *agent = context;

    agent->is_listed = false;
    evtimer_del(agent->list_timer);
    map_foreach (entry, &agent->runs)
        run_start_lease(entry->value);
}

const struct dialer_handlers session_handlers = {
    .connected = on_connected,
    .found = on_found,
    .lost = on_lost,
    .called = on_called,
};
