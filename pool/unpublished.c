#include "pool/unpublished.h"

#include <fnmatch.h>

#include "base/alloc.h"

/* clang-format off */
static const char *const of_slots[] = {
    /* Measurements of a desktop, and benchmarks. */
    "ConsoleIdle", "CpuBusy*", "CpuIsBusy", "KeyboardIdle", "KFlops", "LastBenchmark", "Mips",
    "NumPids", "*VirtualMemory", "HasRotationalScratch", "DetectedDisk",
    /* The claim, and other slots. */
    "ClaimEndTime", "ClientMachine", "JobPid", "StarterPid", "RemoteProject", "RemoteScheddName",
    "PslotRollupInformation", "ProportionalSetSizeKb", "ScratchDirFileCount", "Std???Mtime",
    "GPUs*Usage", "slot[0-9]*_*",
    /* Statistics. */
    "ActivationRequests", "ClaimRequests", "DaemonCore*", "DaemonLastReconfigTime", "JobBusyTime*",
    "JobDurationAvg", "JobDurationCount", "JobDurationM??", "Job*Preemptions", "MonitorSelf*",
    "NewDSlot*", "NumDynamicSlotsTime", "Recent*", "TotalTime*", "UpdateSequenceNumber",
    "Updates[HLST]*",
    /* The startd, and what it can do. */
    "AddressV1", "COLLECTOR_HOST_STRING", "CondorPlatform", "CondorVersion", "MyAddress",
    "StartdIpAddr", "IsLocalStartd", "*FetchWork*", "HasIOProxy", "HasStartDaemonAd",
    "HasUserNamespaces", "HasVM", "CanHibernate", "Hibernation*", "Unhibernate", "IsWake*",
    "WakeOnLan*", "HardwareAddress", "SubnetMask", "ExecuteVolume", "IsSplittable",
};

static const char *const of_jobs[] = {
    /* The run. */
    "Activation*Duration", "ExitReason", "RequeueReason", "ToE", "TerminationPending",
    "VacateReason*Code", "NumVacates*", "NumShadowExceptions", "NumJobReconnects",
    "JobCurrentReconnectAttempt", "LastJobLeaseRenewal", "LastPublicClaimId", "StartdIpAddr",
    "StartdPrincipal", "JobFinishedHookDone", "ExecuteDirWasEncrypted", "FirstJobMatchDate",
    "InitialWaitDuration", "LastRejMatch*",
    /* Measurements. */
    "BlockRead*", "BlockWrite*", "GPUs*Usage", "ProportionalSetSizeKb", "Recent*",
    "ScratchDirFileCount", "StatsLifetimeStarter", "Std???Mtime", "ExecutableSize_RAW", "NumCkpts_RAW",
    /* Transfers. */
    "JobCurrent*Transfer*Date", "Transfer*Started", "Transfer*Finished", "Transfer*Stats",
    "Transfer*Queued", "Transferring*", "SpooledOutputFiles", "Num*TransferStarts",
    "TransferInputFileCounts",
    /* The schedd and condor_submit. */
    "AutoCluster*", "CondorPlatform", "CondorVersion", "JobSubmitFile", "JobSubmitMethod",
    "OrigMaxHosts", "MATCH_EXP_Arg*", "MATCH_EXP_Env*", "x509UserProxy*", "AuthToken*",
    "JobLeaseDuration", /* unless the job sets it */
};
/* clang-format on */

static bool fits_any(const char *const *patterns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

const char *unpublished_by(const char *name, bool in_slot, bool in_job)
{
    if (in_slot && fits_any(of_slots, ARRAY_SIZE(of_slots), name))
        return "slots";
    return in_job && fits_any(of_jobs, ARRAY_SIZE(of_jobs), name) ? "jobs" : NULL;
}
