/* visits.h - connections from HTCondor's programs: a handshake, and then commands. */
#ifndef ALLOT_ALLOTD_HTCONDOR_VISITS_H
#define ALLOT_ALLOTD_HTCONDOR_VISITS_H

#include <bsd/sys/queue.h>

#include "allotd/htcondor/common/htcondor.h"

struct visit {
    struct htcondor *htcondor;
    struct cedar_connection *connection;
    struct peer peer;
    struct identity identity;
    struct answer *answer; /* to a query, while it is being sent */

    /* For visits.c. */
    TAILQ_ENTRY(visit) entry;
    bool is_stranger;
    struct acceptor *acceptor;     /* until the handshake ends */
    const struct command *awaited; /* whose payload comes next; else a command's number does */
};

enum visit_next {
    VISIT_FAILED = -1, /* what err_set() returns */
    VISIT_ENDS,
    VISIT_STAYS, /* for more commands */
    VISIT_IS_ANSWERING,
};

/* A command from a peer that has the right to it. */
struct order {
    struct htcondor *htcondor;
    struct visit *visit;
    const struct command *command;
    struct wire *wire; /* holds the payload, and takes the reply */
};

typedef enum visit_next command_handler(const struct order *order, struct allot_err *err);

struct command {
    struct command_rule rule; /* first, so that a rule leads to its command */
    command_handler *handle;
    union {
        const char *type;    /* of the ads that it is about; NULL if its payload says */
        const char *feature; /* that it belongs to, if that is not supported */
        int change;          /* an enum change_kind */
    };
};

/* Fits `rule_at` in a struct gate. */
const struct command_rule *command_rule_at(size_t index);
/* The command with this handler that is for ads of this type, else the one for any type. */
const struct command *command_for_type(command_handler *handle, const char *type);

struct visits *visits_create(struct htcondor *htcondor);
/* Closes every connection. */
void visits_destroy(struct visits *visits);
void visits_adopt(struct visits *visits, int fd, const struct peer *origin);
/* Fits `shed` in a struct service. Anonymous readers are strangers too. */
bool visits_shed(struct visits *visits, size_t others);
/* After a reconfig: judges every peer again. */
void visits_review(struct visits *visits);

#endif
