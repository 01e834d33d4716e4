#include "base/mapfile.h"

#include "base/map.h"
#include "base/pattern.h"

struct mapfile_rule {
    size_t line;
    struct pattern *pattern; /* NULL for a plain key */
    char *value;
};

/* The first line that fits wins, whichever kind it is. */
struct mapfile {
    struct map by_key;
    VEC(struct mapfile_rule) patterns;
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

/* `text` is what follows the method. */
static int add_rule(struct mapfile *map, struct span text, size_t line, struct allot_err *err)
{
    struct mapfile_rule rule = { .line = line };
    struct buf key = { 0 }, value = { 0 };
    int rc = 0;

    if (next_field(&text, true, &key) == '/' &&
        (rule.pattern = compile(buf_text(&key), &text, err)) == NULL)
        rc = -1;
    else if (next_field(&text, false, &value) == '\0')
        rc = err_set(err, "expected three fields, as in `* KEY VALUE` or `* /PATTERN/ VALUE`");
    rule.value = buf_take(&value);
    if (rule.pattern != NULL)
        vec_push(&map->patterns, rule);
    else if (!map_has(&map->by_key, buf_text(&key)))
        map_put(&map->by_key, buf_text(&key), xmemdup(&rule, sizeof(rule)));
    else
        free(rule.value);
    buf_free(&key);
    return rc;
}

struct mapfile *mapfile_parse(struct span text, const char *origin, const char *method,
                              struct allot_err *err)
{
    struct mapfile *map = xcalloc(1, sizeof(*map));
    struct span line, first;

    for (size_t number = 1; span_next_line(&text, &line); number++) {
        if (!span_next_word(&line, " \t", &first) || first.data[0] == '#' ||
            (method != NULL && !span_equals(first, "*") && !span_equals_folded(first, method)))
            continue;
        if (add_rule(map, line, number, err) < 0) {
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
        if (plain != NULL && rule->line > plain->line)
            break;
        if (pattern_apply(rule->pattern, key, rule->value, out))
            return true;
    }
    if (plain != NULL)
        buf_puts(out, plain->value);
    return plain != NULL;
}
