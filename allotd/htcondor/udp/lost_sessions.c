#include "allotd/htcondor/udp/lost_sessions.h"

#include <unistd.h>

#include "allotd/htcondor/ccb/ccb_server.h"
#include "base/clock.h"

#define ROUND_S 5.0

enum {
    TOLD_PER_ROUND = 1000,
    TOLD_AT_ONCE = 100,
    SESSION_ID_MAX = 256,
};

struct invalidation {
    struct lost_sessions *lost;
    const char *id;
    struct wire *wire; /* with all that there is to send */
    struct connector *connector;
};

struct lost_sessions {
    const struct htcondor *htcondor;
    struct map under_way; /* by the session's id */
    struct map told;      /* in this round */
    double round_began_at;
};

struct lost_sessions *lost_sessions_create(const struct htcondor *htcondor)
{
    return xmemdup(&(struct lost_sessions){ .htcondor = htcondor }, sizeof(struct lost_sessions));
}

static void invalidation_destroy(void *value)
{
    struct invalidation *invalidation = value;

    connector_cancel(invalidation->connector);
    wire_destroy(invalidation->wire);
    free(invalidation);
}

void lost_sessions_destroy(struct lost_sessions *lost)
{
    map_free(&lost->under_way, invalidation_destroy);
    map_free(&lost->told, NULL);
    free(lost);
}

static bool find_sender(const struct htcondor *htcondor, const char *source,
                        struct span return_address, struct sinful *to)
{
    char *text = span_dup(return_address);
    bool is_valid = sinful_parse(text, to, NULL) == 0;

    free(text);
    address_set(&to->address, source, to->address.port);
    to->addrs[0] = to->private_network[0] = '\0';
    to->ccb_contacts[ccb_server_owns(htcondor->ccb_server, to->ccb_contacts)
                         ? strcspn(to->ccb_contacts, " ")
                         : 0] = '\0';
    return is_valid;
}

/* A new socket has room for so little. If it is lost even so, the next datagram brings another. */
static void on_connected(void *context, int fd, const char *failure)
{
    struct invalidation *invalidation = context;
    const struct buf *output = wire_output(invalidation->wire);

    (void)failure;
    if (fd >= 0) {
        send(fd, output->data, output->len, 0);
        close(fd);
    }
    invalidation->connector = NULL;
    invalidation_destroy(map_remove(&invalidation->lost->under_way, invalidation->id));
}

/* With no handshake, in which a stranger could pass our proof of identity on as its own. */
static void invalidate(struct lost_sessions *lost, const char *id, const struct sinful *to)
{
    const struct cedar_options *options = &lost->htcondor->options;
    struct map_entry *entry = map_entry(&lost->under_way, id);
    struct invalidation *invalidation = entry->value = xmalloc(sizeof(*invalidation));

    *invalidation = (struct invalidation){ lost, entry->key, .wire = wire_create() };
    if (to->endpoint[0] != '\0')
        initiator_send_preamble(invalidation->wire, to->endpoint);
    wire_put_int(invalidation->wire, DC_INVALIDATE_KEY);
    wire_put_string(invalidation->wire, id);
    wire_end_message(invalidation->wire);
    invalidation->connector = connector_start(options->events, &options->routing, to,
                                              options->timeout_s, on_connected, invalidation);
}

void lost_sessions_tell(struct lost_sessions *lost, const char *source,
                        const struct datagram_envelope *envelope)
{
    char *id = span_dup(envelope->session_id);
    struct sinful to;

    if (clock_steady() >= lost->round_began_at + ROUND_S) {
        lost->round_began_at = clock_steady();
        map_free(&lost->told, NULL);
    }
    if (strlen(id) <= SESSION_ID_MAX && !map_has(&lost->told, id) &&
        !map_has(&lost->under_way, id) && map_count(&lost->told) < TOLD_PER_ROUND &&
        map_count(&lost->under_way) < TOLD_AT_ONCE &&
        find_sender(lost->htcondor, source, envelope->return_address, &to)) {
        map_entry(&lost->told, id);
        invalidate(lost, id, &to);
    }
    free(id);
}
