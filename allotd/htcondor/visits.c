#include "allotd/htcondor/visits.h"

#include "allotd/htcondor/queries.h"
#include "base/clock.h"

enum {
    STRANGERS_MAX = 16384, /* past it, the oldest gives way */
    /* A daemon keeps its connection, and by default sends an update every five minutes. */
    IDLE_MAX_S = 4 * 3600,
};

TAILQ_HEAD(visit_list, visit);

struct visits {
    struct htcondor *htcondor;
    struct visit_list strangers; /* in their handshakes or anonymous, the oldest first */
    size_t stranger_count;
    struct visit_list admitted;
};

static void end_strangeness(struct visit *visit)
{
    struct visits *visits = visit->htcondor->visits;

    visit->is_stranger = false;
    TAILQ_REMOVE(&visits->strangers, visit, entry);
    TAILQ_INSERT_TAIL(&visits->admitted, visit, entry);
    visits->stranger_count--;
}

static void on_closed(void *context, const char *failure)
{
    struct visit *visit = context;
    struct server_counters *counters = server_counters(visit->htcondor->server);

    if (failure != NULL && visit->acceptor != NULL)
        log_refusal("refused HTCondor's protocol from %s: %s", visit->peer.address, failure);
    else if (failure != NULL)
        log_refusal("dropped %s at %s: %s", visit->peer.principal, visit->peer.address, failure);
    counters->connections_refused += visit->acceptor != NULL;
    acceptor_destroy(visit->acceptor);
    if (visit->is_stranger)
        end_strangeness(visit);
    counters->connections_open--;
    TAILQ_REMOVE(&visit->htcondor->visits->admitted, visit, entry);
    answer_destroy(visit->answer);
    identity_free(&visit->identity);
    free(visit);
}

static void drop(struct visit *visit, const char *failure)
{
    cedar_destroy(visit->connection);
    on_closed(visit, failure);
}

static void go_on(struct visit *visit, enum visit_next next, const struct allot_err *err)
{
    /* Only those who may advertise have a reason to stay for long. */
    bool is_reader = visit->peer.permissions == 1U << PERMIT_READ;

    if (next == VISIT_STAYS)
        cedar_set_deadline(visit->connection,
                           is_reader ? visit->htcondor->options.timeout_s : IDLE_MAX_S);
    else
        cedar_set_deadline(visit->connection, 0);
    if (next == VISIT_IS_ANSWERING)
        cedar_await_room(visit->connection);
    else if (next != VISIT_STAYS)
        cedar_finish(visit->connection, next == VISIT_FAILED ? err->text : NULL);
}

static void run(struct visit *visit, const struct command *command, struct wire *wire)
{
    struct server_counters *counters = server_counters(visit->htcondor->server);
    struct allot_err err;
    enum visit_next next;

    visit->awaited = NULL;
    counters->requests++;
    if (visit->identity.expires_at <= clock_epoch()) {
        next = err_set(&err, "its certificate has expired");
    } else if (!peer_may(&visit->peer, command->rule.needs)) {
        counters->requests_denied++;
        next = err_denied(&err, &visit->peer, &command->rule);
    } else {
        next = command->handle(&(struct order){ visit->htcondor, visit, command, wire }, &err);
    }
    go_on(visit, next, &err);
}

static void hear_handshake(struct visit *visit, struct wire *wire)
{
    const struct command *command;
    struct admission admission;
    struct allot_err err;
    enum progress progress = acceptor_hear(visit->acceptor, clock_epoch(), &admission, &err);

    if (progress == PROGRESS_FAILED)
        cedar_finish(visit->connection, err.text);
    if (progress != PROGRESS_DONE)
        return;
    acceptor_destroy(visit->acceptor);
    visit->acceptor = NULL;
    if (!identity_is_stranger(&admission.identity))
        end_strangeness(visit);
    visit->peer = admission.peer;
    visit->identity = admission.identity;
    command = (const struct command *)admission.command;
    if (command == NULL) {
        cedar_finish(visit->connection, NULL);
        return;
    }
    wire_set_limit(wire, command->rule.needs == PERMIT_READ ? WIRE_READER_MAX : WIRE_TRUSTED_MAX);
    if (admission.is_bare || command->rule.has_no_payload)
        run(visit, command, wire);
    else
        visit->awaited = command;
}

static void on_heard(void *context, struct wire *wire)
{
    struct visit *visit = context;
    const struct command *command = visit->awaited;

    if (visit->acceptor != NULL) {
        hear_handshake(visit, wire);
        return;
    }
    if (command == NULL)
        command = (const struct command *)gate_rule(&visit->htcondor->gate, wire_get_int(wire));
    if (command == NULL || wire_is_faulty(wire) || visit->answer != NULL)
        cedar_finish(visit->connection, "it sent a command that is unknown or out of turn");
    else
        run(visit, command, wire);
}

static void on_room(void *context, struct wire *wire)
{
    struct visit *visit = context;

    go_on(visit, answer_continue(visit, wire), NULL);
}

bool visits_shed(struct visits *visits, size_t others)
{
    if (visits->stranger_count <= others)
        return false;
    drop(TAILQ_FIRST(&visits->strangers), "too many strangers are connected");
    return true;
}

void visits_adopt(struct visits *visits, int fd, const struct peer *origin)
{
    static const struct cedar_handlers handlers = {
        .heard = on_heard,
        .has_room = on_room,
        .closed = on_closed,
    };
    struct htcondor *htcondor = visits->htcondor;
    struct visit *visit = xcalloc(1, sizeof(*visit));

    visits_shed(visits, STRANGERS_MAX - 1);
    visit->is_stranger = true;
    visit->htcondor = htcondor;
    visit->peer = *origin;
    visit->identity = identity_of_nobody();
    visit->connection = cedar_adopt(&htcondor->options, fd, &handlers, visit);
    visit->acceptor = acceptor_create(&htcondor->gate, cedar_wire(visit->connection), origin);
    TAILQ_INSERT_TAIL(&visits->strangers, visit, entry);
    visits->stranger_count++;
    server_counters(htcondor->server)->connections_open++;
}

static void review(struct visit *visit)
{
    struct htcondor *htcondor = visit->htcondor;
    bool is_judged = visit->acceptor == NULL;

    if (is_judged)
        security_judge(htcondor->security, htcondor->gate.access, &visit->identity, clock_epoch(),
                       &visit->peer);
    if (!htcondor->is_serving || (is_judged && visit->peer.permissions == 0))
        cedar_finish(visit->connection, "the new configuration does not admit it");
}

void visits_review(struct visits *visits)
{
    struct visit *visit;

    TAILQ_FOREACH (visit, &visits->admitted, entry)
        review(visit);
    TAILQ_FOREACH (visit, &visits->strangers, entry)
        review(visit);
}

struct visits *visits_create(struct htcondor *htcondor)
{
    struct visits *visits = xcalloc(1, sizeof(*visits));

    visits->htcondor = htcondor;
    TAILQ_INIT(&visits->strangers);
    TAILQ_INIT(&visits->admitted);
    return visits;
}

static void drop_all(struct visit_list *list)
{
    struct visit *visit, *next;

    TAILQ_FOREACH_SAFE (visit, list, entry, next)
        drop(visit, NULL);
}

void visits_destroy(struct visits *visits)
{
    drop_all(&visits->strangers);
    drop_all(&visits->admitted);
    free(visits);
}
