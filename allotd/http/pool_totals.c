#include "allotd/http/pool_totals.h"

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
    };
}

static void count_slot(struct pool_totals *totals, const struct ad *slot, int sign)
{
    const char *machine = ad_string(slot, ATTR_MACHINE);
    struct map_entry *entry = map_entry(&totals->machines, machine != NULL ? machine : "");
    struct machine_totals own = totals_of(slot);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(own));
    add_totals(entry->value, &own, sign);
    add_totals(&totals->pool, &own, sign);
    if (((struct machine_totals *)entry->value)->slots == 0)
        free(map_remove(&totals->machines, entry->key));
}

void pool_totals_note_ad(void *context, const struct ad_change *change)
{
    if (change->slot != NO_SLOT && change->after != NULL)
        count_slot(context, change->after, 1);
    if (change->slot != NO_SLOT && change->before != NULL)
        count_slot(context, change->before, -1);
}

void pool_totals_free(struct pool_totals *totals)
{
    map_free(&totals->machines, free);
}
