/* certificate_map.h - CERTIFICATE_MAPFILE: the users of the names that methods have proved. */
#ifndef ALLOT_PROTO_CEDAR_CERTIFICATE_MAP_H
#define ALLOT_PROTO_CEDAR_CERTIFICATE_MAP_H

#include "config/config.h"
#include "proto/cedar/auth_method.h"

struct certificate_map;

/*
 * As in HTCondor, a missing file and a bad line are passed over, here with a warning. A file that
 * cannot be read is an error, since its lines may take rights away.
 */
struct certificate_map *certificate_map_load(const struct config *config, strvec *warnings,
                                             struct allot_err *err);
void certificate_map_destroy(struct certificate_map *map); /* accepts NULL */

/* Appends the user of the first line that fits, if any does. It may lack a domain. */
bool certificate_map_look_up(const struct certificate_map *map, enum auth_method method,
                             const char *name, struct buf *user);

#endif
