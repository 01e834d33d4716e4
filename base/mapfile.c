#include "base/mapfile.h"

#include "base/map.h"
#include "base/pattern.h"

struct mapfile_rule {
    size_t number;
    struct pattern *pattern; /* NULL for a plain key */
    char *value;
};

/* The first line that fits wins, whichever kind it is. */
struct mapfile {
    struct map by_key;
    VEC(struct mapfile_rule) patterns;
    size_t rule_count;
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
        if (rest->data[at] == '\\' && at + 1 < rest->len && rest->data[++at] != open &&
            rest->data[at] != '\\')
            buf_putc(field, '\\');
        buf_putc(field, rest->data[at]);
    }
    *rest = span_after(*rest, at + (at < rest->len));
    return open;
}

/* Right after a /pattern/, i makes it ignore case and U makes it ungreedy. */
static struct pattern *compile(const char *text, struct span *rest, struct allot_err *err)
{
    struct buf flagged = { 0 };
    struct pattern *pattern;

    for (; rest->len > 0 && (rest->data[0] == 'i' || rest->data[0] == 'U');
         *rest = span_after(*rest, 1))
        buf_printf(&flagged, "(?%c)", rest->data[0]);
    buf_puts(&flagged, text);
    pattern = pattern_create(buf_text(&flagged), false, err);
    buf_free(&flagged);
    return pattern;
}

struct mapfile *mapfile_create(void)
{
    return xcalloc(1, sizeof(struct mapfile));
}

int mapfile_add(struct mapfile *map, struct span text, enum mapfile_keys keys,
                struct allot_err *err)
{
    struct mapfile_rule rule = { .number = map->rule_count++ };
    struct buf key = { 0 }, value = { 0 };
    int rc = 0;

    if ((next_field(&text, keys == MAPFILE_HASH_KEYS, &key) == '/' ||
         keys == MAPFILE_PATTERN_KEYS) &&
        (rule.pattern = compile(buf_text(&key), &text, err)) == NULL) {
        rc = -1;
    } else if (next_field(&text, false, &value) == '\0') {
        rc = err_set(err, "expected three fields, as in `* KEY VALUE` or `* /PATTERN/ VALUE`");
        pattern_destroy(rule.pattern);
    } else if (rule.pattern != NULL) {
        rule.value = buf_take(&value);
        vec_push(&map->patterns, rule);
    } else if (!map_has(&map->by_key, buf_text(&key))) {
        rule.value = buf_take(&value);
        map_put(&map->by_key, buf_text(&key), xmemdup(&rule, sizeof(rule)));
    }
    buf_free(&key);
    buf_free(&value);
    return rc;
}

struct mapfile *mapfile_parse(struct span text, const char *origin, struct allot_err *err)
{
    struct mapfile *map = mapfile_create();
    struct span line, method;

    for (size_t number = 1; span_next_line(&text, &line); number++) {
        if (span_next_word(&line, " \t", &method) && method.data[0] != '#' &&
            mapfile_add(map, line, MAPFILE_HASH_KEYS, err) < 0) {
            err_prefix(err, "%s:%zu", origin, number);
            mapfile_destroy(map);
            return NULL;
        }
    }
    return map;
}

static void free_plain_rule(void *rule)
{
    free(((struct mapfile_rule *)rule)->value);
    free(rule);
}

void mapfile_destroy(struct mapfile *map)
{
    if (map == NULL)
        return;
    vec_foreach (rule, &map->patterns) {
        pattern_destroy(rule->pattern);
        free(rule->value);
    }
    vec_free(&map->patterns);
    map_free(&map->by_key, free_plain_rule);
    free(map);
}

bool mapfile_look_up(const struct mapfile *map, const char *key, struct buf *out)
{
    const struct mapfile_rule *plain = map_get(&map->by_key, key);

    vec_foreach (rule, &map->patterns) {
        if (plain != NULL && rule->number > plain->number)
            break;
        if (pattern_apply(rule->pattern, key, rule->value, out))
            return true;
    }
    if (plain != NULL)
        buf_puts(out, plain->value);
    return plain != NULL;
}
