#include "proto/cedar/wire_ad.h"

#include "base/map.h"

/* Stands before a line that an older cipher would encrypt by itself. */
#define SECRET_MARKER "ZKM"

enum {
    NAMES_SHOWN_BYTES = 100,
    LINES_AT_ONCE = 128,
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

/* Returns how many of the strings were markers, which are no lines. */
static size_t set_lines(struct ad_builder *builder, const struct span *lines, size_t count,
                        struct buf *unparsed, int *rc, struct allot_err *err)
{
    size_t markers = 0;

    for (size_t at = 0; at < count; at++) {
        if (*rc == 0 &&
            (at += ad_set_easy_lines(builder, lines + at, count - at, SYNTAX_OLD)) == count)
            break;
        if (strcmp(lines[at].data, SECRET_MARKER) == 0)
            markers++;
        /* The parser's own words might quote a secret. */
        else if (*rc == 0 && ad_set_line(builder, span_of(lines[at].data), SYNTAX_OLD, NULL) < 0)
            *rc = salvage_line(builder, lines[at].data, unparsed, err);
    }
    return markers;
}

struct span wire_peek_name(struct wire *wire)
{
    static const char start[] = "Name = \"";
    struct span unread = wire_unread(wire), line = span_of("");
    bool is_found = false;

    if (wire_is_faulty(wire))
        return line;
    for (int64_t left = wire_get_int(wire); left > 0 && !is_found && !wire_is_faulty(wire);
         left--) {
        wire_get_strings(wire, &line, 1);
        is_found = line.len >= sizeof(start) && memcmp(line.data, start, sizeof(start) - 1) == 0;
    }
    wire_go_back(wire, unread);
    return is_found ? (struct span){ line.data + strlen(start), line.len - sizeof(start) }
                    : span_of("");
}

int wire_get_attributes(struct wire *wire, struct ad_builder *builder, struct allot_err *err)
{
    int64_t left = wire_get_int(wire);
    int rc = left < 0 ? err_set(err, "an ad has a negative number of lines") : 0;
    struct buf unparsed = { 0 };

    if (left > AD_ATTRIBUTES_MAX)
        rc = err_set(err, "the ad has more than the limit of %d attributes", AD_ATTRIBUTES_MAX);
    while (left > 0 && !wire_is_faulty(wire)) {
        struct span lines[LINES_AT_ONCE];
        size_t count = left < LINES_AT_ONCE ? (size_t)left : LINES_AT_ONCE;

        wire_get_strings(wire, lines, count);
        left -= (int64_t)(count - set_lines(builder, lines, count, &unparsed, &rc, err));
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

/* Adds the lines that end past the limit in their ad. */
static void add_large_ads(struct preparse_input *input, struct wire *wire, bool has_int_between)
{
    while (wire_has_more(wire)) {
        const char *start = wire_unread(wire).data;
        int64_t left = wire_get_int(wire);

        if (left > AD_ATTRIBUTES_MAX)
            return;
        while (left > 0 && !wire_is_faulty(wire)) {
            struct span line;

            wire_get_strings(wire, &line, 1);
            left -= strcmp(line.data, SECRET_MARKER) != 0;
            if (line.len > 0 && line.data + line.len - start > LOOP_PARSES_BYTES_MAX)
                vec_push(&input->lines, span_of(line.data));
        }
        wire_get_string(wire);
        wire_get_string(wire);
        if (has_int_between)
            wire_get_int(wire);
    }
}

/* Only its handler knows how a message is laid out, so each way in use is tried. */
struct preparse_input wire_large_ads(struct wire *wire)
{
    static const struct {
        bool has_int_first;
        bool has_int_between;
    } layouts[] = { { false, false }, { true, false }, { true, true } };
    struct preparse_input input = { 0 };
    struct span unread = wire_unread(wire);

    for (size_t i = 0; i < ARRAY_SIZE(layouts) && unread.len > LOOP_PARSES_BYTES_MAX; i++) {
        if (layouts[i].has_int_first)
            wire_get_int(wire);
        add_large_ads(&input, wire, layouts[i].has_int_between);
        wire_go_back(wire, unread);
    }
    return input;
}

/* False if it is left out. */
static bool put_line(struct wire *wire, const struct ad_attr *attr, size_t number)
{
    struct buf *text = wire_draft(wire);
    size_t begun_at, value_at;

    if (!attr->name->is_plain && strpbrk(attr->name->spelling, "= \t\r\n\"'") != NULL)
        return false;
    begun_at = wire_begin_string(wire);
    buf_add(text, attr->name->spelling, attr->name->key.len);
    if (number > 0)
        buf_printf(text, "%zu", number);
    buf_add(text, " = ", strlen(" = "));
    value_at = text->len;
    ad_attr_print(text, attr, SYNTAX_OLD);
    /* A string that ends in a backslash can only be the last thing on its line. */
    if (attr->expr != NULL && !expr_is_portable(attr->expr) &&
        strstr(text->data + value_at, "\\\"") != NULL &&
        expr_check(span_after(bytes_in(text), value_at), SYNTAX_OLD, NULL) < 0) {
        buf_truncate(text, value_at);
        buf_puts(text, "error");
    }
    wire_end_string(wire, begun_at);
    return true;
}

/* Returns how many. */
static int64_t put_lines(struct wire *wire, const struct ad *ad,
                         const struct ad_selection *selection, size_t number)
{
    struct ad_cursor cursor = { .ad = ad };
    struct ad_attr attr;
    int64_t count = 0;

    while (ad_next_selected(&cursor, selection, &attr))
        count += put_line(wire, &attr, number);
    return count;
}

void wire_put_ad(struct wire *wire, const struct ad *ad, const struct ad_selection *selection)
{
    size_t count_at = wire_draft(wire)->len;

    wire_put_int(wire, 0);
    wire_correct_int(wire, count_at, put_lines(wire, ad, selection, 0));
    wire_put_string(wire, "");
    wire_put_string(wire, "");
}

struct numbered_list wire_begin_numbered(struct wire *wire)
{
    struct numbered_list list = { .count_at = wire_draft(wire)->len };

    wire_put_int(wire, 0);
    return list;
}

void wire_put_numbered(struct wire *wire, struct numbered_list *list, const struct ad *item)
{
    list->lines += put_lines(wire, item, NULL, ++list->items);
}

void wire_end_numbered(struct wire *wire, struct numbered_list *list, struct ad_builder *others)
{
    const struct ad *ad = ad_finish(others);

    wire_correct_int(wire, list->count_at, list->lines + put_lines(wire, ad, NULL, 0));
    wire_end_message(wire);
    ad_release(ad);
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
