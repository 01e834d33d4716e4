#include "t/match/plain.h"

#include "negotiator/match/merge.h"

static void find_idle(struct choice *choice)
{
    vec_foreach (record, &choice->index->records)
        choice_try_idle(choice, record);
}

static void try_alone(struct choice *choice, const struct slot_record *record)
{
    struct ad_view slot = record_view(record);
    struct incumbent incumbent;

    if (!record->is_evictable || record->is_only_merged || record_is_gone(record) ||
        (record->slot.protocol & choice->query->protocols) == 0 ||
        !both_accept(choice->index, record, &slot, &choice->query->job))
        return;
    incumbent_describe(choice->query, record, &incumbent);
    choice_weigh_eviction(choice, record, &incumbent);
}

struct describer {
    const struct job_query *query;
    struct incumbent incumbent;
};

static struct incumbent *describe(void *context, const struct slot_record *record)
{
    struct describer *describer = context;

    incumbent_describe(describer->query, record, &describer->incumbent);
    return &describer->incumbent;
}

static bool would_accept_if_free(const struct choice *choice, const struct slot_record *record)
{
    const struct portion *whole = record_whole(choice->index, record);
    struct slot_demand demand;

    return record_is_on_offer(record) && (record->slot.protocol & choice->query->protocols) != 0 &&
           demand_on(choice->index, record, &whole->view, &choice->query->job, &demand) &&
           amounts_fit(&demand.taken, &whole->amounts) &&
           both_accept(choice->index, record, &whole->view, &demand.job);
}

static void find_eviction(struct choice *choice)
{
    const struct merge_hints none = { describe,
                                      .context = &(struct describer){ .query = choice->query } };
    prospectvec prospects = { 0 };

    vec_foreach (record, &choice->index->records) {
        try_alone(choice, record);
        if (choice->index->rules->merges_dynamic_slots && record_is_carvable(record) &&
            would_accept_if_free(choice, record)) {
            merge_list_prospects(choice, record, &prospects);
            choice_weigh_merge(choice, record, &prospects, &none);
        }
    }
    vec_free(&prospects);
}

void use_plain_matcher(struct match_index *index)
{
    static const struct searcher plain = { find_idle, find_eviction, NULL };

    index->searcher = &plain;
}
