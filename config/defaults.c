#include "config/defaults.h"

#include <strings.h>

#include "config/condition.h"

static const struct {
    const char *name;
    const char *text;
} inherited[] = {
    /* The platform, beside what host_facts.c finds. */
    { "CONDOR_VERSION", HTCONDOR_LANGUAGE_VERSION },
    { "OPSYS", "LINUX" },
    { "OPSYSLEGACY", "LINUX" },
    { "OPSYSSHORTNAME", "$(OPSYSNAME)" },
    { "OPSYSANDVER", "$(OPSYSNAME)$(OPSYSMAJORVER)" },
    { "UNAME_OPSYS", "Linux" },
    { "IsWindows", "false" },

    /* Units and universes. */
    { "MINUTE", "60" },
    { "HOUR", "3600" },
    { "STANDARD", "1" },
    { "VANILLA", "5" },
    { "MPI", "8" },
    { "VM", "13" },

    /* Pieces of policy. */
    { "ActivityTimer", "(time() - EnteredCurrentActivity)" },
    { "StateTimer", "(time() - EnteredCurrentState)" },
    { "BenchmarkTimer", "(time() - LastBenchmark)" },
    { "BackgroundLoad", "0.3" },
    { "HighLoad", "0.5" },
    { "StartIdleTime", "15 * $(MINUTE)" },
    { "ContinueIdleTime", "5 * $(MINUTE)" },
    { "MaxSuspendTime", "10 * $(MINUTE)" },
    { "MaxVacateTime", "10 * $(MINUTE)" },
    { "SmallJob", "(TARGET.ImageSize <  (15 * 1024))" },
    { "MediumJob", "(TARGET.ImageSize >= (15 * 1024) && TARGET.ImageSize < (50 * 1024))" },
    { "BigJob", "(TARGET.ImageSize >= (50 * 1024))" },
    { "IsMPI", "(TARGET.JobUniverse == $(MPI))" },
    { "IsStandard", "(TARGET.JobUniverse == $(STANDARD))" },
    { "IsVanilla", "(TARGET.JobUniverse == $(VANILLA))" },
    { "IsVM", "(TARGET.JobUniverse == $(VM))" },

    /* Policy that a site adds its own terms to. */
    { "START", "True" },
    { "SUSPEND", "False" },
    { "CONTINUE", "True" },
    { "PREEMPT", "False" },
    { "KILL", "False" },
    { "WANT_SUSPEND", "False" },
    { "WANT_VACATE", "True" },
    { "IS_OWNER", "False" },
    { "RunBenchmarks", "LastBenchmark == 0" },
    { "CLAIM_WORKLIFE", "1200" },
    { "MachineMaxVacateTime", "$(MaxVacateTime)" },
    { "START_LOCAL_UNIVERSE", "TotalLocalJobsRunning < 200" },
    { "START_SCHEDULER_UNIVERSE", "TotalSchedulerJobsRunning < 500" },
    { "CURB_MATCHMAKING", "(RecentDaemonCoreDutyCycle > 0.98) || (TransferQueueNumWaitingToUpload "
                          "> TransferQueueMaxUploading)" },
    { "MAX_JOBS_RUNNING", "MIN({$(DETECTED_MEMORY), 10000})" },
    { "MEMORY_USAGE_METRIC", "((ResidentSetSize+1023)/1024)" },
    { "DEFRAG_RANK", "-ExpectedMachineGracefulDrainingBadput" },
    { "DEFRAG_WHOLE_MACHINE_EXPR", "Cpus == TotalSlotCpus" },
    { "DEFRAG_CANCEL_REQUIREMENTS", "$(DEFRAG_WHOLE_MACHINE_EXPR)" },
    { "TRANSFER_QUEUE_USER_EXPR", "strcat(\"Owner_\",Owner)" },

    /* Lists that a site adds to. */
    { "DAEMON_LIST", "MASTER" },
    { "QUEUE_SUPER_USERS", "root, condor" },
    { "FLOCK_COLLECTOR_HOSTS", "$(FLOCK_TO)" },
    { "FLOCK_NEGOTIATOR_HOSTS", "$(FLOCK_TO)" },
    { "SYSTEM_JOB_MACHINE_ATTRS", "Cpus,SlotWeight" },
    { "SYSTEM_STARTD_ATTRS", "COLLECTOR_HOST_STRING DedicatedScheduler" },
    { "SYSTEM_IMMUTABLE_JOB_ATTRS", "Owner ClusterId ProcId MyType TargetType User OsUser" },
    { "COLLECTOR_FORWARD_WATCH_LIST",
      "State,Cpus,Memory,IdleJobs,ClaimId,Capability,ClaimIdList,ChildClaimIds" },
    { "MOUNT_UNDER_SCRATCH", "\"/tmp,/var/tmp\"" },
    { "BENCHMARKS_JOBLIST", "mips kflops" },
    { "STARTER_LIST", "STARTER" },
    { "SHADOW_LIST", "SHADOW" },
    { "CONSOLE_DEVICES", "mouse, console" },
    { "PREEN_ARGS", "-m -r" },

    /* Where HTCondor is installed. */
    { "RELEASE_DIR", "/usr" },
    { "BIN", "$(RELEASE_DIR)/bin" },
    { "SBIN", "$(RELEASE_DIR)/sbin" },
    { "LIB", "$(RELEASE_DIR)/lib" },
    { "LIBEXEC", "$(RELEASE_DIR)/libexec" },
    { "INCLUDE", "$(RELEASE_DIR)/include" },
    { "ETC", "$(LOCAL_DIR)" },
    { "LOG", "$(LOCAL_DIR)/log" },
    { "LOCK", "$(LOG)" },
    { "RUN", "$(LOCK)" },
    { "SPOOL", "$(LOCAL_DIR)/spool" },
    { "HISTORY", "$(SPOOL)/history" },
    { "JOB_QUEUE_LOG", "$(SPOOL)/job_queue.log" },
    { "MASTER", "$(SBIN)/condor_master" },
    { "COLLECTOR", "$(SBIN)/condor_collector" },
    { "NEGOTIATOR", "$(SBIN)/condor_negotiator" },
    { "SCHEDD", "$(SBIN)/condor_schedd" },
    { "SHADOW", "$(SBIN)/condor_shadow" },
    { "STARTD", "$(SBIN)/condor_startd" },
    { "STARTER", "$(SBIN)/condor_starter" },
    { "SHARED_PORT", "$(LIBEXEC)/condor_shared_port" },
    { "DEFRAG", "$(LIBEXEC)/condor_defrag" },
    { "JOB_ROUTER", "$(LIBEXEC)/condor_job_router" },
    { "ROOSTER", "$(LIBEXEC)/condor_rooster" },
    { "PROCD", "$(SBIN)/condor_procd" },
    { "PREEN", "$(SBIN)/condor_preen" },
    { "GPU_MONITOR", "$(LIBEXEC)/condor_gpu_utilization" },
    { "MASTER_LOG", "$(LOG)/MasterLog" },
    { "COLLECTOR_LOG", "$(LOG)/CollectorLog" },
    { "NEGOTIATOR_LOG", "$(LOG)/NegotiatorLog" },
    { "SCHEDD_LOG", "$(LOG)/SchedLog" },
    { "SHADOW_LOG", "$(LOG)/ShadowLog" },
    { "STARTD_LOG", "$(LOG)/StartLog" },
    { "STARTER_LOG", "$(LOG)/StarterLog" },
    { "COLLECTOR_ADDRESS_FILE", "$(LOG)/.collector_address" },
    { "CHECKPOINT_DESTINATION_MAPFILE", "$(LOCAL_DIR)/checkpoint-destination-mapfile" },

    /* Names and timing. */
    { "CONDOR_ADMIN", "root@$(FULL_HOSTNAME)" },
    { "COLLECTOR_NAME", "My Pool - $(CONDOR_HOST)" },
    { "COLLECTOR_HOST_STRING", "\"$(COLLECTOR_HOST)\"" },
    { "FILESYSTEM_DOMAIN", "$(FULL_HOSTNAME)" },
    { "ACCOUNTING_DOMAIN", "$(UID_DOMAIN)" },
    { "HOST_ALIAS", "$(FULL_HOSTNAME)" },
    { "SHARED_PORT_PORT", "$(COLLECTOR_PORT)" },
    { "USE_SHARED_PORT", "true" },
    { "ALIVE_INTERVAL", "300" },
    { "MASTER_UPDATE_INTERVAL", "300" },
    { "COLLECTOR_UPDATE_INTERVAL", "900" },
    { "NEGOTIATOR_UPDATE_INTERVAL", "300" },
    { "PERIODIC_EXPR_INTERVAL", "60" },
    { "KILLING_TIMEOUT", "30" },
};

void defaults_add_inherited(struct map *defaults)
{
    for (size_t i = 0; i < ARRAY_SIZE(inherited); i++)
        map_put(defaults, inherited[i].name, (void *)inherited[i].text);
}

bool default_is_unseen(const char *name)
{
    static const char *const unseen[] = {
        "ALLOW_PSLOT_PREEMPTION",
        "BIND_ALL_INTERFACES",
        "CCB_RECONNECT_FILE",
        "CLASSAD_LIFETIME",
        "CONDOR_VIEW_CLASSAD_TYPES",
        "DEFRAG_SCHEDULE",
        "FS_LOCAL_DIR",
        "MAXJOBRETIREMENTTIME",
        "MEMORY",
        "NEGOTIATOR_CYCLE_DELAY",
        "RANK",
        "RESERVED_DISK",
        "SCHEDD_NAME",
    };

    for (size_t i = 0; i < ARRAY_SIZE(unseen); i++) {
        if (strcasecmp(name, unseen[i]) == 0)
            return true;
    }
    return false;
}
