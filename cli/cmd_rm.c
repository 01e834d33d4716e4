/*
 * cmd_rm.c - `allot rm`, `hold` and `release`, which differ only in their words and a few options.
 */
#include "cli/jobs/job_change.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

enum {
    OPTION_REASON = 1,
    OPTION_FORCE,
    OPTION_SUBCODE,
};

#define REASON_OPTION                                                                              \
    {                                                                                              \
        OPTION_REASON, "reason", "TEXT", "Why, for the job's ad and its Log.", false               \
    }
#define OPERANDS " [OPTION]... [JOB | CLUSTER | OWNER]..."

struct rm_variant {
    const char *verb;
    const char *synopsis;
    const char *done;
    const char *unsuited;
    const struct option_spec *options;
};

static int run(const struct rm_variant *command, int argc, char **argv)
{
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = command->synopsis,
                               .own = command->options,
                               .shared = job_change_options };
    struct job_change change;

    job_change_init(&change, command->verb, command->done, command->unsuited);
    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_REASON) {
            ad_set_string(change.fields, ATTR_REASON, options.value);
        } else if (id == OPTION_SUBCODE) {
            ad_set_int(change.fields, ATTR_SUB_CODE, options_int(&options, INT32_MIN, INT32_MAX));
        } else if (id == OPTION_FORCE) {
            ad_set_bool(change.fields, ATTR_FORCE, true);
            change.unsuited = "not removed yet, which -forcex needs";
        } else {
            job_change_option(&change, id, &options);
        }
    }
    return job_change_run(&change, &options);
}

int command_rm(int argc, char **argv)
{
    static const struct option_spec options[] = {
        { OPTION_FORCE, "forcex", NULL, "Drop removed jobs without waiting for their nodes.",
          false },
        REASON_OPTION,
        { 0 },
    };
    static const struct rm_variant command = { VERB_JOB_REMOVE, "allot rm" OPERANDS,
                                               "marked for removal", "already being removed",
                                               options };

    return run(&command, argc, argv);
}

int command_hold(int argc, char **argv)
{
    static const struct option_spec options[] = {
        { OPTION_SUBCODE, "subcode", "N", "The HoldReasonSubCode.", false },
        REASON_OPTION,
        { 0 },
    };
    static const struct rm_variant command = { VERB_JOB_HOLD, "allot hold" OPERANDS, "held",
                                               "already held or being removed", options };

    return run(&command, argc, argv);
}

int command_release(int argc, char **argv)
{
    static const struct option_spec options[] = { REASON_OPTION, { 0 } };
    static const struct rm_variant command = { VERB_JOB_RELEASE, "allot release" OPERANDS,
                                               "released", "not held", options };

    return run(&command, argc, argv);
}
