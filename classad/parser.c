/* parser.c - recursive descent, with a precedence table for the binary operators. */
#include "classad/parser.h"

#include "classad/builtin.h"
#include "classad/representation.h"
#include "classad/times.h"

enum precedence {
    BINDS_NOT,
    BINDS_OR,
    BINDS_AND,
    BINDS_BIT_OR,
    BINDS_BIT_XOR,
    BINDS_BIT_AND,
    BINDS_EQUALITY,
    BINDS_ORDER,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
};

static const enum precedence binary_precedence[OP_BIT_NOT + 1] = {
    [OP_BIT_OR] = BINDS_BIT_OR,
    [OP_BIT_XOR] = BINDS_BIT_XOR,
    [OP_BIT_AND] = BINDS_BIT_AND,
    [OP_EQUAL] = BINDS_EQUALITY,
    [OP_NOT_EQUAL] = BINDS_EQUALITY,
    [OP_IS] = BINDS_EQUALITY,
    [OP_ISNT] = BINDS_EQUALITY,
    [OP_LESS] = BINDS_ORDER,
    [OP_LESS_EQUAL] = BINDS_ORDER,
    [OP_GREATER] = BINDS_ORDER,
    [OP_GREATER_EQUAL] = BINDS_ORDER,
    [OP_SHIFT_LEFT] = BINDS_SHIFT,
    [OP_SHIFT_RIGHT] = BINDS_SHIFT,
    [OP_SHIFT_RIGHT_UNSIGNED] = BINDS_SHIFT,
    [OP_ADD] = BINDS_SUM,
    [OP_SUBTRACT] = BINDS_SUM,
    [OP_MULTIPLY] = BINDS_PRODUCT,
    [OP_DIVIDE] = BINDS_PRODUCT,
    [OP_MODULO] = BINDS_PRODUCT,
};

static const struct {
    const char *name;
    enum special_name meaning;
} special_names[] = {
    { "target", NAME_TARGET }, { "my", NAME_SELF },
    { "other", NAME_TARGET },  { "self", NAME_SELF },
    { "parent", NAME_PARENT }, { "root", NAME_ROOT },
    { "toplevel", NAME_ROOT }, { "currenttime", NAME_CURRENT_TIME },
};

/* Each parse_*() function pushes one term on `stack`, or returns false with `err` filled. */
struct parser {
    struct lexer lexer;
    struct span text;
    VEC(struct term) stack;
    unsigned nesting;
    struct allot_err *err;
};

static bool parse_conditional(struct parser *parser);

static bool fail(const struct parser *parser, const char *cause)
{
    enum {
        EXCERPT_BYTES = 20
    };
    const struct lexer_token *token = &parser->lexer.token;
    size_t column = (size_t)(token->source.data - parser->text.data);
    struct span rest = span_after(parser->text, column), excerpt = { 0 };

    if (token->kind == TOKEN_BAD)
        cause = token->fault;
    rest.len = rest.len < EXCERPT_BYTES ? rest.len : EXCERPT_BYTES;
    while (rest.len > 0 && rest.len < parser->text.len - column &&
           (rest.data[rest.len] & 0xc0) == 0x80)
        rest.len--; /* not in the middle of a UTF-8 character */
    if (span_next_line(&rest, &excerpt))
        err_set(parser->err, "syntax error at column %zu, near '%.*s': %s", column + 1,
                SPAN_ARGS(excerpt), cause);
    else
        err_set(parser->err, "syntax error at the end: %s", cause);
    return false;
}

static bool fail_too_deep(const struct parser *parser)
{
    err_set(parser->err, "the expression is nested deeper than the limit of %d", EXPR_DEPTH_MAX);
    return false;
}

static bool accept(struct parser *parser, int kind)
{
    if (parser->lexer.token.kind != kind)
        return false;
    lexer_next(&parser->lexer);
    return true;
}

static bool expect(struct parser *parser, int kind, const char *cause)
{
    return accept(parser, kind) || fail(parser, cause);
}

/* Replaces the top `count` terms by `term`, whose operands they become. */
static bool reduce(struct parser *parser, struct term term, size_t count)
{
    term.count = (uint32_t)count;
    term.height = 1;
    if (count > 0) {
        parser->stack.count -= count;
        term.operands = arena_copy(parser->lexer.arena, parser->stack.items + parser->stack.count,
                                   count * sizeof(term));
    }
    for (size_t i = 0; i < count; i++) {
        if (term.operands[i].height >= term.height)
            term.height = term.operands[i].height + 1;
    }
    vec_push(&parser->stack, term);
    return term.height <= EXPR_DEPTH_MAX || fail_too_deep(parser);
}

static bool parse_nested(struct parser *parser, bool (*parse)(struct parser *))
{
    bool parsed = ++parser->nesting <= EXPR_DEPTH_MAX ? parse(parser) : fail_too_deep(parser);

    parser->nesting--;
    return parsed;
}

static bool parse_any(struct parser *parser)
{
    return parse_nested(parser, parse_conditional);
}

/* Takes the current token as the name of `term`. */
static bool read_name(struct parser *parser, struct term *term)
{
    struct span name = parser->lexer.token.name;

    if (parser->lexer.token.kind != TOKEN_NAME)
        return fail(parser, "expected a name");
    term->name = name_in_arena(parser->lexer.arena, name);
    for (size_t i = 0; i < ARRAY_SIZE(special_names); i++) {
        if (ascii_lower(term->name->spelling[0]) == special_names[i].name[0] &&
            span_equals_folded(name, special_names[i].name))
            term->op = special_names[i].meaning;
    }
    lexer_next(&parser->lexer);
    return true;
}

/* HTCondor reads absTime("...") and relTime("...") as literals, the latter a plain real. */
static bool fold_time_literal(struct parser *parser)
{
    struct term *call = &vec_last(&parser->stack);
    bool absolute = strcasecmp(call->name->spelling, "absTime") == 0, valid;
    struct value value = value_real(0);
    const char *text;

    if (call->count != 1 || call->operands[0].kind != TERM_LITERAL ||
        call->operands[0].literal.type != VALUE_STRING ||
        (!absolute && strcasecmp(call->name->spelling, "relTime") != 0))
        return true;
    text = call->operands[0].literal.string;
    valid = absolute ? abstime_parse(text, &value) : reltime_parse(text, &value.real);
    *call = (struct term){ .kind = TERM_LITERAL, .height = 1, .literal = value };
    if (!valid)
        err_set(parser->err, "syntax error: \"%s\" is not a time", text);
    return valid;
}

/* Expressions up to `close`, whose opening bracket has been read. */
static bool parse_items(struct parser *parser, struct term term, int close)
{
    size_t count = 0;

    while (!accept(parser, close)) {
        if (count++ > 0 && !accept(parser, ',') && !(close == ')' && accept(parser, ';')))
            return fail(parser, close == ')' ? "expected , or )" : "expected , or }");
        if (!parse_any(parser))
            return false;
    }
    return reduce(parser, term, count);
}

static bool parse_name_or_call(struct parser *parser)
{
    struct term term = { .kind = TERM_ATTRIBUTE };

    if (!read_name(parser, &term))
        return false;
    if (accept(parser, '(')) {
        term.kind = TERM_CALL;
        term.op = builtin_number(term.name->spelling);
        return parse_items(parser, term, ')') && fold_time_literal(parser);
    }
    if (term.op != NAME_ORDINARY && term.op != NAME_CURRENT_TIME)
        term.kind = TERM_SCOPE;
    return reduce(parser, term, 0);
}

static bool is_field_named(const void *field, const void *name)
{
    return ad_key_equals(((const struct term *)field)->name->key,
                         ((const struct ad_name *)name)->key);
}

/* HTCondor prints a nested ad with its short names first. */
static int compare_fields(const void *a, const void *b)
{
    struct ad_key one = ((const struct term *)a)->name->key;
    struct ad_key other = ((const struct term *)b)->name->key;

    return one.len != other.len ? COMPARE(one.len, other.len) : strcasecmp(one.text, other.text);
}

/* Of the top `count` fields, keeps the last for each name, and sorts them. Returns how many. */
static size_t arrange_fields(struct parser *parser, size_t count)
{
    struct hashset seen = { 0 };
    size_t first = parser->stack.count - count, kept = first;

    for (size_t i = first; i < parser->stack.count; i++) {
        struct term field = parser->stack.items[i];
        struct term *place = hashset_find(&seen, field.name->key.hash, is_field_named, field.name);

        if (place == NULL) {
            place = &parser->stack.items[kept++];
            hashset_add(&seen, field.name->key.hash, place);
        }
        *place = field;
    }
    hashset_free(&seen);
    parser->stack.count = kept;
    if (kept > first)
        qsort(parser->stack.items + first, kept - first, sizeof(struct term), compare_fields);
    return kept - first;
}

static bool parse_record(struct parser *parser)
{
    size_t count = 0;

    for (; !accept(parser, ']'); count++) {
        struct term field = { .kind = TERM_FIELD };

        if (!read_name(parser, &field) || !expect(parser, '=', "expected =") ||
            !parse_any(parser) || !reduce(parser, field, 1))
            return false;
        if (parser->lexer.token.kind != ']' && !expect(parser, ';', "expected ; or ]"))
            return false;
        while (accept(parser, ';'))
            continue;
    }
    return reduce(parser, (struct term){ .kind = TERM_RECORD }, arrange_fields(parser, count));
}

static bool parse_primary(struct parser *parser)
{
    struct term term = { .kind = TERM_LITERAL, .literal = parser->lexer.token.value };

    if (parser->lexer.token.kind == TOKEN_NAME)
        return parse_name_or_call(parser);
    if (accept(parser, TOKEN_LITERAL))
        return reduce(parser, term, 0);
    if (accept(parser, '('))
        return parse_any(parser) && expect(parser, ')', "expected )") &&
               reduce(parser, (struct term){ .kind = TERM_PARENTHESES }, 1);
    if (accept(parser, '{'))
        return parse_items(parser, (struct term){ .kind = TERM_LIST }, '}');
    if (accept(parser, '['))
        return parse_record(parser);
    if (accept(parser, '.')) {
        term = (struct term){ .kind = TERM_ABSOLUTE };
        return read_name(parser, &term) && reduce(parser, term, 0);
    }
    return fail(parser, "expected a value");
}

static bool parse_selection(struct parser *parser)
{
    const struct term *base = &vec_last(&parser->stack);
    struct term term = { .kind = TERM_SELECT };

    if (!read_name(parser, &term))
        return false;
    if (base->kind == TERM_SCOPE && term.op == NAME_ORDINARY && base->op == NAME_SELF)
        term.kind = TERM_MY;
    if (base->kind == TERM_SCOPE && term.op == NAME_ORDINARY && base->op == NAME_TARGET)
        term.kind = TERM_TARGET;
    return reduce(parser, term, 1);
}

static bool parse_postfix(struct parser *parser)
{
    bool parsed = parse_primary(parser);

    while (parsed) {
        if (accept(parser, '.'))
            parsed = parse_selection(parser);
        else if (accept(parser, '['))
            parsed = parse_any(parser) && expect(parser, ']', "expected ]") &&
                     reduce(parser, (struct term){ .kind = TERM_SUBSCRIPT }, 2);
        else if (accept(parser, TOKEN_DEFAULT))
            parsed = parse_nested(parser, parse_postfix) &&
                     reduce(parser, (struct term){ .kind = TERM_DEFAULT }, 2);
        else
            break;
    }
    return parsed;
}

static bool parse_unary(struct parser *parser)
{
    enum operator_kind op = parser->lexer.token.op;

    op = op == OP_ADD ? OP_PLUS : op == OP_SUBTRACT ? OP_NEGATE : op;
    if (op < OP_PLUS || !accept(parser, TOKEN_OPERATOR))
        return parse_postfix(parser);
    return parse_nested(parser, parse_unary) &&
           reduce(parser, (struct term){ .kind = TERM_UNARY, .op = op }, 1);
}

static enum precedence precedence_of(const struct lexer_token *token)
{
    if (token->kind == TOKEN_OPERATOR)
        return binary_precedence[token->op];
    return token->kind == TOKEN_OR ? BINDS_OR : token->kind == TOKEN_AND ? BINDS_AND : BINDS_NOT;
}

/* Takes in every operator that binds tighter than `floor`. */
static bool parse_binary(struct parser *parser, enum precedence floor)
{
    enum precedence binds;

    if (!parse_unary(parser))
        return false;
    while ((binds = precedence_of(&parser->lexer.token)) > floor) {
        struct term term = { .kind = TERM_BINARY, .op = parser->lexer.token.op };
        size_t count = 1;

        if (binds <= BINDS_AND)
            term.kind = binds == BINDS_AND ? TERM_AND : TERM_OR;
        do {
            lexer_next(&parser->lexer);
            if (!parse_binary(parser, binds))
                return false;
            count++;
        } while (term.kind != TERM_BINARY && precedence_of(&parser->lexer.token) == binds);
        if (!reduce(parser, term, count))
            return false;
    }
    return true;
}

static bool parse_conditional(struct parser *parser)
{
    if (!parse_binary(parser, BINDS_NOT))
        return false;
    if (!accept(parser, '?'))
        return true;
    if (accept(parser, ':'))
        return parse_any(parser) &&
               reduce(parser, (struct term){ .kind = TERM_DEFAULT, .op = DEFAULT_BINDS_LOOSELY },
                      2);
    return parse_any(parser) && expect(parser, ':', "expected :") && parse_any(parser) &&
           reduce(parser, (struct term){ .kind = TERM_CONDITIONAL }, 3);
}

/* Most new expressions are strings with no escape, such as names. NULL for any other. */
static const struct term *parse_plain_string(struct arena *arena, struct span text)
{
    struct term term = { .kind = TERM_LITERAL, .height = 1 };

    if (text.len < 2 || text.data[0] != '"' || text.data[text.len - 1] != '"')
        return NULL;
    term.literal = value_string(arena_strndup(arena, text.data + 1, text.len - 2));
    if (strcspn(term.literal.string, "\"\\\n\r") != text.len - 2)
        return NULL;
    return arena_copy(arena, &term, sizeof(term));
}

const struct term *parse_expression(struct arena *arena, struct span text, enum ad_syntax syntax,
                                    struct allot_err *err)
{
    struct parser parser = {
        .lexer = { .rest = text, .syntax = syntax, .arena = arena },
        .text = text,
        .err = err,
    };
    const struct term *root = NULL;

    if (text.len > EXPR_BYTES_MAX) {
        err_set(err, "the expression is longer than the limit of %d bytes", EXPR_BYTES_MAX);
        return NULL;
    }
    if ((root = parse_plain_string(arena, text)) != NULL)
        return root;
    lexer_next(&parser.lexer);
    if (parse_any(&parser) && expect(&parser, TOKEN_END, "expected an operator"))
        root = arena_copy(arena, parser.stack.items, sizeof(*root));
    vec_free(&parser.stack);
    return root;
}
