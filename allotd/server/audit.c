/* audit.c - the log's lines on who changed what, and who was turned away. */
#include "allotd/server/server.h"
#include "base/clock.h"
#include "base/log.h"

enum {
    REFUSALS_PER_PERIOD = 100,
    REFUSAL_PERIOD_S = 10,
};

void log_change(const struct call *call, const char *format, ...)
{
    const struct peer *peer = call_peer(call);
    struct buf change = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&change, format, args);
    va_end(args);
    log_info("%s at %s: %s", peer->principal, peer->address, buf_text(&change));
    buf_free(&change);
}

void log_refusal(const char *format, ...)
{
    /* Like the log itself, the ration belongs to the process. */
    static double period_start;
    static unsigned count;
    struct buf line = { 0 };
    va_list args;

    if (clock_steady() - period_start > REFUSAL_PERIOD_S) {
        period_start = clock_steady();
        count = 0;
    }
    if (count > REFUSALS_PER_PERIOD)
        return;
    if (count++ == REFUSALS_PER_PERIOD) {
        log_warning("too many refusals: logging none for up to %d s", REFUSAL_PERIOD_S);
        return;
    }
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    log_warning("%s", buf_text(&line));
    buf_free(&line);
}
