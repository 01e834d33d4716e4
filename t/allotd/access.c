#include "t/lib/unit.h"

#include <stdio.h>

#include "base/buf.h"
#include "proto/access.h"
#include "proto/address.h"

static struct access *access_of(const char *text, struct allot_err *err)
{
    struct config *config = config_create(NULL);
    struct access *access;

    assert_int_equal(config_read_text(config, "UID_DOMAIN = pool.test\n", "base", err), 0);
    assert_int_equal(config_read_text(config, text, "site.conf", err), 0);
    access = access_create(config, err);
    config_destroy(config);
    return access;
}

static struct peer peer_of(enum role role, const char *name, const char *address)
{
    struct peer peer = { .role = role };

    snprintf(peer.name, sizeof(peer.name), "%s", name);
    snprintf(peer.principal, sizeof(peer.principal), "%s@%s", name, role_name(role));
    snprintf(peer.address, sizeof(peer.address), "%s", address);
    return peer;
}

static void assert_granted(const char *rules, struct peer peer, const char *expected)
{
    struct access *access = access_of(rules, NULL);
    struct buf names = { 0 };

    assert_non_null(access);
    peer.permissions = access_granted(access, &peer);
    for (enum permission level = 0; level < PERMISSION_COUNT; level++) {
        if (peer_may(&peer, level))
            buf_printf(&names, "%s%s", names.len > 0 ? " " : "", permission_name(level));
    }
    if (strcmp(buf_text(&names), expected) != 0)
        fail_msg("%s gave \"%s\", and not \"%s\"", rules, buf_text(&names), expected);
    buf_free(&names);
    access_destroy(access);
}

UNIT_TEST(nothing_is_allowed_by_default)
{
    assert_granted("", peer_of(ROLE_ADMIN, "root", "127.0.0.1"), "");
}

UNIT_TEST(condor_and_condor_pool_stand_for_each_other)
{
    struct peer old = { .role = ROLE_FOREIGN, .principal = "condor_pool@cm" };
    struct peer new = { .role = ROLE_FOREIGN, .principal = "condor@cm" };

    assert_granted("ALLOW_READ = Condor@c*", old, "READ");
    assert_granted("ALLOW_READ = condor_pool@cm/*", new, "READ");
    assert_granted("ALLOW_READ = *\nDENY_READ = condor@cm", old, "");
    assert_granted("ALLOW_READ = condor@elsewhere *r@cm", old, "");
    assert_granted("ALLOW_READ = condor@cm\nUSE_POOL_USERNAME_EQUIVALENT = false", old, "");
    assert_granted("ALLOW_READ = condor@*", peer_of(ROLE_USER, "condor_pool", "127.0.0.1"), "");
}

UNIT_TEST(each_knob_grants_its_level_and_those_implied_unless_denied)
{
    static const char *const granted[PERMISSION_COUNT] = {
        "READ",
        "READ WRITE",
        "READ WRITE ADMINISTRATOR",
        "READ WRITE DAEMON ADVERTISE_STARTD ADVERTISE_SCHEDD ADVERTISE_MASTER",
        "READ NEGOTIATOR",
        "READ ADVERTISE_STARTD",
        "READ ADVERTISE_SCHEDD",
        "READ ADVERTISE_MASTER",
    };
    struct peer peer = peer_of(ROLE_FOREIGN, "condor", "192.0.2.1");

    for (enum permission level = 0; level < PERMISSION_COUNT; level++) {
        char *allow = xasprintf("ALLOW_%s = *\n", permission_name(level));
        char *deny = xasprintf("%sDENY_%s = condor@*\n", allow, permission_name(level));

        assert_granted(allow, peer, granted[level]);
        assert_granted(deny, peer, "");
        free(allow);
        free(deny);
    }
}

UNIT_TEST(a_role_caps_what_the_knobs_grant)
{
    const char *open = "ALLOW_ADMINISTRATOR = *\nALLOW_DAEMON = *\nALLOW_NEGOTIATOR = *\n";

    assert_granted(open, peer_of(ROLE_USER, "alice", "::1"), "READ WRITE");
    assert_granted(open, peer_of(ROLE_NODE, "wn1", "::1"), "READ ADVERTISE_STARTD");
    assert_granted(open, peer_of(ROLE_MANAGER, "cm", "::1"), "READ");
}

UNIT_TEST(entries_fit_users_hosts_and_networks)
{
    static const struct {
        const char *entry;
        const char *address;
        bool fits;
    } cases[] = {
        { "alice@user", "192.0.2.7", true },
        { "alice@pool.test", "192.0.2.7", true },
        { "*@admin", "192.0.2.7", false },
        { "al*@*/*", "192.0.2.7", true },
        { "192.0.2.7", "192.0.2.70", false },
        { "192.0.2.*", "192.0.2.70", true },
        { "192.0.*.*", "192.0.2.70", true },
        { "192.0.2.*", "192.0.20.1", false },
        { "192.0.2.64/26", "192.0.2.127", true },
        { "192.0.2.64/26", "192.0.2.128", false },
        { "192.0.2.0/255.255.255.0", "192.0.2.9", true },
        { "alice@user/192.0.2.0/24", "192.0.2.9", true },
        { "bob@user/192.0.2.0/24", "192.0.2.9", false },
        { "0.0.0.0/0", "2001:db8::1", false },
        { "[2001:db8::]/32", "2001:db8:1::1", true },
        { "2001:db8::/32", "2001:db9::1", false },
        { "2001:db8:*", "2001:db8:1::1", true },
        { "2001:db8:*", "2001:db9::1", false },
        { "localhost", "127.0.0.1", true },
        { "*.site.test", "192.0.2.7", false },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char *rules = xasprintf("ALLOW_READ = %s\n", cases[i].entry);

        assert_granted(rules, peer_of(ROLE_USER, "alice", cases[i].address),
                       cases[i].fits ? "READ" : "");
        free(rules);
    }
}

UNIT_TEST(a_host_pattern_fits_a_looked_up_name_or_a_nodes_own)
{
    const char *rules = "ALLOW_READ = *.Site.Test\n";
    struct peer user = peer_of(ROLE_USER, "a.site.test", "192.0.2.7");

    assert_granted(rules, peer_of(ROLE_NODE, "wn1.site.test", "192.0.2.7"), "READ");
    assert_granted(rules, user, "");
    snprintf(user.host, sizeof(user.host), "login.site.test");
    assert_granted(rules, user, "READ");
}

UNIT_TEST(a_malformed_entry_names_its_place)
{
    static const char *const entries[] = { "192.0.2.0/33", "192.0.2.0/255.0.255.0", "a@b/", "/x" };
    struct allot_err err;

    for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
        char *rules = xasprintf("\nDENY_WRITE = %s\n", entries[i]);

        assert_null(access_of(rules, &err));
        assert_contains(err.text, "site.conf:2: DENY_WRITE");
        free(rules);
    }
}

UNIT_TEST(only_listed_people_have_local_accounts)
{
    struct access *access = access_of("LOCAL_ACCOUNTS = alice, bob:robert\n", NULL);
    struct peer peers[] = { peer_of(ROLE_USER, "alice", ""), peer_of(ROLE_ADMIN, "bob", ""),
                            peer_of(ROLE_USER, "carol", ""), peer_of(ROLE_NODE, "alice", "") };

    assert_string_equal(access_account(access, &peers[0]), "alice");
    assert_string_equal(access_account(access, &peers[1]), "robert");
    assert_null(access_account(access, &peers[2]));
    assert_null(access_account(access, &peers[3]));
    access_destroy(access);
}

UNIT_TEST(addresses_are_read_in_every_spelling)
{
    static const char *const cases[][2] = {
        { "cm.test", "cm.test:9618" },
        { "cm.test:1", "cm.test:1" },
        { "::1", "[::1]:9618" },
        { "[::1]:7", "[::1]:7" },
        { "<192.0.2.1:9?sock=collector>", "192.0.2.1:9" },
        { "cm.test:9619?sock=collector", "cm.test:9619" },
        { "cm.test:65536", NULL },
        { "[::1", NULL },
        { ":9618", NULL },
    };
    struct address address;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_int_equal(address_parse(cases[i][0], &address, NULL), cases[i][1] != NULL ? 0 : -1);
        if (cases[i][1] != NULL)
            assert_string_equal(address.text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_allowed_by_default),
        cmocka_unit_test(condor_and_condor_pool_stand_for_each_other),
        cmocka_unit_test(each_knob_grants_its_level_and_those_implied_unless_denied),
        cmocka_unit_test(a_role_caps_what_the_knobs_grant),
        cmocka_unit_test(entries_fit_users_hosts_and_networks),
        cmocka_unit_test(a_host_pattern_fits_a_looked_up_name_or_a_nodes_own),
        cmocka_unit_test(a_malformed_entry_names_its_place),
        cmocka_unit_test(only_listed_people_have_local_accounts),
        cmocka_unit_test(addresses_are_read_in_every_spelling),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
