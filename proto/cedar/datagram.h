/*
 * datagram.h - CEDAR's messages over UDP. No I/O.
 *
 *     datagram = message, or a fragment of one:
 *                "MaGic6.0"  last (1 byte)  number (2)  length (2)  message id (12)  bytes
 *     message  = "CRAP"  flags (2)  0 (2)  length (2)  SESSION_ID[,RETURN_ADDRESS]  ciphertext
 *
 * The cipher is Blowfish in CFB mode, with no IV and no MAC: HTCondor has nothing better for UDP.
 */
#ifndef ALLOT_PROTO_CEDAR_DATAGRAM_H
#define ALLOT_PROTO_CEDAR_DATAGRAM_H

#include "base/buf.h"
#include "base/err.h"
#include "base/text.h"

enum {
    DATAGRAM_BYTES_MAX = 65535,
    DATAGRAM_MESSAGE_MAX = 1 << 20,
};

/* Messages of which some fragments have come. They wait 10 s, and past 32 MB the oldest goes. */
struct reassembly;

struct reassembly *reassembly_create(void);
void reassembly_destroy(struct reassembly *reassembly);
/* Returns 1 if it has appended a whole message, 0 if that lacks more, and -1. */
int reassembly_add(struct reassembly *reassembly, const char *source, struct span datagram,
                   double now, struct buf *message, struct allot_err *err);

/* All borrowed from the message. */
struct datagram_envelope {
    struct span session_id;
    struct span return_address; /* may be empty */
    struct span ciphertext;
};

/* Fails unless the message is encrypted. */
int datagram_read_envelope(struct span message, struct datagram_envelope *envelope,
                           struct allot_err *err);

#endif
