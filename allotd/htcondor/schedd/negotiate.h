/* negotiate.h - one schedd, and the conversation with it. For schedds.c. */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_NEGOTIATE_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_NEGOTIATE_H

#include "allotd/htcondor/common/htcondor.h"

/* Alike jobs, as the schedd listed them. */
struct wish {
    const struct ad *job;
    struct job_id first;
    int64_t count;   /* of those that are not matched yet */
    bool has_reason; /* the schedd has been told why they wait */
};

typedef VEC(struct wish) wishvec;
void wishvec_free(wishvec *wishes);

/* A match or a rejection that waits to be sent. It owns all its parts. */
struct notice {
    const struct ad *job;
    const struct ad *slot; /* NULL for a rejection */
    char *text;            /* the claim ids, or the reason */
};

struct submitter {
    const struct ad *ad;
    bool has_left;  /* its ad is gone, and it stays only until a fetch ends */
    wishvec wishes; /* by their first job */
    wishvec listed; /* so far, in the fetch under way */
    bool is_asked;  /* in that fetch */
    VEC(struct notice) outbox;
};

void submitter_empty_outbox(struct submitter *submitter);

static inline bool submitter_has_idle_jobs(const struct submitter *submitter)
{
    return !submitter->has_left && ad_int(submitter->ad, "IdleJobs", 0) > 0;
}

struct talk_outcomes;

/* Times are by the steady clock. */
struct schedd {
    struct htcondor *htcondor;
    const struct talk_outcomes *outcomes;
    const char *name;
    uint32_t queue;
    char *address;
    const struct ad *secrets; /* with its newest Capability; may be NULL */
    struct map submitters;    /* by name */

    const struct buf *attributes; /* by which it must group its jobs */

    bool wants_fetch;
    bool has_mail;
    bool is_fetching;
    bool has_failed;  /* and not answered since */
    uint64_t edition; /* of the attributes, when it last listed its jobs; 0 if it never has */
    uint64_t asked_edition;
    double wanted_at;
    double asked_at;
    double fetched_at; /* when the last fetch ended, well or not */
    double delivered_at;

    /* For talk.c. */
    struct cedar_connection *connection;
    bool is_open;
    bool has_had_round;
    struct submitter *speaking; /* whose jobs are being listed */
    size_t heard_in_list;
};

struct talk_outcomes {
    /* Each submitter that `is_asked` has its `listed`. */
    void (*fetched)(struct schedd *schedd);
    /* The connection is gone. */
    void (*failed)(struct schedd *schedd, const char *failure);
};

/* Both connect if need be, and neither may be called during a fetch. */
void talk_fetch(struct schedd *schedd);
/* Sends the outboxes. */
void talk_deliver(struct schedd *schedd);
/* Closes the connection, with no outcome. */
void talk_end(struct schedd *schedd);

#endif
