#include "config/settings.h"

struct setting *settings_find(const struct settings *settings, const char *name)
{
    return map_get(&settings->by_name, name);
}

static struct setting *touch(struct settings *settings, const char *name, const char *origin)
{
    struct map_entry *entry = map_entry(&settings->by_name, name);
    struct setting *setting = entry->value;

    if (setting == NULL) {
        entry->value = setting = xcalloc(1, sizeof(*setting));
        setting->name = entry->key;
    }
    free(setting->origin);
    setting->origin = xstrdup(origin);
    return setting;
}

/* `A = $(A) more` grows in place, so that a list built line by line takes linear time. */
static bool extends_itself(const struct setting *setting, struct macro_scope *scope,
                           const char *value)
{
    return setting != NULL && text_starts(value, "$(") &&
           text_starts_folded(value + 2, setting->name) &&
           value[2 + strlen(setting->name)] == ')' &&
           scope->lookup(scope->context, setting->name) == buf_text(&setting->raw);
}

int settings_assign(struct settings *settings, struct macro_scope *scope,
                    const struct statement *assignment, const char *alias, struct allot_err *err)
{
    struct setting *setting = settings_find(settings, assignment->name);
    bool extends = extends_itself(setting, scope, assignment->value);
    const char *text = extends ? strchr(assignment->value, ')') + 1 : assignment->value;
    size_t kept = extends ? setting->raw.len : 0;
    struct buf added = { 0 };
    int rc = macro_expand_self(scope, span_of(text), assignment->name, alias, &added, err);

    if (rc == 0 && kept + added.len > MACRO_BYTES_MAX)
        rc = err_set(err, "the value grows past the limit of %d MiB", MACRO_BYTES_MAX >> 20);
    if (rc == 0) {
        setting = touch(settings, assignment->name, assignment->origin);
        setting->from_template = assignment->from_template;
        setting->is_for_one_daemon |= assignment->is_for_one_daemon;
        buf_truncate(&setting->raw, kept);
        buf_puts(&setting->raw, buf_text(&added));
    }
    buf_free(&added);
    return rc < 0 ? err_prefix(err, "%s: %s", assignment->origin, assignment->name) : 0;
}

struct setting *settings_put(struct settings *settings, const char *name, struct span raw,
                             const char *origin)
{
    struct setting *setting = touch(settings, name, origin);

    buf_truncate(&setting->raw, 0);
    buf_add(&setting->raw, raw.data, raw.len);
    return setting;
}

void settings_put_text(struct settings *settings, const char *name, const char *text,
                       const char *origin)
{
    macro_escape(&settings_put(settings, name, span_of(""), origin)->raw, text);
}

static void free_setting(void *item)
{
    struct setting *setting = item;

    buf_free(&setting->raw);
    free(setting->origin);
    free(setting);
}

void settings_free(struct settings *settings)
{
    map_free(&settings->by_name, free_setting);
}
