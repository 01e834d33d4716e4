/*
 * fault_pause.c - a node that has failed a job refuses others for a while, or it would draw in the
 * whole queue and fail each job in turn. The pause is only for that job's submitter, since a fault
 * may show with one person's jobs alone.
 */
#include <math.h>

#include "allot-node/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "pool/attr_names.h"

enum {
    PAUSE_FIRST_S = 2,
    PAUSE_MAX_S = 600, /* after this long without a fault, the next is a first one again */
};

struct fault_pause {
    double seconds;
    double ends_at; /* by the steady clock */
    struct allot_err fault;
};

void fault_note(const struct run *run, const char *fault)
{
    struct map_entry *entry =
        map_entry(&run->agent->fault_pauses, ad_text(run->offer, ATTR_SUBMITTER));
    double now = clock_steady();
    struct fault_pause *pause;

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(*pause));
    pause = entry->value;
    if (now < pause->ends_at)
        return;
    if (now > pause->ends_at + PAUSE_MAX_S)
        pause->seconds = 0;
    pause->seconds = fmin(fmax(2 * pause->seconds, PAUSE_FIRST_S), PAUSE_MAX_S);
    pause->ends_at = now + pause->seconds;
    err_set(&pause->fault, "%s", fault);
    log_warning("no job of %s is taken for %.0f s, after %s", entry->key, pause->seconds, fault);
}

int fault_check(const struct agent *agent, const char *submitter, struct allot_err *err)
{
    const struct fault_pause *pause = map_get(&agent->fault_pauses, submitter);

    if (pause == NULL || clock_steady() >= pause->ends_at)
        return 0;
    return err_set(err, "the node pauses after %s", pause->fault.text);
}
