/* job_arguments.c - a job's arguments and environment, in HTCondor's old and new syntax. */
#include <fnmatch.h>

#include "classad/arguments.h"
#include "config/condition.h"
#include "config/quoting.h"
#include "pool/attr_names.h"
#include "submit/draft.h"

/* In the old syntax a double quote must have a backslash before it, which is dropped. */
static bool add_old_word(struct buf *out, const char *word)
{
    buf_repeat(out, ' ', out->len > 0);
    for (; *word != '\0'; word++) {
        if (*word == '"')
            return false;
        word += word[0] == '\\' && word[1] == '"';
        buf_putc(out, *word);
    }
    return true;
}

void draft_arguments(struct draft *draft)
{
    struct given given = draft_get(draft, "arguments", ATTR_ARGS);
    const char *shell = draft_get(draft, "shell", NULL).text;
    bool is_old = shell == NULL && given.text != NULL && !quoting_is_new(given.text);
    struct buf joined = { 0 };
    strvec words = { 0 };
    struct allot_err err;

    if (shell != NULL) {
        arguments_add(&joined, "-c");
        arguments_add(&joined, shell);
    } else if (given.text != NULL && quoting_split(given.text, &words, &err) < 0) {
        draft_fail(draft, given, "%s", err.text);
    }
    vec_foreach (word, &words) {
        if (!is_old)
            arguments_add(&joined, *word);
        else if (!add_old_word(&joined, *word))
            draft_fail(draft, given,
                       "write \\\" for a double quote, or put all the arguments in "
                       "double quotes and group words with single ones");
    }
    ad_set_string(draft->builder, is_old ? ATTR_ARGS : ATTR_ARGUMENTS, buf_text(&joined));
    strvec_free(&words);
    buf_free(&joined);
}

/* `variables` maps each name to its borrowed NAME=value. False if `assignment` is not one. */
static bool add_variable(struct map *variables, const char *assignment)
{
    const char *sign = strchr(assignment, '=');
    char *name;

    if (sign == NULL || sign == assignment)
        return false;
    name = xstrndup(assignment, (size_t)(sign - assignment));
    map_put(variables, name, (void *)assignment);
    free(name);
    return true;
}

/* A pattern after ! excludes. With only such patterns, all else is wanted. */
static bool is_wanted(const strvec *patterns, const char *assignment)
{
    char *name = xstrndup(assignment, strcspn(assignment, "="));
    bool is_listed = false, has_list = false, is_excluded = false;

    for (size_t i = 0; i < patterns->count; i++) {
        bool excludes = patterns->items[i][0] == '!';
        bool fits = fnmatch(patterns->items[i] + excludes, name, FNM_CASEFOLD) == 0;

        has_list |= !excludes;
        is_listed |= fits && !excludes;
        is_excluded |= fits && excludes;
    }
    free(name);
    return (is_listed || !has_list) && !is_excluded;
}

static void import_variables(struct draft *draft, struct map *variables)
{
    struct given given = draft_get(draft, "getenv", "get_env");
    char **environment = draft->context->environment;
    strvec patterns = { 0 };
    bool wants_all = false;

    if (given.text == NULL)
        return;
    if (!condition_truth_word(span_of(given.text), &wants_all))
        patterns = text_split(given.text, LIST_SEPARATORS ";");
    else if (!wants_all)
        return;
    else if (!config_bool(draft->context->config, KNOB_SUBMIT_ALLOW_GETENV))
        draft_fail(draft, given, "this pool does not allow `true`: list the variables by name");
    for (; environment != NULL && *environment != NULL; environment++) {
        if (is_wanted(&patterns, *environment) && strchr(*environment, '\n') == NULL)
            add_variable(variables, *environment);
    }
    strvec_free(&patterns);
}

static int compare_variables(const void *a, const void *b)
{
    return strcmp((*(const struct map_entry *const *)a)->key,
                  (*(const struct map_entry *const *)b)->key);
}

void draft_environment(struct draft *draft)
{
    struct given given = draft_get(draft, "environment", "env");
    struct map variables = { 0 };
    VEC(const struct map_entry *) by_name = { 0 };
    struct buf joined = { 0 };
    strvec words = { 0 };
    struct allot_err err;

    import_variables(draft, &variables);
    if (given.text != NULL && !quoting_is_new(given.text))
        words = text_split(given.text, ";");
    else if (given.text != NULL && quoting_split(given.text, &words, &err) < 0)
        draft_fail(draft, given, "%s", err.text);
    vec_foreach (word, &words) {
        if (!add_variable(&variables, *word + strspn(*word, " \t")))
            draft_fail(draft, given, "expected NAME=value, not \"%s\"", *word);
    }
    map_foreach (entry, &variables)
        vec_push(&by_name, entry);
    vec_sort(&by_name, compare_variables);
    vec_foreach (entry, &by_name)
        arguments_add(&joined, (*entry)->value);
    vec_free(&by_name);
    ad_set_string(draft->builder, ATTR_ENVIRONMENT, buf_text(&joined));
    map_free(&variables, NULL);
    strvec_free(&words);
    buf_free(&joined);
}
