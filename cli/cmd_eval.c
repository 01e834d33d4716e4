/* cmd_eval.c - `allot eval`: evaluates expressions, against ads if any are given. */
#include <bsd/stdlib.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "classad/adfile.h"
#include "classad/eval.h"
#include "cli/subcommands.h"

enum {
    EXPRESSION_FILE_BYTES_MAX = 64 << 20
};

enum eval_option {
    OPT_MY = 1,
    OPT_TARGET,
    OPT_FILE,
    OPT_NOW
};

static const struct option_spec eval_options[] = {
    { OPT_MY, "my", "AD", "Take MY from this file of one ad.", false },
    { OPT_TARGET, "target", "AD", "Take TARGET from this file of one ad.", false },
    { OPT_FILE, "file", "EXPRS", "Evaluate each line of this file; - is standard input.", false },
    { OPT_NOW, "now", "EPOCH", "What time() gives.", false },
    { 0 },
};

struct eval_request {
    const char *my_path;
    const char *target_path;
    const char *file;
    VEC(const char *) expressions;
    int64_t now;
};

struct evaluation {
    struct ad_store *store;
    struct evaluator *evaluator;
    const struct ad *my;
    const struct ad *target;
    int status;
};

static void read_options(int argc, char **argv, struct eval_request *request)
{
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot eval [OPTION]... [--] [EXPR]...",
        .own = eval_options,
        .dashed_operands = true,
    };

    for (int option; (option = options_next(&options)) != OPTION_END;) {
        if (option == OPT_MY)
            request->my_path = options.value;
        else if (option == OPT_TARGET)
            request->target_path = options.value;
        else if (option == OPT_FILE)
            request->file = options.value;
        else if (option == OPT_NOW)
            request->now = options_int(&options, 0, INT64_MAX);
        else
            vec_push(&request->expressions, options.value);
    }
    if (request->file == NULL && request->expressions.count == 0)
        options_fail(&options, "give an expression, or -file");
}

static int load_one_ad(struct ad_store *store, const char *path, const struct ad **ad,
                       struct allot_err *err)
{
    advec ads = { 0 };
    int rc = path != NULL ? ad_file_load(store, path, FORM_AUTO, &ads, err) : 0;

    if (rc == 0 && ads.count > 1)
        rc = err_set(err, "%s: holds %zu ads, and one is needed", path, ads.count);
    if (rc == 0 && ads.count == 1)
        *ad = ad_keep(ads.items[0]);
    advec_free(&ads);
    return rc;
}

/* A bad expression still has its line of output, so that results stay beside their questions. */
static int print_result(struct evaluation *evaluation, struct span text, struct allot_err *err)
{
    const struct expr *expr = expr_parse(evaluation->store, text, SYNTAX_NEW, err);
    struct buf result = { 0 };

    if (expr == NULL) {
        puts("syntax error");
        return -1;
    }
    value_print(&result, eval_expr(evaluation->evaluator, expr, evaluation->my, evaluation->target),
                SYNTAX_NEW);
    puts(result.data);
    buf_free(&result);
    expr_release(expr);
    return 0;
}

static void evaluate_file(struct evaluation *evaluation, const char *path)
{
    struct buf text = { 0 };
    struct span rest, line;
    struct allot_err err;

    if (file_read_text(path, EXPRESSION_FILE_BYTES_MAX, &text, &err) < 0) {
        evaluation->status = command_fail(&err);
        buf_truncate(&text, 0);
    }
    rest = span_of(buf_text(&text));
    for (size_t number = 1; span_next_line(&rest, &line); number++) {
        if (span_trim(line).len > 0 && print_result(evaluation, line, &err) < 0) {
            err_prefix(&err, "%s:%zu", path, number);
            evaluation->status = command_fail(&err);
        }
    }
    buf_free(&text);
}

int command_eval(int argc, char **argv)
{
    struct eval_request request = { .now = clock_epoch() };
    struct evaluation evaluation = { 0 };
    struct allot_err err;

    read_options(argc, argv, &request);
    evaluation.store = ad_store_create();
    evaluation.evaluator = evaluator_create();
    evaluator_set_time(evaluation.evaluator, request.now);
    evaluator_set_seed(evaluation.evaluator, arc4random());
    if (load_one_ad(evaluation.store, request.my_path, &evaluation.my, &err) < 0 ||
        load_one_ad(evaluation.store, request.target_path, &evaluation.target, &err) < 0) {
        evaluation.status = command_fail(&err);
    } else {
        if (request.file != NULL)
            evaluate_file(&evaluation, request.file);
        vec_foreach (text, &request.expressions) {
            if (print_result(&evaluation, span_of(*text), &err) < 0)
                evaluation.status = command_fail(&err);
        }
    }
    ad_release(evaluation.my);
    ad_release(evaluation.target);
    evaluator_destroy(evaluation.evaluator);
    ad_store_destroy(evaluation.store);
    vec_free(&request.expressions);
    return evaluation.status;
}
