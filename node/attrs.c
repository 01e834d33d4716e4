#include "node/attrs.h"

static const char *const names[ATTR_COUNT] = {
    [ATTR_ACCEPTED_WHILE_DRAINING] = "AcceptedWhileDraining",
    [ATTR_ACCOUNTING_GROUP] = "AccountingGroup",
    [ATTR_ACTIVITY] = "Activity",
    [ATTR_CONCURRENCY_LIMITS] = "ConcurrencyLimits",
    [ATTR_CPUS_USAGE] = "CpusUsage",
    [ATTR_CURRENT_RANK] = "CurrentRank",
    [ATTR_DISK_USAGE] = "DiskUsage",
    [ATTR_DSLOT_ID] = "DSlotId",
    [ATTR_ENTERED_CURRENT_ACTIVITY] = "EnteredCurrentActivity",
    [ATTR_ENTERED_CURRENT_STATE] = "EnteredCurrentState",
    [ATTR_EXPECTED_END_TIME] = "ExpectedEndTime",
    [ATTR_GLOBAL_JOB_ID] = "GlobalJobId",
    [ATTR_IS_BACKGROUND_JOB] = "IsBackgroundJob",
    [ATTR_IS_OWNER] = "IsOwner",
    [ATTR_JOB_ID] = "JobId",
    [ATTR_JOB_MAX_VACATE_TIME] = "JobMaxVacateTime",
    [ATTR_JOB_START] = "JobStart",
    [ATTR_LOAD_AVG] = "LoadAvg",
    [ATTR_MACHINE_MAX_VACATE_TIME] = "MachineMaxVacateTime",
    [ATTR_MAX_JOB_RETIREMENT_TIME] = "MaxJobRetirementTime",
    [ATTR_MEMORY_USAGE] = "MemoryUsage",
    [ATTR_NAME] = "Name",
    [ATTR_NUM_DYNAMIC_SLOTS] = "NumDynamicSlots",
    [ATTR_OVERSUBSCRIBED] = "Oversubscribed",
    [ATTR_PREEMPT] = "Preempt",
    [ATTR_RANK] = "Rank",
    [ATTR_REMOTE_OWNER] = "RemoteOwner",
    [ATTR_REMOTE_USER] = "RemoteUser",
    [ATTR_REQUIREMENTS] = "Requirements",
    [ATTR_RUNS_IN_BACKGROUND] = "RunsInBackground",
    [ATTR_SLOT_ID] = "SlotID",
    [ATTR_START] = "Start",
    [ATTR_STATE] = "State",
    [ATTR_STATED_RUN_TIME] = "StatedRunTime",
    [ATTR_TOTAL_JOB_RUN_TIME] = "TotalJobRunTime",
    [ATTR_USER] = "User",
};

void attrs_hash(struct ad_key keys[ATTR_COUNT])
{
    for (size_t i = 0; i < ATTR_COUNT; i++)
        keys[i] = ad_key(names[i]);
}
