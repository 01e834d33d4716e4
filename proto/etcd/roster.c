#include "proto/etcd/roster.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/param.h>

#define STATE_FOLDER "state/"
#define EPOCH_KEY STATE_FOLDER "epoch"
#define MANAGER_FOLDER STATE_FOLDER "manager/"

/* A record that cannot be read is passed over. Later releases may add to them. */
static void read_record(struct roster *roster, const struct etcd_entry *entry)
{
    json_t *json = json_loads(buf_text(&entry->value), 0, NULL);
    struct manager_record record = { .lease = entry->lease };
    json_int_t batches, seed_id, senders;
    int is_warm;

    json_array_append_new(roster->texts, json);
    if (json == NULL ||
        json_unpack(json, "{ss sI ss sI si sb sI ss ss}", "name", &record.name, "batches", &batches,
                    "obstacle", &record.obstacle, "seed_id", &seed_id, "seed_journal",
                    &record.seed_journal, "is_warm", &is_warm, "senders", &senders, "warning",
                    &record.warning, "negotiator_ad", &record.negotiator_ad) < 0 ||
        record.seed_journal < 0 || record.seed_journal >= SHARED_JOURNALS)
        return;
    record.batches = batches;
    record.seed_id = seed_id;
    record.is_warm = is_warm;
    record.senders = senders;
    vec_push(&roster->managers, record);
}

/* A path or a name need not be UTF-8, which JSON must. */
static json_t *text_json(const char *text)
{
    json_t *json = json_string(text);

    return json != NULL ? json : json_string("(not UTF-8)");
}

char *roster_print_record(const struct manager_record *record)
{
    json_t *json =
        json_pack("{so sI so sI si sb sI so so}", "name", text_json(record->name), "batches",
                  (json_int_t)record->batches, "obstacle", text_json(record->obstacle), "seed_id",
                  (json_int_t)record->seed_id, "seed_journal", record->seed_journal, "is_warm",
                  record->is_warm, "senders", (json_int_t)record->senders, "warning",
                  text_json(record->warning), "negotiator_ad", text_json(record->negotiator_ad));
    char *text = must_alloc(json_dumps(json, JSON_COMPACT));

    json_decref(json);
    return text;
}

int roster_put_record(struct etcd *etcd, int64_t lease, const char *text, struct allot_err *err)
{
    struct etcd_txn *txn = etcd_txn_begin(etcd);

    etcd_txn_put(txn, etcd_key(MANAGER_FOLDER "%" PRId64, lease).text, span_of(text), lease);
    return etcd_txn_commit(txn, err) < 0 ? -1 : 0;
}

static int read_entry(struct roster *roster, struct journal *const journals[SHARED_JOURNALS],
                      const struct etcd_entry *entry, struct allot_err *err)
{
    const char *key = entry->key.text;

    if (strcmp(key, EPOCH_KEY) == 0 && !text_to_int(buf_text(&entry->value), &roster->last_epoch))
        return err_set(err, "the key %s is malformed", key);
    if (strcmp(key, LEAD_KEY) == 0)
        roster->lead_lease = entry->lease;
    if (text_starts(key, MANAGER_FOLDER))
        read_record(roster, entry);
    for (size_t i = 0; i < SHARED_JOURNALS; i++) {
        if (etcd_log_read_head(journals[i], entry, &roster->heads[i], err) < 0)
            return -1;
    }
    return 0;
}

struct roster *roster_read(struct etcd *etcd, struct journal *const journals[SHARED_JOURNALS],
                           struct allot_err *err)
{
    struct roster *roster = xcalloc(1, sizeof(*roster));
    etcd_entryvec entries = { 0 };
    int rc = etcd_get(etcd, STATE_FOLDER, etcd_key_after(STATE_FOLDER).text, 0, &entries, err);

    roster->texts = json_array();
    for (size_t i = 0; rc == 0 && i < entries.count; i++)
        rc = read_entry(roster, journals, &entries.items[i], err);
    etcd_entries_free(&entries);
    if (rc == 0)
        return roster;
    roster_destroy(roster);
    return NULL;
}

void roster_destroy(struct roster *roster)
{
    if (roster == NULL)
        return;
    vec_free(&roster->managers);
    json_decref(roster->texts);
    free(roster);
}

const struct manager_record *roster_find(const struct roster *roster, int64_t lease)
{
    vec_foreach (manager, &roster->managers) {
        if (lease != 0 && manager->lease == lease)
            return manager;
    }
    return NULL;
}

int64_t roster_batches(const struct roster *roster)
{
    int64_t batches = 0;

    for (size_t i = 0; i < SHARED_JOURNALS; i++)
        batches += roster->heads[i].at.number;
    return batches;
}

bool roster_is_ready(const struct roster *roster, const struct manager_record *manager)
{
    return manager->lease != roster->lead_lease && manager->is_warm && manager->obstacle[0] == '\0';
}

int roster_claim(struct etcd *etcd, const struct roster *roster,
                 struct journal *const journals[SHARED_JOURNALS], int64_t lease,
                 struct allot_err *err)
{
    struct etcd_txn *txn = etcd_txn_begin(etcd);
    struct etcd_key last = etcd_key("%" PRId64, roster->last_epoch), next;
    int64_t epoch = roster->last_epoch;

    /* The files know of later epochs if etcd has been set up anew. */
    for (size_t i = 0; i < SHARED_JOURNALS; i++) {
        epoch = MAX(epoch, journal_position(journals[i]).epoch);
        etcd_log_take_over(txn, journals[i], &roster->heads[i]);
    }
    next = etcd_key("%" PRId64, epoch + 1);
    etcd_txn_if(txn, LEAD_KEY, NULL);
    etcd_txn_if(txn, EPOCH_KEY, roster->last_epoch > 0 ? last.text : NULL);
    etcd_txn_put(txn, EPOCH_KEY, span_of(next.text), 0);
    etcd_txn_put(txn, LEAD_KEY, span_of(next.text), lease);
    return etcd_txn_commit(txn, err) < 0 ? -1 : 0;
}
