#include "submit/job_review.h"

#include "pool/attr_names.h"
#include "pool/unpublished.h"

struct job_reviewer {
    struct description *description;
    const struct ad *job;
    const char *origin;
    const char *attribute; /* whose expression is being read */
};

static void check_reference(void *context, enum term_side side, const struct ad_name *name)
{
    const struct job_reviewer *reviewer = context;
    const char *lacking = unpublished_by(name->spelling, side != SIDE_MY, side != SIDE_TARGET);

    if (lacking != NULL && (side == SIDE_TARGET || !ad_has(reviewer->job, name->spelling)))
        description_warn(reviewer->description, "%s: %s reads %s, which Allot's %s do not have",
                         reviewer->origin, reviewer->attribute, name->spelling, lacking);
}

/* Files are found before there is a slot, and a node never chooses where output is written. */
static void check_paths(const struct job_reviewer *reviewer)
{
    static const char *const paths[] = { ATTR_JOB_OUTPUT, ATTR_JOB_ERROR, ATTR_USER_LOG,
                                         ATTR_TRANSFER_OUTPUT_REMAPS };

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        if (strstr(ad_text(reviewer->job, paths[i]), "$$(") != NULL)
            description_warn(reviewer->description,
                             "%s: %s names a file on this machine, so its $$() stays as it is",
                             reviewer->origin, paths[i]);
    }
}

static void check_machine_attrs(const struct job_reviewer *reviewer)
{
    const struct ad *job = reviewer->job;
    strvec names = text_split(ad_text(job, ATTR_JOB_MACHINE_ATTRS), LIST_SEPARATORS);

    if (names.count > MACHINE_ATTRS_MAX ||
        ad_int(job, ATTR_JOB_MACHINE_ATTRS_HISTORY_LENGTH, 0) > MACHINE_ATTRS_HISTORY_MAX ||
        ad_int(job, ATTR_LAST_MATCH_LIST_LENGTH, 0) > MACHINE_ATTRS_HISTORY_MAX)
        description_warn(reviewer->description,
                         "%s: a job keeps at most %d attributes of its last %d slots",
                         reviewer->origin, MACHINE_ATTRS_MAX, MACHINE_ATTRS_HISTORY_MAX);
    strvec_free(&names);
}

void job_review(struct description *description, const struct ad *job, const char *origin)
{
    struct job_reviewer reviewer = { description, job, .origin = origin };
    struct ad_attr attr;

    for (struct ad_cursor cursor = { .ad = job }; ad_next(&cursor, &attr);) {
        reviewer.attribute = attr.name->spelling;
        if (!attr.is_constant)
            term_reads(expr_term(attr.expr), check_reference, &reviewer);
    }
    check_paths(&reviewer);
    check_machine_attrs(&reviewer);
}
