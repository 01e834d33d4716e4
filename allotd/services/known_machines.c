#include "allotd/services/known_machines.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/store.h"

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

struct machine_change {
    char *machine;
    enum machine_presence presence;
};

struct machine_changes {
    struct store *store; /* the worker's, once it is loaded */
    VEC(struct machine_change) list;
};

struct known_machines {
    struct restart_barrier *barrier;
    struct machine_changes unsaved;
};

static void note_presence(void *context, const char *machine, enum machine_presence presence)
{
    struct known_machines *machines = context;

    vec_push(&machines->unsaved.list, (struct machine_change){ xstrdup(machine), presence });
}

static int write_rows(void *context, struct store *store, struct allot_err *err)
{
    const struct machine_changes *changes = context;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < changes->list.count; i++) {
        const struct machine_change *change = &changes->list.items[i];

        if (change->presence == NOT_PRESENT)
            rc = store_run(store, "DELETE FROM machines WHERE name = ?",
                           SQL_ARGS(sql_text(change->machine)), err);
        else
            rc = store_run(
                store, "REPLACE INTO machines VALUES (?, ?)",
                SQL_ARGS(sql_text(change->machine), sql_int(change->presence == PRESENT_AS_STARTD)),
                err);
    }
    return rc;
}

static void write_changes(void *context)
{
    struct machine_changes *changes = context;
    struct allot_err err;

    if (changes->list.count > 0 && store_transact(changes->store, write_rows, changes, &err) < 0)
        log_error("a restart may not wait for all machines: %s", err.text);
    vec_foreach (change, &changes->list)
        free(change->machine);
    vec_free(&changes->list);
}

void known_machines_save(struct known_machines *machines, struct worker *worker)
{
    struct machine_changes *unsaved = &machines->unsaved;

    if (unsaved->list.count == 0)
        return;
    worker_submit(worker, write_changes, free, xmemdup(unsaved, sizeof(*unsaved)));
    *unsaved = (struct machine_changes){ .store = unsaved->store };
}

static int expect_row(void *barrier, struct row *row, struct allot_err *err)
{
    (void)err;
    restart_barrier_expect(barrier, row_text(row, 0),
                           row_int(row, 1) != 0 ? PRESENT_AS_STARTD : PRESENT_AS_NODE);
    return 0;
}

struct known_machines *known_machines_open(struct server *server, struct allot_err *err)
{
    struct known_machines *machines = xmalloc(sizeof(*machines));
    char *path = server_state_path(server, "machines.db");
    struct store *store = store_open(path, &schema, err);

    free(path);
    *machines = (struct known_machines){
        .barrier = restart_barrier_create(clock_steady(), note_presence, machines),
        .unsaved.store = store,
    };
    if (store == NULL || store_query(store, "SELECT name, is_startd FROM machines", NULL,
                                     expect_row, machines->barrier, err) < 0) {
        known_machines_close(machines);
        return NULL;
    }
    return machines;
}

void known_machines_close(struct known_machines *machines)
{
    if (machines == NULL)
        return;
    write_changes(&machines->unsaved);
    store_close(machines->unsaved.store);
    restart_barrier_destroy(machines->barrier);
    free(machines);
}

struct restart_barrier *known_machines_barrier(const struct known_machines *machines)
{
    return machines->barrier;
}
