/* slot_policy.c - turns knobs into the attributes by which a type of slot decides. */
#include <strings.h>

#include "base/buf.h"
#include "classad/builder.h"
#include "node/node_settings.h"
#include "pool/attr_names.h"

static const struct {
    const char *knob;
    const char *attribute;
    bool is_polled; /* time alone can make it true */
} policy_knobs[] = {
    { KNOB_START, ATTR_START, false },
    { KNOB_RANK, ATTR_RANK, false },
    { KNOB_PREEMPT, ATTR_PREEMPT, true },
    { KNOB_IS_OWNER, ATTR_IS_OWNER, true },
    { KNOB_MAX_JOB_RETIREMENT_TIME, ATTR_MAX_JOB_RETIREMENT_TIME, false },
    { KNOB_MACHINE_MAX_VACATE_TIME, ATTR_MACHINE_MAX_VACATE_TIME, false },
    { KNOB_SLOT_WEIGHT, ATTR_SLOT_WEIGHT, false },
    { KNOB_STATED_RUN_TIME, ATTR_STATED_RUN_TIME, false },
};

struct slot_policy_loader {
    struct node_settings *settings;
    const struct config *config;
    int type;
    struct ad_builder *defaults;
    struct ad_builder *site;
    struct buf knob; /* the one last found */
    struct allot_err *err;
};

/* The value of SLOT_TYPE_<n>_<prefix><name> if there is one, else that of <prefix><name>. */
static const char *find_knob(struct slot_policy_loader *loader, const char *prefix,
                             const char *name)
{
    buf_truncate(&loader->knob, 0);
    buf_printf(&loader->knob, "SLOT_TYPE_%d_%s%s", loader->type, prefix, name);
    if (config_string(loader->config, buf_text(&loader->knob)) == NULL) {
        buf_truncate(&loader->knob, 0);
        buf_printf(&loader->knob, "%s%s", prefix, name);
    }
    return config_string(loader->config, buf_text(&loader->knob));
}

/* Sets an attribute, to text that came from the knob last found. */
static int publish(struct slot_policy_loader *loader, const char *attribute, const char *text)
{
    const char *knob = buf_text(&loader->knob);
    struct ad_builder *ad = config_is_set(loader->config, knob) ? loader->site : loader->defaults;
    struct allot_err cause;

    if (text != NULL && ad_set_text(ad, attribute, span_of(text), SYNTAX_OLD, &cause) < 0)
        return config_fail(loader->config, knob, loader->err, "%s", cause.text);
    return 0;
}

static bool in_word(char c)
{
    return ascii_digit(c) || c == '_' || c == '.' ||
           (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z');
}

/* MODIFY_REQUEST_EXPR_* is written from the job's side, and Consumption* from the slot's. */
static void add_with_sides_swapped(struct buf *out, const char *text)
{
    bool quoted = false;

    for (const char *at = text; *at != '\0';) {
        bool starts_name = !quoted && (at == text || !in_word(at[-1]));

        if (starts_name && text_starts_folded(at, "MY.")) {
            buf_puts(out, "TARGET.");
            at += strlen("MY.");
        } else if (starts_name && text_starts_folded(at, "TARGET.")) {
            buf_puts(out, "MY.");
            at += strlen("TARGET.");
        } else {
            if (*at == '"' && (at == text || at[-1] != '\\'))
                quoted = !quoted;
            buf_putc(out, *at++);
        }
    }
}

static int publish_consumption(struct slot_policy_loader *loader, const struct resource *resource)
{
    const char *text = find_knob(loader, "CONSUMPTION_", resource->name.text);
    struct buf swapped = { 0 };
    int rc;

    if (text != NULL)
        return publish(loader, resource->consumption.text, text);
    text = find_knob(loader, "MODIFY_REQUEST_EXPR_REQUEST", resource->name.text);
    if (text == NULL)
        return 0;
    add_with_sides_swapped(&swapped, text);
    rc = publish(loader, resource->consumption.text, buf_text(&swapped));
    buf_free(&swapped);
    return rc;
}

static void publish_offline(struct slot_policy_loader *loader, const struct resource *resource)
{
    const char *ids = find_knob(loader, "OFFLINE_MACHINE_RESOURCE_", resource->name.text);
    struct buf list = { 0 };
    struct span id;

    for (struct span rest = span_of(ids != NULL ? ids : "");
         span_next_word(&rest, LIST_SEPARATORS "\"", &id);)
        buf_printf(&list, "%s%.*s", list.len > 0 ? "," : "", SPAN_ARGS(id));
    if (list.len > 0)
        ad_set_string(loader->site, resource->offline.text, buf_text(&list));
    buf_free(&list);
}

static int publish_listed(struct slot_policy_loader *loader, const char *list_knob)
{
    const char *list = find_knob(loader, "", list_knob);
    strvec names = text_split(list != NULL ? list : "", LIST_SEPARATORS);
    int rc = 0;

    vec_foreach (name, &names) {
        if (rc == 0)
            rc = publish(loader, *name, find_knob(loader, "", *name));
    }
    strvec_free(&names);
    return rc;
}

static int publish_all(struct slot_policy_loader *loader)
{
    struct node_settings *settings = loader->settings;
    const char *label;

    if (publish_listed(loader, KNOB_STARTD_ATTRS) < 0 ||
        publish_listed(loader, KNOB_STARTD_EXPRS) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_SIZE(policy_knobs); i++) {
        const char *text = find_knob(loader, "", policy_knobs[i].knob);

        if (publish(loader, policy_knobs[i].attribute, text) < 0)
            return -1;
        if (policy_knobs[i].is_polled && text != NULL && strcasecmp(text, "false") != 0)
            settings->needs_polling = true;
    }
    for (size_t i = 0; i < settings->resources->count; i++) {
        if (publish_consumption(loader, &settings->resources->items[i]) < 0)
            return -1;
        publish_offline(loader, &settings->resources->items[i]);
    }
    label = find_knob(loader, "", KNOB_BACKGROUND_JOB_LABEL);
    return publish(loader, ATTR_IS_BACKGROUND_JOB,
                   settings->background_resource != NULL && label != NULL ? label : "false");
}

int slot_policy_load(struct node_settings *settings, const struct config *config, int type,
                     struct allot_err *err)
{
    struct slot_policy_loader loader = {
        .settings = settings,
        .config = config,
        .type = type,
        .defaults = ad_begin(settings->store),
        .site = ad_begin(settings->store),
        .err = err,
    };
    int rc = publish_all(&loader);

    vec_push(&settings->policies,
             (struct slot_policy){ type, ad_finish(loader.defaults), ad_finish(loader.site) });
    buf_free(&loader.knob);
    return rc;
}
