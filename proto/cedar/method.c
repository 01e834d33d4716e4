/* method.c - running a method, and the one that is small: ANONYMOUS. */
#include "proto/cedar/method.h"

#define ANONYMOUS_NAME "CONDOR_ANONYMOUS_USER"

void exchange_meet(struct exchange *exchange, const char *version)
{
    exchange->peer_knows_condor_pool = strverscmp(version, "$CondorVersion: 23.9.0") < 0;
}

enum progress exchange_begin(struct exchange *exchange, const struct method *method,
                             struct allot_err *err)
{
    exchange_end(exchange);
    exchange->method = method;
    exchange->heard = 0;
    exchange->state = xcalloc(1, method->state_size + 1);
    return method->begin != NULL ? method->begin(exchange, err) : PROGRESS_WAITING;
}

enum progress exchange_hear(struct exchange *exchange, struct allot_err *err)
{
    enum progress progress = exchange->method->hear(exchange, err);

    exchange->heard++;
    return progress;
}

void exchange_end(struct exchange *exchange)
{
    if (exchange->method != NULL && exchange->method->end != NULL)
        exchange->method->end(exchange->state);
    free(exchange->state);
    exchange->method = NULL;
    exchange->state = NULL;
}

static enum progress admit_anyone(struct exchange *exchange, struct allot_err *err)
{
    wire_send_int(exchange->wire, 1);
    if (security_identify(exchange->security, AUTH_ANONYMOUS, ANONYMOUS_NAME,
                          ANONYMOUS_NAME "@unmapped", &exchange->identity, err) < 0)
        return PROGRESS_FAILED;
    return PROGRESS_DONE;
}

static enum progress hear_admission(struct exchange *exchange, struct allot_err *err)
{
    if (wire_get_int(exchange->wire) != 1)
        return err_set(err, "it admits nobody anonymously");
    return PROGRESS_DONE;
}

const struct method anonymous_server = { .begin = admit_anyone };
const struct method anonymous_client = { .hear = hear_admission };
