/* node_states.h - each machine in one word, from its slots' ads and the last cycle. */
#ifndef ALLOT_ALLOTD_HTTP_NODE_STATES_H
#define ALLOT_ALLOTD_HTTP_NODE_STATES_H

#include "allotd/http/site.h"

enum node_state {
    NODE_ABSENT,
    NODE_DISCONNECTED,
    NODE_REFUSING,
    NODE_OFFLINE,
    NODE_DRAINING,
    NODE_DRAINED,
    NODE_EMPTY,
    NODE_PARTLY_FREE,
    NODE_FULL,
    NODE_STATE_COUNT,
};

const char *node_state_name(enum node_state state);
/* Down or refusing, though nobody drained it or put it to sleep. */
bool node_state_is_trouble(enum node_state state);

/* All is borrowed until control returns to the event loop. */
struct node_row {
    const char *name;
    const struct machine_summary *machine;
    enum node_state state;
    const char *refusal; /* the clause, if it is refusing */
};

typedef VEC(struct node_row) node_rowvec;

/* Those with `containing` in their names, any in trouble first. The caller frees the vector. */
node_rowvec node_rows(const struct site *site, const char *containing);
int64_t node_free_cores(const struct node_row *node);
/* Appends since when it is down, why it drains or what refuses jobs; or nothing. */
void node_detail_print(struct buf *out, const struct node_row *node);

#endif
