/* daemon_checks.c - faults that show only when allotd or allot-node reads its knobs. */
#include <errno.h>

#include "base/pattern.h"
#include "cli/lint/checks.h"
#include "cli/lint/start_faults.h"
#include "config/daemon_role.h"
#include "node/node.h"

#define INVENTORY_PREFIX "MACHINE_RESOURCE_INVENTORY_"

static void try_allotd(struct lint *lint)
{
    strvec faults = { 0 }, warnings = { 0 };
    struct allot_err err;
    struct config *config = daemon_config_read(lint->request->config_path, NULL, &err);

    if (config != NULL)
        start_faults(config, lint->store, &faults, &warnings);
    else
        vec_push(&faults, xstrdup(err.text));
    /* A file that we may not read may well be open to allotd's account. */
    vec_foreach (fault, &faults)
        lint_report_placed(
            lint, text_ends(*fault, strerror(EACCES)) ? SEVERITY_WARNING : SEVERITY_ERROR, *fault);
    vec_foreach (warning, &warnings)
        lint_report_placed(lint, SEVERITY_WARNING, *warning);
    strvec_free(&faults);
    strvec_free(&warnings);
    config_destroy(config);
}

/* A node runs each inventory before it reads its slots, and so learns of the resource. */
static void assume_inventories(struct config *config)
{
    strvec names = config_names(config);

    vec_foreach (name, &names) {
        if (text_starts_folded(*name, INVENTORY_PREFIX) && config_is_set(config, *name)) {
            char *line = xasprintf("MACHINE_RESOURCE_%s = 0", *name + strlen(INVENTORY_PREFIX));

            config_read_text(config, line, config_origin(config, *name), NULL);
            free(line);
        }
    }
    strvec_free(&names);
}

/* Whether condor_startd could read the shares of every slot type. It knows more forms than we do.
 */
static bool has_startds_shares(const struct config *config)
{
    static const char form[] = "^([,\\s]*+(\\w+\\s*=\\s*)?(auto\\w*|minimal|[\\d.]+\\s*(%|/"
                               "\\s*\\d+|[KMGT]B?)?)(\\s*:.*)?)*[,\\s]*$";
    struct pattern *shares = pattern_create(form, true, NULL);
    strvec names = config_names(config);
    bool fits = true;

    vec_foreach (name, &names) {
        if (lint_fits_any("SLOT_TYPE_[0-9] SLOT_TYPE_[0-9][0-9]", *name) &&
            config_is_set(config, *name))
            fits = fits && pattern_apply(shares, config_string(config, *name), "", NULL);
    }
    strvec_free(&names);
    pattern_destroy(shares);
    return fits;
}

/* Whether a fault that allot-node finds may be none, since condor_startd is who reads the slots. */
static bool may_be_for_startd(const struct config *config, const char *fault)
{
    bool is_htcondors = config_is_set(config, KNOB_DAEMON_LIST);

    /* `allot init` gives a manager's config a node's certificate too. */
    if (config_is_set(config, KNOB_TLS_NODE_CERT) &&
        !(is_htcondors && config_is_set(config, KNOB_TLS_MANAGER_CERT)))
        return false;
    return strstr(fault, ": SLOT_TYPE_") != NULL ? has_startds_shares(config) : is_htcondors;
}

static void try_allot_node(struct lint *lint)
{
    struct allot_err err;
    struct config *config = config_read_site(lint->request->config_path, "STARTD", false, &err);
    struct node_settings *node = NULL;

    if (config != NULL && config_validate(config, &err) == 0) {
        assume_inventories(config);
        node = node_settings_create(config, lint->store, &err);
    }
    if (node == NULL && config != NULL && may_be_for_startd(config, err.text)) {
        char *text = xasprintf("%s (for allot-node; condor_startd may take it)", err.text);

        lint_report_placed(lint, SEVERITY_WARNING, text);
        free(text);
    } else if (node == NULL) {
        lint_report_placed(lint, SEVERITY_ERROR, err.text);
    }
    node_settings_destroy(node);
    config_destroy(config);
}

void check_daemons(struct lint *lint)
{
    try_allotd(lint);
    try_allot_node(lint);
}
