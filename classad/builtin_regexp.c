/* builtin_regexp.c - matching and replacing with regular expressions. */
#include "classad/builtin.h"
#include "classad/regex.h"

/* The last argument, which is optional. NULL if it is no string. */
static const char *options_at(const struct builtin_call *call, size_t index)
{
    if (index >= call->count)
        return "";
    return call->args[index].type == VALUE_STRING ? call->args[index].string : NULL;
}

static struct value matches(struct evaluator *ev, const char *pattern, const char *options,
                            struct value subject)
{
    struct regex *regex = regex_compile(ev, pattern, options);
    int groups = regex != NULL ? regex_match(ev, regex, span_of_value(subject), 0) : -1;

    return groups >= 0 ? value_bool(groups > 0) : value_error();
}

struct value builtin_regexp(const struct builtin_call *call)
{
    const char *options = options_at(call, 2);

    if (call->args[0].type != VALUE_STRING || call->args[1].type != VALUE_STRING || options == NULL)
        return unsuitable_arguments(call);
    return matches(call->ev, call->args[0].string, options, call->args[1]);
}

/* A bad pattern matches nothing here. */
struct value builtin_regexp_member(const struct builtin_call *call)
{
    const char *options = options_at(call, 2);
    struct value otherwise = value_bool(false);

    if (call->args[0].type != VALUE_STRING || call->args[1].type != VALUE_LIST || options == NULL)
        return unsuitable_arguments(call);
    for (size_t i = 0; i < call->args[1].list->count; i++) {
        struct value item = list_item(call->ev, call->args[1].list, i);

        if (item.type == VALUE_UNDEFINED)
            otherwise = item;
        else if (item.type != VALUE_STRING)
            return value_error();
        else if (value_is_true(matches(call->ev, call->args[0].string, options, item)))
            return value_bool(true);
    }
    return otherwise;
}

struct substitution_job {
    struct evaluator *ev;
    struct regex *regex;
    struct span subject;
    const char *replacement;
    bool keeps_rest; /* what the pattern did not match stays in the result */
    bool repeats;
};

/* False if the replacement names a group past the last that matched, or past the limits. */
static bool add_replacement(struct buf *out, const struct substitution_job *job, int groups)
{
    for (const char *c = job->replacement; *c != '\0'; c++) {
        struct span part = { c, 1 };

        if (c[0] == '\\' && ascii_digit(c[1])) {
            if (*++c - '0' >= groups)
                return false;
            part = regex_group(job->regex, job->subject, *c - '0');
        }
        if (!evaluator_spend(job->ev, 1 + part.len / BYTES_PER_STEP))
            return false;
        buf_add(out, part.data, part.len);
    }
    return true;
}

static bool substitute(struct buf *out, const struct substitution_job *job)
{
    size_t done = 0;
    int groups;

    while ((groups = regex_match(job->ev, job->regex, job->subject, done)) > 0) {
        struct span match = regex_group(job->regex, job->subject, 0);
        size_t start = (size_t)(match.data - job->subject.data);

        /* HTCondor steps over an empty match until it runs off the end, and then fails. */
        if (start < done || (job->repeats && match.len == 0))
            return false;
        if (job->keeps_rest)
            buf_add(out, job->subject.data + done, start - done);
        if (!add_replacement(out, job, groups))
            return false;
        done = start + match.len;
        if (!job->repeats)
            break;
    }
    if (job->keeps_rest)
        buf_add(out, job->subject.data + done, job->subject.len - done);
    return groups >= 0;
}

/* regexps, replace and replaceAll: (pattern, subject, replacement, options). */
struct value builtin_substitute(const struct builtin_call *call)
{
    const char *options = options_at(call, 3);
    struct substitution_job job;
    struct buf out = { 0 };

    if (call->args[0].type != VALUE_STRING || call->args[1].type != VALUE_STRING ||
        call->args[2].type != VALUE_STRING || options == NULL)
        return unsuitable_arguments(call);
    job = (struct substitution_job){
        .ev = call->ev,
        .regex = regex_compile(call->ev, call->args[0].string, options),
        .subject = span_of_value(call->args[1]),
        .replacement = call->args[2].string,
        .keeps_rest = call->variant != SUBSTITUTE_ALONE || strchr(options, 'f') != NULL,
        .repeats = call->variant == REPLACE_ALL || strchr(options, 'g') != NULL,
    };
    if (job.regex != NULL && substitute(&out, &job))
        return string_from_buf(call->ev, &out);
    buf_free(&out);
    return value_error();
}
