#include "queue/machine_attrs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/buf.h"
#include "pool/attr_names.h"
#include "submit/submit.h"

#define LAST_MATCH_NAME "LastMatchName"

enum {
    NAME_BYTES_MAX = 200,
    VALUE_BYTES_MAX = 1024,
};

static int64_t history_length(const struct queue_rules *rules, const struct ad *job)
{
    return MAX(ad_int(job, ATTR_JOB_MACHINE_ATTRS_HISTORY_LENGTH, 1), rules->machine_attrs_history);
}

/* Each name once, and only as many as the limit allows. */
static void add_names(struct buf *list, const char *more)
{
    strvec names = text_split(more, LIST_SEPARATORS);

    for (size_t i = 0; i < names.count && i < MACHINE_ATTRS_MAX; i++) {
        struct span name = span_of(names.items[i]);

        if (name.len <= NAME_BYTES_MAX && ad_name_is_plain(name) &&
            !list_has_word(buf_text(list), name.data))
            buf_printf(list, "%s%s", list->len > 0 ? " " : "", name.data);
    }
    strvec_free(&names);
}

char *machine_attrs_wanted(const struct queue_rules *rules, const struct ad *job)
{
    struct buf list = { 0 };

    if (history_length(rules, job) > 0) {
        add_names(&list, rules->machine_attrs);
        add_names(&list, ad_text(job, ATTR_JOB_MACHINE_ATTRS));
    }
    return buf_take(&list);
}

void machine_attrs_note_slot(const struct ad *job, const char *slot, struct ad_builder *next)
{
    if (ad_int(job, ATTR_LAST_MATCH_LIST_LENGTH, 0) > 0)
        ad_set_string(next, LAST_MATCH_NAME "0", slot);
}

static void rotate(const struct ad *job, const char *prefix, const char *name, int64_t length,
                   struct ad_builder *next)
{
    struct ad_attr attr;

    for (int64_t i = 1; i < MIN(length, MACHINE_ATTRS_HISTORY_MAX); i++) {
        char *from = xasprintf("%s%s%" PRId64, prefix, name, i - 1);
        char *to = xasprintf("%s%s%" PRId64, prefix, name, i);

        /* A job may set these itself, and must not multiply its size by it. */
        if (ad_find(job, ad_key(from), &attr) && attr.is_constant &&
            (attr.constant.type != VALUE_STRING || attr.constant.len <= VALUE_BYTES_MAX))
            ad_set_attr(next, to, &attr);
        free(from);
        free(to);
    }
}

void machine_attrs_rotate(const struct queue_rules *rules, const struct ad *job,
                          struct ad_builder *next)
{
    char *list = machine_attrs_wanted(rules, job);
    strvec names = text_split(list, " ");

    vec_foreach (name, &names)
        rotate(job, MACHINE_ATTR_PREFIX, *name, history_length(rules, job), next);
    rotate(job, LAST_MATCH_NAME, "", ad_int(job, ATTR_LAST_MATCH_LIST_LENGTH, 0), next);
    strvec_free(&names);
    free(list);
}
