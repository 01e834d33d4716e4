#include "queue/user_log.h"

#include <inttypes.h>
#include <time.h>

#include "pool/attr_names.h"

enum {
    DAY_S = 86400,
    HOUR_S = 3600,
    MINUTE_S = 60,
};

/* An event is its heading, lines that each start with a newline, and EVENT_END. */
static void begin(struct buf *out, enum event_number number, const struct job *job, int64_t now)
{
    time_t moment = (time_t)now;
    struct tm local = { 0 };
    char date[sizeof("2026-01-01 00:00:00")] = "";

    localtime_r(&moment, &local);
    strftime(date, sizeof(date), "%F %T", &local);
    buf_printf(out, "%03d (%03d.%03d.000) %s ", number, job->id.cluster, job->id.proc, date);
}

/* Users' text must not begin a line of its own. */
static void add_line(struct buf *out, const char *label, const char *text)
{
    if (text == NULL)
        return;
    buf_printf(out, "\n\t%s", label);
    for (; *text != '\0'; text++)
        buf_putc(out, (char)((unsigned char)*text < ' ' ? ' ' : *text));
}

static void add_cpu_time(struct buf *out, const char *label, int64_t seconds)
{
    buf_printf(out, "%s %" PRId64 " %02d:%02d:%02d", label, seconds / DAY_S,
               (int)(seconds % DAY_S / HOUR_S), (int)(seconds % HOUR_S / MINUTE_S),
               (int)(seconds % MINUTE_S));
}

/* The local line is for HTCondor's shadow process, which has no counterpart here. */
static void add_usage(struct buf *out, const char *span, int64_t user_s, int64_t system_s)
{
    add_cpu_time(out, "\n\t\tUsr", user_s);
    add_cpu_time(out, ", Sys", system_s);
    buf_printf(out, "  -  %s Remote Usage", span);
    buf_printf(out, "\n\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  %s Local Usage", span);
}

static void add_run_usage(struct buf *out, const struct ad *job)
{
    add_usage(out, "Run", ad_int(job, ATTR_REMOTE_USER_CPU, 0),
              ad_int(job, ATTR_REMOTE_SYS_CPU, 0));
}

static void add_bytes(struct buf *out, const char *span, int64_t sent, int64_t received)
{
    buf_printf(out, "\n\t%" PRId64 "  -  %s Bytes Sent By Job", sent, span);
    buf_printf(out, "\n\t%" PRId64 "  -  %s Bytes Received By Job", received, span);
}

static void add_run_bytes(struct buf *out, const struct ad *job)
{
    add_bytes(out, "Run", ad_int(job, ATTR_LAST_BYTES_RECVD, 0),
              ad_int(job, ATTR_LAST_BYTES_SENT, 0));
}

static void add_exit(struct buf *out, const struct ad *job)
{
    if (ad_bool(job, ATTR_EXIT_BY_SIGNAL, false))
        buf_printf(out, "\n\t(0) Abnormal termination (signal %" PRId64 ")\n\t(0) No core file",
                   ad_int(job, ATTR_EXIT_SIGNAL, 0));
    else
        buf_printf(out, "\n\t(1) Normal termination (return value %" PRId64 ")",
                   ad_int(job, ATTR_EXIT_CODE, 0));
}

static void add_amount(struct buf *out, const struct ad *job, const char *attribute, int width)
{
    double amount = ad_real(job, attribute, -1);

    if (amount < 0)
        buf_printf(out, " %*s", width, "");
    else
        buf_printf(out, " %*.*f", width, amount == (double)ad_int(job, attribute, 0) ? 0 : 2,
                   amount);
}

static void add_resources(struct buf *out, const struct ad *job)
{
    static const struct {
        const char *label;
        const char *used;
        const char *requested;
        const char *allocated;
    } rows[] = {
        { ATTR_CPUS, ATTR_CPUS_USAGE, ATTR_REQUEST_CPUS, ATTR_CPUS_PROVISIONED },
        { "Disk (KB)", ATTR_DISK_USAGE, ATTR_REQUEST_DISK, ATTR_DISK_PROVISIONED },
        { "Memory (MB)", ATTR_MEMORY_USAGE, ATTR_REQUEST_MEMORY, ATTR_MEMORY_PROVISIONED },
    };

    buf_puts(out, "\n\tPartitionable Resources :      Usage    Request  Allocated");
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        const int width = (int)strlen(" Allocated");

        buf_printf(out, "\n\t   %-20s :", rows[i].label);
        add_amount(out, job, rows[i].used, width);
        add_amount(out, job, rows[i].requested, width);
        add_amount(out, job, rows[i].allocated, width);
    }
}

void event_submitted(struct buf *out, const struct job *job, const char *address, int64_t now)
{
    begin(out, EVENT_SUBMIT, job, now);
    buf_printf(out, "Job submitted from host: <%s>" EVENT_END, address);
}

void event_executing(struct buf *out, const struct job *job, const char *node, int64_t now)
{
    begin(out, EVENT_EXECUTE, job, now);
    buf_printf(out, "Job executing on host: <%s>", node);
    add_line(out, "SlotName: ", ad_string(job->ad, ATTR_REMOTE_HOST));
    buf_puts(out, EVENT_END);
}

void event_evicted(struct buf *out, const struct job *job, const char *reason, int64_t now)
{
    begin(out, EVENT_EVICTED, job, now);
    buf_puts(out, "Job was evicted.\n\t(0) CPU times");
    add_run_usage(out, job->ad);
    add_run_bytes(out, job->ad);
    add_line(out, "Reason: ", reason);
    buf_puts(out, EVENT_END);
}

void event_requeued(struct buf *out, const struct job *job, int64_t now)
{
    begin(out, EVENT_EVICTED, job, now);
    buf_puts(out, "Job was evicted.\n\t(0) Job terminated and was requeued");
    add_run_usage(out, job->ad);
    add_run_bytes(out, job->ad);
    add_exit(out, job->ad);
    add_line(out, "", "The job attribute OnExitRemove evaluated to FALSE");
    buf_puts(out, EVENT_END);
}

void event_terminated(struct buf *out, const struct job *job, int64_t now)
{
    const struct ad *ad = job->ad;

    begin(out, EVENT_TERMINATED, job, now);
    buf_puts(out, "Job terminated.");
    add_exit(out, ad);
    add_run_usage(out, ad);
    add_usage(out, "Total", ad_int(ad, ATTR_CUMULATIVE_REMOTE_USER_CPU, 0),
              ad_int(ad, ATTR_CUMULATIVE_REMOTE_SYS_CPU, 0));
    add_run_bytes(out, ad);
    add_bytes(out, "Total", ad_int(ad, ATTR_BYTES_RECVD, 0), ad_int(ad, ATTR_BYTES_SENT, 0));
    add_resources(out, ad);
    buf_puts(out, EVENT_END);
}

void event_aborted(struct buf *out, const struct job *job, int64_t now)
{
    begin(out, EVENT_ABORTED, job, now);
    buf_puts(out, "Job was aborted.");
    add_line(out, "", ad_string(job->ad, ATTR_REMOVE_REASON));
    buf_puts(out, EVENT_END);
}

void event_held(struct buf *out, const struct job *job, int64_t now)
{
    begin(out, EVENT_HELD, job, now);
    buf_puts(out, "Job was held.");
    add_line(out, "", ad_string(job->ad, ATTR_HOLD_REASON));
    buf_printf(out, "\n\tCode %" PRId64 " Subcode %" PRId64 EVENT_END,
               ad_int(job->ad, ATTR_HOLD_REASON_CODE, 0),
               ad_int(job->ad, ATTR_HOLD_REASON_SUB_CODE, 0));
}

void event_released(struct buf *out, const struct job *job, int64_t now)
{
    begin(out, EVENT_RELEASED, job, now);
    buf_puts(out, "Job was released.");
    add_line(out, "", ad_string(job->ad, ATTR_RELEASE_REASON));
    buf_puts(out, EVENT_END);
}
