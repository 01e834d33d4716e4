#include "negotiator/match/match_index.h"

#include <math.h>

#include "base/parallel.h"
#include "negotiator/match/search_cache.h"
#include "negotiator/match/significant_attributes.h"
#include "negotiator/match/slot_cost.h"

enum {
    VALUES_AHEAD = ADS_AHEAD / 2,
    STEPS_OF_COSTLY_SLOT = 5000, /* for each thing that is still read of it, such as its weight */
};

struct match_index *match_index_create(const struct match_rules *rules)
{
    struct match_index *index = xcalloc(1, sizeof(*index));

    index->rules = rules;
    index->searcher = &cached_searcher;
    index->ev = evaluator_create();
    index->standard_resources = resource_list_parse(NULL);
    index->resource_lists = xmemdup(&(struct resource_lists){ .lock = PTHREAD_MUTEX_INITIALIZER },
                                    sizeof(struct resource_lists));
    attribute_keys(index->keys);
    index->picker = ad_picker_create(index->keys, READ_KEY_COUNT);
    index->preempts_by_priority = may_preempt_by_priority(index);
    index->cache = search_cache_create(index);
    index->scan = scan_create();
    return index;
}

static void pslot_destroy(void *item)
{
    struct pslot *pslot = item;

    vec_free(&pslot->children);
    free(pslot->whole);
    free(pslot);
}

static void destroy_resource_list(void *list)
{
    resource_list_destroy(list);
}

void match_index_destroy(struct match_index *index)
{
    if (index == NULL)
        return;
    scan_destroy(index->scan);
    search_cache_destroy(index->cache);
    vec_foreach (record, &index->records) {
        if (record->slot.ad != NULL && record_is_carvable(record) && record->pslot->name == NULL)
            pslot_destroy(record->pslot);
        record_free_devices(record);
    }
    map_free(&index->pslots, pslot_destroy);
    map_free(&index->resource_lists->by_text, destroy_resource_list);
    free(index->resource_lists);
    ad_picker_destroy(index->picker);
    resource_list_destroy(index->standard_resources);
    for (size_t i = 0; i < ARRAY_SIZE(index->lists); i++)
        vec_free(&index->lists[i]);
    vec_free(&index->records);
    vec_free(&index->timed);
    vec_free(&index->timed_places);
    vec_free(&index->used_slots);
    vec_free(&index->victims);
    arena_free(&index->arena);
    buf_free(&index->complaint);
    buf_free(&index->scratch);
    evaluator_destroy(index->ev);
    free(index);
}

void match_index_screen_slots(struct match_index *index)
{
    index->screens_slots = true;
}

struct evaluator *match_index_evaluator(struct match_index *index)
{
    return index->ev;
}

/* NULL if the slot does not belong on that list. */
static slotvec *list_for(struct match_index *index, const struct slot_record *record,
                         enum slot_list_kind list)
{
    const struct slot_facts *slot = &record->slot;

    if (list == LIST_SIBLINGS)
        return slot->kind == SLOT_DYNAMIC ? &record->pslot->children : NULL;

    const bool belongs[] = {
        [LIST_WHOLE] = record_is_whole(record),
        [LIST_PARTITIONABLE] = slot->kind == SLOT_PARTITIONABLE,
        [LIST_OPEN] = record->is_idle && slot->cores > 0,
        [LIST_OFFLINE] = slot->is_offline && record_is_whole(record),
    };
    return belongs[list] ? &index->lists[list] : NULL;
}

/* slot1_7@host is carved from slot1@host. */
static const char *parent_name(struct buf *scratch, const char *child)
{
    const char *host = strchrnul(child, '@');
    const char *number = memrchr(child, '_', (size_t)(host - child));

    buf_truncate(scratch, 0);
    buf_add(scratch, child, (size_t)((number != NULL ? number : host) - child));
    buf_puts(scratch, host);
    return buf_text(scratch);
}

static struct pslot *pslot_create(const char *name)
{
    return xmemdup(&(struct pslot){ .name = name, .parent = NO_SLOT }, sizeof(struct pslot));
}

static void forget_yield(struct match_index *index, struct pslot *pslot)
{
    if (pslot->yield.is_known)
        search_cache_note_change(index->cache, pslot->parent);
    pslot->yield.is_known = false;
}

static void forget_totals(struct match_index *index, struct pslot *pslot)
{
    forget_yield(index, pslot);
    if (pslot->whole == NULL)
        return;
    free(pslot->whole);
    pslot->whole = NULL;
    search_cache_note_change(index->cache, pslot->parent);
}

/* A machine's slots mostly come one after another. */
static struct pslot *pslot_named(struct match_index *index, const char *name)
{
    struct map_entry *entry;

    if (index->last_joined != NULL && strcmp(index->last_joined->name, name) == 0)
        return index->last_joined;
    entry = map_entry(&index->pslots, name);
    if (entry->value == NULL)
        entry->value = pslot_create(entry->key);
    return index->last_joined = entry->value;
}

static void join_pslot(struct match_index *index, struct slot_record *record)
{
    const struct slot_facts *slot = &record->slot;
    bool is_parent = record_is_carvable(record);

    record->pslot =
        pslot_named(index, is_parent ? slot->name : parent_name(&index->scratch, slot->name));
    if (is_parent && record->pslot->parent != NO_SLOT)
        record->pslot = pslot_create(NULL); /* a second slot of that name has no children */
    forget_totals(index, record->pslot);
    if (is_parent) {
        record->pslot->parent = slot->id;
        record->pslot->least_cores = -1;
        record->pslot->advertised = record_resources(index, record, record->resources);
    }
}

static void leave_pslot(struct match_index *index, const struct slot_record *record)
{
    struct pslot *pslot = record->pslot;

    forget_totals(index, pslot);
    if (record_is_carvable(record))
        pslot->parent = NO_SLOT;
    if (pslot->parent != NO_SLOT || pslot->children.count > 0)
        return;
    if (pslot->name != NULL)
        map_remove(&index->pslots, pslot->name);
    index->last_joined = NULL;
    pslot_destroy(pslot);
}

static void count_record(struct match_index *index, const struct slot_record *record, int sign)
{
    index->evictable_count += (size_t)(sign * record->is_evictable);
    for (unsigned protocols = 1; protocols <= CLAIM_ANY; protocols++) {
        if (record_is_whole(record) && (record->slot.protocol & protocols) != 0)
            index->claimable_counts[protocols] += (size_t)sign;
    }
}

static void enlist(struct match_index *index, struct slot_record *record)
{
    if (record->slot.kind != SLOT_STATIC)
        join_pslot(index, record);
    for (enum slot_list_kind i = 0; i < LIST_COUNT; i++) {
        slotvec *list = list_for(index, record, i);

        if (list != NULL) {
            record->places[i] = (uint32_t)list->count;
            vec_push(list, record->slot.id);
        }
    }
    count_record(index, record, 1);
    if (record_can_match(record)) {
        record_read_devices(record);
        search_cache_note_change(index->cache, record->slot.id);
        scan_note_change(index->scan, record->slot.id);
    }
}

static void delist(struct match_index *index, const struct slot_record *record)
{
    for (enum slot_list_kind i = 0; i < LIST_COUNT; i++) {
        slotvec *list = list_for(index, record, i);

        if (list != NULL) {
            slot_id last = vec_pop(list);

            list->items[record->places[i]] = last;
            record_of(index, last)->places[i] = record->places[i];
        }
    }
    if (record->slot.kind != SLOT_STATIC)
        leave_pslot(index, record);
    count_record(index, record, -1);
    record_free_devices(record);
    if (record_can_match(record))
        search_cache_note_change(index->cache, record->slot.id);
}

static void set_timed(struct match_index *index, slot_id slot, bool is_timed)
{
    uint32_t *places = index->timed_places.items;

    if (is_timed && places[slot] == 0) {
        vec_push(&index->timed, slot);
        places[slot] = (uint32_t)index->timed.count;
    } else if (!is_timed && places[slot] != 0) {
        slot_id last = vec_pop(&index->timed);

        index->timed.items[places[slot] - 1] = last;
        places[last] = places[slot];
        places[slot] = 0;
    }
}

struct follower {
    struct match_index *index;
    const struct snapshot *snapshot;
    slot_observer *observe;
    void *context;

    /* While changed slots are read. */
    uint8_t *reads; /* the enum term_reads bits of each */
    struct match_index *copies[PARALLEL_THREADS_MAX];
};

/* A new index takes every slot for changed. */
static slot_id changed_slot(const struct follower *follower, size_t at)
{
    return follower->index->generation == 0 ? (slot_id)at : follower->snapshot->changes[at].slot;
}

/*
 * Only `costly` is set if the slot is gone or hidden. Returns the enum term_reads bits of what was
 * evaluated.
 */
static unsigned read_slot(const struct match_index *index, const struct snapshot *snapshot,
                          slot_id id, const char *costly, struct slot_record *record)
{
    const struct slot_facts given = {
        .id = id, .protocol = snapshot->protocols[id], .ad = snapshot->slots[id], .costly = costly
    };

    evaluator_watch(index->ev, NULL, NULL);
    evaluator_limit_steps(index->ev, costly != NULL ? STEPS_OF_COSTLY_SLOT : EVAL_STEPS_MAX);
    if (given.ad == NULL || !record_read(index, record, given))
        *record = (struct slot_record){ .slot.costly = costly };
    evaluator_limit_steps(index->ev, EVAL_STEPS_MAX);
    return evaluator_reads(index->ev);
}

static void read_slots(void *context, size_t thread, size_t first, size_t end)
{
    struct follower *follower = context;
    const struct ad *const *ads = follower->snapshot->slots;
    const struct match_index *index = follower->index;

    if (thread > 0)
        index = follower->copies[thread];
    for (size_t at = first; at < end; at++) {
        slot_id id = changed_slot(follower, at);
        const char *costly = NULL;

        if (at + ADS_AHEAD < end)
            ad_prefetch(ads[changed_slot(follower, at + ADS_AHEAD)]);
        if (at + VALUES_AHEAD < end)
            ad_picker_prefetch(index->picker, ads[changed_slot(follower, at + VALUES_AHEAD)]);
        if (at + VALUES_AHEAD / 2 < end)
            ad_picker_prefetch_expressions(index->picker,
                                           ads[changed_slot(follower, at + VALUES_AHEAD / 2)]);
        if (index->screens_slots && ads[id] != NULL)
            costly = slot_costly_attribute(index->ev, ads[id]);
        follower->reads[at] =
            (uint8_t)read_slot(index, follower->snapshot, id, costly, record_of(index, id));
    }
}

static void drop_record(const struct follower *follower, const struct slot_record *record)
{
    if (record->slot.ad == NULL)
        return;
    delist(follower->index, record);
    if (follower->observe != NULL)
        follower->observe(follower->context, &record->slot, -1);
}

static void admit_record(const struct follower *follower, struct slot_record *record)
{
    if (record->slot.ad == NULL)
        return;
    record->reading = ++follower->index->readings;
    enlist(follower->index, record);
    if (follower->observe != NULL)
        follower->observe(follower->context, &record->slot, 1);
}

static void prefetch_ahead(const struct follower *follower, size_t at)
{
    const struct match_index *index = follower->index;
    const struct slot_record *later = record_of(index, changed_slot(follower, at + VALUES_AHEAD));

    prefetch_bytes(record_of(index, changed_slot(follower, at + ADS_AHEAD)), sizeof(*later));
    if (later->slot.ad != NULL)
        prefetch_bytes(later->slot.name, CACHE_LINE_BYTES);
}

/* Only the reading is shared among threads, each of which writes to its own slots' records. */
static void follow_changes(struct follower *follower, size_t count)
{
    struct match_index *index = follower->index;
    size_t threads = match_rules_threads(index->rules, count);

    for (size_t at = 0; index->generation != 0 && at < count; at++)
        drop_record(follower, record_of(index, changed_slot(follower, at)));
    follower->reads = xmalloc(count);
    for (size_t i = 1; i < threads; i++)
        follower->copies[i] = index_for_thread(index);
    parallel_for(count, threads, read_slots, follower);
    for (size_t i = 1; i < threads; i++)
        index_for_thread_destroy(follower->copies[i]);
    for (size_t at = 0; at < count; at++) {
        slot_id id = changed_slot(follower, at);
        struct slot_record *record = record_of(index, id);
        unsigned reads = follower->reads[at];

        if (at + ADS_AHEAD < count)
            prefetch_ahead(follower, at);
        if (threads > 1 && (reads & READS_HOST) != 0)
            reads = read_slot(index, follower->snapshot, id, record->slot.costly, record);
        set_timed(index, id, (reads & READS_CLOCK) != 0);
        admit_record(follower, record);
    }
    free(follower->reads);
}

static bool offers_the_same(const struct match_index *index, const struct slot_record *record)
{
    struct amounts now;

    if (!record_is_carvable(record))
        return true;
    now = resources_of_slot(index->ev, record->resources, record->slot.ad);
    return amounts_fit(&now, &record->pslot->advertised) &&
           amounts_fit(&record->pslot->advertised, &now);
}

/* Most come out as before, and then the caches stand. From the end, since a slot may leave the
 * list. */
static void follow_clock(const struct follower *follower)
{
    struct match_index *index = follower->index;

    for (size_t i = index->timed.count; i-- > 0;) {
        slot_id id = index->timed.items[i];
        struct slot_record *record = record_of(index, id), fresh;
        unsigned reads = read_slot(index, follower->snapshot, id, record->slot.costly, &fresh);

        set_timed(index, id, (reads & READS_CLOCK) != 0);
        if (record_equals(&fresh, record) && offers_the_same(index, record))
            continue;
        drop_record(follower, record);
        *record = fresh;
        admit_record(follower, record);
    }
}

bool match_index_can_follow(const struct match_index *index, const struct snapshot *snapshot)
{
    return index->generation == 0 || snapshot->generation - index->generation <= 1;
}

void match_index_follow(struct match_index *index, const struct snapshot *snapshot, int64_t now,
                        slot_observer *observe, void *context)
{
    struct follower follower = { index, snapshot, observe, .context = context };

    evaluator_set_time(index->ev, now);
    if (snapshot->id_count > index->records.count) {
        vec_reserve(&index->records, snapshot->id_count);
        vec_reserve(&index->timed_places, snapshot->id_count);
        index->records.count = snapshot->id_count;
    }
    if (index->generation == 0)
        follow_changes(&follower, snapshot->id_count);
    else if (index->generation != snapshot->generation)
        follow_changes(&follower, snapshot->change_count);
    if (index->generation != 0 && index->followed_at != now)
        follow_clock(&follower);
    index->generation = snapshot->generation;
    index->followed_at = now;
}

const struct slot_facts *match_index_slot(const struct match_index *index, slot_id slot)
{
    if (slot >= index->records.count || record_of(index, slot)->slot.ad == NULL)
        return NULL;
    return &record_of(index, slot)->slot;
}

size_t match_index_id_count(const struct match_index *index)
{
    return index->records.count;
}

static struct slot_list list_of(const slotvec *slots)
{
    return (struct slot_list){ slots->items, slots->count };
}

struct slot_list match_index_partitionable_slots(const struct match_index *index)
{
    return list_of(&index->lists[LIST_PARTITIONABLE]);
}

struct slot_list match_index_open_slots(const struct match_index *index)
{
    return list_of(&index->lists[LIST_OPEN]);
}

struct slot_list match_index_offline_slots(const struct match_index *index)
{
    return list_of(&index->lists[LIST_OFFLINE]);
}

struct slot_list match_index_children(const struct match_index *index, slot_id partitionable)
{
    const struct slot_record *record = record_of(index, partitionable);

    return record_is_carvable(record) ? list_of(&record->pslot->children) : (struct slot_list){ 0 };
}

slot_id match_index_partitionable_named(const struct match_index *index, const char *name)
{
    const struct pslot *pslot = map_get(&index->pslots, name);

    return pslot != NULL ? pslot->parent : NO_SLOT;
}

size_t match_index_resource_count(const struct match_index *index, slot_id partitionable)
{
    return record_of(index, partitionable)->resources->count;
}

struct amounts match_index_held(const struct match_index *index, slot_id dynamic)
{
    const struct slot_record *record = record_of(index, dynamic);

    return resources_of_slot(index->ev, record_of(index, record->pslot->parent)->resources,
                             record->slot.ad);
}

void match_index_begin(struct match_index *index, int64_t now, uint64_t seed)
{
    index->cycle++;
    index->seed = seed;
    evaluator_set_time(index->ev, now);
}

void match_index_expect(struct match_index *index, struct waiting_jobs waiting)
{
    index->waiting = waiting;
}

void match_index_end(struct match_index *index)
{
    vec_foreach (slot, &index->used_slots) {
        struct slot_record *record = record_of(index, *slot);

        if (record->use->is_gone || record->use->left != NULL)
            search_cache_note_change(index->cache, *slot);
        if (record->use->is_gone && record->slot.kind == SLOT_DYNAMIC)
            forget_yield(index, record->pslot);
        record->use = NULL;
        if (record->devices != NULL) {
            record->devices->free = *slot_devices_advertised(record->devices->all);
            record->devices->releasing = (struct device_set){ 0 };
        }
    }
    index->used_slots.count = 0;
    index->has_merged = false;
    index->waiting.count = 0;
    arena_reset(&index->arena);
    buf_truncate(&index->complaint, 0);
    search_cache_end_cycle(index->cache, &index->complaint);
}

const char *match_index_complaint(const struct match_index *index)
{
    return index->complaint.len > 0 ? index->complaint.data : NULL;
}

static struct slot_use *use_of(struct match_index *index, slot_id slot)
{
    struct slot_record *record = record_of(index, slot);

    if (record->use == NULL) {
        record->use = arena_alloc(&index->arena, 1, sizeof(*record->use));
        vec_push(&index->used_slots, slot);
    }
    return record->use;
}

void match_index_close(struct match_index *index, slot_id slot)
{
    use_of(index, slot)->is_gone = true;
    if (record_of(index, slot)->slot.kind == SLOT_DYNAMIC)
        forget_yield(index, record_of(index, slot)->pslot);
    search_cache_note_change(index->cache, slot);
}

void match_index_reserve(struct match_index *index, slot_id slot, const struct amounts *room)
{
    amounts_add(&use_of(index, slot)->reserved, room);
}

static void release_devices(struct record_devices *devices, const struct ad *victim)
{
    struct device_set unheld = devices->free, freed;

    device_set_add(&unheld, &devices->releasing);
    freed = slot_devices_of_child(devices->all, victim, &unheld);
    device_set_add(&devices->releasing, &freed);
}

static void evict(struct match_index *index, slot_id victim, const struct slot_record *for_slot)
{
    if (record_is_carvable(for_slot)) {
        struct slot_use *use = use_of(index, for_slot->slot.id);
        struct amounts freed =
            resources_of_slot(index->ev, for_slot->resources, record_of(index, victim)->slot.ad);

        amounts_add(&use->releasing, &freed);
        if (for_slot->devices != NULL)
            release_devices(for_slot->devices, record_of(index, victim)->slot.ad);
        use->has_victims = index->has_merged = true;
        search_cache_note_change(index->cache, for_slot->slot.id);
    }
    match_index_close(index, victim);
}

/* Lowers `releasable` by the free devices that the job takes. */
static void carve_devices(const struct match_index *index, const struct slot_record *record,
                          const struct ad_view *job, bool waits, struct amounts *releasable)
{
    struct record_devices *devices = record->devices;
    struct amounts wanted = *releasable;

    record_seed(index, record);
    if (waits)
        slot_devices_take(devices->all, index->ev, job, &devices->releasing, &wanted);
    amounts_subtract(releasable, &wanted);
    slot_devices_take(devices->all, index->ev, job, &devices->free, &wanted);
    amounts_add(releasable, &wanted);
    /* Too few suit a job whose Requirements did not ask. The lists must still match the counts. */
    if (waits)
        slot_devices_take(devices->all, index->ev, NULL, &devices->releasing, &wanted);
    slot_devices_take(devices->all, index->ev, NULL, &devices->free, &wanted);
}

/* A job that waits for evictions uses what they release first, and leaves the rest free. */
static void carve(struct match_index *index, const struct slot_record *record,
                  const struct ad_view *job, const struct amounts *taken, bool waits)
{
    struct slot_use *use = use_of(index, record->slot.id);
    struct amounts left = *record_free(record), releasable = *taken;

    if (record->devices != NULL)
        carve_devices(index, record, job, waits, &releasable);
    for (size_t i = 0; i < record->resources->count; i++) {
        double released = waits ? fmin(use->releasing.of[i], releasable.of[i]) : 0;

        use->releasing.of[i] -= released;
        left.of[i] = fmax(left.of[i] - (taken->of[i] - released), 0);
    }
    if (use->left == NULL)
        use->left = arena_alloc(&index->arena, 1, portion_size(record));
    portion_fill(index, record, &left, use->left);
    if (record->devices != NULL)
        portion_add_devices(record, DEVICES_LEFT, &record->devices->free, use->left);
    search_cache_note_change(index->cache, record->slot.id);
}

void match_index_take(struct match_index *index, const struct ad_view *job,
                      const struct placement *placement)
{
    const struct slot_record *record = record_of(index, placement->slot);

    for (size_t i = 0; i < placement->victim_count; i++)
        evict(index, placement->victims[i].slot, record);
    if (record_is_carvable(record))
        carve(index, record, job, &placement->taken, placement->waits);
    else
        match_index_close(index, placement->slot);
}

void match_index_take_pending(struct match_index *index, const struct ad *job, slot_id slot,
                              struct slot_list victims)
{
    const struct ad_view offered = { .ad = job };
    const struct slot_record *record;
    struct amounts taken;
    struct ad_view view;

    if (match_index_slot(index, slot) == NULL)
        return;
    record = record_of(index, slot);
    for (size_t i = 0; i < victims.count; i++) {
        if (match_index_slot(index, victims.ids[i]) != NULL &&
            !record_is_gone(record_of(index, victims.ids[i])))
            evict(index, victims.ids[i], record);
    }
    if (!record_is_carvable(record)) {
        match_index_close(index, slot);
        return;
    }
    view = record_view(record);
    record_seed(index, record);
    if (!resources_consumed(index->ev, record->resources, &view, &offered, &taken))
        return;
    carve(index, record, &offered, &taken,
          victims.count > 0 || !amounts_fit(&taken, record_free(record)));
}

struct amounts match_index_free(const struct match_index *index, slot_id slot)
{
    const struct slot_record *record = record_of(index, slot);

    if (record_is_carvable(record))
        return *record_free(record);
    if (!record->is_idle || record_is_gone(record))
        return (struct amounts){ 0 };
    return record_resources(index, record, record->resources);
}

double match_index_free_cores(const struct match_index *index, slot_id slot)
{
    const struct slot_record *record = record_of(index, slot);

    return record_is_carvable(record) ? record_free(record)->of[RESOURCE_CPUS]
                                      : match_index_free(index, slot).of[RESOURCE_CPUS];
}

double match_index_gpus_in(const struct match_index *index, slot_id slot,
                           const struct amounts *amounts)
{
    const struct resource_list *resources = record_of(index, slot)->resources;

    for (size_t i = STANDARD_RESOURCES; i < resources->count; i++) {
        if (ad_key_equals(resources->items[i].name, index->keys[KEY_GPUS]))
            return amounts->of[i];
    }
    return 0;
}

struct ad_view match_index_view(const struct match_index *index, slot_id slot)
{
    return record_view(record_of(index, slot));
}
