/* cmd_qedit.c - `allot qedit`: sets attributes of queued jobs. */
#include <strings.h>

#include "cli/jobs/job_change.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "submit/sizes.h"

/* These may be written as in a submit file, which is how a hold's reason names them. */
static const struct {
    const char *command;
    const char *attribute;
    int unit; /* 0 unless it is a size */
} requests[] = {
    { "request_cpus", ATTR_REQUEST_CPUS, 0 },
    { "request_disk", ATTR_REQUEST_DISK, KIB },
    { "request_gpus", ATTR_REQUEST_GPUS, 0 },
    { "request_memory", ATTR_REQUEST_MEMORY, MIB },
};

static void set(struct ad_builder *edits, const char *name, const char *value,
                const struct options *options)
{
    struct allot_err err;
    const char *end;
    double size;
    int unit = 0;

    for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
        if (strcasecmp(name, requests[i].command) == 0 ||
            strcasecmp(name, requests[i].attribute) == 0) {
            name = requests[i].attribute;
            unit = requests[i].unit;
        }
    }
    if (!ad_name_is_plain(span_of(name)))
        options_fail(options, "\"%s\" is not the name of an attribute", name);
    end = unit != 0 ? size_read(value, unit, &size) : NULL;
    if (end != NULL && *end == '\0' && size * unit < (double)INT64_MAX)
        ad_set_int(edits, name, (int64_t)size);
    else if (ad_set_text(edits, name, span_of(value), SYNTAX_OLD, &err) < 0)
        options_fail(options, "%s: %s; a string needs double quotes around it", name, err.text);
}

/* NAME=VALUE, or NAME and VALUE. */
static void read_edit(struct ad_builder *edits, struct options *options)
{
    const char *word = options->value, *equals = strchr(word, '=');
    char *name = span_dup(span_trim((struct span){ word, strcspn(word, "=") }));

    set(edits, name,
        equals != NULL ? equals + 1 + strspn(equals + 1, " ") : options_argument(options), options);
    free(name);
}

int command_qedit(int argc, char **argv)
{
    static const struct option_spec no_options[] = { { 0 } };
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot qedit [OPTION]... [JOB | CLUSTER | OWNER] ATTRIBUTE VALUE...",
        .own = no_options,
        .shared = job_change_options,
    };
    struct job_change change;
    bool has_edits = false;

    job_change_init_edit(&change, "edited");
    for (int id; (id = options_next(&options)) != OPTION_END;) {
        /* No attribute begins with a digit, so several jobs may be named. */
        if (id != OPTION_OPERAND || change.targets.count == 0 ||
            (!has_edits && ascii_digit(options.value[0]))) {
            job_change_option(&change, id, &options);
        } else {
            read_edit(change.edits, &options);
            has_edits = true;
        }
    }
    if (!has_edits)
        options_fail(&options, "name the jobs, and then an attribute and its value");
    return job_change_run(&change, &options);
}
