#include "base/alloc.h"
#include "config/knob.h"

#define SECURITY_LEVELS "REQUIRED PREFERRED OPTIONAL NEVER"

#define METHODS_FOR(level)                                                                         \
    {                                                                                              \
        .name = KNOB_SEC_ level "_AUTHENTICATION_METHODS", .type = KNOB_TYPE_LIST,                 \
        .help = "The methods that can give " level ", in place of the default ones."               \
    }

static const struct knob knobs[] = {
    { .name = KNOB_HTCONDOR_PROTOCOL,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether allotd also speaks HTCondor's protocol on its port, and so takes the place "
              "of condor_collector, condor_negotiator and condor_defrag." },
    { .name = KNOB_USE_POOL_USERNAME_EQUIVALENT,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "Whether, for HTCondor's programs, an entry of ALLOW_* or DENY_* that begins with "
              "condor@ also stands for condor_pool@, and the other way round." },
    { .name = KNOB_HTCONDOR_ENFORCE_MATCHES,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help =
          "Keep unchanged schedds to what cycles decide. Each match carries a fence that limits "
          "the jobs started on its leftovers, and a startd is told to end those claims with "
          "their jobs that are due to others. When false, a schedd fills a partitionable slot "
          "from one match and reuses claims for CLAIM_WORKLIFE, past quotas and held room." },
    { .name = KNOB_HTCONDOR_FETCH_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "20",
      .min = 0,
      .max = 86400,
      .help = "The shortest time for which a schedd is left alone after it has listed its idle "
              "jobs. Meanwhile, cycles match the jobs that it listed." },
    { .name = KNOB_HTCONDOR_SHADOW_POOL,
      .type = KNOB_TYPE_STRING,
      .help = "The collector of a live HTCondor pool, as HOST[:PORT]. If it is set, allotd reads "
              "that pool's slots, idle jobs and priorities, runs its cycles on them and changes "
              "nothing there. HTCONDOR_PROTOCOL must be false." },
    { .name = KNOB_HTCONDOR_SHADOW_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "300",
      .min = 1,
      .max = 86400,
      .help = "The time from the end of one reading of that pool to the next." },
    { .name = KNOB_NEGOTIATOR_TIMEOUT,
      .type = KNOB_TYPE_SECONDS,
      .initial = "30",
      .min = 1,
      .max = 86400,
      .help = "How long one of HTCondor's programs may take over a handshake or an answer." },
    { .name = KNOB_NEGOTIATOR_MATCH_EXPRS,
      .type = KNOB_TYPE_LIST,
      .help = "Names of knobs whose values go to a schedd with each match, as the slot's "
              "attributes NegotiatorMatchExprNAME." },
    { .name = KNOB_TCP_FORWARDING_HOST,
      .type = KNOB_TYPE_STRING,
      .help = "The host by which HTCondor's programs reach allotd, if it is not among the "
              "addresses that NETWORK_INTERFACE names." },
    { .name = KNOB_CONDOR_VIEW_HOST,
      .type = KNOB_TYPE_LIST,
      .help = "Collectors, HTCondor's or Allot's, to which ads are forwarded. Each must accept a "
              "token of ours for ADVERTISE_STARTD and the like." },
    { .name = KNOB_CONDOR_VIEW_CLASSAD_TYPES,
      .type = KNOB_TYPE_LIST,
      .initial = "Machine, Submitter",
      .help = "The types of ad that are forwarded." },

    { .name = KNOB_TRUST_DOMAIN,
      .type = KNOB_TYPE_STRING,
      .initial = "$(UID_DOMAIN)",
      .help = "The issuer of the pool's tokens, by which a client picks the one to show." },
    { .name = KNOB_SEC_PASSWORD_DIRECTORY,
      .type = KNOB_TYPE_PATH,
      .initial = "$(ETC)/passwords.d",
      .help = "The directory of the keys that sign tokens. Keys and tokens are read at each "
              "reconfig, unless every account may open them." },
    { .name = KNOB_SEC_PASSWORD_FILE,
      .type = KNOB_TYPE_PATH,
      .initial = "$(SEC_PASSWORD_DIRECTORY)/POOL",
      .help = "The default of SEC_TOKEN_POOL_SIGNING_KEY_FILE." },
    { .name = KNOB_SEC_TOKEN_POOL_SIGNING_KEY_FILE,
      .type = KNOB_TYPE_PATH,
      .initial = "$(SEC_PASSWORD_FILE)",
      .help = "The signing key named POOL." },
    { .name = KNOB_SEC_TOKEN_SYSTEM_DIRECTORY,
      .type = KNOB_TYPE_PATH,
      .initial = "$(ETC)/tokens.d",
      .help = "The directory of the tokens that allotd shows to HTCondor's daemons. With none "
              "that fits, it signs one for condor@password." },
    { .name = KNOB_SEC_TOKEN_REVOCATION_EXPR,
      .type = KNOB_TYPE_EXPR,
      .help = "A token for whose claims this is true is refused, in open sessions too." },
    { .name = KNOB_SEC_DEFAULT_AUTHENTICATION_METHODS,
      .type = KNOB_TYPE_LIST,
      .initial = "FS,IDTOKENS,KERBEROS,SCITOKENS,SSL",
      .help = "How HTCondor's programs may authenticate, in the order of preference. IDTOKENS, FS, "
              "SSL and ANONYMOUS are supported, and any other is passed over. Whatever other "
              "SEC knobs say, all but reading is authenticated and encrypted." },
    { .name = KNOB_SEC_READ_AUTHENTICATION_METHODS,
      .type = KNOB_TYPE_LIST,
      .initial = "$(SEC_DEFAULT_AUTHENTICATION_METHODS),ANONYMOUS",
      .help = "The methods that can give READ." },
    METHODS_FOR("WRITE"),
    METHODS_FOR("ADMINISTRATOR"),
    METHODS_FOR("DAEMON"),
    METHODS_FOR("NEGOTIATOR"),
    METHODS_FOR("ADVERTISE_STARTD"),
    METHODS_FOR("ADVERTISE_SCHEDD"),
    METHODS_FOR("ADVERTISE_MASTER"),
    { .name = KNOB_SEC_READ_AUTHENTICATION,
      .type = KNOB_TYPE_CHOICE,
      .initial = "$(SEC_DEFAULT_AUTHENTICATION:OPTIONAL)",
      .choices = SECURITY_LEVELS,
      .help = "If REQUIRED, a reader must authenticate even where ALLOW_READ names anyone." },
    { .name = KNOB_SEC_READ_ENCRYPTION,
      .type = KNOB_TYPE_CHOICE,
      .initial = "$(SEC_DEFAULT_ENCRYPTION:OPTIONAL)",
      .choices = SECURITY_LEVELS,
      .help = "If REQUIRED, a query that comes with no handshake, in the clear, is refused." },
    { .name = KNOB_SEC_READ_INTEGRITY,
      .type = KNOB_TYPE_CHOICE,
      .initial = "$(SEC_DEFAULT_INTEGRITY:OPTIONAL)",
      .choices = SECURITY_LEVELS,
      .help = "As SEC_READ_ENCRYPTION." },
    { .name = KNOB_FS_LOCAL_DIR,
      .type = KNOB_TYPE_PATH,
      .initial = "/tmp",
      .help = "Where a client on this machine makes a directory to prove its account, in the FS "
              "method. Both must see the same one." },
    { .name = KNOB_AUTH_SSL_SERVER_CERTFILE,
      .type = KNOB_TYPE_LIST,
      .initial = "/etc/pki/tls/certs/localhost.crt",
      .help = "The certificate for the SSL method: the first that can be read, with its key. "
              "Without one, the method is not offered." },
    { .name = KNOB_AUTH_SSL_SERVER_KEYFILE,
      .type = KNOB_TYPE_LIST,
      .initial = "/etc/pki/tls/private/localhost.key",
      .help = "The keys of those certificates, in the same order." },
    { .name = KNOB_AUTH_SSL_SERVER_CAFILE,
      .type = KNOB_TYPE_PATH,
      .help = "The authorities whose client certificates the SSL method accepts." },
    { .name = KNOB_AUTH_SSL_SERVER_CADIR,
      .type = KNOB_TYPE_PATH,
      .help = "A hashed directory of more such authorities." },
    { .name = KNOB_CERTIFICATE_MAPFILE,
      .type = KNOB_TYPE_PATH,
      .help = "Lines of SSL \"SUBJECT\" USER or SSL /PATTERN/ USER. A client whose certificate is "
              "not mapped can only read. Lines for other methods are passed over." },
};

const struct knob_section knobs_htcondor = { "HTCondor pools", knobs, ARRAY_SIZE(knobs) };
