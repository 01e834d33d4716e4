#include "allotd/http/node_states.h"

#include "report/units.h"

const char *node_state_name(enum node_state state)
{
    static const char *const names[NODE_STATE_COUNT] = {
        [NODE_ABSENT] = "absent",     [NODE_DISCONNECTED] = "disconnected",
        [NODE_REFUSING] = "refusing", [NODE_OFFLINE] = "offline",
        [NODE_DRAINING] = "draining", [NODE_DRAINED] = "drained",
        [NODE_EMPTY] = "empty",       [NODE_PARTLY_FREE] = "partly free",
        [NODE_FULL] = "full",
    };

    return names[state];
}

bool node_state_is_trouble(enum node_state state)
{
    return state == NODE_ABSENT || state == NODE_DISCONNECTED || state == NODE_REFUSING;
}

static enum node_state state_of(const struct machine_totals *totals, bool refuses)
{
    if (totals->disconnected_slots > 0)
        return NODE_DISCONNECTED;
    if (totals->offline_slots > 0)
        return NODE_OFFLINE;
    if (totals->draining_slots > 0)
        return totals->claimed_slots > 0 ? NODE_DRAINING : NODE_DRAINED;
    if (refuses)
        return NODE_REFUSING;
    if (totals->claimed_slots == 0)
        return NODE_EMPTY;
    return totals->claimed_cores < totals->cores ? NODE_PARTLY_FREE : NODE_FULL;
}

static int compare_refusing(const void *machine, const void *slot)
{
    return strcasecmp(machine, ((const struct refusing_slot *)slot)->machine);
}

static const char *refusal_of(const struct decision *decision, const char *machine)
{
    const struct refusing_slot *slot;

    if (decision == NULL || decision->refusing_slots.count == 0)
        return NULL;
    slot = bsearch(machine, decision->refusing_slots.items, decision->refusing_slots.count,
                   sizeof(*slot), compare_refusing);
    return slot != NULL ? slot->clause : NULL;
}

int64_t node_free_cores(const struct node_row *node)
{
    const struct machine_totals *totals = &node->machine->totals;

    return node->state == NODE_ABSENT ? 0 : totals->cores - totals->claimed_cores;
}

/* Those in trouble first, and then those with most free cores: they are the ones to ask about. */
static int compare_rows(const void *left, const void *right)
{
    const struct node_row *a = left, *b = right;
    int order = COMPARE(node_state_is_trouble(b->state), node_state_is_trouble(a->state));

    if (order == 0)
        order = COMPARE(node_free_cores(b), node_free_cores(a));
    return order != 0 ? order : strverscmp(a->name, b->name);
}

node_rowvec node_rows(const struct site *site, const char *containing)
{
    node_rowvec rows = { 0 };

    map_foreach (entry, &site->totals.machines) {
        const struct machine_summary *machine = entry->value;
        const char *refusal = refusal_of(site_decision(site), entry->key);

        if (strcasestr(entry->key, containing) != NULL)
            vec_push(&rows,
                     (struct node_row){ entry->key, machine,
                                        state_of(&machine->totals, refusal != NULL), refusal });
    }
    map_foreach (entry, &site->totals.absent_machines) {
        if (strcasestr(entry->key, containing) != NULL &&
            !map_has(&site->totals.machines, entry->key))
            vec_push(&rows, (struct node_row){ entry->key, entry->value, NODE_ABSENT, NULL });
    }
    vec_sort(&rows, compare_rows);
    return rows;
}

void node_detail_print(struct buf *out, const struct node_row *node)
{
    const struct machine_summary *machine = node->machine;

    if (node->state == NODE_REFUSING) {
        buf_puts(out, node->refusal);
    } else if (node_state_is_trouble(node->state) && machine->lost_at > 0) {
        buf_puts(out, "since ");
        moment_print(out, machine->lost_at);
    } else if ((node->state == NODE_DRAINING || node->state == NODE_DRAINED) &&
               machine->drain_reason != NULL) {
        buf_puts(out, machine->drain_reason);
    }
}
