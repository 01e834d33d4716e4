#include "proto/cedar/auth_method.h"

#include "base/text.h"

/* The first name of each is the one on the wire. */
static const struct {
    const char *name;
    enum auth_method method;
} method_names[] = {
    { "FS", AUTH_FS },          { "ANONYMOUS", AUTH_ANONYMOUS }, { "SSL", AUTH_SSL },
    { "TOKEN", AUTH_TOKEN },    { "TOKENS", AUTH_TOKEN },        { "IDTOKEN", AUTH_TOKEN },
    { "IDTOKENS", AUTH_TOKEN }, { "PASSWORD", AUTH_PASSWORD },
};

const char *auth_method_name(enum auth_method method)
{
    for (size_t i = 0; i < ARRAY_SIZE(method_names); i++) {
        if (method_names[i].method == method)
            return method_names[i].name;
    }
    return method == AUTH_FAMILY ? "FAMILY" : "NONE";
}

void method_list_add(struct method_list *list, enum auth_method method)
{
    enum auth_method *place = list->items;

    while (*place != AUTH_NONE && *place != method)
        place++;
    *place = method;
}

struct method_list method_list_parse(const char *names)
{
    struct span rest = span_of(names != NULL ? names : "");
    struct method_list list = { 0 };
    struct span name;

    while (span_next_word(&rest, LIST_SEPARATORS, &name)) {
        for (size_t i = 0; i < ARRAY_SIZE(method_names); i++) {
            if (span_equals_folded(name, method_names[i].name))
                method_list_add(&list, method_names[i].method);
        }
    }
    return list;
}

unsigned method_list_bits(const struct method_list *list)
{
    unsigned bits = 0;

    for (size_t i = 0; i < AUTH_METHOD_COUNT; i++)
        bits |= list->items[i];
    return bits;
}

void method_list_print(struct buf *out, const struct method_list *list, unsigned only)
{
    size_t start = out->len;

    for (size_t i = 0; i < AUTH_METHOD_COUNT; i++) {
        if ((list->items[i] & only) != 0)
            buf_printf(out, "%s%s", out->len > start ? "," : "", auth_method_name(list->items[i]));
    }
}
