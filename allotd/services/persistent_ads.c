/* persistent_ads.c - keeps absent and offline ads in offline.db, since nobody sends them again. */
#include <unistd.h>

#include "allotd/services/collection.h"
#include "base/file.h"
#include "base/log.h"
#include "base/map.h"
#include "classad/ad_log.h"
#include "classad/print.h"
#include "collector/ad_types.h"
#include "pool/attr_names.h"
#include "store/writer.h"

#define LOG_BYTES_MAX ((size_t)1 << 31)

static const char *const migrations[] = {
    "CREATE TABLE ads (key TEXT PRIMARY KEY, origin INTEGER NOT NULL, last_heard INTEGER NOT NULL,"
    " ad TEXT NOT NULL)",
};

static const struct store_schema schema = {
    .name = "list of absent and offline ads",
    .application_id = 0x416c4f66, /* "AlOf" */
    .migrations = migrations,
    .version = ARRAY_SIZE(migrations),
};

struct persistent_ads {
    struct server *server;
    struct collection *collection;
    struct writer *writer; /* NULL without COLLECTOR_PERSISTENT_AD_LOG */
};

static bool is_persistent(const struct ad *ad)
{
    return ad != NULL && (ad_bool(ad, ATTR_OFFLINE, false) || ad_bool(ad, ATTR_ABSENT, false)) &&
           type_is_slot(ad_text(ad, ATTR_MY_TYPE));
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    struct persistent_ads *ads = context;
    bool stays = is_persistent(change->after);
    struct buf text = { 0 };
    struct batch *batch;
    char *key;

    if (!stays && !is_persistent(change->before))
        return;
    batch = batch_create();
    key = key_of_ad(ADTYPE_SLOT, stays ? change->after : change->before);
    if (stays) {
        ad_print_exact(&text, change->after, NULL);
        batch_add(batch, "REPLACE INTO ads VALUES (?, ?, ?, ?)",
                  SQL_ARGS(sql_text(key), sql_int(change->origin),
                           sql_int(ad_int(change->after, ATTR_LAST_HEARD_FROM, 0)),
                           sql_text(text.data)));
    } else {
        batch_add(batch, "DELETE FROM ads WHERE key = ?", SQL_ARGS(sql_text(key)));
    }
    writer_commit(ads->writer, batch, BATCH_RETRY, NULL, NULL);
    buf_free(&text);
    free(key);
}

/* Ends the builder. The ad keeps its sender, and what was left of its lifetime. */
static void restore(struct persistent_ads *ads, struct ad_builder *builder, enum ad_origin origin)
{
    const struct ad *ad = ad_finish(builder);
    struct ad_sender sender = collection_sender(ad_text(ad, ATTR_AUTHENTICATED_IDENTITY), origin);
    int64_t last_heard = ad_int(ad, ATTR_LAST_HEARD_FROM, sender.now);
    struct allot_err err;

    sender.method = ad_text(ad, ATTR_AUTHENTICATION_METHOD);
    if (last_heard < sender.now) {
        sender.steady_now -= (double)sender.now - (double)last_heard;
        sender.now = last_heard;
    }
    if (collector_update(collection_collector(ads->collection), ad_begin_copy(ad), NULL, &sender,
                         &err) < 0)
        log_warning("cannot restore an absent or offline ad: %s", err.text);
    ad_release(ad);
}

static int restore_row(void *context, struct row *row, struct allot_err *err)
{
    struct persistent_ads *ads = context;
    struct ad_builder *builder = ad_begin(server_store(ads->server));
    struct span text = span_of(row_text(row, 2));
    size_t line = 0;

    if (ad_set_lines(builder, &text, SYNTAX_NEW, &line, err) < 0) {
        ad_abandon(builder);
        return err_prefix(err, "the ad %s, line %zu", row_text(row, 0), line);
    }
    restore(ads, builder, (enum ad_origin)row_int(row, 1));
    return 0;
}

struct log_import {
    struct ad_store *store;
    struct map builders; /* by HTCondor's key */
};

static int import_change(void *context, const struct ad_log_change *change, struct allot_err *err)
{
    struct log_import *import = context;
    struct map_entry *entry;

    if (change->attribute == NULL) {
        ad_abandon(map_remove(&import->builders, change->key));
        return 0;
    }
    entry = map_entry(&import->builders, change->key);
    if (entry->value == NULL)
        entry->value = ad_begin(import->store);
    if (change->operation == AD_LOG_SET_ATTRIBUTE)
        return ad_set_text(entry->value, change->attribute, span_of(change->value), SYNTAX_OLD,
                           err);
    ad_unset(entry->value, change->attribute);
    return 0;
}

/* A pool works without them, so a fault is only logged. */
static void import_log(struct persistent_ads *ads, const char *path)
{
    struct log_import import = { .store = server_store(ads->server) };
    struct buf text = { 0 };
    struct allot_err err;

    if (file_read_text(path, LOG_BYTES_MAX, &text, &err) < 0 ||
        ad_log_replay(span_of(buf_text(&text)), path, import_change, &import, &err) < 0)
        log_error("some of HTCondor's absent and offline ads are not taken over: %s", err.text);
    log_info("taking over %zu absent and offline ads from %s", map_count(&import.builders), path);
    map_foreach (entry, &import.builders) {
        ad_set_string(entry->value, ATTR_MY_TYPE, ADTYPE_SLOT);
        restore(ads, entry->value, ORIGIN_HTCONDOR);
    }
    map_free(&import.builders, NULL);
    buf_free(&text);
}

static int open_file(struct persistent_ads *ads, const char *htcondor_log, struct allot_err *err)
{
    char *path = server_state_path(ads->server, "offline.db");
    bool is_first_start = access(path, F_OK) < 0;
    struct store *store = store_open(path, &schema, err);

    free(path);
    if (store == NULL || store_query(store, "SELECT key, origin, ad FROM ads ORDER BY last_heard",
                                     NULL, restore_row, ads, err) < 0) {
        store_close(store);
        return -1;
    }
    ads->writer = writer_create(store);
    writer_attach(ads->writer, server_events(ads->server));
    collection_listen(ads->collection, on_ad_change, ads);
    if (is_first_start && access(htcondor_log, F_OK) == 0)
        import_log(ads, htcondor_log);
    return 0;
}

static void *start(struct server *server, struct allot_err *err)
{
    const char *htcondor_log =
        config_string(server_config(server), KNOB_COLLECTOR_PERSISTENT_AD_LOG);
    struct persistent_ads *ads = xmalloc(sizeof(*ads));

    *ads = (struct persistent_ads){ server, server_service(server, &collector_service), NULL };
    if (htcondor_log != NULL && open_file(ads, htcondor_log, err) < 0) {
        free(ads);
        return NULL;
    }
    return ads;
}

static void stop(void *self)
{
    writer_destroy(((struct persistent_ads *)self)->writer);
    free(self);
}

const struct service persistent_ads_service = {
    .name = "persistent ads",
    .start = start,
    .stop = stop,
};
