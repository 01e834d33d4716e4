/* templates_feature.c - FEATURE. They set what HTCondor's templates of these names set. */
#include "config/templates.h"

/* clang-format off */
#define CRON_JOB(mode, program, arguments) \
    "$(1)_JOBLIST = $($(1)_JOBLIST) $(2)\n" \
    "$(1)_$(2)_MODE = " mode "\n" \
    "$(1)_$(2)_EXECUTABLE = $(" program ")\n" \
    "if $(" arguments "?)\n" \
    "    $(1)_$(2)_ARGS = $(" arguments ")\n" \
    "endif\n"

#define CRON_SHORTHANDS(daemon, prefix) \
    { daemon "CronContinuous", "use FEATURE : ContinuousCronHook(" prefix ", $(0))\n" }, \
    { daemon "CronOneShot", "use FEATURE : OneShotCronHook(" prefix ", $(0))\n" }, \
    { daemon "CronPeriodic", "use FEATURE : PeriodicCronHook(" prefix ", $(0))\n" }

#define CLOUD_ATTRIBUTES(cloud) \
    "use FEATURE : StartdCronOneShot(cloud, $(LIBEXEC)/common-cloud-attributes-" cloud ".py, $(0))\n" \
    "STARTD_CRON_cloud_PREFIX = Cloud\n"

#define REQUIRE(name, expression, reason) \
    "SUBMIT_REQUIREMENT_NAMES = $(SUBMIT_REQUIREMENT_NAMES) " name "\n" \
    "SUBMIT_REQUIREMENT_" name " = " expression "\n" \
    "SUBMIT_REQUIREMENT_" name "_REASON = strcat(" reason ")\n"

const struct built_in_template feature_templates[] = {
    /* Slots. */
    { "PartitionableSlot",
      "SLOT_TYPE_$(1:1) = $(2+:100%)\n"
      "SLOT_TYPE_$(1:1)_PARTITIONABLE = true\n"
      "NUM_SLOTS_TYPE_$(1:1) = 1\n" },
    { "StaticSlots",
      "SLOT_TYPE_$(1:1) = $(3+)\n"
      "SLOT_TYPE_$(1:1)_PARTITIONABLE = false\n"
      "NUM_SLOTS_TYPE_$(1:1) = $(2:$(NUM_CPUS))\n" },
    { "GPUs",
      "use FEATURE : GPUsMonitor\n"
      "MACHINE_RESOURCE_INVENTORY_GPUs = "
          "$(LIBEXEC)/condor_gpu_discovery $(1) -properties $(GPU_DISCOVERY_EXTRA)\n"
      "ENVIRONMENT_FOR_AssignedGPUs = GPU_DEVICE_ORDINAL=/(CUDA|OCL)//  CUDA_VISIBLE_DEVICES=/CUDA//\n"
      "ENVIRONMENT_VALUE_FOR_UnAssignedGPUs = 10000\n" },

    /* What the queue does to new jobs. */
    { "ScheddUsermapFile",
      TEMPLATE_NEEDS("2", "a map's name and its file")
      "CLASSAD_USER_MAPFILE_$(1) = $(2)\n"
      "SCHEDD_CLASSAD_USER_MAP_NAMES = $(SCHEDD_CLASSAD_USER_MAP_NAMES) $(1)\n" },
    { "AssignAccountingGroup",
      TEMPLATE_NEEDS("1", "a map file")
      "use FEATURE : ScheddUsermapFile(AssignAccountingGroup, $(1))\n"
      "IMMUTABLE_JOB_ATTRS = $(IMMUTABLE_JOB_ATTRS) AcctGroup AcctGroupUser AccountingGroup\n"
      "JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) AssignAccountingGroup\n"
      "JOB_TRANSFORM_AssignAccountingGroup @=end\n"
      "    COPY Owner = AcctGroupUser\n"
      "    COPY AcctGroup = RequestedAcctGroup\n"
      "    EVALSET AcctGroup = usermap(\"AssignAccountingGroup\",AcctGroupUser,AcctGroup)\n"
      "    EVALSET AccountingGroup = join(\".\",AcctGroup,AcctGroupUser)\n"
      "@end\n"
      "if $(2:true)\n"
      REQUIRE("CheckRequestedGroup",
              "RequestedAcctGroup is undefined || RequestedAcctGroup == AcctGroup",
              "Owner, \" is not a member of the group \", RequestedAcctGroup")
      "endif\n"
      REQUIRE("AssignAccountingGroup",
              "AcctGroup isnt undefined && AccountingGroup isnt undefined",
              "Owner, \" is in no accounting group\"") },
    { "SetJobAttrFromUsermap",
      TEMPLATE_NEEDS("3", "the attribute to set, the one to look up, and a map's name")
      "if $(4?)\n"
      "    use FEATURE : ScheddUsermapFile($(3), $(4))\n"
      "endif\n"
      "JOB_TRANSFORM_NAMES = $(JOB_TRANSFORM_NAMES) Set$(1)\n"
      "JOB_TRANSFORM_Set$(1) = [ eval_set_$(1)=usermap(\"$(3)\",$(2),$(1)); ]\n"
      REQUIRE("Require$(1)", "$(1) isnt undefined",
              "\"the map $(3) has no $(1) for \", $(2) ?: \"a job without $(2)\"") },

    /* Programs that HTCondor's daemons run. */
    { "OneShotCronHook",
      TEMPLATE_NEEDS("3", "a prefix, a name and a program")
      CRON_JOB("OneShot", "3", "4")
      "$(1)_$(2)_KILL = true\n"
      "$(1)_$(2)_RECONFIG_RERUN = true\n" },
    { "ContinuousCronHook",
      TEMPLATE_NEEDS("3", "a prefix, a name and a program")
      CRON_JOB("WaitForExit", "3", "4")
      "$(1)_$(2)_PERIOD = 0\n" },
    { "PeriodicCronHook",
      TEMPLATE_NEEDS("4", "a prefix, a name, a period and a program")
      CRON_JOB("Periodic", "4", "5")
      "$(1)_$(2)_PERIOD = $(3)\n" },
    CRON_SHORTHANDS("Schedd", "SCHEDD_CRON"),
    CRON_SHORTHANDS("Startd", "STARTD_CRON"),
    { "Monitor",
      TEMPLATE_NEEDS("5", "a resource, a mode, a period, a program and metrics")
      "STARTD_CRON_JOBLIST = $(STARTD_CRON_JOBLIST) $(1)_MONITOR\n"
      "STARTD_CRON_$(1)_MONITOR_EXECUTABLE = $(4)\n"
      "STARTD_CRON_$(1)_MONITOR_METRICS = $(5+)\n"
      "STARTD_CRON_$(1)_MONITOR_MODE = $(2)\n"
      "STARTD_CRON_$(1)_MONITOR_PERIOD = $(3)\n" },
    { "GPUsMonitor",
      "use FEATURE : Monitor(GPUs, WaitForExit, 300, $(GPU_MONITOR), SUM:GPUs, PEAK:GPUsMemory)\n"
      "STARTD_CRON_GPUs_MONITOR_CONDITION = TotalGPUs > 0 && OpSys =!= \"WINDOWS\"\n"
      "STARTD_JOB_ATTRS = $(STARTD_JOB_ATTRS) GPUsUsage GPUsMemoryUsage\n" },
    { "CommonCloudAttributesAWS", CLOUD_ATTRIBUTES("aws") },
    { "CommonCloudAttributesGoogle", CLOUD_ATTRIBUTES("google") },
    { "JobsHaveInstanceIDs",
      "SYSTEM_JOB_MACHINE_ATTRS = $(SYSTEM_JOB_MACHINE_ATTRS) CloudInstanceID\n" },

    /* HTCondor's other daemons. */
    { "ADSTASH",
      "DAEMON_LIST = $(DAEMON_LIST),ADSTASH\n"
      "ADSTASH_SCHEDD_HISTORY = True\n" },
    { "GANGLIA", "DAEMON_LIST = $(DAEMON_LIST),GANGLIAD\n" },
    { "KRB",
      "DAEMON_LIST = $(DAEMON_LIST),CREDMON_KRB\n"
      "AUTO_INCLUDE_CREDD_IN_DAEMON_LIST = True\n"
      "SEC_CREDENTIAL_DIRECTORY_KRB = /var/lib/condor/krb_credentials\n"
      "SEC_CREDENTIAL_MONITOR_KRB_LOG = $(LOG)/CredMonKrbLog\n"
      "SEC_CREDENTIAL_PRODUCER = $(LIBEXEC)/cred_producer_krb\n"
      "USE_KEYRING_SESSIONS = True\n" },
    { "OAUTH",
      "DAEMON_LIST = $(DAEMON_LIST),CREDMON_OAUTH\n"
      "AUTO_INCLUDE_CREDD_IN_DAEMON_LIST = True\n"
      "CREDMON_OAUTH_LOG = $(LOG)/CredMonOAuthLog\n"
      "SEC_CREDENTIAL_DIRECTORY_OAUTH = /var/lib/condor/oauth_credentials\n"
      "TRUST_CREDENTIAL_DIRECTORY = True\n" },
    { "ChildCollector",
      "DAEMON_LIST = $(DAEMON_LIST) COLLECTOR$(1)\n"
      "TOP_COLLECTOR_HOST = $(COLLECTOR_HOST)\n"
      "COLLECTOR$(1) = $(COLLECTOR)\n"
      "COLLECTOR$(1).CCB_RECONNECT_FILE = $(SPOOL)/Collector$(1).ccb_reconnect\n"
      "COLLECTOR$(1).COLLECTOR_NAME = Collector$(1)\n"
      "COLLECTOR$(1).CONDOR_VIEW_HOST = $(TOP_COLLECTOR_HOST)\n"
      "COLLECTOR$(1)_ARGS = -sock collector$(1)\n"
      "if $(2?)\n"
      "    COLLECTOR$(1)_ARGS = -p $(2)\n"
      "endif\n" },
    { "Remote_Runtime_Config",
      "ALLOW_CONFIG = $(ALLOW_ADMINISTRATOR)\n"
      "ENABLE_RUNTIME_CONFIG = True\n"
      "if $(0#)\n"
      "    SETTABLE_ATTRS_CONFIG = $(SETTABLE_ATTRS_CONFIG) $(0)\n"
      "endif\n" },
    { "Remote_Config",
      "use FEATURE : Remote_Runtime_Config($(0))\n"
      "ENABLE_PERSISTENT_CONFIG = True\n"
      "PERSISTENT_CONFIG_DIR = $(SPOOL)\n" },
    { "DefaultCheckpointDestination", "" },
    { "HPC_Annex", "" },
    { "PelicanCache", "" },
    { "PelicanRetryPolicy", "" },

    /* Values for the POLICY templates. */
    { "Policy_Expr_Fragments",
      "PolicyExprFragments = 1\n"
      "ActivationTimer = ifThenElse(JobStart =!= UNDEFINED, (time() - JobStart), 0)\n"
      "LastCkpt = (time() - LastPeriodicCheckpoint)\n"
      TEMPLATE_OWNER_LOAD
      "ConsoleBusy = (ConsoleIdle  < $(MINUTE))\n"
      "KeyboardBusy = (KeyboardIdle < $(MINUTE))\n"
      "KeyboardNotBusy = ($(KeyboardBusy) == False)\n"
      "JustCPU = ($(CpuBusy) && $(KeyboardNotBusy))\n"
      "MachineBusy = ($(CpuBusy) || $(KeyboardBusy))\n" },
    { "Policy_Hours_To_Start",
      "WorkdayBeginHour = $(1:8)\n"
      "WorkdayEndHour = $(2:12+5)\n"
      "WorkdayBeginMinuteStartJobs = ($(WorkdayBeginHour))*60 - 29.5\n"
      "WorkdayBeginMinuteStopJobs = ($(WorkdayBeginHour))*60 - 9.5\n"
      "WorkdayEndMinute = ($(WorkdayEndHour))*60 + 0.5\n"
      "RunJobsHours = "
          "ClockMin < $INT(WorkdayBeginMinuteStartJobs) || ClockMin > $INT(WorkdayEndMinute)\n"
      "NoJobsHours = "
          "ClockMin > $INT(WorkdayBeginMinuteStopJobs) && ClockMin < $INT(WorkdayEndMinute)\n"
      "if $(3?)\n"
      "    WorkweekFirstDay = $(3)\n"
      "    WorkweekLastDay = $(4:5)\n"
      "    IsWeekend = ClockDay < $INT(WorkweekFirstDay) || ClockDay > $INT(WorkweekLastDay)\n"
      "    IsWorkday = ClockDay >= $INT(WorkweekFirstDay) && ClockDay <= $INT(WorkweekLastDay)\n"
      "    RunJobsHours = ($(IsWeekend) || $(RunJobsHours))\n"
      "    NoJobsHours = ($(IsWorkday) && $(NoJobsHours))\n"
      "else\n"
      "    RunJobsHours = ($(RunJobsHours))\n"
      "    NoJobsHours = ($(NoJobsHours))\n"
      "endif\n" },
    { "TestingMode_Policy_Values",
      "TESTINGMODE_START = True\n"
      "TESTINGMODE_CONTINUE = True\n"
      "TESTINGMODE_WANT_VACATE = True\n"
      "TESTINGMODE_SUSPEND = False\n"
      "TESTINGMODE_WANT_SUSPEND = False\n"
      "TESTINGMODE_PREEMPT = False\n"
      "TESTINGMODE_KILL = False\n"
      "TESTINGMODE_PERIODIC_CHECKPOINT = False\n"
      "TESTINGMODE_PREEMPTION_REQUIREMENTS = False\n"
      "TESTINGMODE_PREEMPTION_RANK = 0\n"
      "TESTINGMODE_CLAIM_WORKLIFE = 1200\n" },
    { "UWCS_Desktop_Policy_Values",
      TEMPLATE_DESKTOP_BASICS
      "UWCS_START = ( (KeyboardIdle > $(StartIdleTime)) && "
          "( $(CpuIdle) || (State != \"Unclaimed\" && State != \"Owner\")) )\n"
      "UWCS_SUSPEND = ( $(KeyboardBusy) || "
          "( ($(CpuBusyTimer) > 2 * $(MINUTE)) && $(ActivationTimer) > 90 ) )\n"
      "UWCS_CONTINUE = "
          "( $(CpuIdle) && ($(ActivityTimer) > 10) && (KeyboardIdle > $(ContinueIdleTime)) )\n"
      "UWCS_PREEMPT = ( " TEMPLATE_SUSPENDED_TOO_LONG " )\n"
      "UWCS_KILL = false\n"
      "UWCS_WANT_SUSPEND = "
          "( $(SmallJob) || $(KeyboardNotBusy) || $(IsVanilla) ) && ( $(SUSPEND) )\n"
      "UWCS_WANT_VACATE = ( $(ActivationTimer) > 10 * $(MINUTE) || $(IsVanilla) )\n"
      "UWCS_MaxJobRetirementTime = 0\n"
      "UWCS_PERIODIC_CHECKPOINT = "
          "$(LastCkpt) > (3 * $(HOUR) + $RANDOM_INTEGER(-30,30,1) * $(MINUTE) )\n"
      "UWCS_NEGOTIATOR_PRE_JOB_RANK = (10000000 * My.Rank) + "
          "(1000000 * (RemoteOwner =?= UNDEFINED)) - (100000 * Cpus) - Memory\n"
      "UWCS_NEGOTIATOR_POST_JOB_RANK = (RemoteOwner =?= UNDEFINED) * "
          "(ifthenElse(isUndefined(KFlops), 1000, Kflops) - SlotID - 1.0e10*(Offline=?=True))\n"
      "UWCS_PREEMPTION_REQUIREMENTS = "
          "((SubmitterGroup =?= RemoteGroup) && ($(StateTimer) > (1 * $(HOUR))) && "
          "(RemoteUserPrio > TARGET.SubmitterUserPrio * 1.2)) || (MY.NiceUser == True)\n"
      "UWCS_PREEMPTION_RANK = (RemoteUserPrio * 1000000) - "
          "ifThenElse(isUndefined(TotalJobRuntime), 0, TotalJobRuntime)\n" },
    { 0 },
};
/* clang-format on */
