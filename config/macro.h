/*
 * macro.h - expanding $(NAME), $(NAME:default) and $FUNCTION(...), as configurations, submit files
 * and job transforms all do. $$(NAME), and whatever is not a well-formed reference, stays text.
 */
#ifndef ALLOT_CONFIG_MACRO_H
#define ALLOT_CONFIG_MACRO_H

#include "base/buf.h"
#include "base/err.h"
#include "classad/ad.h"

enum {
    MACRO_BYTES_MAX = 4 << 20, /* of a line, and of a value before and after expansion */
    MACRO_DEPTH_MAX = 200,
};

/* Work is counted in bytes handled, and other steps as the bytes that take as long. */
enum {
    MACRO_WORK_MAX = 256 << 20,
    WORK_PER_REFERENCE = 128,
    WORK_PER_LINE = 128,
    WORK_PER_EVALUATION = 4096,
    WORK_PER_SOURCE = 16384,
};

/* Returns the value as it was written, or NULL. It must last until the expansion ends. */
typedef const char *macro_lookup(void *context, const char *name);

struct macro_scope {
    macro_lookup *lookup;
    void *context;
    const struct ad *ad; /* if set, MY in expressions, and $(MY.name), which is never rescanned */
    const char *cwd;     /* for $Ff(); NULL leaves paths as they are */
    size_t work;         /* done so far; the owner may set it back to 0 */
    unsigned depth;
};

/* Letters, digits, and any of "_./". */
bool macro_name_is_valid(struct span name);
/* The offset of the `)` that closes the `(` at `open`, or the length of `text`. */
size_t macro_closing_offset(struct span text, size_t open);
/* Adds to the scope's work, and fails once that is past the limit. */
int macro_charge(struct macro_scope *scope, size_t work, struct allot_err *err);

/* These append to `out`, even when they fail. */
int macro_expand(struct macro_scope *scope, struct span text, struct buf *out,
                 struct allot_err *err);
/* Expands only what refers to `name` or to `alias`, which may be NULL: for `A = $(A) more`. */
int macro_expand_self(struct macro_scope *scope, struct span text, const char *name,
                      const char *alias, struct buf *out, struct allot_err *err);
/* Appends text that expands to exactly `text`. */
void macro_escape(struct buf *out, const char *text);

/*
 * Evaluates `text` as a ClassAd expression, with `ad`, which may be NULL, as MY. Returns ERROR if
 * it does not parse. Only the type of a string, list or record can be used; unless `printed` is
 * NULL, a string's characters or any other value's new syntax are appended there.
 */
struct value macro_evaluate(const char *text, const struct ad *ad, struct buf *printed);

#endif
