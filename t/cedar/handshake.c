/* Our client against our server, with no socket between them, under the sites' knobs. */
#include "t/lib/unit.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/file.h"
#include "proto/cedar/acceptor.h"
#include "proto/cedar/certificate_map.h"
#include "proto/cedar/commands.h"
#include "proto/cedar/initiator.h"

#define WHOLE_MANAGER "NEGOTIATOR COLLECTOR SCHEDD"
#define FAR "192.0.2.1"
#define ONLY(method) "SEC_DEFAULT_AUTHENTICATION_METHODS = " method "\n"
#define WITH_PASSWORD ONLY("PASSWORD") "SEC_PASSWORD_FILE = $(ETC)/password\n"
#define WITH_KEY ONLY("TOKEN") "SEC_TOKEN_POOL_SIGNING_KEY_FILE = $(ETC)/password\n"
#define HOST_BASED "use SECURITY : HOST_BASED\n"
#define ANY_DAEMON "ALLOW_DAEMON = *\n"

enum {
    NOW = 1000000
};

static char dir[] = "/tmp/allot-handshake.XXXXXX";
static struct ad_store *store;

static const struct command_rule rules[] = {
    { UPDATE_STARTD_AD, "UPDATE_STARTD_AD", .needs = PERMIT_ADVERTISE_STARTD },
    { SET_PRIORITY, "SET_PRIORITY", .needs = PERMIT_ADMINISTRATOR },
    { DC_RECONFIG, "DC_RECONFIG", .needs = PERMIT_ADMINISTRATOR },
};

static void write_file(const char *name, struct span content)
{
    char *path = path_join(dir, name);

    assert_int_equal(file_replace(path, content, 0600, NULL), 0);
    free(path);
}

static struct config *config_of(const char *subsystems, const char *text)
{
    struct config *config = config_create(subsystems);
    char *base = xasprintf("ETC = %s\nFS_LOCAL_DIR = $(ETC)\nUID_DOMAIN = pool.test\n"
                           "NETWORK_HOSTNAME = localhost\nCONDOR_HOST = 127.0.0.1\n",
                           dir);

    assert_int_equal(config_read_text(config, base, "base", NULL), 0);
    assert_int_equal(config_read_text(config, text, "site.conf", NULL), 0);
    free(base);
    return config;
}

/* One call, and how it went. */
struct call {
    const char *client;
    const char *server;
    int command;
    const char *address;      /* of both; by default this machine's */
    const char *subsystems;   /* of both; by default a whole manager's */
    struct allot_err outcome; /* "METHOD USER", or why it failed */
    int64_t session_s;
};

static void note_session(void *call, const char *id, const struct session *session)
{
    (void)id;
    ((struct call *)call)->session_s = session->expires_at - NOW;
}

static void converse(struct call *call, const struct security *security,
                     const struct server_security *server)
{
    struct sockaddr_in address = { .sin_family = AF_INET };
    struct wire *near = wire_create(), *far = wire_create();
    struct peer origin = { 0 };
    struct initiator *initiator =
        initiator_create(near, security, &(struct outgoing_command){ .command = call->command });
    struct acceptor *acceptor;
    struct accepted_command accepted = { 0 };
    enum progress asking = PROGRESS_WAITING, serving = PROGRESS_WAITING;

    snprintf(origin.address, sizeof(origin.address), "%s",
             call->address ? call->address : "127.0.0.1");
    inet_pton(AF_INET, origin.address, &address.sin_addr);
    initiator_set_server(initiator, (struct sockaddr *)&address);
    acceptor = acceptor_create(server, far, &origin);
    while (asking == PROGRESS_WAITING && serving == PROGRESS_WAITING) {
        struct span input = bytes_in(wire_output(near));

        assert_true(input.len > 0);
        while (serving == PROGRESS_WAITING && wire_receive(far, &input, NULL) > 0)
            serving = acceptor_hear(acceptor, NOW, &accepted, &call->outcome);
        buf_free(wire_output(near));
        input = bytes_in(wire_output(far));
        while (asking == PROGRESS_WAITING && serving != PROGRESS_FAILED &&
               wire_receive(near, &input, NULL) > 0)
            asking = initiator_hear(initiator, security, NOW, &call->outcome);
        buf_free(wire_output(far));
    }
    if (asking == PROGRESS_DONE && serving == PROGRESS_DONE)
        err_set(&call->outcome, "%s %s", auth_method_name(accepted.identity.method),
                accepted.identity.user);
    identity_free(&accepted.identity);
    acceptor_destroy(acceptor);
    initiator_destroy(initiator);
    wire_destroy(near);
    wire_destroy(far);
}

static struct call assert_outcome(struct call call, const char *expected)
{
    const char *subsystems = call.subsystems != NULL ? call.subsystems : WHOLE_MANAGER;
    struct config *ours = config_of(subsystems, call.client),
                  *theirs = config_of(subsystems, call.server);
    struct security *client = security_create(ours, store, NULL),
                    *server = security_create(theirs, store, NULL);
    struct access *access = access_create(theirs, NULL);
    struct sessions *sessions = sessions_create();

    sessions_listen(sessions, note_session, &call);
    converse(&call, client,
             &(struct server_security){ server, access, sessions, rules,
                                        .rule_count = ARRAY_SIZE(rules) });
    sessions_destroy(sessions);
    access_destroy(access);
    security_destroy(client);
    security_destroy(server);
    config_destroy(ours);
    config_destroy(theirs);
    if (strstr(call.outcome.text, expected) == NULL)
        fail_msg("\"%s\", not \"%s\", from\n%s\nto\n%s", call.outcome.text, expected, call.client,
                 call.server);
    return call;
}

#define ASSERT_CALL(client_knobs, server_knobs, expected, ...)                                     \
    assert_outcome(                                                                                \
        (struct call){ .client = (client_knobs), .server = (server_knobs), __VA_ARGS__ },          \
        expected)

UNIT_TEST(a_password_and_a_key_that_is_one_end_at_a_nul)
{
    write_file("padded", (struct span){ "secret\0rest", 11 });
    ASSERT_CALL(WITH_PASSWORD "SEC_PASSWORD_FILE = $(ETC)/padded", WITH_PASSWORD ANY_DAEMON,
                "PASSWORD condor@password", );
    ASSERT_CALL(WITH_KEY "SEC_TOKEN_POOL_SIGNING_KEY_FILE = $(ETC)/padded", WITH_KEY ANY_DAEMON,
                "not signed with", );
    ASSERT_CALL(WITH_KEY "SEC_TOKEN_POOL_SIGNING_KEY_FILE = "
                         "$(ETC)/padded\nSEC_TOKEN_POOL_SIGNING_KEY_IS_PASSWORD = true",
                WITH_KEY ANY_DAEMON, "TOKEN condor@password", );
}

UNIT_TEST(keys_and_tokens_come_from_where_their_knobs_say)
{
    struct config *config = config_of(NULL, WITH_KEY);
    struct keyring *keyring = keyring_load(config, store, NULL);
    char *folder = path_join(dir, "own");
    struct buf line = { 0 };

    assert_int_equal(keyring_issue(keyring,
                                   &(struct token_order){ "pool.test", "POOL", "cm@x", "", -1 },
                                   NOW, &line, NULL),
                     0);
    assert_int_equal(dir_make(folder, 0700, NULL), 0);
    write_file("own/token", bytes_in(&line));
    write_file("POOL", span_of("secret"));
    ASSERT_CALL(ONLY("TOKEN") "SEC_TOKEN_DIRECTORY = $(ETC)/own", WITH_KEY ANY_DAEMON,
                "TOKEN cm@x", );
    ASSERT_CALL(WITH_KEY,
                ONLY("TOKEN") ANY_DAEMON
                "SEC_PASSWORD_DIRECTORY = $(ETC)\nSEC_PASSWORD_FILE = /no/such",
                "could not authenticate", );
    buf_free(&line);
    free(folder);
    keyring_destroy(keyring);
    config_destroy(config);
}

UNIT_TEST(a_level_is_host_based_only_where_the_site_says_so)
{
    static const char *const cases[][2] = {
        { HOST_BASED, "NONE unauthenticated@unmapped" },
        { "SEC_DEFAULT_AUTHENTICATION = never\n", "NONE unauthenticated@unmapped" },
        { "SEC_ADVERTISE_STARTD_AUTHENTICATION = Preferred\n", "NONE unauthenticated@unmapped" },
        { "", "could not authenticate" },
        { "SEC_WRITE_AUTHENTICATION = OPTIONAL\n", "could not authenticate" },
        { HOST_BASED "SEC_WRITE_AUTHENTICATION = True\n", "could not authenticate" },
        { HOST_BASED "SEC_DAEMON_INTEGRITY = REQUIRED\n", "could not authenticate" },
        { HOST_BASED "DENY_WRITE = unauthenticated@*\n", "could not authenticate" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char *server = xasprintf("%sALLOW_DAEMON = " FAR "\n", cases[i][0]);

        ASSERT_CALL(HOST_BASED, server, cases[i][1], .address = FAR);
        free(server);
    }
}

UNIT_TEST(only_a_host_based_client_calls_a_server_that_proves_nothing)
{
    ASSERT_CALL("SEC_CLIENT_AUTHENTICATION = OPTIONAL", HOST_BASED ANY_DAEMON,
                "could not authenticate", .address = FAR);
    ASSERT_CALL(HOST_BASED "SEC_CLIENT_AUTHENTICATION = REQUIRED", HOST_BASED ANY_DAEMON,
                "could not authenticate", .address = FAR);
}

UNIT_TEST(fs_is_for_this_machine_and_but_for_a_negotiator_alone_the_last_resort)
{
    const char *both = WITH_PASSWORD ONLY("FS, PASSWORD") ANY_DAEMON;

    ASSERT_CALL(both, both, "PASSWORD ", );
    ASSERT_CALL(both, both, "FS ", .subsystems = "NEGOTIATOR");
    ASSERT_CALL(both, both, "PASSWORD ", .subsystems = "NEGOTIATOR", .address = FAR);
    ASSERT_CALL(WITH_PASSWORD "SEC_CLIENT_AUTHENTICATION_METHODS = FS", both, "FS ", );
    ASSERT_CALL(ONLY("FS") "FS_LOCAL_DIR = /elsewhere", both, "not on this machine", );
}

UNIT_TEST(allow_client_says_whom_we_call)
{
    const char *server = WITH_PASSWORD ANY_DAEMON;

    ASSERT_CALL(WITH_PASSWORD "ALLOW_CLIENT = condor@password/192.0.2.0/24", server, "PASSWORD ",
                .address = FAR);
    ASSERT_CALL(WITH_PASSWORD "ALLOW_CLIENT = condor@password/192.0.2.0/24", server,
                "do not let us call", );
    ASSERT_CALL(WITH_PASSWORD "DENY_CLIENT = condor@*", server,
                "do not let us call condor@password", );
}

UNIT_TEST(each_command_goes_by_the_knobs_of_its_own_daemon)
{
    static const struct {
        const char *knobs;
        const char *of_collector;
        const char *of_negotiator;
    } cases[] = {
        { "ALLOW_DEFAULT = *", "PASSWORD ", "PASSWORD " },
        { "NEGOTIATOR.ALLOW_DEFAULT = *", "denied", "PASSWORD " },
        { "ALLOW_DEFAULT = *\nDENY_ADMINISTRATOR_NEGOTIATOR = *", "PASSWORD ", "denied" },
        { "ALLOW_DEFAULT = $(Who)\nCOLLECTOR.Who = *", "PASSWORD ", "denied" },
        { "SCHEDD.ALLOW_DEFAULT = *\nALLOW_DEFAULT = $(ALLOW_DEFAULT) a@b", "denied", "denied" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char *server = xasprintf(WITH_PASSWORD "%s", cases[i].knobs);

        ASSERT_CALL(WITH_PASSWORD, server, cases[i].of_collector, );
        ASSERT_CALL(WITH_PASSWORD, server, cases[i].of_negotiator, .command = SET_PRIORITY);
        ASSERT_CALL(WITH_PASSWORD, server, cases[i].of_negotiator, .command = DC_RECONFIG,
                    .subsystems = "NEGOTIATOR");
        ASSERT_CALL(WITH_PASSWORD, server, i == 0 ? "PASSWORD " : "denied", .command = DC_RECONFIG);
        free(server);
    }
    ASSERT_CALL(WITH_PASSWORD,
                WITH_PASSWORD "ALLOW_DEFAULT = *\nNEGOTIATOR.SEC_PASSWORD_FILE = /no/such",
                "none of its methods", .command = SET_PRIORITY);
}

UNIT_TEST(a_session_lasts_no_longer_than_the_site_says)
{
    const char *client = WITH_PASSWORD;

    assert_in_range(ASSERT_CALL(client,
                                WITH_PASSWORD ANY_DAEMON "SEC_DAEMON_SESSION_DURATION = 500",
                                "PASSWORD ", )
                        .session_s,
                    500, 600);
    assert_in_range(
        ASSERT_CALL(client, WITH_PASSWORD ANY_DAEMON "SEC_COLLECTOR_DEFAULT_SESSION_DURATION = 200",
                    "PASSWORD ", )
            .session_s,
        200, 300);
}

UNIT_TEST(what_would_narrow_access_and_is_not_honoured_names_itself)
{
    static const char *const cases[][2] = {
        { "DENY_WRITE = +guests", "site.conf:1: DENY_WRITE: netgroups" },
        { "COLLECTOR.DENY_DEFAULT = a@b +guests\nNEGOTIATOR.DENY_DEFAULT = a@b",
          "site.conf:1: DENY_DEFAULT: netgroups" },
        { "DENY_READ = wn1*\nNO_DNS = true", "site.conf:1: DENY_READ: the names that NO_DNS" },
        { "ALLOW_CLIENT = *.site.test", "site.conf:1: ALLOW_CLIENT: allotd does not look up" },
        { "SEC_DAEMON_CRYPTO_METHODS = 3DES",
          "site.conf:1: SEC_DAEMON_CRYPTO_METHODS: it leaves out AES" },
        { "SEC_WRITE_NEGOTIATION = always",
          "site.conf:1: SEC_WRITE_NEGOTIATION: \"always\" is not" },
        { "if $(IsNegotiator)\nif true\nALLOW_READ = *\nendif\nendif",
          "site.conf:3: ALLOW_READ: it is set under" },
        { "CERTIFICATE_MAPFILE = $(ETC)", "site.conf:1: CERTIFICATE_MAPFILE: " },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct config *config = config_of(WHOLE_MANAGER, cases[i][0]);
        struct allot_err err;
        struct access *access = access_create(config, &err);

        assert_true(access == NULL || security_create(config, store, &err) == NULL);
        assert_contains(err.text, cases[i][1]);
        access_destroy(access);
        config_destroy(config);
    }
}

/* `expected` is the users of these subjects, and then the warnings. */
static void assert_mapped(const char *knobs, const char *lines, const char *expected)
{
    static const char *const subjects[] = { "/O=Lab/CN=wn1", "/O=Lab/CN=wn2", "/O=Far/CN=wn.3" };
    char *text = xasprintf("CERTIFICATE_MAPFILE = $(ETC)/map\n%s", knobs);
    struct config *config = config_of(NULL, text);
    struct certificate_map *map;
    strvec warnings = { 0 };
    struct buf users = { 0 };

    write_file("map", span_of(lines));
    map = certificate_map_load(config, &warnings, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
        buf_puts(&users, certificate_map_look_up(map, AUTH_SSL, subjects[i], &users) ? " " : "- ");
    vec_foreach (warning, &warnings)
        buf_printf(&users, "%.12s;", strstr(*warning, dir) + sizeof(dir));
    assert_string_equal(users.data, expected);
    buf_free(&users);
    strvec_free(&warnings);
    certificate_map_destroy(map);
    config_destroy(config);
    free(text);
}

UNIT_TEST(the_map_file_is_read_as_htcondor_reads_it)
{
    const char *hashed = "CERTIFICATE_MAPFILE_ASSUME_HASH_KEYS = true";
    char *folder = path_join(dir, "map.d");

    assert_mapped("", "SSL /O=Lab/CN=wn1 one\r\n", "one - - ");
    assert_mapped("", "# a remark\n\nssl \"^/O=Lab/CN=(.*)$\" \\1\nSSL \"wn\\\\.\" dot",
                  "wn1 wn2 dot ");
    assert_mapped("", "* .* any\nGSI .* gsi", "- - - ");
    assert_mapped("", "SSL ( open\nSSL wn1\nSSL /wn/ slashed\nSSL wn2 two",
                  "- two - map:1: /(/ i;map:2: expec;map:3: witho;");
    assert_mapped(hashed,
                  "SSL \"/O=Lab/CN=wn\" part\nSSL \"/O=Lab/CN=wn2\" two\nSSL /o=(.+)/iU \\1",
                  "L two F ");

    assert_int_equal(dir_make(folder, 0700, NULL), 0);
    write_file("map.d/1", span_of("SSL wn1 first\n@include ../map"));
    write_file("map.d/2", span_of("SSL Lab second"));
    write_file("map.d/0.rpmsave", span_of("SSL .* stale"));
    assert_mapped("", "@include map.d\n@include \"lost\"\nSSL .* last",
                  "first second last map.d/1:2: a;lost;");
    free(folder);
}

UNIT_TEST(the_map_file_renames_local_accounts_too)
{
    write_file("map", span_of("FS .* guest"));
    ASSERT_CALL(ONLY("FS"), ANY_DAEMON "CERTIFICATE_MAPFILE = $(ETC)/map", "FS guest@pool.test", );
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_password_and_a_key_that_is_one_end_at_a_nul),
        cmocka_unit_test(keys_and_tokens_come_from_where_their_knobs_say),
        cmocka_unit_test(a_level_is_host_based_only_where_the_site_says_so),
        cmocka_unit_test(only_a_host_based_client_calls_a_server_that_proves_nothing),
        cmocka_unit_test(fs_is_for_this_machine_and_but_for_a_negotiator_alone_the_last_resort),
        cmocka_unit_test(allow_client_says_whom_we_call),
        cmocka_unit_test(each_command_goes_by_the_knobs_of_its_own_daemon),
        cmocka_unit_test(a_session_lasts_no_longer_than_the_site_says),
        cmocka_unit_test(what_would_narrow_access_and_is_not_honoured_names_itself),
        cmocka_unit_test(the_map_file_is_read_as_htcondor_reads_it),
        cmocka_unit_test(the_map_file_renames_local_accounts_too),
    };
    int failed;

    if (mkdtemp(dir) == NULL)
        return EXIT_FAILURE;
    store = ad_store_create();
    write_file("password", span_of("secret"));
    failed = cmocka_run_group_tests(tests, NULL, NULL);
    ad_store_destroy(store);
    dir_remove(dir, NULL);
    return failed;
}
