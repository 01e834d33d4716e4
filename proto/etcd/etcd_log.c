#include "proto/etcd/etcd_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    READ_BYTES = 4 * ETCD_VALUE_BYTES_MAX,
    HEAD_NUMBERS = 6,
};

struct head_text {
    char text[HEAD_NUMBERS * sizeof("-9223372036854775808")];
};

static struct head_text head_text(int64_t version, const struct journal_position *at)
{
    struct head_text head;

    snprintf(head.text, sizeof(head.text),
             "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, version,
             at->origin, at->number, at->offset, at->epoch, at->stamp);
    return head;
}

const char *etcd_log_name(const struct journal *journal)
{
    return basename(journal_path(journal));
}

static struct etcd_key head_key(const struct journal *journal)
{
    return etcd_key("state/head/%s", etcd_log_name(journal));
}

static struct etcd_key value_key(const struct journal *journal, int64_t offset)
{
    return etcd_key("log/%s/%019" PRId64, etcd_log_name(journal), offset);
}

int etcd_log_read_head(const struct journal *journal, const struct etcd_entry *entry,
                       struct log_head *head, struct allot_err *err)
{
    int64_t *numbers[HEAD_NUMBERS] = { &head->version,   &head->at.origin, &head->at.number,
                                       &head->at.offset, &head->at.epoch,  &head->at.stamp };
    strvec words;
    bool is_valid;

    if (strcmp(entry->key.text, head_key(journal).text) != 0)
        return 0;
    words = text_split(buf_text(&entry->value), " ");
    is_valid = words.count == HEAD_NUMBERS;
    for (size_t i = 0; is_valid && i < HEAD_NUMBERS; i++)
        is_valid = text_to_int(words.items[i], numbers[i]);
    strvec_free(&words);
    return is_valid && head->version > 0 && head->at.offset >= 0
               ? 0
               : err_set(err, "the key %s is malformed", entry->key.text);
}

void etcd_log_fence(struct etcd_txn *txn, int64_t epoch)
{
    etcd_txn_if(txn, LEAD_KEY, etcd_key("%" PRId64, epoch).text);
}

void etcd_log_take_over(struct etcd_txn *txn, const struct journal *journal,
                        const struct log_head *head)
{
    struct journal_position at = journal_position(journal);
    struct head_text known = head_text(head->version, &head->at);

    etcd_txn_if(txn, head_key(journal).text, head->version > 0 ? known.text : NULL);
    etcd_txn_put(txn, head_key(journal).text,
                 span_of(head_text(journal_version(journal), &at).text), 0);
    /* The last leader may have left the start of an entry. */
    etcd_txn_delete(txn, value_key(journal, head->at.offset).text,
                    value_key(journal, INT64_MAX).text);
}

/* Returns 1 if the head is this, 0 if not, or -1. */
static int head_is(struct etcd *etcd, const struct journal *journal, const char *text,
                   struct allot_err *err)
{
    etcd_entryvec found = { 0 };
    int rc = etcd_get(etcd, head_key(journal).text, NULL, 0, &found, err);

    if (rc == 0)
        rc = found.count > 0 && strcmp(buf_text(&found.items[0].value), text) == 0;
    etcd_entries_free(&found);
    return rc;
}

int etcd_log_append(struct etcd *etcd, const struct journal *journal,
                    const struct journal_position *from, const struct journal_position *to,
                    struct span entry, size_t *done, struct allot_err *err)
{
    struct span value = { entry.data + *done, MIN(entry.len - *done, ETCD_VALUE_BYTES_MAX) };
    struct head_text after = head_text(journal_version(journal), to);
    bool is_last = *done + value.len == entry.len;
    struct etcd_txn *txn = etcd_txn_begin(etcd);
    int rc;

    etcd_log_fence(txn, to->epoch);
    etcd_txn_if(txn, head_key(journal).text, head_text(journal_version(journal), from).text);
    etcd_txn_put(txn, value_key(journal, from->offset + (int64_t)*done).text, value, 0);
    if (is_last)
        etcd_txn_put(txn, head_key(journal).text, span_of(after.text), 0);
    rc = etcd_txn_commit(txn, err);
    if (rc == 0 && is_last) /* an earlier try, whose reply was lost, may have moved the head */
        rc = head_is(etcd, journal, after.text, err);
    if (rc == 0) {
        err_set(err, "etcd no longer takes the writes of epoch %" PRId64, to->epoch);
        return LOG_IS_FENCED;
    }
    *done += rc > 0 ? value.len : 0;
    return rc > 0 ? 0 : -1;
}

/* Appends some of the log, from where `bytes` ends. */
static int read_on(struct etcd *etcd, const struct journal *journal, int64_t end, struct buf *bytes,
                   struct allot_err *err)
{
    int64_t start = journal_position(journal).offset;
    int64_t next = start + (int64_t)bytes->len;
    int64_t wanted = MIN(end - next, READ_BYTES);
    etcd_entryvec values = { 0 };
    int rc = etcd_get(etcd, value_key(journal, next).text, value_key(journal, next + wanted).text,
                      (size_t)wanted, &values, err);

    vec_foreach (value, &values) {
        if (strcmp(value->key.text, value_key(journal, start + (int64_t)bytes->len).text) == 0)
            buf_add(bytes, buf_text(&value->value), value->value.len);
    }
    etcd_entries_free(&values);
    return rc == 0 && start + (int64_t)bytes->len == next ? JOURNAL_DIVERGES : rc;
}

int etcd_log_follow(struct etcd *etcd, struct journal *journal, const struct log_head *head,
                    struct allot_err *err)
{
    struct buf bytes = { 0 };
    int rc = 0;

    while (rc == 0 && journal_position(journal).offset + (int64_t)bytes.len < head->at.offset &&
           (rc = read_on(etcd, journal, head->at.offset, &bytes, err)) == 0) {
        struct span rest = { buf_text(&bytes), bytes.len };

        rc = journal_replay(journal, &rest, err);
        memmove(bytes.data, rest.data, rest.len);
        buf_truncate(&bytes, rest.len);
    }
    buf_free(&bytes);
    return rc == 0 && journal_position(journal).stamp != head->at.stamp ? JOURNAL_DIVERGES : rc;
}

int etcd_log_trim(struct etcd *etcd, const struct journal *journal, int64_t epoch, int64_t offset,
                  struct allot_err *err)
{
    struct etcd_txn *txn = etcd_txn_begin(etcd);

    etcd_log_fence(txn, epoch);
    etcd_txn_delete(txn, value_key(journal, 0).text, value_key(journal, offset).text);
    return etcd_txn_commit(txn, err) < 0 ? -1 : 0;
}
