/* cmd_sim.c - `allot sim`: runs a scenario under each policy, and compares them. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/map.h"
#include "cli/subcommands.h"
#include "sim/comparison.h"
#include "sim/simulation.h"

/* A run that ends sooner shows no progress. In a log, a line this often is enough. */
#define QUIET_S 2.0
#define TERMINAL_PROGRESS_S 0.25
#define LOGGED_PROGRESS_S 10.0

enum {
    SEEDS_MAX = 1000
};

enum sim_option {
    OPT_POLICY = 1,
    OPT_JSON,
    OPT_HTML,
    OPT_MATCHES,
    OPT_SEEDS
};

static const struct option_spec sim_options[] = {
    { OPT_POLICY, "policy", "FILE", "Lay this config over the scenario; repeat it to compare.",
      false },
    { OPT_JSON, "json", NULL, "Print an array with one object a policy.", false },
    { OPT_HTML, "html", "FILE", "Also write a page with charts.", false },
    { OPT_MATCHES, "matches", "FILE", "Also write every match, one a line.", false },
    { OPT_SEEDS, "seeds", "N", "Run each policy with N seeds; give means and the spread.", false },
    { 0 },
};

struct sim_request {
    const char *scenario;
    strvec policies;
    bool as_json;
    const char *html_path;
    const char *matches_path;
    int64_t seeds;
};

struct sim_watcher {
    const char *policy;
    int64_t seeds;
    int64_t seeds_done;
    FILE *matches;
    bool on_terminal;
    bool line_is_open;
    double next_report;
};

static int64_t read_seeds(struct options *options)
{
    int64_t seeds = 0;

    if (!text_to_int(options->value, &seeds) || seeds < 1 || seeds > SEEDS_MAX)
        options_fail(options, "-seeds takes a number from 1 to %d", SEEDS_MAX);
    return seeds;
}

static void read_options(int argc, char **argv, struct sim_request *request)
{
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot sim SCENARIO [-policy FILE]... [-seeds N] [-json] [-html FILE]",
        .own = sim_options,
    };

    for (int option; (option = options_next(&options)) != OPTION_END;) {
        if (option == OPT_POLICY)
            vec_push(&request->policies, xstrdup(options.value));
        else if (option == OPT_JSON)
            request->as_json = true;
        else if (option == OPT_HTML)
            request->html_path = options.value;
        else if (option == OPT_MATCHES)
            request->matches_path = options.value;
        else if (option == OPT_SEEDS)
            request->seeds = read_seeds(&options);
        else if (request->scenario == NULL)
            request->scenario = options.value;
        else
            options_fail(&options, "one scenario at a time; name each policy with -policy");
    }
    if (request->scenario == NULL)
        options_fail(&options, "name a scenario file");
}

/* With none named here or there, the scenario is run as it stands. */
static int choose_policies(struct sim_request *request, struct allot_err *err)
{
    struct scenario scenario = { request->scenario, NULL };
    struct config *config = scenario_config(&scenario, err);

    if (config == NULL)
        return -1;
    if (request->policies.count == 0) {
        strvec files = config_list(config, KNOB_SIM_POLICIES);

        vec_foreach (file, &files)
            vec_push(&request->policies, scenario_resolve(&scenario, *file));
        strvec_free(&files);
    }
    if (request->policies.count == 0)
        vec_push(&request->policies, NULL);
    config_destroy(config);
    vec_foreach (policy, &request->policies) { /* so that a slip in the last costs no waiting */
        scenario.policy_path = *policy;
        config = scenario_config(&scenario, err);
        if (config == NULL)
            return -1;
        config_destroy(config);
    }
    return 0;
}

static char *name_of_file(const char *path)
{
    const char *name = basename(path);

    return xstrndup(name, strlen(name) - (text_ends(name, ".conf") ? strlen(".conf") : 0));
}

static void show_progress(void *context, double fraction_done)
{
    struct sim_watcher *watcher = context;
    double now = clock_steady();

    if (now < watcher->next_report)
        return;
    watcher->next_report = now + (watcher->on_terminal ? TERMINAL_PROGRESS_S : LOGGED_PROGRESS_S);
    watcher->line_is_open = watcher->on_terminal;
    fprintf(stderr, watcher->on_terminal ? "\r\033[K%s: %.0f %%" : "%s: %.0f %%\n", watcher->policy,
            100 * ((double)watcher->seeds_done + fraction_done) / (double)watcher->seeds);
}

static void write_match(void *context, int64_t elapsed_s, const struct match *match)
{
    const struct sim_watcher *watcher = context;

    fprintf(watcher->matches, "%s %" PRId64 " " JOB_ID_FORMAT " %s %s %g\n", watcher->policy,
            elapsed_s, JOB_ID_ARGS(match->job), match->slot_name, match->submitter, match->weight);
}

/* Only the first run's matches are written. */
static struct sim_result *run_seeds(const struct scenario *scenario, struct sim_watcher *watcher,
                                    struct allot_err *err)
{
    struct sim_observer observer = { show_progress, watcher->matches ? write_match : NULL,
                                     watcher };
    struct sim_result *result = NULL;

    for (watcher->seeds_done = 0; watcher->seeds_done < watcher->seeds; watcher->seeds_done++) {
        struct sim_result *run = sim_run(scenario, (uint64_t)watcher->seeds_done, &observer, err);

        if (run == NULL) {
            result_destroy(result);
            return NULL;
        }
        if (result == NULL)
            result = run;
        else
            result_merge(result, run);
        observer.matched = NULL;
    }
    return result;
}

static int run_policies(const struct sim_request *request, FILE *matches, resultvec *results,
                        struct allot_err *err)
{
    struct sim_watcher watcher = { .seeds = request->seeds,
                                   .matches = matches,
                                   .on_terminal = isatty(STDERR_FILENO),
                                   .next_report = clock_steady() + QUIET_S };

    vec_foreach (policy, &request->policies) {
        char *name = name_of_file(*policy != NULL ? *policy : request->scenario);
        struct sim_result *result;

        watcher.policy = name;
        result = run_seeds(&(struct scenario){ request->scenario, *policy }, &watcher, err);
        if (watcher.line_is_open)
            fputs("\r\033[K", stderr);
        if (result == NULL) {
            free(name);
            return -1;
        }
        result->policy = name;
        vec_push(results, result);
    }
    return 0;
}

static int run_all(const struct sim_request *request, resultvec *results, struct allot_err *err)
{
    FILE *matches = request->matches_path != NULL ? fopen(request->matches_path, "we") : NULL;
    int rc;

    if (request->matches_path != NULL && matches == NULL)
        return err_sys(err, "cannot write %s", request->matches_path);
    rc = run_policies(request, matches, results, err);
    if (matches != NULL && fclose(matches) == EOF && rc == 0)
        return err_sys(err, "cannot write %s", request->matches_path);
    return rc;
}

static void warn_once_of_each_note(const resultvec *results)
{
    struct map told = { 0 };

    vec_foreach (result, results) {
        vec_foreach (note, &(*result)->notes) {
            if (map_put(&told, *note, *note) == NULL)
                command_warn("%s", *note);
        }
    }
    map_free(&told, NULL);
}

static int report(const struct sim_request *request, const resultvec *results,
                  struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = 0;

    warn_once_of_each_note(results);
    (request->as_json ? comparison_json : comparison_text)(&text, results);
    fputs(buf_text(&text), stdout);
    if (request->html_path != NULL) {
        buf_truncate(&text, 0);
        comparison_html(&text, results);
        rc = file_replace(request->html_path, (struct span){ text.data, text.len }, 0644, err);
    }
    buf_free(&text);
    return rc;
}

int command_sim(int argc, char **argv)
{
    struct sim_request request = { .seeds = 1 };
    resultvec results = { 0 };
    struct allot_err err;
    bool failed;

    read_options(argc, argv, &request);
    log_set_level(LEVEL_ERROR); /* the manager would log every match */
    failed = choose_policies(&request, &err) < 0 || run_all(&request, &results, &err) < 0 ||
             report(&request, &results, &err) < 0;
    vec_foreach (result, &results)
        result_destroy(*result);
    vec_free(&results);
    strvec_free(&request.policies);
    return failed ? command_fail(&err) : EXIT_SUCCESS;
}
