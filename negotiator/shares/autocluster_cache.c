#include "negotiator/shares/autocluster_cache.h"

#include "classad/ad_prefetch.h"
#include "pool/autocluster.h"

enum {
    /* The table forgets no autocluster, so it is made anew when it has about this many too many. */
    STALE_NUMBERS_ALLOWED = 4096,
    ATTRIBUTES_KEPT_S = 3600,
    NODES_PER_PAGE = 512,
};

struct attribute_memory {
    struct significant_attributes attributes;
    int64_t since; /* when they were last found from nothing */
};

struct request_node {
    RB_ENTRY(request_node) link;
    struct autocluster *autocluster;
    uint64_t job_serial;
    struct job_id first;
    uint32_t count;
    request_id id;
};

typedef VEC(struct autocluster *) autoclustervec;

struct autocluster_cache {
    uint64_t edition;
    uint64_t generation;
    struct attribute_memory known; /* by which `table` sorts */
    struct autocluster_table *table;

    VEC(struct request_node *) node_pages; /* by request id; a node with a count of 0 is free */
    size_t request_id_count;
    struct request_map map;
    autoclustervec by_number; /* the first of each chain */
    autoclustervec ordered;   /* all but those that are new since the last follow */
    autoclustervec changed;
    autoclustervec varying; /* whose needs must be read in each cycle */
    autoclustervec unused;
    VEC(uint32_t) ordered_ids; /* so that a change to one need not read them all */
    VEC(bool) has_changed;     /* by id */
    struct arena memory;       /* in which autoclusters lie together, as each cycle walks them */
};

static int compare_nodes(const struct request_node *a, const struct request_node *b)
{
    int order = job_id_compare(a->first, b->first);

    return order != 0 ? order : COMPARE(a->id, b->id);
}

RB_GENERATE_INTERNAL(request_tree, request_node, link, compare_nodes,
                     __attribute__((unused)) static)

int autocluster_compare(const struct autocluster *a, struct job_id in_a,
                        const struct autocluster *b, struct job_id in_b)
{
    int order;

    if (a->needs.queue_rank != b->needs.queue_rank)
        return COMPARE(a->needs.queue_rank, b->needs.queue_rank);
    for (size_t i = 0; i < JOB_PRIORITY_COUNT; i++) {
        if (a->needs.priorities[i] != b->needs.priorities[i])
            return COMPARE(b->needs.priorities[i], a->needs.priorities[i]);
    }
    order = job_id_compare(in_a, in_b);
    if (order == 0)
        order = COMPARE(a->sample.queue, b->sample.queue);
    return order != 0 ? order : COMPARE(a->first.request, b->first.request);
}

static struct job_position start_of(const struct request_node *node)
{
    return (struct job_position){ node, node->id, node->first };
}

void job_position_advance(struct job_position *position)
{
    struct request_node *node = (struct request_node *)position->node;
    uint32_t proc = (uint32_t)position->job.proc + 1;

    if (proc - (uint32_t)node->first.proc < node->count)
        position->job.proc = (int32_t)proc;
    else if ((position->node = RB_NEXT(request_tree, NULL, node)) != NULL)
        *position = start_of(position->node);
}

struct autocluster_cache *autocluster_cache_create(void)
{
    return xcalloc(1, sizeof(struct autocluster_cache));
}

static void forget_all(struct autocluster_cache *cache)
{
    vec_foreach (page, &cache->node_pages)
        free(*page);
    vec_foreach (autocluster, &cache->ordered)
        job_needs_free(&(*autocluster)->needs);
    name_set_free(&cache->known.attributes.names);
    name_set_free(&cache->known.attributes.read_by_jobs);
    autocluster_table_destroy(cache->table);
    vec_free(&cache->node_pages);
    request_map_free(&cache->map);
    vec_free(&cache->by_number);
    vec_free(&cache->ordered);
    vec_free(&cache->changed);
    vec_free(&cache->varying);
    vec_free(&cache->unused);
    vec_free(&cache->ordered_ids);
    vec_free(&cache->has_changed);
    arena_free(&cache->memory);
    *cache = (struct autocluster_cache){ .edition = cache->edition + 1,
                                         .known.since = cache->known.since };
}

void autocluster_cache_destroy(struct autocluster_cache *cache)
{
    if (cache != NULL)
        forget_all(cache);
    free(cache);
}

/* Following one request. */

static uint64_t serial_of(const struct ad *ad)
{
    return ad != NULL ? ad_serial(ad) : 0;
}

static bool has_origin(const struct autocluster *autocluster, const struct request *request)
{
    return autocluster->sample.queue == request->queue &&
           autocluster->sample.protocol == request->protocol &&
           autocluster->submitter_serial == serial_of(request->submitter);
}

static struct autocluster *autocluster_create(struct autocluster_cache *cache,
                                              const struct request *request, uint32_t number)
{
    struct autocluster *autocluster;

    if (cache->unused.count == 0) {
        autocluster = arena_alloc(&cache->memory, 1, sizeof(*autocluster));
        autocluster->id = (uint32_t)cache->has_changed.count;
        vec_push(&cache->has_changed, false);
    } else {
        autocluster = vec_pop(&cache->unused);
    }
    *autocluster = (struct autocluster){
        .id = autocluster->id,
        .number = number,
        .sample = *request,
        .submitter_serial = serial_of(request->submitter),
        .is_shared = !cache->known.attributes.is_incomplete && request->submitter == NULL,
    };
    return autocluster;
}

static struct autocluster *autocluster_for(struct autocluster_cache *cache,
                                           const struct request *request)
{
    uint32_t number = autocluster_of(cache->table, request->job);
    struct autocluster *autocluster;

    vec_reserve(&cache->by_number, (size_t)number + 1);
    for (autocluster = cache->by_number.items[number]; autocluster != NULL;
         autocluster = autocluster->same_number) {
        if (has_origin(autocluster, request))
            return autocluster;
    }
    autocluster = autocluster_create(cache, request, number);
    if (autocluster->is_shared) {
        autocluster->same_number = cache->by_number.items[number];
        cache->by_number.items[number] = autocluster;
    }
    return autocluster;
}

static void note_change(struct autocluster_cache *cache, struct autocluster *autocluster)
{
    if (!cache->has_changed.items[autocluster->id])
        vec_push(&cache->changed, autocluster);
    cache->has_changed.items[autocluster->id] = true;
}

static void leave(struct autocluster_cache *cache, struct request_node *node)
{
    RB_REMOVE(request_tree, &node->autocluster->requests, node);
    node->autocluster->job_count -= node->count;
    note_change(cache, node->autocluster);
    request_map_set(&cache->map, node->id, (struct mapped_request){ 0 });
}

static void join(struct autocluster_cache *cache, struct request_node *node,
                 const struct request *request)
{
    if (node->job_serial != ad_serial(request->job) || !has_origin(node->autocluster, request))
        node->autocluster = autocluster_for(cache, request);
    node->job_serial = ad_serial(request->job);
    node->first = request->first;
    node->count = request->count;
    RB_INSERT(request_tree, &node->autocluster->requests, node);
    node->autocluster->job_count += node->count;
    note_change(cache, node->autocluster);
    request_map_set(&cache->map, node->id,
                    (struct mapped_request){ node->first, node->count, node->autocluster->id });
}

static void follow_request(struct autocluster_cache *cache, request_id id,
                           const struct request *request)
{
    struct request_node *node = &cache->node_pages.items[id / NODES_PER_PAGE][id % NODES_PER_PAGE];

    if (node->count > 0)
        leave(cache, node);
    if (node->count == 0 || request->count == 0)
        *node = (struct request_node){ .id = id };
    if (request->count > 0)
        join(cache, node, request);
}

/* Settling the autoclusters that have changed. */

static void retire(struct autocluster_cache *cache, struct autocluster *autocluster)
{
    struct autocluster **link = &cache->by_number.items[autocluster->number];

    if (autocluster->is_shared) {
        while (*link != autocluster)
            link = &(*link)->same_number;
        *link = autocluster->same_number;
    }
    job_needs_free(&autocluster->needs);
    vec_push(&cache->unused, autocluster);
}

static void refresh(struct autocluster_cache *cache, struct cycle *cycle,
                    struct autocluster *autocluster)
{
    autocluster->first = start_of(RB_MIN(request_tree, &autocluster->requests));
    autocluster->last_cluster = RB_MAX(request_tree, &autocluster->requests)->first.cluster;
    autocluster->sample = cycle->input->requests->requests[autocluster->first.request];
    if (!autocluster->has_needs || autocluster->needs.varies) {
        job_needs_free(&autocluster->needs);
        autocluster->needs = job_needs_read(cycle, &autocluster->sample);
        autocluster->has_needs = true;
    }
    if (autocluster->needs.varies)
        vec_push(&cache->varying, autocluster);
}

static int compare_first_jobs(const void *left, const void *right)
{
    const struct autocluster *a = *(struct autocluster *const *)left;
    const struct autocluster *b = *(struct autocluster *const *)right;

    return autocluster_compare(a, a->first.job, b, b->first.job);
}

/* The changed ones are sorted. It compares little where they are few. */
static void order_changed(struct autocluster_cache *cache)
{
    size_t end = cache->ordered.count;

    cache->ordered.count += cache->changed.count;
    vec_reserve(&cache->ordered, cache->ordered.count);
    vec_reserve(&cache->ordered_ids, cache->ordered.count);
    while (cache->changed.count > 0) {
        struct autocluster *last = vec_pop(&cache->changed);
        struct autocluster **items = cache->ordered.items;
        uint32_t *ids = cache->ordered_ids.items;
        size_t low = 0, high = end, place;

        while (low < high) {
            size_t middle = low + (high - low) / 2;

            if (compare_first_jobs(&items[middle], &last) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        place = low + cache->changed.count;
        memmove(&items[place + 1], &items[low], (end - low) * sizeof(struct autocluster *));
        memmove(&ids[place + 1], &ids[low], (end - low) * sizeof(*ids));
        items[place] = last;
        ids[place] = last->id;
        end = low;
    }
}

static void settle_changes(struct autocluster_cache *cache, struct cycle *cycle)
{
    size_t kept = 0;

    while (cache->varying.count > 0)
        note_change(cache, vec_pop(&cache->varying));
    if (cache->changed.count == 0)
        return;
    for (size_t i = 0; i < cache->ordered.count; i++) {
        if (!cache->has_changed.items[cache->ordered_ids.items[i]]) {
            cache->ordered_ids.items[kept] = cache->ordered_ids.items[i];
            cache->ordered.items[kept++] = cache->ordered.items[i];
        }
    }
    cache->ordered.count = kept;
    kept = 0;
    vec_foreach (autocluster, &cache->changed) {
        cache->has_changed.items[(*autocluster)->id] = false;
        if ((*autocluster)->job_count == 0) {
            retire(cache, *autocluster);
        } else {
            refresh(cache, cycle, *autocluster);
            cache->changed.items[kept++] = *autocluster;
        }
    }
    cache->changed.count = kept;
    vec_sort(&cache->changed, compare_first_jobs);
    order_changed(cache);
}

/* Following a snapshot. */

uint64_t autocluster_cache_edition(const struct autocluster_cache *cache)
{
    return cache->edition;
}

void autocluster_cache_add_attributes(const struct autocluster_cache *cache,
                                      const struct share_rules *rules, struct name_set *names)
{
    name_set_add_all(names, &rules->job_attributes);
    name_set_add_all(names, &cache->known.attributes.names);
}

static void start_afresh(struct autocluster_cache *cache, const struct share_rules *rules,
                         const struct significant_attributes *significant)
{
    struct name_set all = { 0 };
    strvec names;

    forget_all(cache);
    name_set_add_all(&cache->known.attributes.names, &significant->names);
    cache->known.attributes.is_incomplete = significant->is_incomplete;
    autocluster_cache_add_attributes(cache, rules, &all);
    names = name_set_sorted(&all);
    cache->table = autocluster_table_create(&names);
    strvec_free(&names);
    name_set_free(&all);
}

static bool sorts_by(const struct autocluster_cache *cache,
                     const struct significant_attributes *these)
{
    return cache->table != NULL && these->is_incomplete == cache->known.attributes.is_incomplete &&
           name_set_equals(&these->names, &cache->known.attributes.names);
}

/* False if the requests must be sorted anew, and then the cache is ready for that. */
static bool check_attributes(struct autocluster_cache *cache, const struct cycle *cycle)
{
    const struct significant_attributes *significant = match_index_significant_attributes(
        cycle->index, cache->table != NULL ? autocluster_table_slot_names(cache->table)
                                           : &(struct name_set){ 0 });
    bool stands = sorts_by(cache, significant) &&
                  autocluster_table_size(cache->table) < STALE_NUMBERS_ALLOWED +
                                                             2 * cache->ordered.count +
                                                             cache->request_id_count / 4;

    if (!stands)
        start_afresh(cache, cycle->rules, significant);
    name_set_add_all(&cache->known.attributes.read_by_jobs, &significant->read_by_jobs);
    return stands;
}

static void recall_attributes(struct autocluster_cache *cache, const struct cycle *cycle,
                              const struct attribute_memory *earlier)
{
    int64_t now = cycle->input->now;

    if (earlier == NULL || now < earlier->since || now - earlier->since >= ATTRIBUTES_KEPT_S) {
        forget_all(cache);
        match_index_reset_attributes(cycle->index, NULL);
        cache->known.since = now;
        return;
    }
    if (!sorts_by(cache, &earlier->attributes) ||
        !name_set_equals(&earlier->attributes.read_by_jobs,
                         &cache->known.attributes.read_by_jobs)) {
        name_set_free(&cache->known.attributes.read_by_jobs);
        match_index_reset_attributes(cycle->index, &earlier->attributes);
    }
    cache->known.since = earlier->since;
}

const struct attribute_memory *autocluster_cache_remember(const struct autocluster_cache *cache,
                                                          struct arena *arena)
{
    struct attribute_memory memory = cache->known;

    memory.attributes.names = name_set_in_arena(&memory.attributes.names, arena);
    memory.attributes.read_by_jobs = name_set_in_arena(&memory.attributes.read_by_jobs, arena);
    return arena_copy(arena, &memory, sizeof(memory));
}

static void take_in_requests(struct autocluster_cache *cache, struct cycle *cycle)
{
    const struct request_snapshot *snapshot = cycle->input->requests;

    while (cache->node_pages.count * NODES_PER_PAGE < snapshot->id_count)
        vec_push(&cache->node_pages, xcalloc(NODES_PER_PAGE, sizeof(struct request_node)));
    cache->request_id_count = snapshot->id_count;
    if (cache->generation == 0) {
        for (request_id id = 0; id < snapshot->id_count; id++) {
            if (id + ADS_AHEAD < snapshot->id_count)
                ad_prefetch(snapshot->requests[id + ADS_AHEAD].job);
            follow_request(cache, id, &snapshot->requests[id]);
        }
    } else if (cache->generation != snapshot->generation) {
        for (size_t i = 0; i < snapshot->change_count; i++)
            follow_request(cache, snapshot->changes[i], &snapshot->requests[snapshot->changes[i]]);
    }
    cache->generation = snapshot->generation;
    settle_changes(cache, cycle);
}

bool autocluster_cache_can_follow(const struct autocluster_cache *cache,
                                  const struct request_snapshot *snapshot)
{
    return cache->generation == 0 || snapshot->generation - cache->generation <= 1;
}

struct autocluster_list autocluster_cache_follow(struct autocluster_cache *cache,
                                                 struct cycle *cycle,
                                                 const struct attribute_memory *earlier)
{
    recall_attributes(cache, cycle, earlier);
    check_attributes(cache, cycle);
    /* A new job may read a slot attribute that reads more of every job. */
    do
        take_in_requests(cache, cycle);
    while (!check_attributes(cache, cycle));
    return (struct autocluster_list){ cache->ordered.items, cache->ordered.count };
}

uint32_t autocluster_cache_number(struct autocluster_cache *cache, const struct ad *job)
{
    return autocluster_of(cache->table, job);
}

const char *autocluster_cache_complaint(const struct autocluster_cache *cache, const struct ad *job)
{
    return autocluster_table_complaint(cache->table, job);
}

void autocluster_cache_report(const struct autocluster_cache *cache, struct decision *decision)
{
    uint32_t *outcomes = arena_alloc(&decision->arena, cache->has_changed.count, sizeof(*outcomes));

    for (uint32_t i = 0; i < cache->ordered.count; i++)
        outcomes[cache->ordered_ids.items[i]] = i;
    decision->outcome_of_autocluster = outcomes;
    decision->requests = request_map_copy(&cache->map);
    vec_foreach (complaint, autocluster_table_complaints(cache->table))
        vec_push(&decision->unsorted_owners, arena_strdup(&decision->arena, *complaint));
}
