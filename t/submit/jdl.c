/* ALICE's JDL, through the same door as submit files. */
#include "t/submit/fixture.h"

UNIT_TEST(sizes_default_by_the_core)
{
    submit_text(state, "Executable = \"sim\";");
    assert_each(state, "RequestCpus", "1");
    assert_each(state, "RequestMemory", "2048");
    assert_each(state, "RequestDisk", "10485760");
    assert_each(state, "MaxRuntime", "absent");
    submit_text(state, "executable = \"sim\";\ncpucores = \"8\";\n");
    assert_each(state, "RequestMemory", "16384");
    assert_each(state, "RequestDisk", "83886080");
    assert_string_equal(warnings(state), "");
}

UNIT_TEST(sizes_come_in_many_spellings)
{
    static const char *const spellings[] = { "15GB", "\"15 gb\"", "{ \"15360MB\" }", "15360" };

    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
        char *text =
            xasprintf("Executable = \"sim\";\nRequiredMemory = %s;\nWorkDirectorySize = %s;",
                      spellings[i], spellings[i]);

        submit_text(state, text);
        assert_each(state, "RequestMemory", "15360");
        assert_each(state, "RequestDisk", "15728640");
        free(text);
    }
}

UNIT_TEST(a_whole_file_as_people_save_it)
{
    submit_text(state,
                "\xef\xbb\xbf# Simulation\r\n[\r\n"
                "  Executable = \"sim\"; // the program\r\n"
                "  Arguments = \"--tag 'a; b' # $(Process) \\\"q\\\"\";\r\n"
                "  InputFile = {\r\n    \"a.root\", /* both; */\r\n    \"b.root\"\r\n  };\r\n"
                "  TTL = \"72000\";\r\n  Packages = { \"O2::v1\" };\r\n  User = \"other\";\r\n"
                "  Requirements = other.Site == \"GSI\"\r\n]");
    assert_each(state, "Arguments", "\"--tag a;' 'b # $(Process) \\\"q\\\"\"");
    assert_each(state, "TransferInput", "\"a.root,b.root\"");
    assert_each(state, "MaxRuntime", "72000");
    assert_each(state, "Packages", "{ \"O2::v1\" }");
    assert_each(state, "User", "\"alice@pool.test\"");
    assert_contains(warnings(state), "job:10: Packages is not carried out");
}

UNIT_TEST(semicolons_do_not_make_a_submit_file_jdl)
{
    submit_text(state, "executable = run\nenvironment = A=1;\narguments = a;\nQueue 2");
    assert_each(state, "Args", "\"a;\" \"a;\"");
}

UNIT_TEST(faults_name_the_line_and_the_tag)
{
    static const char *const faults[][2] = {
        { "Executable = sim;\nTTL = 1;", "job:1: Executable: expected a string in double quotes" },
        { "Executable = \"sim\";\n\nCPUCores = 0;", "job:3: CPUCores: expected from 1 to" },
        { "Executable = \"sim\";\nTTL = \"long\";", "job:2: TTL: expected a whole number" },
        { "Executable = \"sim\";\nRequiredMemory = lots;",
          "job:2: RequiredMemory: expected a size" },
        { "Executable = \"sim\";\nTTL 5;", "job:2: expected `Tag = value;`" },
        { "Executable = \"sim\";\nTTL = 5\nCPUCores = 2;", "job:2: TTL: expected a whole number" },
        { "TTL = 5;\nCPUCores = 2;", "the job has no program" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
        assert_submit_refused(state, faults[i][0], faults[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(sizes_default_by_the_core),
        fixture_test(sizes_come_in_many_spellings),
        fixture_test(a_whole_file_as_people_save_it),
        fixture_test(semicolons_do_not_make_a_submit_file_jdl),
        fixture_test(faults_name_the_line_and_the_tag),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
