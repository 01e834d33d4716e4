#include "proto/cedar/wire.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "proto/cedar/seal.h"

enum {
    HEADER_BYTES = 5,
    PACKET_BODY_MAX = 1 << 20,
    PART_BYTES = 1 << 20,
    PACKET_BODY_SENT = 32 << 10,
    /* A pool has a connection for each daemon, so an idle one must not hold a large buffer. */
    KEPT_BUFFER_MAX = 16 << 10,
    EXPONENT_MAX = 2000, /* beyond any double's */
    REAL_DIGITS = 9,     /* what 31 bits hold */
};

#define NULL_STRING '\xad'

struct wire {
    struct seal receiving;
    size_t message_max;
    char header[HEADER_BYTES];
    size_t header_len;
    size_t body_at;      /* where the packet that is coming starts, in `message` */
    size_t body_missing; /* once its header is whole */
    struct buf message;
    bool is_whole;
    bool is_handed_over; /* whole, or a part */
    size_t part_end;     /* the length at which a part is handed over; 0 for never */
    size_t checkpoint;
    struct span unread;
    bool is_faulty;
    bool is_datagram;

    struct seal sending;
    struct buf draft;
    struct buf output;
};

struct wire *wire_create(void)
{
    struct wire *wire = xcalloc(1, sizeof(*wire));

    wire->message_max = WIRE_STRANGER_MAX;
    return wire;
}

struct wire *wire_of_datagram(struct buf *plain)
{
    struct wire *wire = wire_create();

    wire->is_datagram = true;
    wire->message = *plain;
    wire->unread = bytes_in(&wire->message);
    *plain = (struct buf){ 0 };
    return wire;
}

void wire_destroy(struct wire *wire)
{
    if (wire == NULL)
        return;
    seal_free(&wire->receiving);
    seal_free(&wire->sending);
    buf_free(&wire->message);
    buf_free(&wire->draft);
    buf_free(&wire->output);
    free(wire);
}

void wire_set_limit(struct wire *wire, size_t message_max)
{
    wire->message_max = message_max;
}

void wire_seal(struct wire *wire, const struct secret *key)
{
    seal_begin(&wire->sending, &wire->receiving, key);
}

bool wire_is_sealed(const struct wire *wire)
{
    return wire->sending.cipher != NULL;
}

void wire_forget_transcript(struct wire *wire)
{
    seal_free(&wire->sending);
    seal_free(&wire->receiving);
}

static void empty_buffer(struct buf *buf)
{
    if (buf->capacity > KEPT_BUFFER_MAX)
        buf_free(buf);
    else
        buf_truncate(buf, 0);
}

static struct span cut(struct span *from, size_t wanted)
{
    struct span taken = { from->data, wanted < from->len ? wanted : from->len };

    *from = span_after(*from, taken.len);
    return taken;
}

static int begin_body(struct wire *wire, struct allot_err *err)
{
    uint32_t len;

    memcpy(&len, wire->header + 1, sizeof(len));
    len = be32toh(len);
    if ((unsigned char)wire->header[0] > 1 || len == 0 || len > PACKET_BODY_MAX)
        return err_set(err, "a packet's header is malformed");
    if (wire->message.len + len > wire->message_max)
        return err_set(err, "a message is longer than the limit of %zu bytes", wire->message_max);
    wire->body_at = wire->message.len;
    wire->body_missing = len;
    return 0;
}

static int end_body(struct wire *wire, struct allot_err *err)
{
    wire->header_len = 0;
    wire->is_whole = wire->header[0] == 1;
    wire->is_handed_over =
        wire->is_whole || (wire->part_end > 0 && wire->message.len >= wire->part_end);
    if (!wire_is_sealed(wire)) {
        seal_note_clear(&wire->receiving, BYTES_OF(wire->header));
        seal_note_clear(&wire->receiving, span_after(bytes_in(&wire->message), wire->body_at));
    } else if (!seal_open(&wire->receiving, BYTES_OF(wire->header), &wire->message,
                          wire->body_at)) {
        return err_set(err, "a packet was changed, replayed or sealed with another key");
    }
    /* HTCondor's counter ends here, and a nonce must never be used twice. */
    if (wire->receiving.packets == UINT32_MAX || wire->sending.packets > UINT32_MAX / 2)
        return err_set(err, "the connection has used up its packet numbers");
    return 0;
}

static void drop_what_was_read(struct wire *wire)
{
    struct buf *message = &wire->message;

    if (wire->is_whole) {
        empty_buffer(message);
    } else {
        memmove(message->data, message->data + wire->checkpoint, message->len - wire->checkpoint);
        buf_truncate(message, message->len - wire->checkpoint);
    }
    if (wire->part_end > 0)
        wire->part_end = message->len + PART_BYTES;
    wire->is_handed_over = wire->is_whole = wire->is_faulty = false;
    wire->checkpoint = 0;
}

int wire_receive(struct wire *wire, struct span *input, struct allot_err *err)
{
    if (wire->is_handed_over)
        drop_what_was_read(wire);
    wire->unread = span_of("");
    while (input->len > 0 && !wire->is_handed_over) {
        struct span part;

        if (wire->header_len < HEADER_BYTES) {
            part = cut(input, HEADER_BYTES - wire->header_len);
            memcpy(wire->header + wire->header_len, part.data, part.len);
            wire->header_len += part.len;
            if (wire->header_len == HEADER_BYTES && begin_body(wire, err) < 0)
                return -1;
        } else {
            part = cut(input, wire->body_missing);
            buf_add(&wire->message, part.data, part.len);
            wire->body_missing -= part.len;
            if (wire->body_missing == 0 && end_body(wire, err) < 0)
                return -1;
        }
    }
    if (wire->is_handed_over)
        wire->unread = bytes_in(&wire->message);
    return wire->is_handed_over;
}

struct buf *wire_message(struct wire *wire)
{
    return &wire->message;
}

bool wire_awaits_packets(const struct wire *wire)
{
    return !wire->is_handed_over && wire->message.len > 0 && wire->header[0] == 0;
}

void wire_receive_in_parts(struct wire *wire)
{
    wire->part_end = PART_BYTES;
}

void wire_checkpoint(struct wire *wire)
{
    wire->checkpoint = wire->message.len - wire->unread.len;
}

bool wire_is_last_part(const struct wire *wire)
{
    return wire->is_whole;
}

static struct span fault(struct wire *wire)
{
    wire->is_faulty = true;
    wire->unread = span_of("");
    return wire->unread;
}

static inline struct span get_bytes(struct wire *wire, int64_t len)
{
    if (len < 0 || (uint64_t)len > wire->unread.len)
        return fault(wire);
    return cut(&wire->unread, (size_t)len);
}

static inline int64_t get_int(struct wire *wire)
{
    uint64_t bits = 0;
    struct span bytes = get_bytes(wire, sizeof(bits));

    if (bytes.len > 0)
        memcpy(&bits, bytes.data, sizeof(bits));
    return (int64_t)be64toh(bits);
}

int64_t wire_get_int(struct wire *wire)
{
    return get_int(wire);
}

double wire_get_real(struct wire *wire)
{
    int64_t mantissa = wire_get_int(wire);
    int64_t exponent = wire_get_int(wire);
    char *rounded;
    double real;

    if (exponent < -EXPONENT_MAX || exponent > EXPONENT_MAX) {
        fault(wire);
        return 0;
    }
    /* Without the rounding, 100 would arrive as 99.99999998696. */
    rounded = xasprintf("%.*g", REAL_DIGITS, ldexp((double)mantissa / INT32_MAX, (int)exponent));
    real = strtod(rounded, NULL);
    free(rounded);
    return real;
}

static inline struct span get_string(struct wire *wire)
{
    /* A NUL follows the message, so strlen() stops there at the latest. */
    bool has_length = wire_is_sealed(wire) || wire->is_datagram;
    int64_t len = has_length ? get_int(wire) : -1;
    struct span bytes;

    if ((len == 1 || !has_length) && wire->unread.data[0] == NULL_STRING) {
        get_bytes(wire, 1);
        return span_of("");
    }
    bytes = get_bytes(wire, has_length ? len : (int64_t)strlen(wire->unread.data) + 1);
    if (bytes.len == 0 || bytes.data[bytes.len - 1] != '\0')
        return fault(wire);
    return (struct span){ bytes.data, bytes.len - 1 };
}

const char *wire_get_string(struct wire *wire)
{
    return get_string(wire).data;
}

void wire_get_strings(struct wire *wire, struct span *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strings[i] = get_string(wire);
}

struct span wire_get_blob(struct wire *wire)
{
    return get_bytes(wire, wire_get_int(wire));
}

bool wire_is_faulty(const struct wire *wire)
{
    return wire->is_faulty;
}

bool wire_has_more(const struct wire *wire)
{
    return wire->unread.len > 0;
}

struct span wire_unread(const struct wire *wire)
{
    return wire->unread;
}

void wire_go_back(struct wire *wire, struct span unread)
{
    wire->unread = unread;
    wire->is_faulty = false;
}

void wire_put_raw(struct wire *wire, struct span bytes)
{
    buf_add(&wire->draft, bytes.data, bytes.len);
}

void wire_put_int(struct wire *wire, int64_t integer)
{
    uint64_t bits = htobe64((uint64_t)integer);

    buf_add(&wire->draft, &bits, sizeof(bits));
}

void wire_put_blob(struct wire *wire, struct span bytes)
{
    wire_put_int(wire, (int64_t)bytes.len);
    wire_put_raw(wire, bytes);
}

void wire_put_string(struct wire *wire, const char *text)
{
    struct span bytes = { text, strlen(text) + 1 };

    if (wire_is_sealed(wire))
        wire_put_blob(wire, bytes);
    else
        wire_put_raw(wire, bytes);
}

struct buf *wire_draft(struct wire *wire)
{
    return &wire->draft;
}

void wire_correct_int(struct wire *wire, size_t at, int64_t integer)
{
    uint64_t bits = htobe64((uint64_t)integer);

    memcpy(wire->draft.data + at, &bits, sizeof(bits));
}

size_t wire_begin_string(struct wire *wire)
{
    if (wire_is_sealed(wire))
        wire_put_int(wire, 0);
    return wire->draft.len;
}

void wire_end_string(struct wire *wire, size_t begun_at)
{
    buf_putc(&wire->draft, '\0');
    if (wire_is_sealed(wire))
        wire_correct_int(wire, begun_at - sizeof(uint64_t), (int64_t)(wire->draft.len - begun_at));
}

static void send_packet(struct wire *wire, struct span body, bool is_last)
{
    uint32_t len = htobe32((uint32_t)(body.len + seal_overhead(&wire->sending)));
    char header[HEADER_BYTES] = { is_last ? 1 : 0 };

    memcpy(header + 1, &len, sizeof(len));
    buf_add(&wire->output, header, sizeof(header));
    if (wire_is_sealed(wire)) {
        seal_packet(&wire->sending, BYTES_OF(header), body, &wire->output);
    } else {
        buf_add(&wire->output, body.data, body.len);
        seal_note_clear(&wire->sending, BYTES_OF(header));
        seal_note_clear(&wire->sending, body);
    }
}

void wire_spill(struct wire *wire)
{
    struct span rest = bytes_in(&wire->draft);

    if (rest.len <= PACKET_BODY_SENT)
        return;
    /* Something always stays, since the last packet may not be empty. */
    while (rest.len > PACKET_BODY_SENT)
        send_packet(wire, cut(&rest, PACKET_BODY_SENT), false);
    memmove(wire->draft.data, rest.data, rest.len);
    buf_truncate(&wire->draft, rest.len);
}

void wire_end_message(struct wire *wire)
{
    wire_spill(wire);
    if (wire->draft.len > 0)
        send_packet(wire, bytes_in(&wire->draft), true);
    empty_buffer(&wire->draft);
}

void wire_send_int(struct wire *wire, int64_t integer)
{
    wire_put_int(wire, integer);
    wire_end_message(wire);
}

struct buf *wire_output(struct wire *wire)
{
    return &wire->output;
}
