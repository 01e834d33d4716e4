#include "allot-node/cron.h"

#include <fcntl.h>
#include <strings.h>

#include "allot-node/agent_events.h"
#include "base/log.h"
#include "classad/arguments.h"
#include "node/linux/shepherd.h"

enum {
    READ_BYTES = 64 << 10, /* what a pipe holds */
    OUTPUT_BYTES_MAX = 1 << 20,
};

/* In the order of the knob's choices. */
enum cron_mode {
    MODE_PERIODIC,
    MODE_WAIT_FOR_EXIT,
    MODE_ONE_SHOT,
};

struct cron_job {
    struct cron *cron;
    char *name;
    char *prefix;
    strvec command;
    enum cron_mode mode;
    int64_t period;
    bool is_killed_when_due;

    struct event *timer;
    struct event *shepherd; /* both NULL while it does not run */
    struct event *pipe;
    struct buf unread;          /* part of a line */
    struct ad_builder *printed; /* since it last took effect; NULL if nothing */
    size_t printed_bytes;
    const struct ad *attributes;
};

struct cron {
    struct event_base *events;
    struct ad_store *store;
    void (*changed)(void *context);
    void *context;
    VEC(struct cron_job) scripts; /* never grows once started */
};

static void take_effect(struct cron_job *script)
{
    const struct ad *before = script->attributes;

    script->printed_bytes = 0;
    if (script->printed == NULL)
        return;
    script->attributes = ad_finish(script->printed);
    script->printed = NULL;
    if (before == NULL || !ad_equals(before, script->attributes))
        script->cron->changed(script->cron->context);
    ad_release(before);
}

static void take_line(struct cron_job *script, struct span line)
{
    struct allot_err err;
    char *prefixed;

    if (line.len == 0 || line.data[0] == '#')
        return;
    if (line.data[0] == '-') {
        take_effect(script);
        return;
    }
    if (script->printed == NULL)
        script->printed = ad_begin(script->cron->store);
    prefixed = xasprintf("%s%.*s", script->prefix, SPAN_ARGS(line));
    if (ad_set_line(script->printed, span_of(prefixed), SYNTAX_OLD, &err) < 0)
        log_warning("the script %s printed a bad line: %s: %.80s", script->name, err.text,
                    prefixed);
    free(prefixed);
}

/* Returns whether there may be more to read at once. */
static bool read_output(struct cron_job *script)
{
    struct buf *unread = &script->unread;
    ssize_t got = read(event_get_fd(script->pipe), buf_reserve(unread, READ_BYTES), READ_BYTES);
    const char *start;
    const char *end;

    if (got <= 0)
        return false;
    buf_commit(unread, (size_t)got);
    script->printed_bytes += (size_t)got;
    start = unread->data;
    while ((end = memchr(start, '\n', unread->len - (size_t)(start - unread->data))) != NULL) {
        take_line(script, span_trim((struct span){ start, (size_t)(end - start) }));
        start = end + 1;
    }
    memmove(unread->data, start, unread->len - (size_t)(start - unread->data));
    buf_truncate(unread, unread->len - (size_t)(start - unread->data));
    return true;
}

/* Drops whatever has not taken effect. */
static void halt(struct cron_job *script)
{
    watch_close(&script->shepherd);
    watch_close(&script->pipe);
    ad_abandon(script->printed);
    script->printed = NULL;
    script->printed_bytes = 0;
    buf_free(&script->unread);
    if (script->mode == MODE_WAIT_FOR_EXIT)
        timer_start(script->timer, script->period > 0 ? script->period : 1);
}

static void on_output(evutil_socket_t fd, short what, void *context)
{
    struct cron_job *script = context;

    (void)fd, (void)what;
    if (!read_output(script)) {
        event_del(script->pipe);
    } else if (script->printed_bytes > OUTPUT_BYTES_MAX) {
        log_warning("the script %s is killed: it printed over %d bytes", script->name,
                    OUTPUT_BYTES_MAX);
        halt(script);
    }
}

static void on_report(evutil_socket_t fd, short what, void *context)
{
    struct cron_job *script = context;
    struct shepherd_report report;

    (void)what;
    if (!shepherd_receive(fd, &report) || report.news == NEWS_STARTED)
        return;
    if (report.news == NEWS_NOT_STARTED)
        log_warning("the script %s: %s", script->name, report.failure.err.text);
    while (read_output(script))
        continue;
    take_line(script, span_trim((struct span){ buf_text(&script->unread), script->unread.len }));
    take_effect(script);
    halt(script);
}

static int launch(struct cron_job *script, struct allot_err *err)
{
    struct shepherd_task task = { .launch = { .arguments = script->command } };
    int ends[2];
    int shepherd;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    for (char **variable = environ; *variable != NULL; variable++)
        vec_push(&task.launch.environment, *variable);
    task.stdout_fd = ends[1];
    shepherd = shepherd_start(&task, err);
    vec_free(&task.launch.environment);
    close(ends[1]);
    evutil_make_socket_nonblocking(ends[0]);
    script->pipe = watch_open(script->cron->events, ends[0], on_output, script);
    if (shepherd < 0)
        return -1;
    script->shepherd = watch_open(script->cron->events, shepherd, on_report, script);
    return 0;
}

static void on_due(evutil_socket_t fd, short what, void *context)
{
    struct cron_job *script = context;
    struct allot_err err;

    (void)fd, (void)what;
    if (script->mode == MODE_PERIODIC)
        timer_start(script->timer, script->period);
    if (script->shepherd != NULL) {
        log_warning("the script %s is due again, and still runs", script->name);
        if (!script->is_killed_when_due)
            return;
        take_effect(script);
        halt(script);
    }
    if (launch(script, &err) < 0) {
        log_warning("the script %s: %s", script->name, err.text);
        halt(script);
    }
}

static bool read_period(const char *text, int64_t *seconds)
{
    static const struct {
        const char *suffix;
        int64_t seconds;
    } units[] = { { "", 1 }, { "s", 1 }, { "m", 60 }, { "h", 3600 } };
    char *suffix;
    long long count = strtoll(text, &suffix, 10);

    for (size_t i = 0; suffix > text && count >= 0 && count <= INT32_MAX && i < ARRAY_SIZE(units);
         i++) {
        if (span_equals_folded(span_trim(span_of(suffix)), units[i].suffix)) {
            *seconds = count * units[i].seconds;
            return true;
        }
    }
    return false;
}

/* Borrowed from `knob` until the next call. */
static const char *knob_of(const struct cron_job *script, const char *suffix, struct buf *knob)
{
    buf_truncate(knob, 0);
    buf_printf(knob, "STARTD_CRON_%s_%s", script->name, suffix);
    return buf_text(knob);
}

static int configure(struct cron_job *script, const struct config *config, struct buf *knob,
                     struct allot_err *err)
{
    const char *text = config_string(config, knob_of(script, "PREFIX", knob));

    script->prefix = xstrdup(text != NULL ? text : "");
    script->mode = (enum cron_mode)config_choice(config, knob_of(script, "MODE", knob));
    script->is_killed_when_due = config_bool(config, knob_of(script, "KILL", knob));
    text = config_string(config, knob_of(script, "EXECUTABLE", knob));
    if (text == NULL)
        return config_fail(config, KNOB_STARTD_CRON_JOBLIST, err, "%s is not set", buf_text(knob));
    vec_push(&script->command, xstrdup(text));
    text = config_string(config, knob_of(script, "ARGS", knob));
    if (text != NULL) {
        bool is_quoted = text[0] == '"' && text[1] != '\0' && text_ends(text, "\"");
        char *words = is_quoted ? xstrndup(text + 1, strlen(text) - 2) : xstrdup(text);
        bool is_closed = arguments_split(words, &script->command);

        free(words);
        if (!is_closed)
            return config_fail(config, buf_text(knob), err, "a quote never closes");
    }
    text = config_string(config, knob_of(script, "PERIOD", knob));
    if (!read_period(text != NULL ? text : "0", &script->period) ||
        (script->mode == MODE_PERIODIC && script->period == 0))
        return config_fail(config, buf_text(knob), err, "must be a time such as 30s, 5m or 1h");
    return 0;
}

struct cron *cron_create(const struct config *config, struct event_base *events,
                         struct ad_store *store, void (*changed)(void *context), void *context,
                         struct allot_err *err)
{
    struct cron *cron = xcalloc(1, sizeof(*cron));
    strvec names = config_list(config, KNOB_STARTD_CRON_JOBLIST);
    struct buf knob = { 0 };
    int rc = 0;

    *cron =
        (struct cron){ .events = events, .store = store, .changed = changed, .context = context };
    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        vec_push(&cron->scripts,
                 (struct cron_job){ .cron = cron, .name = xstrdup(names.items[i]) });
        rc = configure(&vec_last(&cron->scripts), config, &knob, err);
    }
    vec_foreach (script, &cron->scripts)
        script->timer = timer_new(events, on_due, script);
    buf_free(&knob);
    strvec_free(&names);
    if (rc == 0)
        return cron;
    cron_destroy(cron);
    return NULL;
}

void cron_destroy(struct cron *cron)
{
    if (cron == NULL)
        return;
    vec_foreach (script, &cron->scripts) {
        halt(script);
        event_free(script->timer);
        ad_release(script->attributes);
        strvec_free(&script->command);
        free(script->prefix);
        free(script->name);
    }
    vec_free(&cron->scripts);
    free(cron);
}

void cron_start(struct cron *cron, const struct cron *previous)
{
    vec_foreach (script, &cron->scripts) {
        for (size_t i = 0; previous != NULL && i < previous->scripts.count; i++) {
            if (script->attributes == NULL &&
                strcasecmp(previous->scripts.items[i].name, script->name) == 0)
                script->attributes = ad_keep(previous->scripts.items[i].attributes);
        }
        timer_start(script->timer, 0);
    }
}

void cron_add_attributes(const struct cron *cron, struct ad_builder *ad)
{
    vec_foreach (script, &cron->scripts) {
        if (script->attributes != NULL)
            ad_set_all(ad, script->attributes);
    }
}
