#include "manager/backoffs.h"

#include <math.h>

#include "base/map.h"
#include "pool/ad_type_names.h"
#include "pool/autocluster.h"

#define FIRST_WAIT_S 1.0

struct refused_autocluster {
    const struct ad *job; /* stands for it */
    uint32_t number;      /* in `autoclusters` */
    double refused_at;
    double wait_s;
    bool is_waiting;
};

typedef VEC(struct refused_autocluster) refusedvec;

struct backoffs {
    struct map slots; /* a name to its refusedvec, which is never empty */
    const strvec *attributes;
    struct autocluster_table *autoclusters;
    double limit_s;
    double due_at;
};

struct backoffs *backoffs_create(void)
{
    struct backoffs *backoffs = xmalloc(sizeof(*backoffs));

    *backoffs = (struct backoffs){ .slots.ignore_case = true, .due_at = INFINITY };
    return backoffs;
}

static void refusedvec_destroy(void *item)
{
    refusedvec *slot = item;

    if (slot == NULL)
        return;
    vec_foreach (refused, slot)
        ad_release(refused->job);
    vec_free(slot);
    free(slot);
}

void backoffs_destroy(struct backoffs *backoffs)
{
    map_free(&backoffs->slots, refusedvec_destroy);
    autocluster_table_destroy(backoffs->autoclusters);
    free(backoffs);
}

static double ends_at(const struct backoffs *backoffs, const struct refused_autocluster *refused)
{
    return refused->refused_at + fmin(refused->wait_s, backoffs->limit_s);
}

static double forgotten_at(const struct backoffs *backoffs,
                           const struct refused_autocluster *refused)
{
    return ends_at(backoffs, refused) + backoffs->limit_s;
}

void backoffs_set_limit(struct backoffs *backoffs, double limit_s)
{
    backoffs->limit_s = limit_s;
    if (map_count(&backoffs->slots) > 0)
        backoffs->due_at = -INFINITY;
}

/* This also rids the table of the autoclusters that have been forgotten. */
static void renumber(struct backoffs *backoffs)
{
    autocluster_table_destroy(backoffs->autoclusters);
    backoffs->autoclusters = autocluster_table_create(backoffs->attributes);
    map_foreach (entry, &backoffs->slots) {
        vec_foreach (refused, (refusedvec *)entry->value)
            refused->number = autocluster_of(backoffs->autoclusters, refused->job);
    }
}

void backoffs_set_attributes(struct backoffs *backoffs, const strvec *attributes)
{
    backoffs->attributes = attributes;
    renumber(backoffs);
}

static struct refused_autocluster *find_refused(const refusedvec *slot, uint32_t number)
{
    vec_foreach (refused, slot) {
        if (refused->number == number)
            return refused;
    }
    return NULL;
}

static refusedvec *enter_slot(struct backoffs *backoffs, const char *name)
{
    struct map_entry *entry = map_entry(&backoffs->slots, name);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(refusedvec));
    return entry->value;
}

void backoffs_refused(struct backoffs *backoffs, const char *name, const struct ad *job,
                      double offered_at, double now)
{
    refusedvec *slot = enter_slot(backoffs, name);
    uint32_t number = autocluster_of(backoffs->autoclusters, job);
    struct refused_autocluster *refused = find_refused(slot, number);

    if (refused == NULL) {
        vec_push(slot, (struct refused_autocluster){ .job = ad_keep(job), .number = number });
        refused = &vec_last(slot);
    } else if (offered_at > refused->refused_at) {
        refused->wait_s = fmin(2 * refused->wait_s, backoffs->limit_s);
    }
    /* Or a job could go round slots that are slow to refuse, and never get to one that accepts. */
    refused->wait_s = fmax(refused->wait_s, fmax(now - offered_at, FIRST_WAIT_S));
    refused->refused_at = now;
    refused->is_waiting = true;
    backoffs->due_at = fmin(backoffs->due_at, ends_at(backoffs, refused));
}

void backoffs_accepted(struct backoffs *backoffs, const char *name, const struct ad *job)
{
    refusedvec *slot = map_get(&backoffs->slots, name);
    struct refused_autocluster *refused =
        slot != NULL ? find_refused(slot, autocluster_of(backoffs->autoclusters, job)) : NULL;

    if (refused == NULL)
        return;
    ad_release(refused->job);
    *refused = vec_pop(slot);
    if (slot->count == 0)
        backoffs_forget_slot(backoffs, name);
}

void backoffs_forget_slot(struct backoffs *backoffs, const char *name)
{
    refusedvec_destroy(map_remove(&backoffs->slots, name));
}

double backoffs_due_at(const struct backoffs *backoffs)
{
    return backoffs->due_at;
}

static bool advance_slot(struct backoffs *backoffs, refusedvec *slot, double now)
{
    bool has_ended = false;
    size_t kept = 0;

    vec_foreach (refused, slot) {
        if (refused->is_waiting && now >= ends_at(backoffs, refused)) {
            refused->is_waiting = false;
            has_ended = true;
        }
        if (now >= forgotten_at(backoffs, refused)) {
            ad_release(refused->job);
            continue;
        }
        backoffs->due_at =
            fmin(backoffs->due_at, refused->is_waiting ? ends_at(backoffs, refused)
                                                       : forgotten_at(backoffs, refused));
        slot->items[kept++] = *refused;
    }
    slot->count = kept;
    return has_ended;
}

bool backoffs_advance(struct backoffs *backoffs, double now)
{
    bool has_ended = false;

    if (now < backoffs->due_at)
        return false;
    backoffs->due_at = INFINITY;
    map_foreach (entry, &backoffs->slots) {
        refusedvec *slot = entry->value;

        has_ended |= advance_slot(backoffs, slot, now);
        if (slot->count == 0)
            backoffs_forget_slot(backoffs, entry->key);
    }
    renumber(backoffs);
    return has_ended;
}

void backoffs_copy(const struct backoffs *backoffs, const struct collector *collector,
                   refused_pairvec *copies)
{
    map_foreach (entry, &backoffs->slots) {
        const struct stored_ad *slot = collector_find(collector, ADTYPE_SLOT, entry->key);

        vec_foreach (refused, (refusedvec *)entry->value) {
            if (slot != NULL && refused->is_waiting)
                vec_push(copies, (struct refused_pair){ slot->slot, ad_keep(refused->job) });
        }
    }
}

void refused_pairvec_clear(refused_pairvec *copies)
{
    vec_foreach (copy, copies)
        ad_release(copy->job);
    copies->count = 0;
}
