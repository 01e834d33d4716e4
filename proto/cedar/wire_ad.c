#include "proto/cedar/wire_ad.h"

#include "base/map.h"

/* Stands before a line that an older cipher would encrypt by itself. */
#define SECRET_MARKER "ZKM"

enum {
    NAMES_SHOWN_BYTES = 100
};

/* Fails only at the limit on attributes. A line that has no name is left out. */
static int salvage_line(struct ad_builder *builder, const char *line, struct buf *names,
                        struct allot_err *err)
{
    const char *equals = strchr(line, '=');
    char *name =
        span_dup(span_trim((struct span){ line, equals != NULL ? (size_t)(equals - line) : 0 }));
    bool has_name =
        name[0] != '\0' && strlen(name) <= AD_NAME_BYTES_MAX && strpbrk(name, " \t\"<") == NULL;
    int rc = has_name ? ad_set_text(builder, name, span_of("error"), SYNTAX_OLD, err) : 0;

    if (names->len < NAMES_SHOWN_BYTES)
        buf_printf(names, "%s%s", names->len > 0 ? ", " : "",
                   has_name ? name : "a line without a name");
    free(name);
    return rc;
}

int wire_get_attributes(struct wire *wire, struct ad_builder *builder, struct allot_err *err)
{
    int64_t count = wire_get_int(wire);
    int rc = count < 0 ? err_set(err, "an ad has a negative number of lines") : 0;
    struct buf unparsed = { 0 };

    for (int64_t i = 0; i < count && !wire_is_faulty(wire); i++) {
        const char *line = wire_get_string(wire);

        if (strcmp(line, SECRET_MARKER) == 0)
            line = wire_get_string(wire);
        /* The parser's own words might quote a secret. */
        if (rc == 0 && ad_set_line(builder, span_of(line), SYNTAX_OLD, NULL) < 0)
            rc = salvage_line(builder, line, &unparsed, err);
    }
    /* Once MyType and TargetType. */
    wire_get_string(wire);
    wire_get_string(wire);
    if (rc == 0 && unparsed.len > 0) {
        err_set(err, "cannot parse %s", unparsed.data);
        rc = 1;
    }
    buf_free(&unparsed);
    return wire_is_faulty(wire) ? err_set(err, "the message ends within an ad") : rc;
}

const struct ad *wire_get_ad(struct wire *wire, struct ad_store *store, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(store);

    if (wire_get_attributes(wire, builder, err) == 0)
        return ad_finish(builder);
    ad_abandon(builder);
    return NULL;
}

/* Lines whose count must be sent before them. */
struct lines {
    struct buf text; /* each ends in a NUL */
    size_t count;
};

static void add_line(struct lines *lines, const struct ad_attr *attr, size_t number)
{
    struct buf *text = &lines->text;
    size_t value_at;

    if (!attr->name->is_plain && strpbrk(attr->name->spelling, "= \t\r\n\"'") != NULL)
        return;
    buf_puts(text, attr->name->spelling);
    if (number > 0)
        buf_printf(text, "%zu", number);
    buf_puts(text, " = ");
    value_at = text->len;
    ad_attr_print(text, attr, SYNTAX_OLD);
    /* A string that ends in a backslash can only be the last thing on its line. */
    if (strstr(text->data + value_at, "\\\"") != NULL &&
        expr_check(span_after(bytes_in(text), value_at), SYNTAX_OLD, NULL) < 0) {
        buf_truncate(text, value_at);
        buf_puts(text, "error");
    }
    buf_putc(text, '\0');
    lines->count++;
}

static void add_lines(struct lines *lines, const struct ad *ad,
                      const struct ad_selection *selection, size_t number)
{
    struct ad_cursor cursor = { .ad = ad };
    struct ad_attr attr;

    while (ad_next_selected(&cursor, selection, &attr))
        add_line(lines, &attr, number);
}

/* Frees them. */
static void put_lines(struct wire *wire, struct lines *lines)
{
    const char *line = buf_text(&lines->text);

    wire_put_int(wire, (int64_t)lines->count);
    for (size_t i = 0; i < lines->count; i++, line += strlen(line) + 1)
        wire_put_string(wire, line);
    buf_free(&lines->text);
}

void wire_put_ad(struct wire *wire, const struct ad *ad, const struct ad_selection *selection)
{
    struct lines lines = { 0 };

    add_lines(&lines, ad, selection, 0);
    put_lines(wire, &lines);
    wire_put_string(wire, "");
    wire_put_string(wire, "");
}

void wire_put_numbered(struct wire *wire, const struct ad *heading, const advec *items)
{
    struct lines lines = { 0 };

    add_lines(&lines, heading, NULL, 0);
    for (size_t i = 0; i < items->count; i++)
        add_lines(&lines, items->items[i], NULL, i + 1);
    put_lines(wire, &lines);
}

/* The lines come in any order, and may be more than one ad can hold. */
static int sort_line(struct map *items, struct ad_store *store, const char *line,
                     struct allot_err *err)
{
    size_t name_len = strcspn(line, " ="), stem_len = name_len;
    const char *equals = strchr(line, '=');
    struct map_entry *item;
    char *number, *stem;
    int rc;

    while (stem_len > 0 && ascii_digit(line[stem_len - 1]))
        stem_len--;
    if (stem_len == name_len || equals == NULL)
        return 0;
    stem = xstrndup(line, stem_len);
    number = xstrndup(line + stem_len, name_len - stem_len);
    item = map_entry(items, number);
    if (item->value == NULL)
        item->value = ad_begin(store);
    rc = ad_set_text(item->value, stem, span_trim(span_of(equals + 1)), SYNTAX_OLD, NULL);
    if (rc < 0)
        rc = ad_set_text(item->value, stem, span_of("error"), SYNTAX_OLD, err);
    free(stem);
    free(number);
    return rc;
}

int wire_get_numbered(struct wire *wire, struct ad_store *store, advec *items,
                      struct allot_err *err)
{
    struct map builders = { 0 };
    int64_t count = wire_get_int(wire);
    int rc = 0;

    for (int64_t i = 0; i < count && rc == 0 && !wire_is_faulty(wire); i++)
        rc = sort_line(&builders, store, wire_get_string(wire), err);
    map_foreach (entry, &builders)
        vec_push(items, ad_finish(entry->value));
    map_free(&builders, NULL);
    return wire_is_faulty(wire) ? err_set(err, "the message ends within a list") : rc;
}

void wire_send_ad(struct wire *wire, struct ad_builder *builder)
{
    const struct ad *ad = ad_finish(builder);

    wire_put_ad(wire, ad, NULL);
    wire_end_message(wire);
    ad_release(ad);
}
