/* What the commands and queue statements of a submit file make of a job. */
#include "t/submit/fixture.h"

#define EXE "executable = run\n"
#define PLATFORM "(TARGET.Arch == \"X86_64\") && (TARGET.OpSys == \"LINUX\") && "
#define ROOM "(TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory) && "
#define FILES "((TARGET.FileSystemDomain == MY.FileSystemDomain) || (TARGET.HasFileTransfer))"

UNIT_TEST(a_job_holds_only_what_differs_from_its_cluster)
{
    const advec *jobs = &((struct fixture *)*state)->jobs;

    submit_text(state, EXE "output = $(Cluster).$(Process).out\nqueue 3");
    assert_each(state, "Out", "\"7.0.out\" \"7.1.out\" \"7.2.out\"");
    assert_ptr_equal(ad_parent(jobs->items[0]), ad_parent(jobs->items[2]));
    assert_int_equal(ad_count(jobs->items[2]), ad_count(ad_parent(jobs->items[2])) + 1);
    assert_attribute(ad_parent(jobs->items[2]), "Out", "\"7.0.out\"");
    assert_string_equal(warnings(state), "");
}

UNIT_TEST(a_later_job_does_not_inherit_what_it_leaves_empty)
{
    submit_text(state, EXE "arguments = $(words)\nqueue n, words from (\n1 --force\n2\n)");
    assert_each(state, "Args", "\"--force\" undefined");
    assert_each(state, "Arguments", "absent \"\"");
}

UNIT_TEST(another_executable_starts_another_cluster)
{
    submit_text(state, EXE "queue\nqueue\nexecutable = other\nqueue 2");
    assert_each(state, "ClusterId", "7 7 8 8");
    assert_each(state, "ProcId", "0 1 0 1");
}

UNIT_TEST(each_way_to_ask_for_more_after_a_hold_becomes_one_list)
{
    static const char *const cases[][2] = {
        { "request_memory = 1G, 2G, 3000", "{ 2048,3000 }" },
        { "retry_request_memory = 1.5 GB, MemoryUsage * 2", "{ 1536,MemoryUsage * 2 }" },
        { "retry_request_memory_max = 8G", "{ 8192 }" },
        { "request_memory = 1G\nretry_request_memory_increase = 1G", "{ 2048 }" },
        { "retry_request_memory_increase = 1G\nretry_request_memory_max = 8G",
          "{ min({ RequestMemory + 1024,8192 }) }" },
        { "retry_request_memory_increase = RequestMemory * 2\nretry_request_memory_max = 8G",
          "{ min({ RequestMemory * 2,8192 }) }" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char *text = xasprintf(EXE "%s\nqueue", cases[i][0]);

        submit_text(state, text);
        assert_each(state, "RetryRequestMemory", cases[i][1]);
        assert_string_equal(warnings(state), "");
        free(text);
    }
    submit_text(state, EXE "request_disk = 1M, 2M\nretry_request_disk = 3M\nqueue");
    assert_each(state, "RetryRequestDisk", "{ 2048 }");
    assert_contains(warnings(state), "is ignored, since request_disk has the sizes");
    assert_submit_refused(state, EXE "retry_request_memory = 2G, 1G\nqueue", "sizes that rise");
    assert_submit_refused(state, EXE "retry_request_memory = 2 gigs\nqueue", "not \"2 gigs\"");
    assert_submit_refused(state, EXE "retry_request_memory_increase = 1G\nqueue", "needs a _max");
}

UNIT_TEST(the_identity_cannot_be_set)
{
    submit_text(state, EXE "+Owner = \"root\"\n+User = \"x\"\n+ClusterId = 1\n+ProcId = 9\nqueue");
    assert_each(state, "Owner", "\"alice\"");
    assert_each(state, "User", "\"alice@pool.test\"");
    assert_each(state, "ClusterId", "7");
    assert_each(state, "ProcId", "0");
}

UNIT_TEST(paths_are_taken_from_the_right_directory)
{
    submit_text(state,
                EXE "initialdir = ./work\nlog = job.log\ninput = in\n"
                    "transfer_input_files = a b.txt , ,c/\ntransfer_output_files = \"\"\nqueue");
    assert_each(state, "Cmd", "\"/home/alice/run\"");
    assert_each(state, "Iwd", "\"/home/alice/work\"");
    assert_each(state, "UserLog", "\"/home/alice/work/job.log\"");
    assert_each(state, "In", "\"in\"");
    assert_each(state, "TransferInput", "\"a b.txt,c/\"");
    assert_each(state, "TransferOutput", "\"\"");
}

UNIT_TEST(a_shell_command_needs_no_executable)
{
    submit_text(state, "shell = echo 'hi'\nqueue");
    assert_each(state, "Cmd", "\"/bin/sh\"");
    assert_each(state, "TransferExecutable", "false");
    assert_each(state, "Arguments", "\"-c echo' '''hi''''\"");
}

UNIT_TEST(the_files_own_variables_win_over_copied_ones)
{
    static char *environment[] = { "PATH=/bin", "LC_ALL=C", "LC_TIME=C", "SECRET=x", NULL };

    ((struct fixture *)*state)->context.environment = environment;
    submit_text(state,
                EXE "getenv = path, LC_*, !LC_TIME\nenvironment = \"LC_ALL=de A='b c'\"\nqueue");
    assert_each(state, "Environment", "\"A=b' 'c LC_ALL=de PATH=/bin\"");
    submit_text(state, EXE "environment = A=1; B=2 3\nqueue");
    assert_each(state, "Environment", "\"A=1 B=2' '3\"");
    configure(state, "SUBMIT_ALLOW_GETENV = false");
    assert_submit_refused(state, EXE "getenv = true\nqueue",
                          "job:2: getenv: this pool does not allow");
}

UNIT_TEST(requirements_gain_what_the_user_left_out)
{
    submit_text(state, EXE "queue");
    assert_each(state, "Requirements", PLATFORM ROOM FILES);
    submit_text(state, EXE "requirements = OpSysMajorVer == 9 || Arch == \"x\"\nrequest_cpus = 8\n"
                           "request_gpus = 1\ngpus_minimum_memory = 8G\nrequest_Db = 2\n"
                           "should_transfer_files = yes\nqueue");
    assert_each(state, "Requirements",
                "(OpSysMajorVer == 9 || Arch == \"x\") && " ROOM "(TARGET.Cpus >= RequestCpus) && "
                "(TARGET.Db >= RequestDb) && "
                "(countMatches(MY.RequireGPUs,TARGET.AvailableGPUs) >= RequestGPUs) && "
                "(TARGET.HasFileTransfer)");
    assert_each(state, "RequireGPUs", "GlobalMemoryMb >= GPUsMinMemory");
    assert_each(state, "GPUsMinMemory", "8192");
}

UNIT_TEST(the_site_gives_defaults_and_adds_its_own)
{
    configure(
        state,
        "JOB_DEFAULT_REQUESTCPUS = 2\nJOB_DEFAULT_REQUESTGPUS = 0\nJOB_DEFAULT_REQUESTMEMORY = 2G\n"
        "JOB_DEFAULT_REQUESTDISK = 1M\nDEFAULT_RANK = Mips\nAPPEND_RANK = 1\n"
        "APPEND_REQUIREMENTS = Healthy\nSite = \"here\"\nOld = 1\nSUBMIT_ATTRS = Site\n"
        "SUBMIT_EXPRS = +Old\nNICE_USER_ACCOUNTING_GROUP_NAME = spare\n"
        "DEFAULT_JOB_MAX_RETRIES = 5\nSUBMIT_TEMPLATE_Long = +MaxRuntime = $(1:1) * 3600");
    submit_text(state, EXE "nice_user = true\nretry_until = 3\nuse template : long(48)\nqueue");
    assert_each(state, "RequestGPUs", "0");
    assert_each(state, "RequestMemory", "2048");
    assert_each(state, "RequestDisk", "1024");
    assert_each(state, "Rank", "(Mips) + (1)");
    assert_each(state, "Requirements",
                "(Healthy) && " PLATFORM ROOM "(TARGET.Cpus >= RequestCpus) && " FILES);
    assert_each(state, "Site", "\"here\"");
    assert_each(state, "Old", "1");
    assert_each(state, "AccountingGroup", "\"spare.alice\"");
    assert_each(state, "JobMaxRetries", "5");
    assert_each(state, "OnExitRemove",
                "NumJobCompletions > JobMaxRetries || ExitCode =?= 0 || ExitCode =?= 3");
    assert_each(state, "MaxRuntime", "48 * 3600");
}

UNIT_TEST(the_command_line_comes_before_and_after_the_file)
{
    struct submit_context *context = &((struct fixture *)*state)->context;

    vec_push(&context->prepended, xstrdup("size=3"));
    vec_push(&context->appended, xstrdup("priority = $(size) + 1"));
    context->queue = "2";
    submit_text(state, EXE "priority = 1\n");
    assert_each(state, "JobPrio", "4 4");
    assert_submit_refused(state, EXE "queue", "job:2: the file has a `queue` statement");
}

UNIT_TEST(items_may_be_sliced_and_may_be_commands)
{
    submit_text(state, EXE "queue priority in [-3::2] 1, 2 3 4 5\nqueue");
    assert_each(state, "JobPrio", "3 5 0");
    submit_text(state, EXE "+N = \"$(b)\"\nqueue from table (\na, b\n1 2, 3 4\n)");
    assert_each(state, "N", "\"3 4\"");
    submit_text(state, EXE "n = 2\n+S = $(Step)\nqueue $(n) * 2");
    assert_each(state, "S", "0 1 2 3");
}

#define TABLE(rows) EXE "+N = \"$(a)/$(b)\"\nqueue from table (\n" rows "\n)"

UNIT_TEST(a_table_is_read_as_spreadsheets_write_it)
{
    static const char *const alike[] = {
        TABLE("\"a\",\"b\"\n\"1\", \"x y\""),
        TABLE("\"\",a,b\n\"row\",1,x y"),
        TABLE("a;b\n1;x y\n;"),
        TABLE("a\tb\n1\tx y"),
        TABLE("sep=;\nA;B;\n1;x y;"),
        TABLE("a b\n1,x y"),
    };

    for (size_t i = 0; i < ARRAY_SIZE(alike); i++) {
        submit_text(state, alike[i]);
        assert_each(state, "N", "\"1/x y\"");
        assert_string_equal(warnings(state), "");
    }
    submit_text(state, EXE "+N = $(b)\nqueue from table (\na,b\n\"1,5\",\"\"\"x\"\"\"\n)");
    assert_each(state, "N", "\"x\"");
    submit_text(state, TABLE("a,time (s),b\n1,2,3"));
    assert_each(state, "N", "\"1/3\"");
    assert_contains(warnings(state), "job:3: queue: the table's heading \"time (s)\" cannot name");
    submit_text(state, TABLE("Runs\na,b\n1,2"));
    assert_contains(warnings(state), "heading has 1 cell, and this row 2: a,b");
    assert_submit_refused(state, TABLE("a,b\n1,\"x\ny\""), "a quote does not close");
}

UNIT_TEST(what_a_job_counts_on_in_vain_is_named)
{
    submit_text(state, EXE "rank = KFlops\nperiodic_hold = BlockReads > 1\n+BlockReads = 0\n"
                           "output = $$(Name)\nmatch_list_length = 33\nqueue 2");
    assert_contains(warnings(state), "job:7: Rank reads KFlops, which Allot's slots do not have");
    assert_contains(warnings(state), "Out names a file on this machine, so its $$() stays");
    assert_contains(warnings(state), "its last 32 slots");
    assert_null(strstr(warnings(state), "BlockReads"));
}

UNIT_TEST(what_has_no_effect_is_named_once)
{
    submit_text(
        state,
        EXE "requets_cpus = 4\nx509userproxy = p\nstream_output = true\n"
            "universe = docker\nnotification = never\nused = 1\n+U = $(used)$(Process)\nqueue 3");
    assert_string_equal(
        warnings(state),
        "job:5: universe is not carried out: the job runs on a node as a plain process\n"
        "job:4: stream_output is not carried out by Allot\n"
        "job:2: requets_cpus has no effect: did you mean request_cpus?\n"
        "job:3: x509userproxy has no effect: Allot does not carry out such a command, and nothing "
        "refers to it\n");
}

UNIT_TEST(faults_name_the_line_and_the_cause)
{
    static const char *const faults[][2] = {
        { "queue", "job:1: executable: the job has no program" },
        { EXE, "job: there is no `queue` statement" },
        { EXE "qeueu 3", "job:2: expected NAME = VALUE or `queue`" },
        { EXE "request_memory = 300MiB\nqueue", "job:2: request_memory: expected a size" },
        { EXE "request_disk = 99999999999T\nqueue",
          "job:2: request_disk: 99999999999T is too large" },
        { EXE "request_cpus = -1\nqueue", "job:2: request_cpus: a job cannot ask for less" },
        { EXE "requirements = (a\nqueue", "job:2: requirements: syntax error" },
        { EXE "requirements = Requirements && a\nqueue",
          "job:2: requirements: it refers to itself" },
        { EXE "+Site = two words\nqueue", "job:2: MY.Site: syntax error" },
        { EXE "arguments = \"it's\"\nqueue", "job:2: arguments: a single quote is not closed" },
        { EXE "arguments = a \"b\"\nqueue", "job:2: arguments: write \\\" for a double quote" },
        { EXE "environment = A\nqueue", "job:2: environment: expected NAME=value" },
        { EXE "concurrency_limits = db:x\nqueue", "job:2: concurrency_limits: expected NAME" },
        { EXE "accounting_group = \"a\"\nqueue", "job:2: accounting_group: a name has no" },
        { EXE "universe = parallel\nqueue", "job:2: universe: Allot runs only the vanilla" },
        { EXE "hold = perhaps\nqueue", "job:2: hold: expected true or false" },
        { EXE "queue many", "job:2: queue: expected a number of jobs" },
        { EXE "queue -1", "job:2: queue: the number of jobs is negative" },
        { EXE "queue in (\na\n", "job:2: queue: the list has no closing )" },
        { EXE "queue in [::0] (a)", "job:2: queue: expected a slice" },
        { EXE "queue 1000001", "job:2: queue: that is more than the limit of 1000000 jobs" },
        { EXE "queue 9223372036854775807 in a b c", "the limit of 1000000 jobs" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
        assert_submit_refused(state, faults[i][0], faults[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_job_holds_only_what_differs_from_its_cluster),
        fixture_test(a_later_job_does_not_inherit_what_it_leaves_empty),
        fixture_test(another_executable_starts_another_cluster),
        fixture_test(each_way_to_ask_for_more_after_a_hold_becomes_one_list),
        fixture_test(the_identity_cannot_be_set),
        fixture_test(paths_are_taken_from_the_right_directory),
        fixture_test(a_shell_command_needs_no_executable),
        fixture_test(the_files_own_variables_win_over_copied_ones),
        fixture_test(requirements_gain_what_the_user_left_out),
        fixture_test(the_site_gives_defaults_and_adds_its_own),
        fixture_test(the_command_line_comes_before_and_after_the_file),
        fixture_test(items_may_be_sliced_and_may_be_commands),
        fixture_test(a_table_is_read_as_spreadsheets_write_it),
        fixture_test(what_a_job_counts_on_in_vain_is_named),
        fixture_test(what_has_no_effect_is_named_once),
        fixture_test(faults_name_the_line_and_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
