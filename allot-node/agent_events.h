/* agent_events.h - the agent's two kinds of event: timers in seconds, and descriptors to read. */
#ifndef ALLOT_ALLOT_NODE_AGENT_EVENTS_H
#define ALLOT_ALLOT_NODE_AGENT_EVENTS_H

#include <event2/event.h>
#include <stdint.h>
#include <unistd.h>

#include "base/alloc.h"

static inline struct event *timer_new(struct event_base *events, event_callback_fn fire,
                                      void *context)
{
    return must_alloc(evtimer_new(events, fire, context));
}

static inline void timer_start(struct event *timer, int64_t seconds)
{
    evtimer_add(timer, &(struct timeval){ .tv_sec = seconds > 0 ? seconds : 0 });
}

/* Takes over `fd`. */
static inline struct event *watch_open(struct event_base *events, int fd,
                                       event_callback_fn readable, void *context)
{
    struct event *watch =
        must_alloc(event_new(events, fd, EV_READ | EV_PERSIST, readable, context));

    event_add(watch, NULL);
    return watch;
}

/* Closes the descriptor too, and leaves NULL, which it accepts. */
static inline void watch_close(struct event **watch)
{
    if (*watch != NULL) {
        int fd = event_get_fd(*watch);

        event_free(*watch);
        close(fd);
        *watch = NULL;
    }
}

#endif
