#include "pool/request_table.h"

/* A request owns its ads and its queue's name. It waits in `pending` until a snapshot shows it. */
struct request_table {
    request_idvec changed;
    requestvec pending;           /* the newest version of each of those */
    VEC(uint32_t) pending_places; /* by id: 1 more than its place in `pending`, or 0 */
    request_idvec unused;
    requestvec shown;
    request_idvec changes;
    struct request_snapshot snapshot;
};

static void release(const struct request *request)
{
    ad_release(request->job);
    ad_release(request->submitter);
    free((char *)request->queue_name);
}

static void assign(struct request *owned, const struct request *request)
{
    struct request before = *owned;

    *owned = *request;
    ad_keep(owned->job);
    ad_keep(owned->submitter);
    if (owned->queue_name != NULL)
        owned->queue_name = xstrdup(owned->queue_name);
    release(&before);
}

struct request_table *request_table_create(void)
{
    return xcalloc(1, sizeof(struct request_table));
}

void request_table_destroy(struct request_table *table)
{
    if (table == NULL)
        return;
    vec_foreach (request, &table->pending)
        release(request);
    vec_foreach (request, &table->shown)
        release(request);
    vec_free(&table->pending);
    vec_free(&table->pending_places);
    vec_free(&table->changed);
    vec_free(&table->unused);
    vec_free(&table->shown);
    vec_free(&table->changes);
    free(table);
}

void request_table_reserve(struct request_table *table, size_t count)
{
    vec_reserve(&table->changed, count);
    vec_reserve(&table->pending, count);
    vec_reserve(&table->pending_places, count);
}

static const struct request *newest(const struct request_table *table, request_id id)
{
    static const struct request none;
    uint32_t place = table->pending_places.items[id];

    if (place > 0)
        return &table->pending.items[place - 1];
    return id < table->shown.count ? &table->shown.items[id] : &none;
}

static bool are_same(const struct request *a, const struct request *b)
{
    return a->job == b->job && job_id_compare(a->first, b->first) == 0 && a->count == b->count &&
           a->queue == b->queue && a->protocol == b->protocol && a->submitter == b->submitter &&
           a->source == b->source &&
           (a->queue_name == NULL || b->queue_name == NULL
                ? a->queue_name == b->queue_name
                : strcmp(a->queue_name, b->queue_name) == 0);
}

void request_table_replace(struct request_table *table, request_id id,
                           const struct request *request)
{
    const struct request given = *request; /* it may lie in `pending`, which may move */
    uint32_t *place = &table->pending_places.items[id];

    if (are_same(newest(table, id), &given))
        return;
    if (*place == 0) {
        vec_push(&table->changed, id);
        vec_push(&table->pending, (struct request){ 0 });
        *place = (uint32_t)table->pending.count;
    }
    assign(&table->pending.items[*place - 1], &given);
}

request_id request_table_add(struct request_table *table, const struct request *request)
{
    request_id id = (request_id)table->pending_places.count;

    if (table->unused.count > 0)
        id = vec_pop(&table->unused);
    else
        vec_push(&table->pending_places, 0);
    request_table_replace(table, id, request);
    return id;
}

void request_table_recount(struct request_table *table, request_id id, struct job_id first,
                           uint32_t count)
{
    struct request request = *newest(table, id);

    request.first = first;
    request.count = count;
    request_table_replace(table, id, &request);
}

void request_table_remove(struct request_table *table, request_id id)
{
    request_table_replace(table, id, &(struct request){ 0 });
}

void request_table_remove_source(struct request_table *table, const void *source)
{
    for (request_id id = 0; id < table->pending_places.count; id++) {
        if (newest(table, id)->source == source)
            request_table_remove(table, id);
    }
}

const struct request *request_table_get(const struct request_table *table, request_id id)
{
    if (id >= table->pending_places.count || newest(table, id)->job == NULL)
        return NULL;
    return newest(table, id);
}

/* 0 if the new request is a version of the old one: they share their ad, or a job. */
static int compare_versions(const struct request *old, const struct request *new)
{
    if (old->queue != new->queue)
        return COMPARE(old->queue, new->queue);
    if (old->job == new->job || job_run_has(old->first, old->count, new->first) ||
        job_run_has(new->first, new->count, old->first))
        return 0;
    return job_id_compare(old->first, new->first);
}

void request_table_replace_list(struct request_table *table, request_idvec *ids,
                                const struct request *requests, size_t count)
{
    request_idvec old = *ids;
    size_t at = 0;

    *ids = (request_idvec){ 0 };
    while (at < old.count || ids->count < count) {
        int order =
            at == old.count ? 1
            : ids->count == count
                ? -1
                : compare_versions(request_table_get(table, old.items[at]), &requests[ids->count]);
        request_id id =
            order > 0 ? request_table_add(table, &requests[ids->count]) : old.items[at++];

        if (order < 0) {
            request_table_remove(table, id);
            continue;
        }
        request_table_replace(table, id, &requests[ids->count]);
        vec_push(ids, id);
    }
    vec_free(&old);
}

void request_table_make_room(struct request_table *table)
{
    while (table->shown.items != NULL && table->shown.count < table->pending_places.count)
        vec_push(&table->shown, (struct request){ 0 });
}

static void show_pending(struct request_table *table)
{
    size_t id_count = table->pending_places.count;

    /* Before the first snapshot ids are given in order, so nothing need move. */
    if (table->shown.items == NULL && table->pending.count == id_count) {
        table->shown = table->pending;
        table->pending = (requestvec){ 0 };
        return;
    }
    vec_reserve(&table->shown, id_count);
    table->shown.count = id_count;
    for (size_t i = 0; i < table->pending.count; i++) {
        release(&table->shown.items[table->changed.items[i]]);
        table->shown.items[table->changed.items[i]] = table->pending.items[i];
    }
    vec_free(&table->pending);
}

const struct request_snapshot *request_table_snapshot(struct request_table *table)
{
    request_idvec spare = table->changes;

    show_pending(table);
    table->changes = table->changed;
    table->changed = spare;
    table->changed.count = 0;
    vec_foreach (id, &table->changes) {
        table->pending_places.items[*id] = 0;
        if (table->shown.items[*id].job == NULL)
            vec_push(&table->unused, *id);
    }
    table->snapshot = (struct request_snapshot){
        .generation = table->snapshot.generation + 1,
        .requests = table->shown.items,
        .id_count = table->shown.count,
        .changes = table->changes.items,
        .change_count = table->changes.count,
    };
    return &table->snapshot;
}
