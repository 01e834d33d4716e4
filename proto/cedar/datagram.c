#include "proto/cedar/datagram.h"

#include <limits.h>
#include <string.h>

#include "base/map.h"
#include "proto/cedar/crypto.h"

#define FRAGMENT_MARK "MaGic6.0"
#define ENVELOPE_MARK "CRAP"
#define FRAGMENT_WAIT_S 10.0

enum {
    LAST_AT = 8,
    NUMBER_AT = 9,
    LENGTH_AT = 11,
    MESSAGE_ID_AT = 13,
    FRAGMENT_HEADER_BYTES = 25,

    FLAGS_AT = 4,
    KEY_ID_LENGTH_AT = 8,
    ENVELOPE_HEADER_BYTES = 10,
    ONLY_ENCRYPTED = 2,

    FRAGMENTS_MAX = 2048,
    WAITING_BYTES_MAX = 32 << 20,
    BOOKKEEPING_BYTES = 256, /* about, for each message */
};

struct partial_message {
    VEC(struct buf) fragments; /* by their numbers; empty until they come */
    size_t arrived;
    bool has_last;
    size_t bytes;
    double begun_at;
};

struct reassembly {
    struct map partials; /* by source and message id, the oldest first */
    size_t footprint;
};

static size_t number_at(struct span bytes, size_t at)
{
    return (size_t)(unsigned char)bytes.data[at] << CHAR_BIT | (unsigned char)bytes.data[at + 1];
}

static bool has_header(struct span bytes, const char *mark, size_t header_bytes)
{
    return bytes.len >= header_bytes && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

static size_t footprint_of(const struct partial_message *partial)
{
    return BOOKKEEPING_BYTES + partial->bytes + partial->fragments.capacity * sizeof(struct buf);
}

static void partial_destroy(void *value)
{
    struct partial_message *partial = value;

    vec_foreach (fragment, &partial->fragments)
        buf_free(fragment);
    vec_free(&partial->fragments);
    free(partial);
}

static void drop_partial(struct reassembly *reassembly, const char *key)
{
    struct partial_message *partial = map_remove(&reassembly->partials, key);

    reassembly->footprint -= footprint_of(partial);
    partial_destroy(partial);
}

struct reassembly *reassembly_create(void)
{
    return xcalloc(1, sizeof(struct reassembly));
}

void reassembly_destroy(struct reassembly *reassembly)
{
    map_free(&reassembly->partials, partial_destroy);
    free(reassembly);
}

static void make_room(struct reassembly *reassembly, double now)
{
    map_foreach (entry, &reassembly->partials) {
        if (reassembly->footprint <= WAITING_BYTES_MAX &&
            now < ((struct partial_message *)entry->value)->begun_at + FRAGMENT_WAIT_S)
            return;
        drop_partial(reassembly, entry->key);
    }
}

static struct map_entry *enter_partial(struct reassembly *reassembly, const char *source,
                                       struct span datagram, double now)
{
    struct span id = { datagram.data + MESSAGE_ID_AT, FRAGMENT_HEADER_BYTES - MESSAGE_ID_AT };
    struct buf key = { 0 };
    struct map_entry *entry;

    buf_printf(&key, "%s ", source);
    base64_add(&key, id, BASE64_URL);
    entry = map_entry(&reassembly->partials, key.data);
    if (entry->value == NULL) {
        entry->value =
            xmemdup(&(struct partial_message){ .begun_at = now }, sizeof(struct partial_message));
        reassembly->footprint += footprint_of(entry->value);
    }
    buf_free(&key);
    return entry;
}

static int add_fragment(struct partial_message *partial, size_t number, bool is_last,
                        struct span body, struct allot_err *err)
{
    size_t known = partial->fragments.count;

    if (number >= FRAGMENTS_MAX || partial->bytes + body.len > DATAGRAM_MESSAGE_MAX)
        return err_set(err, "a message has more than %d bytes or %d fragments",
                       DATAGRAM_MESSAGE_MAX, FRAGMENTS_MAX);
    if ((partial->has_last && number >= known) || (is_last && number + 1 < known))
        return err_set(err, "a fragment lies beyond the last of its message");
    vec_reserve(&partial->fragments, number + 1);
    if (number >= known)
        partial->fragments.count = number + 1;
    if (partial->fragments.items[number].len > 0)
        return 0;
    buf_add(&partial->fragments.items[number], body.data, body.len);
    partial->bytes += body.len;
    partial->has_last |= is_last;
    return ++partial->arrived == partial->fragments.count && partial->has_last;
}

int reassembly_add(struct reassembly *reassembly, const char *source, struct span datagram,
                   double now, struct buf *message, struct allot_err *err)
{
    struct partial_message *partial;
    struct map_entry *entry;
    struct span body;
    int rc;

    if (!has_header(datagram, FRAGMENT_MARK, FRAGMENT_HEADER_BYTES)) {
        buf_add(message, datagram.data, datagram.len);
        return 1;
    }
    body = span_after(datagram, FRAGMENT_HEADER_BYTES);
    if (body.len == 0 || body.len != number_at(datagram, LENGTH_AT))
        return err_set(err, "a fragment's length is wrong");
    make_room(reassembly, now);
    entry = enter_partial(reassembly, source, datagram, now);
    partial = entry->value;
    reassembly->footprint -= footprint_of(partial);
    rc = add_fragment(partial, number_at(datagram, NUMBER_AT), datagram.data[LAST_AT] != 0, body,
                      err);
    reassembly->footprint += footprint_of(partial);
    for (size_t i = 0; rc > 0 && i < partial->fragments.count; i++)
        buf_add(message, partial->fragments.items[i].data, partial->fragments.items[i].len);
    if (rc != 0)
        drop_partial(reassembly, entry->key);
    return rc;
}

int datagram_read_envelope(struct span message, struct datagram_envelope *envelope,
                           struct allot_err *err)
{
    struct span key_id;
    const char *comma;

    if (!has_header(message, ENVELOPE_MARK, ENVELOPE_HEADER_BYTES) ||
        number_at(message, FLAGS_AT) != ONLY_ENCRYPTED)
        return err_set(err, "it is not encrypted with a session's key, as HTCondor 10 does it");
    key_id =
        (struct span){ message.data + ENVELOPE_HEADER_BYTES, number_at(message, KEY_ID_LENGTH_AT) };
    if (key_id.len > message.len - ENVELOPE_HEADER_BYTES)
        return err_set(err, "it ends within its session's id");
    comma = memchr(key_id.data, ',', key_id.len);
    envelope->session_id =
        (struct span){ key_id.data, comma != NULL ? (size_t)(comma - key_id.data) : key_id.len };
    envelope->return_address = span_after(key_id, envelope->session_id.len + (comma != NULL));
    envelope->ciphertext = span_after(message, ENVELOPE_HEADER_BYTES + key_id.len);
    return 0;
}
