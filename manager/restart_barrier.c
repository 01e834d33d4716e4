#include "manager/restart_barrier.h"

#include <math.h>
#include <strings.h>

#include "base/buf.h"
#include "base/log.h"
#include "base/map.h"
#include "pool/attr_names.h"

struct restart_barrier {
    presence_listener *listener;
    void *context;
    double started_at;
    struct map present; /* a machine to a size_t: how many slots it has reported */
    struct map missing_nodes;
    struct map missing_startds;
    struct buf sentence;
};

struct restart_barrier *restart_barrier_create(double steady_now, presence_listener *listener,
                                               void *context)
{
    struct restart_barrier *barrier = xmalloc(sizeof(*barrier));

    *barrier = (struct restart_barrier){
        .listener = listener,
        .context = context,
        .started_at = steady_now,
        .present.ignore_case = true,
        .missing_nodes.ignore_case = true,
        .missing_startds.ignore_case = true,
    };
    return barrier;
}

void restart_barrier_destroy(struct restart_barrier *barrier)
{
    if (barrier == NULL)
        return;
    map_free(&barrier->present, free);
    map_free(&barrier->missing_nodes, NULL);
    map_free(&barrier->missing_startds, NULL);
    buf_free(&barrier->sentence);
    free(barrier);
}

void restart_barrier_expect(struct restart_barrier *barrier, const char *machine,
                            enum machine_presence presence)
{
    if (presence == PRESENT_AS_NODE)
        map_entry(&barrier->missing_nodes, machine);
    else if (presence == PRESENT_AS_STARTD)
        map_entry(&barrier->missing_startds, machine);
}

/* NULL for what an administrator sent by hand, which will not come again by itself. */
static const char *reporting_machine(const struct ad *slot)
{
    const char *sender = slot != NULL ? ad_string(slot, ATTR_AUTHENTICATED_IDENTITY) : NULL;

    if (slot == NULL || (sender != NULL && text_ends(sender, "@admin")) ||
        ad_bool(slot, ATTR_OFFLINE, false))
        return NULL;
    return ad_string(slot, ATTR_MACHINE);
}

static void add_slot(struct restart_barrier *barrier, const char *machine, bool is_node)
{
    struct map_entry *entry = map_entry(&barrier->present, machine);

    if (entry->value == NULL) {
        entry->value = xcalloc(1, sizeof(size_t));
        barrier->listener(barrier->context, machine, is_node ? PRESENT_AS_NODE : PRESENT_AS_STARTD);
    }
    ++*(size_t *)entry->value;
}

static void remove_slot(struct restart_barrier *barrier, const char *machine)
{
    size_t *slots = map_get(&barrier->present, machine);

    if (slots == NULL || --*slots > 0)
        return;
    free(map_remove(&barrier->present, machine));
    barrier->listener(barrier->context, machine, NOT_PRESENT);
}

static void stop_expecting(struct restart_barrier *barrier, const char *machine)
{
    if (machine == NULL)
        return;
    map_remove(&barrier->missing_nodes, machine);
    map_remove(&barrier->missing_startds, machine);
}

void restart_barrier_note_slot(struct restart_barrier *barrier, const struct ad_change *change)
{
    const char *before = reporting_machine(change->before);
    const char *after = reporting_machine(change->after);

    if (before != NULL && after != NULL && strcasecmp(before, after) == 0)
        return;
    if (before != NULL)
        remove_slot(barrier, before);
    if (after != NULL)
        add_slot(barrier, after, ad_is_allots(change->after, change->origin));
    if (change->after != NULL)
        stop_expecting(barrier, ad_string(change->after, ATTR_MACHINE));
}

static double deadline(const struct restart_barrier *barrier, const struct map *missing,
                       double wait_s)
{
    return map_count(missing) > 0 ? barrier->started_at + wait_s : INFINITY;
}

double restart_barrier_due_at(const struct restart_barrier *barrier,
                              const struct manager_config *config)
{
    return fmin(deadline(barrier, &barrier->missing_nodes, config->node_wait_s),
                deadline(barrier, &barrier->missing_startds, config->startd_wait_s));
}

static void give_up(struct restart_barrier *barrier, struct map *missing)
{
    log_warning("no longer waiting for %zu machines, such as %s", map_count(missing),
                missing->first->key);
    map_foreach (entry, missing)
        barrier->listener(barrier->context, entry->key, NOT_PRESENT);
    map_free(missing, NULL);
}

void restart_barrier_advance(struct restart_barrier *barrier, const struct manager_config *config,
                             double steady_now)
{
    if (steady_now >= deadline(barrier, &barrier->missing_nodes, config->node_wait_s))
        give_up(barrier, &barrier->missing_nodes);
    if (steady_now >= deadline(barrier, &barrier->missing_startds, config->startd_wait_s))
        give_up(barrier, &barrier->missing_startds);
}

static size_t count_missing(const struct restart_barrier *barrier)
{
    return map_count(&barrier->missing_nodes) + map_count(&barrier->missing_startds);
}

bool restart_barrier_is_up(const struct restart_barrier *barrier)
{
    return count_missing(barrier) > 0;
}

const char *restart_barrier_describe(struct restart_barrier *barrier)
{
    const struct map_entry *example = barrier->missing_nodes.first != NULL
                                          ? barrier->missing_nodes.first
                                          : barrier->missing_startds.first;

    buf_truncate(&barrier->sentence, 0);
    buf_printf(&barrier->sentence,
               "allotd has restarted, and is waiting for %zu of its machines, such as %s",
               count_missing(barrier), example->key);
    return buf_text(&barrier->sentence);
}
