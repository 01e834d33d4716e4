/* inventory.c - custom resources that a script finds, as condor_gpu_discovery does. */
#include <stdio.h>

#include "base/buf.h"
#include "node/linux/host.h"

static const char INVENTORY_PREFIX[] = "MACHINE_RESOURCE_INVENTORY_";

static int read_command(const char *command, struct ad_builder *ad, struct allot_err *err)
{
    FILE *output = popen(command, "re");
    char *line = NULL;
    size_t capacity = 0;
    int rc = 0;

    if (output == NULL)
        return err_sys(err, "cannot run it");
    while (rc == 0 && getline(&line, &capacity, output) > 0) {
        struct span text = span_trim(span_of(line));

        if (text.len > 0 && text.data[0] != '#' && text.data[0] != '-')
            rc = ad_set_line(ad, text, SYNTAX_OLD, err);
    }
    free(line);
    if (pclose(output) != 0 && rc == 0)
        rc = err_set(err, "the command failed");
    return rc;
}

static int declare(struct config *config, const char *knob, const struct ad *found,
                   struct allot_err *err)
{
    const char *name = knob + strlen(INVENTORY_PREFIX);
    char *detected = xasprintf("Detected%s", name);
    const char *ids = ad_string(found, detected);
    struct buf line = { 0 };
    int rc;

    buf_printf(&line, "MACHINE_RESOURCE_%s = ", name);
    if (ids != NULL && *ids != '\0')
        buf_add(&line, ids, strcspn(ids, "\r\n"));
    else
        buf_printf(&line, "%.15g", ad_real(found, detected, 0));
    if (ad_has(found, detected))
        rc = config_read_text(config, buf_text(&line), knob, err);
    else
        rc = config_fail(config, knob, err, "the command printed no %s", detected);
    buf_free(&line);
    free(detected);
    return rc;
}

static int take_one(struct config *config, const char *knob, struct ad_store *store,
                    struct ad_builder *all, struct allot_err *err)
{
    struct ad_builder *printed = ad_begin(store);
    struct allot_err cause;
    int rc = read_command(config_string(config, knob), printed, &cause);
    const struct ad *found = ad_finish(printed);

    ad_set_all(all, found);
    rc = rc < 0 ? config_fail(config, knob, err, "%s", cause.text)
                : declare(config, knob, found, err);
    ad_release(found);
    return rc;
}

const struct ad *host_take_inventory(struct config *config, struct ad_store *store,
                                     struct allot_err *err)
{
    struct ad_builder *all = ad_begin(store);
    strvec knobs = config_names(config);
    int rc = 0;

    vec_foreach (knob, &knobs) {
        if (rc == 0 && text_starts_folded(*knob, INVENTORY_PREFIX) &&
            config_string(config, *knob) != NULL)
            rc = take_one(config, *knob, store, all, err);
    }
    strvec_free(&knobs);
    if (rc == 0)
        return ad_finish(all);
    ad_abandon(all);
    return NULL;
}
