/* cmd_prio.c - `allot prio`: sets the order among one submitter's jobs. */
#include "cli/jobs/job_change.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"

enum {
    OPTION_PRIORITY = 1
};

static const struct option_spec own_options[] = {
    { OPTION_PRIORITY, "priority p", "N", "Set it to N. Jobs with a higher one start first.",
      false },
    { 0 },
};

int command_prio(int argc, char **argv)
{
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot prio {-p N | +N | -N} [OPTION]... [JOB | CLUSTER | OWNER]...",
        .own = own_options,
        .shared = job_change_options,
    };
    struct job_change change;
    int amounts = 0;

    job_change_init_edit(&change, "given a new priority");
    for (int id; (id = options_next(&options)) != OPTION_END;) {
        bool is_step = id == OPTION_OPERAND && strspn(options.value, "+-") > 0;

        if (is_step || id == OPTION_PRIORITY) {
            ad_set_int(change.edits, ATTR_JOB_PRIO, options_int(&options, INT32_MIN, INT32_MAX));
            ad_set_bool(change.fields, ATTR_IS_RELATIVE, is_step);
            amounts++;
        } else {
            job_change_option(&change, id, &options);
        }
    }
    if (amounts != 1)
        options_fail(&options, "give one of -p N, +N and -N");
    return job_change_run(&change, &options);
}
