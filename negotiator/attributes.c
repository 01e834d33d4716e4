#include "negotiator/attributes.h"

static const char *const names[ATTRIBUTE_COUNT] = {
    [ATTR_REQUEST_CPUS] = "RequestCpus",
    [ATTR_REQUEST_MEMORY] = "RequestMemory",
    [ATTR_REQUEST_DISK] = "RequestDisk",
    [ATTR_PRE_JOB_PRIO_1] = "PreJobPrio1",
    [ATTR_PRE_JOB_PRIO_2] = "PreJobPrio2",
    [ATTR_JOB_PRIO] = "JobPrio",
    [ATTR_POST_JOB_PRIO_1] = "PostJobPrio1",
    [ATTR_POST_JOB_PRIO_2] = "PostJobPrio2",
    [ATTR_CONCURRENCY_LIMITS] = "ConcurrencyLimits",
    [ATTR_MAX_RUNTIME] = "MaxRuntime",
    [ATTR_OWNER] = "Owner",
    [ATTR_USER] = "User",
    [ATTR_ACCOUNTING_GROUP] = "AccountingGroup",
    [ATTR_CPUS] = "Cpus",
    [ATTR_MEMORY] = "Memory",
    [ATTR_DISK] = "Disk",
    [ATTR_NAME] = "Name",
    [ATTR_ACTIVITY] = "Activity",
    [ATTR_EXPECTED_END_TIME] = "ExpectedEndTime",
    [ATTR_IS_BACKGROUND_JOB] = "IsBackgroundJob",
    [ATTR_STATED_RUN_TIME] = "StatedRunTime",
    [ATTR_SUBMITTER_USER_PRIO] = "SubmitterUserPrio",
    [ATTR_SUBMITTOR_PRIO] = "SubmittorPrio",
    [ATTR_SUBMITTER_USER_RESOURCES_IN_USE] = "SubmitterUserResourcesInUse",
    [ATTR_SUBMITTER_NEGOTIATING_GROUP] = "SubmitterNegotiatingGroup",
    [ATTR_SUBMITTER_AUTOREGROUP] = "SubmitterAutoregroup",
    [ATTR_SUBMITTER_GROUP] = "SubmitterGroup",
    [ATTR_SUBMITTER_GROUP_QUOTA] = "SubmitterGroupQuota",
    [ATTR_SUBMITTER_GROUP_RESOURCES_IN_USE] = "SubmitterGroupResourcesInUse",
    [ATTR_REMOTE_USER_PRIO] = "RemoteUserPrio",
    [ATTR_REMOTE_USER_RESOURCES_IN_USE] = "RemoteUserResourcesInUse",
    [ATTR_REMOTE_GROUP] = "RemoteGroup",
    [ATTR_REMOTE_GROUP_QUOTA] = "RemoteGroupQuota",
    [ATTR_REMOTE_GROUP_RESOURCES_IN_USE] = "RemoteGroupResourcesInUse",
    [ATTR_GROUP_QUOTA] = "GroupQuota",
    [ATTR_GROUP_RESOURCES_IN_USE] = "GroupResourcesInUse",
    [ATTR_GROUP_RESOURCES_ALLOCATED] = "GroupResourcesAllocated",
};

void attribute_keys(struct ad_key keys[ATTRIBUTE_COUNT])
{
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        keys[i] = ad_key(names[i]);
}
