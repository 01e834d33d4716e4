/* defaults.h - HTCondor's defaults that sites' values are built from. The knob table overrides. */
#ifndef ALLOT_CONFIG_DEFAULTS_H
#define ALLOT_CONFIG_DEFAULTS_H

#include "base/map.h"

/* HTCondor's defaults for names that are not knobs here, but that sites' values are built from. */
void defaults_add_inherited(struct map *defaults);
/* HTCondor gives these knobs no value, so $(NAME:other) and `if defined` must not see ours. */
bool default_is_unseen(const char *name);

#endif
