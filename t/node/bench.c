#include "t/node/bench.h"

#include "classad/builder.h"
#include "classad/print.h"

struct node_settings *bench_settings(struct bench *bench, const char *text)
{
    struct config *config = config_create("STARTD");
    struct node_settings *settings = NULL;

    if (config_read_text(config, text, "test.conf", &bench->err) == 0 &&
        config_validate(config, &bench->err) == 0)
        settings = node_settings_create(config, bench->store, &bench->err);
    config_destroy(config);
    return settings;
}

const char *bench_try(struct bench *bench, const char *config, const struct machine *given)
{
    struct machine machine = given != NULL ? *given : (struct machine){ 0 };

    *bench = (struct bench){ .store = ad_store_create(), .now = EPOCH };
    machine.name = "wn";
    machine.cpus = machine.cpus > 0 ? machine.cpus : 8;
    machine.memory_mb = machine.memory_mb > 0 ? machine.memory_mb : 16000;
    machine.disk_kb = machine.disk_kb > 0 ? machine.disk_kb : 1e8;
    bench->settings = bench_settings(bench, config);
    if (bench->settings != NULL)
        bench->node = node_create(bench->settings, &machine, bench->now, &bench->err);
    return bench->node != NULL ? "" : bench->err.text;
}

void bench_open(struct bench *bench, const char *config, const struct machine *machine)
{
    assert_string_equal(bench_try(bench, config, machine), "");
}

void bench_close(struct bench *bench)
{
    map_foreach (entry, &bench->ads)
        ad_release(entry->value);
    map_free(&bench->ads, NULL);
    node_destroy(bench->node);
    node_settings_destroy(bench->settings);
    assert_int_equal(ad_store_counts(bench->store).ads, 0);
    ad_store_destroy(bench->store);
    buf_free(&bench->actions);
    buf_free(&bench->scratch);
}

const struct ad *bench_ad(struct bench *bench, const char *lines)
{
    struct ad_builder *ad = ad_begin(bench->store);
    struct span line;

    for (struct span rest = span_of(lines); span_next_word(&rest, ";\n", &line);) {
        if (span_trim(line).len > 0)
            assert_int_equal(ad_set_line(ad, span_trim(line), SYNTAX_OLD, NULL), 0);
    }
    return ad_finish(ad);
}

static void note_actions(struct bench *bench)
{
    static const char *const names[] = {
        [ACTION_START] = "start", [ACTION_VACATE] = "vacate", [ACTION_KILL] = "kill",
        [ACTION_PIN] = "pin",     [ACTION_EXIT] = "exit",
    };
    struct node_action action;

    while (node_next_action(bench->node, &action)) {
        buf_printf(&bench->actions, "%s%s", bench->actions.len > 0 ? ", " : "", names[action.kind]);
        if (action.claim != NULL)
            buf_printf(&bench->actions, " %d", action.claim->id.cluster);
    }
}

const char *actions_taken(struct bench *bench)
{
    note_actions(bench);
    buf_truncate(&bench->scratch, 0);
    buf_puts(&bench->scratch, buf_text(&bench->actions));
    buf_truncate(&bench->actions, 0);
    return buf_text(&bench->scratch);
}

struct node_claim *offer_to(struct bench *bench, const char *slot, const char *job,
                            struct node_claim *victim, struct node_claim *another_victim)
{
    char *lines = xasprintf("RequestCpus = 1; RequestMemory = 1000; RequestDisk = 1000;"
                            "User = \"ann@pool\"; %s",
                            job);
    char *name = xasprintf("%s@wn", slot);
    struct node_claim *victims[] = { victim, another_victim };
    struct job_offer offer = {
        .slot_name = name,
        .job = bench_ad(bench, lines),
        .id = { ++bench->jobs_offered, 0 },
        .victims = victims,
        .victim_count = (size_t)(victim != NULL) + (another_victim != NULL),
    };
    const char *group = ad_string(offer.job, "AccountingGroup");
    struct node_claim *claim;

    offer.submitter = group != NULL ? group : ad_string(offer.job, "User");
    offer.limits = ad_string(offer.job, "ConcurrencyLimits");
    claim = node_offer(bench->node, &offer, bench->now, &bench->err);
    ad_release(offer.job);
    free(lines);
    free(name);
    return claim;
}

struct node_claim *start_job(struct bench *bench, const char *job)
{
    struct node_claim *claim = offer_to(bench, "slot1", job, NULL, NULL);
    struct node_action action;

    if (claim == NULL)
        fail_msg("refused: %s", bench->err.text);
    assert_true(node_next_action(bench->node, &action));
    assert_int_equal(action.kind, ACTION_START);
    assert_ptr_equal(action.claim, claim);
    return claim;
}

const char *refusal_of(struct bench *bench, const char *job)
{
    assert_null(offer_to(bench, "slot1", job, NULL, NULL));
    return bench->err.text;
}

void end_job(struct bench *bench, struct node_claim *claim)
{
    note_actions(bench);
    node_job_ended(bench->node, claim, bench->now);
}

void report_load(struct bench *bench, struct node_claim *claim, double load)
{
    node_report_usage(bench->node, claim, (struct job_usage){ .load = load }, bench->now);
}

void pass_time(struct bench *bench, int64_t seconds)
{
    int64_t until = bench->now + seconds;

    while (node_wake_time(bench->node) <= until) {
        assert_true(node_wake_time(bench->node) > bench->now);
        bench->now = node_wake_time(bench->node);
        node_advance(bench->node, bench->now);
    }
    bench->now = until;
}

static void take_updates(struct bench *bench)
{
    struct slot_update update;

    while (node_next_update(bench->node, &update)) {
        char *name = xstrndup(update.name, strcspn(update.name, "@"));

        assert_true(update.ad != NULL || map_get(&bench->ads, name) != NULL);
        ad_release(map_put(&bench->ads, name, (void *)update.ad));
        free(name);
    }
}

const char *slot_shows(struct bench *bench, const char *slot, const char *expressions)
{
    struct evaluator *ev;
    const struct ad *ad;
    struct span text;

    take_updates(bench);
    ad = map_get(&bench->ads, slot);
    if (ad == NULL)
        return "gone";
    ev = evaluator_create();
    evaluator_set_time(ev, bench->now);
    buf_truncate(&bench->scratch, 0);
    for (struct span rest = span_of(expressions); span_next_word(&rest, " ", &text);) {
        const struct expr *expr = expr_parse(bench->store, text, SYNTAX_OLD, NULL);
        struct value value = eval_expr(ev, must_alloc((void *)expr), ad, NULL);

        buf_puts(&bench->scratch, bench->scratch.len > 0 ? " " : "");
        if (value.type == VALUE_STRING)
            buf_puts(&bench->scratch, value.string);
        else
            value_print(&bench->scratch, value, SYNTAX_OLD);
        expr_release(expr);
    }
    evaluator_destroy(ev);
    return buf_text(&bench->scratch);
}
