/* value.h - what an expression evaluates to. UNDEFINED and ERROR are values, not failures. */
#ifndef ALLOT_CLASSAD_VALUE_H
#define ALLOT_CLASSAD_VALUE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum value_type {
    VALUE_UNDEFINED,
    VALUE_ERROR,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_REAL,
    VALUE_STRING,
    VALUE_ABSTIME,
    VALUE_RELTIME,
    VALUE_LIST,
    VALUE_RECORD, /* a nested ad, or MY or TARGET as a whole */
};

/* Owns nothing, and fits in two registers. */
struct value {
    enum value_type type;
    union {
        uint32_t len;       /* of a string */
        int32_t utc_offset; /* of an absolute time, in seconds east */
    };
    union {
        int64_t integer;    /* also a boolean's 0 or 1, and an absolute time's epoch seconds */
        double real;        /* also a relative time's seconds */
        const char *string; /* ends in a NUL, and holds no other */
        const struct list *list;
        const struct scope *record;
        const struct term *bound_list; /* in a binding only; see eval.h */
    };
};

static inline struct value value_undefined(void)
{
    return (struct value){ .type = VALUE_UNDEFINED };
}

static inline struct value value_error(void)
{
    return (struct value){ .type = VALUE_ERROR };
}

static inline struct value value_bool(bool truth)
{
    return (struct value){ .type = VALUE_BOOL, .integer = truth };
}

static inline struct value value_int(int64_t integer)
{
    return (struct value){ .type = VALUE_INT, .integer = integer };
}

static inline struct value value_real(double real)
{
    return (struct value){ .type = VALUE_REAL, .real = real };
}

/* Borrows `text`. */
static inline struct value value_string(const char *text)
{
    return (struct value){ .type = VALUE_STRING, .len = (uint32_t)strlen(text), .string = text };
}

/* An integer, a real or a boolean. */
static inline bool value_is_number(struct value value)
{
    return value.type >= VALUE_BOOL && value.type <= VALUE_REAL;
}

/* The value_to_*() functions accept any number, and leave `*out` alone for anything else. */
static inline bool value_to_real(struct value value, double *out)
{
    if (!value_is_number(value))
        return false;
    *out = value.type == VALUE_REAL ? value.real : (double)value.integer;
    return true;
}

/* Rounds towards zero. False for a real that no integer can hold. */
static inline bool value_to_int(struct value value, int64_t *out)
{
    if (!value_is_number(value) ||
        (value.type == VALUE_REAL && !(value.real >= -0x1p63 && value.real < 0x1p63)))
        return false;
    *out = value.type == VALUE_REAL ? (int64_t)value.real : value.integer;
    return true;
}

static inline bool value_to_bool(struct value value, bool *out)
{
    if (!value_is_number(value))
        return false;
    *out = value.type == VALUE_REAL ? value.real != 0 : value.integer != 0;
    return true;
}

/* As Requirements and constraints are judged: true, or a number other than zero. */
static inline bool value_is_true(struct value value)
{
    bool truth = false;

    value_to_bool(value, &truth);
    return truth;
}

#endif
