/* values.c - knobs read as the type that the table gives them, and checked against it. */
#include <strings.h>

#include "base/pattern.h"
#include "config/condition.h"
#include "config/inspect.h"

static struct value read_number(const char *text)
{
    char *trimmed = span_dup(span_trim(span_of(text)));
    struct value value;
    int64_t integer;
    double real;
    bool truth;

    if (text_to_int(trimmed, &integer))
        value = value_int(integer);
    else if (text_to_real(trimmed, &real))
        value = value_real(real);
    else if (condition_truth_word(span_of(trimmed), &truth))
        value = value_bool(truth);
    else
        value = macro_evaluate(trimmed, NULL, NULL);
    free(trimmed);
    return value;
}

static bool find_choice(const struct knob *knob, const char *text, size_t *index)
{
    struct span rest = span_of(knob->choices), given = span_trim(span_of(text)), choice;

    for (size_t at = 0; span_next_word(&rest, " ", &choice); at++) {
        if (choice.len == given.len && strncasecmp(choice.data, given.data, given.len) == 0) {
            *index = at;
            return true;
        }
    }
    return false;
}

static const char *text_or_initial(const struct config *config, const char *name)
{
    const char *text = config_string(config, name);

    return text != NULL ? text : config_initial(config, name);
}

static struct value number_of(const struct config *config, const char *name)
{
    const char *text = text_or_initial(config, name);

    return text != NULL ? read_number(text) : value_undefined();
}

bool config_bool(const struct config *config, const char *name)
{
    return value_is_true(number_of(config, name));
}

int64_t config_int(const struct config *config, const char *name)
{
    int64_t integer = 0;

    value_to_int(number_of(config, name), &integer);
    return integer;
}

double config_real(const struct config *config, const char *name)
{
    double real = 0;

    value_to_real(number_of(config, name), &real);
    return real;
}

size_t config_choice(const struct config *config, const char *name)
{
    const char *text = text_or_initial(config, name);
    const struct knob *knob = knob_find(name);
    size_t index = 0;

    if (text != NULL && knob != NULL && knob->choices != NULL)
        find_choice(knob, text, &index);
    return index;
}

strvec config_list(const struct config *config, const char *name)
{
    const char *text = config_string(config, name);

    return text_split(text != NULL ? text : "", LIST_SEPARATORS);
}

const struct expr *config_expr(const struct config *config, const char *name,
                               struct ad_store *store)
{
    const char *text = config_string(config, name);

    return text != NULL ? expr_parse(store, span_of(text), SYNTAX_OLD, NULL) : NULL;
}

static int check_number(const struct knob *knob, const char *text, struct allot_err *err)
{
    static const char *const expected[] = {
        [KNOB_TYPE_BOOL] = "true or false",
        [KNOB_TYPE_INT] = "a whole number",
        [KNOB_TYPE_SECONDS] = "a number of seconds",
        [KNOB_TYPE_REAL] = "a number",
    };
    struct value value = read_number(text);
    int64_t integer;
    double real = 0;

    if (!value_to_real(value, &real) ||
        (knob->type != KNOB_TYPE_REAL && !value_to_int(value, &integer)))
        return err_set(err, "expected %s, not \"%s\"", expected[knob->type], text);
    if ((knob->min != 0 || knob->max != 0) && !(real >= knob->min && real <= knob->max))
        return err_set(err, "expected %s from %.15g to %.15g, not %s", expected[knob->type],
                       knob->min, knob->max, text);
    return 0;
}

static int check_regex(const char *text, struct allot_err *err)
{
    struct pattern *pattern = pattern_create(text, true, err);
    int rc = pattern != NULL ? 0 : -1;

    pattern_destroy(pattern);
    return rc;
}

static int check_value(const struct knob *knob, const char *text, struct allot_err *err)
{
    size_t index;

    switch (knob->type) {
    case KNOB_TYPE_STRING:
    case KNOB_TYPE_PATH:
    case KNOB_TYPE_LIST:
        return 0;
    case KNOB_TYPE_CHOICE:
        if (find_choice(knob, text, &index))
            return 0;
        return err_set(err, "expected one of %s, not \"%s\"", knob->choices, text);
    case KNOB_TYPE_REGEX:
        return check_regex(text, err);
    case KNOB_TYPE_EXPR:
        return expr_check(span_of(text), SYNTAX_OLD, err);
    default:
        return check_number(knob, text, err);
    }
}

int config_validate_knob(const struct config *config, const char *name, struct allot_err *err)
{
    const struct knob *knob = knob_find(name);
    const char *text;

    if (knob == NULL)
        return 0;
    if (config_expand(config, name, &text, err) < 0)
        return -1;
    text = config_string(config, name);
    if (text != NULL && check_value(knob, text, err) < 0)
        return err_prefix(err, "%s: %s", config_origin(config, name), name);
    return 0;
}

int config_validate(const struct config *config, struct allot_err *err)
{
    strvec names = config_names(config);
    int rc = 0;

    for (size_t i = 0; i < names.count && rc == 0; i++)
        rc = config_validate_knob(config, names.items[i], err);
    strvec_free(&names);
    return rc;
}
