#include "base/numbering.h"

#include <string.h>

#include "base/hash.h"

struct numbered_run {
    uint32_t number;
    uint32_t count;
    uint64_t words[];
};

struct sought_run {
    const uint64_t *words;
    size_t count;
};

void words_add_text(wordvec *words, const char *text)
{
    size_t size = text != NULL ? strlen(text) + 1 : 0;

    vec_push(words, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;

        memcpy(&word, text + at, size - at < sizeof(word) ? size - at : sizeof(word));
        vec_push(words, word);
    }
}

static bool run_matches(const void *item, const void *key)
{
    const struct numbered_run *run = item;
    const struct sought_run *sought = key;

    if (run->count != sought->count)
        return false;
    for (size_t i = 0; i < sought->count; i++) {
        if (run->words[i] != sought->words[i])
            return false;
    }
    return true;
}

uint32_t number_of(struct numbering *numbering, const uint64_t *words, size_t count)
{
    uint64_t hash = 0;
    struct numbered_run *run;

    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash, words[i]);
    hash = hash_mix(hash, count);
    run = hashset_find(&numbering->runs, hash, run_matches, &(struct sought_run){ words, count });
    if (run == NULL) {
        run = arena_alloc(&numbering->memory, 1, sizeof(*run) + count * sizeof(*words));
        run->number = (uint32_t)numbering->runs.count;
        run->count = (uint32_t)count;
        for (size_t i = 0; i < count; i++)
            run->words[i] = words[i];
        hashset_add(&numbering->runs, hash, run);
    }
    return run->number;
}

size_t numbering_cost(size_t count)
{
    return sizeof(struct numbered_run) + count * sizeof(uint64_t) +
           2 * sizeof(struct hashset_bucket);
}

void numbering_free(struct numbering *numbering)
{
    hashset_free(&numbering->runs);
    arena_free(&numbering->memory);
}
