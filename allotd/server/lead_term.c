#include "allotd/server/lead_term.h"

#include <event2/event.h>
#include <inttypes.h>
#include <string.h>

#include "allotd/server/connections.h"
#include "allotd/server/services.h"
#include "base/log.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

enum {
    TICK_US = 50000
};

_Static_assert((int)JOURNAL_COUNT == (int)SHARED_JOURNALS, "each journal is shared");

const char *lead_term_standby_reason(const struct lead_term *term)
{
    if (term->standby_reason.text[0] != '\0')
        return term->standby_reason.text;
    return failover_holds_lead(term->failover) ? NULL : "this manager has just lost the lead";
}

void lead_term_describe(const struct lead_term *term, struct ad_builder *fields)
{
    bool leads = lead_term_standby_reason(term) == NULL;

    ad_set_int(fields, ATTR_EPOCH, leads ? term->status.epoch : 0);
    ad_set_bool(fields, ATTR_HAS_LAPSED, term->is_open && !leads);
}

const struct manager_record *lead_term_other_leader(const struct lead_term *term)
{
    const struct manager_record *leader =
        term->roster != NULL ? roster_find(term->roster, term->roster->lead_lease) : NULL;

    /* One of our own name is what an earlier run has left. */
    return leader != NULL && leader->negotiator_ad[0] != '\0' &&
                   strcmp(leader->name, server_name(term->server)) != 0
               ? leader
               : NULL;
}

static void explain(const struct lead_term *term, struct allot_err *reason)
{
    const struct failover_status *status = &term->status;
    const struct manager_record *leader =
        term->roster != NULL ? roster_find(term->roster, term->roster->lead_lease) : NULL;

    if (term->is_open && status->state == LEAD_HELD)
        reason->text[0] = '\0';
    else if (status->etcd_fault.text[0] != '\0')
        err_set(reason, "matching and submits have stopped, since no quorum of etcd answers (%s)",
                status->etcd_fault.text);
    else if (term->is_open)
        err_set(reason, "this manager has lost the lead: %s", status->lapse.text);
    else if (leader != NULL && leader->lease != status->lease)
        err_set(reason, "this manager is the standby, and %s leads", leader->name);
    else if (status->obstacle.text[0] != '\0')
        err_set(reason, "no manager leads, and this one cannot: %s", status->obstacle.text);
    else
        err_set(reason, "no manager leads at the moment");
}

/* Which of etcd's members failed last is not worth a line of the log. */
static void update_reason(struct lead_term *term)
{
    struct allot_err reason;
    bool is_news;

    explain(term, &reason);
    if (strcmp(reason.text, term->standby_reason.text) == 0)
        return;
    is_news = strncmp(reason.text, term->standby_reason.text, strcspn(reason.text, "(")) != 0;
    if (is_news)
        log_line(term->status.etcd_fault.text[0] != '\0' ? LEVEL_ERROR : LEVEL_INFO, "%s",
                 reason.text);
    term->standby_reason = reason;
    services_tell(server_services(term->server), lead_changed);
}

static void end_term(struct lead_term *term, const char *why)
{
    struct services *services = server_services(term->server);

    log_info("epoch %" PRId64 " has ended: %s", term->status.epoch, why);
    err_set(&term->standby_reason, "this manager is giving up the lead: %s", why);
    services_tell(services, lead_changed);
    services_quiesce_leading(services);
    connections_close_links(term->connections, term->standby_reason.text);
    services_stop_leading(services);
    term->is_open = term->hands_over = false;
    services_tell(services, lead_changed);
    failover_give_up(term->failover, why);
}

static void tell_node(void *context, const char *node, struct link *link)
{
    struct lead_term *term = context;
    struct ad_builder *fields = ad_begin(server_store(term->server));

    services_tell_leading(server_services(term->server), node, link);
    lead_term_describe(term, fields);
    link_notify(link, VERB_LEAD, (struct payload){ .fields = fields });
}

static void begin_term(struct lead_term *term)
{
    struct allot_err err;

    term->is_open = true;
    if (services_start_leading(server_services(term->server), term->server, &err) < 0) {
        log_error("cannot lead: %s", err.text);
        end_term(term, err.text);
        return;
    }
    log_info("this manager leads, in epoch %" PRId64, term->status.epoch);
    update_reason(term);
    connections_each_node(term->connections, tell_node, term);
}

/* The roster that says so comes a moment later, and what is shown of the pair is taken from it. */
static bool has_won(const struct lead_term *term)
{
    return term->status.state == LEAD_HELD && term->roster != NULL &&
           term->roster->lead_lease == term->status.lease;
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    struct lead_term *term = context;

    (void)fd;
    (void)what;
    failover_poll(term->failover, &term->status, &term->roster);
    if (!term->is_open && has_won(term))
        begin_term(term);
    else if (term->is_open && term->status.state == LEAD_ENDED)
        end_term(term, term->status.lapse.text);
    else if (term->hands_over)
        end_term(term, "it was asked to hand over");
    if (term->status.state == LEAD_ENDED)
        failover_rejoin(term->failover);
    update_reason(term);
}

void lead_term_hand_over(struct lead_term *term)
{
    term->hands_over = term->is_open;
    event_active(term->tick, EV_TIMEOUT, 0);
}

struct lead_term *lead_term_create(struct server *server, struct connections *connections,
                                   struct journal *const journals[JOURNAL_COUNT],
                                   struct allot_err *err)
{
    struct etcd_settings *settings =
        etcd_settings_read(server_config(server), server_invocation(server)->local_name, err);
    struct lead_term *term;

    if (settings == NULL)
        return NULL;
    term = xmalloc(sizeof(*term));
    *term = (struct lead_term){
        .settings = settings,
        .failover = failover_create(settings, server_name(server), journals),
        .server = server,
        .connections = connections,
        .tick = must_alloc(event_new(server_events(server), -1, EV_PERSIST, on_tick, term)),
    };
    explain(term, &term->standby_reason);
    evtimer_add(term->tick, &(struct timeval){ .tv_usec = TICK_US });
    return term;
}

void lead_term_destroy(struct lead_term *term)
{
    if (term == NULL)
        return;
    event_free(term->tick);
    failover_destroy(term->failover);
    roster_destroy(term->roster);
    etcd_settings_destroy(term->settings);
    free(term);
}
