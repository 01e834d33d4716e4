#include "t/submit/fixture.h"

static void note_warning(void *warnings, const char *text)
{
    buf_printf(warnings, "%s\n", text);
}

int fixture_create(void **state)
{
    struct fixture *fixture = xcalloc(1, sizeof(*fixture));

    *state = fixture;
    fixture->config = config_create("SCHEDD");
    fixture->context = (struct submit_context){ .store = ad_store_create(),
                                                .config = fixture->config,
                                                .owner = "alice",
                                                .domain = "pool.test",
                                                .cwd = "/home/alice",
                                                .now = 1767225600,
                                                .cluster_id = 7,
                                                .warn = note_warning,
                                                .warn_context = &fixture->warnings };
    configure(state, "ARCH = X86_64\nFULL_HOSTNAME = submit.pool.test");
    return 0;
}

int fixture_destroy(void **state)
{
    struct fixture *fixture = *state;

    advec_free(&fixture->jobs);
    assert_int_equal(ad_store_counts(fixture->context.store).expressions, 0);
    ad_store_destroy(fixture->context.store);
    strvec_free(&fixture->context.prepended);
    strvec_free(&fixture->context.appended);
    config_destroy(fixture->config);
    buf_free(&fixture->warnings);
    free(fixture);
    return 0;
}

void configure(void **state, const char *text)
{
    struct fixture *fixture = *state;

    if (config_read_text(fixture->config, text, "site", &fixture->err) < 0)
        fail_msg("%s", fixture->err.text);
}

static int try_submit(struct fixture *fixture, const char *text)
{
    struct submit *submit;
    const struct ad *job;
    int rc = -1;

    advec_free(&fixture->jobs);
    buf_truncate(&fixture->warnings, 0);
    submit = submit_open_text(span_of(text), "job", &fixture->context, &fixture->err);
    while (submit != NULL && (rc = submit_next(submit, &job, &fixture->err)) > 0)
        vec_push(&fixture->jobs, job);
    submit_close(submit);
    return rc;
}

void submit_text(void **state, const char *text)
{
    struct fixture *fixture = *state;

    if (try_submit(fixture, text) < 0)
        fail_msg("%s", fixture->err.text);
}

void assert_submit_refused(void **state, const char *text, const char *cause)
{
    struct fixture *fixture = *state;

    assert_int_equal(try_submit(fixture, text), -1);
    assert_contains(fixture->err.text, cause);
}

static void assert_attributes(const struct ad *const *jobs, size_t count, const char *name,
                              const char *expected)
{
    struct buf text = { 0 };
    struct ad_attr attr;

    for (size_t i = 0; i < count; i++) {
        buf_repeat(&text, ' ', i > 0);
        if (ad_find(jobs[i], ad_key(name), &attr))
            ad_attr_print(&text, &attr, SYNTAX_OLD);
        else
            buf_puts(&text, "absent");
    }
    assert_string_equal(buf_text(&text), expected);
    buf_free(&text);
}

void assert_attribute(const struct ad *job, const char *name, const char *expected)
{
    assert_attributes(&job, 1, name, expected);
}

void assert_each(void **state, const char *name, const char *expected)
{
    const struct fixture *fixture = *state;

    assert_attributes(fixture->jobs.items, fixture->jobs.count, name, expected);
}

const char *warnings(void **state)
{
    return buf_text(&((struct fixture *)*state)->warnings);
}
