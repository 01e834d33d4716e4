/* builtin_reflect.c - functions that take or make expressions, not only values. */
#include "base/map.h"
#include "classad/builtin.h"
#include "classad/parser.h"
#include "classad/print.h"
#include "classad/regex.h"

struct value builtin_if_then_else(const struct builtin_call *call)
{
    return evaluate_choice(call->ev, call->term, call->scope);
}

struct value builtin_debug(const struct builtin_call *call)
{
    return call->args[0];
}

struct value builtin_eval(const struct builtin_call *call)
{
    struct value text = convert_to_string(call->ev, call->args[0]);
    const struct term *term;

    if (text.type != VALUE_STRING || !evaluator_spend(call->ev, text.len))
        return value_error();
    term = parse_expression(&call->ev->arena, span_of_value(text), SYNTAX_NEW, NULL);
    return term != NULL ? evaluate_nested(call->ev, term, call->scope) : value_error();
}

static bool is_reference(const struct term *term)
{
    return term->kind >= TERM_ATTRIBUTE && term->kind <= TERM_SELECT;
}

/* Lists and nested ads spread over lines. */
static void print_indented(struct buf *out, const struct term *term, int indent)
{
    bool is_list = term->kind == TERM_LIST;
    int step = is_list ? 3 : 4;

    if (!is_list && term->kind != TERM_RECORD) {
        term_print(out, term, SYNTAX_NEW);
        return;
    }
    buf_printf(out, "\n%*s%c", indent + step, "", is_list ? '{' : '[');
    for (size_t i = 0; i < term->count && out->len < EVAL_BYTES_MAX; i++) {
        const struct term *item = &term->operands[i];

        buf_printf(out, "%s\n%*s", i == 0 ? "" : is_list ? "," : "; ", indent + 2 * step, "");
        if (!is_list)
            buf_printf(out, "%s = ", item->name->spelling);
        print_indented(out, is_list ? item : item->operands, indent + 2 * step);
    }
    buf_printf(out, "\n%*s%c", indent + step, "", is_list ? '}' : ']');
}

/* Only a plain name of this very ad has a text; any other reference gives "". */
struct value builtin_unparse(const struct builtin_call *call)
{
    const struct term *reference = call->term->operands;
    struct definition found;
    struct buf text = { 0 };

    if (!is_reference(reference) || call->ev->steps_left < 0)
        return value_error();
    if (reference->kind != TERM_ATTRIBUTE ||
        !scope_defines(call->scope, reference->name->key, &found))
        return value_string("");
    if (found.term != NULL)
        print_indented(&text, found.term, 0);
    else
        value_print(&text, found.value, SYNTAX_NEW);
    return string_from_buf(call->ev, &text);
}

struct reference_search {
    struct evaluator *ev;
    struct map missing;
};

static void find_missing(struct reference_search *search, const struct term *term,
                         const struct scope *scope)
{
    struct evaluator *ev = search->ev;
    struct definition found;

    if (++ev->depth > EVAL_DEPTH_MAX || !evaluator_spend(ev, 1)) {
        ev->steps_left = -1;
    } else if (!is_reference(term)) {
        for (size_t i = 0; i < term->count; i++)
            find_missing(search, &term->operands[i], scope);
    } else if (!reference_definition(ev, term, scope, &found)) {
        map_entry(&search->missing, term->name->spelling);
    } else if (found.term != NULL) {
        find_missing(search, found.term, found.scope);
    }
    ev->depth--;
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static struct value names_joined(struct evaluator *ev, const struct map *names)
{
    VEC(const char *) sorted = { 0 };
    struct buf text = { 0 };

    map_foreach (entry, names)
        vec_push(&sorted, entry->key);
    vec_sort(&sorted, compare_names);
    vec_foreach (name, &sorted)
        buf_printf(&text, "%s%s", text.len > 0 ? "," : "", *name);
    vec_free(&sorted);
    return string_from_buf(ev, &text);
}

static struct value any_name_matches(struct evaluator *ev, const struct map *names,
                                     struct value pattern)
{
    struct regex *regex =
        pattern.type == VALUE_STRING ? regex_compile(ev, pattern.string, "i") : NULL;

    if (regex == NULL)
        return value_error();
    map_foreach (entry, names) {
        if (regex_match(ev, regex, span_of(entry->key), 0) > 0)
            return value_bool(true);
    }
    return value_bool(false);
}

/* The names that an attribute needs and nobody defines; with a pattern, whether one matches it. */
struct value builtin_unresolved(const struct builtin_call *call)
{
    struct reference_search search = { call->ev, { .ignore_case = true } };
    const struct term *args = call->term->operands;
    struct definition found;
    struct value result;

    if (!is_reference(&args[0]))
        return value_error();
    if (!reference_definition(call->ev, &args[0], call->scope, &found))
        return value_undefined();
    if (found.term != NULL)
        find_missing(&search, found.term, found.scope);
    if (call->count > 1)
        result =
            any_name_matches(call->ev, &search.missing, evaluate(call->ev, &args[1], call->scope));
    else
        result = names_joined(call->ev, &search.missing);
    map_free(&search.missing, NULL);
    return result;
}

/* (expression, list of ads). A reference stands for the expression that it names. */
struct value builtin_eval_in_each(const struct builtin_call *call)
{
    static const struct scope nowhere;
    const struct term *args = call->term->operands;
    struct definition expression;
    const struct scope *scope;
    struct value ads, results;
    struct term *items;

    /* In a match, a name that HTCondor fails to find leaves it outside both ads for the list. */
    if (!reference_definition(call->ev, &args[0], call->scope, &expression)) {
        bool lost = is_reference(&args[0]) && call->scope->other && args[1].kind != TERM_LIST;

        expression =
            (struct definition){ .term = &args[0], .scope = lost ? &nowhere : call->scope };
    }
    scope = expression.scope != NULL ? expression.scope : call->scope;
    ads = evaluate(call->ev, &args[1], scope);
    call->ev->straying_call = call->term;
    call->ev->strayed_to = scope != &nowhere ? scope : call->scope;
    if (ads.type != VALUE_LIST)
        return ads.type == VALUE_UNDEFINED ? ads : value_error();
    results = evaluator_list(call->ev, ads.list->count, &items);
    for (size_t i = 0; i < ads.list->count; i++)
        items[i].literal = evaluate_inside(call->ev, &expression, list_item(call->ev, ads.list, i));
    return results;
}

struct value builtin_count_matches(const struct builtin_call *call)
{
    struct value results = builtin_eval_in_each(call);
    int64_t count = 0;

    for (size_t i = 0; results.type == VALUE_LIST && i < results.list->count; i++)
        count += value_is_true(results.list->items[i].literal);
    return results.type == VALUE_ERROR ? results : value_int(count);
}
