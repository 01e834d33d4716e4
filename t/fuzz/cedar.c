/* Plays a stranger's bytes to the handshake of HTCondor's protocol, and reads ads after it. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/cedar/acceptor.h"
#include "proto/cedar/datagram.h"
#include "proto/cedar/sinful.h"
#include "proto/cedar/wire_ad.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct command_rule rules[] = {
    { 0, "UPDATE_STARTD_AD", PERMIT_ADVERTISE_STARTD, .has_no_payload = false },
    { 5, "QUERY_STARTD_ADS", PERMIT_READ, .has_no_payload = false },
};

static struct server_security gate_create(void)
{
    static const char key[] = "the key of the pool\n";
    int key_file = memfd_create("POOL", 0);
    struct config *config = config_create(NULL);
    char *knobs = xasprintf("FULL_HOSTNAME = host.test\nTRUST_DOMAIN = cm\nALLOW_READ = *\n"
                            "SEC_TOKEN_POOL_SIGNING_KEY_FILE = /proc/self/fd/%d\n",
                            key_file);
    struct server_security server_security = { .rules = rules, .rule_count = ARRAY_SIZE(rules) };

    if (write(key_file, key, sizeof(key) - 1) < 0 || fchmod(key_file, 0600) < 0 ||
        config_read_text(config, knobs, "fuzzer", NULL) < 0)
        abort();
    server_security.security = security_create(config, ad_store_create(), NULL);
    server_security.access = access_create(config, NULL);
    config_destroy(config);
    free(knobs);
    return server_security;
}

static void shake_hands(struct server_security *server_security, struct span input)
{
    struct wire *wire = wire_create();
    struct acceptor *acceptor =
        acceptor_create(server_security, wire, &(struct peer){ .address = "::1" });
    enum progress progress = PROGRESS_WAITING;
    struct accepted_command accepted;
    struct allot_err err;

    while (progress == PROGRESS_WAITING && wire_receive(wire, &input, &err) > 0)
        progress = acceptor_hear(acceptor, 1000, &accepted, &err);
    if (progress == PROGRESS_DONE) {
        identity_free(&accepted.identity);
        ad_release(wire_get_ad(wire, server_security->security->store, &err));
    }
    acceptor_destroy(acceptor);
    wire_destroy(wire);
}

/* What a daemon may send once it is trusted, here in the clear. */
static void read_payloads(struct ad_store *store, struct span input)
{
    struct wire *wire = wire_create();
    struct allot_err err;

    while (wire_receive(wire, &input, &err) > 0) {
        const char *text = wire_get_string(wire);
        struct token token = { 0 };
        advec ads = { 0 };

        sinful_parse(text, &(struct sinful){ 0 }, &err);
        capability_parse(text, &(struct capability){ 0 });
        token_parse(store, span_of(text), &token, &err);
        token_free(&token);
        wire_get_numbered(wire, store, &ads, &err);
        advec_free(&ads);
    }
    wire_destroy(wire);
}

/* Each line is a datagram. */
static void read_datagrams(struct span input)
{
    struct reassembly *reassembly = reassembly_create();
    struct span datagram;

    while (span_next_line(&input, &datagram)) {
        struct buf message = { 0 };

        if (reassembly_add(reassembly, "::1", datagram, 0, &message, NULL) > 0)
            datagram_read_envelope(bytes_in(&message), &(struct datagram_envelope){ 0 }, NULL);
        buf_free(&message);
    }
    reassembly_destroy(reassembly);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct server_security server_security;
    struct span input = { (const char *)data, size };

    if (server_security.security == NULL)
        server_security = gate_create();
    server_security.sessions = sessions_create();
    shake_hands(&server_security, input);
    read_payloads(server_security.security->store, input);
    read_datagrams(input);
    sessions_destroy(server_security.sessions);
    return 0;
}
