#include "proto/etcd/etcd.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

#include "proto/etcd/gateway.h"

/* A write that times out is carried out even so, and trying again only adds to the load. */
#define SLOWEST_BYTES_PER_S (128 * 1024.0)

enum {
    STATUS_BAD_REQUEST = 400,
    STATUS_NOT_FOUND = 404,
};

struct etcd {
    const struct etcd_settings *settings;
    double timeout_s;
    VEC(struct gateway *) members;
    size_t current;
    int status;       /* of the last reply */
    int64_t revision; /* likewise */
};

struct etcd_txn {
    struct etcd *etcd;
    json_t *conditions;
    json_t *changes;
};

struct etcd *etcd_create(const struct etcd_settings *settings, double timeout_s)
{
    struct etcd *etcd = xcalloc(1, sizeof(*etcd));

    etcd->settings = settings;
    etcd->timeout_s = timeout_s;
    for (size_t i = 0; i < settings->endpoints.count; i++)
        vec_push(&etcd->members, gateway_create(settings, i));
    return etcd;
}

void etcd_destroy(struct etcd *etcd)
{
    vec_foreach (member, &etcd->members)
        gateway_destroy(*member);
    vec_free(&etcd->members);
    free(etcd);
}

/* In the gateway's JSON, bytes are base64, numbers are text, and what is zero is left out. */

static json_t *bytes_json(struct span bytes)
{
    unsigned char *text = xmalloc(EVP_ENCODE_LENGTH(bytes.len));
    int len = EVP_EncodeBlock(text, (const unsigned char *)bytes.data, (int)bytes.len);
    json_t *json = json_stringn_nocheck((const char *)text, (size_t)len);

    free(text);
    return json;
}

static void read_bytes(const json_t *object, const char *name, struct buf *out)
{
    const char *text = json_string_value(json_object_get(object, name));
    size_t len = text != NULL ? strlen(text) : 0;
    int decoded = len >= 4 ? EVP_DecodeBlock((unsigned char *)buf_reserve(out, len),
                                             (const unsigned char *)text, (int)len)
                           : 0;

    if (decoded > 0)
        buf_commit(out, (size_t)decoded - (text[len - 1] == '=') - (text[len - 2] == '='));
}

static int64_t read_number(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    int64_t number;

    return text != NULL && text_to_int(text, &number) ? number : 0;
}

/* NULL gives NULL. */
static json_t *key_json(const struct etcd *etcd, const char *key)
{
    char *whole = key != NULL ? xasprintf("%s%s", etcd->settings->prefix, key) : NULL;
    json_t *json = whole != NULL ? bytes_json(span_of(whole)) : NULL;

    free(whole);
    return json;
}

static json_t *range_json(const struct etcd *etcd, const char *from, const char *to)
{
    return json_pack("{so so*}", "key", key_json(etcd, from), "range_end", key_json(etcd, to));
}

/* Releases the request. Another member would refuse a bad one too. */
static json_t *call_for_bytes(struct etcd *etcd, const char *path, json_t *request,
                              size_t reply_bytes, struct allot_err *err)
{
    char *text = must_alloc(json_dumps(request, JSON_COMPACT));
    double timeout_s = etcd->timeout_s + (double)(strlen(text) + reply_bytes) / SLOWEST_BYTES_PER_S;
    json_t *reply = NULL;

    json_decref(request);
    for (size_t tries = 0; reply == NULL && tries < etcd->members.count; tries++) {
        reply = gateway_post(etcd->members.items[etcd->current], path, span_of(text), timeout_s,
                             &etcd->status, err);
        if (reply == NULL)
            etcd->current = (etcd->current + 1) % etcd->members.count;
        if (etcd->status == STATUS_BAD_REQUEST || etcd->status == STATUS_NOT_FOUND)
            break;
    }
    free(text);
    if (reply != NULL)
        etcd->revision = read_number(json_object_get(reply, "header"), "revision");
    return reply;
}

static json_t *call(struct etcd *etcd, const char *path, json_t *request, struct allot_err *err)
{
    return call_for_bytes(etcd, path, request, 0, err);
}

/* Releases the reply, which may be NULL, and returns its number of this name or else -1. */
static int64_t take_number(json_t *reply, const char *name)
{
    int64_t number = reply != NULL ? read_number(reply, name) : -1;

    json_decref(reply);
    return number;
}

struct etcd_key etcd_key(const char *format, ...)
{
    struct etcd_key key;
    va_list args;

    va_start(args, format);
    vsnprintf(key.text, sizeof(key.text), format, args);
    va_end(args);
    return key;
}

struct etcd_key etcd_key_after(const char *folder)
{
    return etcd_key("%.*s%c", (int)strlen(folder) - 1, folder, '/' + 1);
}

void etcd_entries_free(etcd_entryvec *entries)
{
    vec_foreach (entry, entries)
        buf_free(&entry->value);
    vec_free(entries);
}

int etcd_get(struct etcd *etcd, const char *from, const char *to, size_t bytes,
             etcd_entryvec *entries, struct allot_err *err)
{
    json_t *reply = call_for_bytes(etcd, "/v3/kv/range", range_json(etcd, from, to), bytes, err);
    const json_t *found = json_object_get(reply, "kvs");
    size_t prefix_len = strlen(etcd->settings->prefix);

    for (size_t i = 0; i < json_array_size(found); i++) {
        const json_t *item = json_array_get(found, i);
        struct etcd_entry entry = { .lease = read_number(item, "lease") };
        struct buf key = { 0 };

        read_bytes(item, "key", &key);
        read_bytes(item, "value", &entry.value);
        entry.key = etcd_key("%s", key.len >= prefix_len ? key.data + prefix_len : "");
        vec_push(entries, entry);
        buf_free(&key);
    }
    return take_number(reply, "count") < 0 ? -1 : 0;
}

int64_t etcd_count(struct etcd *etcd, const char *from, const char *to, struct allot_err *err)
{
    json_t *request = range_json(etcd, from, to);

    json_object_set_new(request, "count_only", json_true());
    return take_number(call(etcd, "/v3/kv/range", request, err), "count");
}

struct etcd_txn *etcd_txn_begin(struct etcd *etcd)
{
    return xmemdup(&(struct etcd_txn){ etcd, json_array(), json_array() }, sizeof(struct etcd_txn));
}

void etcd_txn_if(struct etcd_txn *txn, const char *key, const char *value)
{
    json_t *name = key_json(txn->etcd, key);

    json_array_append_new(txn->conditions,
                          value != NULL ? json_pack("{so ss so}", "key", name, "target", "VALUE",
                                                    "value", bytes_json(span_of(value)))
                                        : json_pack("{so ss si}", "key", name, "target", "CREATE",
                                                    "create_revision", 0));
}

void etcd_txn_put(struct etcd_txn *txn, const char *key, struct span value, int64_t lease)
{
    json_array_append_new(txn->changes,
                          json_pack("{s{so so sI}}", "request_put", "key", key_json(txn->etcd, key),
                                    "value", bytes_json(value), "lease", (json_int_t)lease));
}

void etcd_txn_delete(struct etcd_txn *txn, const char *from, const char *to)
{
    json_array_append_new(
        txn->changes, json_pack("{so}", "request_delete_range", range_json(txn->etcd, from, to)));
}

int etcd_txn_commit(struct etcd_txn *txn, struct allot_err *err)
{
    json_t *reply =
        call(txn->etcd, "/v3/kv/txn",
             json_pack("{so so}", "compare", txn->conditions, "success", txn->changes), err);
    int rc = reply != NULL ? json_is_true(json_object_get(reply, "succeeded")) : -1;

    json_decref(reply);
    free(txn);
    return rc;
}

int64_t etcd_lease_grant(struct etcd *etcd, int64_t seconds, int64_t *lease, struct allot_err *err)
{
    json_t *reply =
        call(etcd, "/v3/lease/grant", json_pack("{sI}", "TTL", (json_int_t)seconds), err);

    *lease = read_number(reply, "ID");
    return take_number(reply, "TTL");
}

static json_t *lease_json(int64_t lease)
{
    return json_pack("{sI}", "ID", (json_int_t)lease);
}

int64_t etcd_lease_renew(struct etcd *etcd, int64_t lease, struct allot_err *err)
{
    return take_number(call(etcd, "/v3/lease/keepalive", lease_json(lease), err), "TTL");
}

static int succeeded(json_t *reply)
{
    json_decref(reply);
    return reply != NULL ? 0 : -1;
}

int etcd_lease_revoke(struct etcd *etcd, int64_t lease, struct allot_err *err)
{
    int rc = succeeded(call(etcd, "/v3/lease/revoke", lease_json(lease), err));

    return etcd->status == STATUS_NOT_FOUND ? 0 : rc;
}

int etcd_compact(struct etcd *etcd, struct allot_err *err)
{
    return succeeded(call(etcd, "/v3/kv/compaction",
                          json_pack("{sI}", "revision", (json_int_t)etcd->revision), err));
}

int etcd_probe(struct etcd *etcd, size_t member, struct allot_err *err)
{
    json_t *request = range_json(etcd, "health", NULL);
    char *text = must_alloc(json_dumps(request, JSON_COMPACT));
    json_t *reply = gateway_post(etcd->members.items[member], "/v3/kv/range", span_of(text),
                                 etcd->timeout_s, &etcd->status, err);

    json_decref(request);
    free(text);
    return succeeded(reply);
}
