#include "proto/tls/call.h"

#include <stdio.h>

#include "base/log.h"
#include "pool/attr_names.h"
#include "proto/tls/callset.h"

struct call {
    TAILQ_ENTRY(call) entry;
    struct callset *set; /* NULL once the link has closed */
    bool wants_answer;
    uint32_t tag;
    char verb[MESSAGE_VERB_MAX + 1];
    const struct ad *fields;
    struct span body;
    struct peer peer;
    const struct stream *stream; /* NULL unless it is streaming */
    void *stream_state;
    bool is_paused; /* a stream that is among the waiting calls */
};

void callset_init(struct callset *calls, struct link *link)
{
    *calls = (struct callset){ .link = link };
    TAILQ_INIT(&calls->waiting);
    TAILQ_INIT(&calls->streaming);
}

struct call *callset_add(struct callset *calls, const struct message *message)
{
    struct call *call = xmalloc(sizeof(*call));

    *call = (struct call){
        .set = calls,
        .wants_answer = message->kind == MESSAGE_REQUEST,
        .tag = message->tag,
        .fields = ad_keep(message->fields),
        .body = message->body,
        .peer = *link_peer(calls->link),
    };
    snprintf(call->verb, sizeof(call->verb), "%s", message->verb);
    TAILQ_INSERT_TAIL(&calls->waiting, call, entry);
    calls->count++;
    return call;
}

static struct call_list *list_of(const struct call *call)
{
    return call->stream != NULL && !call->is_paused ? &call->set->streaming : &call->set->waiting;
}

static void move_to_end(struct call *call, bool is_paused)
{
    TAILQ_REMOVE(list_of(call), call, entry);
    call->is_paused = is_paused;
    TAILQ_INSERT_TAIL(list_of(call), call, entry);
}

static void leave_set(struct call *call)
{
    struct callset *calls = call->set;

    if (calls == NULL)
        return;
    TAILQ_REMOVE(list_of(call), call, entry);
    if (calls->reading == call)
        calls->reading = NULL;
    calls->count--;
    call->set = NULL;
}

static void end_call(struct call *call)
{
    leave_set(call);
    if (call->stream != NULL)
        call->stream->finish(call->stream_state);
    ad_release(call->fields);
    free(call);
}

void callset_close(struct callset *calls)
{
    struct call *call;
    struct call *next;

    TAILQ_FOREACH_SAFE (call, &calls->waiting, entry, next)
        (call->is_paused ? end_call : leave_set)(call);
    TAILQ_FOREACH_SAFE (call, &calls->streaming, entry, next)
        end_call(call);
}

const char *call_verb(const struct call *call)
{
    return call->verb;
}

const struct ad *call_fields(const struct call *call)
{
    return call->fields;
}

const struct peer *call_peer(const struct call *call)
{
    return &call->peer;
}

struct span call_body(const struct call *call)
{
    return call->body;
}

struct link *call_link(const struct call *call)
{
    return call->set != NULL ? call->set->link : NULL;
}

static bool is_heard(const struct call *call)
{
    return call->set != NULL && call->wants_answer;
}

static int answer(struct call *call, enum message_kind kind, struct payload payload,
                  struct allot_err *err)
{
    if (is_heard(call))
        return link_send(call->set->link, kind, call->tag, call->verb, payload, err);
    ad_abandon(payload.fields);
    return 0;
}

void call_reply(struct call *call, struct payload payload)
{
    struct allot_err err;

    if (answer(call, MESSAGE_REPLY, payload, &err) < 0)
        call_fail(call, "%s", err.text);
    else
        end_call(call);
}

PRINTF_LIKE(3, 0)
static void fail(struct call *call, const char *prefix, const char *format, va_list args)
{
    struct buf reason = { 0 };

    buf_puts(&reason, prefix);
    buf_vprintf(&reason, format, args);
    if (!call->wants_answer)
        log_warning("\"%s\" from %s failed: %s", call->verb, call->peer.principal, reason.data);
    answer(call, MESSAGE_FAILURE, (struct payload){ .body = body_of(&reason) }, NULL);
    buf_free(&reason);
    end_call(call);
}

void call_fail(struct call *call, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fail(call, "", format, args);
    va_end(args);
}

void call_deny(struct call *call, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fail(call, "permission denied: ", format, args);
    va_end(args);
}

void call_redirect(struct call *call, const char *why)
{
    struct ad_builder *fields = ad_begin(ad_store_of(call->fields));

    ad_set_bool(fields, ATTR_IS_REDIRECTED, true);
    answer(call, MESSAGE_FAILURE, (struct payload){ fields, span_of(why) }, NULL);
    end_call(call);
}

static void begin_stream(struct call *call, const struct stream *stream, void *state)
{
    TAILQ_REMOVE(&call->set->waiting, call, entry);
    TAILQ_INSERT_TAIL(&call->set->streaming, call, entry);
    call->stream = stream;
    call->stream_state = state;
    link_wake(call->set->link);
}

void call_stream(struct call *call, const struct stream *stream, void *state)
{
    if (is_heard(call)) {
        begin_stream(call, stream, state);
    } else {
        stream->finish(state);
        end_call(call);
    }
}

void call_read_body(struct call *call, const struct stream *stream, void *state)
{
    call->set->reading = call;
    begin_stream(call, stream, state);
}

void call_pause(struct call *call)
{
    move_to_end(call, true);
}

void call_resume(struct call *call)
{
    move_to_end(call, false);
    link_wake(call->set->link);
}

void callset_advance(struct callset *calls)
{
    struct call *call = TAILQ_FIRST(&calls->streaming);
    struct payload payload = { 0 };
    struct buf body = { 0 };
    struct allot_err err;
    int more = call->stream->next(call->stream_state, &body, &payload.fields, &err);

    payload.body = body_of(&body);
    if (more < 0)
        ad_abandon(payload.fields);
    else if (more > 0 && (body.len > 0 || payload.fields != NULL))
        more = answer(call, MESSAGE_PART, payload, &err) < 0 ? -1 : 1;

    if (more < 0) {
        call_fail(call, "%s", err.text);
    } else if (more == 0) {
        call_reply(call, payload);
    } else {
        move_to_end(call, call->is_paused);
    }
    buf_free(&body);
}

struct sending {
    advec ads;
    size_t sent;
};

static int next_ads(void *state, struct buf *body, struct ad_builder **fields,
                    struct allot_err *err)
{
    struct sending *sending = state;

    (void)fields;
    (void)err;
    while (sending->sent < sending->ads.count && body->len < MESSAGE_PART_BYTES)
        body_add_ad(body, sending->ads.items[sending->sent++], NULL);
    return sending->sent < sending->ads.count;
}

static void free_ads(void *state)
{
    advec_free(&((struct sending *)state)->ads);
    free(state);
}

void call_send_ads(struct call *call, advec ads)
{
    static const struct stream stream = { next_ads, free_ads };

    call_stream(call, &stream, xmemdup(&(struct sending){ .ads = ads }, sizeof(struct sending)));
}
