/* heap.h - a queue that gives the lowest key first, and equal keys in the order they came. */
#ifndef ALLOT_BASE_HEAP_H
#define ALLOT_BASE_HEAP_H

#include <stdint.h>

#include "base/vec.h"

struct heap_entry {
    double key;
    uint64_t arrival;
    void *item;
};

/* Start from `{ 0 }`. */
struct heap {
    VEC(struct heap_entry) entries;
    uint64_t arrivals;
};

void heap_push(struct heap *heap, double key, void *item);
/* Borrowed until the heap next changes. NULL if it is empty. */
const struct heap_entry *heap_lowest(const struct heap *heap);
/* Removes the lowest entry and returns its item. NULL if the heap is empty. */
void *heap_pop(struct heap *heap);
void heap_free(struct heap *heap);

#endif
