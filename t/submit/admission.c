/* Job transforms, userMap() and submit requirements. */
#include "t/submit/fixture.h"

#include "submit/admission.h"

#define TRANSFORM(statements)                                                                      \
    "JOB_TRANSFORM_NAMES = t\nJOB_TRANSFORM_t @=end\n" statements "\n@end\n"
#define GROUPS                                                                                     \
    "CLASSAD_USER_MAPDATA_groups @=end\n"                                                          \
    "* /^ALI(.*)_prod$/i prod.\\1\n* alice cms,atlas\n* \"two words\" quoted\n* /^a/ late\n@end\n"

/* Puts each job that the commands make through admission. Warnings replace the fixture's. */
static int admit(void **state, const char *commands)
{
    struct fixture *fixture = *state;
    struct admission *admission =
        admission_create(fixture->config, fixture->context.store, &fixture->err);
    char *text = xasprintf("executable = run\n%s", commands);
    strvec notes = { 0 };
    int rc = admission != NULL ? 0 : -1;

    submit_text(state, text);
    for (size_t i = 0; i < fixture->jobs.count && rc == 0; i++) {
        const struct ad *job = fixture->jobs.items[i];
        const struct ad *admitted = admission_apply(admission, job, 1, &notes, &fixture->err);

        if (admitted != NULL)
            assert_ptr_equal(ad_parent(admitted), ad_parent(job));
        rc = admitted != NULL ? 0 : -1;
        fixture->jobs.items[i] = admitted;
        ad_release(job);
    }
    vec_foreach (note, &notes)
        buf_printf(&fixture->warnings, "%s\n", *note);
    strvec_free(&notes);
    admission_destroy(admission);
    free(text);
    return rc;
}

static void assert_admitted(void **state, const char *commands)
{
    if (admit(state, commands) < 0)
        fail_msg("%s", ((struct fixture *)*state)->err.text);
}

static void assert_not_admitted(void **state, const char *commands, const char *cause)
{
    assert_int_equal(admit(state, commands), -1);
    assert_contains(((struct fixture *)*state)->err.text, cause);
}

UNIT_TEST(statements_apply_in_order_to_the_jobs_that_qualify)
{
    configure(state, "VO = atlas\n" TRANSFORM("REQUIREMENTS RequestCpus > 1\n"
                                              "EVALMACRO cores = RequestCpus * 1\n"
                                              "SET ConcurrencyLimits \"$(VO):$(cores)\"\n"
                                              "if defined MY.Kind\n  RENAME Kind OldKind\nendif\n"
                                              "DEFAULT Kind \"wide\"\nDEFAULT JobPrio 9\n"
                                              "COPY /^Request(Cpus)$/ Original\\1\n"
                                              "EVALSET Total OriginalCpus + $(HOUR)\nDELETE Iwd"));
    assert_admitted(state, "+Kind = \"sim\"\nqueue request_cpus in 1 8");
    assert_each(state, "ConcurrencyLimits", "absent \"atlas:8\"");
    assert_each(state, "OldKind", "absent \"sim\"");
    assert_each(state, "Kind", "\"sim\" \"wide\"");
    assert_each(state, "JobPrio", "0 0");
    assert_each(state, "Total", "absent 3608");
    assert_each(state, "Iwd", "\"/home/alice\" undefined");
}

UNIT_TEST(the_older_form_copies_first_and_evaluates_last)
{
    configure(state, "JOB_TRANSFORM_NAMES = old, unset\n"
                     "JOB_TRANSFORM_old = [ eval_set_Sum = Was + RequestCpus; set_RequestCpus = 8; "
                     "copy_RequestCpus = \"Was\"; Requirements = TARGET.Owner == \"alice\" ]");
    assert_admitted(state, "queue");
    assert_each(state, "Sum", "9");
}

UNIT_TEST(a_macro_may_hold_statements)
{
    configure(state,
              "COMMON @=end\nSET A 1\nSET B 2\n@end\n" TRANSFORM("$(COMMON)\nEVALSET C A + B"));
    assert_admitted(state, "queue");
    assert_each(state, "C", "3");
}

UNIT_TEST(a_users_text_is_never_expanded)
{
    configure(state, "SECRET = hidden\n" TRANSFORM(
                         "SET A \"$(MY.Note)\"\nEVALMACRO m Note\nSET B \"$(m)\""));
    assert_admitted(state, "+Note = \"$(DOLLAR)(SECRET)\"\nqueue");
    assert_each(state, "A", "\"$(SECRET)\"");
    assert_each(state, "B", "\"$(SECRET)\"");
}

UNIT_TEST(user_map_takes_the_first_line_that_fits)
{
    configure(state, GROUPS TRANSFORM("EVALSET All userMap(\"groups\", Key)\n"
                                      "EVALSET One userMap(\"groups\", Key, \"ATLAS\", \"none\")"));
    assert_admitted(state,
                    "+Key = \"$(Item)\"\nqueue from (\nalice\nalice_prod\ntwo words\nann\nbob\n)");
    assert_each(state, "All", "\"cms,atlas\" \"prod.ce\" \"quoted\" \"late\" undefined");
    assert_each(state, "One", "\"atlas\" \"prod.ce\" \"quoted\" \"late\" \"none\"");
}

UNIT_TEST(only_the_listed_maps_are_loaded)
{
    configure(state, GROUPS "CLASSAD_USER_MAPFILE_other = /no/such/file");
    assert_not_admitted(state, "queue", "site:7: CLASSAD_USER_MAPFILE_other: ");
    configure(state, "SCHEDD_CLASSAD_USER_MAP_NAMES = groups");
    assert_admitted(state, "queue");
}

UNIT_TEST(a_requirement_refuses_or_warns_after_the_transforms)
{
    configure(
        state,
        TRANSFORM(
            "EVALSET Big RequestMemory > 4096") "SUBMIT_REQUIREMENT_NAMES = "
                                                "small\nSUBMIT_REQUIREMENT_small = !TARGET.Big");
    assert_admitted(state, "request_memory = 4G\nqueue");
    assert_not_admitted(state, "request_memory = 5G\nqueue",
                        "does not meet SUBMIT_REQUIREMENT_small: !TARGET.Big");
    configure(state,
              "SUBMIT_REQUIREMENT_small_REASON = strcat(RequestMemory, \" MB is too much\")");
    assert_not_admitted(state, "request_memory = 5G\nqueue", "5120 MB is too much");
    configure(state, "SUBMIT_REQUIREMENT_small_IS_WARNING = true");
    assert_admitted(state, "request_memory = 5G\nqueue 3");
    assert_string_equal(warnings(state), "5120 MB is too much (SUBMIT_REQUIREMENT_small)\n");
}

UNIT_TEST(faults_name_the_knob_and_the_cause)
{
    static const char *const faults[][2] = {
        { TRANSFORM("SETT A 1"), "site:2: JOB_TRANSFORM_t: in `SETT A 1`: expected SET" },
        { TRANSFORM("SET A (1"), "site:2: JOB_TRANSFORM_t: in `SET A (1`: syntax error" },
        { TRANSFORM("[ set_A = ]"), "site:2: JOB_TRANSFORM_t: syntax error" },
        { TRANSFORM("SET A 1\nSET B $(MY.None) +"), "JOB_TRANSFORM_t:2: B: syntax error" },
        { "LOOP = $(LOOP2)\nLOOP2 = $(LOOP)\n" TRANSFORM("$(LOOP)"), "limit of" },
        { "CLASSAD_USER_MAPDATA_m = * /(/ x", "/(/ is not a regular expression" },
        { "CLASSAD_USER_MAPDATA_m = * alice", "expected three fields" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        configure(state, faults[i][0]);
        assert_not_admitted(state, "queue", faults[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(statements_apply_in_order_to_the_jobs_that_qualify),
        fixture_test(the_older_form_copies_first_and_evaluates_last),
        fixture_test(a_macro_may_hold_statements),
        fixture_test(a_users_text_is_never_expanded),
        fixture_test(user_map_takes_the_first_line_that_fits),
        fixture_test(only_the_listed_maps_are_loaded),
        fixture_test(a_requirement_refuses_or_warns_after_the_transforms),
        fixture_test(faults_name_the_knob_and_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
