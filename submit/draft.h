/*
 * draft.h - one job's ad in the making. Each step reads the commands of one subject and sets their
 * attributes. The first failure is kept and the steps run on, so none of them checks for one.
 */
#ifndef ALLOT_SUBMIT_DRAFT_H
#define ALLOT_SUBMIT_DRAFT_H

#include "base/arena.h"
#include "classad/builder.h"
#include "submit/description.h"

struct draft {
    struct description *description;
    const struct submit_context *context;
    struct ad_builder *builder;
    struct arena scratch;
    const char *origin; /* of the queue statement */
    struct allot_err *err;
    bool has_failed;
};

/* What a command, or a knob that stands in for it, is set to. It lasts as long as the draft. */
struct given {
    const char *text; /* expanded and trimmed; NULL if unset or empty */
    const char *name;
    const char *origin;
};

/* The whole job but for its ProcId, or NULL with `err` filled. The caller releases it. */
const struct ad *draft_job(struct description *description, const char *origin,
                           struct allot_err *err);

/* `alias` may be NULL. */
struct given draft_get(struct draft *draft, const char *command, const char *alias);
struct given draft_knob(const struct draft *draft, const char *knob);
/* Both give `otherwise` if there is no text. */
bool draft_bool(struct draft *draft, struct given given, bool otherwise);
int64_t draft_int(struct draft *draft, struct given given, int64_t otherwise);
const char *draft_printf(struct draft *draft, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the text as an expression, if there is any. */
void draft_set(struct draft *draft, const char *attribute, struct given given);
void draft_fail(struct draft *draft, struct given given, const char *format, ...) PRINTF_LIKE(3, 4);
void draft_warn(struct draft *draft, struct given given, const char *text);

/* Reads retry_COMMAND and its kin. `later` has the sizes after the first in the command itself. */
void draft_retry_request(struct draft *draft, const char *command, const char *attribute,
                         struct given later, int unit);

/* The steps. */
void draft_files(struct draft *draft);
void draft_arguments(struct draft *draft);
void draft_environment(struct draft *draft);
void draft_resources(struct draft *draft);
void draft_accounting(struct draft *draft);
void draft_plain_commands(struct draft *draft);
void draft_retries(struct draft *draft);
void draft_rank(struct draft *draft);
/* This one comes last, and sees what the others made. */
void draft_requirements(struct draft *draft, const struct ad *job);

#endif
