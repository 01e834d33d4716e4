/* user_map.h - the site's named map files, as userMap() sees them. */
#ifndef ALLOT_CONFIG_USER_MAP_H
#define ALLOT_CONFIG_USER_MAP_H

#include "base/buf.h"
#include "classad/eval.h"
#include "config/config.h"

struct user_maps;

/* The name of each CLASSAD_USER_MAPFILE_* and CLASSAD_USER_MAPDATA_*. The caller frees them. */
strvec user_maps_defined(const struct config *config);
/* Reads the maps with these names, and frees the list. NULL with `err` filled on failure. */
struct user_maps *user_maps_load(const struct config *config, strvec names, struct allot_err *err);
void user_maps_destroy(struct user_maps *maps); /* accepts NULL */

/* Appends the key's value, if there is such a map and it has one. For any thread. */
bool user_maps_look_up(const struct user_maps *maps, const char *map, const char *key,
                       struct buf *out);
/* Has userMap() read these maps. All such evaluators must be on one thread at a time. */
void user_maps_define(struct user_maps *maps, struct evaluator *ev);

#endif
