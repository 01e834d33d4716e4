#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_ALLOTD_ROLE,
      .type = KNOB_TYPE_CHOICE,
      .initial = "none",
      .choices = "none shadow negotiator manager",
      .help =
          "In an HTCondor site's own configuration: whether allotd only watches the pool, takes "
          "the place of condor_negotiator, or that of condor_collector too. allotd(8) lists "
          "the defaults that come with a role. A change needs a restart." },
    { .name = KNOB_ALLOTD_DEFRAG,
      .type = KNOB_TYPE_BOOL,
      .help = "Whether allotd obeys the DEFRAG_* knobs. By default it does not as a negotiator or "
              "manager in ALLOTD_ROLE, where condor_defrag may still run, nor if DAEMON_LIST is "
              "set and starts no condor_defrag." },
    { .name = KNOB_HTCONDOR_POLL_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "5",
      .min = 1,
      .max = 300,
      .help = "How often allotd, as the negotiator alone, asks the collector what has changed. "
              "After a match, or a schedd's news of jobs, it asks each second. It then rests for "
              "twice as long as the answer took, up to 20 s." },
    { .name = KNOB_COLLECTOR_HOST_FOR_NEGOTIATOR,
      .type = KNOB_TYPE_STRING,
      .initial = "$(FULL_HOSTNAME)",
      .help = "The host in COLLECTOR_HOST that it asks first. It moves to the next when one fails, "
              "and sends its own ads to all." },
    { .name = KNOB_NEGOTIATOR_NAME,
      .type = KNOB_TYPE_STRING,
      .help =
          "The name in the Negotiator ad, unless allotd has -name or -local-name. @HOST is "
          "added if there is no @. By default it is the host's name. A change needs a restart." },
    { .name = KNOB_ACCOUNTANT_DATABASE_FILE,
      .type = KNOB_TYPE_PATH,
      .help = "As a negotiator or manager in ALLOTD_ROLE, allotd takes its priorities from this "
              "file at its start, unless it wrote the file last, and writes them there each minute "
              "and when it stops. By default it is $(SPOOL)/Accountantnew.log." },
    { .name = KNOB_CONDOR_IDS,
      .type = KNOB_TYPE_STRING,
      .help = "The account, as UID.GID, under which allotd runs if it has a role and is started as "
              "root. By default it is condor. Root's rights serve only for the configuration, "
              "keys and certificates." },
    { .name = KNOB_SEC_USE_FAMILY_SESSION,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "Whether allotd and the other children of its condor_master trust each other as "
              "condor@family, with every permission and no other credential." },
    { .name = KNOB_NOT_RESPONDING_TIMEOUT,
      .type = KNOB_TYPE_SECONDS,
      .initial = "3600",
      .min = 1,
      .max = 1e9,
      .help = "allotd reports to its condor_master each minute, and asks to be restarted if it is "
              "ever silent for this long, or for three minutes if that is longer." },
    { .name = KNOB_DAEMON_SOCKET_DIR,
      .type = KNOB_TYPE_PATH,
      .initial = "auto",
      .help = "Where allotd -sock listens for condor_shared_port; auto is $(LOCK)/daemon_sock." },
    { .name = KNOB_SHARED_PORT_DAEMON_AD_FILE,
      .type = KNOB_TYPE_PATH,
      .initial = "$(LOCK)/shared_port_ad",
      .help = "The file in which condor_shared_port gives the address that allotd then shares." },
};

const struct knob_section knobs_role = { "Among HTCondor's daemons", knobs, ARRAY_SIZE(knobs) };
