/*
 * admission.h - the administrator's say on each job that is submitted: JOB_TRANSFORM_* rewrite it,
 * then SUBMIT_REQUIREMENT_* may refuse it. Both can call userMap(). For the store's owner only.
 */
#ifndef ALLOT_SUBMIT_ADMISSION_H
#define ALLOT_SUBMIT_ADMISSION_H

#include "classad/eval.h"
#include "config/config.h"

struct admission;

/* Reads the map files and keeps nothing of `config`. NULL with the file, line and knob in `err`. */
struct admission *admission_create(const struct config *config, struct ad_store *store,
                                   struct allot_err *err);
void admission_destroy(struct admission *admission); /* accepts NULL */

/*
 * Returns the job as it is to be queued, which the caller releases, or NULL with the refusal in
 * `err`. Set Owner and User from the peer's identity first. The result keeps the job's parent, so
 * what a transform changes is among the job's own attributes; what it deletes from the parent
 * becomes `undefined`. With no transforms the result is `job` itself, kept once more.
 * The reasons of requirements that are only warnings are added to `warnings`, each once.
 */
const struct ad *admission_apply(struct admission *admission, const struct ad *job, int64_t now,
                                 strvec *warnings, struct allot_err *err);
/* Only the requirements, for a job that is edited. */
int admission_check(struct admission *admission, const struct ad *job, int64_t now,
                    strvec *warnings, struct allot_err *err);

/* Borrows the account that pays for what follows; NULL for none. */
void admission_charge_to(struct admission *admission, struct eval_account *account);
/* Gives another evaluator, which must not outlive `admission`, the same userMap(). */
void admission_define_user_map(struct admission *admission, struct evaluator *ev);

#endif
