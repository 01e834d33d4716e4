/* builtin_job.c - a job's arguments, environment and user. */
#include "base/map.h"
#include "classad/arguments.h"
#include "classad/builtin.h"

/* 1 is the old syntax, which cannot quote, and 2 the new. 0 if the argument is neither. */
static int64_t syntax_version(const struct builtin_call *call)
{
    struct value version = call->count > 1 ? call->args[1] : value_int(2);

    return version.type == VALUE_INT && version.integer >= 1 && version.integer <= 2
               ? version.integer
               : 0;
}

struct value builtin_args_to_list(const struct builtin_call *call)
{
    strvec words = { 0 };

    if (call->args[0].type != VALUE_STRING || syntax_version(call) == 0 ||
        !evaluator_spend(call->ev, call->args[0].len))
        return value_error();
    if (syntax_version(call) == 1) {
        words = text_split(call->args[0].string, " \t\r\n");
    } else if (!arguments_split(call->args[0].string, &words)) {
        strvec_free(&words);
        return value_error();
    }
    return list_from_strings(call->ev, &words);
}

struct value builtin_list_to_args(const struct builtin_call *call)
{
    bool valid = call->args[0].type == VALUE_LIST && syntax_version(call) != 0;
    struct buf text = { 0 };

    for (size_t i = 0; valid && i < call->args[0].list->count; i++) {
        struct value word = list_item(call->ev, call->args[0].list, i);

        valid = word.type == VALUE_STRING && evaluator_spend(call->ev, word.len) &&
                (syntax_version(call) == 2 || strpbrk(word.string, " \t\r\n") == NULL);
        if (valid && syntax_version(call) == 2)
            arguments_add(&text, word.string);
        else if (valid)
            buf_printf(&text, "%s%s", text.len > 0 ? " " : "", word.string);
    }
    if (valid)
        return string_from_buf(call->ev, &text);
    buf_free(&text);
    return value_error();
}

static int compare_settings(const void *a, const void *b)
{
    return strcmp((*(struct map_entry *const *)a)->key, (*(struct map_entry *const *)b)->key);
}

/* Ends `settings`, each NAME=value. The last for each name stays, and they are sorted by name. */
static struct value environment_of(struct evaluator *ev, strvec *settings, bool valid)
{
    VEC(struct map_entry *) sorted = { 0 };
    struct map by_name = { 0 };
    struct buf text = { 0 };

    vec_foreach (setting, settings) {
        char *name = xstrndup(*setting, strcspn(*setting, "="));

        valid &= name[0] != '\0' && strchr(*setting, '=') != NULL;
        map_put(&by_name, name, *setting);
        free(name);
    }
    map_foreach (entry, &by_name)
        vec_push(&sorted, entry);
    vec_sort(&sorted, compare_settings);
    vec_foreach (entry, &sorted)
        arguments_add(&text, (*entry)->value);
    vec_free(&sorted);
    map_free(&by_name, NULL);
    strvec_free(settings);
    if (valid)
        return string_from_buf(ev, &text);
    buf_free(&text);
    return value_error();
}

struct value builtin_env_v1_to_v2(const struct builtin_call *call)
{
    struct span rest = span_of_value(call->args[0]), setting;
    strvec settings = { 0 };

    if (call->args[0].type != VALUE_STRING || !evaluator_spend(call->ev, rest.len))
        return unsuitable_arguments(call);
    while (span_next_word(&rest, ";\n", &setting)) {
        while (setting.len > 0 && ascii_space(setting.data[0]))
            setting = span_after(setting, 1);
        if (setting.len > 0)
            vec_push(&settings, span_dup(setting));
    }
    return environment_of(call->ev, &settings, true);
}

struct value builtin_merge_environment(const struct builtin_call *call)
{
    strvec settings = { 0 };
    bool valid = true;

    for (size_t i = 0; valid && i < call->count; i++) {
        struct value text = call->args[i];

        valid = text.type == VALUE_UNDEFINED ||
                (text.type == VALUE_STRING && evaluator_spend(call->ev, text.len) &&
                 arguments_split(text.string, &settings));
    }
    return environment_of(call->ev, &settings, valid);
}

/* As in HTCondor by default, no account is ever looked up: there is only the second argument. */
struct value builtin_user_home(const struct builtin_call *call)
{
    if (call->count > 1 && call->args[1].type == VALUE_STRING && call->args[1].len > 0)
        return call->args[1];
    if (call->args[0].type == VALUE_STRING || call->args[0].type == VALUE_UNDEFINED)
        return value_undefined();
    return value_error();
}

/* Where the host has loaded no maps, nobody is in one. */
struct value builtin_user_map(const struct builtin_call *call)
{
    struct value mapped;

    if (call_host(call, &mapped))
        return mapped;
    if (call->args[0].type == VALUE_ERROR || call->args[1].type == VALUE_ERROR)
        return value_error();
    return call->count > 3 ? call->args[3] : value_undefined();
}
