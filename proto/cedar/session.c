#include "proto/cedar/session.h"

#include <openssl/evp.h>

#include "base/map.h"

enum {
    DATAGRAM_KEY_BYTES = 24
};

struct sessions {
    struct map of_strangers; /* both from ids to sessions, the oldest first */
    struct map authenticated;
    session_listener *listener;
    void *context;
};

struct span session_datagram_key(const struct session *session)
{
    if (session->has_datagram_key)
        return BYTES_OF(session->datagram_key);
    return (struct span){ (const char *)session->key.bytes, DATAGRAM_KEY_BYTES };
}

struct sessions *sessions_create(void)
{
    return xcalloc(1, sizeof(struct sessions));
}

static void session_destroy(void *value)
{
    struct session *session = value;

    identity_free(&session->identity);
    explicit_bzero(session, sizeof(*session));
    free(session);
}

void sessions_destroy(struct sessions *sessions)
{
    if (sessions == NULL)
        return;
    map_free(&sessions->of_strangers, session_destroy);
    map_free(&sessions->authenticated, session_destroy);
    free(sessions);
}

void sessions_listen(struct sessions *sessions, session_listener *listener, void *context)
{
    sessions->listener = listener;
    sessions->context = context;
}

static void drop(struct sessions *sessions, struct map *table, const char *id)
{
    if (sessions->listener != NULL)
        sessions->listener(sessions->context, id, NULL);
    session_destroy(map_remove(table, id));
}

void sessions_add(struct sessions *sessions, const char *id, const struct session *session)
{
    bool is_stranger = identity_is_stranger(&session->identity) && !session->may_write;
    struct map *table = is_stranger ? &sessions->of_strangers : &sessions->authenticated;
    struct session *copy = xmemdup(session, sizeof(*session));

    if (map_count(table) >= (is_stranger ? SESSIONS_OF_STRANGERS_MAX : SESSIONS_AUTHENTICATED_MAX))
        drop(sessions, table, table->first->key);
    copy->identity = identity_copy(&session->identity);
    map_put(table, id, copy);
    if (sessions->listener != NULL)
        sessions->listener(sessions->context, id, copy);
}

const struct session *sessions_find(const struct sessions *sessions, const char *id, int64_t now)
{
    const struct session *session = map_get(&sessions->authenticated, id);

    if (session == NULL)
        session = map_get(&sessions->of_strangers, id);
    return session != NULL && session->expires_at > now ? session : NULL;
}

static void expire_in(struct sessions *sessions, struct map *table, int64_t now)
{
    map_foreach (entry, table) {
        if (((struct session *)entry->value)->expires_at <= now)
            drop(sessions, table, entry->key);
    }
}

void sessions_expire(struct sessions *sessions, int64_t now)
{
    expire_in(sessions, &sessions->of_strangers, now);
    expire_in(sessions, &sessions->authenticated, now);
}

bool capability_parse(const char *text, struct capability *capability)
{
    const char *id_end = strrchr(text, '#');
    const char *policy_end = id_end != NULL ? strrchr(id_end, ']') : NULL;

    if (policy_end == NULL || policy_end[1] == '\0')
        return false;
    capability->id = (struct span){ text, (size_t)(id_end - text) };
    capability->secret = span_of(policy_end + 1);
    capability->key = derive_session_key(capability->secret);
    return true;
}

void capability_open(const struct capability *capability, struct session *session)
{
    session->key = capability->key;
    session->has_datagram_key = EVP_Digest(capability->secret.data, capability->secret.len,
                                           session->datagram_key, NULL, EVP_md5(), NULL) == 1;
}
