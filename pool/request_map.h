/*
 * request_map.h - the autocluster of each request, as a value that is cheap to copy.
 *
 * A copy shares its pages with the original until one of the two changes them, so each decision can
 * have its own map of a million requests. Each copy may belong to another thread.
 */
#ifndef ALLOT_POOL_REQUEST_MAP_H
#define ALLOT_POOL_REQUEST_MAP_H

#include "pool/request.h"

struct mapped_request {
    struct job_id first;
    uint32_t count; /* 0 where there is no request */
    uint32_t autocluster;
};

/* Start from `{ 0 }`. */
struct request_map {
    VEC(struct request_page *) pages;
};

struct request_map request_map_copy(const struct request_map *map);
void request_map_free(struct request_map *map);

void request_map_set(struct request_map *map, request_id id, struct mapped_request request);
/* Any id may be asked for. */
struct mapped_request request_map_get(const struct request_map *map, request_id id);
/* Above every id that was set. */
size_t request_map_id_count(const struct request_map *map);

#endif
