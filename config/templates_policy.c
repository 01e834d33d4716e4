/* templates_policy.c - POLICY. They set what HTCondor's templates of these names set. */
#include "config/templates.h"

/* clang-format off */
#define NEVER_SUSPEND \
    "WANT_SUSPEND = False\n" \
    "SUSPEND = False\n" \
    "CONTINUE = True\n" \
    "WANT_VACATE = True\n" \
    "KILL = False\n"

#define OWNER_COMES_FIRST \
    "IS_OWNER = (START =?= False)\n" \
    "MaxJobRetirementTime = 0\n" \
    "CLAIM_WORKLIFE =\n" \
    "SLOTS_CONNECTED_TO_CONSOLE = 1000000\n" \
    "SLOTS_CONNECTED_TO_KEYBOARD = 1000000\n"

#define OWNER_LOAD_TIMER \
    TEMPLATE_OWNER_LOAD \
    "STARTD_LATCH_EXPRS = $(STARTD_LATCH_EXPRS) CpuBusy\n" \
    "CpuBusyTimer = (CpuBusyValue * (time() - CpuBusyTime))\n"

#define FROM_UWCS(knob) knob " = $(UWCS_" knob ")\n"

#define PREEMPT_ON(macro, test) \
    macro " = " test "\n" \
    "use POLICY : Preempt_If(" macro ")\n"

#define HOLD_ON(macro, test, cause, subcode, reason) \
    macro " = " test "\n" \
    "HOLD_REASON_" cause " = " reason "\n" \
    "use POLICY : Want_Hold_If(" \
        macro ", $(HOLD_SUBCODE_" cause ":" subcode "), $(HOLD_REASON_" cause "))\n"

#define RUNTIME_LIMIT "MAX_JOB_RUNTIME = $(1:24*3600)\n"
#define OVER_RUNTIME \
    "(JobState == \"Running\") && ((time() - JobCurrentStartDate) > $(MAX_JOB_RUNTIME))"
#define OVER_CPUS "(CpusUsage > Cpus + 0.8)"
#define OVER(resource) \
    "(JobUniverse != 13 && " resource "Usage =!= UNDEFINED && " resource "Usage > " resource ")"

/* Puts a new term before what the knob already holds, if anything. */
#define JOIN(knob, term, operator) \
    "if defined " knob "\n" \
    "    " knob " = " term " " operator " $(" knob ")\n" \
    "else\n" \
    "    " knob " = " term "\n" \
    "endif\n"

const struct built_in_template policy_templates[] = {
    /* Who a machine is for. */
    { "Always_Run_Jobs",
      NEVER_SUSPEND
      "START = True\n"
      "PREEMPT = False\n"
      "MaxJobRetirementTime = 2147483647\n"
      "CLAIM_WORKLIFE = 1200\n"
      "NEGOTIATOR_CONSIDER_PREEMPTION = False\n"
      "PREEMPTION_REQUIREMENTS = False\n" },
    { "Desktop",
      TEMPLATE_DESKTOP_BASICS
      OWNER_COMES_FIRST
      "START = ((KeyboardIdle > $(StartIdleTime)) && "
          "( $(CpuIdle) || (State != \"Unclaimed\" && State != \"Owner\")) )\n"
      "SUSPEND = ($(KeyboardBusy) || ( ($(CpuBusyTimer) > 120) && $(ActivationTimer) > 90))\n"
      "CONTINUE = ($(CpuIdle) && ($(ActivityTimer) > 10) && (KeyboardIdle > $(ContinueIdleTime)))\n"
      "PREEMPT = (" TEMPLATE_SUSPENDED_TOO_LONG ")\n"
      "KILL = False\n"
      "WANT_SUSPEND = ($(SmallJob) || $(KeyboardNotBusy) || $(IsVanilla) ) && ( $(SUSPEND))\n"
      "WANT_VACATE = $(ActivationTimer) > 600 || $(IsVanilla)\n" },
    { "Desktop_Hours",
      "use FEATURE : Policy_Hours_To_Start($(1+))\n"
      NEVER_SUSPEND
      OWNER_COMES_FIRST
      OWNER_LOAD_TIMER
      "START = $(RunJobsHours)\n"
      "PREEMPT = $(NoJobsHours)\n" },
    { "Desktop_Idle",
      NEVER_SUSPEND
      OWNER_COMES_FIRST
      OWNER_LOAD_TIMER
      "PreemptCpuBusyTime = 120\n"
      "PreemptKeyboardIdleTime = 60\n"
      "START = (KeyboardIdle > $(StartIdleTime)) && $(CpuIdle)\n"
      "PREEMPT = (KeyboardIdle < $(PreemptKeyboardIdleTime)) || "
          "($(CpuBusyTimer) > $(PreemptCpuBusyTime))\n"
      "if $(1?)\n"
      "    use FEATURE : Policy_Hours_To_Start($(1+))\n"
      "endif\n"
      "if defined RunJobsHours\n"
      "    START = ($(START)) || ($(RunJobsHours))\n"
      "endif\n"
      "if defined NoJobsHours\n"
      "    PREEMPT = ($(PREEMPT)) && ($(NoJobsHours))\n"
      "endif\n" },
    { "UWCS_Desktop",
      "use FEATURE : UWCS_Desktop_Policy_Values\n"
      "IS_OWNER = (START =?= False)\n"
      "SLOTS_CONNECTED_TO_KEYBOARD = 1024*1024\n"
      FROM_UWCS("START") FROM_UWCS("SUSPEND") FROM_UWCS("CONTINUE") FROM_UWCS("PREEMPT")
      FROM_UWCS("KILL") FROM_UWCS("WANT_SUSPEND") FROM_UWCS("WANT_VACATE")
      FROM_UWCS("MaxJobRetirementTime") FROM_UWCS("CLAIM_WORKLIFE") FROM_UWCS("PERIODIC_CHECKPOINT")
      FROM_UWCS("NEGOTIATOR_PRE_JOB_RANK") FROM_UWCS("NEGOTIATOR_POST_JOB_RANK")
      FROM_UWCS("PREEMPTION_REQUIREMENTS") FROM_UWCS("PREEMPTION_RANK") },

    /* What happens to a job that takes too much. */
    { "Preempt_If",
      TEMPLATE_NEEDS("1", "the name of a macro that holds the condition")
      JOIN("PREEMPT", "$($(1))", "||")
      JOIN("WANT_SUSPEND", "$($(1)) =!= true", "&&")
      "MaxJobRetirementTime = ifthenelse($($(1)),-1,$(MaxJobRetirementTime:0))\n" },
    { "Want_Hold_If",
      TEMPLATE_NEEDS("3", "the name of a macro that holds the condition, a subcode and a reason")
      "use POLICY : Preempt_If($(1))\n"
      JOIN("WANT_HOLD", "(JobUniverse != 1 && $($(1)))", "||")
      "WANT_HOLD_REASON = ifThenElse($($(1)), \"$(3+)\", $(WANT_HOLD_REASON:UNDEFINED))\n"
      "WANT_HOLD_SUBCODE = ifThenElse($($(1)), $(2) , $(WANT_HOLD_SUBCODE:UNDEFINED))\n" },
    { "Limit_Job_Runtimes",
      RUNTIME_LIMIT
      "PREEMPT = (Activity == \"Busy\") && "
          "((time() - EnteredCurrentActivity) > $(MAX_JOB_RUNTIME))\n"
      "MaxJobRetirementTime = $(MAX_JOB_RUNTIME)+120\n" },
    { "Startd_Publish_CpusUsage",
      "STARTD_ATTRS = $(STARTD_ATTRS) CpusUsage\n"
      "CpusUsage = ifthenelse(TotalLoadAvg > 0.0 && Activity!=\"Idle\", "
          "CondorLoadAvg/TotalLoadAvg*MIN({TotalLoadAvg, $(DETECTED_CORES)}), 0)\n" },
    { "Preempt_If_Cpus_Exceeded",
      "use POLICY : Startd_Publish_CpusUsage\n"
      PREEMPT_ON("CPU_EXCEEDED", OVER_CPUS) },
    { "Preempt_If_Disk_Exceeded", PREEMPT_ON("DISK_EXCEEDED", OVER("Disk")) },
    { "Preempt_If_Memory_Exceeded", PREEMPT_ON("MEMORY_EXCEEDED", OVER("Memory")) },
    { "Preempt_If_Runtime_Exceeds",
      RUNTIME_LIMIT
      PREEMPT_ON("PREEMPT_RUNTIME_EXCEEDS", OVER_RUNTIME) },
    { "Hold_If_Cpus_Exceeded",
      "use POLICY : Startd_Publish_CpusUsage\n"
      HOLD_ON("CPU_EXCEEDED", OVER_CPUS, "CPU_EXCEEDED", "101",
              "CPU usage exceeded request_cpus") },
    { "Hold_If_Disk_Exceeded",
      HOLD_ON("DISK_EXCEEDED", OVER("Disk"), "DISK_EXCEEDED", "104",
              "disk usage exceeded allocated disk") },
    { "Hold_If_Memory_Exceeded",
      HOLD_ON("MEMORY_EXCEEDED", OVER("Memory"), "MEMORY_EXCEEDED", "102",
              "memory usage exceeded request_memory") },
    { "Hold_If_Runtime_Exceeds",
      RUNTIME_LIMIT
      HOLD_ON("HOLD_RUNTIME_EXCEEDS", OVER_RUNTIME, "RUNTIME_EXCEEDS", "103",
              "runtime exceeded maximum ($(MAX_JOB_RUNTIME) seconds)") },
    { "OnlyRegisteredCheckpointDestinations", "" },
    { 0 },
};
/* clang-format on */
