#include "cli/jobs/job_views.h"

#include <inttypes.h>

#include "pool/attr_names.h"
#include "pool/job_id.h"
#include "report/table.h"
#include "report/units.h"

enum {
    KIB_A_MIB = 1024,
    COLUMNS_MAX = 9,
};

struct job_cell {
    struct buf *out;
    const struct ad *job;
    int64_t now;
};

struct job_column {
    struct column column;
    void (*print)(const struct job_cell *cell); /* NULL for the attribute that `column.key` names */
};

const char *job_wait_reason(const struct ad *job)
{
    return ad_string(job, ad_int(job, ATTR_JOB_STATUS, 0) == JOB_HELD ? ATTR_HOLD_REASON
                                                                      : ATTR_IDLE_REASON);
}

static void print_text(struct buf *out, const char *text)
{
    if (text != NULL)
        buf_puts(out, text);
}

static void print_id(const struct job_cell *cell)
{
    buf_printf(cell->out, "%4" PRId64 ".%-3" PRId64, ad_int(cell->job, ATTR_CLUSTER_ID, 0),
               ad_int(cell->job, ATTR_PROC_ID, 0));
}

static void print_submitted(const struct job_cell *cell)
{
    date_print(cell->out, ad_int(cell->job, ATTR_Q_DATE, 0));
}

static void print_status_date(const struct job_cell *cell)
{
    date_print(cell->out, ad_int(cell->job, ATTR_ENTERED_CURRENT_STATUS, 0));
}

static void print_run_time(const struct job_cell *cell)
{
    int64_t seconds = ad_int(cell->job, ATTR_REMOTE_WALL_CLOCK_TIME, 0);
    int64_t started = ad_int(cell->job, ATTR_JOB_CURRENT_START_DATE, cell->now);

    if (ad_int(cell->job, ATTR_JOB_STATUS, 0) == JOB_RUNNING && started < cell->now)
        seconds += cell->now - started;
    duration_print(cell->out, seconds);
}

static void print_status(const struct job_cell *cell)
{
    int64_t status = ad_int(cell->job, ATTR_JOB_STATUS, 0);

    buf_putc(cell->out, "?IRXCH"[status >= JOB_IDLE && status <= JOB_HELD ? status : 0]);
}

static void print_priority(const struct job_cell *cell)
{
    buf_printf(cell->out, "%" PRId64, ad_int(cell->job, ATTR_JOB_PRIO, 0));
}

static void print_size(const struct job_cell *cell)
{
    double image_mib = ad_real(cell->job, ATTR_IMAGE_SIZE, 0) / KIB_A_MIB;

    buf_printf(cell->out, "%.1f", ad_real(cell->job, ATTR_MEMORY_USAGE, image_mib));
}

static void print_command_from(const struct job_cell *cell, const char *command)
{
    const char *arguments = ad_string(cell->job, ATTR_ARGUMENTS);

    if (arguments == NULL || arguments[0] == '\0')
        arguments = ad_string(cell->job, ATTR_ARGS);
    print_text(cell->out, command);
    if (arguments != NULL && arguments[0] != '\0')
        buf_printf(cell->out, " %s", arguments);
}

static void print_whole_command(const struct job_cell *cell)
{
    print_command_from(cell, ad_string(cell->job, ATTR_CMD));
}

static void print_command(const struct job_cell *cell)
{
    const char *path = ad_string(cell->job, ATTR_CMD);
    const char *slash = path != NULL ? strrchr(path, '/') : NULL;

    print_command_from(cell, slash != NULL ? slash + 1 : path);
}

static void print_reason(const struct job_cell *cell)
{
    print_text(cell->out, job_wait_reason(cell->job));
}

static void print_hold_codes(const struct job_cell *cell)
{
    buf_printf(cell->out, "%" PRId64 "/%" PRId64, ad_int(cell->job, ATTR_HOLD_REASON_CODE, 0),
               ad_int(cell->job, ATTR_HOLD_REASON_SUB_CODE, 0));
}

static void print_result(const struct job_cell *cell)
{
    job_result_print(cell->out, job_result_of(cell->job));
}

#define ID                                                                                         \
    {                                                                                              \
        { .heading = " ID" }, print_id                                                             \
    }
#define OWNER                                                                                      \
    {                                                                                              \
        { .heading = "OWNER", .key = "Owner", .width = 14 }, NULL                                  \
    }
#define RIGHT(title, print)                                                                        \
    {                                                                                              \
        { .heading = (title), .flush_right = true }, print                                         \
    }
#define SUBMITTED RIGHT("SUBMITTED", print_submitted)
#define RUN_TIME RIGHT("RUN_TIME", print_run_time)
#define STATUS                                                                                     \
    {                                                                                              \
        { .heading = "ST" }, print_status                                                          \
    }

static const struct job_column views[][COLUMNS_MAX] = {
    [VIEW_QUEUED] = { ID,
                      OWNER,
                      SUBMITTED,
                      RUN_TIME,
                      STATUS,
                      RIGHT("PRI", print_priority),
                      RIGHT("SIZE", print_size),
                      { { .heading = "CMD" }, print_command },
                      { { .heading = "REASON" }, print_reason } },
    [VIEW_RUNNING] = { ID,
                       OWNER,
                       SUBMITTED,
                       RUN_TIME,
                       { { .heading = "HOST(S)", .key = ATTR_REMOTE_HOST }, NULL } },
    [VIEW_HELD] = { ID,
                    OWNER,
                    RIGHT("HELD_SINCE", print_status_date),
                    RIGHT("CODE/SUB", print_hold_codes),
                    { { .heading = "HOLD_REASON" }, print_reason } },
    [VIEW_STARTS] = { ID,
                      OWNER,
                      SUBMITTED,
                      { { .heading = "EXPECTED_START", .key = ATTR_EXPECTED_START }, NULL },
                      { { .heading = "REASON" }, print_reason } },
    [VIEW_ENDED] = { ID,
                     OWNER,
                     SUBMITTED,
                     RUN_TIME,
                     STATUS,
                     RIGHT("COMPLETED", print_status_date),
                     { { .heading = "CMD" }, print_whole_command } },
    [VIEW_RESULTS] = { ID,
                       OWNER,
                       RUN_TIME,
                       RIGHT("COMPLETED", print_status_date),
                       { { .heading = "RESULT" }, print_result },
                       { { .heading = "HOST", .key = ATTR_LAST_REMOTE_HOST }, NULL },
                       { { .heading = "CMD" }, print_command } },
};

void job_view_print(enum job_view view, const advec *jobs, int64_t now)
{
    const struct job_column *wanted = views[view];
    struct column columns[COLUMNS_MAX];
    struct buf text = { 0 };
    struct table *table;
    size_t count = 0;

    for (; count < COLUMNS_MAX && wanted[count].column.heading != NULL; count++)
        columns[count] = wanted[count].column;
    table = table_create(columns, count);
    vec_foreach (job, jobs) {
        for (size_t i = 0; i < count; i++) {
            buf_truncate(&text, 0);
            if (wanted[i].print != NULL)
                wanted[i].print(&(struct job_cell){ &text, *job, now });
            else
                print_text(&text, ad_string(*job, columns[i].key));
            table_text(table, buf_text(&text));
        }
    }
    table_print(table, TABLE_TEXT);
    table_destroy(table);
    buf_free(&text);
}
