/*
 * options.h - command lines as HTCondor's tools read them: one dash or two, any unique prefix,
 * options among operands, and modifiers after a colon (-af:lh), which getopt cannot do.
 */
#ifndef ALLOT_CLI_COMMON_OPTIONS_H
#define ALLOT_CLI_COMMON_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/err.h"

enum {
    EXIT_USAGE = 2
};

/* A table of these ends with a zeroed row. */
struct option_spec {
    int id;               /* positive; the command's own enum */
    const char *names;    /* "autoformat af": the name, then other exact spellings */
    const char *argument; /* as -help shows it; NULL if the option takes none */
    const char *help;
    bool takes_modifiers;
};

/* Set the first five members, and zero the rest. */
struct options {
    int argc;
    char **argv;          /* argv[0] is the command's name */
    const char *synopsis; /* "allot rm [OPTION]... JOB..." */
    const struct option_spec *own;
    const struct option_spec *const *shared; /* more tables, ending in NULL; may be NULL */

    const char *value;     /* the argument of the option just read, or the operand */
    const char *modifiers; /* what followed its colon, or "" */
    int taken;
    bool only_operands;
    bool dashed_operands; /* set it if -(1) or -real(x), which no option could be, is an operand */
};

enum {
    OPTION_END = 0,
    OPTION_OPERAND = -1,
};

/*
 * Returns an option's id, OPTION_OPERAND or OPTION_END. It answers -help and wrong usage itself,
 * and exits.
 */
int options_next(struct options *options);
/* One more argument for the same option; wrong usage if there is none. */
const char *options_argument(struct options *options);
/* The next word unless it is an option, else NULL: for options that take a list. */
const char *options_more(struct options *options);
/* `value` as a number; wrong usage if it is none, or out of range. */
int64_t options_int(const struct options *options, int64_t min, int64_t max);
double options_real(const struct options *options, double min, double max);

/* Says what is wrong and how to get help, and exits with EXIT_USAGE. */
_Noreturn void options_fail(const struct options *options, const char *format, ...)
    PRINTF_LIKE(2, 3);

#endif
