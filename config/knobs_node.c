/* knobs_node.c - what allot-node, and the simulator's nodes, read. */
#include <limits.h>

#include "base/alloc.h"
#include "config/knob.h"

enum {
    SLOTS_MAX = 100000
};

static const struct knob knobs[] = {
    { .name = KNOB_NUM_CPUS,
      .type = KNOB_TYPE_INT,
      .initial = "$(DETECTED_CPUS_LIMIT)",
      .max = SLOTS_MAX,
      .help = "The cores that the node offers. Unless it is set above 0, they are those of the "
              "machine, or of the CPU set and cgroup around allot-node if that is less." },
    { .name = KNOB_MEMORY,
      .type = KNOB_TYPE_INT,
      .initial = "$(DETECTED_MEMORY)",
      .max = INT_MAX,
      .help =
          "The node's memory in MB. Unless it is set above 0, it is that of the machine, or the "
          "limit of the cgroup around allot-node if that is less." },
    { .name = KNOB_RESERVED_MEMORY,
      .type = KNOB_TYPE_INT,
      .initial = "0",
      .max = INT_MAX,
      .help = "The MB of MEMORY that are not offered to jobs." },
    { .name = KNOB_DISK,
      .type = KNOB_TYPE_INT,
      .max = 1e15,
      .help = "The node's scratch space in KB. By default, what is free in EXECUTE at the start." },
    { .name = KNOB_RESERVED_DISK,
      .type = KNOB_TYPE_INT,
      .initial = "0",
      .max = INT_MAX,
      .help = "The MB of DISK that are not offered to jobs." },
    { .name = KNOB_MACHINE_RESOURCE_NAMES,
      .type = KNOB_TYPE_LIST,
      .help = "If set, the only custom resources that the node offers." },
    { .name = "MACHINE_RESOURCE_INVENTORY_<name>",
      .type = KNOB_TYPE_STRING,
      .help = "A command that finds a custom resource when the node starts, as "
              "condor_gpu_discovery -properties does. It prints attributes for the node's ads, and "
              "among them Detected<name>, which stands for MACHINE_RESOURCE_<name>. A nested ad "
              "whose name or id is that of a device gives its properties, and one named Common "
              "those of all." },
    { .name = "MACHINE_RESOURCE_<name>",
      .type = KNOB_TYPE_STRING,
      .help = "A custom resource, which jobs ask for with request_<name>. A number counts it. A "
              "list names its parts, such as GPUs: each goes to one job at a time, and is shown in "
              "Assigned<name>." },
    { .name = "OFFLINE_MACHINE_RESOURCE_<name>",
      .type = KNOB_TYPE_LIST,
      .help = "The ids of devices that no new job gets, from the next reconfig on. So do those in "
              "Offline<name>, if the inventory or a cron script prints it." },
    { .name = KNOB_NUM_SLOTS,
      .type = KNOB_TYPE_INT,
      .max = SLOTS_MAX,
      .help = "Divides the node into this many equal static slots, unless NUM_SLOTS_TYPE_<n> is "
              "set. With neither, the node is one partitionable slot." },
    { .name = "NUM_SLOTS_TYPE_<n>",
      .type = KNOB_TYPE_INT,
      .max = SLOTS_MAX,
      .help = "How many slots of a type, from 1 to 99, the node has." },
    { .name = "SLOT_TYPE_<n>_PARTITIONABLE",
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether slots of the type make a dynamic slot for each job." },
    { .name = "SLOT_TYPE_<n>_<knob>",
      .type = KNOB_TYPE_STRING,
      .help = "For slots of one type, takes the place of START, RANK, PREEMPT, IS_OWNER, "
              "SLOT_WEIGHT, MaxJobRetirementTime, MachineMaxVacateTime, CONSUMPTION_<name>, "
              "STARTD_ATTRS or a knob that it lists." },
    { .name = "SLOT_TYPE_<n>",
      .type = KNOB_TYPE_STRING,
      .help = "What each slot of the type has, such as \"cpus=2, memory=25%, disk=1/4, GPUs=1\". A "
              "share with no name is for every resource not named. The default, auto, is an equal "
              "part of what the other slots leave. \"GPUs=2 : Capability >= 8\" takes only devices "
              "that meet the condition, which may also be an id in quotes." },
    { .name = KNOB_MODIFY_REQUEST_EXPR_REQUESTCPUS,
      .type = KNOB_TYPE_EXPR,
      .initial = "quantize(RequestCpus,{1})",
      .help = "The cores that a job gets from a partitionable slot. MY is the job and TARGET the "
              "slot. It is published as ConsumptionCpus, so that the negotiator carves alike." },
    { .name = KNOB_MODIFY_REQUEST_EXPR_REQUESTMEMORY,
      .type = KNOB_TYPE_EXPR,
      .initial = "quantize(RequestMemory,{128})",
      .help = "The same for memory, in MB." },
    { .name = KNOB_MODIFY_REQUEST_EXPR_REQUESTDISK,
      .type = KNOB_TYPE_EXPR,
      .initial = "quantize(RequestDisk,{Target.DiskQuantum?:1024})",
      .help = "The same for disk, in KB." },
    { .name = "MODIFY_REQUEST_EXPR_REQUEST<name>",
      .type = KNOB_TYPE_EXPR,
      .help = "The same for a custom resource." },
    { .name = "CONSUMPTION_<name>",
      .type = KNOB_TYPE_EXPR,
      .help = "Takes the place of MODIFY_REQUEST_EXPR_REQUEST<name>, with the slot as MY and the "
              "job as TARGET." },

    { .name = KNOB_START,
      .type = KNOB_TYPE_EXPR,
      .initial = "True",
      .help = "Whether a slot accepts a job. The node tests it again for each match." },
    { .name = KNOB_RANK,
      .type = KNOB_TYPE_EXPR,
      .initial = "0",
      .help = "How much a slot likes a job. A job of higher rank may preempt one of lower." },
    { .name = KNOB_PREEMPT,
      .type = KNOB_TYPE_EXPR,
      .initial = "False",
      .help = "When it is true of a running job, the job retires and returns to the queue. It may "
              "read the job's MemoryUsage, DiskUsage and CpusUsage." },
    { .name = KNOB_IS_OWNER,
      .type = KNOB_TYPE_EXPR,
      .initial = "False",
      .help = "While it is true, a slot is in the state Owner and accepts no job." },
    { .name = KNOB_MAX_JOB_RETIREMENT_TIME,
      .type = KNOB_TYPE_EXPR,
      .initial = "0",
      .help = "The seconds from its start for which a job is safe from preemption and from a "
              "graceful drain. The job's own attribute of this name can only shorten it." },
    { .name = KNOB_MACHINE_MAX_VACATE_TIME,
      .type = KNOB_TYPE_EXPR,
      .initial = "$(MaxVacateTime)",
      .help = "The seconds between asking a job to end and killing it. The job's JobMaxVacateTime "
              "can only shorten it." },
    { .name = KNOB_STATED_RUN_TIME,
      .type = KNOB_TYPE_EXPR,
      .initial = "TARGET.MaxRuntime ?: TARGET.TTL ?: TARGET.AllowedExecuteDuration",
      .help =
          "The seconds for which a job says that it will run, or undefined. It gives the slot's "
          "ExpectedEndTime, and must fit the node's lifetime." },
    { .name = KNOB_STARTD_ATTRS,
      .type = KNOB_TYPE_LIST,
      .help = "Knobs whose values are published in slot ads, as expressions." },
    { .name = KNOB_STARTD_EXPRS,
      .type = KNOB_TYPE_LIST,
      .help = "An older name for STARTD_ATTRS." },
    { .name = KNOB_STARTD_JOB_ATTRS,
      .type = KNOB_TYPE_LIST,
      .help = "Attributes of a job that are copied to its slot's ad, if they are plain values." },

    { .name = KNOB_STARTD_CRON_JOBLIST,
      .type = KNOB_TYPE_LIST,
      .help =
          "Names of scripts, such as health checks, that run as allot-node's own user. They "
          "print lines of Name = expression for the slot ads, which take effect when the script "
          "ends or prints a line that starts with a dash." },
    { .name = "STARTD_CRON_<name>_EXECUTABLE", .type = KNOB_TYPE_PATH, .help = "The script." },
    { .name = "STARTD_CRON_<name>_ARGS",
      .type = KNOB_TYPE_STRING,
      .help = "Its arguments, separated by spaces. Single quotes keep words together." },
    { .name = "STARTD_CRON_<name>_MODE",
      .type = KNOB_TYPE_CHOICE,
      .initial = "Periodic",
      .choices = "Periodic WaitForExit OneShot",
      .help = "Whether the period counts from the script's start or from its end, or the script "
              "runs only when the node starts or reloads." },
    { .name = "STARTD_CRON_<name>_PERIOD",
      .type = KNOB_TYPE_STRING,
      .help = "The period in seconds, or with s, m or h after the number." },
    { .name = "STARTD_CRON_<name>_PREFIX",
      .type = KNOB_TYPE_STRING,
      .help = "Put before the name of each attribute that the script prints." },
    { .name = "STARTD_CRON_<name>_KILL",
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether a periodic script that still runs when it is due again is killed." },

    { .name = KNOB_EXECUTE,
      .type = KNOB_TYPE_PATH,
      .initial = "$(LOCAL_DIR)/execute",
      .help =
          "Where jobs get their scratch folders. If it is not set and JOB_USER cannot reach the "
          "default, a folder in /var/tmp is used." },
    { .name = KNOB_JOB_USER,
      .type = KNOB_TYPE_STRING,
      .initial = "nobody",
      .help = "The account that runs jobs when allot-node is root. It must not be root." },
    { .name = "SLOT<n>_USER",
      .type = KNOB_TYPE_STRING,
      .help = "The account that runs one slot's jobs in place of JOB_USER, so that others cannot "
              "read or signal them. For a dynamic slot <n> is such as 1_2." },
    { .name = KNOB_NOBODY_SLOT_USER,
      .type = KNOB_TYPE_STRING,
      .help = "The same for each slot that has no SLOT<n>_USER. In it, $(STARTER_SLOT_NAME) is "
              "such as slot1_2." },
    { .name = KNOB_NODE_CGROUP,
      .type = KNOB_TYPE_STRING,
      .help =
          "The folder of a cgroup v2 in which the node makes a cgroup for each job, or none. By "
          "default it is the one that allot-node starts in, if that is delegated to it." },
    { .name = KNOB_ASSIGN_CPU_AFFINITY,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Pins each regular job to cores of its own, in as few NUMA domains as can be." },
    { .name = KNOB_UPDATE_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "300",
      .min = 1,
      .max = INT_MAX,
      .help = "How often a node sends its ads, and its jobs' usage, when nothing has changed." },
    { .name = KNOB_POLLING_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "5",
      .min = 1,
      .max = INT_MAX,
      .help = "How often jobs are measured, and PREEMPT and IS_OWNER are evaluated." },
    { .name = KNOB_NODE_LOW_MEMORY,
      .type = KNOB_TYPE_INT,
      .initial = "1024",
      .max = INT_MAX,
      .help = "With fewer MB than this unclaimed, free cores count as unused for low memory. Each "
              "oversubscribed core needs this much too." },
    { .name = KNOB_NODE_LOW_DISK,
      .type = KNOB_TYPE_INT,
      .initial = "1048576",
      .max = 1e15,
      .help = "The same for disk, in KB." },

    { .name = KNOB_NODE_LIFETIME,
      .type = KNOB_TYPE_SECONDS,
      .initial = "0",
      .max = INT_MAX,
      .help =
          "If above 0, the node takes only jobs that end within this long of its start. It then "
          "kills what is left, and exits." },
    { .name = KNOB_NODE_LIFETIME_DRAIN,
      .type = KNOB_TYPE_SECONDS,
      .initial = "($(NODE_LIFETIME)) / 10",
      .max = INT_MAX,
      .help = "For this long before the end of its lifetime, the node takes no regular job that "
              "does not state its run time, and exits as soon as it is empty." },

    { .name = KNOB_BACKGROUND_JOB_RESOURCE,
      .type = KNOB_TYPE_STRING,
      .help = "Turns background jobs on, and names the custom resource of which each takes one. "
              "They run at the lowest CPU weight on all cores, and are admitted during a drain." },
    { .name = KNOB_BACKGROUND_JOB_LABEL,
      .type = KNOB_TYPE_EXPR,
      .initial = "TARGET.BackgroundJob =?= true",
      .help = "Which jobs are background jobs." },
    { .name = KNOB_BACKGROUND_CORE_LADDER,
      .type = KNOB_TYPE_LIST,
      .help = "Rising core counts, to which a background job's CPU time over wall time is rounded "
              "up for history. Beyond them, it is rounded up to a whole core." },

    { .name = KNOB_OVERSUBSCRIBE,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help =
          "Whether a partitionable slot offers again the cores that its jobs leave idle, as far "
          "as it has unclaimed memory and disk." },
    { .name = KNOB_OVERSUBSCRIBE_MAX_FRACTION,
      .type = KNOB_TYPE_REAL,
      .initial = "0.5",
      .max = 100,
      .help = "The most cores that extra jobs may have, as a fraction of the slot's." },
    { .name = KNOB_OVERSUBSCRIBE_WINDOW,
      .type = KNOB_TYPE_SECONDS,
      .initial = "300",
      .max = INT_MAX,
      .help = "For this long a new job counts as using all its cores, and an overload is borne "
              "before extra jobs are evicted." },
};

const struct knob_section knobs_node = { "Nodes", knobs, ARRAY_SIZE(knobs) };
