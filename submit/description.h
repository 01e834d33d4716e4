/* description.h - the commands and macros of a submit file, as far as it has been read. */
#ifndef ALLOT_SUBMIT_DESCRIPTION_H
#define ALLOT_SUBMIT_DESCRIPTION_H

#include "config/settings.h"
#include "submit/submit.h"

/* The numbers behind $(Cluster), $(Process), $(Step) and $(ItemIndex). */
enum counter {
    COUNTER_CLUSTER,
    COUNTER_PROCESS,
    COUNTER_STEP,
    COUNTER_ITEM,
    COUNTER_COUNT,
};

struct description {
    struct submit_context context;
    bool is_sealed; /* no file may be read and no program run */
    struct settings settings;
    struct settings built_in;
    struct macro_scope scope;
    int64_t counters[COUNTER_COUNT];
    char counter_texts[COUNTER_COUNT][sizeof("-9223372036854775808")];
    bool varies; /* something was looked up that can differ for the next job of the same item */

    struct map commands;    /* every name that was asked for as a command */
    struct map warned;      /* the warnings given */
    struct map input_bytes; /* path to the uint64_t size that it was found to have */
};

struct description *description_create(const struct submit_context *context, const char *origin,
                                       bool is_sealed);
void description_destroy(struct description *description);

/* The setting, now marked as used, or NULL. */
const struct setting *description_use(struct description *description, const char *name);

/* Each text is passed on once. */
void description_warn(struct description *description, const char *format, ...) PRINTF_LIKE(2, 3);
/* Names each line that was neither a command nor referred to. */
void description_warn_unused(struct description *description);

#endif
