#include "pool/snapshot.h"

#include "classad/ad_prefetch.h"
#include "pool/reconciler.h"

struct slot_versions {
    const struct ad *newest;  /* NULL for a stand-in, or once the slot has gone */
    const struct ad *to_show; /* the same, unless the reconciler has corrected it */
    enum claim_protocol protocol;
    bool changed;
};

/* `states`, `shown` and `changes` each hold a reference to their ads. */
struct slot_table {
    VEC(struct slot_versions) states;
    VEC(slot_id) changed;
    VEC(slot_id) unused;
    VEC(const struct ad *) shown;
    VEC(enum claim_protocol) protocols; /* of those shown */
    VEC(struct slot_change) changes;
    struct snapshot snapshot;
    struct reconciler *reconciler;
};

struct slot_table *slot_table_create(void)
{
    struct slot_table table = { .reconciler = reconciler_create() };

    return xmemdup(&table, sizeof(table));
}

static void forget_changes(struct slot_table *table)
{
    vec_foreach (change, &table->changes)
        ad_release(change->before);
    table->changes.count = 0;
}

void slot_table_destroy(struct slot_table *table)
{
    if (table == NULL)
        return;
    forget_changes(table);
    reconciler_destroy(table->reconciler);
    vec_foreach (state, &table->states) {
        ad_release(state->newest);
        ad_release(state->to_show);
    }
    vec_foreach (ad, &table->shown)
        ad_release(*ad);
    vec_free(&table->states);
    vec_free(&table->changed);
    vec_free(&table->unused);
    vec_free(&table->shown);
    vec_free(&table->protocols);
    vec_free(&table->changes);
    free(table);
}

static void note_change(struct slot_table *table, slot_id slot)
{
    if (!table->states.items[slot].changed)
        vec_push(&table->changed, slot);
    table->states.items[slot].changed = true;
}

static void show_as(void *context, slot_id slot, const struct ad *ad)
{
    struct slot_table *table = context;
    struct slot_versions *state = &table->states.items[slot];

    if (ad == state->to_show)
        return;
    ad_release(state->to_show);
    state->to_show = ad_keep(ad);
    note_change(table, slot);
}

static slot_id unused_id(struct slot_table *table)
{
    if (table->unused.count > 0)
        return vec_pop(&table->unused);
    vec_push(&table->states, (struct slot_versions){ 0 });
    return (slot_id)table->states.count - 1;
}

static slot_id add_stand_in(void *context, const struct ad *ad)
{
    struct slot_table *table = context;
    slot_id slot = unused_id(table);

    table->states.items[slot].protocol = CLAIM_HTCONDOR;
    show_as(table, slot, ad);
    return slot;
}

static void remove_stand_in(void *table, slot_id slot)
{
    show_as(table, slot, NULL);
}

void slot_table_update(struct slot_table *table, slot_id slot, const struct ad *ad,
                       enum ad_origin origin)
{
    struct slot_versions *state = &table->states.items[slot];

    ad_keep(ad);
    ad_release(state->newest);
    state->newest = ad;
    if (ad != NULL)
        state->protocol = claim_protocol_of(ad, origin);
    reconciler_note(table->reconciler, slot, state->protocol == CLAIM_HTCONDOR ? ad : NULL);
    show_as(table, slot, ad);
    note_change(table, slot);
}

void slot_table_replace(struct slot_table *table, slot_id slot, const struct ad *ad)
{
    slot_table_update(table, slot, ad, ORIGIN_FILE);
}

slot_id slot_table_add(struct slot_table *table, const struct ad *ad)
{
    slot_id slot = unused_id(table);

    slot_table_replace(table, slot, ad);
    return slot;
}

void slot_table_remove(struct slot_table *table, slot_id slot)
{
    slot_table_replace(table, slot, NULL);
}

const struct ad *slot_table_get(const struct slot_table *table, slot_id slot)
{
    return slot < table->states.count ? table->states.items[slot].newest : NULL;
}

const struct snapshot *slot_table_snapshot(struct slot_table *table)
{
    reconciler_correct(table->reconciler,
                       &(struct slot_corrector){ add_stand_in, remove_stand_in, show_as, table });
    forget_changes(table);
    vec_reserve(&table->shown, table->states.count);
    vec_reserve(&table->protocols, table->states.count);
    vec_reserve(&table->changes, table->changed.count);
    table->shown.count = table->states.count;
    vec_foreach (slot, &table->changed) {
        struct slot_versions *state = &table->states.items[*slot];
        const struct ad *before = table->shown.items[*slot];

        if (table->changed.items + table->changed.count - slot > ADS_AHEAD)
            prefetch(table->states.items[slot[ADS_AHEAD]].to_show);
        table->shown.items[*slot] = ad_keep(state->to_show);
        table->protocols.items[*slot] = state->protocol;
        state->changed = false;
        if (before != NULL || state->to_show != NULL)
            vec_push(&table->changes, (struct slot_change){ *slot, before });
        if (state->newest == NULL && state->to_show == NULL)
            vec_push(&table->unused, *slot);
    }
    table->changed.count = 0;
    table->snapshot = (struct snapshot){
        .generation = table->snapshot.generation + 1,
        .slots = table->shown.items,
        .protocols = table->protocols.items,
        .id_count = table->shown.count,
        .changes = table->changes.items,
        .change_count = table->changes.count,
    };
    return &table->snapshot;
}
