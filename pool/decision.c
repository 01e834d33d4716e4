#include "pool/decision.h"

#include <strings.h>

static size_t text_size(const char *text)
{
    return text != NULL ? strlen(text) + 1 : 0;
}

/* Copies `*text` to `*room`, which moves past it, and points `*text` at the copy. */
static void move_text(char **room, const char **text)
{
    size_t size = text_size(*text);

    if (size == 0)
        return;
    *text = memcpy(*room, *text, size);
    *room += size;
}

static size_t match_size(const struct match *match)
{
    size_t size = sizeof(*match) + text_size(match->slot_name) + text_size(match->submitter) +
                  text_size(match->group) + text_size(match->negotiating_group) +
                  text_size(match->limits);

    size += match->amount_count * sizeof(double);
    for (size_t i = 0; i < match->victim_count; i++) {
        size += sizeof(struct eviction) + text_size(match->victims[i].slot_name) +
                text_size(match->victims[i].submitter);
    }
    return size;
}

struct match *match_copy(const struct match *match)
{
    struct match *copy = xmalloc(match_size(match));
    double *amounts = (double *)(copy + 1);
    struct eviction *victims = (struct eviction *)(amounts + match->amount_count);
    char *room = (char *)(victims + match->victim_count);

    *copy = *match;
    copy->amounts = amounts;
    copy->victims = victims;
    move_text(&room, &copy->slot_name);
    move_text(&room, &copy->submitter);
    move_text(&room, &copy->group);
    move_text(&room, &copy->negotiating_group);
    move_text(&room, &copy->limits);
    for (size_t i = 0; i < match->amount_count; i++)
        amounts[i] = match->amounts[i];
    for (size_t i = 0; i < match->victim_count; i++) {
        victims[i] = match->victims[i];
        move_text(&room, &victims[i].slot_name);
        move_text(&room, &victims[i].submitter);
    }
    return copy;
}

const char *cycle_phase_name(enum cycle_phase phase)
{
    static const char *const names[PHASE_COUNT] = {
        [PHASE_SLOTS] = "slots",       [PHASE_REQUESTS] = "requests", [PHASE_SHARES] = "shares",
        [PHASE_MATCHING] = "matching", [PHASE_REPORT] = "report",
    };

    return names[phase];
}

void decision_destroy(struct decision *decision)
{
    if (decision == NULL)
        return;
    vec_free(&decision->matches);
    vec_free(&decision->drains);
    vec_free(&decision->refusing_slots);
    vec_free(&decision->reservations);
    vec_free(&decision->outcomes);
    vec_free(&decision->submitters);
    vec_free(&decision->groups);
    vec_free(&decision->limits);
    vec_free(&decision->offline_matches);
    vec_free(&decision->overdrafts);
    vec_free(&decision->unsorted_owners);
    vec_free(&decision->bad_slots);
    vec_free(&decision->reuse_stops);
    request_map_free(&decision->requests);
    arena_free(&decision->arena);
    free(decision);
}

static const struct outcome *outcome_of(const struct decision *decision,
                                        struct mapped_request request)
{
    return &decision->outcomes.items[decision->outcome_of_autocluster[request.autocluster]];
}

const struct outcome *decision_outcome(const struct decision *decision, request_id request,
                                       struct job_id job)
{
    struct mapped_request mapped = request_map_get(&decision->requests, request);

    return job_run_has(mapped.first, mapped.count, job) ? outcome_of(decision, mapped) : NULL;
}

static int compare_requests(const void *left, const void *right)
{
    const struct request_outcome *a = left, *b = right;

    if (a->outcome->queue != b->outcome->queue)
        return COMPARE(a->outcome->queue, b->outcome->queue);
    return job_id_compare(a->first, b->first);
}

request_outcomevec decision_list_requests(const struct decision *decision, int32_t cluster)
{
    size_t id_count = request_map_id_count(&decision->requests);
    uint32_t *matched = xcalloc(id_count + 1, sizeof(*matched));
    request_outcomevec list = { 0 };
    bool is_sorted = true;

    vec_foreach (match, &decision->matches)
        matched[match->request]++;
    for (request_id id = 0; id < id_count; id++) {
        struct mapped_request mapped = request_map_get(&decision->requests, id);

        if (mapped.count == 0 || (cluster != ALL_CLUSTERS && mapped.first.cluster != cluster))
            continue;
        vec_push(&list, (struct request_outcome){ outcome_of(decision, mapped), mapped.first,
                                                  mapped.count, matched[id] });
        is_sorted &=
            list.count == 1 || compare_requests(&vec_last(&list) - 1, &vec_last(&list)) < 0;
    }
    if (!is_sorted)
        vec_sort(&list, compare_requests);
    free(matched);
    return list;
}

const struct group_figures *decision_group(const struct decision *decision, const char *name)
{
    for (size_t i = 0; i < decision->groups.count; i++) {
        const struct group_figures *group = &decision->groups.items[i];

        if (strcasecmp(group->name, name) == 0)
            return group;
    }
    return NULL;
}

char *outcome_job_name(const struct outcome *outcome, struct job_id job)
{
    if (outcome->queue_name == NULL)
        return xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(job));
    return xasprintf("%s#" JOB_ID_FORMAT, outcome->queue_name, JOB_ID_ARGS(job));
}
