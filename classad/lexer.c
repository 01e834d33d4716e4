#include "classad/lexer.h"

#include <math.h>

/* Longer spellings come before their prefixes. */
static const struct {
    char text[4];
    int kind;
    enum operator_kind op;
} symbols[] = {
    { "=?=", TOKEN_OPERATOR, OP_IS },
    { "=!=", TOKEN_OPERATOR, OP_ISNT },
    { ">>>", TOKEN_OPERATOR, OP_SHIFT_RIGHT_UNSIGNED },
    { "&&", TOKEN_AND, 0 },
    { "||", TOKEN_OR, 0 },
    { "?:", TOKEN_DEFAULT, 0 },
    { "..", '.', 0 }, /* HTCondor reads a..b as a.b */
    { "==", TOKEN_OPERATOR, OP_EQUAL },
    { "!=", TOKEN_OPERATOR, OP_NOT_EQUAL },
    { "<=", TOKEN_OPERATOR, OP_LESS_EQUAL },
    { ">=", TOKEN_OPERATOR, OP_GREATER_EQUAL },
    { "<<", TOKEN_OPERATOR, OP_SHIFT_LEFT },
    { ">>", TOKEN_OPERATOR, OP_SHIFT_RIGHT },
    { "<", TOKEN_OPERATOR, OP_LESS },
    { ">", TOKEN_OPERATOR, OP_GREATER },
    { "+", TOKEN_OPERATOR, OP_ADD },
    { "-", TOKEN_OPERATOR, OP_SUBTRACT },
    { "*", TOKEN_OPERATOR, OP_MULTIPLY },
    { "/", TOKEN_OPERATOR, OP_DIVIDE },
    { "%", TOKEN_OPERATOR, OP_MODULO },
    { "&", TOKEN_OPERATOR, OP_BIT_AND },
    { "|", TOKEN_OPERATOR, OP_BIT_OR },
    { "^", TOKEN_OPERATOR, OP_BIT_XOR },
    { "!", TOKEN_OPERATOR, OP_NOT },
    { "~", TOKEN_OPERATOR, OP_BIT_NOT },
};

static const struct keyword {
    const char *text;
    struct lexer_token token;
} keywords[] = {
    { "true", { .kind = TOKEN_LITERAL, .value = { .type = VALUE_BOOL, .integer = 1 } } },
    { "false", { .kind = TOKEN_LITERAL, .value = { .type = VALUE_BOOL } } },
    { "undefined", { .kind = TOKEN_LITERAL, .value = { .type = VALUE_UNDEFINED } } },
    { "error", { .kind = TOKEN_LITERAL, .value = { .type = VALUE_ERROR } } },
    { "is", { .kind = TOKEN_OPERATOR, .op = OP_IS } },
    { "isnt", { .kind = TOKEN_OPERATOR, .op = OP_ISNT } },
};

static const struct keyword *keyword_spelled(struct span word)
{
    for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
        if (ascii_lower(word.data[0]) == keywords[i].text[0] &&
            span_equals_folded(word, keywords[i].text))
            return &keywords[i];
    }
    return NULL;
}

bool name_needs_quotes(struct span name)
{
    return !ad_name_is_plain(name) || keyword_spelled(name) != NULL;
}

/* NUL past the end. */
static char peek(const struct lexer *lexer, size_t ahead)
{
    return (char)(ahead < lexer->rest.len ? lexer->rest.data[ahead] : '\0');
}

static void skip(struct lexer *lexer, size_t count)
{
    lexer->rest.data += count;
    lexer->rest.len -= count;
}

static struct lexer_token bad(const char *fault)
{
    return (struct lexer_token){ .kind = TOKEN_BAD, .fault = fault };
}

static struct lexer_token literal(struct value value)
{
    return (struct lexer_token){ .kind = TOKEN_LITERAL, .value = value };
}

/* False at a comment that never ends. */
static bool skip_blanks(struct lexer *lexer)
{
    for (;;) {
        if (ascii_space(peek(lexer, 0))) {
            skip(lexer, 1);
        } else if (peek(lexer, 0) == '/' && peek(lexer, 1) == '/') {
            while (peek(lexer, 0) != '\0' && peek(lexer, 0) != '\n')
                skip(lexer, 1);
        } else if (peek(lexer, 0) == '/' && peek(lexer, 1) == '*') {
            const char *end = memmem(lexer->rest.data + 2, lexer->rest.len - 2, "*/", 2);

            if (end == NULL)
                return false;
            skip(lexer, (size_t)(end + 2 - lexer->rest.data));
        } else {
            return true;
        }
    }
}

static size_t after_digits(const struct lexer *lexer, size_t at)
{
    while (ascii_digit(peek(lexer, at)))
        at++;
    return at;
}

static struct lexer_token read_integer(struct lexer *lexer, size_t len)
{
    const char *text = arena_strndup(lexer->arena, lexer->rest.data, len);
    int64_t integer = 0; /* also what HTCondor makes of one that overflows */

    /* It refuses 010 and 0x10, yet reads them as decimal, as far as they go, after a minus. */
    if (text[0] == '0' && (len > 1 || ascii_lower(peek(lexer, len)) == 'x'))
        return bad("an integer cannot start with 0");
    if (text_starts(text, "-0") && strpbrk(text, "89") != NULL)
        return bad("an integer cannot start with 0");
    text_to_int(text, &integer);
    skip(lexer, len);
    if (strcmp(text, "-0") == 0 && ascii_lower(peek(lexer, 0)) == 'x') {
        for (len = 1;
             peek(lexer, len) != '\0' && strchr("0123456789abcdefABCDEF", peek(lexer, len));)
            len++;
        skip(lexer, len > 1 ? len : 0);
    }
    return literal(value_int(integer));
}

static struct lexer_token read_number(struct lexer *lexer)
{
    size_t whole = after_digits(lexer, peek(lexer, 0) == '-'), len = whole;
    double real;

    if (peek(lexer, len) == '.') {
        if (!ascii_digit(peek(lexer, len + 1)))
            return bad("a digit must follow the decimal point");
        len = after_digits(lexer, len + 1);
    }
    if (ascii_lower(peek(lexer, len)) == 'e') {
        len += 1 + (peek(lexer, len + 1) == '+' || peek(lexer, len + 1) == '-');
        if (!ascii_digit(peek(lexer, len)))
            return bad("an exponent needs digits");
        len = after_digits(lexer, len);
    }
    if (len == whole)
        return read_integer(lexer, len);
    real = strtod(arena_strndup(lexer->arena, lexer->rest.data, len), NULL);
    skip(lexer, len);
    return literal(value_real(real));
}

/* Where the quotes that open `text` close, or 0 if they never do. */
static size_t closing_quote(struct span text, enum ad_syntax syntax)
{
    char quote = text.data[0];

    for (size_t at = 1; at < text.len && text.data[at] != '\0'; at++) {
        if (text.data[at] == quote)
            return at;
        /* In old syntax, a \" that ends the text is a backslash and the closing quote. */
        if (text.data[at] == '\\' && at + 1 < text.len && text.data[at + 1] != '\0' &&
            (syntax == SYNTAX_NEW || (text.data[at + 1] == quote && at + 2 < text.len)))
            at++;
    }
    return 0;
}

/* Resolves what follows a backslash, and moves `*from` past it. */
static char read_escape(const char **from, const char *end)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char c = *(*from)++;
    const char *letter = strchr(letters, c);
    int code = c - '0';

    if (c < '0' || c > '7')
        return (char)(letter != NULL ? meanings[letter - letters] : c);
    for (int more = c <= '3' ? 2 : 1; more > 0 && *from < end && **from >= '0' && **from <= '7';
         more--)
        code = code * 8 + *(*from)++ - '0';
    return (char)code;
}

/* Copies the text between a pair of quotes to `out`, and returns its end there. */
static char *unescape(char *out, struct span quoted, enum ad_syntax syntax)
{
    const char *from = quoted.data + 1, *end = quoted.data + quoted.len - 1;

    while (from < end) {
        char c = *from++;

        if (c == '\\' && syntax == SYNTAX_NEW)
            c = read_escape(&from, end);
        else if (c == '\\' && from < end && *from == quoted.data[0])
            c = *from++;
        *out++ = c;
    }
    return out;
}

/* Cuts one quoted piece off `rest`, if the next thing there is one. Pieces in a row are joined. */
static bool next_piece(struct span *rest, char quote, enum ad_syntax syntax, struct span *piece)
{
    size_t start = 0, close;

    while (start < rest->len && ascii_space(rest->data[start]))
        start++;
    if (start == rest->len || rest->data[start] != quote)
        return false;
    close = closing_quote(span_after(*rest, start), syntax);
    if (close == 0)
        return false;
    *piece = (struct span){ rest->data + start, close + 1 };
    *rest = span_after(*rest, start + close + 1);
    return true;
}

static struct lexer_token read_quoted(struct lexer *lexer)
{
    struct span pieces = lexer->rest, piece;
    char quote = peek(lexer, 0), *text, *end;

    while (next_piece(&lexer->rest, quote, lexer->syntax, &piece))
        continue;
    if (lexer->rest.len == pieces.len)
        return bad("the quotes never close");
    end = text = arena_alloc(lexer->arena, 1, pieces.len - lexer->rest.len);
    while (next_piece(&pieces, quote, lexer->syntax, &piece))
        end = unescape(end, piece, lexer->syntax);
    if (strlen(text) != (size_t)(end - text))
        return bad("a string cannot hold a NUL");
    if (quote == '"')
        return literal(value_string(text));
    return (struct lexer_token){ .kind = TOKEN_NAME, .name = span_of(text) };
}

static bool starts_word(char c)
{
    return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || c == '_';
}

static struct lexer_token read_word(struct lexer *lexer)
{
    struct span word = { lexer->rest.data, 1 };
    const struct keyword *keyword;

    while (starts_word(peek(lexer, word.len)) || ascii_digit(peek(lexer, word.len)))
        word.len++;
    skip(lexer, word.len);
    keyword = keyword_spelled(word);
    return keyword != NULL ? keyword->token
                           : (struct lexer_token){ .kind = TOKEN_NAME, .name = word };
}

static struct lexer_token read_symbol(struct lexer *lexer)
{
    char c = peek(lexer, 0);

    for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
        size_t len = 0;

        while (symbols[i].text[len] != '\0' && symbols[i].text[len] == peek(lexer, len))
            len++;
        if (symbols[i].text[len] == '\0') {
            skip(lexer, len);
            return (struct lexer_token){ .kind = symbols[i].kind, .op = symbols[i].op };
        }
    }
    if (c == '\0' || strchr("()[]{},;.?:=", c) == NULL)
        return bad("this character has no meaning here");
    skip(lexer, 1);
    return (struct lexer_token){ .kind = c };
}

/* A minus belongs to the number after it, unless it follows an operand. */
static bool at_number(const struct lexer *lexer)
{
    int last = lexer->token.kind;
    bool after_operand =
        last == TOKEN_LITERAL || last == TOKEN_NAME || last == ')' || last == ']' || last == '}';
    size_t at = peek(lexer, 0) == '-' && !after_operand;

    return ascii_digit(peek(lexer, at + (peek(lexer, at) == '.')));
}

void lexer_next(struct lexer *lexer)
{
    bool comments_close = skip_blanks(lexer);
    const char *start = lexer->rest.data;
    char c = peek(lexer, 0);

    if (!comments_close)
        lexer->token = bad("the comment never closes");
    else if (lexer->rest.len == 0)
        lexer->token = (struct lexer_token){ .kind = TOKEN_END };
    else if (starts_word(c))
        lexer->token = read_word(lexer);
    else if (c == '"' || c == '\'')
        lexer->token = read_quoted(lexer);
    else if (at_number(lexer))
        lexer->token = read_number(lexer);
    else
        lexer->token = read_symbol(lexer);
    lexer->token.source = (struct span){ start, (size_t)(lexer->rest.data - start) };
}

/* digits / divisor, rounded once, as strtod() would give it but several times sooner. */
static double exact_quotient(uint64_t digits, uint64_t divisor)
{
    int digits_shift, divisor_shift;
    unsigned __int128 dividend;
    uint64_t quotient;

    if (digits < UINT64_C(1) << 53) /* then both are doubles already, as is any 10^n here */
        return (double)digits / (double)divisor;
    digits_shift = __builtin_clzll(digits);
    divisor_shift = __builtin_clzll(divisor);
    dividend = (unsigned __int128)(digits << digits_shift) << 63;
    divisor <<= divisor_shift;
    quotient = (uint64_t)(dividend / divisor);
    /* The lowest bit lies below a double's precision, and there records what was cut off. */
    quotient |= (unsigned __int128)quotient * divisor != dividend;
    return ldexp((double)quotient, divisor_shift - digits_shift - 63);
}

size_t lex_everyday_constant(struct span text, struct value *value)
{
    enum {
        DIGITS_MAX = 19 /* so that they cannot overflow */
    };
    bool negative = text.len > 0 && text.data[0] == '-';
    const char *at = text.data + negative, *end = text.data + text.len, *first = at, *point;
    uint64_t digits = 0, divisor = 1;

    if (at == end || !ascii_digit(*at)) {
        *value = value_bool(text.len >= 4 && memcmp(text.data, "true", 4) == 0);
        return value->integer ? 4 : text.len >= 5 && memcmp(text.data, "false", 5) == 0 ? 5 : 0;
    }
    for (; at < end && ascii_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if ((*first == '0' && at - first > 1) || at - first >= DIGITS_MAX)
        return 0;
    if (at == end || *at != '.') {
        *value = value_int(negative ? -(int64_t)digits : (int64_t)digits);
        return (size_t)(at - text.data);
    }
    for (point = at++; at < end && ascii_digit(*at); at++, divisor *= 10)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (at == point + 1 || at - first - 1 - (*first == '0') > DIGITS_MAX)
        return 0;
    *value = value_real((negative ? -1 : 1) * exact_quotient(digits, divisor));
    return (size_t)(at - text.data);
}
