#include "allotd/htcondor/collector/collector_dump.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "collector/ad_types.h"
#include "config/daemon_role.h"

/* The daemons that sent these have stopped, or will send them again within a minute. */
static bool is_managers_own(const char *type)
{
    return strcasecmp(type, ADTYPE_COLLECTOR) == 0 || strcasecmp(type, ADTYPE_NEGOTIATOR) == 0 ||
           strcasecmp(type, ADTYPE_ACCOUNTING) == 0;
}

static int take_ad(void *context, const struct ad *ad, struct allot_err *err)
{
    struct htcondor *htcondor = context;
    const char *type = ad_text(ad, ATTR_MY_TYPE);
    int64_t lifetime_s = config_int(server_config(htcondor->server), KNOB_CLASSAD_LIFETIME);
    struct ad_sender sender = sender_of_copy(ad);
    struct ad_builder *update;

    if (is_managers_own(type) ||
        clock_epoch() - ad_int(ad, ATTR_CLASS_AD_LIFETIME, lifetime_s) > sender.now)
        return 0;
    update = ad_begin_copy(ad);
    /* A dump has no claim ids. Such a slot counts, but gets no job before its next update. */
    if (type_is_slot(type) && !ad_bool(ad, ATTR_OFFLINE, false))
        ad_set_bool(update, ATTR_REQUIREMENTS, false);
    if (collector_update(htcondor->collector, update, NULL, &sender, err) < 0)
        log_refusal("passing over an ad of the old collector: %s", err->text);
    return 0;
}

void collector_dump_take(struct htcondor *htcondor)
{
    char *path = collector_dump_path(server_config(htcondor->server));
    struct allot_err err;

    if (access(path, F_OK) == 0) {
        if (ad_file_read(htcondor->store, path, FORM_LONG, take_ad, htcondor, &err) < 0)
            log_warning("some of the old collector's ads are lost: %s", err.text);
        log_info("took over the old collector's ads, with %zu slots",
                 collector_counts(htcondor->collector).slots);
        unlink(path);
    }
    free(path);
}
