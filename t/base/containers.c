#include "t/lib/unit.h"

#include <stdio.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "base/hash.h"
#include "base/heap.h"
#include "base/map.h"
#include "base/text.h"

UNIT_TEST(a_map_agrees_with_an_array_through_growth_and_removal)
{
    enum {
        KEYS = 500
    };
    static char values[KEYS];
    struct map map = { .ignore_case = true };
    struct rng rng = test_rng();
    bool present[KEYS] = { false };
    size_t count = 0;

    for (int step = 0; step < 40000; step++) {
        size_t which = rng_below(&rng, KEYS);
        bool adds = rng_below(&rng, 100) < (step / 5000 % 2 ? 2 : 80);
        char key[16];

        snprintf(key, sizeof(key), "%s%zu", rng_below(&rng, 2) ? "key" : "KEY", which);
        assert_ptr_equal(adds ? map_put(&map, key, &values[which]) : map_remove(&map, key),
                         present[which] ? &values[which] : NULL);
        count += (size_t)adds - present[which];
        present[which] = adds;
        assert_int_equal(map_count(&map), count);
    }
    map_free(&map, NULL);
}

static bool is_same(const void *item, const void *other)
{
    return item == other;
}

/* The hashes crowd into runs, some of which wrap around the table's end. */
UNIT_TEST(a_large_set_loses_nothing_while_it_moves_to_another_table)
{
    enum {
        ITEMS = 300000
    };
    static bool present[ITEMS];
    struct hashset set = { 0 };
    struct rng rng = test_rng();
    size_t walks = 0;

    for (size_t step = 0; step < 6 * ITEMS; step++) {
        size_t which = rng_below(&rng, ITEMS), walked = 0;
        uint64_t hash = hash_mix(0, which / 4) - 3;
        bool adds = rng_below(&rng, 100) < (step < 2 * ITEMS ? 95 : 1);
        const bool *item;

        assert_ptr_equal(hashset_find(&set, hash, is_same, &present[which]),
                         present[which] ? &present[which] : NULL);
        if (adds && !present[which])
            hashset_add(&set, hash, &present[which]);
        else if (!adds && present[which])
            hashset_remove(&set, hash, &present[which]);
        present[which] = adds;
        if (set.move == NULL || step % 4096 != 0)
            continue;
        hashset_foreach (item, &set)
            walked += *item;
        assert_int_equal(walked, set.count);
        walks++;
    }
    assert_in_range(walks, 2, SIZE_MAX);
    assert_in_range(set.table.capacity, 1, ITEMS / 2);
    hashset_free(&set);
}

UNIT_TEST(a_map_is_walked_in_order_even_while_entries_go)
{
    struct map map = { 0 };
    struct buf seen = { 0 };

    for (const char *const *key = (const char *[]){ "c", "a", "A", "b", NULL }; *key; key++)
        map_entry(&map, *key);
    map_foreach (entry, &map) {
        buf_puts(&seen, entry->key);
        map_remove(&map, entry->key);
    }
    assert_string_equal(seen.data, "caAb");
    assert_null(map.first);
    map_free(&map, NULL);
    buf_free(&seen);
}

UNIT_TEST(a_heap_gives_low_keys_first_and_ties_in_order)
{
    static char items[2000];
    struct rng rng = test_rng();
    struct heap heap = { 0 };
    struct heap_entry last = { .key = -1 };

    for (size_t i = 0; i < sizeof(items); i++)
        heap_push(&heap, (double)rng_below(&rng, 50), &items[i]);
    for (size_t i = 0; i < sizeof(items); i++) {
        struct heap_entry next = *heap_lowest(&heap);

        assert_true(next.key > last.key || (next.key == last.key && next.item > last.item));
        assert_ptr_equal(heap_pop(&heap), next.item);
        last = next;
    }
    assert_null(heap_pop(&heap));
    heap_free(&heap);
}

UNIT_TEST(the_new_room_of_a_vector_is_zero_however_large)
{
    VEC(char) bytes = { 0 };

    for (size_t size = 5; size < 32 << 20; size *= 3) {
        size_t old = bytes.capacity;

        free(memset(xmalloc(size), 'x', size));
        vec_reserve(&bytes, size);
        assert_true(old == 0 || bytes.items[old - 1] == 'x');
        assert_null(memchr(bytes.items + old, 'x', bytes.capacity - old));
        memset(bytes.items, 'x', bytes.capacity);
    }
    vec_free(&bytes);
}

UNIT_TEST(an_arena_keeps_early_allocations_as_it_grows)
{
    struct arena arena = { 0 };
    const char *first = arena_strdup(&arena, "first");

    for (size_t size = 1; size < 4 << 20; size *= 3)
        memset(arena_alloc(&arena, size, 1), 'x', size);
    assert_string_equal(first, "first");
    arena_reset(&arena);
    assert_int_equal(*(int64_t *)arena_alloc(&arena, 1, sizeof(int64_t)), 0);
    arena_free(&arena);
}

UNIT_TEST(lines_end_in_lf_or_crlf_or_nothing)
{
    struct span rest = span_without_bom(span_of("\xef\xbb\xbfone\r\n\ntwo")), line;
    struct buf seen = { 0 };

    while (span_next_line(&rest, &line))
        buf_printf(&seen, "<%.*s>", SPAN_ARGS(line));
    assert_string_equal(seen.data, "<one><><two>");
    buf_free(&seen);
}

UNIT_TEST(an_error_gains_its_place_on_the_way_up)
{
    struct allot_err err;

    assert_int_equal(err_set(&err, "bad %s", "value"), -1);
    err_prefix(&err, "%s:%d", "site.conf", 3);
    assert_string_equal(err.text, "site.conf:3: bad value");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_growth_and_removal),
        cmocka_unit_test(a_large_set_loses_nothing_while_it_moves_to_another_table),
        cmocka_unit_test(a_map_is_walked_in_order_even_while_entries_go),
        cmocka_unit_test(a_heap_gives_low_keys_first_and_ties_in_order),
        cmocka_unit_test(the_new_room_of_a_vector_is_zero_however_large),
        cmocka_unit_test(an_arena_keeps_early_allocations_as_it_grows),
        cmocka_unit_test(lines_end_in_lf_or_crlf_or_nothing),
        cmocka_unit_test(an_error_gains_its_place_on_the_way_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
