#include "allotd/htcondor/mirror/ad_mirror.h"

#include <inttypes.h>

#include "allotd/htcondor/mirror/pool_query.h"
#include "base/clock.h"
#include "base/log.h"
#include "collector/ad_types.h"
#include "pool/private.h"

/* An ad's key, and its stamp. */
#define STUB_ATTRIBUTES                                                                            \
    ATTR_NAME " " ATTR_MACHINE " " ATTR_SLOT_ID " " ATTR_SCHEDD_NAME " " ATTR_LAST_HEARD_FROM      \
              " " ATTR_UPDATE_SEQUENCE_NUMBER

struct mirror_step {
    int command;
    const char *type; /* NULL after the last step */
    const char *constraint_knob;
};

/*
 * Claim ids come before their slots. An id that is newer than its slot's ad would look like a
 * match that was refused, while an older one only waits for the next refresh.
 */
static const struct mirror_step steps_to_negotiate[] = {
    { QUERY_STARTD_PVT_ADS, ADTYPE_SLOT_PRIVATE, NULL },
    { QUERY_STARTD_ADS, ADTYPE_SLOT, KNOB_NEGOTIATOR_SLOT_CONSTRAINT },
    { QUERY_SUBMITTOR_ADS, ADTYPE_SUBMITTER, KNOB_NEGOTIATOR_SUBMITTER_CONSTRAINT },
    { 0 },
};

static const struct mirror_step steps_to_look[] = {
    { QUERY_SCHEDD_ADS, ADTYPE_SCHEDD, NULL },
    { QUERY_STARTD_ADS, ADTYPE_SLOT, NULL },
    { 0 },
};

/* Tells one update of an ad from the next. */
struct update_stamp {
    int64_t heard_at;
    int64_t sequence;
};

struct ad_copy {
    const struct mirror_step *step;
    const struct ad *key;
    struct update_stamp stamp;
    bool lacks_claim_ids; /* of that update */
    uint64_t seen_in_pass;
};

struct ad_mirror {
    struct htcondor *htcondor;
    enum mirror_use use;
    struct rpc_set *queries;
    struct map copies; /* by key_of_ad() */
    /*
     * Ads heard from then on come in full. It begins as a guess by our own clock, and goes back as
     * far as a stub shows that it must.
     */
    int64_t next_since;

    /* During a refresh, which is one pass through the steps, or two. */
    struct sinful collector;
    refresh_done *done; /* NULL once the mirror is being destroyed */
    void *context;
    const struct mirror_step *step;
    uint64_t pass;
    int64_t since;
    struct map claim_ids; /* a slot's name to its private ad */
    size_t stored;
    bool has_missed_some;
    bool is_second_pass;
};

static struct update_stamp stamp_of(const struct ad *ad)
{
    return (struct update_stamp){ ad_int(ad, ATTR_LAST_HEARD_FROM, 0),
                                  ad_int(ad, ATTR_UPDATE_SEQUENCE_NUMBER, 0) };
}

static bool is_current(const struct ad_mirror *mirror, const struct ad_copy *copy,
                       const struct ad *ad)
{
    struct update_stamp stamp = stamp_of(ad);

    return copy != NULL && stamp.heard_at != 0 && stamp.heard_at == copy->stamp.heard_at &&
           stamp.sequence == copy->stamp.sequence &&
           collector_find(mirror->htcondor->collector, copy->step->type, name_of_ad(ad)) != NULL;
}

static void ask_again_for(struct ad_mirror *mirror, const struct ad *ad)
{
    if (stamp_of(ad).heard_at < mirror->next_since)
        mirror->next_since = stamp_of(ad).heard_at;
}

static void withdraw(const struct ad_mirror *mirror, const struct ad_copy *copy)
{
    struct ad_sender sender = sender_of_copy(copy->key);

    collector_invalidate(mirror->htcondor->collector, copy->step->type, copy->key, &sender, NULL);
}

static bool is_claimed_child(const struct ad *slot)
{
    return ad_bool(slot, ATTR_DYNAMIC_SLOT, false) &&
           strcmp(ad_text(slot, ATTR_STATE), "Claimed") == 0;
}

/* Between two refreshes a dynamic slot may end, and the next one get its name. */
static bool is_successor(const struct ad *slot, const struct ad *before)
{
    return is_claimed_child(slot) && is_claimed_child(before) &&
           ad_int(slot, ATTR_ENTERED_CURRENT_STATE, 0) !=
               ad_int(before, ATTR_ENTERED_CURRENT_STATE, 0);
}

/* The secrets to store with it, which the caller releases. */
static const struct ad *prepare_slot(struct ad_mirror *mirror, struct ad_copy *copy,
                                     const struct ad *slot)
{
    const struct stored_ad *before =
        collector_find(mirror->htcondor->collector, ADTYPE_SLOT, name_of_ad(slot));
    const struct ad *ids = map_get(&mirror->claim_ids, name_of_ad(slot));
    const struct ad *secrets = before != NULL && ids == NULL ? ad_keep(before->secrets) : NULL;

    if (ids != NULL) {
        struct ad_builder *builder = ad_begin_copy(ids);

        secrets = ad_extract(builder, attr_is_private);
        ad_abandon(builder);
    }
    /* After a query for all ids, a slot that has none is not worth reading the pool again. */
    copy->lacks_claim_ids = ids != NULL ? stamp_of(ids).sequence != stamp_of(slot).sequence
                                        : mirror->use == MIRROR_TO_NEGOTIATE && mirror->since > 0;
    if (before != NULL && is_successor(slot, before->ad))
        withdraw(mirror, copy);
    return secrets;
}

static void store_copy(struct ad_mirror *mirror, struct ad_copy *copy, const struct ad *ad)
{
    const struct ad *secrets =
        type_is_slot(copy->step->type) ? prepare_slot(mirror, copy, ad) : NULL;
    struct ad_builder *update = ad_begin_copy(ad);
    struct ad_sender sender = sender_of_copy(ad);
    struct allot_err err;

    ad_set_string(update, ATTR_MY_TYPE, copy->step->type);
    if (collector_update(mirror->htcondor->collector, update, secrets, &sender, &err) < 0)
        log_refusal("passing over an ad of the pool: %s", err.text);
    ad_release(secrets);
    copy->stamp = stamp_of(ad);
    mirror->stored++;
}

static struct ad_copy *add_copy(struct ad_mirror *mirror, const char *key, const struct ad *ad)
{
    struct ad_builder *builder = ad_begin(mirror->htcondor->store);
    struct ad_copy *copy = xmalloc(sizeof(*copy));

    key_copy(mirror->step->type, ad, builder);
    *copy = (struct ad_copy){ mirror->step, .key = ad_finish(builder) };
    map_put(&mirror->copies, key, copy);
    return copy;
}

static void take_ad(struct ad_mirror *mirror, const struct ad *ad)
{
    char *key = key_of_ad(mirror->step->type, ad);
    struct ad_copy *copy = map_get(&mirror->copies, key);
    bool is_stub =
        ad_int(ad, ATTR_LAST_HEARD_FROM, INT64_MAX) < mirror->since && !ad_has(ad, ATTR_MY_ADDRESS);
    bool has_changed = !is_current(mirror, copy, ad);

    if (is_stub && has_changed) {
        mirror->has_missed_some = true;
        ask_again_for(mirror, ad);
    } else if (!is_stub && (has_changed || copy->lacks_claim_ids)) {
        if (copy == NULL)
            copy = add_copy(mirror, key, ad);
        store_copy(mirror, copy, ad);
        if (has_changed && copy->lacks_claim_ids)
            ask_again_for(mirror, ad);
    }
    if (copy != NULL)
        copy->seen_in_pass = mirror->pass;
    free(key);
}

static void on_found(void *context, const struct ad *ad)
{
    struct ad_mirror *mirror = context;

    if (name_of_ad(ad) == NULL)
        log_refusal("passing over an ad of the pool: it has no Name");
    else if (mirror->step->command == QUERY_STARTD_PVT_ADS)
        ad_release(map_put(&mirror->claim_ids, name_of_ad(ad), (void *)ad_keep(ad)));
    else
        take_ad(mirror, ad);
}

static void copy_destroy(void *value)
{
    ad_release(((struct ad_copy *)value)->key);
    free(value);
}

static void withdraw_unseen(struct ad_mirror *mirror)
{
    map_foreach (entry, &mirror->copies) {
        struct ad_copy *copy = entry->value;

        if (copy->step == mirror->step && copy->seen_in_pass != mirror->pass) {
            withdraw(mirror, copy);
            copy_destroy(map_remove(&mirror->copies, entry->key));
        }
    }
}

static void release_ad(void *ad)
{
    ad_release(ad);
}

static void on_answered(void *context, const char *failure);

static void ask(struct ad_mirror *mirror)
{
    static const struct pool_query_handlers handlers = { on_found, on_answered };
    const struct mirror_step *step = mirror->step;
    char *is_new =
        xasprintf("(TARGET." ATTR_LAST_HEARD_FROM " < %" PRId64 ") =!= true", mirror->since);
    char *projection = xasprintf("ifThenElse(%s, \"\", \"" STUB_ATTRIBUTES "\")", is_new);
    char *are_new = xasprintf(ATTR_LAST_HEARD_FROM " >= %" PRId64, mirror->since);
    struct pool_query query = { step->command, step->type, .projection = projection,
                                .wants_secrets = mirror->use == MIRROR_TO_NEGOTIATE };

    if (step->constraint_knob != NULL)
        query.requirements =
            config_string(server_config(mirror->htcondor->server), step->constraint_knob);
    if (step->command == QUERY_STARTD_PVT_ADS) {
        query.requirements = are_new;
        query.projection = NULL;
    }
    pool_query_start(mirror->htcondor, mirror->queries, &mirror->collector, &query, &handlers,
                     mirror);
    free(is_new);
    free(projection);
    free(are_new);
}

static void begin_pass(struct ad_mirror *mirror)
{
    mirror->step = mirror->use == MIRROR_TO_NEGOTIATE ? steps_to_negotiate : steps_to_look;
    mirror->pass++;
    mirror->since = mirror->next_since;
    mirror->next_since = clock_epoch();
    mirror->has_missed_some = false;
    ask(mirror);
}

static void on_answered(void *context, const char *failure)
{
    struct ad_mirror *mirror = context;

    if (failure == NULL) {
        withdraw_unseen(mirror);
        if ((++mirror->step)->type != NULL) {
            ask(mirror);
            return;
        }
    }
    map_free(&mirror->claim_ids, release_ad);
    if (failure == NULL && mirror->has_missed_some && !mirror->is_second_pass) {
        mirror->is_second_pass = true;
        begin_pass(mirror);
        return;
    }
    if (failure != NULL)
        mirror->next_since = mirror->since;
    else
        log_debug("%zu of the pool's %zu ads have changed", mirror->stored,
                  map_count(&mirror->copies));
    if (mirror->done != NULL)
        mirror->done(mirror->context, failure);
}

void ad_mirror_refresh(struct ad_mirror *mirror, const struct sinful *collector, refresh_done *done,
                       void *context)
{
    mirror->collector = *collector;
    mirror->done = done;
    mirror->context = context;
    mirror->stored = 0;
    mirror->is_second_pass = false;
    begin_pass(mirror);
}

void ad_mirror_clear(struct ad_mirror *mirror)
{
    map_foreach (entry, &mirror->copies)
        withdraw(mirror, entry->value);
    map_free(&mirror->copies, copy_destroy);
}

struct ad_mirror *ad_mirror_create(struct htcondor *htcondor, enum mirror_use use)
{
    struct ad_mirror mirror = { htcondor, use, .queries = rpc_set_create(&htcondor->options) };

    return xmemdup(&mirror, sizeof(mirror));
}

void ad_mirror_destroy(struct ad_mirror *mirror)
{
    if (mirror == NULL)
        return;
    mirror->done = NULL;
    rpc_set_destroy(mirror->queries, "abandoned");
    map_free(&mirror->copies, copy_destroy);
    free(mirror);
}
