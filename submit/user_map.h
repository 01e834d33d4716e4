/* user_map.h - the site's named map files, as userMap() sees them. */
#ifndef ALLOT_SUBMIT_USER_MAP_H
#define ALLOT_SUBMIT_USER_MAP_H

#include "classad/eval.h"
#include "config/config.h"

struct user_maps;

/* Reads CLASSAD_USER_MAPFILE_* and CLASSAD_USER_MAPDATA_*. NULL with `err` filled on failure. */
struct user_maps *user_maps_load(const struct config *config, struct allot_err *err);
void user_maps_destroy(struct user_maps *maps); /* accepts NULL */

/* userMap(map, key [, preferred [, otherwise]]), with the maps as context. One thread at a time. */
eval_function user_maps_call;

#endif
