#include "allotd/htcondor/schedd/pending_claims.h"

#include "allotd/htcondor/schedd/schedds.h"
#include "base/clock.h"

/* A startd reports within a second. An ad from the middle of a packing shows an id that is in use.
 */
#define QUIET_S 1.2
#define SETTLING_MAX_S 5.0
/* A schedd that has no job for a match drops it in silence. HTCondor's cycles are this far apart.
 */
#define UNTAKEN_S 20.0

struct placement {
    struct open_offer *offer;
    char *claim_id; /* NULL if it has none */
    bool has_job;   /* it was taken from the schedd's list */
    bool is_taken;  /* the startd no longer offers the id */
    double made_at;
    double ends_at;
};

/* A slot that has open offers. */
struct berth {
    VEC(struct placement) placements;
    int64_t children;        /* its dynamic slots before them */
    char *offered_ids;       /* as last advertised */
    double first_changed_at; /* 0 unless it is settling */
    double last_changed_at;
};

struct claims {
    struct htcondor *htcondor;
    struct map berths; /* by the slot's name */
};

static const char *ids_offered(const struct ad *secrets)
{
    const char *list = ad_text(secrets, "ClaimIdList");

    if (list[0] != '\0')
        return list;
    return ad_text(secrets, *ad_text(secrets, "ClaimId") != '\0' ? "ClaimId" : "Capability");
}

static bool is_handed_out(const struct berth *berth, struct span id)
{
    vec_foreach (placement, &berth->placements) {
        if (placement->claim_id != NULL && span_equals(id, placement->claim_id))
            return true;
    }
    return false;
}

/* The caller frees it. NULL if there is none. */
static char *free_claim_id(const struct berth *berth, const struct ad *secrets)
{
    struct span rest = span_of(ids_offered(secrets));
    struct span id;

    if (berth->first_changed_at != 0 && *ad_text(secrets, "ClaimIdList") == '\0')
        return NULL;
    while (span_next_word(&rest, " ", &id)) {
        if (!is_handed_out(berth, id))
            return span_dup(id);
    }
    return NULL;
}

static struct berth *enter_berth(struct claims *claims, const struct stored_ad *slot)
{
    struct map_entry *entry = map_entry(&claims->berths, ad_text(slot->ad, "Name"));

    if (entry->value == NULL) {
        struct berth berth = {
            .children = ad_int(slot->ad, "NumDynamicSlots", 0),
            .offered_ids = xstrdup(ids_offered(slot->secrets)),
        };

        entry->value = xmemdup(&berth, sizeof(berth));
    }
    return entry->value;
}

enum claim_outcome claims_open(struct claims *claims, struct open_offer *offer, struct grant *grant)
{
    const char *name = offer_match(offer)->slot_name;
    const struct stored_ad *slot = collector_find(claims->htcondor->collector, "Machine", name);
    struct placement placement = { .offer = offer, .made_at = clock_steady() };
    enum claim_outcome outcome = CLAIM_WAITS;
    struct allot_err err;
    struct berth *berth;

    if (slot == NULL)
        return CLAIM_SLOT_IS_GONE;
    berth = enter_berth(claims, slot);
    placement.claim_id = free_claim_id(berth, slot->secrets);
    if (*ids_offered(slot->secrets) == '\0') {
        outcome = CLAIM_IS_HOPELESS;
        err_set(&err, "it came with no claim id");
    } else if (placement.claim_id != NULL) {
        outcome = grant_make(claims->htcondor, offer, slot, placement.claim_id, grant, &err) == 0
                      ? CLAIM_GRANTED
                      : CLAIM_IS_HOPELESS;
    }
    if (outcome == CLAIM_IS_HOPELESS)
        log_refusal("cannot hand out the slot %s: %s", name, err.text);
    placement.has_job = outcome != CLAIM_IS_HOPELESS;
    placement.ends_at = placement.made_at + UNTAKEN_S;
    vec_push(&berth->placements, placement);
    return outcome;
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    struct claims *claims = context;
    const char *ids = ids_offered(change->secrets);
    struct berth *berth;

    if (change->slot == NO_SLOT || change->before == NULL || map_count(&claims->berths) == 0)
        return;
    berth = map_get(&claims->berths, ad_text(change->before, "Name"));
    if (berth == NULL || (change->after != NULL && strcmp(ids, berth->offered_ids) == 0))
        return;
    free(berth->offered_ids);
    berth->offered_ids = xstrdup(ids);
    berth->last_changed_at = clock_steady();
    if (berth->first_changed_at == 0)
        berth->first_changed_at = berth->last_changed_at;
    vec_foreach (placement, &berth->placements)
        placement->is_taken |= placement->claim_id != NULL && !strstr(ids, placement->claim_id);
}

static bool is_waiting(const struct placement *placement)
{
    return placement->claim_id == NULL && placement->has_job;
}

static bool same_submitter(const struct placement *a, const struct placement *b)
{
    const struct match *first = offer_match(a->offer), *second = offer_match(b->offer);

    return first->queue == second->queue && strcmp(first->submitter, second->submitter) == 0;
}

/* New dynamic slots that we did not hand out are the schedd's own packing. */
static void settle(struct claims *claims, struct berth *berth, const char *name, double now)
{
    const struct stored_ad *slot = collector_find(claims->htcondor->collector, "Machine", name);
    int64_t children = slot != NULL ? ad_int(slot->ad, "NumDynamicSlots", 0) : 0;
    int64_t packed = children - berth->children;
    const struct placement *packer = NULL;

    vec_foreach (placement, &berth->placements) {
        if (placement->is_taken) {
            packed += (int64_t)offer_match(placement->offer)->victim_count - 1;
            packer = packer != NULL ? packer : placement;
        }
        if (placement->is_taken || placement->claim_id == NULL)
            placement->ends_at = now;
    }
    if (packer != NULL && packed > 0 && children > 0) {
        int64_t foreseen = 0;

        vec_foreach (placement, &berth->placements) {
            if (foreseen < packed && is_waiting(placement) && same_submitter(placement, packer)) {
                placement->has_job = false;
                foreseen++;
            }
        }
        schedds_correct(claims->htcondor->schedds, packer->offer, packer->made_at,
                        foreseen - packed);
    }
    berth->children = children;
    berth->first_changed_at = 0;
}

static void remove_placement(struct berth *berth, size_t index)
{
    free(berth->placements.items[index].claim_id);
    berth->placements.items[index] = vec_last(&berth->placements);
    berth->placements.count--;
}

/* A job that was never sent is idle still. What became of one that was, only its schedd knows. */
static void account_for(struct claims *claims, const struct placement *placement)
{
    if (placement->has_job && !placement->is_taken)
        schedds_correct(claims->htcondor->schedds, placement->offer, placement->made_at,
                        is_waiting(placement) ? 1 : 0);
}

static void berth_destroy(void *value)
{
    struct berth *berth = value;

    vec_foreach (placement, &berth->placements)
        free(placement->claim_id);
    vec_free(&berth->placements);
    free(berth->offered_ids);
    free(berth);
}

void claims_tick(struct claims *claims, double now)
{
    map_foreach (entry, &claims->berths) {
        struct berth *berth = entry->value;

        if (berth->first_changed_at != 0 && (now >= berth->last_changed_at + QUIET_S ||
                                             now >= berth->first_changed_at + SETTLING_MAX_S))
            settle(claims, berth, entry->key, now);
        for (size_t i = berth->placements.count; i-- > 0;) {
            if (now >= berth->placements.items[i].ends_at) {
                account_for(claims, &berth->placements.items[i]);
                offer_close(berth->placements.items[i].offer);
                remove_placement(berth, i);
            }
        }
        if (berth->placements.count == 0)
            berth_destroy(map_remove(&claims->berths, entry->key));
    }
}

void claims_forget(struct claims *claims, struct open_offer *offer)
{
    struct berth *berth = map_get(&claims->berths, offer_match(offer)->slot_name);

    for (size_t i = berth->placements.count; i-- > 0;) {
        if (berth->placements.items[i].offer == offer) {
            account_for(claims, &berth->placements.items[i]);
            remove_placement(berth, i);
        }
    }
}

void claims_release_queue(struct claims *claims, uint32_t queue)
{
    map_foreach (entry, &claims->berths) {
        vec_foreach (placement, &((struct berth *)entry->value)->placements) {
            if (offer_match(placement->offer)->queue == queue)
                placement->ends_at = 0;
        }
    }
}

struct claims *claims_create(struct htcondor *htcondor)
{
    struct claims *claims = xcalloc(1, sizeof(*claims));

    claims->htcondor = htcondor;
    claims->berths.ignore_case = true;
    collection_listen(htcondor->collection, on_ad_change, claims);
    return claims;
}

void claims_destroy(struct claims *claims)
{
    map_free(&claims->berths, berth_destroy);
    free(claims);
}
