#include "pool/request_table.h"

#include "classad/picker.h"

struct request_state {
    struct request newest;
    bool has_changed;
};

/* The requests of `states` and `shown` each own their ads and their queue's name. */
struct request_table {
    VEC(struct request_state) states;
    request_idvec changed;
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
    vec_foreach (state, &table->states)
        release(&state->newest);
    vec_foreach (request, &table->shown)
        release(request);
    vec_free(&table->states);
    vec_free(&table->changed);
    vec_free(&table->unused);
    vec_free(&table->shown);
    vec_free(&table->changes);
    free(table);
}

void request_table_reserve(struct request_table *table, size_t count)
{
    vec_reserve(&table->states, count);
    vec_reserve(&table->changed, count);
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
    struct request_state *state = &table->states.items[id];

    if (are_same(&state->newest, request))
        return;
    assign(&state->newest, request);
    if (!state->has_changed)
        vec_push(&table->changed, id);
    state->has_changed = true;
}

request_id request_table_add(struct request_table *table, const struct request *request)
{
    request_id id = (request_id)table->states.count;

    if (table->unused.count > 0)
        id = vec_pop(&table->unused);
    else
        vec_push(&table->states, (struct request_state){ 0 });
    request_table_replace(table, id, request);
    return id;
}

void request_table_recount(struct request_table *table, request_id id, struct job_id first,
                           uint32_t count)
{
    struct request request = table->states.items[id].newest;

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
    for (request_id id = 0; id < table->states.count; id++) {
        if (table->states.items[id].newest.source == source)
            request_table_remove(table, id);
    }
}

const struct request *request_table_get(const struct request_table *table, request_id id)
{
    if (id >= table->states.count || table->states.items[id].newest.job == NULL)
        return NULL;
    return &table->states.items[id].newest;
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

const struct request_snapshot *request_table_snapshot(struct request_table *table)
{
    request_idvec spare = table->changes;

    table->changes = table->changed;
    table->changed = spare;
    table->changed.count = 0;
    vec_reserve(&table->shown, table->states.count);
    table->shown.count = table->states.count;
    vec_foreach (id, &table->changes) {
        struct request_state *state = &table->states.items[*id];

        if (table->changes.items + table->changes.count - id > ADS_AHEAD)
            ad_prefetch(table->states.items[id[ADS_AHEAD]].newest.job);
        assign(&table->shown.items[*id], &state->newest);
        state->has_changed = false;
        if (state->newest.job == NULL)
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
