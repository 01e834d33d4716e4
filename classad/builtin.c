#include "classad/builtin.h"

#include <math.h>

#include "classad/print.h"
#include "classad/times.h"

enum {
    MANY = INT32_MAX,
    LAZY = 1 << 8, /* beside the enum term_reads bits: it evaluates its own arguments */
    FEW_ARGUMENTS = 4,
};

struct builtin_row {
    const char *name;
    builtin *function;
    uint32_t fewest;
    uint32_t most;
    int variant;
    unsigned traits;
};

/* In the order of strcasecmp(). */
static const struct builtin_row builtins[] = {
    { "absTime", builtin_abstime, 0, 2, 0, READS_CLOCK },
    { "allCompare", builtin_compare_items, 3, 3, true, 0 },
    { "anyCompare", builtin_compare_items, 3, 3, false, 0 },
    { "argsToList", builtin_args_to_list, 1, 2, 0, 0 },
    { "avg", builtin_summary, 1, 1, SUMMARY_AVERAGE, 0 },
    { "bool", builtin_bool, 1, 1, 0, 0 },
    { "ceil", builtin_round, 1, 1, ROUND_UP, 0 },
    { "ceiling", builtin_round, 1, 1, ROUND_UP, 0 },
    { "countMatches", builtin_count_matches, 2, 2, 0, READS_BOTH_SIDES | LAZY },
    { "currentTime", builtin_abstime, 0, 0, 0, READS_CLOCK },
    { "dayTime", builtin_day_time, 0, 0, 0, READS_CLOCK },
    { "debug", builtin_debug, 1, 1, 0, 0 },
    { "envV1ToV2", builtin_env_v1_to_v2, 1, 1, 0, 0 },
    { "eval", builtin_eval, 1, 1, 0, READS_UNKNOWN | READS_CLOCK | READS_HOST },
    { "evalInEachContext", builtin_eval_in_each, 2, 2, 0, READS_BOTH_SIDES | LAZY },
    { "floor", builtin_round, 1, 1, ROUND_DOWN, 0 },
    { "formatTime", builtin_format_time, 0, 2, 0, READS_CLOCK },
    { "getDayOfMonth", builtin_time_field, 1, 1, FIELD_DAY_OF_MONTH, 0 },
    { "getDayOfWeek", builtin_time_field, 1, 1, FIELD_DAY_OF_WEEK, 0 },
    { "getDayOfYear", builtin_time_field, 1, 1, FIELD_DAY_OF_YEAR, 0 },
    { "getDays", builtin_time_field, 1, 1, FIELD_DAYS, 0 },
    { "getHours", builtin_time_field, 1, 1, FIELD_HOURS, 0 },
    { "getMinutes", builtin_time_field, 1, 1, FIELD_MINUTES, 0 },
    { "getMonth", builtin_time_field, 1, 1, FIELD_MONTH, 0 },
    { "getSeconds", builtin_time_field, 1, 1, FIELD_SECONDS, 0 },
    { "getYear", builtin_time_field, 1, 1, FIELD_YEAR, 0 },
    { "identicalMember", builtin_member, 2, 2, OP_IS, 0 },
    { "ifThenElse", builtin_if_then_else, 3, 3, 0, LAZY },
    { "int", builtin_int, 1, 1, 0, 0 },
    { "interval", builtin_interval, 1, 1, 0, 0 },
    { "isAbstime", builtin_is_type, 1, 1, VALUE_ABSTIME, 0 },
    { "isBoolean", builtin_is_type, 1, 1, VALUE_BOOL, 0 },
    { "isClassAd", builtin_is_type, 1, 1, VALUE_RECORD, 0 },
    { "isError", builtin_is_type, 1, 1, VALUE_ERROR, 0 },
    { "isInteger", builtin_is_type, 1, 1, VALUE_INT, 0 },
    { "isList", builtin_is_type, 1, 1, VALUE_LIST, 0 },
    { "isReal", builtin_is_type, 1, 1, VALUE_REAL, 0 },
    { "isReltime", builtin_is_type, 1, 1, VALUE_RELTIME, 0 },
    { "isString", builtin_is_type, 1, 1, VALUE_STRING, 0 },
    { "isUndefined", builtin_is_type, 1, 1, VALUE_UNDEFINED, 0 },
    { "join", builtin_join, 0, MANY, 0, 0 },
    { "listToArgs", builtin_list_to_args, 1, 2, 0, 0 },
    { "max", builtin_summary, 1, 1, SUMMARY_MAX, 0 },
    { "member", builtin_member, 2, 2, OP_EQUAL, 0 },
    { "mergeEnvironment", builtin_merge_environment, 0, MANY, 0, 0 },
    { "min", builtin_summary, 1, 1, SUMMARY_MIN, 0 },
    { "pow", builtin_pow, 2, 2, 0, 0 },
    { "quantize", builtin_quantize, 2, 2, 0, 0 },
    { "random", builtin_random, 0, 1, 0, READS_RANDOM },
    { "real", builtin_real, 1, 1, 0, 0 },
    { "regexp", builtin_regexp, 2, 3, 0, 0 },
    { "regexpMember", builtin_regexp_member, 2, 3, 0, 0 },
    { "regexps", builtin_substitute, 3, 4, SUBSTITUTE_ALONE, 0 },
    { "relTime", builtin_reltime, 1, 1, 0, 0 },
    { "replace", builtin_substitute, 3, 4, REPLACE_FIRST, 0 },
    { "replaceAll", builtin_substitute, 3, 4, REPLACE_ALL, 0 },
    { "round", builtin_round, 1, 1, ROUND_TO_EVEN, 0 },
    { "size", builtin_size, 1, 1, 0, 0 },
    { "split", builtin_split, 1, 2, 0, 0 },
    { "splitSlotName", builtin_split_at, 1, 1, 1, 0 },
    { "splitTime", builtin_split_time, 1, 1, 0, 0 },
    { "splitUserName", builtin_split_at, 1, 1, 0, 0 },
    { "strcat", builtin_strcat, 0, MANY, 0, 0 },
    { "strcmp", builtin_strcmp, 2, 2, EXACT_CASE, 0 },
    { "stricmp", builtin_strcmp, 2, 2, ANY_CASE, 0 },
    { "string", builtin_string, 1, 1, 0, 0 },
    { "stringList_regexpMember", builtin_string_list_regexp, 2, 4, 0, 0 },
    { "stringListAvg", builtin_string_list_summary, 1, 2, SUMMARY_AVERAGE, 0 },
    { "stringListIMember", builtin_string_list_member, 2, 3, ANY_CASE, 0 },
    { "stringListISubsetMatch", builtin_string_list_subset, 2, 3, ANY_CASE, 0 },
    { "stringListMax", builtin_string_list_summary, 1, 2, SUMMARY_MAX, 0 },
    { "stringListMember", builtin_string_list_member, 2, 3, EXACT_CASE, 0 },
    { "stringListMin", builtin_string_list_summary, 1, 2, SUMMARY_MIN, 0 },
    { "stringListsIntersect", builtin_string_lists_intersect, 2, 3, 0, 0 },
    { "stringListSize", builtin_string_list_size, 1, 2, 0, 0 },
    { "stringListSubsetMatch", builtin_string_list_subset, 2, 3, EXACT_CASE, 0 },
    { "stringListSum", builtin_string_list_summary, 1, 2, SUMMARY_SUM, 0 },
    { "substr", builtin_substr, 2, 3, 0, 0 },
    { "sum", builtin_summary, 1, 1, SUMMARY_SUM, 0 },
    { "time", builtin_time, 0, 0, 0, READS_CLOCK },
    { "timeZoneOffset", builtin_zone_offset, 0, 0, 0, READS_CLOCK },
    { "toLower", builtin_change_case, 1, 1, 'a', 0 },
    { "toUpper", builtin_change_case, 1, 1, 'A', 0 },
    { "unparse", builtin_unparse, 1, 1, 0, LAZY },
    { "unresolved", builtin_unresolved, 1, 2, 0, LAZY },
    { "userHome", builtin_user_home, 1, 2, 0, 0 },
    { "userMap", builtin_user_map, 2, 4, 0, READS_HOST },
    { "version_in_range", builtin_version_in_range, 3, 3, 0, 0 },
    { "versioncmp", builtin_versioncmp, 2, 2, 0, 0 },
    { "versionEQ", builtin_version_test, 2, 2, OP_EQUAL, 0 },
    { "versionGE", builtin_version_test, 2, 2, OP_GREATER_EQUAL, 0 },
    { "versionGT", builtin_version_test, 2, 2, OP_GREATER, 0 },
    { "versionLE", builtin_version_test, 2, 2, OP_LESS_EQUAL, 0 },
    { "versionLT", builtin_version_test, 2, 2, OP_LESS, 0 },
};

static int compare_to_row(const void *name, const void *row)
{
    return strcasecmp(name, ((const struct builtin_row *)row)->name);
}

uint8_t builtin_number(const char *name)
{
    const struct builtin_row *row =
        bsearch(name, builtins, ARRAY_SIZE(builtins), sizeof(*row), compare_to_row);

    return row != NULL ? (uint8_t)(row - builtins + 1) : 0;
}

unsigned builtin_reads(const struct term *call)
{
    return call->op != 0 ? builtins[call->op - 1].traits & ~(unsigned)LAZY : READS_HOST;
}

bool call_host(const struct builtin_call *call, struct value *result)
{
    vec_foreach (known, &call->ev->functions) {
        if (strcasecmp(known->name, call->term->name->spelling) == 0) {
            *result = known->function(known->context, call->args, call->count);
            if (result->type == VALUE_STRING)
                *result = evaluator_string(call->ev, span_of_value(*result));
            return true;
        }
    }
    return false;
}

static struct value not_built_in(const struct builtin_call *call)
{
    struct value result;

    return call_host(call, &result) ? result : value_error();
}

struct value builtin_call(struct evaluator *ev, const struct term *term, const struct scope *scope)
{
    static const struct builtin_row unknown = { "", not_built_in, 0, MANY, 0, READS_HOST };
    const struct builtin_row *row = term->op != 0 ? &builtins[term->op - 1] : &unknown;
    struct builtin_call call = { ev, scope, term, NULL, term->count, row->variant };
    struct value few[FEW_ARGUMENTS], *args = few;
    size_t text_bytes = 0;

    if (term->count < row->fewest || term->count > row->most)
        return value_error();
    if (row->function != builtin_eval) /* whose traits stand for whatever it may come to read */
        ev->reads |= row->traits & (READS_CLOCK | READS_RANDOM | READS_HOST);
    if (row->traits & LAZY)
        return row->function(&call);
    if (term->count > FEW_ARGUMENTS)
        args = arena_alloc(&ev->arena, term->count, sizeof(*args));
    for (size_t i = 0; i < term->count; i++) {
        args[i] = evaluate(ev, &term->operands[i], scope);
        text_bytes += args[i].type == VALUE_STRING ? args[i].len : 0;
    }
    call.args = args;
    return evaluator_spend(ev, text_bytes / BYTES_PER_STEP) ? row->function(&call) : value_error();
}

struct value string_from_buf(struct evaluator *ev, struct buf *text)
{
    struct value string = evaluator_string(ev, (struct span){ buf_text(text), text->len });

    buf_free(text);
    return string;
}

struct value list_from_strings(struct evaluator *ev, strvec *strings)
{
    struct term *items;
    struct value list = evaluator_list(ev, strings->count, &items);

    for (size_t i = 0; i < strings->count; i++)
        items[i].literal = evaluator_string(ev, span_of(strings->items[i]));
    strvec_free(strings);
    return list;
}

struct value convert_to_string(struct evaluator *ev, struct value value)
{
    struct buf text = { 0 };

    if (value.type == VALUE_STRING || value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR)
        return value;
    if (value.type == VALUE_RECORD || (value.type == VALUE_LIST && value.list->scope == NULL))
        ev->reads |= READS_UNKNOWN; /* it may be, or hold, MY or TARGET */
    if (value.type == VALUE_ABSTIME)
        time_print(&text, value);
    else if (value.type == VALUE_RELTIME)
        time_print(&text, value_reltime(trunc(value.real)));
    else if (ev->steps_left >= 0)
        value_print(&text, value, SYNTAX_NEW);
    return string_from_buf(ev, &text);
}

bool convert_to_real(struct value value, double *real)
{
    char *end;

    switch (value.type) {
    case VALUE_STRING:
        *real = strtod(value.string, &end);
        return end != value.string;
    case VALUE_ABSTIME:
        *real = (double)value.integer;
        return true;
    case VALUE_RELTIME:
        *real = trunc(value.real) + 0.0; /* never -0 */
        return true;
    default:
        return value_to_real(value, real);
    }
}

struct value unsuitable_arguments(const struct builtin_call *call)
{
    struct value failure = value_error();

    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i].type == VALUE_ERROR)
            return value_error();
        if (call->args[i].type == VALUE_UNDEFINED)
            failure = value_undefined();
    }
    return failure;
}
