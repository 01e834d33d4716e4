#include "allotd/services/roll_call.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "store/store.h"

/* Allot's nodes redial within seconds. HTCondor's startds report every five minutes. */
enum {
    NODE_WAIT_S = 30,
    STARTD_WAIT_S = 330,
};

static const char *const migrations[] = {
    "CREATE TABLE machines (name TEXT PRIMARY KEY COLLATE NOCASE, is_startd INTEGER NOT NULL)"
    " WITHOUT ROWID",
};

static const struct store_schema schema = {
    .name = "list of machines",
    .application_id = 0x416c4d63, /* "AlMc" */
    .migrations = migrations,
    .version = ARRAY_SIZE(migrations),
};

struct entry {
    char *machine;
    bool is_present;
    bool is_startd;
};

struct changes {
    struct store *store;
    VEC(struct entry) entries;
};

struct roll_call {
    struct server *server;
    struct collection *collection;
    struct store *store; /* the worker's, once it is loaded */
    struct map present;  /* the names that are written down, or will be, and have slots */
    struct map missing_nodes;
    struct map missing_startds;
    struct changes unsaved;
    double started_at;
    bool is_waiting;
    struct buf sentence;
};

static void note(struct roll_call *roll, const char *machine, bool is_present, bool is_startd)
{
    vec_push(&roll->unsaved.entries, (struct entry){ xstrdup(machine), is_present, is_startd });
}

static void note_arrival(struct roll_call *roll, const struct ad *slot)
{
    const char *machine = ad_string(slot, "Machine");
    const char *sender = ad_string(slot, "AuthenticatedIdentity");

    if (machine == NULL || map_has(&roll->present, machine))
        return;
    map_remove(&roll->missing_nodes, machine);
    map_remove(&roll->missing_startds, machine);
    /* What an administrator sent by hand will not come again by itself. */
    if (sender != NULL && text_ends(sender, "@admin"))
        return;
    map_entry(&roll->present, machine);
    note(roll, machine, true, !ad_has(slot, "AllotVersion"));
}

static void note_departure(struct roll_call *roll, const struct ad *slot)
{
    const char *machine = ad_string(slot, "Machine");
    size_t slots_left;

    if (machine == NULL || !map_has(&roll->present, machine))
        return;
    collection_slots_of(roll->collection, machine, &slots_left);
    if (slots_left > 0)
        return;
    map_remove(&roll->present, machine);
    note(roll, machine, false, false);
}

static void on_change(void *roll, const struct ad_change *change)
{
    if (change->slot != NO_SLOT && change->after != NULL)
        note_arrival(roll, change->after);
    else if (change->slot != NO_SLOT)
        note_departure(roll, change->before);
}

static int write_entries(void *context, struct store *store, struct allot_err *err)
{
    const struct changes *changes = context;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < changes->entries.count; i++) {
        const struct entry *entry = &changes->entries.items[i];

        if (entry->is_present)
            rc = store_run(store, "REPLACE INTO machines VALUES (?, ?)",
                           SQL_ARGS(sql_text(entry->machine), sql_int(entry->is_startd)), err);
        else
            rc = store_run(store, "DELETE FROM machines WHERE name = ?",
                           SQL_ARGS(sql_text(entry->machine)), err);
    }
    return rc;
}

static void write_changes(void *context)
{
    struct changes *changes = context;
    struct allot_err err;

    if (changes->entries.count > 0 &&
        store_transact(changes->store, write_entries, changes, &err) < 0)
        log_error("a restart may not wait for all machines: %s", err.text);
    vec_foreach (entry, &changes->entries)
        free(entry->machine);
    vec_free(&changes->entries);
}

void roll_call_save(struct roll_call *roll, struct worker *worker)
{
    if (roll->unsaved.entries.count == 0)
        return;
    worker_submit(worker, write_changes, free, xmemdup(&roll->unsaved, sizeof(roll->unsaved)));
    roll->unsaved = (struct changes){ .store = roll->store };
}

static void give_up_if_due(struct roll_call *roll, struct map *missing, int64_t default_wait_s)
{
    const struct config *config = server_config(roll->server);
    bool is_set = config_string(config, "NEGOTIATOR_RESTART_WAIT") != NULL;
    int64_t wait_s = is_set ? config_int(config, "NEGOTIATOR_RESTART_WAIT") : default_wait_s;

    if (map_count(missing) == 0 || clock_steady() - roll->started_at < (double)wait_s)
        return;
    log_warning("no longer waiting for %zu machines, such as %s", map_count(missing),
                missing->first->key);
    map_foreach (entry, missing)
        note(roll, entry->key, false, false);
    map_free(missing, NULL);
}

const char *roll_call_missing(struct roll_call *roll)
{
    const struct map_entry *example;

    if (!roll->is_waiting)
        return NULL;
    give_up_if_due(roll, &roll->missing_nodes, NODE_WAIT_S);
    give_up_if_due(roll, &roll->missing_startds, STARTD_WAIT_S);
    example =
        roll->missing_nodes.first != NULL ? roll->missing_nodes.first : roll->missing_startds.first;
    roll->is_waiting = example != NULL;
    if (example == NULL)
        return NULL;
    buf_truncate(&roll->sentence, 0);
    buf_printf(&roll->sentence,
               "allotd has restarted, and is waiting for %zu of its machines, such as %s",
               map_count(&roll->missing_nodes) + map_count(&roll->missing_startds), example->key);
    return buf_text(&roll->sentence);
}

static int take_row(void *context, struct row *row, struct allot_err *err)
{
    struct roll_call *roll = context;

    (void)err;
    map_entry(row_int(row, 1) != 0 ? &roll->missing_startds : &roll->missing_nodes,
              row_text(row, 0));
    return 0;
}

struct roll_call *roll_call_create(struct server *server, struct allot_err *err)
{
    struct roll_call *roll = xmalloc(sizeof(*roll));
    char *path = server_state_path(server, "machines.db");

    *roll = (struct roll_call){
        .server = server,
        .collection = server_service(server, &collector_service),
        .store = store_open(path, &schema, err),
        .present.ignore_case = true,
        .missing_nodes.ignore_case = true,
        .missing_startds.ignore_case = true,
        .started_at = clock_steady(),
        .is_waiting = true,
    };
    free(path);
    roll->unsaved.store = roll->store;
    if (roll->store == NULL || store_query(roll->store, "SELECT name, is_startd FROM machines",
                                           NULL, take_row, roll, err) < 0) {
        roll_call_destroy(roll);
        return NULL;
    }
    collection_listen(roll->collection, on_change, roll);
    return roll;
}

void roll_call_destroy(struct roll_call *roll)
{
    if (roll == NULL)
        return;
    write_changes(&roll->unsaved);
    store_close(roll->store);
    map_free(&roll->present, NULL);
    map_free(&roll->missing_nodes, NULL);
    map_free(&roll->missing_startds, NULL);
    buf_free(&roll->sentence);
    free(roll);
}
