#include "cli/migrate/condor_site.h"

#include <ctype.h>

#include "base/file.h"
#include "config/daemon_list.h"
#include "config/inspect.h"

#define OWN_FILE "zz-allot.conf"

bool site_has_ours(const struct condor_site *site, const char *knob)
{
    return site->own_file != NULL && text_starts(config_origin(site->config, knob), site->own_file);
}

strvec site_arguments(const struct condor_site *site, const char *daemon)
{
    char *knob = xasprintf("%s_ARGS", daemon);
    const char *text = config_string(site->config, knob);

    free(knob);
    return text_split(text != NULL ? text : "", " \t\"'");
}

const char *site_controller(const struct condor_site *site, const char *daemon)
{
    char *knob = xasprintf("MASTER_%s_CONTROLLER", daemon);
    const char *controller = config_string(site->config, knob);

    free(knob);
    return controller;
}

const struct site_daemon *site_find(const struct condor_site *site, enum site_daemon_kind kind)
{
    vec_foreach (daemon, &site->daemons) {
        if (daemon->kind == kind)
            return daemon;
    }
    return NULL;
}

/* The master gives one to each negotiator but the first, if the site has not. */
static char *local_name_of(const struct condor_site *site, const char *daemon)
{
    strvec words = site_arguments(site, daemon);
    const char *name = strcmp(daemon, "NEGOTIATOR") != 0 ? daemon : NULL;
    char *copy;

    for (size_t i = 0; i + 1 < words.count; i++) {
        if (strcmp(words.items[i], "-local-name") == 0)
            name = words.items[i + 1];
    }
    copy = name != NULL ? xstrdup(name) : NULL;
    strvec_free(&words);
    return copy;
}

static void add_daemon(struct condor_site *site, char *name)
{
    struct site_daemon daemon = { .kind = SITE_OTHER };

    for (char *letter = name; *letter != '\0'; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    vec_foreach (known, &site->daemons) {
        if (strcmp(known->name, name) == 0)
            return;
    }
    daemon.name = xstrdup(name);
    if (daemon_runs(site->config, name, "COLLECTOR")) {
        daemon.kind = strcmp(name, "COLLECTOR") == 0 ? SITE_COLLECTOR : SITE_CHILD_COLLECTOR;
    } else if (daemon_runs(site->config, name, "NEGOTIATOR")) {
        daemon.local_name = local_name_of(site, name);
        daemon.kind = daemon.local_name != NULL ? SITE_NAMED_NEGOTIATOR : SITE_NEGOTIATOR;
    }
    vec_push(&site->daemons, daemon);
}

/* It must have no knobs of its own, and the negotiator must see every slot. */
static void find_defrag(struct condor_site *site)
{
    if (site_find(site, SITE_NEGOTIATOR) == NULL || config_is_set(site->config, KNOB_DEFRAG_ARGS) ||
        config_is_set(site->config, KNOB_NEGOTIATOR_SLOT_CONSTRAINT) ||
        config_is_set(site->config, "NEGOTIATOR." KNOB_NEGOTIATOR_SLOT_CONSTRAINT))
        return;
    vec_foreach (daemon, &site->daemons) {
        if (strcmp(daemon->name, "DEFRAG") == 0)
            daemon->kind = SITE_DEFRAG;
    }
}

int site_open(struct condor_site *site, const char *path, struct allot_err *err)
{
    strvec dirs, names;

    *site = (struct condor_site){ path, .config = config_read_site(path, NULL, false, err) };
    if (site->config == NULL || config_validate_knob(site->config, KNOB_ALLOTD_ROLE, err) < 0)
        return -1;
    dirs = config_list(site->config, KNOB_LOCAL_CONFIG_DIR);
    if (dirs.count > 0)
        site->own_file = path_join(vec_last(&dirs), OWN_FILE);
    names = site_has_ours(site, "MASTER." KNOB_DAEMON_LIST)
                ? config_list(site->config, KNOB_DAEMON_LIST)
                : daemon_list_of(site->config);
    vec_foreach (name, &names)
        add_daemon(site, *name);
    find_defrag(site);
    strvec_free(&dirs);
    strvec_free(&names);
    return 0;
}

void site_close(struct condor_site *site)
{
    vec_foreach (daemon, &site->daemons) {
        free(daemon->name);
        free(daemon->local_name);
    }
    vec_free(&site->daemons);
    free(site->own_file);
    config_destroy(site->config);
}
