#include "pool/reason.h"

#include "base/utc.h"

/* In a text, $s stands for the subject, $u, $l and $n for the figures, and $t for the time. */
static const struct {
    const char *name;
    const char *text;
    const char *text_if_never;
} reasons[REASON_KIND_COUNT] = {
    [REASON_BAD_JOB] = { "bad_job", .text = "set aside: $s" },
    [REASON_CONSTRAINT] = { "constraint", .text = "hidden by $s" },
    [REASON_PAUSED] = { "paused", .text = "matching is paused for $s" },
    [REASON_NO_SLOTS] = { "no_slots", .text = "the pool has no slots" },
    [REASON_PROTOCOL] = { "protocol", .text = "no slot speaks its queue's claim protocol" },
    [REASON_NO_MATCH] = { "no_match", .text = "no slot matches" },
    [REASON_DRAINING] = { "draining", .text = "the slots that suit it are draining" },
    [REASON_DISCONNECTED] = { "disconnected",
                              .text = "$s suits it, but has been disconnected since $t" },
    [REASON_REFUSING] = { "refusing", .text = "$s suits it, but refuses all jobs" },
    [REASON_POOL_FULL] = { "pool_full", .text = "matching slots are busy" },
    [REASON_FRAGMENTED] = { "fragmented",
                            .text = "needs $n cores on one slot; $l are free, but scattered" },
    [REASON_ROOM_UNFIT] = { "room_unfit",
                            .text = "slots with free cores refuse it for now, by $s" },
    [REASON_PRIORITY] = { "priority", .text = "others go first: $u in use of a share of $l" },
    [REASON_QUOTA] = { "quota", .text = "quota of $s: $u of $l in use, needs $n",
                       .text_if_never =
                           "can never start: needs $n, and the whole quota of $s is $l" },
    [REASON_SURPLUS_CLOSED] = { "surplus_closed",
                                .text = "surplus is kept for wider jobs: $s has $u of $l in use" },
    [REASON_CEILING] = { "ceiling", .text = "ceiling of $s: $u of $l in use, needs $n",
                         .text_if_never =
                             "can never start: needs $n, and the whole ceiling of $s is $l" },
    [REASON_CONCURRENCY_LIMIT] = { "concurrency_limit",
                                   .text = "limit $s: $u of $l in use, needs $n",
                                   .text_if_never =
                                       "can never start: needs $n, and the whole limit $s is $l" },
    [REASON_ROOM_RESERVED] = { "room_held", .text = "the free cores are held for $s" },
    [REASON_AWAITING_ROOM] = { "awaiting_room", .text = "room is being gathered on $s" },
    [REASON_BACK_OFF] = { "back_off",
                          .text = "$s refused a job like it, and is not asked again yet" },
    [REASON_OFFLINE] = { "offline", .text = "$s would take it, but is offline" },
    [REASON_COSTLY] = { "costly", .text = "put off, for the cost of the expressions of $s" },
};

static const struct {
    const char *name;
    const char *label;
    const char *meaning;
} unused[UNUSED_KIND_COUNT] = {
    [UNUSED_CLAIMED_IDLE] = { "claimed_idle", "claimed but idle",
                              "A job holds them, and does not keep them busy." },
    [UNUSED_DRAINING] = { "draining", "draining",
                          "Their node takes no new job until it is empty." },
    [UNUSED_OWNER] = { "owner", "owner", "Their slot is in the Owner state." },
    [UNUSED_LOW_MEMORY] = { "low_memory", "low memory",
                            "Too little memory is left beside them for any waiting job." },
    [UNUSED_LOW_DISK] = { "low_disk", "low disk",
                          "Too little disk is left beside them for any waiting job." },
    [UNUSED_RESERVED] = { "held", "held for wide jobs",
                          "They are kept for a job that does not fit yet." },
    [UNUSED_POLICY] = { "policy", "quota, limit or pause",
                        "One of those stops the jobs that would fit." },
    [UNUSED_NO_MATCH] = { "no_match", "no job matches",
                          "Jobs wait, but none matches what is free." },
    [UNUSED_NO_DEMAND] = { "no_demand", "no idle jobs", "No job waits." },
    [UNUSED_DISCONNECTED] = { "disconnected", "disconnected", "Their node is out of reach." },
    [UNUSED_REFUSING] = { "refusing", "refusing all jobs",
                          "Their slot's START is false for every job." },
};

const char *reason_name(enum reason_kind kind)
{
    return reasons[kind].name;
}

static void print_field(struct buf *out, const struct reason *reason, char field)
{
    if (field == 's')
        buf_puts(out, reason->subject != NULL ? reason->subject : "the pool");
    else if (field == 't')
        buf_puts(out, utc_text(reason->since).text);
    else if (field == 'u')
        buf_printf(out, "%.7g", reason->used);
    else if (field == 'l')
        buf_printf(out, "%.7g", reason->limit);
    else
        buf_printf(out, "%.7g", reason->needed);
}

void reason_print(struct buf *out, const struct reason *reason)
{
    const char *text =
        reason->is_never ? reasons[reason->kind].text_if_never : reasons[reason->kind].text;

    for (; *text != '\0'; text++) {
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

const char *unused_meaning(enum unused_kind kind)
{
    return unused[kind].meaning;
}
