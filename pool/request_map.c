#include "pool/request_map.h"

#include <stdatomic.h>

enum {
    PAGE_REQUESTS = 512
};

struct request_page {
    atomic_size_t users;
    struct mapped_request requests[PAGE_REQUESTS];
};

static struct request_page *page_create(void)
{
    struct request_page *page = xcalloc(1, sizeof(*page));

    atomic_init(&page->users, 1);
    return page;
}

static void page_release(struct request_page *page)
{
    if (atomic_fetch_sub(&page->users, 1) == 1)
        free(page);
}

struct request_map request_map_copy(const struct request_map *map)
{
    struct request_map copy = { 0 };

    vec_reserve(&copy.pages, map->pages.count);
    vec_foreach (page, &map->pages) {
        atomic_fetch_add(&(*page)->users, 1);
        vec_push(&copy.pages, *page);
    }
    return copy;
}

void request_map_free(struct request_map *map)
{
    vec_foreach (page, &map->pages)
        page_release(*page);
    vec_free(&map->pages);
}

void request_map_set(struct request_map *map, request_id id, struct mapped_request request)
{
    struct request_page **page;

    while (id >= request_map_id_count(map))
        vec_push(&map->pages, page_create());
    page = &map->pages.items[id / PAGE_REQUESTS];
    if (atomic_load(&(*page)->users) > 1) {
        struct request_page *shared = *page;

        *page = page_create();
        memcpy((*page)->requests, shared->requests, sizeof(shared->requests));
        page_release(shared);
    }
    (*page)->requests[id % PAGE_REQUESTS] = request;
}

struct mapped_request request_map_get(const struct request_map *map, request_id id)
{
    if (id >= request_map_id_count(map))
        return (struct mapped_request){ 0 };
    return map->pages.items[id / PAGE_REQUESTS]->requests[id % PAGE_REQUESTS];
}

size_t request_map_id_count(const struct request_map *map)
{
    return map->pages.count * PAGE_REQUESTS;
}
