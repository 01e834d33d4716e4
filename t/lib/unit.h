/* unit.h - what every unit test includes first. */
#ifndef ALLOT_T_LIB_UNIT_H
#define ALLOT_T_LIB_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/rng.h"

#define UNIT_TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_text = (text);                                                           \
        if (strstr(whole_text, part) == NULL)                                                      \
            fail_msg("\"%s\" lacks \"%s\"", whole_text, part);                                     \
    } while (0)

/* The same numbers in every run, unless $ALLOT_TEST_SEED gives another seed. */
static inline struct rng test_rng(void)
{
    const char *given = getenv("ALLOT_TEST_SEED");
    struct rng rng = { given != NULL ? strtoull(given, NULL, 10) : 1 };

    print_message("# seed %llu\n", (unsigned long long)rng.state);
    return rng;
}

#endif
