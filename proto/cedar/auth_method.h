/* auth_method.h - the names of the ways to authenticate, and lists of them. */
#ifndef ALLOT_PROTO_CEDAR_AUTH_METHOD_H
#define ALLOT_PROTO_CEDAR_AUTH_METHOD_H

#include "base/buf.h"

/* The values are the bits by which the two sides choose. */
enum auth_method {
    AUTH_NONE = 0,
    AUTH_FS = 4,
    AUTH_ANONYMOUS = 128,
    AUTH_SSL = 256,
    AUTH_PASSWORD = 512,
    AUTH_TOKEN = 2048,
    AUTH_FAMILY = 1 << 30, /* never chosen: the session of a master's children */
};

enum {
    AUTH_METHOD_COUNT = 5
};

/* In the order of preference, and ended by AUTH_NONE. */
struct method_list {
    enum auth_method items[AUTH_METHOD_COUNT + 1];
};

const char *auth_method_name(enum auth_method method);
/* Those of the named methods that are supported. */
struct method_list method_list_parse(const char *names);
/* At the end, unless it is there. */
void method_list_add(struct method_list *list, enum auth_method method);
unsigned method_list_bits(const struct method_list *list);
/* Appends, with commas between, the names of those whose bit is in `only`. */
void method_list_print(struct buf *out, const struct method_list *list, unsigned only);

#endif
