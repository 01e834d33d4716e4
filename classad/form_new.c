/* form_new.c - reads [ name = expression; ... ] ads, alone, in a row, or as a { , } list. */
#include "classad/forms.h"
#include "classad/lexer.h"

struct new_reader {
    const struct ad_reading *reading;
    struct lexer lexer;
    struct line_counter lines;
};

static size_t current_line(struct new_reader *reader)
{
    return line_of(&reader->lines, reader->lexer.token.source.data);
}

static int fail(struct new_reader *reader, const char *expected)
{
    const struct lexer_token *token = &reader->lexer.token;

    err_set(reader->reading->err, "%s", token->kind == TOKEN_BAD ? token->fault : expected);
    return reading_fail(reader->reading, current_line(reader));
}

static bool accept(struct new_reader *reader, int kind)
{
    if (reader->lexer.token.kind != kind)
        return false;
    lexer_next(&reader->lexer);
    return true;
}

/* Up to the ; or ] that ends it, so that equal text is parsed only once. */
static struct span skip_expression(struct lexer *lexer)
{
    struct span text = { lexer->token.source.data, 0 };

    for (long depth = 0;; lexer_next(lexer)) {
        int kind = lexer->token.kind;

        if (kind == TOKEN_END || kind == TOKEN_BAD || (depth <= 0 && (kind == ';' || kind == ']')))
            return text;
        depth += (kind == '[' || kind == '(') - (kind == ']' || kind == ')');
        text.len = (size_t)(lexer->rest.data - text.data);
    }
}

static int read_attribute(struct new_reader *reader, struct ad_builder *builder)
{
    size_t line = current_line(reader);
    struct span expression;
    const char *name;

    if (reader->lexer.token.kind != TOKEN_NAME)
        return fail(reader, "expected a name or ]");
    name = arena_strndup(reader->lexer.arena, reader->lexer.token.name.data,
                         reader->lexer.token.name.len);
    lexer_next(&reader->lexer);
    if (!accept(reader, '='))
        return fail(reader, "expected =");
    expression = skip_expression(&reader->lexer);
    if (reader->lexer.token.kind == TOKEN_BAD)
        return fail(reader, "");
    if (ad_set_text(builder, name, expression, SYNTAX_NEW, reader->reading->err) < 0)
        return reading_fail(reader->reading, line);
    while (accept(reader, ';'))
        continue;
    return 0;
}

static int read_ad(struct new_reader *reader)
{
    size_t line = current_line(reader);
    struct ad_builder *builder;

    arena_reset(reader->lexer.arena);
    if (!accept(reader, '['))
        return fail(reader, "expected [ to begin an ad");
    builder = ad_begin(reader->reading->store);
    while (!accept(reader, ']')) {
        if (read_attribute(reader, builder) < 0) {
            ad_abandon(builder);
            return -1;
        }
    }
    return reading_deliver(reader->reading, builder, line);
}

int new_form_read(const struct ad_reading *reading, struct span text)
{
    struct arena arena = { 0 };
    struct new_reader reader = {
        .reading = reading,
        .lexer = { .rest = text, .syntax = SYNTAX_NEW, .arena = &arena },
        .lines = { text.data, 1 },
    };
    bool in_list = false;
    int rc = 0;

    lexer_next(&reader.lexer);
    while (rc == 0 && (in_list || reader.lexer.token.kind != TOKEN_END)) {
        if (accept(&reader, in_list ? '}' : '{'))
            in_list = !in_list;
        else if (!accept(&reader, ','))
            rc = read_ad(&reader);
    }
    arena_free(&arena);
    return rc;
}
