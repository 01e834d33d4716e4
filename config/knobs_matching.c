#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_NEGOTIATOR_SLOT_CONSTRAINT,
      .type = KNOB_TYPE_EXPR,
      .help = "Slots for which this is not true are neither matched nor counted." },
    { .name = KNOB_NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD,
      .type = KNOB_TYPE_EXPR,
      .help = "A slot gets no new job if its DaemonShutdown or DaemonShutdownFast will be true "
              "when CurrentTime is so many seconds past its MyCurrentTime." },
    { .name = KNOB_NEGOTIATOR_DEPTH_FIRST,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Once a job has a part of a slot, like jobs fill that slot in the same cycle before "
              "the ranks are asked again." },
    { .name = KNOB_NEGOTIATOR_CLASSAD_USER_MAP_NAMES,
      .type = KNOB_TYPE_LIST,
      .help = "The maps that userMap knows in matchmaking. The map GROUP_PREFIX gives the group of "
              "each submitter in a domain. PRIORITY_FACTOR_AUTHORIZATION gives, for an identity "
              "with WRITE, the beginnings of the names whose priority factor it may set with "
              "condor_userprio." },
    { .name = KNOB_NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT,
      .type = KNOB_TYPE_EXPR,
      .help = "Slots for which this is not true can be matched, but add nothing to the size of "
              "the pool, from which quotas and shares are cut." },
    { .name = KNOB_SLOT_WEIGHT,
      .type = KNOB_TYPE_EXPR,
      .initial = "Cpus",
      .help = "What a slot counts for in usage, shares and quotas, where its own SlotWeight is "
              "not a number." },
    { .name = KNOB_FORCE_NEGOTIATOR_SLOT_WEIGHT,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Use SLOT_WEIGHT for every slot, whatever its SlotWeight says." },
    { .name = KNOB_NEGOTIATOR_USE_SLOT_WEIGHTS,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "If false, every slot and every match counts as 1." },
    { .name = KNOB_NEGOTIATOR_PRE_JOB_RANK,
      .type = KNOB_TYPE_EXPR,
      .initial = "(10000000 * My.Rank) + (1000000 * (RemoteOwner =?= UNDEFINED)) - "
                 "(100000 * Cpus) - Memory",
      .help =
          "Of the slots that match a job, the one with the highest value is chosen, before the "
          "job's Rank is asked. MY is the slot and TARGET the job. The default is a best fit." },
    { .name = KNOB_NEGOTIATOR_POST_JOB_RANK,
      .type = KNOB_TYPE_EXPR,
      .initial = "(RemoteOwner =?= UNDEFINED) * (ifthenElse(isUndefined(KFlops), 1000, Kflops) - "
                 "SlotID - 1.0e10*(Offline=?=True))",
      .help = "Chooses among slots that tie on NEGOTIATOR_PRE_JOB_RANK and the job's Rank. The "
              "default prefers fast machines." },
    { .name = KNOB_NEGOTIATOR_IGNORE_JOB_RANKS,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Treat the Rank of every job as 0." },
    { .name = KNOB_NEGOTIATOR_NUM_THREADS,
      .type = KNOB_TYPE_INT,
      .initial = "0",
      .min = 0,
      .max = 1024,
      .help = "The most threads among which a cycle shares the reading, ranking and filtering of "
              "thousands of slots, and the reasons for thousands of kinds of idle job; 0 is one "
              "for each core, up to 64. Its decisions are the same for any number." },
    { .name = KNOB_NEGOTIATOR_RANK_BY_FUTURE_MATCHES,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Before all ranks, prefer the idle slot where the match least reduces the number of "
              "standard jobs that still fit." },
    { .name = KNOB_STANDARD_JOB_CPUS,
      .type = KNOB_TYPE_INT,
      .initial = "8",
      .min = 1,
      .max = 1e6,
      .help = "The cores of a standard job, for NEGOTIATOR_RANK_BY_FUTURE_MATCHES." },
    { .name = KNOB_STANDARD_JOB_MEMORY,
      .type = KNOB_TYPE_INT,
      .initial = "16384",
      .min = 1,
      .max = 1e12,
      .help = "The memory of a standard job, in MB." },
    { .name = KNOB_STANDARD_JOB_DISK,
      .type = KNOB_TYPE_INT,
      .initial = "83886080",
      .min = 1,
      .max = 1e15,
      .help = "The disk of a standard job, in KB. The default is 80 GB." },
    { .name = KNOB_NEGOTIATOR_CONSIDER_PREEMPTION,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "Let a job that finds no idle slot take a busy one: by the slot's Rank, or as "
              "PREEMPTION_REQUIREMENTS allows." },
    { .name = KNOB_NEGOTIATOR_CONSIDER_EARLY_PREEMPTION,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Also match slots whose job has retirement time left. The new job waits for it." },
    { .name = KNOB_PREEMPTION_REQUIREMENTS,
      .type = KNOB_TYPE_EXPR,
      .initial = "False",
      .help = "Whether a job may evict another submitter's from a slot that ranks both alike. MY "
              "is the slot and TARGET the job. It must compare priorities or quotas itself, as in "
              "RemoteUserPrio > SubmitterUserPrio * 1.2." },
    { .name = KNOB_PREEMPTION_RANK,
      .type = KNOB_TYPE_EXPR,
      .initial = "(RemoteUserPrio * 1000000) - ifThenElse(isUndefined(TotalJobRuntime), 0, "
                 "TotalJobRuntime)",
      .help = "Chooses among busy slots that tie on every other rank; the highest is evicted. The "
              "default takes the youngest job of the submitter with the worst priority." },
    { .name = KNOB_ALLOW_PSLOT_PREEMPTION,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Let one job evict several dynamic slots of a machine, and use its free resources "
              "with theirs. The machine that loses the least weight is chosen." },
};

const struct knob_section knobs_matching = { "Choosing a slot", knobs, ARRAY_SIZE(knobs) };
