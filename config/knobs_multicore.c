/* The knobs that make room for wide jobs. All are off by default, since they leave cores idle. */
#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_NEGOTIATOR_HOLD_ROOM,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "If true, and it is the turn of a job that fits nowhere, free resources are kept "
              "from other jobs on the slot where learned run times say that this costs least. "
              "Background jobs, and jobs that are unlikely to delay it, may still use them. A "
              "submitter that has long waited for room goes first, up to its share." },

    { .name = KNOB_GROUP_SURPLUS_TO_WIDEST,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "If true, a group gets no surplus while a group with wider jobs, which may take the "
              "same surplus, has demand." },
    { .name = KNOB_GROUP_DEMAND_HALFLIFE,
      .type = KNOB_TYPE_SECONDS,
      .initial = "600",
      .min = 0,
      .max = 31536000,
      .help = "How slowly GROUP_SURPLUS_TO_WIDEST follows a group's number of idle jobs. With 0 "
              "it follows at once." },
    { .name = KNOB_GROUP_DEMAND_THRESHOLD,
      .type = KNOB_TYPE_REAL,
      .initial = "2",
      .min = 0,
      .max = 1e9,
      .help = "For GROUP_SURPLUS_TO_WIDEST, a group with no more idle jobs than this, after "
              "smoothing, has no demand." },

    { .name = KNOB_DEFRAG_DRAINING_MACHINES_PER_HOUR,
      .type = KNOB_TYPE_REAL,
      .initial = "0",
      .min = 0,
      .max = 1e9,
      .help = "How many partitionable slots begin to drain each hour, whether or not a wide job "
              "waits. 0 turns defragmentation off, and so may ALLOTD_DEFRAG." },
    { .name = KNOB_DEFRAG_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "600",
      .min = 0,
      .max = 31536000,
      .help = "The time between two decisions to start or cancel drains. 0 turns defragmentation "
              "off." },
    { .name = KNOB_DEFRAG_MAX_CONCURRENT_DRAINING,
      .type = KNOB_TYPE_INT,
      .initial = "-1",
      .min = -1,
      .max = 2147483647,
      .help = "No drain starts while this many are under way. -1 means no bound." },
    { .name = KNOB_DEFRAG_MAX_WHOLE_MACHINES,
      .type = KNOB_TYPE_INT,
      .initial = "-1",
      .min = -1,
      .max = 2147483647,
      .help = "No drain starts while this many machines are whole. -1 means no bound." },
    { .name = KNOB_DEFRAG_WHOLE_MACHINE_EXPR,
      .type = KNOB_TYPE_EXPR,
      .initial = "Cpus == TotalSlotCpus",
      .help = "True for a partitionable slot that needs no draining." },
    { .name = KNOB_DEFRAG_CANCEL_REQUIREMENTS,
      .type = KNOB_TYPE_EXPR,
      .initial = "$(DEFRAG_WHOLE_MACHINE_EXPR)",
      .help = "True for a partitionable slot whose drain has gone far enough. Drains that others "
              "ordered are never cancelled." },
    { .name = KNOB_DEFRAG_REQUIREMENTS,
      .type = KNOB_TYPE_EXPR,
      .help = "True for a partitionable slot that may be drained. If it is unset, any may." },
    { .name = KNOB_DEFRAG_RANK,
      .type = KNOB_TYPE_EXPR,
      .initial = "-ExpectedMachineGracefulDrainingBadput",
      .help = "Slots with a higher value are drained first." },
    { .name = KNOB_DEFRAG_DRAINING_START_EXPR,
      .type = KNOB_TYPE_EXPR,
      .initial = "false",
      .help = "START for a machine while it drains." },
    { .name = KNOB_DEFRAG_DRAINING_SCHEDULE,
      .type = KNOB_TYPE_CHOICE,
      .initial = "$(DEFRAG_SCHEDULE:graceful)",
      .choices = "graceful quick fast",
      .help = "With graceful, jobs have their retirement time. With quick they are asked to leave "
              "at once, and with fast they are killed." },
    { .name = KNOB_DEFRAG_SCHEDULE,
      .type = KNOB_TYPE_CHOICE,
      .initial = "graceful",
      .choices = "graceful quick fast",
      .help = "Another name for DEFRAG_DRAINING_SCHEDULE." },
};

const struct knob_section knobs_multicore = { "Multicore policies", knobs, ARRAY_SIZE(knobs) };
