/* name.h - attribute names, which ignore case. */
#ifndef ALLOT_CLASSAD_NAME_H
#define ALLOT_CLASSAD_NAME_H

#include <string.h>
#include <strings.h>

#include "base/text.h"

/* A name with its hash, to look up many times. It needs no store, and borrows its text. */
struct ad_key {
    const char *text;
    uint32_t len;
    uint32_t hash;
};

/* One spelling of a name. In a store, all spellings share the text of their key. */
struct ad_name {
    struct ad_key key;
    struct ad_name *first; /* the spelling that holds the key's text */
    uint32_t references;
    bool is_plain;
    char spelling[];
};

struct ad_key ad_key(const char *name);

static inline bool ad_key_equals(struct ad_key a, struct ad_key b)
{
    /* Most names are always spelled alike, and memcmp() is the quicker. */
    return a.text == b.text ||
           (a.hash == b.hash && a.len == b.len &&
            (memcmp(a.text, b.text, a.len) == 0 || strcasecmp(a.text, b.text) == 0));
}

/* Letters, digits and underscores, with no digit first. */
bool ad_name_is_plain(struct span name);

#endif
