#include "pool/rollup.h"

#include <string.h>

#include "pool/attr_names.h"
#include "pool/resources.h"

static size_t length_of(struct value list)
{
    return list.type == VALUE_LIST ? list_count(list.list) : 0;
}

static struct value item_of(struct evaluator *ev, struct value list, size_t position)
{
    return position < length_of(list) ? eval_list_item(ev, list.list, position) : value_undefined();
}

static void take_text(struct value item, struct arena *arena, const char **text)
{
    if (item.type == VALUE_STRING && item.len > 0)
        *text = arena_strdup(arena, item.string);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct rollup_entry *)a)->name, ((const struct rollup_entry *)b)->name);
}

struct rollup rollup_read(struct evaluator *ev, const struct ad *partitionable, struct arena *arena)
{
    static const char *const submitter_lists[] = { ATTR_CHILD_REMOTE_USER, "ChildAccountingGroup" };
    struct value list = eval_attr(ev, ATTR_CHILD_NAME, partitionable, NULL);
    size_t count = length_of(list);
    struct rollup_entry *entries = arena_alloc(arena, count, sizeof(*entries));

    if (list.type != VALUE_LIST)
        return (struct rollup){ 0 };
    for (size_t i = 0; i < count; i++) {
        entries[i] = (struct rollup_entry){ .name = "", .submitter = "", .position = i };
        take_text(item_of(ev, list, i), arena, &entries[i].name);
    }
    for (size_t which = 0; which < ARRAY_SIZE(submitter_lists); which++) {
        list = eval_attr(ev, submitter_lists[which], partitionable, NULL);
        for (size_t i = 0; i < count; i++)
            take_text(item_of(ev, list, i), arena, &entries[i].submitter);
    }
    list = eval_attr(ev, ATTR_CHILD_ENTERED_CURRENT_STATE, partitionable, NULL);
    for (size_t i = 0; i < count; i++)
        value_to_int(item_of(ev, list, i), &entries[i].entered_at);
    list = eval_attr(ev, ATTR_CHILD_STATE, partitionable, NULL);
    for (size_t i = 0; i < count; i++) {
        struct value state = item_of(ev, list, i);

        entries[i].is_claimed = state.type == VALUE_STRING && strcmp(state.string, "Claimed") == 0;
    }
    list = eval_attr(ev, ATTR_CHILD_CPUS, partitionable, NULL);
    for (size_t i = 0; i < count; i++)
        value_to_amount(item_of(ev, list, i), &entries[i].cores);
    if (count > 1)
        qsort(entries, count, sizeof(*entries), compare_entries);
    return (struct rollup){ length_of(list) == count, entries, count };
}

const struct rollup_entry *rollup_find(const struct rollup *rollup, const char *name)
{
    if (rollup->count == 0)
        return NULL;
    return bsearch(&(struct rollup_entry){ .name = name }, rollup->entries, rollup->count,
                   sizeof(*rollup->entries), compare_entries);
}

struct value rollup_item(struct evaluator *ev, const struct ad *partitionable, const char *list,
                         const struct rollup_entry *entry)
{
    return item_of(ev, eval_attr(ev, list, partitionable, NULL), entry->position);
}

const char *slot_submitter(const struct ad *slot)
{
    const char *group = ad_text(slot, ATTR_ACCOUNTING_GROUP);

    return group[0] != '\0' ? group : ad_text(slot, ATTR_REMOTE_USER);
}

void parent_slot_name(struct buf *name, const char *child)
{
    const char *host = strchrnul(child, '@');
    const char *number = memrchr(child, '_', (size_t)(host - child));

    buf_truncate(name, 0);
    buf_add(name, child, (size_t)((number != NULL ? number : host) - child));
    buf_puts(name, host);
}
