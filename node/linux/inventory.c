/* inventory.c - custom resources that a script finds, as condor_gpu_discovery does. */
#include <stdio.h>
#include <strings.h>

#include "classad/print.h"
#include "node/linux/host.h"
#include "pool/attr_names.h"
#include "pool/device.h"

static const char INVENTORY_PREFIX[] = "MACHINE_RESOURCE_INVENTORY_";

enum {
    OUTPUT_BYTES_MAX = 4 << 20
};

static int run_command(const char *command, struct buf *text, struct allot_err *err)
{
    FILE *output = popen(command, "re");
    size_t got;
    int status;

    if (output == NULL)
        return err_sys(err, "cannot run it");
    while (text->len <= OUTPUT_BYTES_MAX &&
           (got = fread(buf_reserve(text, BUFSIZ), 1, BUFSIZ, output)) > 0)
        buf_commit(text, got);
    status = pclose(output);
    if (text->len > OUTPUT_BYTES_MAX)
        return err_set(err, "the command printed more than %d bytes", OUTPUT_BYTES_MAX);
    text_mend_line_ends(text->data, text->len);
    return status == 0 ? 0 : err_set(err, "the command failed");
}

static int read_command(const char *command, struct ad_builder *ad, struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = run_command(command, &text, err);
    struct span rest = span_without_bom((struct span){ buf_text(&text), text.len }), line;

    for (size_t number = 1; rc == 0 && span_next_line(&rest, &line); number++) {
        line = span_trim(line);
        if (line.len > 0 && line.data[0] != '#' && line.data[0] != '-' &&
            ad_set_line(ad, line, SYNTAX_OLD, err) < 0)
            rc = err_prefix(err, "line %zu of its output", number);
    }
    buf_free(&text);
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

static const struct term *record_in(const struct ad_attr *attr)
{
    return attr->expr != NULL && expr_term(attr->expr)->kind == TERM_RECORD ? expr_term(attr->expr)
                                                                            : NULL;
}

/* Whether a nested ad is about this device, by its id or else by its name. */
static bool describes(const struct ad_attr *attr, const char *id)
{
    const struct term *record = record_in(attr);
    const char *own_id = record != NULL ? device_property_text(record, ATTR_ID) : NULL;

    return record != NULL && strcasecmp(own_id != NULL ? own_id : attr->name->spelling, id) == 0;
}

/* Those that `overriding`, which may be NULL, has as well are left out. */
static void print_properties(struct buf *out, const struct term *record,
                             const struct term *overriding)
{
    for (size_t i = 0; record != NULL && i < record->count; i++) {
        const struct ad_name *name = record->operands[i].name;

        if (ad_key_equals(name->key, ad_key(ATTR_ID)) ||
            (overriding != NULL && device_property(overriding, name->key) != NULL))
            continue;
        buf_puts(out, "; ");
        ad_name_print(out, name->spelling);
        buf_puts(out, " = ");
        term_print(out, record->operands[i].operands, SYNTAX_NEW);
    }
}

/* Joins the device's own nested ad and Common into the attribute that a slot has for it. */
static int publish_device(const char *resource, const char *id, const struct ad *found,
                          struct ad_builder *all, struct allot_err *err)
{
    char *attribute = device_attribute(resource, span_of(id));
    const struct term *common = NULL, *own = NULL;
    struct buf text = { 0 };
    struct ad_attr attr;
    int rc = 0;

    for (struct ad_cursor cursor = { .ad = found }; ad_next(&cursor, &attr);) {
        if (describes(&attr, "Common"))
            common = record_in(&attr);
        else if (describes(&attr, id))
            own = record_in(&attr);
        else
            continue;
        ad_unset(all, attr.name->spelling);
    }
    buf_puts(&text, "[ " ATTR_ID " = ");
    value_print(&text, value_string(id), SYNTAX_NEW);
    print_properties(&text, own, NULL);
    print_properties(&text, common, own);
    buf_puts(&text, " ]");
    if (own != NULL || common != NULL)
        rc = ad_set_text(all, attribute, span_of(buf_text(&text)), SYNTAX_NEW, err);
    buf_free(&text);
    free(attribute);
    return rc;
}

static int publish_found(const char *resource, const struct ad *found, struct ad_builder *all,
                         struct allot_err *err)
{
    char *detected = xasprintf("Detected%s", resource);
    strvec ids = text_split(ad_text(found, detected), LIST_SEPARATORS);
    int rc = 0;

    ad_set_all(all, found);
    for (size_t i = 0; rc == 0 && i < ids.count; i++)
        rc = publish_device(resource, ids.items[i], found, all, err);
    strvec_free(&ids);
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

    if (rc == 0)
        rc = publish_found(knob + strlen(INVENTORY_PREFIX), found, all, &cause);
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
