#include "negotiator/explain/remedy.h"

static const char *const remedies[REASON_KIND_COUNT] = {
    [REASON_BAD_JOB] = "It cannot start as it is. Remove it, and submit it again mended.",
    [REASON_CONSTRAINT] = "It takes no part in matching while that knob leaves it out.",
    [REASON_PAUSED] = "`allot resume` starts matching again.",
    [REASON_NO_SLOTS] = "Start a node, or see whether NEGOTIATOR_SLOT_CONSTRAINT hides them all.",
    [REASON_PROTOCOL] =
        "Allot's queue runs jobs only on allot-node, and a schedd only on condor_startd.",
    [REASON_NO_MATCH] =
        "Waiting will not help with these slots: change the job, or them, by the clauses below.",
    [REASON_DRAINING] = "It may start when a drain ends, or `allot drain -cancel` ends one.",
    [REASON_DISCONNECTED] =
        "It may start when that node is back: see to its allot-node and its network.",
    [REASON_REFUSING] = "It may start when that slot's clause, shown below, comes true.",
    [REASON_POOL_FULL] = "It starts when a job ends on one of them.",
    [REASON_FRAGMENTED] =
        "Small jobs may keep it so for ever. NEGOTIATOR_HOLD_ROOM gathers room for wide ones.",
    [REASON_ROOM_UNFIT] = "It starts when more comes free on one of them.",
    [REASON_PRIORITY] =
        "It starts when the submitter's use falls below its share, or the others are served.",
    [REASON_QUOTA] =
        "It starts when the group's use falls, or the group gets surplus or a larger quota.",
    [REASON_SURPLUS_CLOSED] = "The surplus opens again when no group with wider jobs has demand.",
    [REASON_CEILING] = "`allot userprio -setceiling` changes the ceiling.",
    [REASON_CONCURRENCY_LIMIT] =
        "It starts when a job under that limit ends, or its _LIMIT knob is raised.",
    [REASON_ROOM_RESERVED] =
        "A job may use that room if it is likely, or states, that it will end in time.",
    [REASON_AWAITING_ROOM] =
        "The first of its kind starts when enough of that slot's jobs have ended.",
    [REASON_BACK_OFF] = "No other free slot takes it. The log says why that one refused.",
    [REASON_OFFLINE] =
        "Its ad has MachineLastMatchTime, on which condor_rooster or a scaler wakes it.",
    [REASON_COSTLY] =
        "It is tried again within a minute. Simplify that clause to be served at once.",
};

/* The caller frees it. */
static char *change_that_lifts(const struct reason *reason)
{
    if (reason->kind == REASON_CEILING)
        return xasprintf("allot userprio -setceiling %s %.0f", reason->subject,
                         ceil(reason->needed));
    if (reason->kind == REASON_QUOTA)
        return xasprintf(KNOB_GROUP_ACCEPT_SURPLUS "_%s = true", reason->subject);
    return xasprintf("%s_LIMIT = %.15g", reason->subject, reason->needed);
}

static void explain_never(struct answer *answer, const struct reason *reason)
{
    char *change = change_that_lifts(reason),
         *less = xasprintf("ask for at most %.7g, or ", reason->limit);

    conclude(answer, "Waiting will not help: %shave an administrator %s%s `%s`.",
             reason->limit > 0 ? less : "",
             reason->kind == REASON_QUOTA ? "raise the quota or " : "",
             reason->kind == REASON_CEILING ? "run" : "set", change);
    json_object_set_new(answer->json, "change", json_text(change));
    free(change);
    free(less);
}

void explain_remedy(struct answer *answer, const struct reason *reason,
                    const struct match_analysis *slots)
{
    bool is_unmatched = reason->kind == REASON_NO_MATCH;

    if (reason->is_never)
        explain_never(answer, reason);
    else if (is_unmatched && slots->reads_clock)
        conclude(
            answer,
            "A clause below reads the clock. Unless time mends it, change the job or the slots.");
    else if (reason->kind == REASON_QUOTA && !weight_fits(reason->needed, reason->limit))
        conclude(answer, "It needs more than all of that, so it starts only when the group gets "
                         "surplus, repayment or a larger quota.");
    else
        conclude(answer, "%s", remedies[reason->kind]);
    json_object_set_new(answer->json, "never",
                        json_boolean(reason->is_never || reason->kind == REASON_BAD_JOB ||
                                     (is_unmatched && !slots->reads_clock)));
}
