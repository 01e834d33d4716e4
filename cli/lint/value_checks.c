/* value_checks.c - values that do not expand or do not parse. */
#include "cli/lint/checks.h"

/* Not Allot's knobs, but a fault in one breaks the HTCondor daemon that reads it. */
#define FOREIGN_EXPRESSIONS                                                                        \
    "SUSPEND CONTINUE KILL WANT_SUSPEND WANT_VACATE WANT_HOLD WANT_HOLD_REASON WANT_HOLD_SUBCODE " \
    "SYSTEM_PERIODIC_HOLD SYSTEM_PERIODIC_RELEASE SYSTEM_PERIODIC_REMOVE "                         \
    "HIBERNATE START_LOCAL_UNIVERSE START_SCHEDULER_UNIVERSE"

#define ATTRIBUTE_LISTS "*_ATTRS *_EXPRS"
#define PUBLISHING_LISTS                                                                           \
    "STARTD_ATTRS STARTD_EXPRS SUBMIT_ATTRS SUBMIT_EXPRS NEGOTIATOR_MATCH_EXPRS"

struct macro_search {
    const struct config *config;
    struct map unset;
};

static const char *look_up(void *context, const char *name)
{
    struct macro_search *search = context;
    const char *raw = config_raw(search->config, name);

    if (raw == NULL)
        map_entry(&search->unset, name);
    return raw;
}

/* A macro that is not set expands to nothing, which is the usual cause of a broken value. */
static void add_unset_macros(const struct config *config, const char *name, struct buf *message)
{
    struct macro_search search = { config, .unset.ignore_case = true };
    struct macro_scope scope = { .lookup = look_up, .context = &search };
    struct buf expanded = { 0 };

    if (macro_expand(&scope, span_of(config_raw(config, name)), &expanded, NULL) == 0) {
        map_foreach (entry, &search.unset)
            buf_printf(message, "%s$(%s)", entry == search.unset.first ? "; nothing sets " : ", ",
                       entry->key);
        if (search.unset.first == NULL)
            buf_printf(message, "; see `allot config %s`", name);
    }
    map_free(&search.unset, NULL);
    buf_free(&expanded);
}

static int check_value(struct lint *lint, const char *name, struct allot_err *err)
{
    const char *text;

    if (config_expand(lint->config, name, &text, err) < 0 ||
        config_validate_knob(lint->config, name, err) < 0)
        return -1;
    text = config_string(lint->config, name);
    if (text != NULL &&
        (map_has(&lint->attributes, name) || lint_fits_any(FOREIGN_EXPRESSIONS, name)) &&
        expr_check(span_of(text), SYNTAX_OLD, err) < 0)
        return err_prefix(err, "%s: %s", config_origin(lint->config, name), name);
    return 0;
}

/* A call of an unknown function is no syntax error, but always gives `error`. */
static void check_functions(struct lint *lint, const char *name)
{
    const struct knob *knob = knob_find(name);
    const struct expr *expr = knob != NULL && knob->type == KNOB_TYPE_EXPR
                                  ? config_expr(lint->config, name, lint->store)
                                  : NULL;
    const struct ad_name *function = expr != NULL ? term_foreign_function(expr_term(expr)) : NULL;

    if (function != NULL && !lint_fits_any("userMap ResourcesInUseByUser*", function->spelling))
        lint_report(lint, SEVERITY_WARNING, name, "there is no function %s(), so it gives error",
                    function->spelling);
    expr_release(expr);
}

static void collect_attributes(struct lint *lint, const char *list)
{
    strvec names = config_list(lint->config, list);

    vec_foreach (name, &names)
        map_entry(&lint->attributes, *name + (**name == '+'));
    strvec_free(&names);
}

bool check_values(struct lint *lint)
{
    strvec names = config_names(lint->config), defaults = config_default_names(lint->config);
    bool is_sound = true;

    vec_foreach (name, &names) {
        if (lint_fits_any(PUBLISHING_LISTS, *name))
            collect_attributes(lint, *name);
    }
    vec_foreach (name, &names) {
        struct buf message = { 0 };
        struct allot_err err;

        if (check_value(lint, *name, &err) == 0) {
            check_functions(lint, *name);
            continue;
        }
        if (config_is_exhausted(lint->config)) { /* all the rest would fail too */
            lint_report_placed(lint, SEVERITY_ERROR, err.text);
            is_sound = false;
            break;
        }
        is_sound = is_sound && knob_find(*name) == NULL && !map_has(&lint->attributes, *name);
        buf_puts(&message, err.text);
        add_unset_macros(lint->config, *name, &message);
        lint_report_placed(lint, SEVERITY_ERROR, buf_text(&message));
        buf_free(&message);
    }
    vec_foreach (name, &names) {
        if (lint_fits_any(ATTRIBUTE_LISTS, *name))
            collect_attributes(lint, *name);
    }
    /* A site's macro may be used by a default alone. */
    vec_foreach (name, &defaults) {
        if (knob_find(*name) != NULL)
            config_string(lint->config, *name);
    }
    strvec_free(&names);
    strvec_free(&defaults);
    return is_sound;
}
