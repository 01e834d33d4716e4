/* fixture.h - submitting text, and looking at the jobs that come of it. */
#ifndef ALLOT_T_SUBMIT_FIXTURE_H
#define ALLOT_T_SUBMIT_FIXTURE_H

#include "t/lib/unit.h"

#include "classad/adfile.h"
#include "submit/submit.h"

/* cmocka's state. A test may change the config and the context before it submits. */
struct fixture {
    struct config *config;
    struct submit_context context;
    advec jobs;
    struct buf warnings;
    struct allot_err err;
};

int fixture_create(void **state);
int fixture_destroy(void **state);
#define fixture_test(name) cmocka_unit_test_setup_teardown(name, fixture_create, fixture_destroy)

void configure(void **state, const char *text);
/* Both replace the jobs and the warnings. The file is called "job". */
void submit_text(void **state, const char *text);
void assert_submit_refused(void **state, const char *text, const char *cause);

/* As `-long` prints it, or "absent". */
void assert_attribute(const struct ad *job, const char *name, const char *expected);
/* That of each job in turn, parted by spaces. */
void assert_each(void **state, const char *name, const char *expected);
const char *warnings(void **state);

#endif
