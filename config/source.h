/* source.h - where a script's text comes from, and how it falls into lines. */
#ifndef ALLOT_CONFIG_SOURCE_H
#define ALLOT_CONFIG_SOURCE_H

#include "base/buf.h"
#include "base/err.h"
#include "base/text.h"

/* Start from `{ text }`. */
struct line_reader {
    struct span rest;
    size_t lines_read;
    size_t first_line; /* where the last logical line began */
};

/*
 * Sets `line` to the next one that is not blank or a comment: trimmed, and joined with those that
 * a backslash continues it on. False at the end.
 */
bool line_reader_next(struct line_reader *reader, struct buf *line);

/* Whether `source` ends in `|`, which makes it a program and its arguments. */
bool source_is_program(const char *source);
/* Appends a file's text, or the output of a program, which is run without a shell. */
int source_read(const char *source, size_t limit, struct buf *text, struct allot_err *err);

#endif
