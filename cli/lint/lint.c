#include <fnmatch.h>

#include "cli/common/diagnostics.h"
#include "cli/lint/checks.h"
#include "config/daemon_role.h"

/* One configuration often serves the manager and its nodes alike. */
#define ALL_SUBSYSTEMS "NEGOTIATOR COLLECTOR SCHEDD DEFRAG STARTD"

void lint_report(struct lint *lint, enum severity severity, const char *knob, const char *format,
                 ...)
{
    struct buf text = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    vec_push(&lint->findings,
             (struct finding){ severity, xstrdup(config_origin(lint->config, knob)), xstrdup(knob),
                               buf_take(&text) });
}

void lint_report_placed(struct lint *lint, enum severity severity, const char *message)
{
    const char *end = strstr(message, ": ");
    struct span origin = { message, end != NULL ? (size_t)(end - message) : 0 };
    const char *text = end != NULL ? end + strlen(": ") : message;
    struct span knob = { text, strcspn(text, ":") };

    if (lint->config == NULL || !macro_name_is_valid(knob) || !text_starts(text + knob.len, ": "))
        knob.len = 0;
    vec_foreach (known, &lint->findings) {
        if (known->severity == severity && span_equals(origin, known->origin) &&
            text_ends(text, known->text))
            return; /* two parts of allotd read that knob */
    }
    vec_push(&lint->findings,
             (struct finding){ severity, span_dup(origin), span_dup(knob),
                               xstrdup(knob.len > 0 ? text + knob.len + strlen(": ") : text) });
}

void lint_findings_free(struct lint *lint)
{
    vec_foreach (finding, &lint->findings) {
        free(finding->origin);
        free(finding->knob);
        free(finding->text);
    }
    vec_free(&lint->findings);
}

bool lint_fits_any(const char *patterns, const char *name)
{
    struct span rest = span_of(patterns), word;
    bool fits = false;

    while (!fits && span_next_word(&rest, " ", &word)) {
        char *pattern;

        if (word.data[0] != '*' && ascii_lower(word.data[0]) != ascii_lower(name[0]))
            continue;
        pattern = span_dup(word);
        fits = fnmatch(pattern, name, FNM_CASEFOLD) == 0;
        free(pattern);
    }
    return fits;
}

bool lint_pick_items(const struct lint *lint, const char *knob, const char *patterns,
                     struct buf *picked)
{
    strvec items = config_list(lint->config, knob);
    bool has_others = false;

    vec_foreach (item, &items) {
        if (lint_fits_any(patterns, *item))
            buf_printf(picked, "%s%s", picked->len > 0 ? ", " : "", *item);
        else
            has_others = true;
    }
    strvec_free(&items);
    return has_others;
}

bool lint_keeps_collector(const struct lint *lint)
{
    enum daemon_role role = daemon_role_of(lint->config);

    return role == DAEMON_ROLE_SHADOW || role == DAEMON_ROLE_NEGOTIATOR;
}

static void run_checks(struct lint *lint)
{
    struct allot_err err;

    lint->config = config_read_site(lint->request->config_path, ALL_SUBSYSTEMS, false, &err);
    if (lint->config == NULL) {
        lint_report_placed(lint, SEVERITY_ERROR, err.text);
        return;
    }
    for (size_t i = 0; i < config_warnings(lint->config)->count; i++)
        lint_report_placed(lint, SEVERITY_WARNING, config_warnings(lint->config)->items[i]);
    if (check_values(lint))
        check_daemons(lint);
    check_names(lint);
    check_groups(lint);
    check_undefined_rules(lint);
    check_autoclusters(lint);
    check_htcondor_pool(lint);
    check_own_pool(lint);
    check_security(lint);
}

static int load_ads(struct lint *lint, const char *path, advec *ads, struct allot_err *err)
{
    return path != NULL ? ad_file_load(lint->store, path, FORM_AUTO, ads, err) : 0;
}

int lint_run(const struct lint_request *request)
{
    struct lint lint = { request, .store = ad_store_create(), .attributes.ignore_case = true };
    struct allot_err err;
    int status = EXIT_SUCCESS;

    if (load_ads(&lint, request->slots_path, &lint.slots, &err) < 0 ||
        load_ads(&lint, request->jobs_path, &lint.jobs, &err) < 0) {
        status = command_fail(&err);
    } else {
        run_checks(&lint);
        lint_print(&lint);
    }
    vec_foreach (finding, &lint.findings) {
        if (finding->severity == SEVERITY_ERROR)
            status = EXIT_FAILURE;
    }
    lint_findings_free(&lint);
    vec_free(&lint.verdicts);
    map_free(&lint.attributes, NULL);
    advec_free(&lint.slots);
    advec_free(&lint.jobs);
    ad_store_destroy(lint.store);
    config_destroy(lint.config);
    return status;
}
