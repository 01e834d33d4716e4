/* userprio_dump.h - the output of `condor_userprio -long`, with or without -modular. */
#ifndef ALLOT_CLI_USERPRIO_USERPRIO_DUMP_H
#define ALLOT_CLI_USERPRIO_USERPRIO_DUMP_H

#include "classad/adfile.h"

/* As ad_file_read(), but one ad that has Name1, Name2 and so on is passed on as one ad a name. */
int accounts_dump_read(struct ad_store *store, const char *path, ad_receiver *receive,
                       void *context, struct allot_err *err);

#endif
