#include "base/alloc.h"
#include "config/knob.h"

#define METHODS_FOR(level)                                                                         \
    {                                                                                              \
        .name = KNOB_SEC_ level "_AUTHENTICATION_METHODS", .type = KNOB_TYPE_LIST,                 \
        .help = "The methods that can give " level ", in place of the default ones."               \
    }

static const struct knob knobs[] = {
    { .name = KNOB_ALLOW_ "<level>_COLLECTOR",
      .type = KNOB_TYPE_LIST,
      .help = "Comes before ALLOW_<level> when HTCondor's programs update or query the collector. "
              "For them, each command is also judged without the other daemon's prefixed knobs." },
    { .name = KNOB_DENY_ "<level>_COLLECTOR",
      .type = KNOB_TYPE_LIST,
      .help = "The same for DENY_<level>." },
    { .name = KNOB_ALLOW_ "<level>_NEGOTIATOR",
      .type = KNOB_TYPE_LIST,
      .help =
          "Comes before ALLOW_<level> for the negotiator's commands, such as condor_userprio's." },
    { .name = KNOB_DENY_ "<level>_NEGOTIATOR",
      .type = KNOB_TYPE_LIST,
      .help = "The same for DENY_<level>." },
    { .name = KNOB_ALLOW_CLIENT,
      .type = KNOB_TYPE_LIST,
      .initial = "*",
      .help = "The daemons that allotd may call. A pattern of host names is an error here." },
    { .name = KNOB_DENY_ "CLIENT", .type = KNOB_TYPE_LIST, .help = "Exceptions to ALLOW_CLIENT." },
    { .name = KNOB_LEGACY_ALLOW_SEMANTICS,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help =
          "Whether DAEMON's knobs fall back on WRITE's. `use SECURITY : HOST_BASED` sets it, and "
          "so it also says that the levels that do not require authentication are host-based." },
    { .name = KNOB_USE_POOL_USERNAME_EQUIVALENT,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "Whether, for HTCondor's programs, an entry of ALLOW_* or DENY_* that begins with "
              "condor@ also stands for condor_pool@, and the other way round." },
    { .name = KNOB_NO_DNS,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "allotd makes up no host names, so with this a name in DENY_* is an error." },

    { .name = KNOB_SEC_ "<level>_AUTHENTICATION",
      .type = KNOB_TYPE_STRING,
      .help = "REQUIRED, PREFERRED, OPTIONAL or NEVER, for a permission level, for DEFAULT, or for "
              "CLIENT, which is allotd's calls. If it is unset, all but reading is authenticated. "
              "If it is set, and neither it, encryption nor integrity is REQUIRED, the level is "
              "host-based: ALLOW_* may give it to a client that proves nothing." },
    { .name = KNOB_SEC_ "<level>_ENCRYPTION",
      .type = KNOB_TYPE_STRING,
      .help = "If REQUIRED, a command that comes with no handshake, in the clear, is refused. "
              "Whatever follows a handshake is encrypted." },
    { .name = KNOB_SEC_ "<level>_INTEGRITY",
      .type = KNOB_TYPE_STRING,
      .help = "As SEC_<level>_ENCRYPTION." },
    { .name = KNOB_SEC_ "<level>_NEGOTIATION",
      .type = KNOB_TYPE_STRING,
      .help = "As SEC_<level>_ENCRYPTION." },
    { .name = KNOB_SEC_ "<level>_CRYPTO_METHODS",
      .type = KNOB_TYPE_LIST,
      .help = "It must include AES." },
    { .name = KNOB_SEC_ "<level>_SESSION_DURATION",
      .type = KNOB_TYPE_SECONDS,
      .help = "The longest that a client may use a session, if that is less than a day." },
    { .name = KNOB_SEC_DEFAULT_AUTHENTICATION_METHODS,
      .type = KNOB_TYPE_LIST,
      .initial = "FS,IDTOKENS,KERBEROS,SCITOKENS,SSL",
      .help = "How HTCondor's programs may authenticate, in the order of preference. IDTOKENS, "
              "PASSWORD, FS, SSL and ANONYMOUS are supported, and any other is passed over." },
    { .name = KNOB_SEC_READ_AUTHENTICATION_METHODS,
      .type = KNOB_TYPE_LIST,
      .help =
          "The methods that can give READ. If it is unset they are the default ones and, unless "
          "readers must authenticate, ANONYMOUS." },
    METHODS_FOR("WRITE"),
    METHODS_FOR("ADMINISTRATOR"),
    METHODS_FOR("DAEMON"),
    METHODS_FOR("NEGOTIATOR"),
    METHODS_FOR("ADVERTISE_STARTD"),
    METHODS_FOR("ADVERTISE_SCHEDD"),
    METHODS_FOR("ADVERTISE_MASTER"),
    { .name = KNOB_SEC_ "CLIENT_AUTHENTICATION_METHODS",
      .type = KNOB_TYPE_LIST,
      .help = "The methods of allotd's calls, in place of the default ones. It can use IDTOKENS, "
              "PASSWORD and, on its own machine, FS." },
    { .name = KNOB_FS_LOCAL_DIR,
      .type = KNOB_TYPE_PATH,
      .initial = "/tmp",
      .help = "Where a client on this machine makes a directory to prove its account, in the FS "
              "method. Both must see the same one." },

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
      .help = "The pool's password, for the PASSWORD method. Whoever has it is condor@password, or "
              "with a release before 23.9 condor_pool@$(UID_DOMAIN)." },
    { .name = KNOB_SEC_TOKEN_POOL_SIGNING_KEY_FILE,
      .type = KNOB_TYPE_PATH,
      .initial = "$(SEC_PASSWORD_FILE)",
      .help = "The signing key named POOL." },
    { .name = KNOB_SEC_TOKEN_POOL_SIGNING_KEY_IS_PASSWORD,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether that key ends at its first NUL, as a password does." },
    { .name = KNOB_SEC_TOKEN_SYSTEM_DIRECTORY,
      .type = KNOB_TYPE_PATH,
      .initial = "$(ETC)/tokens.d",
      .help = "The directory of the tokens that allotd shows to HTCondor's daemons. With none "
              "that fits, it signs one for condor@password." },
    { .name = KNOB_SEC_TOKEN_DIRECTORY,
      .type = KNOB_TYPE_PATH,
      .help = "A directory of such tokens that is searched first." },
    { .name = KNOB_SEC_TOKEN_REVOCATION_EXPR,
      .type = KNOB_TYPE_EXPR,
      .help = "A token for whose claims this is true, undefined or error is refused, in open "
              "sessions too." },
    { .name = KNOB_SEC_TOKEN_BLACKLIST_EXPR,
      .type = KNOB_TYPE_EXPR,
      .help = "Its old name, which counts if the new one is unset." },
    { .name = KNOB_SEC_TOKEN_MAX_AGE,
      .type = KNOB_TYPE_INT,
      .help = "If positive, a token that was issued more seconds ago begins no session." },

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
      .type = KNOB_TYPE_LIST,
      .help = "The authorities whose client certificates the SSL method accepts: the last of these "
              "files that can be read." },
    { .name = KNOB_AUTH_SSL_SERVER_CADIR,
      .type = KNOB_TYPE_PATH,
      .help = "A hashed directory of more such authorities." },
    { .name = KNOB_AUTH_SSL_CIPHERLIST,
      .type = KNOB_TYPE_STRING,
      .help = "The ciphers that the SSL method may use with TLS 1.2, as OpenSSL names them." },
    { .name = KNOB_AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether the SSL method fails for a client that shows no certificate." },
    { .name = KNOB_AUTH_SSL_REQUIRE_CLIENT_MAPPING,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help =
          "Whether it fails for one whose certificate is not mapped, so that another is tried." },
    { .name = KNOB_CERTIFICATE_MAPFILE,
      .type = KNOB_TYPE_PATH,
      .help =
          "Lines of METHOD PATTERN USER, for the subjects that SSL proves and the accounts that "
          "FS does, and of @include FILE or DIRECTORY. A client whose certificate is not "
          "mapped is a stranger." },
    { .name = KNOB_CERTIFICATE_MAPFILE_ASSUME_HASH_KEYS,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether a key in that file is plain text, unless it is written /PATTERN/." },
};

const struct knob_section knobs_security = { "Security in HTCondor pools", knobs,
                                             ARRAY_SIZE(knobs) };
