#include "accountant/ledger.h"

#include <math.h>

#include "pool/run_times.h"

struct ledger {
    double halflife_s;
    bool has_clock;
    int64_t clock;
    int64_t clock_set_at;
    struct map submitters;
    struct map groups;
    struct run_time_table run_times;
    struct ledger_listener listener;
    VEC(struct ledger_entry *) tree; /* scratch: the entry of each group in a decision */
};

void usage_add(struct usage *sum, const struct usage *more, double times)
{
    sum->weight += times * more->weight;
    sum->cores += times * more->cores;
    sum->benchmark += times * more->benchmark;
    sum->pledged += times * more->pledged;
    sum->owed += times * more->owed;
    sum->delivered += times * more->delivered;
    sum->gpus += times * more->gpus;
}

struct ledger *ledger_create(double halflife_s)
{
    struct ledger *ledger = xcalloc(1, sizeof(*ledger));

    ledger->halflife_s = halflife_s;
    ledger->groups.ignore_case = true;
    ledger_enter(ledger, ROOT_GROUP, true);
    return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
    if (ledger == NULL)
        return;
    map_free(&ledger->submitters, free);
    map_free(&ledger->groups, free);
    run_times_free(&ledger->run_times);
    vec_free(&ledger->tree);
    free(ledger);
}

static struct ledger_entry *root_of(const struct ledger *ledger)
{
    return ledger->groups.first->value;
}

static void visit_all(struct ledger *ledger, void (*visit)(struct ledger_entry *entry))
{
    map_foreach (item, &ledger->groups)
        visit(item->value);
    map_foreach (item, &ledger->submitters)
        visit(item->value);
}

static void mark_unsaved(struct ledger_entry *entry)
{
    entry->unsaved = true;
}

/* A saved priority is aged when it is loaded, which needs one half-life and one clock. */
void ledger_set_halflife(struct ledger *ledger, double halflife_s)
{
    if (halflife_s != ledger->halflife_s)
        visit_all(ledger, mark_unsaved);
    ledger->halflife_s = halflife_s;
}

void ledger_set_clock(struct ledger *ledger, int64_t now)
{
    ledger->has_clock = true;
    ledger->clock = now;
    ledger->clock_set_at = now;
    visit_all(ledger, mark_unsaved);
}

int64_t ledger_clock(const struct ledger *ledger)
{
    return ledger->clock;
}

int64_t ledger_clock_age(const struct ledger *ledger)
{
    return ledger->clock - ledger->clock_set_at;
}

static double kept_after(const struct ledger *ledger, int64_t seconds)
{
    return seconds > 0 ? exp2(-(double)seconds / ledger->halflife_s) : 1;
}

double ledger_decayed(const struct ledger *ledger, double real_priority, int64_t seconds)
{
    return fmax(REAL_PRIORITY_MIN, real_priority * kept_after(ledger, seconds));
}

static bool is_in_use(const struct ledger_entry *entry)
{
    return entry->held.slots > 0 || entry->rate.weight > 0 || entry->rate.cores > 0;
}

static bool is_charged(const struct ledger_entry *entry)
{
    return is_in_use(entry) || entry->rate.pledged > 0;
}

static void note_use(struct ledger_entry *entry, int64_t now)
{
    if (!is_in_use(entry))
        return;
    if (entry->first_used == 0)
        entry->first_used = now;
    entry->last_used = now;
}

static void charge_all(struct ledger *ledger, const struct map *entries, int64_t now)
{
    double seconds = (double)(now - ledger->clock), kept = kept_after(ledger, now - ledger->clock);

    map_foreach (item, entries) {
        struct ledger_entry *entry = item->value;
        double *priority = &entry->account.real_priority;

        *priority = fmax(REAL_PRIORITY_MIN, kept * *priority + (1 - kept) * entry->rate.weight);
        if (!is_charged(entry))
            continue;
        entry->weight_seconds += seconds * entry->held.weight;
        entry->slot_seconds += seconds * entry->held.slots;
        entry->unsaved = true;
        note_use(entry, now);
        if (ledger->listener.charged != NULL)
            ledger->listener.charged(ledger->listener.context, entry, &entry->rate, ledger->clock,
                                     now);
    }
}

void ledger_advance(struct ledger *ledger, int64_t now)
{
    if (!ledger->has_clock || now < ledger->clock) {
        ledger_set_clock(ledger, now);
    } else if (now > ledger->clock) {
        charge_all(ledger, &ledger->groups, now);
        charge_all(ledger, &ledger->submitters, now);
        ledger->clock = now;
    }
}

struct accounts *ledger_accounts(const struct ledger *ledger)
{
    struct accounts *accounts = accounts_create();

    map_foreach (item, &ledger->submitters) {
        const struct ledger_entry *submitter = item->value;

        *accounts_submitter(accounts, submitter->name) = submitter->account;
    }
    map_foreach (item, &ledger->groups) {
        const struct ledger_entry *group = item->value;

        *accounts_group(accounts, group->name) = group->standing;
    }
    accounts->paused = root_of(ledger)->standing.paused;
    return accounts;
}

static void release(struct ledger_entry *entry)
{
    entry->unsaved |= is_charged(entry);
    entry->held = (struct holding){ 0 };
    entry->rate = (struct usage){ 0 };
    entry->share = 0;
}

void ledger_release_all(struct ledger *ledger)
{
    visit_all(ledger, release);
}

static struct ledger_entry *record_group(struct ledger *ledger, const struct group_figures *figures)
{
    struct ledger_entry *group = ledger_enter(ledger, figures->name, true);

    if (group != root_of(ledger))
        group->group = ledger->tree.items[figures->parent];
    group->figures = *figures;
    group->figures.name = group->name;
    group->standing.debt = figures->debt;
    group->rate.pledged = figures->subtree_quota;
    group->rate.owed = fmin(figures->subtree_quota, figures->subtree_demand);
    return group;
}

static void add_holding(struct holding *sum, const struct holding *more)
{
    sum->weight += more->weight;
    sum->cores += more->cores;
    sum->benchmark += more->benchmark;
    sum->slots += more->slots;
    sum->gpus += more->gpus;
}

static void hold_more(const struct ledger *ledger, struct ledger_entry *submitter,
                      const struct holding *more)
{
    struct usage rate = { .weight = more->weight,
                          .cores = more->cores,
                          .benchmark = more->benchmark,
                          .gpus = more->gpus };

    add_holding(&submitter->held, more);
    add_holding(&submitter->group->held, more);
    for (struct ledger_entry *entry = submitter; entry != NULL; entry = entry->group) {
        usage_add(&entry->rate, &rate, 1);
        entry->rate.delivered = fmin(entry->rate.owed, entry->rate.weight);
        note_use(entry, ledger->clock);
    }
}

static void record_submitter(struct ledger *ledger, const struct submitter_figures *figures)
{
    struct ledger_entry *submitter = ledger_enter(ledger, figures->name, false);

    if (submitter->account.factor == 0)
        submitter->account.factor = figures->factor;
    submitter->group = ledger->tree.items[figures->group];
    submitter->share = figures->share;
    hold_more(ledger, submitter, &figures->used);
}

void ledger_record(struct ledger *ledger, const struct decision *decision)
{
    ledger_release_all(ledger);
    map_foreach (item, &ledger->groups)
        ((struct ledger_entry *)item->value)->figures = (struct group_figures){ 0 };
    ledger->tree.count = 0;
    vec_foreach (figures, &decision->groups) {
        struct ledger_entry *group = record_group(ledger, figures);

        vec_push(&ledger->tree, group);
    }
    vec_foreach (figures, &decision->submitters)
        record_submitter(ledger, figures);
}

/* A decision gives no benchmark for one slot, so take the submitter's mean. */
static void hold_slot(struct ledger *ledger, const char *name, double sign, double weight,
                      double cores, double gpus)
{
    struct ledger_entry *submitter = ledger_enter(ledger, name, false);
    const struct holding *held = &submitter->held;
    double per_core = held->cores > 0 ? held->benchmark / held->cores : 0;

    hold_more(ledger, submitter,
              &(struct holding){ .weight = sign * weight,
                                 .cores = sign * cores,
                                 .benchmark = sign * cores * per_core,
                                 .slots = sign,
                                 .gpus = sign * gpus });
}

void ledger_undo_matches(struct ledger *ledger, const struct decision *decision)
{
    vec_foreach (match, &decision->matches) {
        hold_slot(ledger, match->submitter, -1, match->weight, match->cores, match->gpus);
        for (size_t i = 0; i < match->victim_count; i++) {
            const struct eviction *victim = &match->victims[i];

            hold_slot(ledger, victim->submitter, 1, victim->weight, victim->weight, victim->gpus);
        }
    }
}

struct run_time_table *ledger_run_times(struct ledger *ledger)
{
    return &ledger->run_times;
}

const struct map *ledger_submitters(const struct ledger *ledger)
{
    return &ledger->submitters;
}

const struct map *ledger_groups(const struct ledger *ledger)
{
    return &ledger->groups;
}

const struct ledger_entry *ledger_find(const struct ledger *ledger, const char *name)
{
    const struct ledger_entry *submitter = map_get(&ledger->submitters, name);

    return submitter != NULL ? submitter : map_get(&ledger->groups, name);
}

struct ledger_entry *ledger_enter(struct ledger *ledger, const char *name, bool is_group)
{
    struct map_entry *item = map_entry(is_group ? &ledger->groups : &ledger->submitters, name);
    struct ledger_entry *entry = item->value;

    if (entry == NULL) {
        entry = xcalloc(1, sizeof(*entry));
        entry->name = item->key;
        entry->is_group = is_group;
        entry->group = root_of(ledger); /* still NULL for the root itself */
        entry->account = accounts_read_submitter(NULL, name);
        item->value = entry;
    }
    entry->unsaved = true;
    return entry;
}

bool ledger_name_is_valid(const char *name)
{
    size_t len = 0;

    while ((unsigned char)name[len] > ' ' && name[len] != '\x7f')
        len++;
    return name[len] == '\0' && len > 0 && len <= LEDGER_NAME_MAX;
}

void ledger_forget(struct ledger *ledger, const char *submitter)
{
    if (ledger->listener.forgotten != NULL)
        ledger->listener.forgotten(ledger->listener.context, submitter);
    free(map_remove(&ledger->submitters, submitter));
}

void ledger_listen(struct ledger *ledger, struct ledger_listener listener)
{
    ledger->listener = listener;
}

void ledger_correct(struct ledger *ledger, const struct correction *correction)
{
    const struct ledger_entry *entry = map_get(&ledger->submitters, correction->submitter);
    int64_t ended = correction->ended < ledger->clock ? correction->ended : ledger->clock;
    struct usage rate = { .cores = correction->extra_cores,
                          .benchmark = correction->extra_cores * correction->benchmark_per_core };

    if (ledger->listener.charged == NULL || correction->started <= 0 ||
        correction->started >= ended || !isfinite(rate.cores) || !isfinite(rate.benchmark))
        return;
    for (; entry != NULL; entry = entry->group)
        ledger->listener.charged(ledger->listener.context, entry, &rate, correction->started,
                                 ended);
}
