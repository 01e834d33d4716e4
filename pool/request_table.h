/*
 * request_table.h - the idle jobs of all sources, as a cycle sees them, at the cost of what
 * changed.
 *
 * The store's owner writes to the table whenever it likes. A snapshot stands still from one
 * request_table_snapshot() to the next, so another thread may read it meanwhile.
 */
#ifndef ALLOT_POOL_REQUEST_TABLE_H
#define ALLOT_POOL_REQUEST_TABLE_H

#include "pool/request.h"

struct request_snapshot {
    uint64_t generation; /* 1 for the first; a reader that missed one must start afresh */
    const struct request *requests; /* by id; `job` is NULL where there is none */
    size_t id_count;
    const request_id *changes; /* since the previous snapshot, each id once */
    size_t change_count;
};

struct request_table;

struct request_table *request_table_create(void);
void request_table_destroy(struct request_table *table); /* accepts NULL */
/* Spares it from growing, up to so many requests. */
void request_table_reserve(struct request_table *table, size_t count);

/* The table copies the request and its queue's name, and keeps references to its ads. */
request_id request_table_add(struct request_table *table, const struct request *request);
/* A request that is the same as before is no change. */
void request_table_replace(struct request_table *table, request_id id,
                           const struct request *request);
/* With a count of 0 the request keeps its id, and no cycle sees it. */
void request_table_recount(struct request_table *table, request_id id, struct job_id first,
                           uint32_t count);
/* The id is not used again until a snapshot has shown the request gone. */
void request_table_remove(struct request_table *table, request_id id);
void request_table_remove_source(struct request_table *table, const void *source);
/* The newest version, borrowed until the next change or snapshot, or NULL. */
const struct request *request_table_get(const struct request_table *table, request_id id);

/*
 * For a source that gives whole lists. Makes the requests that `ids` names into these, and leaves
 * their ids there, in the same order. An empty list removes them all and frees `ids`. If both lists
 * are in the order of queues and job ids, whatever is in both keeps its id and is no change.
 */
void request_table_replace_list(struct request_table *table, request_idvec *ids,
                                const struct request *requests, size_t count);

/* Ends the last snapshot, and fetches the memory for the requests so far, so that the next is
 * quick. */
void request_table_make_room(struct request_table *table);
/* Ends the previous snapshot, which nobody may still be reading. Borrowed from the table. */
const struct request_snapshot *request_table_snapshot(struct request_table *table);

#endif
