/* explain_submitter.c - where a submitter stands, and why its jobs are idle. */
#include <inttypes.h>

#include "negotiator/explain/idle_table.h"

/* GROUP.USER@DOMAIN also answers to its name without the group, the domain or both. */
static bool has_name(const struct submitter *submitter, const char *name)
{
    const struct group *group = submitter->group;
    size_t len = strlen(name), group_len = strlen(group->node->name);
    bool has_prefix = group->parent != NULL &&
                      text_starts_folded(submitter->name, group->node->name) &&
                      submitter->name[group_len] == '.';
    const char *forms[] = { submitter->name, submitter->name + (has_prefix ? group_len + 1 : 0) };

    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        if (text_starts_folded(forms[i], name) && (forms[i][len] == '\0' || forms[i][len] == '@'))
            return len > 0;
    }
    return false;
}

static bool is_of_name(const struct cycle *cycle, const struct outcome *outcome, const void *name)
{
    return outcome->submitter != NO_SUBMITTER &&
           has_name(cycle->submitters[outcome->submitter], name);
}

static json_t *show_submitter(struct answer *answer, const struct submitter_figures *figures)
{
    say(answer, "%10.10g %10.10g %10.10g %10" PRIu64 "  %s", tidy(figures->priority),
        tidy(figures->share), tidy(figures->used.weight), figures->idle_jobs, figures->name);
    return json_pack("{so so sf sf sf sI}", "name", json_text(figures->name), "group",
                     json_text(answer->cycle->groups[figures->group].node->name), "priority",
                     figures->priority, "share", figures->share, "used", figures->used.weight,
                     "idle_jobs", (json_int_t)figures->idle_jobs);
}

bool explain_submitter(struct answer *answer, const char *subject)
{
    const struct cycle *cycle = answer->cycle;
    json_t *submitters = NULL, *idle;

    for (size_t i = 0; i < cycle->submitter_count; i++) {
        if (!has_name(cycle->submitters[i], subject))
            continue;
        if (submitters == NULL) {
            submitters = json_array();
            say_heading(answer, "submitter", subject);
            say_gap(answer);
            say(answer, "%10s %10s %10s %10s", "Priority", "Share", "In use", "Idle jobs");
        }
        json_array_append_new(submitters,
                              show_submitter(answer, &cycle->decision->submitters.items[i]));
    }
    if (submitters == NULL)
        return false;
    idle = show_idle_jobs(answer, is_of_name, subject);
    if (json_array_size(idle) == 0) {
        say_gap(answer);
        conclude(answer, "It has no idle jobs.");
    }
    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        if (is_of_name(cycle, &cycle->decision->outcomes.items[i], subject) &&
            explain_sorting_cost(answer, cycle->autoclusters[i]))
            break;
    }
    json_object_update_new(answer->json,
                           json_pack("{so so}", "submitters", submitters, "idle", idle));
    return true;
}
