/*
 * mapfile.h - HTCondor's map files: lines of `METHOD KEY VALUE` or `METHOD /PATTERN/ VALUE`, where
 * the value may use \1 to \9 and a field may be in double quotes.
 */
#ifndef ALLOT_BASE_MAPFILE_H
#define ALLOT_BASE_MAPFILE_H

#include "base/buf.h"
#include "base/err.h"
#include "base/text.h"

enum {
    MAPFILE_BYTES_MAX = 64 << 20
};

struct mapfile;

enum mapfile_keys {
    MAPFILE_HASH_KEYS,    /* a key is plain text, unless it is a /pattern/ */
    MAPFILE_PATTERN_KEYS, /* every key is a pattern, and its slashes are part of it */
};

struct mapfile *mapfile_create(void);
/* Adds a line, given what follows its method. */
int mapfile_add(struct mapfile *map, struct span text, enum mapfile_keys keys,
                struct allot_err *err);
/* The lines of any method, with hash keys. NULL on failure, with `origin` and the line in `err`. */
struct mapfile *mapfile_parse(struct span text, const char *origin, struct allot_err *err);
void mapfile_destroy(struct mapfile *map); /* accepts NULL */

/* Appends the value of the first line that fits, if any does. */
bool mapfile_look_up(const struct mapfile *map, const char *key, struct buf *out);

#endif
