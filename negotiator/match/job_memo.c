#include "negotiator/match/job_memo.h"

#include "negotiator/match/search_cache.h"

enum {
    ACCEPTANCE_BITS = 2,
    ACCEPTANCE_MASK = (1 << ACCEPTANCE_BITS) - 1,
};

static void profile_slot(struct search_cache *cache, slot_id slot)
{
    const struct slot_record *record = record_of(cache->index, slot);
    struct profiled_slot *profiled = &cache->memos.profiled.items[slot];
    uint32_t profile = record_is_whole(record) ? examiner_profile(&cache->examiner, slot) : 0;

    if (profile != profiled->profile)
        *profiled = (struct profiled_slot){ profile, (uint32_t)cache->changes };
}

static void update_profiles(struct search_cache *cache, bool are_all_stale)
{
    struct memo_context *memos = &cache->memos;
    size_t id_count = cache->index->records.count;

    vec_reserve(&memos->profiled, id_count);
    if (are_all_stale || cache->changes - memos->profiled_at > CHANGES_LOGGED) {
        for (slot_id slot = 0; slot < id_count; slot++)
            profile_slot(cache, slot);
    } else {
        for (uint64_t change = memos->profiled_at + 1; change <= cache->changes; change++)
            profile_slot(cache, memos->log[change % CHANGES_LOGGED]);
    }
    memos->profiled_at = cache->changes;
}

/*
 * Brings the profiles up to date, and empties a memo of an earlier epoch. False while memos are of
 * no use. An epoch costs a look at every slot, so a cycle begins one at most.
 */
static bool open_memo(struct search_cache *cache, struct job_memo *memo)
{
    struct memo_context *memos = &cache->memos;
    uint64_t cycle = cache->index->cycle;

    if (memo == NULL || cycle == 1)
        return false;
    if (cache->changed.count > 0)
        search_cache_take_in_changes(cache);
    if (memos->epoch == 0 || memos->basis != examiner_profile_basis(&cache->examiner)) {
        if (memos->epoch_cycle == cycle)
            return false;
        memos->epoch = ++cache->index->memo_epochs;
        memos->epoch_cycle = cycle;
        memos->basis = examiner_profile_basis(&cache->examiner);
        memos->listed_to = 0;
        update_profiles(cache, true);
    } else if (memos->profiled_at != cache->changes) {
        update_profiles(cache, false);
    }
    if (memo->epoch != memos->epoch)
        *memo = (struct job_memo){ .epoch = memos->epoch };
    return true;
}

static struct changed_slot describe_slot(const struct search_cache *cache, slot_id slot,
                                         uint32_t since)
{
    const struct slot_record *record = record_of(cache->index, slot);
    struct profiled_slot profiled = cache->memos.profiled.items[slot];
    struct changed_slot changed = {
        .slot = slot,
        .offered_by = record_is_on_offer(record) ? record->slot.protocol : 0,
        .consumption_bit = examiner_consumption_bit(&cache->examiner, slot),
        .profile = profiled.profile,
        .has_new_profile = profiled.since > since,
    };

    for (size_t i = 0; record_is_carvable(record) && i < STANDARD_RESOURCES; i++)
        changed.free[i] = (float)record_free(record)->of[i];
    return changed;
}

static void list_slot(struct search_cache *cache, slot_id slot, uint32_t since)
{
    struct memo_context *memos = &cache->memos;

    for (size_t i = 0; i < memos->changed_count; i++) {
        if (memos->changed[i].slot == slot)
            return;
    }
    if (memos->changed_count++ < CHANGED_SLOTS_MAX)
        memos->changed[memos->changed_count - 1] = describe_slot(cache, slot, since);
}

/* Fills in the context's `changed`. False if they are too many, or `since` is 0. */
static bool list_changes(struct search_cache *cache, uint32_t since)
{
    struct memo_context *memos = &cache->memos;

    if (since == 0 || cache->changes - since > CHANGES_LOGGED)
        return false;
    if (memos->listed_from != since || memos->listed_to != cache->changes) {
        memos->listed_from = since;
        memos->listed_to = cache->changes;
        memos->changed_count = 0;
        for (uint64_t change = since + 1;
             change <= cache->changes && memos->changed_count <= CHANGED_SLOTS_MAX; change++)
            list_slot(cache, memos->log[change % CHANGES_LOGGED], since);
    }
    return memos->changed_count <= CHANGED_SLOTS_MAX;
}

/* Whether what was just found for the examiner's job holds for its autocluster in later cycles. */
static bool is_lasting(const struct search_cache *cache, const struct job_query *query)
{
    for (size_t i = 0; i < query->job.count; i++) {
        if (name_set_has(&cache->examiner.clause_cache.autoclusters->names,
                         query->job.bindings[i].key))
            return false;
    }
    return cache->memos.basis == examiner_profile_basis(&cache->examiner);
}

static enum acceptance acceptance_of(struct search_cache *cache, const struct job_query *query,
                                     slot_id slot, uint32_t profile)
{
    uint32_t *answer = &query->memo->answers[profile % MEMO_ANSWERS];
    enum acceptance acceptance;

    if (*answer >> ACCEPTANCE_BITS == profile)
        return *answer & ACCEPTANCE_MASK;
    examiner_set_job(&cache->examiner, &query->job);
    acceptance = examiner_acceptance(&cache->examiner, slot);
    if (!is_lasting(cache, query))
        acceptance = ACCEPTANCE_VARIES;
    *answer = profile << ACCEPTANCE_BITS | acceptance;
    return acceptance;
}

/* Rounding to float keeps order, so what is too little here is too little exactly. */
static bool is_too_small(const struct changed_slot *slot, const struct job_memo *memo)
{
    return (slot->consumption_bit & memo->consumption_classes) != 0 &&
           (memo->least[RESOURCE_CPUS] > slot->free[RESOURCE_CPUS] ||
            memo->least[RESOURCE_MEMORY] > slot->free[RESOURCE_MEMORY] ||
            memo->least[RESOURCE_DISK] > slot->free[RESOURCE_DISK]);
}

bool memo_finds_no_idle_slot(struct search_cache *cache, const struct job_query *query)
{
    const struct memo_context *memos = &cache->memos;
    struct job_memo *memo = query->memo;

    if (!open_memo(cache, memo) || !list_changes(cache, memo->unmatched_at))
        return false;
    for (size_t i = 0; i < memos->changed_count; i++) {
        const struct changed_slot *slot = &memos->changed[i];

        if ((slot->offered_by & query->protocols) != 0 && !is_too_small(slot, memo) &&
            (slot->profile == 0 ||
             acceptance_of(cache, query, slot->slot, slot->profile) != REFUSES_ALWAYS))
            return false;
    }
    memo->unmatched_at = (uint32_t)cache->changes;
    return true;
}

void memo_note_no_idle_slot(struct search_cache *cache, const struct job_query *query)
{
    struct job_memo *memo = query->memo;

    if (!open_memo(cache, memo) || !is_lasting(cache, query))
        return;
    memo->unmatched_at = (uint32_t)cache->changes;
    memo->consumption_classes = examiner_least_demand(&cache->examiner, memo->least);
}

enum acceptance memo_acceptance(struct search_cache *cache, const struct job_query *query,
                                slot_id slot)
{
    uint32_t profile = cache->memos.profiled.items[slot].profile;

    return profile != 0 ? acceptance_of(cache, query, slot, profile) : REFUSES_ALWAYS;
}

static bool refuses(struct search_cache *cache, const struct job_query *query, slot_id slot)
{
    return memo_acceptance(cache, query, slot) >= REFUSES_IF_FREE;
}

bool memo_knows_refusal(struct search_cache *cache, const struct job_query *query, slot_id slot)
{
    uint32_t profile, answer;

    if (!open_memo(cache, query->memo))
        return false;
    profile = cache->memos.profiled.items[slot].profile;
    answer = query->memo->answers[profile % MEMO_ANSWERS];
    return answer >> ACCEPTANCE_BITS == profile && (answer & ACCEPTANCE_MASK) >= REFUSES_IF_FREE;
}

void memo_note_refusal(struct search_cache *cache, const struct job_query *query, slot_id slot)
{
    if (open_memo(cache, query->memo))
        memo_acceptance(cache, query, slot);
}

static bool is_claimable(const struct search_cache *cache, const struct job_query *query,
                         slot_id slot)
{
    return (record_of(cache->index, slot)->slot.protocol & query->protocols) != 0;
}

/* Whether the slot leaves the job its acceptor, or its lack of one that its queue can claim. */
static bool leaves_acceptor(struct search_cache *cache, const struct job_query *query,
                            const struct changed_slot *slot)
{
    const struct diagnosis *diagnosis = &query->memo->diagnosis;
    bool has_claimable = diagnosis->mismatch <= MISMATCH_BUSY;

    if (!slot->has_new_profile)
        return true;
    if (slot->slot != diagnosis->acceptor)
        return has_claimable || refuses(cache, query, slot->slot);
    return memo_acceptance(cache, query, slot->slot) == ACCEPTS_IF_FREE &&
           is_claimable(cache, query, slot->slot) == has_claimable;
}

/* Whether the free cores that the job could use are sure to be enough, or too few, as before. */
static bool leaves_fragments(struct search_cache *cache, const struct job_query *query,
                             const struct changed_slot *slot)
{
    const struct diagnosis *diagnosis = &query->memo->diagnosis;

    if (diagnosis->mismatch == MISMATCH_FRAGMENTED)
        return (diagnosis->fragments & fragment_bit(slot->slot)) == 0;
    return diagnosis->mismatch != MISMATCH_BUSY || (slot->offered_by & query->protocols) == 0 ||
           slot->free[RESOURCE_CPUS] == 0 || refuses(cache, query, slot->slot);
}

bool memo_may_have_diagnosis(struct search_cache *cache, struct job_memo *memo)
{
    return open_memo(cache, memo) && list_changes(cache, memo->diagnosed_at);
}

enum memo_standing memo_check_diagnosis(struct search_cache *cache, const struct job_query *query,
                                        double free_cores)
{
    const struct memo_context *memos = &cache->memos;
    struct job_memo *memo = query->memo;
    enum memo_standing standing = MEMO_STANDS;

    if (!memo_may_have_diagnosis(cache, memo))
        return MEMO_IS_VOID;
    if (free_cores < memo->cores && memo->diagnosis.mismatch == MISMATCH_FRAGMENTED)
        memo->diagnosis.mismatch = MISMATCH_BUSY;
    for (size_t i = 0; i < memos->changed_count; i++) {
        if (!leaves_acceptor(cache, query, &memos->changed[i]))
            return MEMO_IS_VOID;
        if (standing == MEMO_STANDS && free_cores >= memo->cores &&
            !leaves_fragments(cache, query, &memos->changed[i]))
            standing = MEMO_NEEDS_RECOUNT;
    }
    memo->diagnosed_at = (uint32_t)cache->changes;
    return standing;
}

void memo_note_diagnosis(struct search_cache *cache, const struct job_query *query,
                         struct diagnosis diagnosis, double cores)
{
    struct job_memo *memo = query->memo;

    if (!open_memo(cache, memo) || !is_lasting(cache, query))
        return;
    memo->diagnosed_at = (uint32_t)cache->changes;
    memo->diagnosis = diagnosis;
    memo->cores = cores;
}
