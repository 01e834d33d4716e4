/* lexer.h - the tokens of the ClassAd language. For classad/ alone. */
#ifndef ALLOT_CLASSAD_LEXER_H
#define ALLOT_CLASSAD_LEXER_H

#include "base/arena.h"
#include "classad/expr.h"
#include "classad/term.h"

/* Punctuation of one character stands for itself: ( ) [ ] { } , ; . ? : = */
enum token_kind {
    TOKEN_END = 256,
    TOKEN_BAD,
    TOKEN_LITERAL,
    TOKEN_NAME,
    TOKEN_OPERATOR,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_DEFAULT, /* ?: */
};

struct lexer_token {
    int kind;
    struct span source;
    enum operator_kind op;
    struct value value; /* of a literal; a string lives in the lexer's arena */
    struct span name;   /* with any quotes and escapes resolved */
    const char *fault;  /* of TOKEN_BAD */
};

/* Set the first three members, zero the token, and call lexer_next() for the first one. */
struct lexer {
    struct span rest;
    enum ad_syntax syntax;
    struct arena *arena;
    struct lexer_token token;
};

void lexer_next(struct lexer *lexer);

/*
 * The length of the number or boolean in its everyday spelling with which `text` starts, or 0.
 * If the expression ends there too, it needs no parser.
 */
size_t lex_everyday_constant(struct span text, struct value *value);

/* Whether the name would not read as one without quotes. */
bool name_needs_quotes(struct span name);

#endif
