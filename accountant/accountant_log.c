#include "accountant/accountant_log.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "classad/ad_log.h"
#include "pool/attr_names.h"

#define CUSTOMER "Customer."
#define ACCOUNTANT "Accountant."

enum field {
    PRIORITY,
    FACTOR,
    FLOOR,
    CEILING,
    SLOT_SECONDS,
    WEIGHT_SECONDS,
    FIRST_USED,
    LAST_USED,
    LAST_UPDATE, /* of the Accountant record alone */
    FIELD_COUNT,
};

#define FIELD_MAX 1e18

static const char *const field_names[FIELD_COUNT] = {
    ATTR_PRIORITY,         ATTR_PRIORITY_FACTOR,   ATTR_FLOOR,
    ATTR_CEILING,          ATTR_ACCUMULATED_USAGE, ATTR_WEIGHTED_ACCUMULATED_USAGE,
    ATTR_BEGIN_USAGE_TIME, ATTR_LAST_USAGE_TIME,   ATTR_LAST_UPDATE_TIME,
};

/* NAN is absent. */
struct record {
    double of[FIELD_COUNT];
};

struct replay {
    struct map customers; /* names to records */
    struct record accountant;
};

static void clear(struct record *record)
{
    for (size_t i = 0; i < FIELD_COUNT; i++)
        record->of[i] = NAN;
}

static int change_record(struct record *record, const struct ad_log_change *change,
                         struct allot_err *err)
{
    size_t field = 0;

    while (field < FIELD_COUNT && strcasecmp(change->attribute, field_names[field]) != 0)
        field++;
    if (field == FIELD_COUNT)
        return 0;
    record->of[field] = NAN;
    if (change->operation == AD_LOG_DELETE_ATTRIBUTE ||
        (text_to_real(change->value, &record->of[field]) && fabs(record->of[field]) <= FIELD_MAX))
        return 0;
    return err_set(err, "%s is not a number up to %g", field_names[field], FIELD_MAX);
}

static int replay_customer(struct replay *replay, const char *name,
                           const struct ad_log_change *change, struct allot_err *err)
{
    struct map_entry *item;

    if (!ledger_name_is_valid(name))
        return err_set(err, "a name has 1 to %d bytes, and no control character", LEDGER_NAME_MAX);
    if (change->operation == AD_LOG_DESTROY_AD) {
        free(map_remove(&replay->customers, name));
        return 0;
    }
    item = map_entry(&replay->customers, name);
    if (item->value == NULL) {
        item->value = xmalloc(sizeof(struct record));
        clear(item->value);
    }
    return change->attribute != NULL ? change_record(item->value, change, err) : 0;
}

static int replay_change(void *context, const struct ad_log_change *change, struct allot_err *err)
{
    struct replay *replay = context;

    if (text_starts(change->key, CUSTOMER) && change->key[strlen(CUSTOMER)] != '\0')
        return replay_customer(replay, change->key + strlen(CUSTOMER), change, err);
    if (strcmp(change->key, ACCOUNTANT) == 0 && change->attribute != NULL)
        return change_record(&replay->accountant, change, err);
    return 0;
}

static int replay_text(struct replay *replay, struct span text, const char *origin,
                       struct allot_err *err)
{
    if (ad_log_replay(text, origin, replay_change, replay, err) < 0)
        return -1;
    return map_count(&replay->customers) > 0 ? 0 : err_set(err, "%s: it holds no account", origin);
}

/* fmax() gives its other argument for NAN. */
static void take_record(struct ledger *ledger, const char *name, const double *field, int64_t age_s)
{
    struct ledger_entry *entry = ledger_enter(ledger, name, strchr(name, '@') == NULL);

    entry->account = (struct account){
        .real_priority = ledger_decayed(ledger, fmax(field[PRIORITY], 0), age_s),
        .factor = field[FACTOR] >= 1 ? field[FACTOR] : 0,
        .floor = fmax(field[FLOOR], 0),
        .ceiling = field[CEILING] >= 0 ? field[CEILING] : NO_CEILING,
    };
    entry->slot_seconds = fmax(field[SLOT_SECONDS], 0);
    entry->weight_seconds =
        isnan(field[WEIGHT_SECONDS]) ? entry->slot_seconds : fmax(field[WEIGHT_SECONDS], 0);
    entry->first_used = (int64_t)fmax(field[FIRST_USED], 0);
    entry->last_used = (int64_t)fmax(field[LAST_USED], 0);
}

int64_t accountant_log_import(struct ledger *ledger, struct span text, const char *origin,
                              struct allot_err *err)
{
    struct replay replay = { 0 };
    int64_t count = -1;

    clear(&replay.accountant);
    if (replay_text(&replay, text, origin, err) == 0) {
        int64_t updated = (int64_t)fmax(replay.accountant.of[LAST_UPDATE], 0);

        if (ledger_clock(ledger) == 0)
            ledger_set_clock(ledger, updated);
        map_foreach (item, &replay.customers) {
            const struct record *record = item->value;

            take_record(ledger, item->key, record->of,
                        updated > 0 ? ledger_clock(ledger) - updated : 0);
        }
        count = (int64_t)map_count(&replay.customers);
    }
    map_free(&replay.customers, free);
    return count;
}

struct exported_account {
    const char *name;
    double fields[LAST_USED + 1]; /* NAN where it has none */
};

struct ledger_export {
    int64_t now;
    VEC(struct exported_account) accounts;
    struct arena names;
};

static void copy_entry(struct ledger_export *export, const struct ledger_entry *entry)
{
    const struct account *account = &entry->account;
    struct exported_account copy = {
        .name = arena_strdup(&export->names, entry->name),
        .fields = {
            [PRIORITY] = account->real_priority,
            [FACTOR] = account->factor > 0 ? account->factor : NAN,
            [FLOOR] = account->floor > 0 ? account->floor : NAN,
            [CEILING] = account->ceiling >= 0 ? account->ceiling : NAN,
            [SLOT_SECONDS] = entry->slot_seconds,
            [WEIGHT_SECONDS] = entry->weight_seconds,
            [FIRST_USED] = (double)entry->first_used,
            [LAST_USED] = (double)entry->last_used,
        },
    };

    vec_push(&export->accounts, copy);
}

struct ledger_export *ledger_export_begin(const struct ledger *ledger)
{
    struct ledger_export *export = xcalloc(1, sizeof(*export));

    export->now = ledger_clock(ledger);
    map_foreach (item, ledger_groups(ledger))
        copy_entry(export, item->value);
    map_foreach (item, ledger_submitters(ledger))
        copy_entry(export, item->value);
    return export;
}

static void print_account(const struct exported_account *account, struct buf *out)
{
    buf_printf(out, "%d " CUSTOMER "%s * *\n", AD_LOG_NEW_AD, account->name);
    for (size_t i = 0; i < ARRAY_SIZE(account->fields); i++) {
        if (!isnan(account->fields[i]))
            buf_printf(out, "%d " CUSTOMER "%s %s %.17g\n", AD_LOG_SET_ATTRIBUTE, account->name,
                       field_names[i], account->fields[i]);
    }
}

void accountant_log_export(struct ledger_export *export, struct buf *out)
{
    buf_printf(out, "%d 1 CreationTimestamp %" PRId64 "\n", AD_LOG_SEQUENCE_NUMBER, export->now);
    buf_printf(out, "%d " ACCOUNTANT " * *\n", AD_LOG_NEW_AD);
    buf_printf(out, "%d " ACCOUNTANT " %s %" PRId64 "\n", AD_LOG_SET_ATTRIBUTE,
               field_names[LAST_UPDATE], export->now);
    vec_foreach (account, &export->accounts) {
        if (ledger_name_is_valid(account->name))
            print_account(account, out);
    }
    vec_free(&export->accounts);
    arena_free(&export->names);
    free(export);
}
