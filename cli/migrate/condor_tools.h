/*
 * condor_tools.h - running the site's own tools, found in the PATH. They have its credentials,
 * whatever its security is. Each reads $CONDOR_CONFIG.
 */
#ifndef ALLOT_CLI_MIGRATE_CONDOR_TOOLS_H
#define ALLOT_CLI_MIGRATE_CONDOR_TOOLS_H

#include "classad/adfile.h"

#define TOOL_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Waits for it, and fails unless it succeeds. Its output goes to `out_fd`. */
int tool_run(const char *const *words, int out_fd, struct allot_err *err);
/* Appends the ads that it prints in the long form. */
int tool_read_ads(const char *const *words, struct ad_store *store, advec *ads,
                  struct allot_err *err);

#endif
