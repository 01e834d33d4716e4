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
    vec_free(&decision->reservations);
    vec_free(&decision->outcomes);
    vec_free(&decision->submitters);
    vec_free(&decision->groups);
    vec_free(&decision->bad_slots);
    vec_free(&decision->reuse_stops);
    arena_free(&decision->arena);
    free(decision);
}

const struct outcome *decision_outcome(const struct decision *decision, uint32_t queue,
                                       struct job_id job)
{
    for (size_t i = 0; i < decision->outcomes.count; i++) {
        const struct outcome *outcome = &decision->outcomes.items[i];
        int64_t offset = (int64_t)job.proc - outcome->first.proc;

        if (outcome->queue == queue && outcome->first.cluster == job.cluster && offset >= 0 &&
            offset < outcome->count)
            return outcome;
    }
    return NULL;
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

const struct submitter_figures *decision_submitter(const struct decision *decision,
                                                   const char *name)
{
    for (size_t i = 0; i < decision->submitters.count; i++) {
        const struct submitter_figures *submitter = &decision->submitters.items[i];

        if (strcmp(submitter->name, name) == 0)
            return submitter;
    }
    return NULL;
}

char *outcome_job_name(const struct outcome *outcome, struct job_id job)
{
    if (outcome->queue_name == NULL)
        return xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(job));
    return xasprintf("%s#" JOB_ID_FORMAT, outcome->queue_name, JOB_ID_ARGS(job));
}
