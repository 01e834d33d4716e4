/* templates_pool.c - ROLE, SECURITY and EXPERIMENTAL. They set what HTCondor's templates do. */
#include "config/templates.h"

#define ADD_DAEMONS(names) "DAEMON_LIST = $(DAEMON_LIST) " names "\n"
#define WITH_TOKENS "use SECURITY : get_htcondor_idtokens\n"

const struct built_in_template role_templates[] = {
    { "CentralManager", ADD_DAEMONS("COLLECTOR NEGOTIATOR") },
    { "Execute", ADD_DAEMONS("STARTD") },
    { "Submit", ADD_DAEMONS("SCHEDD") },
    { "Personal", "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR STARTD SCHEDD\n"
                  "CONDOR_HOST = 127.0.0.1\n"
                  "COLLECTOR_HOST = $(CONDOR_HOST):0\n"
                  "RunBenchmarks = 0\n" },
    { "get_htcondor_central_manager", WITH_TOKENS "use ROLE : CentralManager\n" },
    { "get_htcondor_execute", WITH_TOKENS "use ROLE : Execute\n" },
    { "get_htcondor_submit", WITH_TOKENS "use ROLE : Submit\n" },
    { 0 },
};

#define THIS_HOST "$(FULL_HOSTNAME) $(IPV4_ADDRESS) $(IPV6_ADDRESS)\n"
#define AND_FLOCK(level, daemon) "ALLOW_" level "_" daemon " = $(ALLOW_" level ") $(FLOCK_FROM)\n"
#define RECOMMENDED(model, pool_identity)                                                          \
    "use SECURITY : Strong\n"                                                                      \
    "SECURITY_MODEL = " model "\n"                                                                 \
    "SEC_READ_AUTHENTICATION = OPTIONAL\n"                                                         \
    "ALLOW_READ = *\n"                                                                             \
    "ALLOW_WRITE = *\n"                                                                            \
    "ALLOW_DAEMON = $(1:condor)@*  " pool_identity "\n"                                            \
    "ALLOW_NEGOTIATOR = $(1:condor)@* " pool_identity "\n"                                         \
    "ALLOW_ADMINISTRATOR = $(1:condor)@* " pool_identity " $(2:root@*) $(3+)\n"

/* clang-format off */
const struct built_in_template security_templates[] = {
    { "With_Authentication",
      "SEC_DEFAULT_AUTHENTICATION = required\n"
      "SEC_DEFAULT_INTEGRITY = required\n" },
    { "Strong",
      "use SECURITY : With_Authentication\n"
      "SEC_DEFAULT_ENCRYPTION = required\n" },
    { "FIPS",
      "use SECURITY : Strong\n"
      "SEC_DEFAULT_CRYPTO_METHODS = AES,3DES\n"
      "FIPS = True\n" },
    { "Host_Based",
      "ALLOW_READ = *\n"
      "ALLOW_WRITE = " THIS_HOST
      "ALLOW_DAEMON = " THIS_HOST
      "ALLOW_NEGOTIATOR = $(CONDOR_HOST)\n"
      "ALLOW_ADMINISTRATOR = $(CONDOR_HOST)\n"
      "ALLOW_NEGOTIATOR_SCHEDD = $(ALLOW_NEGOTIATOR) $(FLOCK_NEGOTIATOR_HOSTS)\n"
      AND_FLOCK("READ", "COLLECTOR")
      AND_FLOCK("READ", "STARTD")
      AND_FLOCK("WRITE", "COLLECTOR")
      AND_FLOCK("WRITE", "STARTD")
      "LEGACY_ALLOW_SEMANTICS = TRUE\n" },
    { "User_Based",
      "use SECURITY : Recommended($(authuser))\n"
      "if $(CondorIsAdmin)\n"
      "    authuser = condor\n"
      "else\n"
      "    authuser = $(USERNAME)\n"
      "    ALLOW_WRITE = $(authuser)@$(UID_DOMAIN)\n"
      "endif\n" },
    { "Recommended", "use SECURITY : Recommended_v24_0($(1+))\n" },
    { "Recommended_v24_0",
      RECOMMENDED("24.0", "condor@password")
      "SEC_CLIENT_AUTHENTICATION = OPTIONAL\n" },
    { "Recommended_v9_0",
      RECOMMENDED("9.0", "condor_pool@*")
      "SEC_READ_ENCRYPTION = OPTIONAL\n"
      "SEC_READ_INTEGRITY = OPTIONAL\n" },
    { "get_htcondor_idtokens",
      "use SECURITY : Recommended\n"
      "TRUST_DOMAIN = $(CONDOR_HOST)\n"
      "SEC_CLIENT_AUTHENTICATION_METHODS = $(SEC_DEFAULT_AUTHENTICATION_METHODS),ANONYMOUS\n"
      "SEC_READ_AUTHENTICATION_METHODS = $(SEC_DEFAULT_AUTHENTICATION_METHODS),ANONYMOUS\n" },
    { 0 },
};

const struct built_in_template experimental_templates[] = {
    { "CollectorNode",
      ADD_DAEMONS("COLLECTOR$(1)")
      "COLLECTOR$(1) = $(COLLECTOR)\n"
      "COLLECTOR$(1)_ARGS = -f -local-name COLLECTOR$(1) -sock collector$(1)\n"
      "if $(2?)\n"
      "    COLLECTOR$(1)_ARGS = -f -local-name COLLECTOR$(1) -p $(2)\n"
      "endif\n"
      "COLLECTOR$(1).COLLECTOR_LOG = $(LOG)/Collector$(1)Log\n"
      "COLLECTOR$(1).CCB_RECONNECT_FILE = $(SPOOL)/Collector$(1).ccb_reconnect\n" },
    { "HAD",
      ADD_DAEMONS("HAD REPLICATION")
      "HAD_USE_REPLICATION = TRUE\n"
      "MASTER_HAD_BACKOFF_CONSTANT = 360\n" },
    { "HADReplication",
      "HAD_CONTROLLEE = $(1)\n"
      "MASTER_$(1)_CONTROLLER = HAD\n"
      "HAD_LIST = $(HAD_LIST) $(2):$(3)\n"
      "REPLICATION_LIST = $(REPLICATION_LIST) $(2):$(4)\n" },
    { "HADFixedPort",
      "use EXPERIMENTAL : HADReplication($(1), $(2), $(3), $(4))\n"
      "HAD_ARGS = -p $(3)\n"
      "REPLICATION_ARGS = -p $(4)\n" },
    { "HADSharedPort",
      "use EXPERIMENTAL : HADReplication($(1), $(2), $(SHARED_PORT_PORT), $(SHARED_PORT_PORT))\n" },
    { 0 },
};
/* clang-format on */
