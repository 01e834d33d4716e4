#include "config/log_knobs.h"

#include "base/log.h"

int log_knobs_apply(const struct config *config, const char *file_knob, struct allot_err *err)
{
    struct allot_err cause;

    if (log_open(config_string(config, file_knob), &cause) < 0)
        return config_fail(config, file_knob, err, "%s", cause.text);
    log_set_level((enum log_level)config_choice(config, KNOB_LOG_LEVEL));
    return 0;
}
