#include "pool/reason.h"

/* In a text, $s stands for the subject, and $u, $l and $n for the figures. */
static const struct {
    const char *name;
    const char *text;
} reasons[REASON_KIND_COUNT] = {
    [REASON_BAD_JOB] = { "bad_job", "set aside: $s" },
    [REASON_CONSTRAINT] = { "constraint", "hidden by $s" },
    [REASON_PAUSED] = { "paused", "matching is paused for $s" },
    [REASON_NO_SLOTS] = { "no_slots", "the pool has no slots" },
    [REASON_PROTOCOL] = { "protocol", "no slot speaks its queue's claim protocol" },
    [REASON_NO_MATCH] = { "no_match", "no slot matches" },
    [REASON_DRAINING] = { "draining", "the slots that suit it are draining" },
    [REASON_POOL_FULL] = { "pool_full", "matching slots are busy" },
    [REASON_FRAGMENTED] = { "fragmented",
                            "needs $n cores on one slot; $l are free, but scattered" },
    [REASON_ROOM_UNFIT] = { "room_unfit",
                            "slots with free cores refuse it for now, by memory, disk or START" },
    [REASON_PRIORITY] = { "priority", "others go first: $u in use of a share of $l" },
    [REASON_QUOTA] = { "quota", "quota of $s: $u of $l in use, needs $n" },
    [REASON_SURPLUS_CLOSED] = { "surplus_closed",
                                "surplus is kept for wider jobs: $s has $u of $l in use" },
    [REASON_CEILING] = { "ceiling", "ceiling of $s: $u of $l in use, needs $n" },
    [REASON_CONCURRENCY_LIMIT] = { "concurrency_limit", "limit $s: $u of $l in use, needs $n" },
    [REASON_ROOM_RESERVED] = { "room_held", "the free cores are held for $s" },
    [REASON_AWAITING_ROOM] = { "awaiting_room", "room is being gathered on $s" },
    [REASON_BACK_OFF] = { "back_off", "$s refused a job like it, and is not asked again yet" },
    [REASON_OFFLINE] = { "offline", "$s would take it, but is offline" },
    [REASON_COSTLY] = { "costly", "put off, for the cost of the expressions of $s" },
};

static const struct {
    const char *name;
    const char *label;
} unused[UNUSED_KIND_COUNT] = {
    [UNUSED_CLAIMED_IDLE] = { "claimed_idle", "claimed but idle" },
    [UNUSED_DRAINING] = { "draining", "draining" },
    [UNUSED_OWNER] = { "owner", "owner" },
    [UNUSED_LOW_MEMORY] = { "low_memory", "low memory" },
    [UNUSED_LOW_DISK] = { "low_disk", "low disk" },
    [UNUSED_RESERVED] = { "held", "held for wide jobs" },
    [UNUSED_POLICY] = { "policy", "quota, limit or pause" },
    [UNUSED_NO_MATCH] = { "no_match", "no job matches" },
    [UNUSED_NO_DEMAND] = { "no_demand", "no idle jobs" },
};

const char *reason_name(enum reason_kind kind)
{
    return reasons[kind].name;
}

static void print_field(struct buf *out, const struct reason *reason, char field)
{
    if (field == 's')
        buf_puts(out, reason->subject != NULL ? reason->subject : "the pool");
    else if (field == 'u')
        buf_printf(out, "%.7g", reason->used);
    else if (field == 'l')
        buf_printf(out, "%.7g", reason->limit);
    else
        buf_printf(out, "%.7g", reason->needed);
}

void reason_print(struct buf *out, const struct reason *reason)
{
    for (const char *text = reasons[reason->kind].text; *text != '\0'; text++) {
        if (*text == '$')
            print_field(out, reason, *++text);
        else
            buf_putc(out, *text);
    }
}

const char *unused_name(enum unused_kind kind)
{
    return unused[kind].name;
}

const char *unused_label(enum unused_kind kind)
{
    return unused[kind].label;
}
