#include "allotd/services/jobs/selection.h"

#include "allotd/services/job_service.h"
#include "base/clock.h"
#include "pool/attr_names.h"

/* People put passwords and tokens in these. */
static const char *const personal_names[] = { ATTR_ARGS, ATTR_ARGUMENTS, ATTR_ENV,
                                              ATTR_ENVIRONMENT };

/* The job without what only its owner and administrators may see. The caller releases it. */
static const struct ad *job_public_ad(const struct ad *job)
{
    struct ad_builder *builder = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(personal_names); i++) {
        if (!ad_has(job, personal_names[i]))
            continue;
        if (builder == NULL)
            builder = ad_begin_copy(job);
        ad_set_value(builder, personal_names[i], value_undefined());
    }
    return builder != NULL ? ad_finish(builder) : ad_keep(job);
}

bool selection_read(struct selection *selection, struct call *call)
{
    const struct ad *fields = call_fields(call);
    const char *job = ad_string(fields, ATTR_JOB);

    *selection =
        (struct selection){ .peer = call_peer(call), .owner = ad_string(fields, ATTR_OWNER) };
    /* Cluster 0 does not exist, and must not pass for the whole queue. */
    if (ad_has(fields, ATTR_JOB) &&
        (job == NULL || !job_id_parse(job, &selection->range) || selection->range.cluster == 0)) {
        call_fail(call, "a job is CLUSTER or CLUSTER.PROC, and clusters count from 1");
        return false;
    }
    selection->has_constraint = ad_find(fields, ad_key(ATTR_CONSTRAINT), &selection->constraint);
    selection->evaluator = evaluator_create();
    evaluator_set_time(selection->evaluator, clock_epoch());
    return true;
}

void selection_free(struct selection *selection)
{
    evaluator_destroy(selection->evaluator);
}

bool selection_controls(const struct selection *selection, const struct ad *job)
{
    const struct peer *peer = selection->peer;
    const char *owner = job_owner(job);

    if (peer_may(peer, PERMIT_ADMINISTRATOR))
        return true;
    return peer_is_person(peer) && owner != NULL && strcmp(owner, peer->name) == 0;
}

static bool meets_constraint(const struct selection *selection, const struct ad *job)
{
    const struct ad_attr *constraint = &selection->constraint;

    if (!selection->has_constraint)
        return true;
    return value_is_true(constraint->is_constant
                             ? constraint->constant
                             : eval_expr(selection->evaluator, constraint->expr, job, NULL));
}

const struct ad *selection_view(const struct selection *selection, const struct ad *job)
{
    const char *owner = job_owner(job);
    const struct ad *view;

    if (selection->owner != NULL && (owner == NULL || strcmp(selection->owner, owner) != 0))
        return NULL;
    view = selection_controls(selection, job) ? ad_keep(job) : job_public_ad(job);
    if (meets_constraint(selection, view))
        return view;
    ad_release(view);
    return NULL;
}
