/* readiness.h - whether allotd can run at a site in a role, and what stands in the way. */
#ifndef ALLOT_CLI_MIGRATE_READINESS_H
#define ALLOT_CLI_MIGRATE_READINESS_H

#include "classad/adfile.h"
#include "cli/migrate/condor_site.h"

/* What is looked at in the pool's ads. */
#define READINESS_ATTRIBUTES "MyType,Name,Machine,CondorVersion,AuthenticationMethod"

/* Sentences. It can run unless there is an obstacle. */
struct site_readiness {
    strvec obstacles;
    strvec notes;
};

/* `pool` has the live collector's ads, or none. It starts nothing and writes nothing. */
struct site_readiness readiness_for(enum daemon_role role, const struct condor_site *site,
                                    const advec *pool);
void readiness_free(struct site_readiness *readiness);

#endif
