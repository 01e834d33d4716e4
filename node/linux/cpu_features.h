/* cpu_features.h - Microarch, has_avx2 and the like, by which jobs avoid CPUs that are too old. */
#ifndef ALLOT_NODE_LINUX_CPU_FEATURES_H
#define ALLOT_NODE_LINUX_CPU_FEATURES_H

#include "classad/builder.h"

/* What /proc/cpuinfo says of the first CPU. The caller frees it. */
char *cpu_features_read(void);
void cpu_features_describe(const char *cpu_info, struct ad_builder *ad);

#endif
