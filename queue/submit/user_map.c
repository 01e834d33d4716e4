#include "queue/submit/user_map.h"

#include "base/file.h"
#include "base/map.h"
#include "queue/submit/pattern.h"

#define FILE_PREFIX "CLASSAD_USER_MAPFILE_"
#define DATA_PREFIX "CLASSAD_USER_MAPDATA_"

struct rule {
    size_t line;
    struct pattern *pattern; /* NULL for a plain key */
    char *values;
};

/* The first line that fits wins, whichever kind it is. */
struct user_map {
    struct map by_key;
    VEC(struct rule) patterns;
};

struct user_maps {
    struct map by_name;
    struct buf result;
};

/* Cuts off a word, a "quoted text" or, if it may be one, a /pattern/. Returns its first byte. */
static char next_field(struct span *rest, bool may_be_pattern, struct buf *field)
{
    struct span word;
    char open;
    size_t at = 1;

    buf_truncate(field, 0);
    *rest = span_trim(*rest);
    open = (char)(rest->len > 0 ? rest->data[0] : '\0');
    if (open != '"' && !(open == '/' && may_be_pattern)) {
        if (span_next_word(rest, " \t", &word))
            buf_add(field, word.data, word.len);
        return open;
    }
    for (; at < rest->len && rest->data[at] != open; at++) {
        if (rest->data[at] == '\\' && at + 1 < rest->len && rest->data[++at] != open)
            buf_putc(field, '\\');
        buf_putc(field, rest->data[at]);
    }
    *rest = span_after(*rest, at + (at < rest->len));
    return open;
}

/* An i right after the pattern makes it ignore case. */
static struct pattern *compile(const char *text, struct span *rest, struct allot_err *err)
{
    bool ignores_case = rest->len > 0 && rest->data[0] == 'i';

    *rest = span_after(*rest, ignores_case);
    return pattern_create(text, ignores_case, err);
}

static int add_rule(struct user_map *map, struct span text, size_t line, struct allot_err *err)
{
    struct rule rule = { .line = line };
    struct buf key = { 0 }, values = { 0 };
    int rc = 0;

    /* The first field is an authentication method, which userMap() has no use for. */
    next_field(&text, false, &key);
    if (next_field(&text, true, &key) == '/' &&
        (rule.pattern = compile(buf_text(&key), &text, err)) == NULL)
        rc = -1;
    else if (next_field(&text, false, &values) == '\0')
        rc = err_set(err, "expected `* KEY VALUES` or `* /PATTERN/ VALUES`");
    rule.values = buf_take(&values);
    if (rule.pattern != NULL)
        vec_push(&map->patterns, rule);
    else if (!map_has(&map->by_key, buf_text(&key)))
        map_put(&map->by_key, buf_text(&key), xmemdup(&rule, sizeof(rule)));
    else
        free(rule.values);
    buf_free(&key);
    return rc;
}

static int add_rules(struct user_map *map, struct span text, const char *origin,
                     struct allot_err *err)
{
    struct span line;

    for (size_t number = 1; span_next_line(&text, &line); number++) {
        line = span_trim(line);
        if (line.len > 0 && line.data[0] != '#' && add_rule(map, line, number, err) < 0)
            return err_prefix(err, "%s:%zu", origin, number);
    }
    return 0;
}

static int load_map(struct user_maps *maps, const struct config *config, const char *name,
                    struct allot_err *err)
{
    char *file_knob = xasprintf(FILE_PREFIX "%s", name),
         *data_knob = xasprintf(DATA_PREFIX "%s", name);
    const char *path = config_string(config, file_knob), *data = config_string(config, data_knob);
    const char *knob = path != NULL ? file_knob : data_knob;
    struct user_map *map = xcalloc(1, sizeof(*map));
    struct buf text = { 0 };
    int rc = 0;

    map_put(&maps->by_name, name, map);
    if (path != NULL)
        rc = file_read_text(path, USER_MAP_BYTES_MAX, &text, err);
    else if (data != NULL)
        buf_puts(&text, data);
    if (rc == 0)
        rc = add_rules(map, span_of(buf_text(&text)), path != NULL ? path : "its line", err);
    if (rc < 0)
        err_prefix(err, "%s: %s", config_origin(config, knob), knob);
    buf_free(&text);
    free(file_knob);
    free(data_knob);
    return rc;
}

/* Those that the site lists for the queue, or with no such list all that it defines. */
static strvec map_names(const struct config *config)
{
    strvec names = config_list(config, "SCHEDD_CLASSAD_USER_MAP_NAMES");
    strvec knobs = names.count == 0 ? config_names(config) : (strvec){ 0 };

    vec_foreach (knob, &knobs) {
        if (text_starts_folded(*knob, FILE_PREFIX) || text_starts_folded(*knob, DATA_PREFIX))
            vec_push(&names, xstrdup(*knob + strlen(FILE_PREFIX)));
    }
    strvec_free(&knobs);
    return names;
}

struct user_maps *user_maps_load(const struct config *config, struct allot_err *err)
{
    struct user_maps *maps = xcalloc(1, sizeof(*maps));
    strvec names = map_names(config);
    int rc = 0;

    maps->by_name.ignore_case = true;
    for (size_t i = 0; i < names.count && rc == 0; i++) {
        if (!map_has(&maps->by_name, names.items[i]))
            rc = load_map(maps, config, names.items[i], err);
    }
    strvec_free(&names);
    if (rc == 0)
        return maps;
    user_maps_destroy(maps);
    return NULL;
}

static void free_plain_rule(void *rule)
{
    free(((struct rule *)rule)->values);
    free(rule);
}

static void free_map(void *item)
{
    struct user_map *map = item;

    vec_foreach (rule, &map->patterns) {
        pattern_destroy(rule->pattern);
        free(rule->values);
    }
    vec_free(&map->patterns);
    map_free(&map->by_key, free_plain_rule);
    free(map);
}

void user_maps_destroy(struct user_maps *maps)
{
    if (maps == NULL)
        return;
    map_free(&maps->by_name, free_map);
    buf_free(&maps->result);
    free(maps);
}

/* Leaves the key's values in maps->result. */
static bool look_up(struct user_maps *maps, struct user_map *map, const char *key)
{
    const struct rule *plain = map_get(&map->by_key, key);

    buf_truncate(&maps->result, 0);
    vec_foreach (rule, &map->patterns) {
        if (plain != NULL && rule->line > plain->line)
            break;
        if (pattern_apply(rule->pattern, key, rule->values, &maps->result))
            return true;
    }
    if (plain != NULL)
        buf_puts(&maps->result, plain->values);
    return plain != NULL;
}

/* The preferred one if it is among them, else the first. */
static struct value choose(struct buf *values, struct value preferred)
{
    struct span rest = span_of(buf_text(values)), word, chosen = { 0 };

    while (span_next_word(&rest, LIST_SEPARATORS, &word)) {
        if (chosen.data == NULL ||
            (preferred.type == VALUE_STRING && span_equals_folded(word, preferred.string)))
            chosen = word;
    }
    if (chosen.data == NULL)
        return value_undefined();
    buf_truncate(values, (size_t)(chosen.data - values->data) + chosen.len);
    return value_string(chosen.data);
}

struct value user_maps_call(void *context, const struct value *args, size_t count)
{
    struct user_maps *maps = context;
    struct user_map *map;

    if (count < 2 || count > 4 || args[0].type == VALUE_ERROR || args[1].type == VALUE_ERROR)
        return value_error();
    map = args[0].type == VALUE_STRING ? map_get(&maps->by_name, args[0].string) : NULL;
    if (map == NULL || args[1].type != VALUE_STRING || !look_up(maps, map, args[1].string))
        return count == 4 ? args[3] : value_undefined();
    return count == 2 ? value_string(buf_text(&maps->result)) : choose(&maps->result, args[2]);
}
