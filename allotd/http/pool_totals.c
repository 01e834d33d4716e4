#include "allotd/http/pool_totals.h"

#include "collector/ad_types.h"
#include "pool/attr_names.h"

static int64_t amount(const struct ad *slot, const char *name)
{
    int64_t number = ad_int(slot, name, 0);

    return number >= 0 && number <= INT32_MAX ? number : 0;
}

static void add_totals(struct machine_totals *sum, const struct machine_totals *slot, int sign)
{
    sum->slots += sign * slot->slots;
    sum->cores += sign * slot->cores;
    sum->claimed_cores += sign * slot->claimed_cores;
    sum->claimed_slots += sign * slot->claimed_slots;
    sum->gpus += sign * slot->gpus;
    sum->claimed_gpus += sign * slot->claimed_gpus;
    sum->offline_gpus += sign * slot->offline_gpus;
    sum->free_memory_mb += sign * slot->free_memory_mb;
    sum->draining_slots += sign * slot->draining_slots;
    sum->disconnected_slots += sign * slot->disconnected_slots;
    sum->offline_slots += sign * slot->offline_slots;
}

/* A startd names all its machine's in every slot, so only those count that the slot owns. */
static int64_t offline_gpus(const struct ad *slot)
{
    const char *offline = ad_string(slot, ATTR_OFFLINE_GPUS);
    strvec owned;
    int64_t count = 0;

    if (offline == NULL || ad_bool(slot, ATTR_DYNAMIC_SLOT, false))
        return 0;
    owned = text_split(ad_text(slot, ATTR_ASSIGNED_GPUS), LIST_SEPARATORS);
    vec_foreach (id, &owned)
        count += list_has_word(offline, *id);
    strvec_free(&owned);
    return count;
}

static struct machine_totals totals_of(const struct ad *slot)
{
    const char *state = ad_string(slot, ATTR_STATE);
    bool is_claimed = state != NULL &&
                      (strcasecmp(state, "Claimed") == 0 || strcasecmp(state, "Preempting") == 0);
    int64_t cores = amount(slot, ATTR_CPUS), gpus = amount(slot, ATTR_GPUS);

    return (struct machine_totals){
        .slots = 1,
        .cores = cores,
        .claimed_cores = is_claimed ? cores : 0,
        .claimed_slots = is_claimed,
        .gpus = gpus,
        .claimed_gpus = is_claimed ? gpus : 0,
        .offline_gpus = offline_gpus(slot),
        .free_memory_mb = is_claimed ? 0 : amount(slot, ATTR_MEMORY),
        .draining_slots = ad_bool(slot, ATTR_DRAINING, false),
        .disconnected_slots = ad_bool(slot, ATTR_DISCONNECTED, false),
        .offline_slots = ad_bool(slot, ATTR_OFFLINE, false),
    };
}

static void free_machine(void *summary)
{
    free(((struct machine_summary *)summary)->drain_reason);
    free(summary);
}

/* Returns the slot's machine, or NULL if that was its last slot. */
static struct machine_summary *add_to_machine(struct map *machines, const struct ad *slot,
                                              const struct machine_totals *own, int sign)
{
    struct map_entry *entry = map_entry(machines, ad_text(slot, ATTR_MACHINE));
    struct machine_summary *machine = entry->value;

    if (machine == NULL)
        machine = entry->value = xcalloc(1, sizeof(*machine));
    add_totals(&machine->totals, own, sign);
    if (machine->totals.slots > 0)
        return machine;
    free_machine(map_remove(machines, entry->key));
    return NULL;
}

static void count_slot(struct pool_totals *totals, const struct ad *slot, int sign)
{
    struct machine_totals own = totals_of(slot);
    struct machine_summary *machine = add_to_machine(&totals->machines, slot, &own, sign);

    add_totals(&totals->pool, &own, sign);
    if (machine == NULL || sign < 0)
        return;
    if (own.draining_slots > 0 && ad_string(slot, ATTR_DRAIN_REASON) != NULL) {
        free(machine->drain_reason);
        machine->drain_reason = xstrdup(ad_string(slot, ATTR_DRAIN_REASON));
    }
}

static void count_if_absent(struct pool_totals *totals, const struct ad *ad, int sign)
{
    struct machine_totals own = { .slots = 1 };
    struct machine_summary *machine;

    if (!ad_bool(ad, ATTR_ABSENT, false) || !type_is_slot(ad_text(ad, ATTR_MY_TYPE)))
        return;
    own.cores = amount(ad, ATTR_CPUS);
    machine = add_to_machine(&totals->absent_machines, ad, &own, sign);
    if (machine != NULL && sign > 0)
        machine->lost_at = ad_int(ad, ATTR_LAST_HEARD_FROM, 0);
}

void pool_totals_note_ad(void *context, const struct ad_change *change)
{
    if (change->after != NULL)
        (change->slot != NO_SLOT ? count_slot : count_if_absent)(context, change->after, 1);
    if (change->before != NULL)
        (change->slot != NO_SLOT ? count_slot : count_if_absent)(context, change->before, -1);
}

void pool_totals_free(struct pool_totals *totals)
{
    map_free(&totals->machines, free_machine);
    map_free(&totals->absent_machines, free_machine);
}
