#include "base/heap.h"

#include <stdbool.h>

static bool comes_before(const struct heap_entry *a, const struct heap_entry *b)
{
    return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

void heap_push(struct heap *heap, double key, void *item)
{
    struct heap_entry entry = { key, heap->arrivals++, item };
    size_t at = heap->entries.count;

    vec_push(&heap->entries, entry);
    for (; at > 0 && comes_before(&entry, &heap->entries.items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->entries.items[at] = heap->entries.items[(at - 1) / 2];
    heap->entries.items[at] = entry;
}

const struct heap_entry *heap_lowest(const struct heap *heap)
{
    return heap->entries.count > 0 ? &heap->entries.items[0] : NULL;
}

void *heap_pop(struct heap *heap)
{
    struct heap_entry *entries = heap->entries.items;
    struct heap_entry last;
    size_t at = 0;
    void *lowest;

    if (heap->entries.count == 0)
        return NULL;
    lowest = entries[0].item;
    last = vec_pop(&heap->entries);
    for (size_t child = 1; child < heap->entries.count; child = 2 * at + 1) {
        if (child + 1 < heap->entries.count && comes_before(&entries[child + 1], &entries[child]))
            child++;
        if (!comes_before(&entries[child], &last))
            break;
        entries[at] = entries[child];
        at = child;
    }
    entries[at] = last;
    return lowest;
}

void heap_free(struct heap *heap)
{
    vec_free(&heap->entries);
}
