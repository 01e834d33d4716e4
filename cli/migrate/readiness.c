#include "cli/migrate/readiness.h"

#include "cli/lint/foreign.h"
#include "cli/lint/start_faults.h"
#include "cli/migrate/role_file.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/cedar/security.h"
#include "proto/level_knob.h"

/* Of the knobs that allotd does not honour, those that a negotiator would have. */
#define NEGOTIATORS_KNOBS "NEGOTIATOR_* ACCOUNTANT_* GROUP_* HFS_* CLASSAD_USER_*"
#define KNOWN_ARGUMENTS "-f -foreground -local-name -n -name -p -port -sock"
#define LACKING_METHODS "KERBEROS SCITOKEN* MUNGE NTSSPI CLAIMTOBE FS_REMOTE"

enum {
    OLDEST_RELEASE = 10 /* the first with the key exchange */
};

struct inquiry {
    enum daemon_role role;
    const struct condor_site *site;
    struct ad_store *store;
    struct site_readiness found;
};

PRINTF_LIKE(2, 3) static void say(strvec *sentences, const char *format, ...)
{
    struct buf text = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    vec_foreach (said, sentences) {
        if (strcmp(*said, text.data) == 0) {
            buf_free(&text);
            return;
        }
    }
    vec_push(sentences, buf_take(&text));
}

/* The machine's daemons. */

static void check_arguments(struct inquiry *inquiry, const struct site_daemon *daemon)
{
    strvec words = site_arguments(inquiry->site, daemon->name);

    vec_foreach (word, &words) {
        if (!lint_fits_any(KNOWN_ARGUMENTS, *word) && **word == '-')
            say(&inquiry->found.obstacles, "%s_ARGS has %s, which allotd does not take",
                daemon->name, *word);
    }
    strvec_free(&words);
}

static void check_manager_daemons(struct inquiry *inquiry)
{
    const struct condor_site *site = inquiry->site;
    const struct site_daemon *negotiator = site_find(site, SITE_NEGOTIATOR);
    strvec *obstacles = &inquiry->found.obstacles;

    if (negotiator != NULL && site_controller(site, negotiator->name) != NULL)
        say(obstacles,
            "%s turns the negotiator on and off, and a whole manager always negotiates; stay with "
            "the negotiator alone",
            site_controller(site, negotiator->name));
    else if (negotiator != NULL && config_is_set(site->config, KNOB_MASTER_HA_LIST))
        say(obstacles, "MASTER_HA_LIST is set, and a whole manager always negotiates");
    else if (negotiator == NULL && site_find(site, SITE_NAMED_NEGOTIATOR) != NULL)
        say(obstacles, "each negotiator here has a local name, and a whole manager would be one "
                       "more, for all slots");
    else if (negotiator == NULL)
        say(&inquiry->found.notes, "this machine runs no negotiator, but allotd will negotiate");
    if (site_find(site, SITE_CHILD_COLLECTOR) != NULL)
        say(&inquiry->found.notes, "%s and any other child collector stay HTCondor's",
            site_find(site, SITE_CHILD_COLLECTOR)->name);
    if (!site_has_ours(site, KNOB_SEC_COLLECTOR_DEFAULT_SESSION_DURATION) &&
        daemon_role_of(site->config) != DAEMON_ROLE_MANAGER)
        say(&inquiry->found.notes, "each daemon loses one update in the switch, unless you run "
                                   "`allot migrate -short-sessions` a day before");
}

/* False if there is nothing here for allotd to do in this role. */
static bool check_place(struct inquiry *inquiry)
{
    const struct condor_site *site = inquiry->site;
    bool has_collector = site_find(site, SITE_COLLECTOR) != NULL;
    const char *lack = NULL;

    if (inquiry->role == DAEMON_ROLE_MANAGER && !has_collector)
        lack = "DAEMON_LIST has no COLLECTOR, so this is no central manager";
    else if (inquiry->role == DAEMON_ROLE_NEGOTIATOR && site_find(site, SITE_NEGOTIATOR) == NULL &&
             site_find(site, SITE_NAMED_NEGOTIATOR) == NULL)
        lack = "DAEMON_LIST has no negotiator to replace";
    else if (inquiry->role == DAEMON_ROLE_SHADOW && !has_collector &&
             config_string(site->config, KNOB_COLLECTOR_HOST) == NULL)
        lack = "COLLECTOR_HOST is not set, so there is no pool to read";
    if (lack != NULL)
        say(&inquiry->found.obstacles, "%s", lack);
    else if (inquiry->role == DAEMON_ROLE_MANAGER)
        check_manager_daemons(inquiry);
    return lack == NULL;
}

/* The configuration, as one allotd would read it. */

static bool can_call_other_hosts(const struct security *security)
{
    const struct sec_policy *client = &security->negotiator->client;

    return client->is_host_based ||
           (method_list_bits(&client->methods) & (AUTH_TOKEN | AUTH_PASSWORD)) != 0;
}

/* The first that the site has named for the level, and that only HTCondor has. The caller frees it.
 */
static char *lacking_method(const struct config *config, const char *knob)
{
    strvec methods = config_list(config, knob);
    char *lacking = NULL;

    vec_foreach (method, &methods) {
        if (lacking == NULL && config_is_set(config, knob) &&
            lint_fits_any(LACKING_METHODS, *method))
            lacking = xstrdup(*method);
    }
    strvec_free(&methods);
    return lacking;
}

static void check_server_methods(struct inquiry *inquiry, const struct config *whole,
                                 const struct security *security)
{
    static const enum permission needed[] = { PERMIT_READ, PERMIT_ADVERTISE_STARTD,
                                              PERMIT_ADVERTISE_SCHEDD };
    static const struct level_knobs kind = { KNOB_SEC_, "_AUTHENTICATION_METHODS", NULL };
    struct config *config = config_view(whole, SUBSYSTEM_COLLECTOR);

    for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
        const struct sec_policy *level = &security->levels[needed[i]];
        struct knob_name knob = level_knob(config, kind, permission_name(needed[i]));
        char *lacking = lacking_method(config, knob.text);
        bool has_no_other = (method_list_bits(&level->methods) & ~(unsigned)AUTH_FS) == 0;

        if (lacking != NULL && !level->is_host_based)
            say(has_no_other ? &inquiry->found.obstacles : &inquiry->found.notes,
                "%s: %s: allotd lacks %s, so other machines need IDTOKENS, PASSWORD or SSL",
                config_origin(config, knob.text), knob.text, lacking);
        free(lacking);
    }
    if (config_is_set(config, KNOB_CONDOR_VIEW_HOST))
        say(&inquiry->found.notes,
            "%s: CONDOR_VIEW_HOST: on another machine, it must take IDTOKENS "
            "or PASSWORD from allotd, or its address",
            config_origin(config, KNOB_CONDOR_VIEW_HOST));
    config_destroy(config);
}

static void check_methods(struct inquiry *inquiry, const struct config *config,
                          const struct security *security)
{
    enum daemon_role role = daemon_role_of(config);
    bool is_family = site_find(inquiry->site, SITE_COLLECTOR) != NULL &&
                     config_bool(config, KNOB_SEC_USE_FAMILY_SESSION);

    if (role == DAEMON_ROLE_MANAGER)
        check_server_methods(inquiry, config, security);
    else if (role == DAEMON_ROLE_NEGOTIATOR && !is_family && !can_call_other_hosts(security))
        say(&inquiry->found.obstacles, "the collector is not under this master, and allotd can "
                                       "call it only with IDTOKENS or PASSWORD");
    else if (role == DAEMON_ROLE_SHADOW && !security->levels[PERMIT_READ].is_host_based &&
             !can_call_other_hosts(security))
        say(&inquiry->found.obstacles,
            "readers must authenticate, and allotd can do that only with IDTOKENS or PASSWORD");
    if (role == DAEMON_ROLE_NEGOTIATOR && !security->levels[PERMIT_ADMINISTRATOR].is_host_based &&
        method_list_bits(&security->levels[PERMIT_ADMINISTRATOR].methods) == 0)
        say(&inquiry->found.notes, "allotd has none of the methods that give ADMINISTRATOR, so "
                                   "set priorities with `allot userprio`");
}

static void note_ignored_knobs(struct inquiry *inquiry, const struct config *config)
{
    strvec names = config_names(config);

    vec_foreach (name, &names) {
        const struct foreign_knobs *family = knob_find(*name) == NULL ? foreign_find(*name) : NULL;

        if (family != NULL && family->standing == STANDING_UNSUPPORTED &&
            config_is_set(config, *name) &&
            (daemon_role_of(config) == DAEMON_ROLE_MANAGER ||
             lint_fits_any(NEGOTIATORS_KNOBS, *name)))
            say(&inquiry->found.notes, "%s: %s: %s", config_origin(config, *name), *name,
                family->advice);
    }
    strvec_free(&names);
}

/* The lint knows which lists would shut daemons out, and what allotd relies on. */
static void ask_lint(struct inquiry *inquiry, struct config *config)
{
    struct lint lint = { .config = config, .store = inquiry->store };

    check_security(&lint);
    check_htcondor_pool(&lint);
    vec_foreach (finding, &lint.findings) {
        bool shuts_out = text_starts_folded(finding->knob, KNOB_ALLOW_) &&
                         daemon_role_of(config) == DAEMON_ROLE_MANAGER;

        if (shuts_out || text_starts_folded(finding->knob, "SEC_ENABLE_"))
            say(shuts_out ? &inquiry->found.obstacles : &inquiry->found.notes, "%s: %s: %s",
                finding->origin, finding->knob, finding->text);
    }
    lint_findings_free(&lint);
}

static void check_config(struct inquiry *inquiry, struct config *config)
{
    strvec faults = { 0 }, warnings = { 0 };
    struct security *security = NULL;

    start_faults(config, inquiry->store, &faults, &warnings);
    vec_foreach (fault, &faults)
        say(&inquiry->found.obstacles, "%s", *fault);
    if (faults.count == 0)
        security = security_create(config, inquiry->store, NULL);
    if (security != NULL)
        check_methods(inquiry, config, security);
    if (security != NULL && daemon_role_of(config) != DAEMON_ROLE_SHADOW) {
        vec_foreach (warning, &warnings)
            say(&inquiry->found.notes, "%s", *warning);
        ask_lint(inquiry, config);
    }
    note_ignored_knobs(inquiry, config);
    security_destroy(security);
    strvec_free(&faults);
    strvec_free(&warnings);
}

static void check_allotd(struct inquiry *inquiry, enum daemon_role role, const char *local_name)
{
    struct allot_err err;
    struct config *config = daemon_config_read_as(role, inquiry->site->path, local_name, &err);

    if (config != NULL)
        check_config(inquiry, config);
    else
        say(&inquiry->found.obstacles, "%s", err.text);
    config_destroy(config);
}

static void check_each_allotd(struct inquiry *inquiry)
{
    if (inquiry->role == DAEMON_ROLE_SHADOW)
        check_allotd(inquiry, DAEMON_ROLE_SHADOW, NULL);
    vec_foreach (daemon, &inquiry->site->daemons) {
        if (program_of(daemon, inquiry->role) != PROGRAM_ALLOTD)
            continue;
        check_arguments(inquiry, daemon);
        check_allotd(inquiry,
                     daemon->kind == SITE_COLLECTOR ? DAEMON_ROLE_MANAGER : DAEMON_ROLE_NEGOTIATOR,
                     daemon->local_name);
    }
}

/* The live pool. */

static bool is_type(const struct ad *ad, const char *type)
{
    return strcasecmp(ad_text(ad, ATTR_MY_TYPE), type) == 0;
}

static bool is_too_old(const struct inquiry *inquiry, const struct ad *ad)
{
    const char *version = strchr(ad_text(ad, ATTR_CONDOR_VERSION), ' ');

    return version != NULL && strtol(version, NULL, 10) < OLDEST_RELEASE &&
           (is_type(ad, ADTYPE_SCHEDD) || is_type(ad, ADTYPE_COLLECTOR) ||
            (inquiry->role == DAEMON_ROLE_MANAGER && is_type(ad, ADTYPE_SLOT)));
}

static bool has_unknown_method(const struct inquiry *inquiry, const struct ad *ad)
{
    return inquiry->role == DAEMON_ROLE_MANAGER &&
           lint_fits_any(LACKING_METHODS, ad_text(ad, ATTR_AUTHENTICATION_METHOD));
}

static bool negotiates_elsewhere(const struct inquiry *inquiry, const struct ad *ad)
{
    return inquiry->role == DAEMON_ROLE_MANAGER && is_type(ad, ADTYPE_NEGOTIATOR) &&
           site_find(inquiry->site, SITE_NEGOTIATOR) == NULL;
}

static void check_pool(struct inquiry *inquiry, const advec *pool)
{
    static const struct {
        bool (*applies)(const struct inquiry *inquiry, const struct ad *ad);
        const char *what;
        const char *attribute;
    } faults[] = {
        { is_too_old, "from releases before 10.0", ATTR_CONDOR_VERSION },
        { has_unknown_method, "sent with a method that allotd lacks", ATTR_AUTHENTICATION_METHOD },
        { negotiates_elsewhere, "of a negotiator that allotd would not replace", ATTR_MACHINE },
    };

    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        const struct ad *example = NULL;
        size_t count = 0;

        vec_foreach (ad, pool) {
            if (faults[i].applies(inquiry, *ad) && count++ == 0)
                example = *ad;
        }
        if (example != NULL)
            say(&inquiry->found.obstacles, "the pool has ads %s: %zu, such as %s (%s)",
                faults[i].what, count, ad_text(example, ATTR_NAME),
                ad_text(example, faults[i].attribute));
    }
}

struct site_readiness readiness_for(enum daemon_role role, const struct condor_site *site,
                                    const advec *pool)
{
    struct inquiry inquiry = { role, site, .store = ad_store_create() };

    if (check_place(&inquiry)) {
        check_each_allotd(&inquiry);
        check_pool(&inquiry, pool);
    }
    ad_store_destroy(inquiry.store);
    return inquiry.found;
}

void readiness_free(struct site_readiness *readiness)
{
    strvec_free(&readiness->obstacles);
    strvec_free(&readiness->notes);
}
