/* assign.h - changing a configuration other than by text, as loading one does. */
#ifndef ALLOT_CONFIG_ASSIGN_H
#define ALLOT_CONFIG_ASSIGN_H

#include "config/config.h"
#include "config/script.h"

int config_assign(struct config *config, const struct statement *assignment, struct allot_err *err);
/* Makes $(CONFIG_ROOT) the real path of this directory. */
void config_set_root(struct config *config, const char *dir);
/* What an `if` with this condition would find. */
int config_test(struct config *config, const char *condition, bool *holds, struct allot_err *err);

#endif
