/*
 * builtin.h - the language's functions. For classad/ alone.
 *
 * They give HTCondor's results, odd ones included, since a policy must mean here what it meant
 * there. builtin.c has the table; each builtin_*.c has one family.
 */
#ifndef ALLOT_CLASSAD_BUILTIN_H
#define ALLOT_CLASSAD_BUILTIN_H

#include "classad/evaluator.h"

/* What the parser stores in a call's `op`: 0 if the function is not built in. */
uint8_t builtin_number(const char *name);
unsigned builtin_reads(const struct term *call);
struct value builtin_call(struct evaluator *ev, const struct term *term, const struct scope *scope);

struct builtin_call {
    struct evaluator *ev;
    const struct scope *scope;
    const struct term *term;
    const struct value *args; /* NULL if the table says that the function evaluates its own */
    size_t count;             /* within the table's bounds */
    int variant;              /* from the table, for functions that share their code */
};

typedef struct value builtin(const struct builtin_call *call);

/* A string as it is, UNDEFINED and ERROR likewise, and anything else as it prints. */
struct value convert_to_string(struct evaluator *ev, struct value value);
/* Also reads strings and times. */
bool convert_to_real(struct value value, double *real);
/* UNDEFINED if an argument is and none is ERROR, else ERROR. */
struct value unsuitable_arguments(const struct builtin_call *call);
/* Ends `text`. */
struct value string_from_buf(struct evaluator *ev, struct buf *text);
/* Ends `strings`. */
struct value list_from_strings(struct evaluator *ev, strvec *strings);
/* False if the host has defined no function of the call's name. */
bool call_host(const struct builtin_call *call, struct value *result);

static inline struct span span_of_value(struct value string)
{
    return (struct span){ string.string, string.len };
}

enum summary {
    SUMMARY_SUM,
    SUMMARY_AVERAGE,
    SUMMARY_MIN,
    SUMMARY_MAX
};
enum rounding {
    ROUND_DOWN,
    ROUND_UP,
    ROUND_TO_EVEN
};
enum letter_case {
    EXACT_CASE,
    ANY_CASE
};
enum substitution {
    SUBSTITUTE_ALONE,
    REPLACE_FIRST,
    REPLACE_ALL
};
enum time_field {
    FIELD_YEAR,
    FIELD_MONTH,
    FIELD_DAY_OF_YEAR,
    FIELD_DAY_OF_MONTH,
    FIELD_DAY_OF_WEEK,
    FIELD_DAYS,
    FIELD_HOURS,
    FIELD_MINUTES,
    FIELD_SECONDS,
};

/* builtin_math.c */
builtin builtin_is_type, builtin_int, builtin_real, builtin_bool, builtin_round, builtin_pow,
    builtin_quantize, builtin_random;
/* builtin_string.c */
builtin builtin_string, builtin_strcat, builtin_join, builtin_substr, builtin_change_case,
    builtin_strcmp, builtin_versioncmp, builtin_version_test, builtin_version_in_range,
    builtin_split, builtin_split_at;
/* builtin_list.c */
builtin builtin_size, builtin_member, builtin_summary, builtin_compare_items;
/* builtin_string_list.c */
builtin builtin_string_list_size, builtin_string_list_summary, builtin_string_list_member,
    builtin_string_list_subset, builtin_string_lists_intersect, builtin_string_list_regexp;
/* builtin_regexp.c */
builtin builtin_regexp, builtin_regexp_member, builtin_substitute;
/* builtin_time.c */
builtin builtin_time, builtin_abstime, builtin_reltime, builtin_interval, builtin_format_time,
    builtin_split_time, builtin_time_field, builtin_zone_offset, builtin_day_time;
/* builtin_job.c */
builtin builtin_args_to_list, builtin_list_to_args, builtin_env_v1_to_v2, builtin_merge_environment,
    builtin_user_home, builtin_user_map;
/* builtin_reflect.c */
builtin builtin_if_then_else, builtin_debug, builtin_eval, builtin_unparse, builtin_unresolved,
    builtin_eval_in_each, builtin_count_matches;

#endif
