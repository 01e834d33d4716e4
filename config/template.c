#include "config/template.h"

#include "config/templates.h"

static const struct built_in_template *find_category(struct span name)
{
    static const struct {
        const char *name;
        const struct built_in_template *templates;
    } categories[] = {
        { "EXPERIMENTAL", experimental_templates },
        { "FEATURE", feature_templates },
        { "POLICY", policy_templates },
        { "ROLE", role_templates },
        { "SECURITY", security_templates },
    };

    for (size_t i = 0; i < ARRAY_SIZE(categories); i++) {
        if (span_equals_folded(name, categories[i].name))
            return categories[i].templates;
    }
    return NULL;
}

static const char *find_built_in(struct span category, struct span name)
{
    for (const struct built_in_template *row = find_category(category);
         row != NULL && row->name != NULL; row++) {
        if (span_equals_folded(name, row->name))
            return row->text;
    }
    return NULL;
}

bool template_exists(struct span title)
{
    struct span category, name;

    if (!span_next_word(&title, ": \t", &category))
        return false;
    if (!span_next_word(&title, ": \t", &name))
        return find_category(category) != NULL;
    return find_built_in(category, name) != NULL;
}

static const char *find_text(struct macro_scope *scope, const char *category, struct span name)
{
    const char *text;
    char *macro;

    if (!span_equals_folded(span_of(category), "TEMPLATE"))
        return find_built_in(span_of(category), name);
    macro = xasprintf("SUBMIT_TEMPLATE_%.*s", SPAN_ARGS(name));
    text = scope->lookup(scope->context, macro);
    free(macro);
    return text;
}

/* Argument `index`, counted from 1, and with `to_end` all after it too. 0 means all of them. */
static struct span argument_at(struct span arguments, unsigned long index, bool to_end)
{
    struct span word = { "", 0 };

    for (unsigned long at = 1; at < index && span_next_word(&arguments, ",", &word); at++)
        continue;
    if (index > 0 && !to_end)
        return span_next_word(&arguments, ",", &word) ? span_trim(word) : span_of("");
    if (index > 1 && arguments.len > 0 && arguments.data[0] == ',')
        arguments = span_after(arguments, 1);
    return span_trim(arguments);
}

static size_t count_arguments(struct span arguments)
{
    struct span word;
    size_t count = 0;

    while (span_next_word(&arguments, ",", &word))
        count++;
    return count;
}

/*
 * Fills in $(1), $(1:default), $(1?) for whether it is given, $(2+) for the rest, and $(0#) for
 * their number. `text` ends in a NUL or in the parenthesis that closes a default.
 */
static void fill_arguments(struct span text, struct span arguments, unsigned depth, struct buf *out)
{
    while (text.len > 0 && out->len <= MACRO_BYTES_MAX) {
        struct span value, fallback;
        unsigned long index;
        size_t close;
        char *suffix;

        if (!text_starts(text.data, "$(") || !ascii_digit(text.data[2]) ||
            depth == MACRO_DEPTH_MAX || (close = macro_closing_offset(text, 1)) == text.len) {
            buf_putc(out, text.data[0]);
            text = span_after(text, 1);
            continue;
        }
        index = strtoul(text.data + 2, &suffix, 10);
        value = argument_at(arguments, index, *suffix == '+' || *suffix == '#');
        fallback.data = suffix + strspn(suffix, "?+#");
        fallback.len = (size_t)(text.data + close - fallback.data);
        if (*suffix == '?')
            buf_putc(out, value.len > 0 ? '1' : '0');
        else if (*suffix == '#' && index == 0)
            buf_printf(out, "%zu", count_arguments(arguments));
        else if (value.len > 0 || fallback.len == 0)
            buf_add(out, value.data, value.len);
        else
            fill_arguments(span_after(fallback, 1), arguments, depth + 1, out);
        text = span_after(text, close + 1);
    }
}

int template_instantiate(struct macro_scope *scope, const char *category, const char *list,
                         template_uses *uses, struct allot_err *err)
{
    struct span rest = span_of(list), name;

    while (span_next_word(&rest, ", \t(", &name)) {
        const char *text = find_text(scope, category, name);
        struct span arguments = span_of("");
        struct buf filled = { 0 };

        if (text == NULL)
            return err_set(err, "there is no template %s:%.*s", category, SPAN_ARGS(name));
        rest = span_trim(rest);
        if (rest.len > 0 && rest.data[0] == '(') {
            size_t close = macro_closing_offset(rest, 0);

            if (close == rest.len)
                return err_set(err, "the arguments of %.*s have no closing )", SPAN_ARGS(name));
            arguments = (struct span){ rest.data + 1, close - 1 };
            rest = span_after(rest, close + 1);
        }
        fill_arguments(span_of(text), arguments, 0, &filled);
        if (macro_charge(scope, filled.len + WORK_PER_EVALUATION, err) < 0) {
            buf_free(&filled);
            return -1;
        }
        vec_push(uses, (struct template_use){ xasprintf("%s:%.*s", category, SPAN_ARGS(name)),
                                              buf_take(&filled) });
    }
    return uses->count > 0 ? 0 : err_set(err, "expected `use CATEGORY : Name`");
}
