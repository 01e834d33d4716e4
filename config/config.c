#include "config/config.h"

#include <strings.h>

#include "config/assign.h"
#include "config/condition.h"
#include "config/defaults.h"
#include "config/host_facts.h"
#include "config/inspect.h"

enum {
    ASSIGNMENTS_MAX = 100000
};

/* What reading a value may change, even in a const config. */
struct config_memo {
    struct macro_scope scope;
    struct map expansions; /* name to text; forgotten at each assignment */
    struct map host_facts; /* name to text, each found when first asked for */
};

struct config {
    strvec prefixes;
    struct settings settings;
    struct map defaults; /* name to static text, or to NULL for a knob that has none */
    char *root;          /* the directory of the first file */
    strvec sources;
    strvec warnings;
    struct config_memo *memo;
    const char *assigned;       /* the name that is being assigned, or NULL */
    const struct config *whole; /* of which this is a view, or NULL */
};

static bool is_daemon(struct span prefix)
{
    static const char *const daemons[] = { "COLLECTOR", "NEGOTIATOR", "SCHEDD", "DEFRAG",
                                           "STARTD" };

    for (size_t i = 0; i < ARRAY_SIZE(daemons); i++) {
        if (span_equals_folded(prefix, daemons[i]))
            return true;
    }
    return false;
}

static struct setting *find_setting(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->prefixes.count; i++) {
        char *prefixed = xasprintf("%s.%s", config->prefixes.items[i], name);
        struct setting *setting = settings_find(&config->settings, prefixed);

        free(prefixed);
        if (setting != NULL)
            return setting;
    }
    return settings_find(&config->settings, name);
}

/* `A = $(A) more` and `COLLECTOR.A = $(A) more` take nothing from another daemon's A. */
static struct setting *find_referred(const struct config *config, const char *name)
{
    const char *assigned = config->assigned;
    const char *plain = assigned != NULL ? config_unprefixed(config, assigned) : NULL;
    struct setting *own;

    if (plain == NULL || strcasecmp(name, plain) != 0 ||
        (plain != assigned && !is_daemon((struct span){ assigned, strcspn(assigned, ".") })))
        return find_setting(config, name);
    own = settings_find(&config->settings, assigned);
    return own != NULL ? own : settings_find(&config->settings, name);
}

static const char *look_up(void *config, const char *name)
{
    struct setting *setting = find_referred(config, name);

    if (setting == NULL)
        return default_is_unseen(name) ? NULL : config_default(config, name);
    setting->used = true;
    return buf_text(&setting->raw);
}

static void add_table_defaults(struct map *defaults)
{
    const struct knob_section *section;

    for (size_t i = 0; (section = knob_section_at(i)) != NULL; i++) {
        for (const struct knob *knob = section->knobs; knob < section->knobs + section->count;
             knob++) {
            if (strchr(knob->name, '<') == NULL)
                map_put(defaults, knob->name, (void *)knob->initial);
        }
    }
}

static struct config_memo *memo_create(struct config *config)
{
    struct config_memo *memo = xcalloc(1, sizeof(*memo));

    memo->scope = (struct macro_scope){ .lookup = look_up, .context = config };
    memo->expansions.ignore_case = true;
    memo->host_facts.ignore_case = true;
    return memo;
}

struct config *config_create(const char *subsystems)
{
    struct config *config = xcalloc(1, sizeof(*config));

    config->prefixes = text_split(subsystems != NULL ? subsystems : "", LIST_SEPARATORS);
    config->settings = SETTINGS_EMPTY;
    config->defaults.ignore_case = true;
    defaults_add_inherited(&config->defaults);
    add_table_defaults(&config->defaults);
    config->memo = memo_create(config);
    return config;
}

struct config *config_view(const struct config *config, const char *daemon)
{
    struct config *view = xmemdup(config, sizeof(*config));

    view->whole = config;
    view->memo = memo_create(view);
    view->prefixes = (strvec){ 0 };
    vec_foreach (prefix, &config->prefixes) {
        if (!is_daemon(span_of(*prefix)))
            vec_push(&view->prefixes, xstrdup(*prefix));
    }
    vec_push(&view->prefixes, xstrdup(daemon));
    return view;
}

void config_destroy(struct config *config)
{
    if (config == NULL)
        return;
    if (config->whole == NULL) {
        settings_free(&config->settings);
        map_free(&config->defaults, NULL);
        free(config->root);
        strvec_free(&config->sources);
        strvec_free(&config->warnings);
    }
    strvec_free(&config->prefixes);
    map_free(&config->memo->expansions, free);
    map_free(&config->memo->host_facts, free);
    free(config->memo);
    free(config);
}

const char *config_unprefixed(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->prefixes.count; i++) {
        size_t len = strlen(config->prefixes.items[i]);

        if (strncasecmp(name, config->prefixes.items[i], len) == 0 && name[len] == '.')
            return name + len + 1;
    }
    return name;
}

int config_assign(struct config *config, const struct statement *assignment, struct allot_err *err)
{
    const char *plain = config_unprefixed(config, assignment->name);
    struct setting *earlier = find_setting(config, assignment->name);
    bool was_used = earlier != NULL && earlier->used;
    int rc;

    config->assigned = assignment->name;
    rc = settings_assign(&config->settings, &config->memo->scope, assignment, plain, err);
    config->assigned = NULL;
    /* `A = $(A) more` is no use of A. */
    if (earlier != NULL)
        earlier->used = was_used;
    map_free(&config->memo->expansions, free);
    if (host_fact_depends_on(plain))
        map_free(&config->memo->host_facts, free);
    return rc;
}

void config_set_root(struct config *config, const char *dir)
{
    free(config->root);
    config->root = realpath(dir, NULL);
    map_put(&config->defaults, "CONFIG_ROOT", config->root);
}

int config_test(struct config *config, const char *condition, bool *holds, struct allot_err *err)
{
    return condition_test(&config->memo->scope, span_of(condition), holds, err);
}

static struct script *open_script(struct config *config, bool is_sealed)
{
    return script_create(&(struct script_options){ .scope = &config->memo->scope,
                                                   .is_sealed = is_sealed,
                                                   .warnings = &config->warnings,
                                                   .sources = &config->sources });
}

static int run_script(struct config *config, struct script *script, struct allot_err *err)
{
    struct statement statement;
    int rc;

    for (size_t count = 1; (rc = script_next(script, &statement, err)) > 0; count++) {
        if (count > ASSIGNMENTS_MAX)
            return err_set(err,
                           "%s: more than the limit of %d assignments in one file and its includes",
                           statement.origin, ASSIGNMENTS_MAX);
        if (config_assign(config, &statement, err) < 0)
            return -1;
    }
    return rc;
}

int config_read_file(struct config *config, const char *path, struct allot_err *err)
{
    struct script *script = open_script(config, false);
    int rc = script_push_file(script, path, err) < 0 ? -1 : run_script(config, script, err);

    script_destroy(script);
    return rc;
}

int config_read_text(struct config *config, const char *text, const char *origin,
                     struct allot_err *err)
{
    struct script *script = open_script(config, true);
    int rc;

    script_push_text(script, span_of(text), origin);
    rc = run_script(config, script, err);
    script_destroy(script);
    return rc;
}

const struct setting *config_setting(const struct config *config, const char *name)
{
    return find_setting(config, name);
}

const char *config_default(const struct config *config, const char *name)
{
    const char *text = map_get(&config->defaults, name);
    struct map *facts = &config->memo->host_facts;

    if (text != NULL)
        return text;
    /* Some facts cost a look-up in DNS, and only these few differ between daemons. */
    if (config->whole != NULL && !text_starts_folded(name, "Is") &&
        strcasecmp(name, "SUBSYSTEM") != 0)
        return config_default(config->whole, name);
    if (!map_has(facts, name) && host_has_fact(name)) {
        /* The entry comes first, so that a fact that a site defines through itself is empty. */
        struct map_entry *entry = map_entry(facts, name);

        entry->value = host_fact(config, name);
    }
    return map_get(facts, name);
}

const char *config_raw(const struct config *config, const char *name)
{
    const struct setting *setting = config_setting(config, name);

    return setting != NULL ? buf_text(&setting->raw) : config_default(config, name);
}

/* Remembers the result under `key`, so that it can be borrowed and $RANDOM_*() stays put. */
static int expand_once(const struct config *config, const char *key, const char *raw,
                       const char **value, struct allot_err *err)
{
    struct config_memo *memo = config->memo;
    struct buf text = { 0 };

    *value = raw != NULL ? map_get(&memo->expansions, key) : NULL;
    if (raw != NULL && *value == NULL) {
        struct map_entry *entry;

        if (macro_expand(&memo->scope, span_of(raw), &text, err) < 0) {
            buf_free(&text);
            return -1;
        }
        entry = map_entry(&memo->expansions, key);
        if (entry->value == NULL)
            entry->value = xstrdup(buf_text(&text));
        *value = entry->value;
        buf_free(&text);
    }
    if (*value != NULL && **value == '\0')
        *value = NULL;
    return 0;
}

int config_expand(const struct config *config, const char *name, const char **value,
                  struct allot_err *err)
{
    if (expand_once(config, name, config_raw(config, name), value, err) < 0)
        return err_prefix(err, "%s: %s", config_origin(config, name), name);
    return 0;
}

bool config_is_exhausted(const struct config *config)
{
    return config->memo->scope.work > MACRO_WORK_MAX;
}

const char *config_initial(const struct config *config, const char *name)
{
    const struct knob *knob = knob_find(name);
    const char *value = NULL;

    if (knob != NULL && knob->initial != NULL) {
        char *key = xasprintf("default %s", knob->name);

        expand_once(config, key, knob->initial, &value, NULL);
        free(key);
    }
    return value;
}

const char *config_string(const struct config *config, const char *name)
{
    const char *raw = config_raw(config, name);
    const char *value = NULL;

    if (raw == NULL)
        return map_has(&config->defaults, name) ? NULL : config_initial(config, name);
    expand_once(config, name, raw, &value, NULL);
    return value != NULL && span_trim(span_of(value)).len > 0 ? value : NULL;
}

bool config_is_set(const struct config *config, const char *name)
{
    return config_setting(config, name) != NULL && config_string(config, name) != NULL;
}

const char *config_origin(const struct config *config, const char *name)
{
    const struct setting *setting = config_setting(config, name);

    if (setting != NULL)
        return setting->origin;
    return host_has_fact(name) ? "detected" : "default";
}

strvec config_names(const struct config *config)
{
    strvec names = { 0 };

    map_foreach (entry, &config->settings.by_name) {
        const char *name = config_unprefixed(config, entry->key);

        if (config_setting(config, name) == entry->value)
            vec_push(&names, xstrdup(name));
    }
    return names;
}

strvec config_default_names(const struct config *config)
{
    strvec names = { 0 };

    map_foreach (entry, &config->defaults) {
        if (entry->value != NULL)
            vec_push(&names, xstrdup(entry->key));
    }
    host_fact_names(&names);
    return names;
}

const struct settings *config_settings(const struct config *config)
{
    return &config->settings;
}

const strvec *config_subsystems(const struct config *config)
{
    return &config->prefixes;
}

const strvec *config_sources(const struct config *config)
{
    return &config->sources;
}

const strvec *config_warnings(const struct config *config)
{
    return &config->warnings;
}

int config_fail(const struct config *config, const char *name, struct allot_err *err,
                const char *format, ...)
{
    struct buf cause = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&cause, format, args);
    va_end(args);
    err_set(err, "%s: %s: %s", config_origin(config, name), name, buf_text(&cause));
    buf_free(&cause);
    return -1;
}
