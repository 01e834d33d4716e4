#include "pool/snapshot.h"

struct slot_state {
    const struct ad *newest;
    bool changed;
};

/* `states`, `shown` and `changes` each hold a reference to their ads. */
struct slot_table {
    VEC(struct slot_state) states;
    VEC(slot_id) changed;
    VEC(slot_id) unused;
    VEC(const struct ad *) shown;
    VEC(struct slot_change) changes;
    struct snapshot snapshot;
};

struct slot_table *slot_table_create(void)
{
    return xcalloc(1, sizeof(struct slot_table));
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
    vec_foreach (state, &table->states)
        ad_release(state->newest);
    vec_foreach (ad, &table->shown)
        ad_release(*ad);
    vec_free(&table->states);
    vec_free(&table->changed);
    vec_free(&table->unused);
    vec_free(&table->shown);
    vec_free(&table->changes);
    free(table);
}

void slot_table_replace(struct slot_table *table, slot_id slot, const struct ad *ad)
{
    struct slot_state *state = &table->states.items[slot];

    ad_keep(ad);
    ad_release(state->newest);
    state->newest = ad;
    if (!state->changed)
        vec_push(&table->changed, slot);
    state->changed = true;
}

slot_id slot_table_add(struct slot_table *table, const struct ad *ad)
{
    slot_id slot = (slot_id)table->states.count;

    if (table->unused.count > 0)
        slot = vec_pop(&table->unused);
    else
        vec_push(&table->states, (struct slot_state){ 0 });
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
    forget_changes(table);
    vec_reserve(&table->shown, table->states.count);
    table->shown.count = table->states.count;
    vec_foreach (slot, &table->changed) {
        struct slot_state *state = &table->states.items[*slot];
        const struct ad *before = table->shown.items[*slot];

        table->shown.items[*slot] = ad_keep(state->newest);
        state->changed = false;
        if (before != NULL || state->newest != NULL)
            vec_push(&table->changes, (struct slot_change){ *slot, before });
        if (state->newest == NULL)
            vec_push(&table->unused, *slot);
    }
    table->changed.count = 0;
    table->snapshot = (struct snapshot){
        .generation = table->snapshot.generation + 1,
        .slots = table->shown.items,
        .id_count = table->shown.count,
        .changes = table->changes.items,
        .change_count = table->changes.count,
    };
    return &table->snapshot;
}
