#include "cli/status/status_views.h"

#include "cli/status/compact.h"
#include "pool/ad_type_names.h"
#include "report/units.h"

/* "25.7.2.880000" from "$CondorVersion: 25.7.2 2026-03-16 BuildID: 880000 $". */
static bool render_version(struct buf *out, struct value value, struct evaluator *ev)
{
    strvec words;
    size_t build;

    (void)ev;
    if (value.type != VALUE_STRING)
        return false;
    words = text_split(value.string, " ");
    if (words.count > 2) {
        buf_puts(out, words.items[1]);
        build = strchr(words.items[2], '-') != NULL ? 3 : 5; /* old dates have three words */
        if (build < words.count && strcmp(words.items[build], "BuildID:") == 0)
            build++;
        if (build < words.count && words.items[build][0] != '$')
            buf_printf(out, ".%.*s", (int)strcspn(words.items[build], "-"), words.items[build]);
    }
    strvec_free(&words);
    return true;
}

static bool render_megabytes(struct buf *out, struct value value, struct evaluator *ev)
{
    double megabytes;

    (void)ev;
    if (!value_to_real(value, &megabytes))
        return false;
    size_print(out, megabytes * 1024 * 1024);
    return true;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The strings of a list, each once and in order. */
static bool render_distinct(struct buf *out, struct value value, struct evaluator *ev)
{
    strvec texts = { 0 };

    if (value.type != VALUE_LIST)
        return false;
    for (size_t i = 0; i < list_count(value.list); i++) {
        struct value item = eval_list_item(ev, value.list, i);

        vec_push(&texts, xstrdup(item.type == VALUE_STRING ? item.string : "undefined"));
    }
    vec_sort(&texts, compare_texts);
    for (size_t i = 0; i < texts.count; i++) {
        if (i == 0 || strcmp(texts.items[i], texts.items[i - 1]) != 0)
            buf_printf(out, "%s%s", i > 0 ? ", " : "", texts.items[i]);
    }
    strvec_free(&texts);
    return true;
}

/* From State and Activity, joined by a space. */
static bool render_state_code(struct buf *out, struct value value, struct evaluator *ev)
{
    const char *space = value.type == VALUE_STRING ? strchr(value.string, ' ') : NULL;
    char *state;

    (void)ev;
    if (space == NULL)
        return false;
    state = xstrndup(value.string, (size_t)(space - value.string));
    buf_printf(out, "%c%c", state_letter(state), activity_letter(space + 1));
    free(state);
    return true;
}

#define FITTED (SHEET_LEFT | SHEET_GROWS)

/* clang-format off */
#define COLUMN(heading_, expression_, format_, ...) \
    { .heading = (heading_), .expression = (expression_), .format = (format_), __VA_ARGS__ }
#define TEXT(heading, expression, width_) \
    COLUMN(heading, expression, "%s", .width = (width_), .flags = SHEET_LEFT)
#define FIXED(heading, expression, format, width_) \
    COLUMN(heading, expression, format, .width = (width_), .missing = SHEET_UNKNOWN)
#define GROWING(heading, expression, format, least) \
    COLUMN(heading, expression, format, .width = (least), .flags = FITTED)

/* Times count from the ad's own clock, so that an old dump reads as it did when it was made. */
#define SINCE(attribute) "LastHeardFrom - (" attribute " ?: 0)"
#define TIME_IN_ACTIVITY \
    "(MyCurrentTime ?: LastHeardFrom) < (EnteredCurrentActivity ?: 0) ? 0 :" \
    "(MyCurrentTime ?: LastHeardFrom) - (EnteredCurrentActivity ?: 0)"

#define SLOT_NAME \
    COLUMN("Name", "Name", "%s", .width = 34, .flags = SHEET_LEFT, .missing = SHEET_UNKNOWN)
#define OPSYS_AND_ARCH TEXT("OpSys", "OpSys", 10), TEXT("Arch", "Arch", 8)
#define LOAD \
    COLUMN("LoadAv", "CondorLoadAvg", "%.3f", .width = 6, .flags = SHEET_CUTS, \
           .missing = SHEET_UNKNOWN)
#define DURATION(heading, expression, missing_) \
    COLUMN(heading, expression, "%T", .width = 12, .flags = SHEET_CUTS, .missing = (missing_))

static const struct sheet_column slot_columns[] = {
    SLOT_NAME,
    OPSYS_AND_ARCH,
    GROWING("State", "State", "%v", 0),
    TEXT("Activity", "OCU =?= true && Activity =?= \"Idle\" ? \"OCU\" : (Activity ?: \"??\")", 8),
    LOAD,
    FIXED("Mem", "Memory", "%d", 4),
    COLUMN("  ActvtyTime", TIME_IN_ACTIVITY, "%T", .width = 12,
           .flags = SHEET_CUTS | SHEET_JOINED, .missing = "-"),
    { 0 },
};

const struct sheet_column wide_activity_time =
    COLUMN("ActivityTime", TIME_IN_ACTIVITY, "%T", .flags = FITTED, .missing = "-");

static const struct sheet_column server_columns[] = {
    SLOT_NAME,
    OPSYS_AND_ARCH,
    LOAD,
    FIXED("Memory", "Memory", "%d", 8),
    FIXED("Disk", "Disk", "%d", 9),
    FIXED("Mips", "Mips", "%d", 7),
    FIXED("KFlops", "KFlops", "%d", 9),
    { 0 },
};

static const struct sheet_column state_columns[] = {
    SLOT_NAME,
    GROWING("Cpu", "Cpus", "%v", 0),
    TEXT(" Mem", "\"\"", 5), /* blank in HTCondor, and scripts count the fields */
    LOAD,
    DURATION("  KbdIdle", "KeyboardIdle", SHEET_UNKNOWN),
    TEXT("State", "State", 7),
    DURATION("  StateTime", SINCE("EnteredCurrentState"), SHEET_UNKNOWN),
    GROWING("Activ", "Activity", "%v", 0),
    DURATION("  ActvtyTime", SINCE("EnteredCurrentActivity"), "-"),
    { 0 },
};

static const struct sheet_column claimed_columns[] = {
    SLOT_NAME,
    OPSYS_AND_ARCH,
    LOAD,
    TEXT("RemoteUser", "RemoteUser", 20),
    TEXT("ClientMachine", "ClientMachine", 16),
    { 0 },
};

static const struct sheet_column gpu_columns[] = {
    GROWING("Name", "Name", "%v", 0),
    COLUMN("ST", "strcat(State, \" \", Activity)", "%s", .width = 2, .render = render_state_code),
    COLUMN("User", "RemoteUser", "%s", .flags = FITTED, .missing = "_"),
    GROWING("GPUs", "GPUs", "%d", 0),
    COLUMN("GPU-Memory", "GPUs_GlobalMemoryMB", "%s", .flags = FITTED, .render = render_megabytes),
    COLUMN("GPU-Name",
           "GPUs_DeviceName ?: join(\",\", evalInEachContext(DeviceName, AvailableGPUs))"
           " ?: CUDADeviceName", "%s", .flags = FITTED, .missing = "*"),
    { 0 },
};

static const struct sheet_column absent_columns[] = {
    SLOT_NAME,
    OPSYS_AND_ARCH,
    FIXED("Went Absent", "LastHeardFrom", "%Y", 11),
    GROWING("Will Forget", "LastHeardFrom + (ClassAdLifetime ?: 0)", "%Y", 0),
    { 0 },
};

static const struct sheet_column held_columns[] = {
    GROWING("Name", "Name", "%v", 0),
    GROWING("HeldFor", "Submitter", "%v", 0),
    GROWING("Job", "JobId", "%v", 0),
    GROWING("NeededCpus", "NeededCpus", "%g", 0),
    GROWING("IdleCpus", "IdleCpus", "%g", 0),
    GROWING("Since", "HeldSince", "%Y", 0),
    COLUMN("Ready", "ReadyAt", "%Y", .width = 11, .flags = FITTED, .missing = "unknown"),
    { 0 },
};

/* These read the ads that compact_fold() makes. */
#define MACHINE(least) \
    GROWING("Machine", "Machine", "%v", least), \
    GROWING("Platform", PLATFORM_EXPRESSION, "%s", 0), \
    GROWING("Slot", "NumDynamicSlots", "%d", 0), \
    COLUMN("s", "SlotType == \"Partitionable\" ? \" \" : substr(SlotType, 0, 1)", "%s", \
           .flags = FITTED | SHEET_JOINED)
#define MACHINE_SIZE \
    GROWING("Cpus", "TotalSlotCpus", "%d", 0), \
    GROWING("Gpus", "TotalSlotGpus", "%d", 0), \
    GROWING(" TotalGb", "TotalSlotMemory / 1024.0", "%.2f", 0)
#define MACHINE_ACTIVITY \
    GROWING("CpuLoad", "TotalLoadAvg * 1.0 / TotalCpus", "%.2f", 0), \
    TEXT("ST", "StateCode", 2), \
    COLUMN("Jobs/Min", "RecentJobStarts / 20.0", "%.2f", .flags = FITTED, .missing = "_")

static const struct sheet_column compact_slot_columns[] = {
    MACHINE(12),
    MACHINE_SIZE,
    GROWING("FreCpu", "Cpus", "%d", 0),
    GROWING(" FreeGb ", "Memory / 1024.0", "%.2f", 0),
    MACHINE_ACTIVITY,
    COLUMN("MaxSlotGb", "LargestSlotMemory / 1024.0", "%.2f", .flags = FITTED, .missing = "*"),
    { 0 },
};

static const struct sheet_column compact_server_columns[] = {
    MACHINE(0),
    MACHINE_SIZE,
    COLUMN(" Mips  ", "Mips", "%d", .flags = FITTED, .missing = "-"),
    COLUMN(" KFlops  ", "KFlops", "%d", .flags = FITTED, .missing = "-"),
    MACHINE_ACTIVITY,
    { 0 },
};

static const struct sheet_column compact_state_columns[] = {
    MACHINE(0),
    MACHINE_SIZE,
    MACHINE_ACTIVITY,
    { 0 },
};

static const struct sheet_column compact_claimed_columns[] = {
    MACHINE(0),
    COLUMN("Users", "ChildRemoteUser", "%s", .flags = FITTED, .render = render_distinct),
    { 0 },
};

#define HARDWARE \
    FIXED("Cpus", "DetectedCpus", "%d", 4), \
    COLUMN("  Memory", "DetectedMemory", "%s", .width = 10, .render = render_megabytes)
#define UPTIME COLUMN("   Uptime", SINCE("DaemonStartTime"), "%T", .width = 13)

static const struct sheet_column node_columns[] = {
    GROWING("Name", "Name", "%v", 0),
    GROWING("Platform", PLATFORM_EXPRESSION, "%s", 0),
    COLUMN("Version", "CondorVersion", "%s", .flags = FITTED, .render = render_version),
    HARDWARE,
    COLUMN("GPUs", "isString(DetectedGPUs) ? stringListSize(DetectedGPUs) : size(DetectedGPUs)",
           "%d", .width = 5),
    UPTIME,
    { 0 },
};

static const struct sheet_column master_columns[] = {
    GROWING("Name", "Name", "%v", 12),
    COLUMN("Version", "CondorVersion", "%s", .width = 14, .flags = SHEET_LEFT,
           .render = render_version),
    HARDWARE,
    UPTIME,
    { 0 },
};

#define JOB_COUNTS(prefix) \
    GROWING("Name", "Name", "%v", 15), \
    GROWING("Machine", "Machine", "%v", 12), \
    GROWING("RunningJobs", prefix "RunningJobs", "%d", 0), \
    GROWING("  IdleJobs", prefix "IdleJobs", "%d", 0), \
    GROWING("  HeldJobs", prefix "HeldJobs", "%d", 0)

static const struct sheet_column schedd_columns[] = { JOB_COUNTS("Total"), { 0 } };
static const struct sheet_column submitter_columns[] = { JOB_COUNTS(""), { 0 } };

static const struct sheet_column schedd_job_columns[] = {
    GROWING("Name", "Name", "%v", 15),
    GROWING("TotalJobs", "TotalJobAds", "%d", 0),
    GROWING("Shadows", "ShadowsRunning", "%d", 0),
    GROWING("ActiveDAGs", "TotalSchedulerJobsRunning", "%d", 0),
    GROWING("IdleDAGs", "TotalSchedulerJobsIdle", "%d", 0),
    GROWING("RcntDone", "RecentJobsCompleted", "%d", 0),
    GROWING("RcntStart", "RecentJobsStarted", "%d", 0),
    { 0 },
};

static const struct sheet_column collector_columns[] = {
    GROWING("Name", "Name", "%v", 0),
    COLUMN("Machine", "Machine", "%v", .width = 18, .flags = SHEET_LEFT),
    GROWING("RunningJobs", "RunningJobs", "%d", 0),
    GROWING("  IdleJobs", "IdleJobs", "%d", 0),
    GROWING("HostsTotal", "HostsTotal", "%d", 0),
    { 0 },
};

static const struct sheet_column negotiator_columns[] = {
    GROWING("Name", "Name", "%v", 12),
    COLUMN("LastCycleEnd", "LastNegotiationCycleEnd0", "%Y", .width = 12),
    GROWING("(Sec)", "LastNegotiationCycleDuration0", "%d", 0),
    GROWING("  Slots", "LastNegotiationCycleCandidateSlots0", "%d", 0),
    GROWING("Submitrs", "LastNegotiationCycleActiveSubmitterCount0", "%d", 0),
    GROWING("Schedds", "LastNegotiationCycleNumSchedulers0", "%d", 0),
    GROWING("   Jobs", "LastNegotiationCycleNumIdleJobs0", "%d", 0),
    GROWING("Matches", "LastNegotiationCycleMatches0", "%d", 0),
    GROWING("Rejections", "LastNegotiationCycleRejections0", "%d", 0),
    { 0 },
};

static const struct sheet_column defrag_columns[] = {
    GROWING("Name", "Name", "%v", 12),
    GROWING("Draining", "MachinesDraining", "%d", 0),
    GROWING("    Peak", "MachinesDrainingPeak", "%d", 0),
    GROWING("TotalDrained", "DrainedMachines", "%d", 0),
    { 0 },
};

static const struct sheet_column accounting_columns[] = {
    COLUMN("Name", "Name", "%v", .width = 12, .flags = SHEET_LEFT),
    GROWING("Priority", "Priority", "%.2f", 0),
    GROWING("PrioFactor", "PriorityFactor", "%.2f", 0),
    GROWING("ResInUse", "ResourcesUsed", "%d", 0),
    COLUMN("WeightedUsage", "WeightedAccumulatedUsage", "%.2f", .width = 13),
    COLUMN("  LastUsage", SINCE("LastUsageTime"), "%T", .width = 12),
    { 0 },
};

static const struct sheet_column any_columns[] = {
    TEXT("MyType", "MyType ?: \"None\"", 18),
    TEXT("TargetType", "TargetType ?: \"None\"", 18),
    TEXT("Name", "Name", 41),
    { 0 },
};

const struct view views[VIEW_COUNT] = {
    [VIEW_SLOTS] = { "slots", ADTYPE_SLOT, NULL, slot_columns, compact_slot_columns,
                     &totals_by_platform, 61 },
    [VIEW_SERVER] = { "server", ADTYPE_SLOT, NULL, server_columns, compact_server_columns,
                      &totals_of_capacity, 65 },
    [VIEW_STATE] = { "state", ADTYPE_SLOT, NULL, state_columns, compact_state_columns,
                     &totals_by_activity, 70 },
    [VIEW_CLAIMED] = { "claimed", ADTYPE_SLOT, NULL, claimed_columns, compact_claimed_columns,
                       &totals_of_load, 63 },
    [VIEW_GPUS] = { "gpus", ADTYPE_SLOT, "(PartitionableSlot && AssignedGPUs =!= undefined) || Gpus",
                    gpu_columns, NULL, &totals_by_activity, 0 },
    [VIEW_ABSENT] = { "absent", ADTYPE_SLOT, "Absent", absent_columns, NULL, &totals_by_platform, 0 },
    [VIEW_HELD] = { "held", "HeldRoom", NULL, held_columns, NULL, &totals_of_held_room, 0 },
    [VIEW_NODES] = { "startd", ADTYPE_STARTD, NULL, node_columns, NULL, &totals_of_nodes, 0 },
    [VIEW_SCHEDDS] = { "schedd", ADTYPE_SCHEDD, NULL, schedd_columns, NULL, &totals_of_schedds, 0 },
    [VIEW_SCHEDD_JOBS] = { "run", ADTYPE_SCHEDD, "ShadowsRunning + TotalSchedulerJobsRunning > 0",
                           schedd_job_columns, NULL, NULL, 0 },
    [VIEW_SUBMITTERS] = { "submitters", ADTYPE_SUBMITTER, NULL, submitter_columns, NULL,
                          &totals_by_submitter, 0 },
    [VIEW_MASTERS] = { "master", ADTYPE_MASTER, NULL, master_columns, NULL, NULL, 0 },
    [VIEW_COLLECTORS] = { "collector", ADTYPE_COLLECTOR, NULL, collector_columns, NULL, NULL, 0 },
    [VIEW_NEGOTIATORS] = { "negotiator", ADTYPE_NEGOTIATOR, NULL, negotiator_columns, NULL, NULL, 0 },
    [VIEW_DEFRAG] = { "defrag", "Defrag", NULL, defrag_columns, NULL, NULL, 0 },
    [VIEW_ACCOUNTING] = { "accounting", ADTYPE_ACCOUNTING, NULL, accounting_columns, NULL, NULL, 0 },
    [VIEW_ANY] = { "any", NULL, NULL, any_columns, NULL, NULL, 0 },
};
/* clang-format on */
