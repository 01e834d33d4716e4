#include "config/knob.h"

#include "base/alloc.h"

static const struct knob knobs[] = {
    { .name = KNOB_CONDOR_HOST,
      .type = KNOB_TYPE_STRING,
      .help = "The central manager's host name, from which COLLECTOR_HOST takes its default." },
    { .name = KNOB_UID_DOMAIN,
      .type = KNOB_TYPE_STRING,
      .initial = "$(FULL_HOSTNAME)",
      .help = "What follows the @ in the names of users." },
    { .name = KNOB_LOCAL_DIR,
      .type = KNOB_TYPE_PATH,
      .initial = LOCALSTATEDIR "/lib/allot",
      .help = "The directory under which the other directories lie by default." },
    { .name = KNOB_LOCAL_CONFIG_DIR,
      .type = KNOB_TYPE_LIST,
      .help = "Directories whose files are read after the first file, in the byte order of their "
              "names. A directory that does not exist is passed over. A single "
              "directory may have spaces in its path." },
    { .name = KNOB_LOCAL_CONFIG_DIR_EXCLUDE_REGEXP,
      .type = KNOB_TYPE_STRING,
      .initial = "^((\\..*)|(.*\\.pl)|(.*\\.py)|(.*\\.sh)|(.*~)|(#.*)|(.*\\.rpmsave)|(.*\\.rpmnew)|"
                 "(.*\\.dpkg-old)|(.*\\.dpkg-dist)|(.*\\.cfsaved))$",
      .help =
          "Files in those directories whose names match this regular expression are not read." },
    { .name = KNOB_LOCAL_CONFIG_FILE,
      .type = KNOB_TYPE_LIST,
      .help = "Files that are read after those directories. A value that ends in | is one program, "
              "whose output is read." },
    { .name = KNOB_REQUIRE_LOCAL_CONFIG_FILE,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "Whether it is an error if one of those files cannot be read." },
    { .name = "AUTO_USE_<category>_<template>",
      .type = KNOB_TYPE_STRING,
      .help = "A condition. If it holds once everything has been read, the template is used." },
    { .name = KNOB_NETWORK_HOSTNAME,
      .type = KNOB_TYPE_STRING,
      .help = "This machine's name, in place of the system's, for HOSTNAME and FULL_HOSTNAME." },
    { .name = KNOB_DEFAULT_DOMAIN_NAME,
      .type = KNOB_TYPE_STRING,
      .help = "Completes a host name that has no dot, in place of asking the resolver." },
    { .name = KNOB_COUNT_HYPERTHREAD_CPUS,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "Whether DETECTED_CPUS counts hardware threads, and not physical cores." },
};

const struct knob_section knobs_general = { "General", knobs, ARRAY_SIZE(knobs) };
