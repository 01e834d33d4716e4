#include "negotiator/match/availability.h"

#include <strings.h>

#include "classad/print.h"
#include "negotiator/match/choice.h"
#include "negotiator/match/clause.h"
#include "pool/attr_names.h"

enum {
    LEAST_CORES_MAX = 64
};

static struct ad_view view_if_free(const struct match_index *index,
                                   const struct slot_record *record)
{
    return record_is_carvable(record) ? record_whole(index, record)->view : record_view(record);
}

static bool is_in_state(const struct ad *slot, const char *state)
{
    return strcasecmp(ad_text(slot, ATTR_STATE), state) == 0;
}

/* Stands for any job, and notes whether an expression asks it for an attribute. */
struct probe {
    struct ad_view job;
    bool was_read;
    const struct slot_record *carved; /* unless NULL, its resources other than cores count too */
};

static void note_read(void *context, const struct ad_view *view, struct ad_key key)
{
    struct probe *probe = context;

    probe->was_read |= view == &probe->job ||
                       (probe->carved != NULL && record_carves(probe->carved, key) &&
                        !ad_key_equals(key, probe->carved->resources->items[RESOURCE_CPUS].name));
}

/* Adds the clause's enum term_reads bits to `*all_reads`. */
static bool refuses_probe(const struct match_index *index, const struct clause *clause,
                          const struct ad_view *slot, const struct slot_record *carved,
                          unsigned *all_reads)
{
    /* A view with nothing in it would not be asked. */
    const struct ad_binding owner = { index->keys[KEY_OWNER], value_undefined() };
    struct probe probe = { .job = { .bindings = &owner, .count = 1 }, .carved = carved };
    unsigned reads;
    bool holds;

    if (clause->term == NULL)
        return true;
    evaluator_watch(index->ev, note_read, &probe);
    holds = value_is_true(eval_term(index->ev, clause->term, slot, &probe.job));
    reads = evaluator_reads(index->ev);
    evaluator_watch(index->ev, NULL, NULL);
    *all_reads |= reads;
    return !holds && !probe.was_read && (reads & (READS_RANDOM | READS_UNKNOWN)) == 0;
}

static bool refuses_all(const struct match_index *index, const struct clause *clause,
                        const struct ad_view *slot, unsigned *all_reads)
{
    return refuses_probe(index, clause, slot, NULL, all_reads);
}

static bool refuses_with_cores(const struct match_index *index, const struct slot_record *record,
                               const clausevec *clauses, int cores)
{
    struct amounts amounts = record->pslot->advertised;
    struct portion portion;

    amounts.of[RESOURCE_CPUS] = cores;
    portion_fill(index, record, &amounts, &portion);
    vec_foreach (clause, clauses) {
        unsigned reads = 0;

        if (refuses_probe(index, clause, &portion.view, record, &reads) && reads == 0)
            return true;
    }
    return false;
}

int slot_least_cores(const struct match_index *index, slot_id slot)
{
    const struct slot_record *record = record_of(index, slot);
    int *least = &record->pslot->least_cores;
    clausevec clauses = { 0 };

    if (*least >= 0)
        return *least;
    clauses_of_attribute(&clauses, record->slot.ad, requirements_key(index, record), NULL);
    for (*least = 0;
         *least < LEAST_CORES_MAX && refuses_with_cores(index, record, &clauses, *least);)
        ++*least;
    vec_free(&clauses);
    return *least;
}

static bool find_refusal(struct match_index *index, struct slot_record *record,
                         struct clause *found)
{
    struct ad_view slot = view_if_free(index, record);
    unsigned reads = 0;
    clausevec clauses = { 0 };
    bool is_found = false;

    record_seed(index, record);
    clauses_of_attribute(&clauses, record->slot.ad, requirements_key(index, record), NULL);
    for (size_t i = 0; i < clauses.count && !is_found; i++) {
        *found = clauses.items[i];
        is_found = refuses_all(index, found, &slot, &reads);
    }
    vec_free(&clauses);
    record->is_known_available = !is_found && reads == 0;
    return is_found;
}

enum availability slot_availability(struct match_index *index, slot_id slot)
{
    struct slot_record *record = record_of(index, slot);
    struct clause clause;

    if (record->is_known_available)
        return SLOT_AVAILABLE;
    if (ad_bool(record->slot.ad, ATTR_DISCONNECTED, false))
        return SLOT_DISCONNECTED;
    if (record->slot.is_draining || is_in_state(record->slot.ad, "Drained"))
        return SLOT_DRAINING;
    return find_refusal(index, record, &clause) ? SLOT_REFUSING : SLOT_AVAILABLE;
}

void slot_refusal_print(struct buf *out, struct match_index *index, slot_id slot)
{
    struct slot_record *record = record_of(index, slot);
    const struct ad *ad = record->slot.ad;
    struct buf text = { 0 };
    struct clause clause;
    struct ad_attr is_owner;
    const char *attribute;

    if (!find_refusal(index, record, &clause))
        return;
    attribute = clause_print(&text, &clause, ad);
    /* Outside START, a slot says no more than that it is in that state. */
    if (strcasecmp(attribute, ATTR_REQUIREMENTS) == 0 && is_in_state(ad, "Owner") &&
        ad_find(ad, ad_key(ATTR_IS_OWNER), &is_owner)) {
        buf_puts(out, ATTR_IS_OWNER ": ");
        ad_attr_print(out, &is_owner, SYNTAX_OLD);
    } else {
        buf_printf(out, "%s: %s", attribute, buf_text(&text));
    }
    buf_free(&text);
}

struct ad_key slot_conditions_key(struct match_index *index, slot_id slot)
{
    return slot_availability(index, slot) == SLOT_DISCONNECTED
               ? ad_key(ATTR_START)
               : requirements_key(index, record_of(index, slot));
}

bool slot_suits_if_available(struct match_index *index, const struct job_query *query, slot_id slot)
{
    const struct slot_record *record = record_of(index, slot);
    struct ad_view view = view_if_free(index, record);
    unsigned reads = 0;
    clausevec clauses = { 0 };
    struct slot_demand demand;
    bool suits = true;

    if (!match_index_would_suit(index, query, slot) ||
        !demand_on(index, record, &view, &query->job, &demand) ||
        (record_is_carvable(record) &&
         !amounts_fit(&demand.taken, &record_whole(index, record)->amounts)))
        return false;
    /* A drain has replaced START. */
    if (slot_availability(index, slot) != SLOT_DRAINING)
        clauses_of_attribute(&clauses, record->slot.ad, slot_conditions_key(index, slot), NULL);
    vec_foreach (clause, &clauses) {
        suits = suits && (refuses_all(index, clause, &view, &reads) ||
                          value_is_true(eval_term(index->ev, clause->term, &view, &demand.job)));
    }
    vec_free(&clauses);
    return suits;
}
