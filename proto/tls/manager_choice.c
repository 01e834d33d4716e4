#include "proto/tls/manager_choice.h"

#include <event2/event.h>
#include <string.h>

#include "pool/attr_names.h"

enum {
    HEAD_START_US = 500000 /* that each host has before the next is tried, or passed over */
};

enum preference {
    PREFER_NOT_AT_ALL,
    PREFER_SHUNNED,
    PREFER_STANDBY,
    PREFER_LAPSED,
    PREFER_LEADER,
};

typedef VEC(struct manager_link *) manager_linkvec;

static void on_opened(void *manager, struct link *link)
{
    (void)link;
    ((struct manager_link *)manager)->has_opened = true;
}

static void on_called(void *context, struct call *call)
{
    (void)context;
    call_fail(call, "a command serves no requests");
}

static void on_closed(void *context, struct link *link, const char *why)
{
    struct manager_link *manager = context;

    (void)link;
    manager->link = NULL;
    err_set(&manager->ending, "%s", why);
    if (manager->has_opened)
        return;
    route_failed(&manager->route, why);
    manager->link = route_next(&manager->route, manager->options, manager);
}

const struct link_handlers manager_link_handlers = {
    .opened = on_opened,
    .called = on_called,
    .closed = on_closed,
};

static struct manager_link *dial(const struct address *host, const struct link_options *options)
{
    struct manager_link *manager = xcalloc(1, sizeof(*manager));

    manager->options = options;
    vec_push(&manager->route.hosts, *host);
    manager->link = route_next(&manager->route, options, manager);
    return manager;
}

void manager_link_destroy(struct manager_link *manager)
{
    if (manager == NULL)
        return;
    manager->has_opened = true; /* so that no other address is tried */
    if (manager->link != NULL)
        link_destroy(manager->link, "the command has ended");
    route_free(&manager->route);
    free(manager);
}

static enum preference judge(const struct manager_link *manager, bool is_first, const char *shunned)
{
    const struct ad *greeting;

    if (manager->link == NULL || !manager->has_opened)
        return PREFER_NOT_AT_ALL;
    greeting = link_greeting(manager->link);
    if (!ad_has(greeting, ATTR_EPOCH))
        return is_first ? PREFER_LEADER : PREFER_NOT_AT_ALL;
    if (shunned != NULL && strcmp(route_host(&manager->route), shunned) == 0)
        return PREFER_SHUNNED;
    if (ad_int(greeting, ATTR_EPOCH, 0) > 0)
        return PREFER_LEADER;
    return ad_bool(greeting, ATTR_HAS_LAPSED, false) ? PREFER_LAPSED : PREFER_STANDBY;
}

struct dialled {
    size_t best;
    enum preference preference; /* of that */
    size_t connecting;
};

static struct dialled survey(const manager_linkvec *managers, const char *shunned)
{
    struct dialled dialled = { 0 };

    for (size_t i = 0; i < managers->count; i++) {
        const struct manager_link *manager = managers->items[i];
        enum preference preference = judge(manager, dialled.connecting == 0, shunned);

        if (preference > dialled.preference) {
            dialled.best = i;
            dialled.preference = preference;
        }
        dialled.connecting += manager->link != NULL && !manager->has_opened;
    }
    return dialled;
}

static void do_nothing(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    (void)context;
}

static struct dialled dial_until_decided(manager_linkvec *managers, const addressvec *hosts,
                                         const char *shunned, const struct link_options *options)
{
    struct event *head_start = must_alloc(evtimer_new(options->events, do_nothing, NULL));
    struct dialled dialled;

    while ((dialled = survey(managers, shunned)).preference != PREFER_LEADER) {
        bool has_waited = dialled.connecting == 0 || !evtimer_pending(head_start, NULL);

        if (has_waited && managers->count < hosts->count) {
            struct manager_link *next = dial(&hosts->items[managers->count], options);

            vec_push(managers, next);
            evtimer_add(head_start, &(struct timeval){ .tv_usec = HEAD_START_US });
        } else if (has_waited &&
                   (dialled.connecting == 0 || dialled.preference != PREFER_NOT_AT_ALL)) {
            break;
        } else {
            event_base_loop(options->events, EVLOOP_ONCE);
        }
    }
    event_free(head_start);
    return dialled;
}

static void explain_failure(const manager_linkvec *managers, struct allot_err *err)
{
    struct buf failures = { 0 };

    vec_foreach (each, managers) {
        const struct manager_link *manager = *each;

        buf_puts(&failures, failures.len > 0 ? "; " : "");
        if (manager->has_opened)
            buf_printf(&failures, "%s: %s", route_host(&manager->route), manager->ending.text);
        else
            buf_puts(&failures, buf_text(&manager->route.failures));
    }
    err_set(err, "cannot connect to %s", buf_text(&failures));
    buf_free(&failures);
}

struct manager_link *manager_choose(const addressvec *hosts, const char *shunned,
                                    const struct link_options *options, struct allot_err *err)
{
    manager_linkvec managers = { 0 };
    struct dialled dialled = dial_until_decided(&managers, hosts, shunned, options);
    struct manager_link *chosen =
        dialled.preference != PREFER_NOT_AT_ALL ? managers.items[dialled.best] : NULL;

    if (chosen == NULL)
        explain_failure(&managers, err);
    vec_foreach (manager, &managers) {
        if (*manager != chosen)
            manager_link_destroy(*manager);
    }
    vec_free(&managers);
    return chosen;
}
