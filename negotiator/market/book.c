/* book.c - following the pool from snapshot to snapshot. */
#include "negotiator/market/book.h"

#include "negotiator/market/index.h"
#include "negotiator/market/survey.h"

struct market *market_create(const struct market_policy *policy)
{
    struct market *market = xcalloc(1, sizeof(*market));

    market->policy = policy;
    market->searcher = &indexed_searcher;
    market->ev = evaluator_create();
    market->standard_resources = resource_list_parse(NULL);
    market_name_attributes(market);
    market->preempts_by_priority = market_preempts_by_priority(market);
    market->index = index_create(market);
    market->survey = survey_create();
    return market;
}

static void machine_destroy(void *item)
{
    struct machine *machine = item;

    vec_free(&machine->children);
    free(machine->whole);
    free(machine);
}

static void destroy_resource_list(void *list)
{
    resource_list_destroy(list);
}

void market_destroy(struct market *market)
{
    if (market == NULL)
        return;
    survey_destroy(market->survey);
    index_destroy(market->index);
    vec_foreach (listing, &market->listings) {
        if (listing->slot.ad != NULL && listing_is_carvable(listing) &&
            listing->machine->name == NULL)
            machine_destroy(listing->machine);
    }
    map_free(&market->machines, machine_destroy);
    map_free(&market->resource_lists, destroy_resource_list);
    resource_list_destroy(market->standard_resources);
    for (size_t i = 0; i < ARRAY_SIZE(market->rosters); i++)
        vec_free(&market->rosters[i]);
    vec_free(&market->listings);
    vec_free(&market->dealt);
    vec_free(&market->victims);
    arena_free(&market->arena);
    buf_free(&market->complaint);
    buf_free(&market->scratch);
    evaluator_destroy(market->ev);
    free(market);
}

struct evaluator *market_evaluator(struct market *market)
{
    return market->ev;
}

/* NULL if the slot does not belong on that roster. */
static slotvec *roster_for(struct market *market, const struct listing *listing, enum roster roster)
{
    const struct market_slot *slot = &listing->slot;

    if (roster == ROSTER_SIBLINGS)
        return slot->kind == SLOT_DYNAMIC ? &listing->machine->children : NULL;

    const bool belongs[] = {
        [ROSTER_WHOLE] = slot->kind != SLOT_DYNAMIC && slot->fault == NULL,
        [ROSTER_PARTITIONABLE] = slot->kind == SLOT_PARTITIONABLE,
        [ROSTER_OPEN] = listing->is_idle && slot->cores > 0,
    };
    return belongs[roster] ? &market->rosters[roster] : NULL;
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

static struct machine *machine_create(const char *name)
{
    return xmemdup(&(struct machine){ .name = name, .parent = NO_SLOT }, sizeof(struct machine));
}

static void forget_totals(struct market *market, struct machine *machine)
{
    machine->yield.is_known = false;
    if (machine->whole == NULL)
        return;
    free(machine->whole);
    machine->whole = NULL;
    index_note_change(market->index, machine->parent);
}

static void join_machine(struct market *market, struct listing *listing)
{
    const struct market_slot *slot = &listing->slot;
    bool is_parent = listing_is_carvable(listing);
    struct map_entry *entry = map_entry(
        &market->machines, is_parent ? slot->name : parent_name(&market->scratch, slot->name));

    if (entry->value == NULL)
        entry->value = machine_create(entry->key);
    listing->machine = entry->value;
    if (is_parent && listing->machine->parent != NO_SLOT)
        listing->machine = machine_create(NULL); /* a second slot of that name has no children */
    forget_totals(market, listing->machine);
    if (is_parent) {
        listing->machine->parent = slot->id;
        listing->machine->advertised = resources_of_slot(market->ev, listing->resources, slot->ad);
    }
}

static void leave_machine(struct market *market, const struct listing *listing)
{
    struct machine *machine = listing->machine;

    forget_totals(market, machine);
    if (listing_is_carvable(listing))
        machine->parent = NO_SLOT;
    if (machine->parent != NO_SLOT || machine->children.count > 0)
        return;
    if (machine->name != NULL)
        map_remove(&market->machines, machine->name);
    machine_destroy(machine);
}

static void enlist(struct market *market, struct listing *listing)
{
    if (listing->slot.kind != SLOT_STATIC)
        join_machine(market, listing);
    for (enum roster i = 0; i < ROSTER_COUNT; i++) {
        slotvec *roster = roster_for(market, listing, i);

        if (roster != NULL) {
            listing->places[i] = (uint32_t)roster->count;
            vec_push(roster, listing->slot.id);
        }
    }
    market->evictable_count += listing->is_evictable;
    if (listing_can_match(listing)) {
        index_note_change(market->index, listing->slot.id);
        survey_note_change(market->survey, listing->slot.id);
    }
}

static void delist(struct market *market, const struct listing *listing)
{
    for (enum roster i = 0; i < ROSTER_COUNT; i++) {
        slotvec *roster = roster_for(market, listing, i);

        if (roster != NULL) {
            slot_id last = vec_pop(roster);

            roster->items[listing->places[i]] = last;
            listing_of(market, last)->places[i] = listing->places[i];
        }
    }
    if (listing->slot.kind != SLOT_STATIC)
        leave_machine(market, listing);
    market->evictable_count -= listing->is_evictable;
    if (listing_can_match(listing))
        index_note_change(market->index, listing->slot.id);
}

static void follow_slot(struct market *market, slot_id id, const struct ad *ad,
                        slot_observer *observe, void *context)
{
    struct listing *listing = listing_of(market, id);
    struct market_slot before = listing->slot;

    if (before.ad != NULL)
        delist(market, listing);
    if (ad != NULL && listing_read(market, listing, id, ad))
        enlist(market, listing);
    else
        *listing = (struct listing){ 0 };
    if (observe != NULL && (before.ad != NULL || listing->slot.ad != NULL))
        observe(context, before.ad != NULL ? &before : NULL, market_slot(market, id));
}

bool market_can_follow(const struct market *market, const struct snapshot *snapshot)
{
    return market->generation == 0 || snapshot->generation - market->generation <= 1;
}

void market_follow(struct market *market, const struct snapshot *snapshot, int64_t now,
                   slot_observer *observe, void *context)
{
    if (snapshot->generation == market->generation)
        return;
    evaluator_set_time(market->ev, now);
    if (snapshot->id_count > market->listings.count) {
        vec_reserve(&market->listings, snapshot->id_count);
        market->listings.count = snapshot->id_count;
    }
    if (market->generation == 0) {
        for (slot_id id = 0; id < snapshot->id_count; id++)
            follow_slot(market, id, snapshot->slots[id], observe, context);
    } else {
        for (size_t i = 0; i < snapshot->change_count; i++) {
            slot_id id = snapshot->changes[i].slot;

            follow_slot(market, id, snapshot->slots[id], observe, context);
        }
    }
    market->generation = snapshot->generation;
}

const struct market_slot *market_slot(const struct market *market, slot_id slot)
{
    if (slot >= market->listings.count || listing_of(market, slot)->slot.ad == NULL)
        return NULL;
    return &listing_of(market, slot)->slot;
}

size_t market_id_count(const struct market *market)
{
    return market->listings.count;
}

static struct slot_list list_of(const slotvec *slots)
{
    return (struct slot_list){ slots->items, slots->count };
}

struct slot_list market_partitionable_slots(const struct market *market)
{
    return list_of(&market->rosters[ROSTER_PARTITIONABLE]);
}

struct slot_list market_open_slots(const struct market *market)
{
    return list_of(&market->rosters[ROSTER_OPEN]);
}

struct slot_list market_children(const struct market *market, slot_id partitionable)
{
    const struct listing *listing = listing_of(market, partitionable);

    return listing_is_carvable(listing) ? list_of(&listing->machine->children)
                                        : (struct slot_list){ 0 };
}

slot_id market_parent(const struct market *market, slot_id dynamic)
{
    const struct listing *listing = listing_of(market, dynamic);

    return listing->slot.kind == SLOT_DYNAMIC ? listing->machine->parent : NO_SLOT;
}
