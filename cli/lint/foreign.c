#include "cli/lint/foreign.h"

#define IGNORED "allotd ignores it; check that the pool can do without"

/* The first row that fits counts, so single knobs come before their families. */
static const struct foreign_knobs families[] = {
    { STANDING_UNSUPPORTED, "CCB_*",
      "allotd is no connection broker; run a condor_collector for CCB, or open the firewall" },
    { STANDING_UNSUPPORTED, "HAD HAD_* REPLICATION REPLICATION_* MASTER_HAD_* MASTER_*_CONTROLLER",
      "allotd does not fail over with HAD; run one, and keep copies with `allot backup`" },
    { STANDING_UNSUPPORTED, "FLOCK_FROM FLOCK_TO FLOCK_*_HOSTS",
      "flocking is not supported with allotd on either side; join the schedd to the pool" },
    { STANDING_UNSUPPORTED, "DedicatedScheduler DEDICATED_SCHEDULER_* ParallelSchedulingGroup",
      "the parallel universe is not supported; keep those machines under a condor_negotiator" },
    { STANDING_UNSUPPORTED, "KERBEROS_* SCITOKENS_* SEC_SCITOKENS_* GSI_*",
      "allotd takes only TOKEN, SSL and FS from HTCondor's programs; give them tokens" },
    { STANDING_UNSUPPORTED, "SEC_*TOKEN_REQUEST*",
      "allotd takes no token requests; issue tokens with condor_token_create" },
    { STANDING_UNSUPPORTED, "SEC_TOKEN_REVOCATION_EXPR SEC_TOKEN_BLACKLIST_EXPR SEC_TOKEN_MAX_AGE",
      "allotd would accept the tokens that this refuses; deny their identities, or change the "
      "key" },
    { STANDING_UNSUPPORTED,
      "ALLOW_*_COLLECTOR DENY_*_COLLECTOR ALLOW_*_NEGOTIATOR DENY_*_NEGOTIATOR",
      "allotd does not read this spelling; write COLLECTOR.ALLOW_READ and the like" },
    { STANDING_UNSUPPORTED, "HOSTALLOW_* HOSTDENY_*",
      "HTCondor too has dropped this name; use ALLOW_* and DENY_*" },
    { STANDING_UNSUPPORTED,
      "ABSENT_* EXPIRE_INVALIDATED_ADS COLLECTOR_PERSISTENT_AD_LOG OFFLINE_* KEEP_POOL_HISTORY "
      "POOL_HISTORY_*",
      "allotd forgets ads when they expire; `allot usage` has the pool's history" },
    { STANDING_UNSUPPORTED, "ENABLE_RUNTIME_CONFIG ENABLE_PERSISTENT_CONFIG SETTABLE_ATTRS_*",
      "allotd's knobs cannot be set remotely; edit its files and run `allot reconfig`" },
    { STANDING_UNSUPPORTED, "NEGOTIATOR_MATCH_EXPRS NegotiatorMatchExpr*",
      "allotd adds no attributes to matched jobs; publish them with STARTD_ATTRS" },
    { STANDING_UNSUPPORTED, "GROUP_DYNAMIC_MACH_CONSTRAINT",
      "it has been renamed; use NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT" },
    { STANDING_UNSUPPORTED, "NEGOTIATOR_DEPTH_FIRST",
      "allotd always carves a slot for as long as it ranks best; steer with "
      "NEGOTIATOR_PRE_JOB_RANK" },
    { STANDING_UNSUPPORTED,
      "NEGOTIATOR_CROSS_SLOT_PRIOS NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD "
      "NEGOTIATOR_CLASSAD_USER_MAP_NAMES "
      "COLLECTOR_CLASSAD_USER_MAP_NAMES NEGOTIATOR_READ_CONFIG_BEFORE_CYCLE COLLECTOR_FORWARD_* "
      "NEGOTIATOR_ATTRS COLLECTOR_ATTRS CLASSAD_USER_LIBS CLASSAD_USER_PYTHON_*",
      IGNORED },

    { STANDING_NEEDLESS,
      "NEGOTIATOR_MAX_TIME_PER_* NEGOTIATOR_MATCHLIST_CACHING NEGOTIATOR_PREFETCH_* "
      "NEGOTIATOR_NUM_THREADS NEGOTIATOR_RESOURCE_REQUEST_LIST_SIZE NEGOTIATOR_UPDATE_* "
      "NEGOTIATOR_USE_NONBLOCKING_STARTD_CONTACT NEGOTIATOR_INFORM_STARTD NEGOTIATOR_TIMEOUT "
      "NEGOTIATOR_ADVERTISE_ACCOUNTING NEGOTIATOR_HOST NEGOTIATION_CYCLE_STATS_LENGTH "
      "NEGOTIATE_ALL_JOBS_IN_CLUSTER PREEMPTION_RANK_STABLE PREEMPTION_REQUIREMENTS_STABLE "
      "ACCOUNTANT_DATABASE_FILE MAX_ACCOUNTANT_DATABASE_SIZE COLLECTOR_QUERY_* COLLECTOR_*STATS* "
      "COLLECTOR_*_HISTORY_SIZE COLLECTOR_UPDATE_INTERVAL COLLECTOR_HOST_FOR_NEGOTIATOR "
      "DEFRAG_UPDATE_INTERVAL *_SOCKET_CACHE_SIZE COLLECTOR_*BUFSIZE COLLECTOR_USES_SHARED_PORT "
      "NEGOTIATOR NEGOTIATOR_*LOG NEGOTIATOR_DEBUG NEGOTIATOR_*_FILE NEGOTIATOR_ARGS "
      "NEGOTIATOR_NAME "
      "COLLECTOR COLLECTOR_LOG COLLECTOR_DEBUG COLLECTOR_*_FILE COLLECTOR_ARGS COLLECTOR_NAME "
      "COLLECTOR_ENVIRONMENT COLLECTOR_MAX_FILE_DESCRIPTORS DEFRAG DEFRAG_LOG DEFRAG_DEBUG "
      "DEFRAG_*_FILE DEFRAG_NAME MAX_*NEGOTIATOR_*LOG MAX_*COLLECTOR_LOG MAX_*DEFRAG_LOG",
      NULL },

    { STANDING_ELSEWHERE,
      /* Every daemon and tool. */
      "DAEMON_LIST DC_DAEMON_LIST RELEASE_DIR BIN SBIN LIB LIBEXEC INCLUDE ETC LOG LOCK RUN SPOOL "
      "MAIL SENDMAIL CONDOR_* *_LOG *_DEBUG *_LOCK *_ADDRESS_FILE *_ENVIRONMENT *_ARGS *_NAME "
      "*PORT MAX_* ENABLE_* DISABLE_* USE_* WANT_* TRUST_* TRUNC_* IGNORE_* ALLOW_* DENY_* SEC_* "
      "AUTH_* CERTIFICATE_* SSL_* *_DOMAIN *_TIMEOUT *_TIMEOUT_MULTIPLIER *_INTERVAL NETWORK_* "
      "PRIVATE_NETWORK_* TCP_* BIND_* PREFER_* NO_DNS HOST_ALIAS UPDATE_* LOG_* LOGS_* DEBUG_* "
      "STATISTICS_* DCSTATISTICS_* DAEMON_* CREATE_* CORE_* EMAIL_* MAIL_* CLASSAD_* TOOL_* "
      "LEGACY_ALLOW_SEMANTICS SECURITY_MODEL FIPS PERSISTENT_CONFIG_DIR USER_CONFIG_FILE AUTO_* "
      "*VALID_*_FILES SHUTDOWN_* COLLECTOR_HOST_STRING COLLECTOR[0-9]* DETECTED_CPUS_LIMIT "
      "FS_* SMTP_SERVER SOCKET_LISTEN_BACKLOG DNS_* ADVERTISE_* BOOTSTRAP_* *_EXCEPTION TMP_DIR "
      "TEMP_DIR PASSWD_CACHE_REFRESH USERID_MAP PUBLISH_* OBITUARY_* NOT_RESPONDING_* UDP_* "
      /* The startd and the starter. */
      "STARTD STARTD_* STARTER STARTER_* SLOT* SUSPEND SUSPEND_* CONTINUE CONTINUE_* KILL KILL_* "
      "PREEMPT_VANILLA "
      "START_* CLAIM_* CONSUMPTION_POLICY NUM_CLAIMS RunBenchmarks BENCHMARKS_* CONSOLE_DEVICES "
      "DISCONNECTED_KEYBOARD_IDLE_BOOST KEYBOARD_* HIBERNAT* CGROUP_* BASE_CGROUP DOCKER* "
      "SINGULARITY* CONTAINER_* JAVA* VM_* XEN_* LIBVIRT_* BOINC_* BACKFILL_* EVICT_BACKFILL LVM_* "
      "MOUNT_* ENCRYPT_* ENVIRONMENT_* GPU_* USER_JOB_WRAPPER FILETRANSFER_* MUST_MODIFY_* "
      "PERIODIC_* RESERVED_SWAP MEMORY_USAGE_METRIC* DEFAULT_* EXECUTE_* DEDICATED_EXECUTE_* "
      "ENFORCE_CPU_AFFINITY NAMED_CHROOT CHIRP_* SSH_* MIN_* *_HOOK_* FETCHWORKDELAY "
      /* The schedd, the shadow and condor_submit. */
      "SCHEDD SCHEDD_* SCHED_* SHADOW* SUBMIT_* JOB_* SYSTEM_* QUEUE_* HISTORY* PER_JOB_* APPEND_* "
      "*_JOB_ATTRS *_SIGNIFICANT_ATTRIBUTES* CURB_MATCHMAKING TRANSFER_* FILE_* EVENT_* LOCAL_* "
      "FLOCK_* DELEGATE_* EXTENDED_SUBMIT_* INTERACTIVE_SUBMIT_* CHECKPOINT_* RECONNECT_* "
      "HTTP_PUBLIC_* "
      "GRACEFULLY_REMOVE_JOBS WARN_ON_UNUSED_SUBMIT_FILE_MACROS X509_* "
      "ROTATE_HISTORY_* SIGNIFICANT_ATTRIBUTES ALTERNATE_JOB_SPOOL *CREDMON* *_URL *_PLUGIN* "
      /* The other daemons. */
      "MASTER* SHARED_PORT* PROCD* PREEN* KBDD* CRED* ROOSTER* GANGLIA* ADSTASH* DAGMAN_* ANNEX_* "
      "GRIDMANAGER* *GAHP* BLAHPD_* EC2_* GCE_* ARC_* PLACEMENTD* TRANSFERER* HA_* WINDOWS_*",
      NULL },

    { STANDING_UNSUPPORTED, "NEGOTIATOR_* COLLECTOR_* DEFRAG_* ACCOUNTANT_* HFS_*", IGNORED },
};

const struct foreign_knobs *foreign_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        if (lint_fits_any(families[i].patterns, name))
            return &families[i];
    }
    return NULL;
}

bool foreign_is_named(const char *name)
{
    const struct foreign_knobs *family = foreign_find(name);
    struct span rest = span_of(family != NULL ? family->patterns : ""), word;

    while (span_next_word(&rest, " ", &word)) {
        if (span_equals_folded(word, name))
            return true;
    }
    return false;
}

bool foreign_is_subsystem(const char *prefix)
{
    return lint_fits_any("MASTER SHADOW STARTER SHARED_PORT PROCD TOOL SUBMIT DAGMAN GRIDMANAGER "
                         "JOB_ROUTER CREDD KBDD ROOSTER GANGLIAD HAD REPLICATION DEFRAG *GAHP* "
                         "COLLECTOR?* NEGOTIATOR?* SCHEDD?* *_COLLECTOR",
                         prefix);
}
