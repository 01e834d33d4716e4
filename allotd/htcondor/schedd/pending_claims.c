#include "allotd/htcondor/schedd/pending_claims.h"

#include <math.h>

#include "base/clock.h"
#include "pool/attr_names.h"
#include "pool/resources.h"
#include "pool/rollup.h"

/* A startd reports within a second. An ad from amid a chain of leftovers has an id that is in use.
 */
#define QUIET_S 1.5
#define SETTLING_MAX_S 5.0
/* A schedd that has no job for a match drops it in silence. HTCondor's cycles are this far apart.
 */
#define UNTAKEN_S 20.0
/* A slot's matches go in their order, unless the first one's schedd is not ready for this long. */
#define PRECEDENCE_S 2.0

enum {
    /* On a startd that will not end reuse when asked, a fence ends it after this. */
    BLIND_REUSE_S = 120,
    SENT_PER_TURN = 1000,
};

enum claim_progress {
    CLAIM_UNSENT,
    CLAIM_SENT,
    CLAIM_IN_BUDGET, /* it is to take the leftovers of one that was sent */
    CLAIM_LISTED,    /* in its parent's ad. Only its own, which is to come, has its limits */
};

struct pending_claim {
    struct offer *offer;
    enum claim_progress progress;
    bool was_in_budget; /* of a chain that seems to have ended, but may only be slow */
    bool has_evicted;   /* and was refused all the same */
    double widest_cores;
    double ends_at;
    char *name; /* the claim id that it went with; or, once listed, its dynamic slot */
};

/* A slot that has pending claims, or has just had. */
struct matched_slot {
    const char *name;
    VEC(struct pending_claim) claims; /* in the order made */
    char *offered_ids;                /* as last advertised */
    struct map spent_ids;             /* among those: a dynamic slot's ad has come before it */
    struct map listed_children;       /* new ones whose own ads are to come */
    int64_t newest_child_at;          /* before any of this, by the startd's clock */
    int64_t known_children;           /* how many there were then, and those seen since */
    double first_changed_at;          /* of the ids; 0 unless it is settling */
    double last_changed_at;
    double sendable_since; /* 0 unless a match could go */
    double kept_until;

    struct matched_request last_sent; /* it owns both parts; `job` is NULL before the first */
    bool was_fenced;
};

struct pending_claims {
    const struct htcondor *htcondor;
    struct pending_claims_listener listener;
    struct map slots; /* by name */
    struct arena scratch;
    struct buf parent_name;
};

static struct matched_request request_of(const struct pending_claim *claim)
{
    const struct match *match = offer_match(claim->offer);

    return (struct matched_request){ match->queue, match->submitter, offer_job(claim->offer) };
}

static void recount(const struct pending_claims *pending, struct matched_request request,
                    int64_t change)
{
    pending->listener.recount(pending->listener.context, request, change);
}

static const struct stored_ad *stored_slot(const struct pending_claims *pending, const char *name)
{
    return collector_find(pending->htcondor->collector, "Machine", name);
}

static bool has_id_list(const struct ad *secrets)
{
    return *ad_text(secrets, ATTR_CLAIM_ID_LIST) != '\0';
}

static const char *ids_offered(const struct ad *secrets)
{
    if (has_id_list(secrets))
        return ad_text(secrets, ATTR_CLAIM_ID_LIST);
    return ad_text(secrets,
                   *ad_text(secrets, ATTR_CLAIM_ID) != '\0' ? ATTR_CLAIM_ID : ATTR_CAPABILITY);
}

static bool is_under_way(const struct pending_claim *claim)
{
    return claim->progress == CLAIM_SENT || claim->progress == CLAIM_IN_BUDGET;
}

static bool is_handed_out(const struct matched_slot *slot, const char *id)
{
    vec_foreach (claim, &slot->claims) {
        if (is_under_way(claim) && strcmp(claim->name, id) == 0)
            return true;
    }
    return map_has(&slot->spent_ids, id);
}

/* The caller frees it. NULL if there is none. */
static char *free_claim_id(const struct matched_slot *slot, const struct ad *secrets)
{
    struct span rest = span_of(ids_offered(secrets));
    struct span word;

    if (slot->first_changed_at != 0 && !has_id_list(secrets))
        return NULL;
    while (span_next_word(&rest, " ", &word)) {
        char *id = span_dup(word);

        if (!is_handed_out(slot, id))
            return id;
        free(id);
    }
    return NULL;
}

static int64_t newest_child_at(struct pending_claims *pending, const struct ad *slot)
{
    struct rollup rollup = rollup_read(pending->htcondor->evaluator, slot, &pending->scratch);
    int64_t newest = 0;

    for (size_t i = 0; i < rollup.count; i++) {
        if (rollup.entries[i].entered_at > newest)
            newest = rollup.entries[i].entered_at;
    }
    arena_reset(&pending->scratch);
    return newest;
}

bool pending_claims_add(struct pending_claims *pending, struct offer *offer, double widest_cores)
{
    const struct stored_ad *stored = stored_slot(pending, offer_match(offer)->slot_name);
    struct map_entry *entry;
    struct matched_slot *slot;

    if (stored == NULL)
        return false;
    entry = map_entry(&pending->slots, offer_match(offer)->slot_name);
    if (entry->value == NULL) {
        struct matched_slot made = {
            .name = entry->key,
            .offered_ids = xstrdup(ids_offered(stored->secrets)),
            .newest_child_at = newest_child_at(pending, stored->ad),
            .known_children = ad_int(stored->ad, ATTR_NUM_DYNAMIC_SLOTS, 0),
        };

        entry->value = xmemdup(&made, sizeof(made));
    }
    slot = entry->value;
    vec_push(&slot->claims,
             (struct pending_claim){ offer, CLAIM_UNSENT, .widest_cores = widest_cores,
                                     .ends_at = clock_steady() + UNTAKEN_S });
    return true;
}

/* Returns its offer, for the caller to end. */
static struct offer *remove_claim(struct matched_slot *slot, struct pending_claim *claim)
{
    struct offer *offer = claim->offer;

    free(claim->name);
    memmove(claim, claim + 1, (size_t)(&vec_last(&slot->claims) - claim) * sizeof(*claim));
    slot->claims.count--;
    return offer;
}

/* Sending. */

/* Whether a job can be had through leftovers, which carry no limits and evict nobody. */
static bool can_share_claim(const struct pending_claim *claim)
{
    const struct match *match = offer_match(claim->offer);

    return claim->progress == CLAIM_UNSENT && isfinite(claim->widest_cores) &&
           match->victim_count == 0 && (match->limits == NULL || match->limits[0] == '\0');
}

static bool can_follow(const struct pending_claim *claim, const struct pending_claim *first)
{
    struct matched_request own = request_of(claim), firsts = request_of(first);

    return claim != first && can_share_claim(claim) && can_share_claim(first) &&
           own.queue == firsts.queue && strcmp(own.submitter, firsts.submitter) == 0;
}

/* Makes the fence for `first`, and puts the claims that it admits in its budget. */
static struct fence plan_fence(struct pending_claims *pending, struct matched_slot *slot,
                               const struct stored_ad *stored, const struct pending_claim *first,
                               const char *id)
{
    struct fence fence = {
        .jobs = 1,
        .first_cores = offer_match(first->offer)->cores,
        .cores = offer_match(first->offer)->cores,
        .widest_cores = first->widest_cores,
        .free_cores = ad_real(stored->ad, ATTR_CPUS, 0),
        .newest_child_at = newest_child_at(pending, stored->ad),
    };

    if (!pending->listener.can_stop_reuse(pending->listener.context, stored->ad))
        fence.reuse_until = clock_epoch() + BLIND_REUSE_S;
    if (!ad_bool(stored->ad, ATTR_PARTITIONABLE_SLOT, false) || has_id_list(stored->secrets))
        return fence;
    vec_foreach (claim, &slot->claims) {
        if (can_follow(claim, first)) {
            fence.jobs++;
            fence.cores += offer_match(claim->offer)->cores;
            fence.widest_cores = fmax(fence.widest_cores, claim->widest_cores);
        }
    }
    vec_foreach (claim, &slot->claims) {
        if (fence_admits_leftovers(&fence) && can_follow(claim, first)) {
            claim->progress = CLAIM_IN_BUDGET;
            claim->name = xstrdup(id);
            claim->ends_at = clock_steady() + UNTAKEN_S;
        }
    }
    return fence;
}

static void forget_last_sent(struct matched_slot *slot)
{
    free((char *)slot->last_sent.submitter);
    ad_release(slot->last_sent.job);
}

/* Takes over `id`. */
static int send_claim(struct pending_claims *pending, struct matched_slot *slot,
                      struct pending_claim *claim, char *id, struct match_message *message)
{
    const struct htcondor *htcondor = pending->htcondor;
    const struct stored_ad *stored = stored_slot(pending, slot->name);
    struct matched_request request = request_of(claim);
    bool is_fenced = htcondor->enforces_matches && fence_is_possible(stored->ad, request.submitter);
    struct fence fence = { 0 };
    struct allot_err err;

    if (is_fenced)
        fence = plan_fence(pending, slot, stored, claim, id);
    claim->progress = CLAIM_SENT;
    claim->name = id;
    if (match_message_make(htcondor, claim->offer, stored, id, is_fenced ? &fence : NULL, message,
                           &err) < 0) {
        log_refusal("cannot hand out the slot %s: %s", slot->name, err.text);
        recount(pending, request, 1);
        claim->ends_at = 0;
        return -1;
    }
    claim->ends_at = clock_steady() + UNTAKEN_S;
    if (!claim->has_evicted)
        offer_sent(claim->offer);
    forget_last_sent(slot);
    slot->last_sent =
        (struct matched_request){ request.queue, xstrdup(request.submitter), ad_keep(request.job) };
    slot->was_fenced = is_fenced;
    slot->sendable_since = 0;
    return 0;
}

static bool others_may_pass(const struct matched_slot *slot, const struct stored_ad *stored)
{
    return has_id_list(stored->secrets) ||
           (slot->sendable_since != 0 && clock_steady() >= slot->sendable_since + PRECEDENCE_S);
}

bool pending_claims_send(struct pending_claims *pending, uint32_t queue, match_sender *send,
                         void *context)
{
    size_t sent = 0;

    map_foreach (entry, &pending->slots) {
        struct matched_slot *slot = entry->value;
        const struct stored_ad *stored = NULL;
        struct match_message message;
        char *id;

        if (sent >= SENT_PER_TURN)
            return false;
        vec_foreach (claim, &slot->claims) {
            if (claim->progress != CLAIM_UNSENT || claim->ends_at == 0)
                continue;
            if (stored == NULL && (stored = stored_slot(pending, slot->name)) == NULL)
                break;
            if (request_of(claim).queue != queue && others_may_pass(slot, stored))
                continue;
            if (request_of(claim).queue != queue ||
                (id = free_claim_id(slot, stored->secrets)) == NULL)
                break;
            if (send_claim(pending, slot, claim, id, &message) == 0)
                send(context, request_of(claim).submitter, message);
            sent++;
        }
    }
    return true;
}

static void announce_sendable(struct pending_claims *pending, struct matched_slot *slot, double now)
{
    const struct stored_ad *stored = NULL;

    vec_foreach (claim, &slot->claims) {
        if (claim->progress != CLAIM_UNSENT)
            continue;
        if (stored == NULL) {
            char *id;

            stored = stored_slot(pending, slot->name);
            id = stored != NULL ? free_claim_id(slot, stored->secrets) : NULL;
            if (id == NULL)
                break;
            free(id);
            if (slot->sendable_since == 0)
                slot->sendable_since = now;
        }
        pending->listener.can_send(pending->listener.context, request_of(claim).queue);
        if (!others_may_pass(slot, stored))
            return;
    }
}

/* Following the ads. */

static struct pending_claim *find_claim(const struct matched_slot *slot,
                                        enum claim_progress progress, const char *submitter)
{
    vec_foreach (claim, &slot->claims) {
        if (claim->progress == progress &&
            (submitter == NULL || strcmp(request_of(claim).submitter, submitter) == 0))
            return claim;
    }
    return NULL;
}

static bool has_claims_under_way(const struct matched_slot *slot)
{
    return find_claim(slot, CLAIM_SENT, NULL) != NULL ||
           find_claim(slot, CLAIM_IN_BUDGET, NULL) != NULL;
}

static struct pending_claim *find_budgeted(const struct matched_slot *slot, const char *submitter)
{
    vec_foreach (claim, &slot->claims) {
        if ((claim->progress == CLAIM_IN_BUDGET ||
             (claim->progress == CLAIM_UNSENT && claim->was_in_budget)) &&
            strcmp(request_of(claim).submitter, submitter) == 0)
            return claim;
    }
    return NULL;
}

/* The pending claim that a new dynamic slot stands for, or NULL if the schedd has helped itself. */
static struct pending_claim *claim_of_child(struct pending_claims *pending,
                                            struct matched_slot *slot, const char *submitter)
{
    struct pending_claim *claim = find_claim(slot, CLAIM_SENT, submitter);

    slot->known_children++;
    if (claim != NULL)
        return claim;
    if ((claim = find_budgeted(slot, submitter)) != NULL) {
        offer_sent(claim->offer); /* only now, since a schedd may take no leftovers */
        return claim;
    }
    if (slot->last_sent.job == NULL || strcmp(slot->last_sent.submitter, submitter) != 0) {
        /* The startd may spell the name otherwise. Or another negotiator was faster. */
        if ((claim = find_claim(slot, CLAIM_SENT, NULL)) != NULL)
            recount(pending, request_of(claim), 0);
        return claim;
    }
    if (slot->was_fenced)
        pending->listener.passed_fence(pending->listener.context, slot->last_sent, slot->name);
    if ((claim = find_claim(slot, CLAIM_UNSENT, submitter)) == NULL)
        recount(pending, slot->last_sent, -1);
    return claim;
}

static void accept_claim(struct matched_slot *slot, struct pending_claim *claim)
{
    if (claim->progress == CLAIM_SENT && strstr(slot->offered_ids, claim->name) != NULL)
        map_entry(&slot->spent_ids, claim->name);
    offer_accept(remove_claim(slot, claim));
}

static void note_listed_child(struct pending_claims *pending, struct matched_slot *slot,
                              const struct rollup_entry *child)
{
    struct pending_claim *claim = claim_of_child(pending, slot, child->submitter);

    map_entry(&slot->listed_children, child->name);
    if (claim != NULL && offer_match(claim->offer)->limits == NULL) {
        accept_claim(slot, claim);
    } else if (claim != NULL) {
        free(claim->name);
        claim->name = xstrdup(child->name);
        claim->progress = CLAIM_LISTED;
        offer_keep_only_limits(claim->offer);
    }
}

static void note_rollup(struct pending_claims *pending, struct matched_slot *slot,
                        const struct ad_change *change)
{
    struct evaluator *ev = pending->htcondor->evaluator;
    struct rollup before = rollup_read(ev, change->before, &pending->scratch);
    struct rollup after = rollup_read(ev, change->after, &pending->scratch);

    for (size_t i = 0; i < after.count; i++) {
        const struct rollup_entry *child = &after.entries[i];
        const struct rollup_entry *known = rollup_find(&before, child->name);

        if (child->is_claimed && stored_slot(pending, child->name) == NULL &&
            (known == NULL || known->entered_at != child->entered_at))
            note_listed_child(pending, slot, child);
    }
    arena_reset(&pending->scratch);
}

static void note_child_ad(struct pending_claims *pending, const struct ad *child)
{
    const char *name = ad_text(child, ATTR_NAME);
    struct pending_claim *claim = NULL;
    struct matched_slot *slot;

    parent_slot_name(&pending->parent_name, name);
    if ((slot = map_get(&pending->slots, buf_text(&pending->parent_name))) == NULL)
        return;
    if (map_has(&slot->listed_children, name)) {
        map_remove(&slot->listed_children, name);
        vec_foreach (listed, &slot->claims) {
            if (listed->progress == CLAIM_LISTED && strcmp(listed->name, name) == 0)
                claim = listed;
        }
    } else if (ad_int(child, ATTR_ENTERED_CURRENT_STATE, INT64_MAX) > slot->newest_child_at) {
        claim = claim_of_child(pending, slot, slot_submitter(child));
    }
    if (claim != NULL)
        accept_claim(slot, claim);
}

static void note_ids(struct matched_slot *slot, const char *ids)
{
    if (strcmp(ids, slot->offered_ids) == 0)
        return;
    free(slot->offered_ids);
    slot->offered_ids = xstrdup(ids);
    slot->last_changed_at = clock_steady();
    slot->kept_until = slot->last_changed_at + QUIET_S;
    if (slot->first_changed_at == 0)
        slot->first_changed_at = slot->last_changed_at;
    map_foreach (spent, &slot->spent_ids) {
        if (strstr(ids, spent->key) == NULL)
            map_remove(&slot->spent_ids, spent->key);
    }
}

/* An offer is closed in the moment that an ad shows it, so that no cycle counts it twice. */
static void on_ad_change(void *context, const struct ad_change *change)
{
    struct pending_claims *pending = context;
    struct pending_claim *claim;
    struct matched_slot *slot;

    if (change->slot == NO_SLOT || map_count(&pending->slots) == 0)
        return;
    if (change->before == NULL) {
        if (ad_bool(change->after, ATTR_DYNAMIC_SLOT, false))
            note_child_ad(pending, change->after);
        return;
    }
    if ((slot = map_get(&pending->slots, ad_text(change->before, ATTR_NAME))) == NULL)
        return;
    note_ids(slot, ids_offered(change->secrets));
    if (change->after == NULL)
        return;
    if (ad_bool(change->after, ATTR_PARTITIONABLE_SLOT, false))
        note_rollup(pending, slot, change);
    else if (slot->first_changed_at != 0 && (claim = find_claim(slot, CLAIM_SENT, NULL)) != NULL)
        accept_claim(slot, claim);
}

/* Ending. */

/* A job that was never sent is idle still. What became of one that was, only its schedd knows. */
static void give_back_job(struct pending_claims *pending, const struct pending_claim *claim)
{
    if (claim->progress != CLAIM_LISTED)
        recount(pending, request_of(claim), claim->progress == CLAIM_SENT ? 0 : 1);
}

/* Where a slot lists no children and their own ads are lost, their number is all that tells. */
static void note_unseen_children(struct pending_claims *pending, struct matched_slot *slot)
{
    const struct stored_ad *stored = stored_slot(pending, slot->name);
    int64_t children = stored != NULL ? ad_int(stored->ad, ATTR_NUM_DYNAMIC_SLOTS, 0) : 0;

    if (stored == NULL || ad_has(stored->ad, ATTR_CHILD_NAME) || slot->last_sent.job == NULL ||
        children > (int64_t)CORES_MAX)
        return;
    while (slot->known_children < children) {
        struct pending_claim *claim = claim_of_child(pending, slot, slot->last_sent.submitter);

        if (claim != NULL)
            accept_claim(slot, claim);
    }
    slot->known_children = children;
}

static bool has_settled(const struct matched_slot *slot, double now)
{
    return (slot->was_fenced && !has_claims_under_way(slot)) ||
           now >= slot->last_changed_at + QUIET_S || now >= slot->first_changed_at + SETTLING_MAX_S;
}

static void send_again(struct pending_claim *claim, double now)
{
    free(claim->name);
    claim->name = NULL;
    claim->progress = CLAIM_UNSENT;
    claim->ends_at = now + UNTAKEN_S;
}

static bool has_evicted_all(const struct pending_claims *pending, const struct pending_claim *claim)
{
    const struct match *match = offer_match(claim->offer);

    for (size_t i = 0; i < match->victim_count; i++) {
        if (stored_slot(pending, match->victims[i].slot_name) != NULL)
            return false;
    }
    return match->victim_count > 0;
}

/* For a claim whose id was used up, with no job to show for it. True if it is to go once more. */
static bool retry_spent_claim(struct pending_claims *pending, struct pending_claim *claim,
                              bool first_was_taken, double now)
{
    if (claim->progress == CLAIM_IN_BUDGET && first_was_taken) {
        /*
         * The chain has stopped short. Were the rest matched elsewhere, a schedd that is only slow
         * would start them twice. Here they get the id that it holds for the leftovers, which works
         * once.
         */
        claim->was_in_budget = true;
    } else if (claim->has_evicted || has_evicted_all(pending, claim)) {
        /*
         * A startd counts a victim's GPUs as free only seconds later, and refuses until then. Were
         * the room given up, the victim's job would get it back, and be evicted again.
         */
        claim->has_evicted = true;
        offer_drop_victims(claim->offer);
    } else {
        return false;
    }
    send_again(claim, now);
    return true;
}

static void end_fruitless_claims(struct pending_claims *pending, struct matched_slot *slot,
                                 double now)
{
    double seen_at = fmin(now, pending->htcondor->ads_read_at);
    bool settles = slot->first_changed_at != 0 && has_settled(slot, seen_at);
    bool has_no_id = slot->offered_ids[0] == '\0';
    bool first_was_taken;

    if (settles) {
        note_unseen_children(pending, slot);
        slot->first_changed_at = 0;
    }
    first_was_taken = find_claim(slot, CLAIM_SENT, NULL) == NULL;
    if (has_no_id && slot->claims.count > 0 && stored_slot(pending, slot->name) != NULL)
        log_refusal("cannot hand out the slot %s: it came with no claim id", slot->name);
    for (size_t i = slot->claims.count; i-- > 0;) {
        struct pending_claim *claim = &slot->claims.items[i];
        bool is_spent = is_under_way(claim) && settles && !strstr(slot->offered_ids, claim->name);
        bool is_refused = has_no_id || claim->progress == CLAIM_SENT;

        if (is_spent && !has_no_id && retry_spent_claim(pending, claim, first_was_taken, now))
            continue;
        if (!is_spent && !has_no_id && seen_at < claim->ends_at)
            continue;
        give_back_job(pending, claim);
        if (is_refused)
            offer_refuse(remove_claim(slot, claim), now);
        else
            offer_close(remove_claim(slot, claim));
    }
}

static void matched_slot_destroy(void *value)
{
    struct matched_slot *slot = value;

    vec_foreach (claim, &slot->claims)
        free(claim->name);
    vec_free(&slot->claims);
    free(slot->offered_ids);
    map_free(&slot->spent_ids, NULL);
    map_free(&slot->listed_children, NULL);
    forget_last_sent(slot);
    free(slot);
}

bool pending_claims_tick(struct pending_claims *pending, double now)
{
    map_foreach (entry, &pending->slots) {
        struct matched_slot *slot = entry->value;

        if (slot->claims.count > 0)
            slot->kept_until = now + QUIET_S;
        end_fruitless_claims(pending, slot, now);
        announce_sendable(pending, slot, now);
        if (slot->claims.count == 0 &&
            fmin(now, pending->htcondor->ads_read_at) >= slot->kept_until)
            matched_slot_destroy(map_remove(&pending->slots, entry->key));
    }
    return map_count(&pending->slots) > 0;
}

void pending_claims_forget(struct pending_claims *pending, struct offer *offer)
{
    struct matched_slot *slot = map_get(&pending->slots, offer_match(offer)->slot_name);

    vec_foreach (claim, &slot->claims) {
        if (claim->offer == offer) {
            give_back_job(pending, claim);
            remove_claim(slot, claim);
            return;
        }
    }
}

void pending_claims_release(struct pending_claims *pending, uint32_t queue)
{
    map_foreach (entry, &pending->slots) {
        vec_foreach (claim, &((struct matched_slot *)entry->value)->claims) {
            if (request_of(claim).queue == queue)
                claim->ends_at = 0;
        }
    }
}

void pending_claims_prolong(struct pending_claims *pending, uint32_t queue)
{
    double ends_at = clock_steady() + UNTAKEN_S;

    map_foreach (entry, &pending->slots) {
        vec_foreach (claim, &((struct matched_slot *)entry->value)->claims) {
            if (request_of(claim).queue == queue && claim->ends_at != 0)
                claim->ends_at = ends_at;
        }
    }
}

void pending_claims_withdraw(struct pending_claims *pending, uint32_t queue, const char *submitter)
{
    map_foreach (entry, &pending->slots) {
        vec_foreach (claim, &((struct matched_slot *)entry->value)->claims) {
            if (claim->progress == CLAIM_UNSENT && request_of(claim).queue == queue &&
                strcmp(request_of(claim).submitter, submitter) == 0)
                claim->ends_at = 0;
        }
    }
}

void pending_claims_recount(struct pending_claims *pending, uint32_t queue)
{
    map_foreach (entry, &pending->slots) {
        vec_foreach (claim, &((struct matched_slot *)entry->value)->claims) {
            if (request_of(claim).queue == queue &&
                (claim->progress == CLAIM_UNSENT || claim->progress == CLAIM_IN_BUDGET))
                recount(pending, request_of(claim), -1);
        }
    }
}

struct pending_claims *pending_claims_create(const struct htcondor *htcondor,
                                             struct pending_claims_listener listener)
{
    struct pending_claims *pending = xmalloc(sizeof(*pending));

    *pending = (struct pending_claims){ .htcondor = htcondor, .listener = listener };
    collection_listen(htcondor->collection, on_ad_change, pending);
    return pending;
}

void pending_claims_destroy(struct pending_claims *pending)
{
    map_free(&pending->slots, matched_slot_destroy);
    arena_free(&pending->scratch);
    buf_free(&pending->parent_name);
    free(pending);
}
