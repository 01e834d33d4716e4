/*
 * wire.h - the messages and values of CEDAR, HTCondor's protocol, for one connection. No I/O.
 *
 *     packet  = last (1 byte)  length (4 bytes)  body
 *     message = the bodies of packets, up to and including a last one
 *
 * Values carry no types, so both sides must know what comes next.
 */
#ifndef ALLOT_PROTO_CEDAR_WIRE_H
#define ALLOT_PROTO_CEDAR_WIRE_H

#include "base/err.h"
#include "proto/cedar/crypto.h"

/* Limits on a message that comes in. */
enum {
    WIRE_STRANGER_MAX = 64 << 10, /* during a handshake */
    WIRE_READER_MAX = 1 << 20,
    WIRE_TRUSTED_MAX = 64 << 20,
};

struct wire;

/* Clear, with the limit of WIRE_STRANGER_MAX. */
struct wire *wire_create(void);
/* Holds one message, which was encrypted as a whole. Takes over the buffer. */
struct wire *wire_of_datagram(struct buf *plain);
void wire_destroy(struct wire *wire); /* accepts NULL */
void wire_set_limit(struct wire *wire, size_t message_max);

/* Between messages: all that follows is encrypted, in both directions. */
void wire_seal(struct wire *wire, const struct secret *key);
bool wire_is_sealed(const struct wire *wire);
/* After a shared port's preamble, which the daemon behind that port never sees. */
void wire_forget_transcript(struct wire *wire);

/*
 * Drops the previous message, and cuts bytes off `input` until the next is whole. Returns 1 then, 0
 * if it needs more, and -1 if the connection cannot go on.
 */
int wire_receive(struct wire *wire, struct span *input, struct allot_err *err);
/* In which that message lies. */
struct buf *wire_message(struct wire *wire);
/* Whether a packet has come that is not the last of its message. */
bool wire_awaits_packets(const struct wire *wire);

/*
 * A collector sends a whole pool as one message. After this, wire_receive() also returns 1 for each
 * megabyte or so, and each part starts with what followed the last checkpoint in the one before.
 */
void wire_receive_in_parts(struct wire *wire);
void wire_checkpoint(struct wire *wire);
bool wire_is_last_part(const struct wire *wire);

/*
 * The next value of that message; strings and blobs are borrowed from it. Once a value is missing
 * or malformed all give 0 or "", so that one wire_is_faulty() can follow many of them.
 */
int64_t wire_get_int(struct wire *wire);
double wire_get_real(struct wire *wire);
const char *wire_get_string(struct wire *wire);
/* So many strings. Each is followed by a NUL, and may hold others. */
void wire_get_strings(struct wire *wire, struct span *strings, size_t count);
struct span wire_get_blob(struct wire *wire);
bool wire_is_faulty(const struct wire *wire);
bool wire_has_more(const struct wire *wire);
/* To look ahead, go back afterwards to what the first gave. That also forgets a fault. */
struct span wire_unread(const struct wire *wire);
void wire_go_back(struct wire *wire, struct span unread);

void wire_put_int(struct wire *wire, int64_t integer);
void wire_put_string(struct wire *wire, const char *text);
void wire_put_blob(struct wire *wire, struct span bytes);
/* A string or an integer that is written in place. Only the draft's end may be added to. */
struct buf *wire_draft(struct wire *wire);
size_t wire_begin_string(struct wire *wire);
void wire_end_string(struct wire *wire, size_t begun_at);
/* `at` was the draft's length before an integer was put. No wire_spill() may come between. */
void wire_correct_int(struct wire *wire, size_t at, int64_t integer);
/* With no length before them. */
void wire_put_raw(struct wire *wire, struct span bytes);
/* Lets most of a long message go before its end. */
void wire_spill(struct wire *wire);
void wire_end_message(struct wire *wire);
/* A message of one integer. */
void wire_send_int(struct wire *wire, int64_t integer);

/* The packets that are ready. The caller sends them and empties the buffer. */
struct buf *wire_output(struct wire *wire);

#endif
