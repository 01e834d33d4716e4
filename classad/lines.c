/*
 * lines.c - the builder's functions that read text. Every update and every dump comes through
 * here, so a line is first compared with what the previous ad had in its place.
 */
#include "classad/draft.h"
#include "classad/lexer.h"

static const char equals[] = " = ";
enum {
    EQUALS_LEN = sizeof(equals) - 1
};

/* Returns a reference, or 0 with `err` filled. */
static ad_cell read_cell(struct ad_builder *builder, struct span name, struct span text,
                         enum ad_syntax syntax, struct allot_err *err)
{
    const struct expr *expr;
    struct value value;
    ad_cell cell;

    if (builder->names.count >= AD_ATTRIBUTES_MAX) {
        err_set(err, "the ad has more than the limit of %d attributes", AD_ATTRIBUTES_MAX);
        return 0;
    }
    if (text.len > 0 && lex_everyday_constant(text, &value) == text.len &&
        (cell = cell_of(value)) != 0)
        return cell;
    expr = expr_parse(builder->store, text, syntax, err);
    if (expr == NULL) {
        err_prefix(err, "%.*s", SPAN_ARGS(name));
        return 0;
    }
    return cell_from_expr(expr);
}

static int check_name(struct span name, struct allot_err *err)
{
    if (name.len == 0)
        return err_set(err, "an attribute has no name");
    if (name.len > AD_NAME_BYTES_MAX)
        return err_set(err, "a name is longer than the limit of %d bytes", AD_NAME_BYTES_MAX);
    return 0;
}

int ad_set_text(struct ad_builder *builder, const char *name, struct span expression,
                enum ad_syntax syntax, struct allot_err *err)
{
    ad_cell cell;

    if (check_name(span_of(name), err) < 0)
        return -1;
    cell = read_cell(builder, span_of(name), expression, syntax, err);
    if (cell == 0)
        return -1;
    builder_put(builder, name, cell);
    return 0;
}

/* Real ads have names with dots and dashes, which only an expression must quote. */
static bool may_stand_in_name(char c)
{
    return (unsigned char)c > ' ' && c != '=' && c != '"';
}

/* Cuts `Name =` off the line. NULL with `err` filled if it does not start so. */
static struct ad_name *read_name(struct ad_builder *builder, struct span *line,
                                 struct allot_err *err)
{
    struct span name = { line->data, 0 };
    struct arena arena = { 0 };
    struct ad_name *interned = NULL;

    if (line->len > 0 && line->data[0] == '\'') {
        struct lexer lexer = { .rest = *line, .syntax = SYNTAX_NEW, .arena = &arena };

        lexer_next(&lexer);
        name = lexer.token.name;
        *line = span_trim(lexer.rest);
    } else {
        while (name.len < line->len && may_stand_in_name(line->data[name.len]))
            name.len++;
        *line = span_trim(span_after(*line, name.len));
    }
    if (line->len == 0 || line->data[0] != '=') {
        err_set(err, "expected Name = expression");
    } else if (check_name(name, err) == 0) {
        interned = builder_name(builder, name);
        *line = span_trim(span_after(*line, 1));
    }
    if (arena.newest != NULL)
        arena_free(&arena);
    return interned;
}

/* The length of `Name = ` if the text starts with just that, or 0. */
static inline size_t name_prefix_len(const struct ad_name *name, struct span text)
{
    size_t len = name->key.len;

    if (text.len < len + EQUALS_LEN || memcmp(text.data + len, equals, EQUALS_LEN) != 0 ||
        memcmp(text.data, name->spelling, len) != 0 || !name->is_plain)
        return 0;
    return len + EQUALS_LEN;
}

/* Cuts `Name = ` off the text, if that is the name which `like` leads us to expect. */
static struct ad_name *read_expected_name(const struct ad_builder *builder, struct span *text)
{
    struct ad_name *name;
    size_t len;

    if (builder->like == NULL || builder->expected >= builder->like->layout->count)
        return NULL;
    name = builder->like->layout->names[builder->expected];
    len = name_prefix_len(name, *text);
    *text = span_after(*text, len);
    return len > 0 ? name : NULL;
}

/*
 * Reads a value that ends its line and needs no parser: the expression of `likely`, or an everyday
 * constant. Returns its length and gives a reference, or returns 0.
 */
static inline size_t read_easy_value(struct span text, ad_cell likely, ad_cell *cell)
{
    const struct expr *expr = cell_expr(likely);
    struct value value;
    size_t len;

    if (expr != NULL) {
        len = expr->source_len;
        if (!expr->is_portable || text.len <= len || text.data[len] != '\n' ||
            memcmp(text.data, expr->source, len) != 0)
            return 0;
        cell_keep(*cell = likely);
        return len;
    }
    len = lex_everyday_constant(text, &value);
    if (len == 0 || len == text.len || text.data[len] != '\n')
        return 0;
    *cell = cell_of(value);
    return *cell != 0 ? len : 0;
}

/* Most lines are of this kind: the expected name, with an easy value. Returns how many it read. */
static size_t read_easy_lines(struct ad_builder *builder, struct span *text)
{
    const struct ad *like = builder->like;
    size_t position = builder->names.count, left, count = 0;
    struct ad_name *const *names;
    struct span rest = *text;
    const ad_cell *likely;

    if (like == NULL || position + like->layout->count > AD_ATTRIBUTES_MAX)
        return 0;
    left = like->layout->count - builder->expected;
    names = like->layout->names + builder->expected;
    likely = like->cells + builder->expected;
    vec_reserve(&builder->names, position + left);
    vec_reserve(&builder->cells, position + left);
    for (ad_cell *cells = builder->cells.items + position; count < left; count++) {
        size_t prefix = name_prefix_len(names[count], rest);
        size_t len = prefix > 0
                         ? read_easy_value(span_after(rest, prefix), likely[count], &cells[count])
                         : 0;

        if (len == 0)
            break;
        rest = span_after(rest, prefix + len + 1);
    }
    memcpy(builder->names.items + position, names, count * sizeof(*names));
    if (builder->aligned == position && builder->expected == position)
        builder->aligned += count;
    builder->names.count = builder->cells.count = position + count;
    builder->expected += count;
    *text = rest;
    return count;
}

static int append_value(struct ad_builder *builder, struct ad_name *name, struct span value,
                        enum ad_syntax syntax, struct allot_err *err)
{
    ad_cell cell =
        read_cell(builder, (struct span){ name->spelling, name->key.len }, value, syntax, err);

    if (cell == 0)
        return -1;
    builder_append(builder, name, cell);
    return 0;
}

int ad_set_line(struct ad_builder *builder, struct span line, enum ad_syntax syntax,
                struct allot_err *err)
{
    struct ad_name *name = read_expected_name(builder, &line);

    if (name != NULL) {
        builder->expected++;
        return append_value(builder, name, line, syntax, err);
    }
    line = span_trim(line);
    name = read_name(builder, &line, err);
    if (name == NULL)
        return -1;
    if (builder->like != NULL) {
        uint32_t position = layout_find(builder->like->layout, name->key);

        if (position != NO_POSITION)
            builder->expected = position + 1;
    }
    return append_value(builder, name, line, syntax, err);
}

/* HTCondor's history files and tools put lines of stars or dashes between ads. */
static bool separates_ads(struct span line)
{
    return line.len == 0 || (line.len >= 2 && line.data[0] == line.data[1] &&
                             (line.data[0] == '*' || line.data[0] == '-'));
}

int ad_set_lines(struct ad_builder *builder, struct span *text, enum ad_syntax syntax, size_t *line,
                 struct allot_err *err)
{
    for (;;) {
        struct span rest;

        *line += read_easy_lines(builder, text);
        if (!span_next_line(text, &rest))
            return 0;
        ++*line;
        rest = span_trim(span_without_bom(rest)); /* files that were joined have one each */
        if (separates_ads(rest))
            return 1;
        if (rest.data[0] != '#' && ad_set_line(builder, rest, syntax, err) < 0)
            return -1;
    }
}
