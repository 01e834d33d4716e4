#include "collector/collector.h"

#include <bsd/sys/queue.h>

#include "classad/ad_prefetch.h"
#include "collector/ad_types.h"
#include "collector/expiry.h"
#include "collector/machine_index.h"
#include "pool/attr_names.h"
#include "pool/private.h"

/* What the Requirements of one invalidation may cost. */
enum {
    INVALIDATION_STEPS = 1000000,
    INVALIDATION_STEPS_PER_AD = 500,
};

struct entry {
    struct expiring expiring; /* first, so that the one leads to the other */
    struct stored_ad stored;
    const char *key;  /* borrowed from the map */
    const char *type; /* borrowed from the ad, or static */
    uint32_t row;
    struct namesakes *namesakes;
    LIST_ENTRY(entry) namesake;
};

/* The entries of one type whose names differ at most in case, the last updated first. */
struct namesakes {
    LIST_HEAD(, entry) entries;
    const char *key; /* borrowed from the map */
};

/* An entry never moves, and leaves NULL behind, so a cursor can keep its place by number. */
typedef VEC(struct entry *) entry_rows;

struct collector {
    struct ad_store *store;
    struct collector_settings settings;
    struct map by_key;
    struct map by_name;   /* to struct namesakes */
    entry_rows slot_rows; /* by slot id */
    entry_rows other_rows;
    VEC(uint32_t) unused_other_rows;
    struct slot_table *slots;
    struct machine_index by_machine;
    struct expiry expiry;
    struct evaluator *evaluator;
    const struct ad *latest; /* the next update probably looks like it */
    collector_listener *listener;
    void *listener_context;
    struct collector_counts counts;
};

static char *namesakes_key(const char *type, const char *name)
{
    struct buf key = { 0 };

    key_add_part(&key, type);
    buf_puts(&key, name);
    return buf_take(&key);
}

/* The first of the namesakes, or NULL. */
static struct entry *entries_named(const struct collector *collector, const char *type,
                                   const char *name)
{
    char *key = namesakes_key(type, name);
    const struct namesakes *namesakes = map_get(&collector->by_name, key);

    free(key);
    return namesakes != NULL ? LIST_FIRST(&namesakes->entries) : NULL;
}

/* The entry with this key, which is that of `which`. If `is_loose`, else the newest like it. */
static struct entry *entry_keyed(const struct collector *collector, const char *key,
                                 const char *type, const struct ad *which, bool is_loose)
{
    struct entry *entry = map_get(&collector->by_key, key);

    if (entry != NULL || !is_loose)
        return entry;
    entry = entries_named(collector, type, name_of_ad(which));
    while (entry != NULL && !key_resembles(type, which, entry->stored.ad))
        entry = LIST_NEXT(entry, namesake);
    return entry;
}

/* The entry that a merge or an invalidation is about. */
static struct entry *entry_meant(const struct collector *collector, const char *type,
                                 const struct ad *which, const struct ad_sender *sender)
{
    char *key = key_of_ad(type, which);
    struct entry *entry =
        entry_keyed(collector, key, type, which,
                    sender->origin == ORIGIN_ALLOT || sender->origin == ORIGIN_FILE);

    free(key);
    return entry;
}

static void unindex_entry(struct collector *collector, struct entry *entry)
{
    map_remove(&collector->by_key, entry->key);
    LIST_REMOVE(entry, namesake);
    if (LIST_EMPTY(&entry->namesakes->entries))
        free(map_remove(&collector->by_name, entry->namesakes->key));
}

/* Files the entry under `key` and the name of `ad`, in place of what it had. */
static void index_entry(struct collector *collector, struct entry *entry, const char *key,
                        const char *type, const struct ad *ad)
{
    struct map_entry *keyed, *named;
    char *name_key;

    if (entry->key != NULL && strcmp(entry->key, key) == 0 &&
        strcmp(name_of_ad(entry->stored.ad), name_of_ad(ad)) == 0) {
        LIST_REMOVE(entry, namesake);
        LIST_INSERT_HEAD(&entry->namesakes->entries, entry, namesake);
        return;
    }
    if (entry->key != NULL)
        unindex_entry(collector, entry);
    keyed = map_entry(&collector->by_key, key);
    keyed->value = entry;
    entry->key = keyed->key;
    name_key = namesakes_key(type, name_of_ad(ad));
    named = map_entry(&collector->by_name, name_key);
    free(name_key);
    if (named->value == NULL)
        named->value = xmemdup(&(struct namesakes){ .key = named->key }, sizeof(struct namesakes));
    entry->namesakes = named->value;
    LIST_INSERT_HEAD(&entry->namesakes->entries, entry, namesake);
}

struct collector *collector_create(struct ad_store *store,
                                   const struct collector_settings *settings)
{
    struct collector *collector = xcalloc(1, sizeof(*collector));

    collector->store = store;
    collector->by_name.ignore_case = true;
    collector->slots = slot_table_create();
    collector->evaluator = evaluator_create();
    collector_configure(collector, settings);
    return collector;
}

void collector_configure(struct collector *collector, const struct collector_settings *settings)
{
    expr_keep(settings->requirements);
    expr_keep(settings->absent_requirements);
    expr_release(collector->settings.requirements);
    expr_release(collector->settings.absent_requirements);
    collector->settings = *settings;
}

void collector_listen(struct collector *collector, collector_listener *listener, void *context)
{
    collector->listener = listener;
    collector->listener_context = context;
}

static void announce(struct collector *collector, struct ad_change change)
{
    if (change.slot != NO_SLOT)
        machine_index_update(&collector->by_machine, change.slot, change.before, change.after);
    if (collector->listener != NULL)
        collector->listener(collector->listener_context, &change);
}

static bool is_absent(const struct collector *collector, const char *type, const struct ad *ad)
{
    return collector->settings.absent_requirements != NULL && type_is_slot(type) &&
           ad_bool(ad, ATTR_ABSENT, false);
}

static struct entry *entry_create(struct collector *collector, const char *type,
                                  const struct ad *ad)
{
    struct entry *entry = xcalloc(1, sizeof(*entry));
    bool is_slot = type_is_slot(type) && !is_absent(collector, type, ad);
    entry_rows *rows = is_slot ? &collector->slot_rows : &collector->other_rows;

    entry->stored.is_absent = type_is_slot(type) && !is_slot;
    entry->stored.slot = NO_SLOT;
    entry->row = (uint32_t)rows->count;
    if (is_slot) {
        entry->row = entry->stored.slot = slot_table_add(collector->slots, ad);
        collector->counts.slots++;
    } else if (collector->unused_other_rows.count > 0) {
        entry->row = vec_pop(&collector->unused_other_rows);
    }
    while (entry->row >= rows->count)
        vec_push(rows, NULL);
    rows->items[entry->row] = entry;
    collector->counts.ads++;
    return entry;
}

static void entry_remove(struct collector *collector, struct entry *entry)
{
    expiry_cancel(&collector->expiry, &entry->expiring);
    unindex_entry(collector, entry);
    if (entry->stored.slot != NO_SLOT) {
        slot_table_remove(collector->slots, entry->stored.slot);
        collector->slot_rows.items[entry->row] = NULL;
        collector->counts.slots--;
    } else {
        collector->other_rows.items[entry->row] = NULL;
        vec_push(&collector->unused_other_rows, entry->row);
    }
    collector->counts.ads--;
    announce(collector, (struct ad_change){ entry->stored.ad, NULL, entry->stored.slot, NULL,
                                            entry->stored.origin });
    ad_release(entry->stored.ad);
    ad_release(entry->stored.secrets);
    free(entry);
}

void collector_destroy(struct collector *collector)
{
    if (collector == NULL)
        return;
    collector->listener = NULL;
    map_foreach (mapped, &collector->by_key)
        entry_remove(collector, mapped->value);
    map_free(&collector->by_key, NULL);
    map_free(&collector->by_name, NULL);
    vec_free(&collector->slot_rows);
    vec_free(&collector->other_rows);
    vec_free(&collector->unused_other_rows);
    machine_index_free(&collector->by_machine);
    slot_table_destroy(collector->slots);
    expiry_free(&collector->expiry);
    evaluator_destroy(collector->evaluator);
    ad_release(collector->latest);
    expr_release(collector->settings.requirements);
    expr_release(collector->settings.absent_requirements);
    free(collector);
}

struct ad_builder *collector_begin(struct collector *collector)
{
    return ad_begin_like(collector->store, collector->latest);
}

struct ad_builder *collector_begin_named(struct collector *collector, const char *type,
                                         struct span name)
{
    char *text = span_dup(name);
    const struct entry *entry = entries_named(collector, type, text);

    free(text);
    return ad_begin_like(collector->store, entry != NULL ? entry->stored.ad : collector->latest);
}

static bool is_allots(const struct entry *entry)
{
    return ad_is_allots(entry->stored.ad, entry->stored.origin);
}

static bool may_change(const struct entry *entry, const struct ad_sender *sender)
{
    if (sender->origin == ORIGIN_HTCONDOR && is_allots(entry))
        return false;
    return sender->may_replace_any || strcmp(entry->stored.owner, sender->identity) == 0;
}

static int refuse_others(const struct entry *entry, struct allot_err *err)
{
    return err_set(err, "the %s ad \"%s\" belongs to %s", entry->type, name_of_ad(entry->stored.ad),
                   entry->stored.owner);
}

/* `entry` is what the ad would replace, or NULL. */
static int check_update(struct collector *collector, const struct entry *entry, const struct ad *ad,
                        const struct ad_sender *sender, struct allot_err *err)
{
    const struct expr *requirements = collector->settings.requirements;

    if (entry != NULL && !may_change(entry, sender))
        return refuse_others(entry, err);
    if (entry == NULL && collector->counts.ads >= collector->settings.ads_max)
        return err_set(err, "the collector holds its limit of %zu ads",
                       collector->settings.ads_max);
    if (sender->allows != NULL && sender->allows(sender->context, ad, err) < 0)
        return -1;
    evaluator_set_time(collector->evaluator, sender->now);
    if (requirements != NULL &&
        !value_is_true(eval_expr(collector->evaluator, requirements, NULL, ad)))
        return err_set(err, "\"%s\" does not meet COLLECTOR_REQUIREMENTS", name_of_ad(ad));
    return 0;
}

/* Takes over `extracted`. */
static const struct ad *join_secrets(const struct ad *extracted, const struct ad *given)
{
    struct ad_builder *joined;

    if (given == NULL || extracted == NULL)
        return given != NULL ? ad_keep(given) : extracted;
    joined = ad_begin_copy(given);
    ad_set_all(joined, extracted);
    ad_release(extracted);
    return ad_finish(joined);
}

static void replace_ad(struct collector *collector, struct entry *entry, const char *type,
                       const struct ad *ad, const struct ad *secrets, enum ad_origin origin)
{
    struct stored_ad old = entry->stored;

    entry->stored = (struct stored_ad){
        ad_keep(ad), ad_keep(secrets), ad_string(ad, ATTR_AUTHENTICATED_IDENTITY),
        origin,      old.slot,         old.is_absent
    };
    entry->type = type;
    if (old.slot != NO_SLOT)
        slot_table_update(collector->slots, old.slot, ad, origin);
    announce(collector, (struct ad_change){ old.ad, ad, old.slot, secrets, origin });
    ad_release(old.ad);
    ad_release(old.secrets);
}

static void renew(struct collector *collector, struct entry *entry, const struct ad *ad,
                  double steady_now)
{
    int64_t lifetime_s = ad_int(ad, ATTR_CLASS_AD_LIFETIME, 0);

    expiry_renew(&collector->expiry, &entry->expiring,
                 lifetime_s > 0 ? lifetime_s : collector->settings.lifetime_s, steady_now);
}

static int check_key(const struct ad *ad, struct allot_err *err)
{
    if (name_of_ad(ad) == NULL)
        return err_set(err, "the ad has no Name");
    if (ad_string(ad, ATTR_MY_TYPE) == NULL)
        return err_set(err, "the ad \"%s\" has no MyType", name_of_ad(ad));
    return 0;
}

/* The entry that `ad` would replace. The name of a node, and so of its slots, has no case. */
static struct entry *entry_replaced(const struct collector *collector, const char *key,
                                    const char *type, const struct ad *ad, enum ad_origin origin)
{
    bool is_loose = type_is_slot(type) && ad_has(ad, ATTR_NAME);
    struct entry *entry = entry_keyed(collector, key, type, ad, is_loose);

    if (entry != NULL && origin == ORIGIN_HTCONDOR && !is_allots(entry) &&
        strcmp(entry->key, key) != 0)
        return NULL;
    return entry;
}

static int file_ad(struct collector *collector, const struct ad *ad, const struct ad *secrets,
                   enum ad_origin origin, const struct ad_sender *sender, struct allot_err *err)
{
    const char *type = sender->type != NULL ? sender->type : ad_string(ad, ATTR_MY_TYPE);
    char *key = key_of_ad(type, ad);
    struct entry *entry = entry_replaced(collector, key, type, ad, origin);
    int rc = check_update(collector, entry, ad, sender, err);

    if (rc == 0 && entry != NULL && entry->stored.is_absent != is_absent(collector, type, ad)) {
        entry_remove(collector, entry);
        entry = NULL;
    }
    if (rc == 0) {
        if (entry == NULL)
            entry = entry_create(collector, type, ad);
        index_entry(collector, entry, key, type, ad);
        renew(collector, entry, ad, sender->steady_now);
        replace_ad(collector, entry, type, ad, secrets, origin);
    }
    free(key);
    return rc;
}

static int finish_update(struct collector *collector, struct ad_builder *update,
                         const struct ad *secrets, enum ad_origin origin,
                         const struct ad_sender *sender, struct allot_err *err)
{
    const struct ad *ad;
    int rc;

    ad_set_string(update, ATTR_AUTHENTICATED_IDENTITY, sender->identity);
    ad_set_string(update, ATTR_AUTHENTICATION_METHOD, sender->method);
    ad_set_int(update, ATTR_LAST_HEARD_FROM, sender->now);
    secrets = join_secrets(ad_extract(update, attr_is_private), secrets);
    ad = ad_finish(update);
    rc = check_key(ad, err) < 0 ? -1 : file_ad(collector, ad, secrets, origin, sender, err);
    ++*(rc == 0 ? &collector->counts.updates : &collector->counts.refusals);
    ad_release(secrets);
    ad_release(collector->latest);
    collector->latest = ad;
    return rc;
}

int collector_update(struct collector *collector, struct ad_builder *update,
                     const struct ad *secrets, const struct ad_sender *sender,
                     struct allot_err *err)
{
    return finish_update(collector, update, secrets, sender->origin, sender, err);
}

int collector_merge(struct collector *collector, const struct ad *changes,
                    const struct ad_sender *sender, struct allot_err *err)
{
    const struct entry *entry;
    struct ad_builder *merged;

    if (check_key(changes, err) < 0)
        return -1;
    entry = entry_meant(collector, ad_string(changes, ATTR_MY_TYPE), changes, sender);
    if (entry == NULL || (entry->stored.is_absent && sender->origin == ORIGIN_ALLOT))
        return err_set(err, "there is no %s ad \"%s\" to change; send it whole",
                       ad_string(changes, ATTR_MY_TYPE), name_of_ad(changes));
    merged = ad_begin_copy(entry->stored.ad);
    ad_set_all(merged, changes);
    key_copy(entry->type, entry->stored.ad, merged);
    return finish_update(collector, merged, entry->stored.secrets, entry->stored.origin, sender,
                         err);
}

void collector_mark(struct collector *collector, slot_id slot, const struct ad *marks)
{
    struct entry *entry = collector->slot_rows.items[slot];
    struct ad_builder *builder = ad_begin_copy(entry->stored.ad);
    const struct ad *ad;

    ad_set_all(builder, marks);
    ad = ad_finish(builder);
    replace_ad(collector, entry, ADTYPE_SLOT, ad, entry->stored.secrets, entry->stored.origin);
    ad_release(ad);
}

const struct ad *collector_latest(const struct collector *collector)
{
    return collector->latest;
}

/* NULL unless the entry is a slot that ABSENT_REQUIREMENTS wants kept. */
static const struct ad *absent_ad_of(struct collector *collector, const struct entry *entry,
                                     int64_t now)
{
    const struct expr *requirements = collector->settings.absent_requirements;
    struct ad_builder *builder;

    evaluator_set_time(collector->evaluator, now);
    if (entry->stored.slot == NO_SLOT || requirements == NULL ||
        !value_is_true(eval_expr(collector->evaluator, requirements, entry->stored.ad, NULL)))
        return NULL;
    builder = ad_begin_copy(entry->stored.ad);
    ad_set_bool(builder, ATTR_ABSENT, true);
    ad_set_int(builder, ATTR_LAST_HEARD_FROM, now);
    ad_set_int(builder, ATTR_MY_CURRENT_TIME, now);
    ad_set_int(builder, ATTR_CLASS_AD_LIFETIME, collector->settings.absent_lifetime_s);
    return ad_finish(builder);
}

/* Of `when` it reads only the clocks. */
static void entry_expire(struct collector *collector, struct entry *entry,
                         const struct ad_sender *when)
{
    const struct ad *absent = absent_ad_of(collector, entry, when->now);
    enum ad_origin origin = entry->stored.origin;
    char *key = absent != NULL ? xstrdup(entry->key) : NULL;

    entry_remove(collector, entry);
    if (absent == NULL)
        return;
    entry = entry_create(collector, ADTYPE_SLOT, absent);
    index_entry(collector, entry, key, ADTYPE_SLOT, absent);
    renew(collector, entry, absent, when->steady_now);
    replace_ad(collector, entry, ADTYPE_SLOT, absent, NULL, origin);
    ad_release(absent);
    free(key);
}

static void entry_invalidate(struct collector *collector, struct entry *entry,
                             const struct ad_sender *sender)
{
    if (collector->settings.expires_invalidated && sender->origin != ORIGIN_SELF)
        entry_expire(collector, entry, sender);
    else
        entry_remove(collector, entry);
}

static bool is_invalidated(struct collector *collector, const struct entry *entry,
                           const struct ad_view *which)
{
    which->account->steps_left += INVALIDATION_STEPS_PER_AD;
    return value_is_true(eval_key(collector->evaluator, ad_key(ATTR_REQUIREMENTS), which,
                                  &(struct ad_view){ .ad = entry->stored.ad }));
}

static int invalidate_matching(struct collector *collector, const char *type,
                               const struct ad *which, const struct ad_sender *sender,
                               struct allot_err *err)
{
    /* Slots last, so that one which becomes absent is not met again. */
    const entry_rows *const tables[] = { &collector->other_rows, &collector->slot_rows };
    struct eval_account account = { .steps_left = INVALIDATION_STEPS };
    const struct ad_view view = { which, .account = &account };
    int count = 0;

    evaluator_set_time(collector->evaluator, sender->now);
    for (size_t i = 0; i < (type_is_slot(type) ? 2U : 1U); i++) {
        vec_foreach (row, tables[i]) {
            if (*row == NULL || strcasecmp((*row)->type, type) != 0 || !may_change(*row, sender))
                continue;
            if (account.steps_left < 0)
                return err_set(err,
                               "the Requirements of an invalidation cost more than %d steps an ad, "
                               "so it was stopped after removing %d",
                               INVALIDATION_STEPS_PER_AD, count);
            if (is_invalidated(collector, *row, &view)) {
                entry_invalidate(collector, *row, sender);
                count++;
            }
        }
    }
    return count;
}

int collector_invalidate(struct collector *collector, const char *type, const struct ad *which,
                         const struct ad_sender *sender, struct allot_err *err)
{
    struct entry *entry;

    if (name_of_ad(which) == NULL)
        return ad_has(which, ATTR_REQUIREMENTS)
                   ? invalidate_matching(collector, type, which, sender, err)
                   : err_set(err, "an invalidation needs a Name or Requirements");
    entry = entry_meant(collector, type, which, sender);
    if (entry == NULL)
        return 0;
    if (!may_change(entry, sender))
        return refuse_others(entry, err);
    entry_invalidate(collector, entry, sender);
    return 1;
}

struct expiry_sweep {
    struct collector *collector;
    struct ad_sender when;
};

static void on_expired(void *context, struct expiring *item)
{
    struct expiry_sweep *sweep = context;

    entry_expire(sweep->collector, (struct entry *)item, &sweep->when);
}

size_t collector_expire(struct collector *collector, double steady_now, int64_t now)
{
    struct expiry_sweep sweep = { collector, { .now = now, .steady_now = steady_now } };
    size_t count = expiry_run(&collector->expiry, steady_now, on_expired, &sweep);

    collector->counts.expired += count;
    return count;
}

const struct stored_ad *collector_find(const struct collector *collector, const char *type,
                                       const char *name)
{
    const struct stored_ad *in_other_case = NULL;

    for (const struct entry *entry = entries_named(collector, type, name); entry != NULL;
         entry = LIST_NEXT(entry, namesake)) {
        if (entry->stored.is_absent)
            continue;
        if (strcmp(name_of_ad(entry->stored.ad), name) == 0)
            return &entry->stored;
        if (in_other_case == NULL)
            in_other_case = &entry->stored;
    }
    return in_other_case;
}

const struct stored_ad *collector_slot(const struct collector *collector, slot_id slot)
{
    if (slot >= collector->slot_rows.count || collector->slot_rows.items[slot] == NULL)
        return NULL;
    return &collector->slot_rows.items[slot]->stored;
}

const slot_id *collector_slots_of(const struct collector *collector, const char *machine,
                                  size_t *count)
{
    return machine_index_find(&collector->by_machine, machine, count);
}

struct slot_table *collector_slots(struct collector *collector)
{
    return collector->slots;
}

struct entry_place {
    const entry_rows *rows;
    size_t row;
};

struct collector_cursor {
    const struct collector *collector;
    char *type;
    struct entry_place next; /* the slots come first */
    bool is_by_name;
    VEC(struct entry_place) named; /* then only these are yet to be seen */
};

struct collector_cursor *collector_cursor_create(const struct collector *collector,
                                                 const char *type, const char *name)
{
    struct collector_cursor cursor = {
        .collector = collector,
        .type = type != NULL ? xstrdup(type) : NULL,
        .next.rows =
            type == NULL || type_is_slot(type) ? &collector->slot_rows : &collector->other_rows,
        .is_by_name = type != NULL && name != NULL,
    };

    for (const struct entry *entry = cursor.is_by_name ? entries_named(collector, type, name)
                                                       : NULL;
         entry != NULL; entry = LIST_NEXT(entry, namesake))
        vec_push(&cursor.named,
                 (struct entry_place){ entry->stored.slot != NO_SLOT ? &collector->slot_rows
                                                                     : &collector->other_rows,
                                       entry->row });
    return xmemdup(&cursor, sizeof(cursor));
}

void collector_cursor_destroy(struct collector_cursor *cursor)
{
    vec_free(&cursor->named);
    free(cursor->type);
    free(cursor);
}

bool collector_cursor_step(struct collector_cursor *cursor, const struct stored_ad **found)
{
    struct entry_place *next = &cursor->next;
    const struct entry *entry;

    if (cursor->is_by_name && cursor->named.count == 0)
        return false;
    if (cursor->is_by_name)
        *next = vec_pop(&cursor->named);
    if (next->rows == &cursor->collector->slot_rows && next->row == next->rows->count)
        *next = (struct entry_place){ &cursor->collector->other_rows, 0 };
    if (next->row >= next->rows->count)
        return false;
    if (next->row + ADS_AHEAD < next->rows->count) {
        const struct entry *soon = next->rows->items[next->row + ADS_AHEAD / 2];

        prefetch_bytes(next->rows->items[next->row + ADS_AHEAD], sizeof(*soon));
        prefetch(soon != NULL ? soon->stored.ad : NULL);
    }
    entry = next->rows->items[next->row++];
    *found = entry != NULL && (cursor->type == NULL || strcasecmp(entry->type, cursor->type) == 0)
                 ? &entry->stored
                 : NULL;
    return true;
}

const struct ad *collector_cursor_ahead(const struct collector_cursor *cursor, size_t steps)
{
    const entry_rows *rows = cursor->next.rows;
    size_t row = cursor->next.row + steps;

    return row < rows->count && rows->items[row] != NULL ? rows->items[row]->stored.ad : NULL;
}

struct collector_counts collector_counts(const struct collector *collector)
{
    return collector->counts;
}
