#include "classad/builder.h"

#include "classad/lexer.h"
#include "classad/print.h"
#include "classad/representation.h"

/*
 * Attributes are appended as they come, and a repeated name is resolved at the end. The builder
 * holds a reference to each cell. Its names are kept alive by `like` or by `held`.
 */
struct ad_builder {
    struct ad_store *store;
    const struct ad *like;
    const struct ad *parent;
    VEC(struct ad_name *) names;
    VEC(ad_cell) cells;
    VEC(struct ad_name *) held;
    size_t aligned;  /* how many names, from the first, are those of `like` */
    size_t expected; /* the position in `like` that the next line probably repeats */
    struct buf scratch;
};

/* Takes over the reference to `cell`. */
static inline void builder_append(struct ad_builder *builder, struct ad_name *name, ad_cell cell)
{
    size_t position = builder->names.count;

    if (builder->aligned == position && builder->like != NULL &&
        position < builder->like->layout->count && builder->like->layout->names[position] == name)
        builder->aligned++;
    vec_push(&builder->names, name);
    vec_push(&builder->cells, cell);
}

enum {
    SHORT_TAIL = 16 /* names worth searching one by one */
};

struct ad_builder *ad_begin_like(struct ad_store *store, const struct ad *like)
{
    struct ad_builder *builder = store->spare_builder;

    if (builder == NULL)
        builder = xcalloc(1, sizeof(*builder));
    store->spare_builder = NULL;
    builder->store = store;
    builder->like = ad_keep(like);
    vec_reserve(&builder->names, 1);
    vec_reserve(&builder->cells, 1);
    return builder;
}

struct ad_builder *ad_begin(struct ad_store *store)
{
    return ad_begin_like(store, NULL);
}

struct ad_builder *ad_begin_copy(const struct ad *ad)
{
    struct ad_builder *builder = ad_begin_like(ad->layout->store, ad);
    size_t count = ad->layout->count;

    builder->parent = ad_keep(ad->parent);
    vec_reserve(&builder->names, count);
    vec_reserve(&builder->cells, count);
    memcpy(builder->names.items, ad->layout->names, count * sizeof(struct ad_name *));
    memcpy(builder->cells.items, ad->cells, count * sizeof(ad_cell));
    builder->names.count = builder->cells.count = builder->aligned = count;
    for (size_t i = 0; i < count; i++)
        cell_keep(ad->cells[i]);
    return builder;
}

struct ad_builder *ad_begin_child(const struct ad *parent)
{
    struct ad_builder *builder = ad_begin(parent->layout->store);

    builder->parent = ad_keep(parent);
    return builder;
}

void builder_destroy(struct ad_builder *builder)
{
    if (builder == NULL)
        return;
    vec_free(&builder->names);
    vec_free(&builder->cells);
    vec_free(&builder->held);
    buf_free(&builder->scratch);
    free(builder);
}

void ad_abandon(struct ad_builder *builder)
{
    if (builder == NULL)
        return;
    vec_foreach (cell, &builder->cells)
        cell_release(*cell);
    vec_foreach (name, &builder->held)
        name_release(builder->store, *name);
    ad_release(builder->like);
    ad_release(builder->parent);
    builder->parent = NULL;
    builder->names.count = builder->cells.count = builder->held.count = 0;
    builder->aligned = builder->expected = 0;
    builder_destroy(builder->store->spare_builder);
    builder->store->spare_builder = builder;
}

/* The name in the store, alive as long as the builder. */
static struct ad_name *builder_name(struct ad_builder *builder, struct span spelling)
{
    struct ad_name *name = name_intern(builder->store, spelling);

    vec_push(&builder->held, name);
    return name;
}

/* Where the name last stands. NO_POSITION if nowhere, or if finding out would take long. */
static uint32_t known_position(const struct ad_builder *builder, struct ad_key key)
{
    uint32_t position;

    if (builder->like == NULL || builder->names.count - builder->aligned > SHORT_TAIL)
        return NO_POSITION;
    for (size_t i = builder->names.count; i-- > builder->aligned;) {
        if (builder->names.items[i]->key.text == key.text)
            return (uint32_t)i;
    }
    position = layout_find(builder->like->layout, key);
    return position < builder->aligned ? position : NO_POSITION;
}

/* As builder_append(), but takes the place of an earlier value where that is cheap to find. */
static void builder_put_named(struct ad_builder *builder, struct ad_name *name, ad_cell cell)
{
    uint32_t position = known_position(builder, name->key);

    if (position == NO_POSITION) {
        name->references++;
        vec_push(&builder->held, name);
        builder_append(builder, name, cell);
        return;
    }
    cell_release(builder->cells.items[position]);
    builder->cells.items[position] = cell;
}

static void builder_put(struct ad_builder *builder, const char *name, ad_cell cell)
{
    builder_put_named(builder, builder_name(builder, span_of(name)), cell);
}

static void builder_put_copy(struct ad_builder *builder, const struct ad *from, size_t position)
{
    cell_keep(from->cells[position]);
    builder_put_named(builder, from->layout->names[position], from->cells[position]);
}

/* Takes over the reference to `expr`. A number or boolean is kept in the cell itself. */
static ad_cell cell_from_expr(const struct expr *expr)
{
    ad_cell cell = expr->root.kind == TERM_LITERAL ? cell_of(expr->root.literal) : 0;

    if (cell == 0)
        return (ad_cell)expr;
    expr_release(expr);
    return cell;
}

void ad_set_value(struct ad_builder *builder, const char *name, struct value value)
{
    ad_cell cell = cell_of(value);

    if (cell == 0) {
        const struct expr *expr;

        buf_truncate(&builder->scratch, 0);
        value_print_exact(&builder->scratch, value);
        expr =
            expr_parse(builder->store, (struct span){ builder->scratch.data, builder->scratch.len },
                       SYNTAX_NEW, NULL);
        cell = expr != NULL ? cell_from_expr(expr) : cell_of(value_error()); /* past a limit */
    }
    builder_put(builder, name, cell);
}

void ad_set_int(struct ad_builder *builder, const char *name, int64_t integer)
{
    ad_set_value(builder, name, value_int(integer));
}

void ad_set_real(struct ad_builder *builder, const char *name, double real)
{
    ad_set_value(builder, name, value_real(real));
}

void ad_set_bool(struct ad_builder *builder, const char *name, bool truth)
{
    ad_set_value(builder, name, value_bool(truth));
}

void ad_set_string(struct ad_builder *builder, const char *name, const char *text)
{
    ad_set_value(builder, name, value_string(text));
}

static void ad_set_expr(struct ad_builder *builder, const char *name, const struct expr *expr)
{
    builder_put(builder, name, cell_from_expr(expr_keep(expr)));
}

void ad_set_attr(struct ad_builder *builder, const char *name, const struct ad_attr *attr)
{
    if (attr->expr != NULL)
        ad_set_expr(builder, name, attr->expr);
    else
        ad_set_value(builder, name, attr->constant);
}

/* Changes mostly come in the order of the ad that they change, and close together. */
static void builder_put_copies(struct ad_builder *builder, const struct ad *from)
{
    size_t next = 0;

    for (size_t i = 0; i < from->layout->count; i++) {
        struct ad_name *name = from->layout->names[i];

        if (next >= builder->aligned || builder->names.items[next] != name)
            next = known_position(builder, name->key);
        if (next >= builder->aligned || builder->aligned < builder->names.count) {
            builder_put_copy(builder, from, i);
            continue;
        }
        cell_keep(from->cells[i]);
        cell_release(builder->cells.items[next]);
        builder->cells.items[next++] = from->cells[i];
    }
}

void ad_set_all(struct ad_builder *builder, const struct ad *from)
{
    struct ad_cursor cursor = { .ad = from };
    struct ad_attr attr;

    if (from != NULL && from->parent == NULL) {
        builder_put_copies(builder, from);
        return;
    }
    while (ad_next(&cursor, &attr))
        ad_set_attr(builder, attr.name->spelling, &attr);
}

bool ad_set_changes(struct ad_builder *builder, const struct ad *ad, const struct ad *before)
{
    if (ad->layout != before->layout || ad->parent != NULL || before->parent != NULL)
        return false;
    for (size_t i = 0; i < ad->layout->count; i++) {
        if (ad->cells[i] != before->cells[i])
            builder_put_copy(builder, ad, i);
    }
    return true;
}

const char *ad_text_so_far(const struct ad_builder *builder, const char *name)
{
    struct ad_key key = ad_key(name);
    uint32_t position = NO_POSITION;
    struct ad_attr attr;

    for (size_t i = builder->names.count; position == NO_POSITION && i-- > builder->aligned;) {
        if (ad_key_equals(builder->names.items[i]->key, key))
            position = (uint32_t)i;
    }
    if (position == NO_POSITION && builder->like != NULL &&
        layout_find(builder->like->layout, key) < builder->aligned)
        position = layout_find(builder->like->layout, key);
    if (position == NO_POSITION)
        return "";
    cell_describe(builder->cells.items[position], NULL, &attr);
    return attr.constant.type == VALUE_STRING ? attr.constant.string : "";
}

/* Removes each attribute whose cell has been set to 0. */
static void close_gaps(struct ad_builder *builder)
{
    size_t count = builder->names.count;

    builder->names.count = builder->cells.count = builder->aligned = 0;
    for (size_t i = 0; i < count; i++) {
        if (builder->cells.items[i] != 0)
            builder_append(builder, builder->names.items[i], builder->cells.items[i]);
    }
}

void ad_unset(struct ad_builder *builder, const char *name)
{
    struct ad_key key = ad_key(name);

    for (size_t i = 0; i < builder->names.count; i++) {
        if (ad_key_equals(builder->names.items[i]->key, key)) {
            cell_release(builder->cells.items[i]);
            builder->cells.items[i] = 0;
        }
    }
    close_gaps(builder);
}

static bool points_to_same_name(const void *item, const void *key)
{
    return (*(struct ad_name *const *)item)->first == ((const struct ad_name *)key)->first;
}

/* Gives each name its first place and its last value. Names past what a layout holds are lost. */
static void merge_repeats(struct ad_builder *builder)
{
    struct hashset seen = { 0 };

    for (size_t i = 0; i < builder->names.count; i++) {
        struct ad_name **name = &builder->names.items[i];
        struct ad_name **first = hashset_find(&seen, (*name)->key.hash, points_to_same_name, *name);
        size_t place = first != NULL ? (size_t)(first - builder->names.items) : i;

        if (first == NULL && seen.count < LAYOUT_NAMES_MAX) {
            hashset_add(&seen, (*name)->key.hash, name);
            continue;
        }
        cell_release(builder->cells.items[place]);
        builder->cells.items[place] = builder->cells.items[i];
        builder->cells.items[i] = 0;
    }
    hashset_free(&seen);
    close_gaps(builder);
}

/* NULL unless the names are just those of `like`. */
static struct layout *layout_repeated(const struct ad_builder *builder)
{
    struct layout *layout = builder->like != NULL ? builder->like->layout : NULL;

    return layout != NULL && builder->aligned == builder->names.count &&
                   builder->aligned == layout->count
               ? layout
               : NULL;
}

static struct layout *layout_of(struct ad_builder *builder)
{
    struct layout *layout = layout_repeated(builder);

    if (layout != NULL) {
        layout->references++;
        return layout;
    }
    while ((layout = layout_intern(builder->store, builder->names.items, builder->names.count)) ==
           NULL)
        merge_repeats(builder);
    return layout;
}

const struct ad *ad_extract(struct ad_builder *builder, bool (*picks)(const struct ad_name *name))
{
    struct layout *layout = layout_repeated(builder);
    struct ad_builder *picked = NULL;

    if (layout != NULL && layout->picks_none == picks)
        return NULL;
    for (size_t i = 0; i < builder->names.count; i++) {
        if (!picks(builder->names.items[i]))
            continue;
        if (picked == NULL)
            picked = ad_begin(builder->store);
        builder_put_named(picked, builder->names.items[i], builder->cells.items[i]);
        builder->cells.items[i] = 0;
    }
    if (picked == NULL) {
        if (layout != NULL)
            layout->picks_none = picks;
        return NULL;
    }
    close_gaps(builder);
    return ad_finish(picked);
}

const struct ad *ad_finish(struct ad_builder *builder)
{
    struct layout *layout = layout_of(builder);
    struct ad *ad = xmalloc(sizeof(*ad) + layout->count * sizeof(ad_cell));

    ad->layout = layout;
    ad->parent = builder->parent;
    ad->serial = ++builder->store->last_serial;
    ad->references = 1;
    memcpy(ad->cells, builder->cells.items, layout->count * sizeof(ad_cell));
    builder->store->ad_count++;

    builder->parent = NULL; /* the ad has taken over these references */
    builder->cells.count = 0;
    ad_abandon(builder);
    return ad;
}

/*
 * The rest reads text. Every update and every dump comes through here, so a line is first compared
 * with what the previous ad had in its place.
 */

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

bool line_cut_name(struct span *line, struct span *name, struct arena *arena)
{
    *name = (struct span){ line->data, 0 };
    if (line->len > 0 && line->data[0] == '\'') {
        struct lexer lexer = { .rest = *line, .syntax = SYNTAX_NEW, .arena = arena };

        lexer_next(&lexer);
        *name = lexer.token.name;
        *line = span_trim(lexer.rest);
    } else {
        while (name->len < line->len && may_stand_in_name(line->data[name->len]))
            name->len++;
        *line = span_trim(span_after(*line, name->len));
    }
    if (line->len == 0 || line->data[0] != '=')
        return false;
    *line = span_trim(span_after(*line, 1));
    return true;
}

/* As line_cut_name(). NULL with `err` filled if it has none. */
static struct ad_name *read_name(struct ad_builder *builder, struct span *line,
                                 struct allot_err *err)
{
    struct arena arena = { 0 };
    struct ad_name *interned = NULL;
    struct span name;

    if (!line_cut_name(line, &name, &arena))
        err_set(err, "expected Name = expression");
    else if (check_name(name, err) == 0)
        interned = builder_name(builder, name);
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
 * Reads the start of the text if that needs no parser: the name, and then the expression of
 * `likely` or an everyday constant. Returns its length, or 0. It takes no reference.
 */
static inline size_t read_easy_start(struct span text, const struct ad_name *name, ad_cell likely,
                                     ad_cell *cell)
{
    const struct expr *expr = cell_expr(likely);
    size_t prefix = name_prefix_len(name, text), len;
    struct value value;

    if (prefix == 0)
        return 0;
    text = span_after(text, prefix);
    if (expr != NULL) {
        len = expr->source_len;
        *cell = likely;
        return text.len >= len && memcmp(text.data, expr->source, len) == 0 ? prefix + len : 0;
    }
    len = lex_everyday_constant(text, &value);
    return len > 0 && (*cell = cell_of(value)) != 0 ? prefix + len : 0;
}

/* What `like` leads us to expect of the next lines, and room for their values. */
struct easy_run {
    struct ad_name *const *names;
    const ad_cell *likely;
    ad_cell *cells;
    size_t most;
};

static struct easy_run begin_easy_run(struct ad_builder *builder)
{
    const struct ad *like = builder->like;
    size_t position = builder->names.count, left;

    if (like == NULL || position + like->layout->count > AD_ATTRIBUTES_MAX)
        return (struct easy_run){ 0 };
    left = like->layout->count - builder->expected;
    vec_reserve(&builder->names, position + left);
    vec_reserve(&builder->cells, position + left);
    return (struct easy_run){ like->layout->names + builder->expected,
                              like->cells + builder->expected, builder->cells.items + position,
                              left };
}

static size_t end_easy_run(struct ad_builder *builder, const struct easy_run *run, size_t count)
{
    size_t position = builder->names.count;

    if (count == 0)
        return 0;
    memcpy(builder->names.items + position, run->names, count * sizeof(*run->names));
    if (builder->aligned == position && builder->expected == position)
        builder->aligned += count;
    builder->names.count = builder->cells.count = position + count;
    builder->expected += count;
    return count;
}

/* Most lines are easy. Returns how many it cut off the text. */
static size_t read_easy_lines(struct ad_builder *builder, struct span *text)
{
    const struct easy_run run = begin_easy_run(builder);
    struct span rest = *text;
    size_t count = 0;

    for (; count < run.most; count++) {
        size_t len = read_easy_start(rest, run.names[count], run.likely[count], &run.cells[count]);
        const struct expr *expr = cell_expr(run.likely[count]);

        if (len == 0 || len == rest.len || rest.data[len] != '\n' ||
            (expr != NULL && !expr->is_portable))
            break;
        cell_keep(run.cells[count]);
        rest = span_after(rest, len + 1);
    }
    *text = rest;
    return end_easy_run(builder, &run, count);
}

size_t ad_set_easy_lines(struct ad_builder *builder, const struct span *lines, size_t count,
                         enum ad_syntax syntax)
{
    const struct easy_run run = begin_easy_run(builder);
    size_t at = 0;

    for (; at < run.most && at < count; at++) {
        size_t len = read_easy_start(lines[at], run.names[at], run.likely[at], &run.cells[at]);
        const struct expr *expr = cell_expr(run.likely[at]);

        if (len == 0 || len != lines[at].len ||
            (expr != NULL && !expr->is_portable && expr->syntax != syntax))
            break;
        cell_keep(run.cells[at]);
    }
    return end_easy_run(builder, &run, at);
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
enum line_kind line_classify(struct span *line)
{
    *line = span_trim(span_without_bom(*line)); /* files that were joined have one each */
    if (line->len == 0 || (line->len >= 2 && line->data[0] == line->data[1] &&
                           (line->data[0] == '*' || line->data[0] == '-')))
        return LINE_BETWEEN_ADS;
    return line->data[0] == '#' ? LINE_COMMENT : LINE_ATTRIBUTE;
}

int ad_set_lines(struct ad_builder *builder, struct span *text, enum ad_syntax syntax, size_t *line,
                 struct allot_err *err)
{
    for (;;) {
        enum line_kind kind;
        struct span rest;

        *line += read_easy_lines(builder, text);
        if (!span_next_line(text, &rest))
            return 0;
        ++*line;
        kind = line_classify(&rest);
        if (kind == LINE_BETWEEN_ADS)
            return 1;
        if (kind == LINE_ATTRIBUTE && ad_set_line(builder, rest, syntax, err) < 0)
            return -1;
    }
}
