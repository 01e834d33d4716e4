#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_PRIORITY_HALFLIFE,
      .type = KNOB_TYPE_REAL,
      .initial = "86400",
      .min = 1,
      .max = 1e100,
      .help = "The time in seconds after which past usage counts half as much in a submitter's "
              "real priority." },
    { .name = KNOB_BENCHMARK_ATTRIBUTE,
      .type = KNOB_TYPE_STRING,
      .help = "The slot attribute that holds the speed of one core, such as its HS06 score. Usage "
              "history then also counts core-hours times that speed." },
};

const struct knob_section knobs_ledger = { "Usage and priorities", knobs, ARRAY_SIZE(knobs) };
