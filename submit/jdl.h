/* jdl.h - ALICE's job description language, `Tag = value;`, turned into submit commands. */
#ifndef ALLOT_SUBMIT_JDL_H
#define ALLOT_SUBMIT_JDL_H

#include "submit/description.h"

/* True if the text has no queue statement, and starts with `[` or has lines that end in `;`. */
bool jdl_recognize(struct span text);
int jdl_read(struct description *description, struct span text, const char *origin,
             struct allot_err *err);

#endif
