/*
 * script.h - the statements of a configuration, a submit file or a job transform, one at a time.
 * Comments, continued lines, @= blocks, if, include, use, error and warning are dealt with here.
 */
#ifndef ALLOT_CONFIG_SCRIPT_H
#define ALLOT_CONFIG_SCRIPT_H

#include "config/macro.h"

enum {
    SCRIPT_FILE_BYTES_MAX = 64 << 20,
    SCRIPT_INCLUDE_DEPTH_MAX = 20, /* of include and use */
    SCRIPT_IF_DEPTH_MAX = 64,
};

/* All of it is borrowed for the life of the script. */
struct script_options {
    struct macro_scope *scope;
    bool has_commands; /* other lines than assignments, such as `queue`, go to the caller */
    bool is_sealed;    /* it may include no file and run no program */
    strvec *warnings;  /* each with its file and line */
    strvec *sources;   /* the files and programs read; may be NULL */
};

/* Borrowed until the script is next used. */
struct statement {
    const char *name;   /* of an assignment, with +X spelled MY.X; NULL for a command */
    const char *value;  /* not expanded; a command's whole line */
    const char *origin; /* "file:line" */
    bool from_template;
    bool is_for_one_daemon; /* it stands under the likes of `if $(IsCollector)` */
};

struct script;

struct script *script_create(const struct script_options *options);
void script_destroy(struct script *script); /* accepts NULL */

/* What is pushed is read before whatever is still unread. The text is copied. */
void script_push_text(struct script *script, struct span text, const char *name);
/* A path that ends in `|` is a program whose output is read. */
int script_push_file(struct script *script, const char *path, struct allot_err *err);

/* Returns 1 and a statement, 0 at the end, or -1 with the file, line and cause in `err`. */
int script_next(struct script *script, struct statement *statement, struct allot_err *err);
/*
 * The next line of the same file that is not blank or a comment, for a command that goes on over
 * several. NULL at the file's end. Borrowed like a statement, whose origin stays valid.
 */
const char *script_next_line(struct script *script);

#endif
