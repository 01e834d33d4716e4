#include "submit/draft.h"

#include <strings.h>

#include "config/condition.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "pool/hold_code.h"

/* HTCondor's numbers. */
enum {
    UNIVERSE_VANILLA = 5,
    STATUS_IDLE = 1,
    STATUS_HELD = 5,
};

void draft_fail(struct draft *draft, struct given given, const char *format, ...)
{
    struct buf cause = { 0 };
    va_list args;

    if (draft->has_failed)
        return;
    va_start(args, format);
    buf_vprintf(&cause, format, args);
    va_end(args);
    err_set(draft->err, "%s: %s: %s", given.origin, given.name, buf_text(&cause));
    draft->has_failed = true;
    buf_free(&cause);
}

void draft_warn(struct draft *draft, struct given given, const char *text)
{
    description_warn(draft->description, "%s: %s %s", given.origin, given.name, text);
}

const char *draft_printf(struct draft *draft, const char *format, ...)
{
    struct buf text = { 0 };
    const char *copy;
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    copy = arena_strdup(&draft->scratch, buf_text(&text));
    buf_free(&text);
    return copy;
}

static struct given expand(struct draft *draft, const struct setting *setting)
{
    struct given given = { .name = setting->name, .origin = setting->origin };
    struct buf text = { 0 };
    struct allot_err err;
    struct span trimmed;

    if (macro_expand(&draft->description->scope, span_of(buf_text(&setting->raw)), &text, &err) < 0)
        draft_fail(draft, given, "%s", err.text);
    else if ((trimmed = span_trim(span_of(buf_text(&text)))).len > 0)
        given.text = arena_strndup(&draft->scratch, trimmed.data, trimmed.len);
    buf_free(&text);
    return given;
}

struct given draft_get(struct draft *draft, const char *command, const char *alias)
{
    const struct setting *setting = description_use(draft->description, command);

    if (draft->description->counters[COUNTER_PROCESS] == 0)
        map_entry(&draft->description->commands, command);
    if (setting == NULL && alias != NULL)
        setting = description_use(draft->description, alias);
    if (setting == NULL)
        return (struct given){ .name = command, .origin = draft->origin };
    return expand(draft, setting);
}

struct given draft_knob(const struct draft *draft, const char *knob)
{
    const char *text = config_string(draft->context->config, knob);

    return (struct given){ text, knob,
                           text != NULL ? config_origin(draft->context->config, knob) : "" };
}

bool draft_bool(struct draft *draft, struct given given, bool otherwise)
{
    bool truth = otherwise;

    if (given.text != NULL && !condition_truth_word(span_of(given.text), &truth) &&
        !value_to_bool(macro_evaluate(given.text, NULL, NULL), &truth))
        draft_fail(draft, given, "expected true or false, not \"%s\"", given.text);
    return truth;
}

int64_t draft_int(struct draft *draft, struct given given, int64_t otherwise)
{
    int64_t integer = otherwise;

    if (given.text != NULL && !text_to_int(given.text, &integer) &&
        !value_to_int(macro_evaluate(given.text, NULL, NULL), &integer))
        draft_fail(draft, given, "expected a whole number, not \"%s\"", given.text);
    return integer;
}

/* The user knows the command, and not the attribute that the cause starts with. */
static const char *without_name(const char *cause, const char *attribute)
{
    size_t len = strlen(attribute);

    return text_starts(cause, attribute) && text_starts(cause + len, ": ") ? cause + len + 2
                                                                           : cause;
}

void draft_set(struct draft *draft, const char *attribute, struct given given)
{
    struct allot_err err;

    if (given.text != NULL &&
        ad_set_text(draft->builder, attribute, span_of(given.text), SYNTAX_OLD, &err) < 0)
        draft_fail(draft, given, "%s in `%.200s`", without_name(err.text, attribute), given.text);
}

static void set_universe(struct draft *draft)
{
    static const char *const near_vanilla[] = { "container", "docker", "local", "scheduler" };
    struct given universe = draft_get(draft, "universe", ATTR_JOB_UNIVERSE);

    ad_set_int(draft->builder, ATTR_JOB_UNIVERSE, UNIVERSE_VANILLA);
    if (universe.text == NULL || strcasecmp(universe.text, "vanilla") == 0 ||
        strcmp(universe.text, "5") == 0)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(near_vanilla); i++) {
        if (strcasecmp(universe.text, near_vanilla[i]) == 0) {
            draft_warn(draft, universe,
                       "is not carried out: the job runs on a node as a plain process");
            return;
        }
    }
    draft_fail(draft, universe, "Allot runs only the vanilla universe, not \"%s\"", universe.text);
}

static void set_status(struct draft *draft)
{
    /* Some never change in Allot, but a site's periodic expressions count on them. */
    static const char *const counts[] = {
        ATTR_JOB_PRIO,
        ATTR_NUM_JOB_STARTS,
        ATTR_NUM_JOB_COMPLETIONS,
        ATTR_NUM_SYSTEM_HOLDS,
        ATTR_NUM_RESTARTS,
        ATTR_NUM_CKPTS,
        ATTR_COMMITTED_TIME,
        ATTR_COMMITTED_SLOT_TIME,
        ATTR_CUMULATIVE_SLOT_TIME,
        ATTR_TOTAL_SUSPENSIONS,
        ATTR_LAST_SUSPENSION_TIME,
        ATTR_CUMULATIVE_SUSPENSION_TIME,
        ATTR_COMMITTED_SUSPENSION_TIME,
        ATTR_EXIT_STATUS,
        ATTR_CURRENT_HOSTS,
        ATTR_JOB_NOTIFICATION,
    };
    static const char *const times[] = { ATTR_REMOTE_WALL_CLOCK_TIME, ATTR_REMOTE_USER_CPU,
                                         ATTR_REMOTE_SYS_CPU, ATTR_CUMULATIVE_REMOTE_USER_CPU,
                                         ATTR_CUMULATIVE_REMOTE_SYS_CPU };
    bool is_held = draft_bool(draft, draft_get(draft, "hold", NULL), false);

    ad_set_int(draft->builder, ATTR_JOB_STATUS, is_held ? STATUS_HELD : STATUS_IDLE);
    ad_set_int(draft->builder, ATTR_ENTERED_CURRENT_STATUS, draft->context->now);
    if (is_held) {
        ad_set_string(draft->builder, ATTR_HOLD_REASON, "submitted on hold at user's request");
        ad_set_int(draft->builder, ATTR_HOLD_REASON_CODE, HOLD_AT_SUBMIT);
    }
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
        ad_set_int(draft->builder, counts[i], 0);
    for (size_t i = 0; i < ARRAY_SIZE(times); i++)
        ad_set_real(draft->builder, times[i], 0);
    ad_set_int(draft->builder, ATTR_MIN_HOSTS, 1);
    ad_set_int(draft->builder, ATTR_MAX_HOSTS, 1);
    ad_set_bool(draft->builder, ATTR_EXIT_BY_SIGNAL, false);
    ad_set_bool(draft->builder, ATTR_LEAVE_JOB_IN_QUEUE, false);
}

static void set_site_attributes(struct draft *draft, const char *list_knob)
{
    strvec names = config_list(draft->context->config, list_knob);

    vec_foreach (name, &names) {
        const char *attribute = *name + (**name == '+');

        draft_set(draft, attribute, draft_knob(draft, attribute));
    }
    strvec_free(&names);
}

/* +Name and MY.Name, which win over what a command set. */
static void set_custom_attributes(struct draft *draft)
{
    map_foreach (entry, &draft->description->settings.by_name) {
        struct given given;

        if (!text_starts_folded(entry->key, "MY."))
            continue;
        given = expand(draft, description_use(draft->description, entry->key));
        if (given.text == NULL)
            given.text = "undefined";
        if (ad_name_is_plain(span_of(entry->key + strlen("MY."))))
            draft_set(draft, entry->key + strlen("MY."), given);
        else
            draft_fail(draft, given, "an attribute's name has only letters, digits and _");
    }
}

/* What no line of the file can change. */
static void set_identity(struct draft *draft)
{
    const struct submit_context *context = draft->context;

    ad_set_string(draft->builder, ATTR_MY_TYPE, ADTYPE_JOB);
    ad_set_string(draft->builder, ATTR_TARGET_TYPE, ADTYPE_SLOT);
    ad_set_int(draft->builder, ATTR_CLUSTER_ID, draft->description->counters[COUNTER_CLUSTER]);
    ad_unset(draft->builder, ATTR_PROC_ID);
    ad_set_int(draft->builder, ATTR_Q_DATE, context->now);
    ad_set_string(draft->builder, ATTR_OWNER, context->owner);
    ad_set_string(draft->builder, ATTR_USER,
                  draft_printf(draft, "%s@%s", context->owner, context->domain));
}

const struct ad *draft_job(struct description *description, const char *origin,
                           struct allot_err *err)
{
    struct draft draft = { .description = description,
                           .context = &description->context,
                           .builder = ad_begin(description->context.store),
                           .origin = origin,
                           .err = err };
    const struct ad *job;

    set_universe(&draft);
    set_status(&draft);
    draft_files(&draft);
    draft_arguments(&draft);
    draft_environment(&draft);
    draft_resources(&draft);
    draft_accounting(&draft);
    draft_rank(&draft);
    draft_plain_commands(&draft);
    draft_retries(&draft);
    set_site_attributes(&draft, KNOB_SUBMIT_EXPRS);
    set_site_attributes(&draft, KNOB_SUBMIT_ATTRS);
    set_custom_attributes(&draft);
    set_identity(&draft);

    job = ad_finish(draft.builder);
    draft.builder = ad_begin_copy(job);
    draft_requirements(&draft, job);
    ad_release(job);
    arena_free(&draft.scratch);
    if (!draft.has_failed)
        return ad_finish(draft.builder);
    ad_abandon(draft.builder);
    return NULL;
}
