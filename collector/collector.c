#include "collector/collector.h"

#include "collector/entries.h"
#include "pool/private.h"

bool type_is_slot(const char *type)
{
    return strcasecmp(type, "Machine") == 0;
}

const char *type_qualifier(const char *type)
{
    if (strcasecmp(type, "Submitter") == 0 || strcasecmp(type, "Grid") == 0)
        return "ScheddName";
    return strcasecmp(type, "Accounting") == 0 ? "NegotiatorName" : NULL;
}

static const char *name_of(const struct ad *ad)
{
    static const char *const naming[] = { "Name", "HashName", "Machine" };

    for (size_t i = 0; i < ARRAY_SIZE(naming); i++) {
        const char *name = ad_string(ad, naming[i]);

        if (name != NULL && name[0] != '\0')
            return name;
    }
    return NULL;
}

/* The lengths keep one ad's parts from spelling another's key. `ad` may be NULL. */
static char *key_of(const char *type, const char *name, const struct ad *ad)
{
    const char *qualifier = type_qualifier(type) ? ad_string(ad, type_qualifier(type)) : NULL;

    return xasprintf("%zu %zu %s%s%s", strlen(type), strlen(name), type, name,
                     qualifier != NULL ? qualifier : "");
}

static struct entry *entry_named(const struct collector *collector, const char *type,
                                 const char *name, const struct ad *ad)
{
    char *key = key_of(type, name, ad);
    struct entry *entry = map_get(&collector->by_key, key);

    free(key);
    return entry;
}

struct collector *collector_create(struct ad_store *store,
                                   const struct collector_settings *settings)
{
    struct collector *collector = xcalloc(1, sizeof(*collector));

    collector->store = store;
    collector->by_key.ignore_case = true;
    collector->slots = slot_table_create();
    collector->evaluator = evaluator_create();
    collector_configure(collector, settings);
    return collector;
}

void collector_configure(struct collector *collector, const struct collector_settings *settings)
{
    expr_keep(settings->requirements);
    expr_release(collector->settings.requirements);
    collector->settings = *settings;
}

void collector_listen(struct collector *collector, collector_listener *listener, void *context)
{
    collector->listener = listener;
    collector->listener_context = context;
}

static void announce(const struct collector *collector, struct ad_change change)
{
    if (collector->listener != NULL)
        collector->listener(collector->listener_context, &change);
}

static struct entry *entry_create(struct collector *collector, const char *key, const char *type,
                                  const struct ad *ad)
{
    struct entry *entry = xcalloc(1, sizeof(*entry));
    struct map_entry *mapped = map_entry(&collector->by_key, key);
    entry_rows *rows = type_is_slot(type) ? &collector->slot_rows : &collector->other_rows;

    mapped->value = entry;
    entry->key = mapped->key;
    entry->stored.slot = NO_SLOT;
    entry->row = (uint32_t)rows->count;
    if (type_is_slot(type)) {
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
    map_remove(&collector->by_key, entry->key);
    if (entry->stored.slot != NO_SLOT) {
        slot_table_remove(collector->slots, entry->stored.slot);
        collector->slot_rows.items[entry->row] = NULL;
        collector->counts.slots--;
    } else {
        collector->other_rows.items[entry->row] = NULL;
        vec_push(&collector->unused_other_rows, entry->row);
    }
    collector->counts.ads--;
    announce(collector, (struct ad_change){ entry->stored.ad, NULL, entry->stored.slot, NULL });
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
    vec_free(&collector->slot_rows);
    vec_free(&collector->other_rows);
    vec_free(&collector->unused_other_rows);
    slot_table_destroy(collector->slots);
    expiry_free(&collector->expiry);
    evaluator_destroy(collector->evaluator);
    ad_release(collector->latest);
    expr_release(collector->settings.requirements);
    free(collector);
}

struct ad_builder *collector_begin(struct collector *collector)
{
    return ad_begin_like(collector->store, collector->latest);
}

static bool may_change(const struct entry *entry, const struct ad_sender *sender)
{
    return sender->may_replace_any || strcmp(entry->stored.owner, sender->identity) == 0;
}

static int refuse_others(const struct entry *entry, struct allot_err *err)
{
    return err_set(err, "the %s ad \"%s\" belongs to %s", entry->type, name_of(entry->stored.ad),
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
        return err_set(err, "\"%s\" does not meet COLLECTOR_REQUIREMENTS", name_of(ad));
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

static void store_in(struct collector *collector, struct entry *entry, const struct ad *ad,
                     const struct ad *secrets, const struct ad_sender *sender)
{
    struct stored_ad old = entry->stored;
    int64_t lifetime_s = ad_int(ad, "ClassAdLifetime", 0);

    entry->stored = (struct stored_ad){ ad_keep(ad), ad_keep(secrets),
                                        ad_string(ad, "AuthenticatedIdentity"), old.slot };
    entry->type = ad_string(ad, "MyType");
    if (old.slot != NO_SLOT)
        slot_table_replace(collector->slots, old.slot, ad);
    expiry_renew(&collector->expiry, &entry->expiring,
                 lifetime_s > 0 ? lifetime_s : collector->settings.lifetime_s, sender->steady_now);
    announce(collector, (struct ad_change){ old.ad, ad, old.slot, secrets });
    ad_release(old.ad);
    ad_release(old.secrets);
}

static int check_key(const struct ad *ad, struct allot_err *err)
{
    if (name_of(ad) == NULL)
        return err_set(err, "the ad has no Name");
    if (ad_string(ad, "MyType") == NULL)
        return err_set(err, "the ad \"%s\" has no MyType", name_of(ad));
    return 0;
}

static int file_ad(struct collector *collector, const struct ad *ad, const struct ad *secrets,
                   const struct ad_sender *sender, struct allot_err *err)
{
    const char *type = ad_string(ad, "MyType");
    char *key = key_of(type, name_of(ad), ad);
    struct entry *entry = map_get(&collector->by_key, key);
    int rc = check_update(collector, entry, ad, sender, err);

    if (rc == 0)
        store_in(collector, entry != NULL ? entry : entry_create(collector, key, type, ad), ad,
                 secrets, sender);
    free(key);
    return rc;
}

int collector_update(struct collector *collector, struct ad_builder *update,
                     const struct ad *secrets, const struct ad_sender *sender,
                     struct allot_err *err)
{
    const struct ad *ad;
    int rc;

    ad_set_string(update, "AuthenticatedIdentity", sender->identity);
    ad_set_string(update, "AuthenticationMethod", sender->method);
    ad_set_int(update, "LastHeardFrom", sender->now);
    secrets = join_secrets(ad_extract(update, attr_is_private), secrets);
    ad = ad_finish(update);
    rc = check_key(ad, err) < 0 ? -1 : file_ad(collector, ad, secrets, sender, err);
    ++*(rc == 0 ? &collector->counts.updates : &collector->counts.refusals);
    ad_release(secrets);
    ad_release(collector->latest);
    collector->latest = ad;
    return rc;
}

int collector_merge(struct collector *collector, const struct ad *changes,
                    const struct ad_sender *sender, struct allot_err *err)
{
    const struct entry *entry;
    struct ad_builder *merged;

    if (check_key(changes, err) < 0)
        return -1;
    entry = entry_named(collector, ad_string(changes, "MyType"), name_of(changes), changes);
    if (entry == NULL)
        return err_set(err, "there is no %s ad \"%s\" to change; send it whole",
                       ad_string(changes, "MyType"), name_of(changes));
    merged = ad_begin_copy(entry->stored.ad);
    ad_set_all(merged, changes);
    return collector_update(collector, merged, entry->stored.secrets, sender, err);
}

static int invalidate_matching(struct collector *collector, const char *type,
                               const struct ad *which, const struct ad_sender *sender)
{
    int count = 0;

    evaluator_set_time(collector->evaluator, sender->now);
    vec_foreach (row, type_is_slot(type) ? &collector->slot_rows : &collector->other_rows) {
        if (*row != NULL && strcasecmp((*row)->type, type) == 0 && may_change(*row, sender) &&
            value_is_true(
                eval_attr(collector->evaluator, "Requirements", which, (*row)->stored.ad))) {
            entry_remove(collector, *row);
            count++;
        }
    }
    return count;
}

int collector_invalidate(struct collector *collector, const char *type, const struct ad *which,
                         const struct ad_sender *sender, struct allot_err *err)
{
    struct entry *entry;

    if (name_of(which) == NULL)
        return ad_has(which, "Requirements")
                   ? invalidate_matching(collector, type, which, sender)
                   : err_set(err, "an invalidation needs a Name or Requirements");
    entry = entry_named(collector, type, name_of(which), which);
    if (entry == NULL)
        return 0;
    if (!may_change(entry, sender))
        return refuse_others(entry, err);
    entry_remove(collector, entry);
    return 1;
}

static void expire_entry(void *collector, struct expiring *item)
{
    entry_remove(collector, (struct entry *)item);
}

size_t collector_expire(struct collector *collector, double steady_now)
{
    size_t count = expiry_run(&collector->expiry, steady_now, expire_entry, collector);

    collector->counts.expired += count;
    return count;
}

const struct stored_ad *collector_find(const struct collector *collector, const char *type,
                                       const char *name)
{
    const struct entry *entry = entry_named(collector, type, name, NULL);

    return entry != NULL ? &entry->stored : NULL;
}

const struct stored_ad *collector_slot(const struct collector *collector, slot_id slot)
{
    if (slot >= collector->slot_rows.count || collector->slot_rows.items[slot] == NULL)
        return NULL;
    return &collector->slot_rows.items[slot]->stored;
}

struct slot_table *collector_slots(struct collector *collector)
{
    return collector->slots;
}

struct collector_counts collector_counts(const struct collector *collector)
{
    return collector->counts;
}
