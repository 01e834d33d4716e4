#include "submit/admission.h"

#include "base/arena.h"
#include "config/inspect.h"
#include "config/user_map.h"
#include "submit/transform.h"

struct requirement {
    const char *name;
    const struct expr *test;
    const struct expr *reason; /* may be NULL */
    bool is_warning;
};

struct admission {
    struct arena texts;
    struct settings site;
    VEC(struct transform) transforms;
    VEC(struct requirement) requirements;
    struct user_maps *maps;
    struct evaluator *ev;
};

/* A transform's macros are expanded for each job, when the configuration may be gone. */
static void copy_macros(struct settings *site, const struct config *config, strvec names)
{
    vec_foreach (name, &names) {
        const char *raw = config_raw(config, *name);

        if (raw != NULL)
            settings_put(site, *name, span_of(raw), "");
    }
    strvec_free(&names);
}

static int add_transform(struct admission *admission, const struct config *config, const char *knob,
                         struct ad_store *store, struct allot_err *err)
{
    const char *raw = config_raw(config, knob);
    const char *record = NULL;
    struct transform transform = { arena_strdup(&admission->texts, knob),
                                   .site = &admission->site };
    struct buf text = { 0 };
    int rc;

    if (raw == NULL || *raw == '\0')
        return 0;
    if (raw[strspn(raw, " \t\n")] == '[' && config_expand(config, knob, &record, err) < 0)
        return -1;
    rc = record != NULL ? transform_from_record(store, record, &text, err) : 0;
    transform.text = arena_strdup(&admission->texts, record != NULL ? buf_text(&text) : raw);
    buf_free(&text);
    if (rc < 0 || transform_check(&transform, err) < 0)
        return err_prefix(err, "%s: %s", config_origin(config, knob), knob);
    vec_push(&admission->transforms, transform);
    return 0;
}

static int add_requirement(struct admission *admission, const struct config *config,
                           const char *knob, struct ad_store *store, struct allot_err *err)
{
    char *reason = xasprintf("%s_REASON", knob), *is_warning = xasprintf("%s_IS_WARNING", knob);
    int rc = config_validate_knob(config, knob, err);
    struct requirement requirement = {
        .name = arena_strdup(&admission->texts, knob),
        .test = config_expr(config, knob, store),
    };

    if (requirement.test != NULL) {
        requirement.reason = config_expr(config, reason, store);
        requirement.is_warning = config_bool(config, is_warning);
        vec_push(&admission->requirements, requirement);
    }
    free(reason);
    free(is_warning);
    return rc;
}

/* Calls `add` once with PREFIX_name for each name in PREFIX_NAMES. One that is unset is no rule. */
static int add_named(struct admission *admission, const struct config *config, const char *prefix,
                     __typeof__(add_transform) *add, struct ad_store *store, struct allot_err *err)
{
    char *list = xasprintf("%s_NAMES", prefix);
    strvec names = config_list(config, list);
    struct map done = { .ignore_case = true };
    int rc = 0;

    map_entry(&done, list);
    for (size_t i = 0; i < names.count && rc == 0; i++) {
        char *knob = xasprintf("%s_%s", prefix, names.items[i]);

        if (!map_has(&done, knob))
            rc = add(admission, config, map_entry(&done, knob)->key, store, err);
        free(knob);
    }
    map_free(&done, NULL);
    strvec_free(&names);
    free(list);
    return rc;
}

/* Those that the site lists for the queue, or with no such list all that it defines. */
static strvec map_names(const struct config *config)
{
    strvec names = config_list(config, KNOB_SCHEDD_CLASSAD_USER_MAP_NAMES);

    return names.count > 0 ? names : user_maps_defined(config);
}

struct admission *admission_create(const struct config *config, struct ad_store *store,
                                   struct allot_err *err)
{
    struct admission *admission = xcalloc(1, sizeof(*admission));

    admission->site = SETTINGS_EMPTY;
    admission->ev = evaluator_create();
    admission->maps = user_maps_load(config, map_names(config), err);
    if (admission->maps == NULL ||
        add_named(admission, config, "JOB_TRANSFORM", add_transform, store, err) < 0 ||
        add_named(admission, config, "SUBMIT_REQUIREMENT", add_requirement, store, err) < 0) {
        admission_destroy(admission);
        return NULL;
    }
    if (admission->transforms.count > 0) {
        copy_macros(&admission->site, config, config_default_names(config));
        copy_macros(&admission->site, config, config_names(config));
    }
    admission_define_user_map(admission, admission->ev);
    return admission;
}

void admission_destroy(struct admission *admission)
{
    if (admission == NULL)
        return;
    vec_foreach (requirement, &admission->requirements) {
        expr_release(requirement->test);
        expr_release(requirement->reason);
    }
    vec_free(&admission->requirements);
    vec_free(&admission->transforms);
    settings_free(&admission->site);
    arena_free(&admission->texts);
    evaluator_destroy(admission->ev);
    user_maps_destroy(admission->maps);
    free(admission);
}

void admission_define_user_map(struct admission *admission, struct evaluator *ev)
{
    user_maps_define(admission->maps, ev);
}

/* Takes over `text`. */
static void add_once(strvec *texts, char *text)
{
    vec_foreach (earlier, texts) {
        if (strcmp(*earlier, text) == 0) {
            free(text);
            return;
        }
    }
    vec_push(texts, text);
}

/* The job is both MY and TARGET, since sites write these with either and with neither. */
static int check(struct evaluator *ev, const struct requirement *requirement, const struct ad *job,
                 strvec *warnings, struct allot_err *err)
{
    struct value reason = value_undefined();
    char *text;

    if (value_is_true(eval_expr(ev, requirement->test, job, job)))
        return 0;
    if (requirement->reason != NULL)
        reason = eval_expr(ev, requirement->reason, job, job);
    if (reason.type == VALUE_STRING)
        text = xasprintf("%s (%s)", reason.string, requirement->name);
    else
        text = xasprintf("the job does not meet %s: %s", requirement->name,
                         expr_source(requirement->test));
    if (requirement->is_warning) {
        add_once(warnings, text);
        return 0;
    }
    err_set(err, "%s", text);
    free(text);
    return -1;
}

int admission_check(struct admission *admission, const struct ad *job, int64_t now,
                    strvec *warnings, struct allot_err *err)
{
    evaluator_set_time(admission->ev, now);
    vec_foreach (requirement, &admission->requirements) {
        if (check(admission->ev, requirement, job, warnings, err) < 0)
            return -1;
    }
    return 0;
}

void admission_charge_to(struct admission *admission, struct eval_account *account)
{
    evaluator_charge_to(admission->ev, account);
}

const struct ad *admission_apply(struct admission *admission, const struct ad *job, int64_t now,
                                 strvec *warnings, struct allot_err *err)
{
    evaluator_set_time(admission->ev, now);
    ad_keep(job);
    vec_foreach (transform, &admission->transforms) {
        const struct ad *changed = transform_apply(transform, job, admission->ev, err);

        ad_release(job);
        job = changed;
        if (job == NULL)
            return NULL;
    }
    if (admission_check(admission, job, now, warnings, err) < 0) {
        ad_release(job);
        return NULL;
    }
    return job;
}
