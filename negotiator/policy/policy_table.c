#include "negotiator/policy/policy_table.h"

#include <strings.h>

#include "negotiator/policy/policy_row.h"

/* In the order in which they act. */
static const struct policy_row *const rows[] = {
    &pledge_policy,
    &surplus_switch_policy,
    &defrag_policy,
};

struct policy_table {
    void *rules[ARRAY_SIZE(rows)]; /* NULL for those that are off */
};

struct policy_memory {
    int64_t noted_at;
    const char **group_names; /* by their indexes then, since a reconfig may change the tree */
    size_t group_count;
    const void *of[ARRAY_SIZE(rows)];
};

struct policy_runs {
    struct policy_run of[ARRAY_SIZE(rows)];
};

struct policy_table *policy_table_load(const struct config *config, struct ad_store *store,
                                       strvec *warnings)
{
    struct policy_table *table = xmalloc(sizeof(*table));

    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        table->rules[i] = rows[i]->load(config, store, warnings);
    return table;
}

void policy_table_destroy(struct policy_table *table)
{
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        if (table->rules[i] != NULL)
            rows[i]->unload(table->rules[i]);
    }
    free(table);
}

/* It is nearly always where it was. */
static uint32_t earlier_index_of(const struct policy_memory *memory, const char *name, size_t index)
{
    for (size_t step = 0; step < memory->group_count; step++) {
        size_t at = (index + step) % memory->group_count;

        if (strcasecmp(memory->group_names[at], name) == 0)
            return (uint32_t)at;
    }
    return NEW_GROUP;
}

struct policy_runs *policies_before_matches(const struct policy_table *table, struct cycle *cycle,
                                            const struct policy_memory *memory)
{
    static const struct policy_memory empty;
    struct policy_runs *runs = arena_alloc(cycle->scratch, 1, sizeof(*runs));
    uint32_t *earlier_index = arena_alloc(cycle->scratch, cycle->group_count, sizeof(uint32_t));

    if (memory == NULL)
        memory = &empty;
    for (size_t i = 0; i < cycle->group_count; i++)
        earlier_index[i] = earlier_index_of(memory, cycle->groups[i].node->name, i);
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        runs->of[i] = (struct policy_run){
            .rules = table->rules[i],
            .memory = memory->of[i],
            .elapsed_s = fmax(0, (double)cycle->input->now - (double)memory->noted_at),
            .earlier_index = earlier_index,
        };
        if (table->rules[i] != NULL)
            rows[i]->before_matches(cycle, &runs->of[i]);
    }
    return runs;
}

const struct policy_memory *policies_after_matches(struct policy_runs *runs, struct cycle *cycle)
{
    struct arena *arena = &cycle->decision->arena;
    struct policy_memory memory = {
        .noted_at = cycle->input->now,
        .group_names = arena_alloc(arena, cycle->group_count, sizeof(const char *)),
        .group_count = cycle->group_count,
    };

    for (size_t i = 0; i < cycle->group_count; i++)
        memory.group_names[i] = cycle->groups[i].reported_name;
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        if (runs->of[i].rules != NULL && rows[i]->after_matches != NULL)
            rows[i]->after_matches(cycle, &runs->of[i]);
        memory.of[i] = runs->of[i].next_memory;
    }
    return arena_copy(arena, &memory, sizeof(memory));
}
