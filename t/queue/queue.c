#include "t/queue/scratch.h"

#include <fcntl.h>

#include "classad/builder.h"
#include "queue/claim.h"
#include "queue/job_history.h"
#include "queue/lifecycle.h"
#include "queue/log_entries.h"
#include "queue/submission.h"

enum {
    NOW = 1700000000
};

static struct ad_store *store;
static struct journal *journal;
static struct allot_err err;

static struct queue *try_to_open(const char *knobs)
{
    struct config *config = config_create(NULL);
    struct queue *queue = NULL;

    assert_int_equal(config_read_text(config, knobs, "test", &err), 0);
    journal = journal_open("queue.db", &queue_schema, &err);
    if (journal != NULL)
        queue = queue_open(journal, "spool", store, queue_rules_create(config, store, &err), &err);
    config_destroy(config);
    return queue;
}

static void close_queue(struct queue *queue)
{
    queue_close(queue);
    journal_close(journal);
}

static struct queue *open_queue(const char *knobs)
{
    struct queue *queue = try_to_open(knobs);

    if (queue == NULL)
        fail_msg("%s", err.text);
    return queue;
}

static void settle(struct queue *queue)
{
    queue_commit(queue, NULL, NULL);
    queue_finish(queue);
}

static const struct ad *parse(const char *lines)
{
    struct ad_builder *builder = ad_begin(store);
    struct span text = span_of(lines);
    size_t line = 0;

    assert_true(ad_set_lines(builder, &text, SYNTAX_NEW, &line, &err) >= 0);
    return ad_finish(builder);
}

static int add(struct submission *submission, const char *lines)
{
    const struct ad *ad = parse(lines);
    int rc = submission_add_ad(submission, ad, &err);

    ad_release(ad);
    return rc;
}

static struct submission *begin(struct queue *queue, const char *cluster_lines)
{
    struct submission *submission =
        submission_begin(queue, &(struct submit_origin){ "ann", NULL, "::1", NULL }, 1, NOW, &err);
    char *lines =
        xasprintf("ClusterId = %d\n%s", submission_first_cluster(submission), cluster_lines);

    assert_int_equal(add(submission, lines), 0);
    free(lines);
    return submission;
}

static void note_success(void *succeeded, const char *failure)
{
    *(bool *)succeeded = failure == NULL;
}

static bool commit(struct queue *queue, struct submission *submission)
{
    bool succeeded = false;

    submission_commit(submission, note_success, &succeeded);
    queue_finish(queue);
    return succeeded;
}

static struct job *submit_one(struct queue *queue, const char *lines)
{
    struct submission *submission = begin(queue, lines);
    struct job_id id = { submission_first_cluster(submission), 0 };

    assert_int_equal(add(submission, "ProcId = 0"), 0);
    assert_true(commit(queue, submission));
    return queue_find(queue, id);
}

static void claim(struct queue *queue, struct job *job)
{
    const struct match match = { .slot_name = "slot1@n",
                                 .submitter = "ann@x",
                                 .group = ROOT_GROUP,
                                 .negotiating_group = ROOT_GROUP,
                                 .weight = 1 };

    job_claim(queue, job, &match, "n", NULL);
}

static const struct claim_report started = { .slot = "slot1_1@n" };

#define foreach_job(job, queue)                                                                    \
    for (struct job *job = queue_seek(queue, (struct job_id){ 0 }); /* NOLINT(bugprone-macro-*) */ \
         (job) != NULL; (job) = queue_seek(queue, job_id_after((job)->id)))

static size_t count_history(struct queue *queue, struct history_cursor cursor)
{
    advec jobs = { 0 };
    size_t count;

    do {
        count = jobs.count;
        assert_int_equal(job_history_read(queue, &cursor, &jobs, &err), 0);
    } while (jobs.count > count);
    advec_free(&jobs);
    return count;
}

/* The caller frees it. */
static char *describe(struct queue *queue)
{
    struct buf text = { 0 };

    foreach_job(job, queue)
    {
        ad_print_exact(&text, job->ad, NULL);
        if (job->claim != NULL)
            buf_printf(&text, "%s %d\n", job->claim->name, job->claim->has_started);
    }
    for (enum job_status status = JOB_IDLE; status <= JOB_HELD; status++)
        buf_printf(&text, "%zu ", queue_count(queue, status));
    return buf_take(&text);
}

static bool pauses_at_random(void *rng)
{
    return rng_below(rng, 8) == 0;
}

/* Each waiting job is in one run, with its like, and no run could be longer. */
static void check_requests(struct queue *queue, struct request_table *table, char *attribute,
                           struct rng *rng)
{
    const struct request_snapshot *snapshot;
    const struct job *previous = NULL;
    size_t listed = 0, waiting = 0;

    while (queue_update_requests(queue, &(strvec){ &attribute, 1, 1 }, table, rng,
                                 pauses_at_random) != REQUESTS_CURRENT)
        continue;
    snapshot = request_table_snapshot(table);
    for (request_id id = 0; id < snapshot->id_count; id++)
        listed += snapshot->requests[id].count;
    foreach_job(job, queue)
    {
        request_id id = queue_request_of(queue, table, job);

        assert_int_equal(id != NO_REQUEST, job_is_waiting(job));
        if (id == NO_REQUEST)
            continue;
        if (previous == NULL || job_id_compare(job_id_after(previous->id), job->id) != 0 ||
            ad_int(previous->ad, attribute, -1) != ad_int(job->ad, attribute, -1))
            assert_ptr_equal(snapshot->requests[id].job, job->ad);
        else
            assert_int_equal(id, queue_request_of(queue, table, previous));
        waiting++;
        previous = job;
    }
    assert_int_equal(listed, waiting);
}

static void act_at_random(struct queue *queue, struct job *job, struct rng *rng)
{
    struct claim_report end = started;
    uint64_t choice = rng_below(rng, 16);

    end.outcome = (enum claim_outcome)rng_below(rng, 3);
    end.reason.text = "by chance";
    if (choice == 0)
        job_remove(queue, job, "by chance", NOW);
    else if (choice == 1)
        job_hold(queue, job, &end.reason, NOW);
    else if (job->status == JOB_HELD && choice % 2 == 0)
        job_release(queue, job, "by chance", NOW);
    else if (job_is_waiting(job))
        claim(queue, job);
    else if (job->claim != NULL && choice < 8)
        claim_update(queue, job, &started, NOW);
    else if (job->claim != NULL)
        claim_end(queue, job, &end, NOW);
}

UNIT_TEST(whatever_happens_the_disk_the_requests_and_the_history_agree_with_memory)
{
    enum {
        ROUNDS = 8,
        JOBS = 40,
        STEPS = 200
    };
    struct queue *queue = open_queue("");
    struct rng rng = test_rng();

    for (uint64_t round = 1; round <= ROUNDS; round++) {
        struct submission *submission = begin(queue, "RequestCpus = 1");
        struct request_table *table = request_table_create();
        size_t queued = 0;
        char *before;
        char *after;

        for (int i = 0; i < JOBS; i++)
            add(submission, rng_below(&rng, 8) == 0 ? "RequestCpus = 8" : "ProcId = 0");
        assert_true(commit(queue, submission));
        for (int step = 0; step < STEPS; step++) {
            struct job *job = queue_seek(queue, (struct job_id){ 1 + (int)rng_below(&rng, round),
                                                                 (int)rng_below(&rng, JOBS) });

            if (job != NULL)
                act_at_random(queue, job, &rng);
            check_requests(queue, table, step < STEPS / 2 ? "RequestCpus" : "NumJobStarts", &rng);
        }
        request_table_destroy(table);
        before = describe(queue);
        close_queue(queue);
        queue = open_queue("");
        after = describe(queue);
        assert_string_equal(after, before);
        foreach_job(job, queue) queued++;
        assert_int_equal(queued + count_history(queue, (struct history_cursor){ 0 }), round * JOBS);
        free(before);
        free(after);
    }
    close_queue(queue);
}

static bool always_pauses(void *source)
{
    (void)source;
    return true;
}

UNIT_TEST(an_update_of_the_requests_ends_though_jobs_keep_changing)
{
    struct queue *queue = open_queue("");
    struct request_table *table = request_table_create();
    struct job *jobs[] = { submit_one(queue, "A = 1"), submit_one(queue, "A = 2") };
    const struct hold_reason hold = { "for now", HOLD_BY_USER, 0 };
    const strvec names = { 0 };

    assert_int_equal(queue_update_requests(queue, &names, table, NULL, always_pauses),
                     REQUESTS_PAUSED);
    job_hold(queue, jobs[0], &hold, NOW);
    assert_int_equal(queue_update_requests(queue, &names, table, NULL, always_pauses),
                     REQUESTS_BEHIND);
    assert_int_not_equal(queue_request_of(queue, table, jobs[1]), NO_REQUEST);
    assert_int_equal(queue_update_requests(queue, &names, table, NULL, always_pauses),
                     REQUESTS_CURRENT);
    assert_int_equal(queue_request_of(queue, table, jobs[0]), NO_REQUEST);
    request_table_destroy(table);
    close_queue(queue);
}

UNIT_TEST(more_attributes_part_runs_and_fewer_join_them_again)
{
    static const char *const jobs[] = { "A = 1\nB = 1", "A = 1\nB = 2", "A = 2\nB = 2" };
    static const struct {
        const char *attributes;
        size_t runs;
    } steps[] = { { "A", 2 }, { "A B", 3 }, { "B", 2 }, { "", 1 } };
    struct queue *queue = open_queue("");
    struct request_table *table = request_table_create();
    struct submission *submission = begin(queue, "");

    for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
        assert_int_equal(add(submission, jobs[i]), 0);
    assert_true(commit(queue, submission));
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        strvec names = text_split(steps[i].attributes, " ");
        const struct request_snapshot *snapshot;
        size_t runs = 0;

        assert_int_equal(queue_update_requests(queue, &names, table, NULL, always_pauses),
                         REQUESTS_CURRENT);
        snapshot = request_table_snapshot(table);
        for (request_id id = 0; id < snapshot->id_count; id++)
            runs += snapshot->requests[id].count > 0;
        assert_int_equal(runs, steps[i].runs);
        strvec_free(&names);
    }
    request_table_destroy(table);
    close_queue(queue);
}

UNIT_TEST(a_submitter_cannot_set_what_is_the_queues_to_set)
{
    struct queue *queue = open_queue("UID_DOMAIN = here");
    const char *forged = "User = \"bob@x\"\nOsUser = \"root\"\nJobStatus = 4\nNumJobStarts = 7\n"
                         "ClaimId = \"secret\"\nRemoteWallClockTime = 5\nowner = strcat(\"bob\")";
    struct submission *submission = begin(queue, forged);
    const struct ad *ad;

    assert_int_equal(add(submission, forged), 0);
    assert_true(commit(queue, submission));
    ad = queue_find(queue, (struct job_id){ 1, 0 })->ad;
    assert_string_equal(ad_string(ad, "Owner"), "ann");
    assert_string_equal(ad_string(ad, "User"), "ann@here");
    assert_int_equal(ad_int(ad, "JobStatus", 0), JOB_IDLE);
    assert_int_equal(ad_int(ad, "NumJobStarts", 1) + ad_int(ad, "RemoteWallClockTime", 1), 0);
    assert_false(ad_has(ad, "OsUser") || ad_has(ad, "ClaimId"));
    submission = begin(queue, "");
    assert_int_equal(add(submission, "Owner = \"bob\""), -1);
    assert_contains(err.text, "permission denied");
    submission_abandon(submission);
    close_queue(queue);
}

UNIT_TEST(a_submit_that_the_disk_refuses_leaves_nothing_behind)
{
    struct queue *queue = open_queue("MAX_JOBS_SUBMITTED = 1");
    struct submission *submission = begin(queue, "");

    add(submission, "ProcId = 0");
    limit_file_size(0);
    assert_false(commit(queue, submission));
    limit_file_size(RLIM_INFINITY);
    assert_int_equal(queue_count(queue, JOB_IDLE), 0);
    assert_int_equal(submit_one(queue, "")->id.cluster, 1);
    close_queue(queue);
}

static void end_with_output(struct queue *queue, struct job *job)
{
    const struct file_piece piece = { FILE_STDOUT, "", 0644, 0, span_of("result") };
    bool is_stored = false;

    claim(queue, job);
    assert_int_equal(claim_add_output(queue, job, &piece, note_success, &is_stored, &err), 0);
    queue_finish(queue);
    assert_true(is_stored);
    claim_end(queue, job, &(struct claim_report){ .outcome = CLAIM_EXITED }, NOW);
}

UNIT_TEST(the_history_is_trimmed_but_not_of_jobs_whose_output_is_kept)
{
    struct queue *queue = open_queue("MAX_HISTORY_JOBS = 2\nSPOOL_LIFETIME = 100");
    spool_filevec files = { 0 };

    end_with_output(queue, submit_one(queue, ""));
    for (int i = 0; i < 4; i++)
        job_remove(queue, submit_one(queue, ""), "unwanted", NOW);
    queue_note_clock_step(queue, 5000);
    job_history_trim(queue, NOW + 5099);
    queue_note_clock_step(queue, -5000);
    settle(queue);
    assert_int_equal(count_history(queue, (struct history_cursor){ 0 }), 3);
    assert_int_equal(count_history(queue, (struct history_cursor){ .only = { 1, 0 } }), 1);
    job_history_trim(queue, NOW + 100);
    settle(queue);
    assert_int_equal(count_history(queue, (struct history_cursor){ .oldest_first = true }), 2);
    spool_list_output(queue_reader(queue), (struct job_id){ 1, 0 }, &files, &err);
    assert_int_equal(files.count, 0);
    close_queue(queue);
}

static void put_file(const struct buf *content)
{
    int fd = open("queue.db", O_WRONLY);

    assert_int_equal(fd_write_all(fd, content->data, content->len), 0);
    close(fd);
}

/* With job 1.0's history, output and Log. The caller frees it. */
static char *describe_all(struct queue *queue)
{
    const struct job_id ended = { 1, 0 };
    char *queued = describe(queue);
    spool_filevec files = { 0 };
    struct buf text = { 0 };
    advec history = { 0 };

    buf_puts(&text, queued);
    job_history_read(queue, &(struct history_cursor){ .only = ended }, &history, NULL);
    vec_foreach (job, &history)
        ad_print_exact(&text, *job, NULL);
    spool_list_output(queue_reader(queue), ended, &files, NULL);
    vec_foreach (file, &files)
        spool_read(queue_packs(queue), queue_reader(queue), ended, file->id, 0, &text, NULL);
    log_entries_kept(queue_reader(queue), ended, &text, NULL);
    spool_files_free(&files);
    advec_free(&history);
    free(queued);
    return buf_take(&text);
}

UNIT_TEST(a_flipped_bit_is_named_or_changes_nothing)
{
    enum {
        FLIPS = 150,
        SCHEMA_BYTES = 4096 /* the first page: a name that is damaged fails where it is used */
    };
    struct queue *queue = open_queue("");
    struct rng rng = test_rng();
    struct buf content = { 0 };
    size_t named = 0;
    char *expected;

    end_with_output(queue, submit_one(queue, "UserLog = \"/log\""));
    claim(queue, submit_one(queue, "Args = \"seed 1000\""));
    settle(queue);
    expected = describe_all(queue);
    close_queue(queue);
    file_read("queue.db", SIZE_MAX, &content, NULL);
    for (int flips = 0; flips < FLIPS;) {
        char *byte = &content.data[SCHEMA_BYTES + rng_below(&rng, content.len - SCHEMA_BYTES)];
        char intact = *byte;

        if (intact == 0) /* most of a page is unused */
            continue;
        flips++;
        *byte = (char)(intact ^ (1 << rng_below(&rng, 8)));
        put_file(&content);
        *byte = intact;
        queue = try_to_open("");
        if (queue != NULL) {
            char *found = describe_all(queue);

            assert_string_equal(found, expected);
            free(found);
        } else {
            assert_contains(err.text, "queue.db is damaged");
            named++;
        }
        close_queue(queue);
    }
    assert_true(named > FLIPS / 2);
    buf_free(&content);
    free(expected);
}

UNIT_TEST(output_that_is_damaged_or_lost_is_named_and_not_handed_out)
{
    const struct job_id id = { 1, 0 };
    struct queue *queue = open_queue("");
    const struct packs *packs = queue_packs(queue);
    struct buf content = { 0 };
    strvec names = { 0 };
    char *path;

    end_with_output(queue, submit_one(queue, ""));
    assert_int_equal(packs_list(packs, &names, &err), 0);
    assert_int_equal(names.count, 1);
    path = path_join("spool", names.items[0]);
    file_replace(path, span_of("Result"), 0600, NULL);
    assert_int_equal(spool_read(packs, queue_reader(queue), id, 1, 0, &content, &err), -1);
    assert_contains(err.text, ".pack is damaged at byte 0");
    unlink(path);
    assert_int_equal(spool_read(packs, queue_reader(queue), id, 1, 0, &content, &err), -1);
    assert_contains(err.text, path);
    assert_int_equal(content.len, 0);
    free(path);
    strvec_free(&names);
    buf_free(&content);
    close_queue(queue);
}

UNIT_TEST(output_that_its_claim_has_not_waited_for_is_dropped)
{
    const struct file_piece piece = { FILE_STDOUT, "", 0644, 0, span_of("stale") };
    struct queue *queue = open_queue("");
    struct job *job = submit_one(queue, "");
    spool_filevec files = { 0 };
    bool is_answered = false;

    claim(queue, job);
    claim_add_output(queue, job, &piece, note_success, &is_answered, &err);
    claim_end(queue, job, &(struct claim_report){ .reason.text = "evicted" }, NOW);
    claim(queue, job);
    settle(queue);
    assert_true(is_answered);
    spool_list_output(queue_reader(queue), job->id, &files, &err);
    assert_int_equal(files.count, 0);
    close_queue(queue);
}

UNIT_TEST(files_of_release_1_move_to_the_spool_even_if_the_first_try_has_no_room)
{
    struct buf content = { 0 };
    struct store_schema released = queue_schema;
    struct store *old;
    struct queue *queue;

    released.version = 1;
    old = store_open("queue.db", &released, &err);
    store_run(old, "INSERT INTO cluster VALUES (1, 'Owner = \"ann\"')", NULL, NULL);
    store_run(old, "INSERT INTO file VALUES (7, 1, -1, '/in', 0, 420, 2097155)", NULL, NULL);
    store_run(old,
              "INSERT INTO chunk VALUES (7, 0, zeroblob(1048576)), (7, 1048576, zeroblob(1048576)),"
              " (7, 2097152, CAST('end' AS BLOB))",
              NULL, NULL);
    store_close(old);
    journal_close(journal_open("queue.db", &queue_schema, &err));
    limit_file_size(FILE_CHUNK_BYTES + 1);
    assert_null(try_to_open(""));
    assert_contains(err.text, "cannot write spool/");
    close_queue(NULL);
    limit_file_size(RLIM_INFINITY);
    queue = open_queue("");
    for (int64_t piece = 0; piece < 3; piece++)
        spool_read(queue_packs(queue), queue_reader(queue), (struct job_id){ 1, ALL_PROCS }, 7,
                   piece * FILE_CHUNK_BYTES, &content, &err);
    assert_int_equal(content.len, 2097155);
    assert_string_equal(content.data + content.len - 3, "end");
    close_queue(queue);
    buf_free(&content);
}

UNIT_TEST(of_two_tries_of_one_submit_only_one_is_queued)
{
    const struct submit_origin ann = { "ann", NULL, "::1", "token" };
    struct queue *queue = open_queue("");
    struct submission *tries[] = { submission_begin(queue, &ann, 1, NOW, &err),
                                   submission_begin(queue, &ann, 1, NOW, &err) };

    assert_int_equal(add(tries[0], "ClusterId = 1") + add(tries[0], "ProcId = 0"), 0);
    assert_int_equal(add(tries[1], "ClusterId = 2") + add(tries[1], "ProcId = 0"), 0);
    assert_int_equal(submission_find(queue, &ann), 0);
    assert_true(commit(queue, tries[1]));
    assert_false(commit(queue, tries[0]));
    assert_int_equal(queue_count(queue, JOB_IDLE), 1);
    assert_int_equal(submission_find(queue, &ann), 2);
    assert_int_equal(submission_find(queue, &(struct submit_origin){ "bob", .token = "token" }), 0);
    close_queue(queue);
}

UNIT_TEST(cluster_ids_are_not_used_again_when_the_history_is_gone)
{
    struct queue *queue = open_queue("MAX_HISTORY_JOBS = 0");

    job_remove(queue, submit_one(queue, ""), "unwanted", NOW);
    job_history_trim(queue, NOW);
    close_queue(queue);
    queue = open_queue("");
    assert_int_equal(count_history(queue, (struct history_cursor){ 0 }), 0);
    assert_int_equal(submit_one(queue, "")->id.cluster, 2);
    close_queue(queue);
}

UNIT_TEST(a_node_cannot_name_output_outside_the_jobs_folder)
{
    static const char *const names[] = { "", "/etc/x", "../x", "a/../../x", "a//b", ".", "a/" };
    struct queue *queue = open_queue("");
    struct job *job = submit_one(queue, "Iwd = \"/home/ann\"");

    claim(queue, job);
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        const struct file_piece piece = { FILE_PLAIN, names[i], 0644, 0, span_of("x") };

        assert_int_equal(claim_add_output(queue, job, &piece, NULL, NULL, &err), -1);
        assert_null(job_output_path(job->ad, &piece, NULL));
    }
    assert_true(file_name_is_safe(".hidden/..x/y.."));
    close_queue(queue);
}

static void assert_verdict(struct queue *queue, const struct job *job, int64_t now,
                           enum policy_action action, const char *reason, int64_t subcode)
{
    struct policy_verdict verdict;

    assert_true(job_periodic_verdict(queue, job, now, NULL, &verdict));
    assert_int_equal(verdict.action, action);
    assert_contains(verdict.reason, reason);
    assert_int_equal(verdict.subcode, subcode);
    free(verdict.reason);
}

UNIT_TEST(costly_policies_share_the_steps_of_one_and_crowd_out_no_cheap_one)
{
    struct queue *queue = open_queue("SYSTEM_PERIODIC_HOLD = Costly\n"
                                     "SYSTEM_PERIODIC_REMOVE = regexp(\"^an+$\", Owner)\n");
    struct job *job = submit_one(
        queue, "Costly = regexp(\"(a+)+b|(a*)*c\", \"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\")\n"
               "PeriodicHold = Costly\nPeriodicRemove = Costly");
    struct eval_account account = { .steps_left = (int64_t)EVAL_STEPS_MAX * 5 / 4 };
    struct policy_verdict verdict;

    assert_true(job_periodic_verdict(queue, job, NOW, &account, &verdict));
    assert_contains(verdict.reason, "SYSTEM_PERIODIC_REMOVE");
    assert_int_equal(account.most_steps, EVAL_STEPS_MAX);
    free(verdict.reason);
    close_queue(queue);
}

UNIT_TEST(system_policies_see_the_present_run_and_leave_a_persons_hold_alone)
{
    struct queue *queue =
        open_queue("SYSTEM_PERIODIC_HOLD_NAMES = slow\n"
                   "SYSTEM_PERIODIC_HOLD_slow = RemoteWallClockTime > 10\n"
                   "SYSTEM_PERIODIC_HOLD_slow_REASON = strcat(Owner, \" is slow\")\n"
                   "SYSTEM_PERIODIC_HOLD_slow_SUBCODE = 42\n"
                   "SYSTEM_PERIODIC_HOLD = RemoteWallClockTime > 5\n"
                   "SYSTEM_PERIODIC_RELEASE_NAMES = soon\n"
                   "SYSTEM_PERIODIC_RELEASE_soon = NumHolds == 1\n"
                   "SYSTEM_PERIODIC_RELEASE = NumHolds > 1\n"
                   "SYSTEM_PERIODIC_REMOVE_NAMES = old\n"
                   "SYSTEM_PERIODIC_REMOVE_old = time() - QDate > 1000\n");
    struct job *job = submit_one(queue, "AllowedExecuteDuration = 20");
    struct policy_verdict verdict;

    claim(queue, job);
    claim_update(queue, job, &started, NOW);
    assert_false(job_periodic_verdict(queue, job, NOW + 5, NULL, &verdict));
    assert_verdict(queue, job, NOW + 6, POLICY_HOLD, "SYSTEM_PERIODIC_HOLD expression", 0);
    assert_verdict(queue, job, NOW + 11, POLICY_HOLD, "ann is slow", 42);
    assert_verdict(queue, job, NOW + 21, POLICY_HOLD, "execute duration of 20 seconds", 0);
    job_hold(queue, job, &(struct hold_reason){ "slow", HOLD_BY_SYSTEM_POLICY, 0 }, NOW);
    assert_verdict(queue, job, NOW, POLICY_RELEASE, "SYSTEM_PERIODIC_RELEASE_soon", 0);
    job_release(queue, job, "soon", NOW);
    job_hold(queue, job, &(struct hold_reason){ "slow", HOLD_BY_SYSTEM_POLICY, 0 }, NOW);
    assert_verdict(queue, job, NOW, POLICY_RELEASE, "NumHolds > 1", 0);
    job_release(queue, job, "soon", NOW);
    job_hold(queue, job, &(struct hold_reason){ "mine", HOLD_BY_USER, 0 }, NOW);
    assert_false(job_periodic_verdict(queue, job, NOW, NULL, &verdict));
    assert_verdict(queue, job, NOW + 1001, POLICY_REMOVE, "SYSTEM_PERIODIC_REMOVE_old", 0);
    close_queue(queue);
}

UNIT_TEST(neither_a_step_of_the_clock_nor_an_absent_node_makes_a_job_older)
{
    enum {
        STEP = 1000000
    };
    struct queue *queue = open_queue("SYSTEM_PERIODIC_REMOVE = time() - EnteredCurrentStatus > 50");
    struct job *idle = submit_one(queue, "");
    struct job *running = submit_one(queue, "AllowedJobDuration = 20");
    struct policy_verdict verdict;

    claim(queue, running);
    claim_update(queue, running, &started, NOW);
    queue_note_clock_step(queue, STEP);
    assert_false(job_periodic_verdict(queue, idle, NOW + STEP + 50, NULL, &verdict));
    assert_verdict(queue, idle, NOW + STEP + 51, POLICY_REMOVE, "SYSTEM_PERIODIC_REMOVE", 0);
    assert_false(job_periodic_verdict(queue, running, NOW + STEP + 20, NULL, &verdict));
    assert_verdict(queue, running, NOW + STEP + 21, POLICY_HOLD, "job duration", 0);

    queue_note_clock_step(queue, -2 * STEP);
    job_hold(queue, idle, &(struct hold_reason){ "mine", HOLD_BY_USER, 0 }, NOW - STEP);
    queue_note_clock_step(queue, STEP);
    assert_false(job_periodic_verdict(queue, idle, NOW + 10, NULL, &verdict));

    claim_stop_clock(queue, running->claim, NOW + 10);
    assert_false(job_periodic_verdict(queue, running, NOW + 2400, NULL, &verdict));
    assert_int_equal(claim_wall_s(queue, running->claim, NOW + 2400), 10);
    close_queue(queue);
}

UNIT_TEST(a_claim_keeps_the_lease_that_its_node_was_told)
{
    struct queue *queue = open_queue("JOB_DEFAULT_LEASE_DURATION = 900");

    claim(queue, submit_one(queue, ""));
    close_queue(queue);
    queue = open_queue("JOB_DEFAULT_LEASE_DURATION = 5");
    assert_int_equal(queue_find(queue, (struct job_id){ 1, 0 })->claim->lease_s, 900);
    close_queue(queue);
}

UNIT_TEST(an_exit_that_crosses_a_hold_completes_the_job)
{
    struct queue *queue = open_queue("");
    struct job *job = submit_one(queue, "");

    claim(queue, job);
    claim_update(queue, job, &started, NOW);
    job_hold(queue, job, &(struct hold_reason){ "too late", HOLD_BY_USER, 0 }, NOW);
    assert_int_equal(claim_end(queue, job, &(struct claim_report){ .outcome = CLAIM_EXITED }, NOW),
                     JOB_COMPLETED);
    close_queue(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(whatever_happens_the_disk_the_requests_and_the_history_agree_with_memory),
        SCRATCH_TEST(an_update_of_the_requests_ends_though_jobs_keep_changing),
        SCRATCH_TEST(more_attributes_part_runs_and_fewer_join_them_again),
        SCRATCH_TEST(a_submitter_cannot_set_what_is_the_queues_to_set),
        SCRATCH_TEST(a_submit_that_the_disk_refuses_leaves_nothing_behind),
        SCRATCH_TEST(the_history_is_trimmed_but_not_of_jobs_whose_output_is_kept),
        SCRATCH_TEST(a_flipped_bit_is_named_or_changes_nothing),
        SCRATCH_TEST(output_that_is_damaged_or_lost_is_named_and_not_handed_out),
        SCRATCH_TEST(output_that_its_claim_has_not_waited_for_is_dropped),
        SCRATCH_TEST(files_of_release_1_move_to_the_spool_even_if_the_first_try_has_no_room),
        SCRATCH_TEST(of_two_tries_of_one_submit_only_one_is_queued),
        SCRATCH_TEST(cluster_ids_are_not_used_again_when_the_history_is_gone),
        SCRATCH_TEST(a_node_cannot_name_output_outside_the_jobs_folder),
        SCRATCH_TEST(costly_policies_share_the_steps_of_one_and_crowd_out_no_cheap_one),
        SCRATCH_TEST(system_policies_see_the_present_run_and_leave_a_persons_hold_alone),
        SCRATCH_TEST(neither_a_step_of_the_clock_nor_an_absent_node_makes_a_job_older),
        SCRATCH_TEST(a_claim_keeps_the_lease_that_its_node_was_told),
        SCRATCH_TEST(an_exit_that_crosses_a_hold_completes_the_job),
    };
    int failures;

    store = ad_store_create();
    failures = cmocka_run_group_tests(tests, NULL, NULL);
    ad_store_destroy(store);
    return failures;
}
