#include "proto/tls/link.h"

#include <event2/event.h>
#include <string.h>

#include "base/clock.h"
#include "proto/tls/callset.h"
#include "proto/tls/channel.h"
#include "proto/verbs.h"

#define VERB_HELLO "hello"
#define VERB_GOODBYE "goodbye"

enum {
    RECORDS_PER_TURN = 16, /* then the other links have theirs */
    CONGESTED_BYTES = 256 << 10,
    BACKLOG_BYTES_MAX = 8 << 20, /* a server reads nothing from a peer that is this far behind */
    OPEN_CALLS_MAX = 4096,
};

/*
 * Silence is counted in ticks of a quarter of the timeout, and not by the clock, so that a stall of
 * our own does not look like the silence of every peer.
 */
enum {
    TICKS_PER_TIMEOUT = 4,
    TICKS_TO_PING = 2,
    TICKS_TO_OPEN = 2,
};

enum link_state {
    LINK_HANDSHAKE,
    LINK_UNGREETED, /* a client that does not know yet whether it is welcome */
    LINK_OPEN,
};

struct awaited {
    TAILQ_ENTRY(awaited) entry;
    uint32_t tag;
    link_answered *answered;
    void *context;
};

struct link {
    const struct link_options *options;
    void *context;
    enum link_state state;
    char *ending; /* why it closes; NULL until it does */
    bool is_server;
    bool in_turn;
    bool was_congested;
    struct channel channel;
    struct peer peer;
    const struct ad *greeting;
    struct callset calls;
    TAILQ_HEAD(, awaited) awaited;
    uint32_t last_tag;
    unsigned silent_ticks;
    size_t taken;              /* of the channel's input, and not yet dropped from it */
    struct preparse *preparse; /* of the frame that is being taken; mostly NULL */
    struct link_share *share;  /* may be NULL */
    size_t shared_bytes;       /* its part of that */
    struct event *readable;
    struct event *writable;
    struct event *next_turn;
    struct event *tick;
};

void link_wake(struct link *link)
{
    static const struct timeval at_once = { 0 };

    /* A timer, unlike event_active(), lets the loop look at the other sockets first. */
    if (!link->in_turn)
        evtimer_add(link->next_turn, &at_once);
}

static void end_silently(struct link *link, const char *why)
{
    if (link->ending == NULL)
        link->ending = xstrdup(why);
    link_wake(link);
}

int link_send(struct link *link, enum message_kind kind, uint32_t tag, const char *verb,
              struct payload payload, struct allot_err *err)
{
    if (link->ending != NULL) {
        ad_abandon(payload.fields);
        return 0;
    }
    if (frame_write(&link->channel.output, kind, tag, verb, payload, err) < 0)
        return -1;
    link->was_congested |= link_is_congested(link);
    if (!link->channel.wants_write)
        link_wake(link);
    return 0;
}

void link_close(struct link *link, const char *why)
{
    if (link->state != LINK_HANDSHAKE)
        link_send(link, MESSAGE_FAILURE, 0, VERB_GOODBYE, (struct payload){ .body = span_of(why) },
                  NULL);
    end_silently(link, why);
}

void link_request(struct link *link, const char *verb, struct payload payload,
                  link_answered *answered, void *context)
{
    struct awaited *awaited = xmalloc(sizeof(*awaited));
    struct allot_err err;

    link->last_tag = link->last_tag % UINT32_MAX + 1;
    *awaited = (struct awaited){ .tag = link->last_tag, .answered = answered, .context = context };
    TAILQ_INSERT_TAIL(&link->awaited, awaited, entry);
    if (link_send(link, MESSAGE_REQUEST, awaited->tag, verb, payload, &err) < 0)
        link_close(link, err.text);
}

void link_notify(struct link *link, const char *verb, struct payload payload)
{
    struct allot_err err;

    if (link_send(link, MESSAGE_NOTICE, 0, verb, payload, &err) < 0)
        link_close(link, err.text);
}

void link_greet(struct link *link, struct ad_builder *fields)
{
    link_notify(link, VERB_HELLO, (struct payload){ .fields = fields });
}

bool answer_was_lost(const struct message *answer)
{
    return answer->tag == 0;
}

static void lose_answers(struct link *link)
{
    struct message lost = {
        .kind = MESSAGE_FAILURE,
        .verb = VERB_GOODBYE,
        .fields = ad_finish(ad_begin(link->options->store)),
        .body = span_of(link->ending),
    };
    struct awaited *awaited;

    while ((awaited = TAILQ_FIRST(&link->awaited)) != NULL) {
        TAILQ_REMOVE(&link->awaited, awaited, entry);
        awaited->answered(awaited->context, &lost);
        free(awaited);
    }
    ad_release(lost.fields);
}

static void count_bytes(struct link *link, size_t bytes)
{
    if (link->share != NULL)
        link->share->bytes += bytes - link->shared_bytes;
    link->shared_bytes = bytes;
}

static void finish(struct link *link)
{
    count_bytes(link, 0);
    link->in_turn = true;
    event_free(link->readable);
    event_free(link->writable);
    event_free(link->next_turn);
    event_free(link->tick);
    preparse_end(link->preparse, &link->channel.input);
    channel_close(&link->channel);
    callset_close(&link->calls);
    lose_answers(link);
    link->options->handlers->closed(link->context, link, link->ending);
    ad_release(link->greeting);
    free(link->ending);
    free(link);
}

void link_destroy(struct link *link, const char *why)
{
    link_close(link, why);
    finish(link);
}

static void open_link(struct link *link)
{
    link->state = LINK_OPEN;
    if (link->options->handlers->opened != NULL)
        link->options->handlers->opened(link->context, link);
}

static void shake_hands(struct link *link)
{
    struct allot_err err;
    int rc = channel_handshake(&link->channel, &err);

    if (rc < 0)
        end_silently(link, err.text);
    if (rc <= 0)
        return;
    link->state = LINK_UNGREETED;
    link->silent_ticks = 0;
    if (link_identify(link, &err) < 0)
        link_close(link, err.text);
    else if (link->is_server)
        open_link(link);
}

static void take_call(struct link *link, const struct message *message)
{
    struct call *call = callset_add(&link->calls, message);

    if (strcmp(message->verb, VERB_PING) == 0)
        call_reply(call, NO_PAYLOAD);
    else if (link->calls.count > OPEN_CALLS_MAX)
        call_fail(call, "more than %d requests are unanswered", OPEN_CALLS_MAX);
    else
        link->options->handlers->called(link->context, call);
}

static void take_answer(struct link *link, const struct message *message)
{
    struct awaited *awaited;

    TAILQ_FOREACH (awaited, &link->awaited, entry) {
        if (awaited->tag == message->tag)
            break;
    }
    if (awaited == NULL) {
        link_close(link, "an answer came to no request");
        return;
    }
    awaited->answered(awaited->context, message);
    if (message->kind != MESSAGE_PART) {
        TAILQ_REMOVE(&link->awaited, awaited, entry);
        free(awaited);
    }
}

static void take_message(struct link *link, const struct message *message)
{
    if (message->kind == MESSAGE_FAILURE && message->tag == 0) {
        struct allot_err why;

        err_set(&why, "%.*s", SPAN_ARGS(message->body));
        end_silently(link, why.text);
    } else if (link->state == LINK_UNGREETED && strcmp(message->verb, VERB_HELLO) != 0) {
        link_close(link, "the server did not begin with " VERB_HELLO);
    } else if (link->state == LINK_UNGREETED) {
        link->greeting = ad_keep(message->fields);
        open_link(link);
    } else if (message->kind == MESSAGE_REQUEST && message->tag == 0) {
        link_close(link, "a request needs a tag other than 0");
    } else if (message->kind == MESSAGE_REQUEST || message->kind == MESSAGE_NOTICE) {
        take_call(link, message);
    } else {
        take_answer(link, message);
    }
}

/* A frame is still being worked on, and so the next must wait. */
static bool is_held(const struct link *link)
{
    return preparse_is_running(link->preparse) || callset_reads_body(&link->calls);
}

static void on_preparsed(void *link)
{
    link_wake(link);
}

static void end_preparse(struct link *link)
{
    preparse_end(link->preparse, &link->channel.input);
    link->preparse = NULL;
}

/* Handles the frame at the start of `input`, and returns its length; 0 if it cannot yet. */
static size_t take_frame(struct link *link, struct span input)
{
    struct frame_header header;
    struct message message;
    struct allot_err err;
    int rc = frame_read_header(input, &header, &err);

    if (rc > 0 && frame_len(&header) > input.len) {
        link->channel.expected = frame_len(&header);
        return 0;
    }
    if (rc == 0)
        return 0;
    if (rc < 0) {
        link_close(link, err.text);
        return 0;
    }
    if (link->preparse == NULL && link->options->preparser != NULL)
        link->preparse =
            preparse_start(link->options->preparser, frame_large_ads(&header, input.data),
                           link_sender(link), on_preparsed, link);
    if (is_held(link))
        return 0;
    link->channel.expected = 0;
    preparse_lend(link->preparse, true);
    if (frame_read(link->options->store, &header, input.data, &message, &err) < 0) {
        link_close(link, err.text);
    } else {
        take_message(link, &message);
        ad_release(message.fields);
    }
    preparse_lend(link->preparse, false);
    if (!is_held(link))
        end_preparse(link);
    return frame_len(&header);
}

/* Only a server ever stops reading, or two busy ends could wait for each other. */
static bool may_read(const struct link *link)
{
    return link->ending == NULL && !is_held(link) &&
           !(link->is_server && channel_unsent(&link->channel) > BACKLOG_BYTES_MAX);
}

static void take_frames(struct link *link)
{
    struct span input = body_of(&link->channel.input);
    size_t len;

    if (input.len < link->channel.expected)
        return;
    while (may_read(link) && (len = take_frame(link, span_after(input, link->taken))) > 0)
        link->taken += len;
    if (is_held(link) || link->preparse != NULL) /* which knows the text by its address */
        return;
    channel_drop_input(&link->channel, link->taken);
    link->taken = 0;
}

/* Returns whether more may be waiting that no event would announce. */
static bool receive(struct link *link)
{
    struct allot_err err;
    int rc = 1;

    take_frames(link);
    for (int i = 0; i < RECORDS_PER_TURN && rc > 0 && may_read(link); i++) {
        rc = channel_read(&link->channel, &err);
        if (rc > 0)
            link->silent_ticks = 0;
        take_frames(link);
    }
    if (rc < 0)
        end_silently(link, err.text);
    return !may_read(link) || (rc > 0 && channel_holds_input(&link->channel));
}

static void transmit(struct link *link)
{
    bool was_blocked = link->channel.wants_write;
    struct allot_err err;
    int rc;

    rc = channel_flush(&link->channel, &err);
    if (rc < 0) {
        end_silently(link, err.text);
        return;
    }
    /* Room in a socket that was full shows that the peer reads. */
    if (rc > 0 && was_blocked)
        link->silent_ticks = 0;
    if (link->was_congested && !link_is_congested(link)) {
        link->was_congested = false;
        if (link->options->handlers->drained != NULL)
            link->options->handlers->drained(link->context, link);
    }
}

static void watch(struct event *event, bool wanted)
{
    if (wanted)
        event_add(event, NULL);
    else
        event_del(event);
}

static void advance_stream(struct link *link)
{
    bool reads_body = callset_reads_body(&link->calls);

    preparse_lend(reads_body ? link->preparse : NULL, true);
    callset_advance(&link->calls);
    preparse_lend(reads_body ? link->preparse : NULL, false);
    if (reads_body && !is_held(link))
        end_preparse(link);
}

/* Returns what receive() does. */
static bool exchange(struct link *link)
{
    struct pace *pace = link->share != NULL ? &link->share->pace : NULL;
    double began = pace != NULL ? clock_thread_cpu() : 0;
    bool has_input = receive(link);

    if (pace != NULL)
        pace_charge(pace, began);
    if (link->ending == NULL && callset_is_streaming(&link->calls) &&
        channel_unsent(&link->channel) < MESSAGE_PART_BYTES) {
        began = pace != NULL ? clock_thread_cpu() : 0;
        advance_stream(link);
        if (pace != NULL)
            pace_charge_slice(pace, began);
    }
    if (link->ending == NULL)
        transmit(link);
    return has_input;
}

static void keep_to_share(struct link *link)
{
    size_t bytes = (is_held(link) ? link->channel.input.len : link->channel.expected) +
                   channel_unsent(&link->channel);
    bool has_grown = bytes > link->shared_bytes;
    struct allot_err why;

    count_bytes(link, bytes);
    if (!has_grown || bytes <= CONGESTED_BYTES || link->share->bytes <= LINK_SHARE_BYTES_MAX)
        return;
    err_set(&why, "the connections of %s hold more than %d MiB of unfinished messages",
            link->peer.principal, LINK_SHARE_BYTES_MAX >> 20);
    link_close(link, why.text);
}

static void take_turn(evutil_socket_t fd, short what, void *argument)
{
    struct link *link = argument;
    bool has_input = false;

    (void)fd;
    (void)what;
    if (link->ending == NULL && link->share != NULL &&
        pace_defers(&link->share->pace, link->next_turn)) {
        event_del(link->readable);
        event_del(link->writable);
        return;
    }
    link->in_turn = true;
    if (link->ending == NULL && link->state == LINK_HANDSHAKE)
        shake_hands(link);
    if (link->ending == NULL && link->state != LINK_HANDSHAKE)
        has_input = exchange(link);
    if (link->ending == NULL && link->share != NULL)
        keep_to_share(link);
    if (link->ending != NULL) {
        finish(link);
        return;
    }
    link->in_turn = false;
    watch(link->readable, may_read(link));
    watch(link->writable, link->channel.wants_write);
    if ((has_input && may_read(link)) ||
        (!link->channel.wants_write &&
         (channel_unsent(&link->channel) > 0 || callset_is_streaming(&link->calls))))
        link_wake(link);
}

static void ignore_answer(void *context, const struct message *answer)
{
    (void)context;
    (void)answer;
}

static void schedule_tick(struct link *link)
{
    int64_t tick_us = link->options->timeout_s * INT64_C(1000000) / TICKS_PER_TIMEOUT;
    struct timeval delay = { tick_us / 1000000, tick_us % 1000000 };

    evtimer_add(link->tick, &delay);
}

static void count_silence(evutil_socket_t fd, short what, void *argument)
{
    struct link *link = argument;

    (void)fd;
    (void)what;
    /* A peer that is not being read cannot be heard, but must still hear from us. */
    if (preparse_is_running(link->preparse) && link->silent_ticks >= TICKS_TO_PING)
        link->silent_ticks = 0;
    link->silent_ticks++;
    if (link->state != LINK_OPEN && link->silent_ticks >= TICKS_TO_OPEN)
        end_silently(link, "the handshake timed out");
    else if (link->silent_ticks > TICKS_PER_TIMEOUT)
        link_close(link, "the connection was silent for longer than PEER_TIMEOUT");
    else if (link->silent_ticks == TICKS_TO_PING)
        link_request(link, VERB_PING, NO_PAYLOAD, ignore_answer, NULL);
    schedule_tick(link);
}

struct link *link_create(const struct link_options *options, int fd, const char *host,
                         void *context)
{
    struct link *link = xcalloc(1, sizeof(*link));
    struct event_base *events = options->events;

    link->options = options;
    link->context = context;
    link->is_server = host == NULL;
    channel_init(&link->channel, credentials_session(options->credentials, host), fd);
    callset_init(&link->calls, link);
    TAILQ_INIT(&link->awaited);
    link->readable = must_alloc(event_new(events, fd, EV_READ | EV_PERSIST, take_turn, link));
    link->writable = must_alloc(event_new(events, fd, EV_WRITE | EV_PERSIST, take_turn, link));
    link->next_turn = must_alloc(evtimer_new(events, take_turn, link));
    link->tick = must_alloc(evtimer_new(events, count_silence, link));
    schedule_tick(link);
    link_wake(link);
    return link;
}

void link_set_share(struct link *link, struct link_share *share)
{
    link->share = share;
}

const void *link_sender(const struct link *link)
{
    return link->share != NULL ? (const void *)link->share : link;
}

bool link_is_open(const struct link *link)
{
    return link->state == LINK_OPEN && link->ending == NULL;
}

bool link_is_congested(const struct link *link)
{
    return channel_unsent(&link->channel) >= CONGESTED_BYTES;
}

struct peer *link_peer(struct link *link)
{
    return &link->peer;
}

const struct ad *link_greeting(const struct link *link)
{
    return link->greeting;
}

int link_identify(struct link *link, struct allot_err *err)
{
    return credentials_identify(link->options->credentials, link->channel.session, &link->peer,
                                err);
}

int link_check_expiry(const struct link *link, struct allot_err *warning)
{
    return credentials_check_peer_expiry(link->options->credentials, link->channel.session,
                                         clock_epoch(), warning);
}
