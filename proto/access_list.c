#include "proto/access_list.h"

#include <fnmatch.h>
#include <netdb.h>
#include <string.h>

#include "proto/address.h"

/* One USER/HOST entry. It fits a peer if the user does, and the name or one of the networks. */
struct access_rule {
    char *user;
    char *equivalent; /* another pattern for the user, or NULL */
    char *host_name;  /* may hold wildcards; NULL if the host was given by number */
    bool has_port;    /* $(CONDOR_HOST) may bring one along, and then HTCondor finds no host */
    VEC(struct network) networks;
};

struct access_list {
    VEC(struct access_rule) rules;
    bool denies;
    bool has_host_names;
    bool has_host_patterns;
};

/* A name that cannot be looked up has no addresses, as in HTCondor. */
static void add_addresses(struct access_rule *rule)
{
    struct addrinfo *found = address_resolve(rule->host_name, 0, NULL);

    if (found == NULL)
        return;
    for (const struct addrinfo *one = found; one != NULL; one = one->ai_next) {
        char text[PEER_ADDRESS_MAX];
        struct network network;

        address_numeric(one->ai_addr, text);
        if (network_parse(text, &network))
            vec_push(&rule->networks, network);
    }
    freeaddrinfo(found);
}

static bool read_host(struct access_list *list, struct access_rule *rule, const char *host)
{
    struct network network;

    if (network_parse(host, &network)) {
        vec_push(&rule->networks, network);
        return true;
    }
    if (host[0] == '\0' || strchr(host, '/') != NULL || strchr(host, ':') != strrchr(host, ':'))
        return false;
    rule->host_name = xstrndup(host, strcspn(host, ":"));
    rule->has_port = strchr(host, ':') != NULL;
    if (strchr(host, '*') == NULL)
        add_addresses(rule);
    else if (strcmp(host, "*") != 0)
        list->has_host_patterns = true;
    list->has_host_names |= strcmp(host, "*") != 0;
    return true;
}

static bool read_rule(struct access_list *list, struct access_rule *rule, const char *entry)
{
    const char *slash = strchr(entry, '/');
    struct network network;

    if (slash == NULL && strchr(entry, '@') != NULL) {
        rule->user = xstrdup(entry);
        return read_host(list, rule, "*");
    }
    if (slash == NULL || network_parse(entry, &network)) {
        rule->user = xstrdup("*");
        return read_host(list, rule, entry);
    }
    rule->user = xstrndup(entry, (size_t)(slash - entry));
    /* A number before the slash is a network with a bad mask, and no user. */
    return slash != entry && !network_parse(rule->user, &network) &&
           read_host(list, rule, slash + 1);
}

/* A daemon that mints its own token calls itself condor_pool up to HTCondor 23.0, and then condor.
 */
static char *equivalent_of(const char *user)
{
    if (text_starts_folded(user, "condor@"))
        return xasprintf("condor_pool%s", strchr(user, '@'));
    if (text_starts_folded(user, "condor_pool@"))
        return xasprintf("condor%s", strchr(user, '@'));
    return NULL;
}

static int add_entry(struct access_list *list, const struct config *config, const char *entry,
                     struct allot_err *err)
{
    if (entry[0] == '+')
        return list->denies
                   ? err_set(err, "netgroups such as %s are not supported; list the members", entry)
                   : 0;
    vec_push(&list->rules, (struct access_rule){ 0 });
    if (!read_rule(list, &vec_last(&list->rules), entry))
        return err_set(err, "\"%s\" is not USER@DOMAIN, HOST or USER/HOST", entry);
    if (list->denies && list->has_host_names && config_bool(config, KNOB_NO_DNS))
        return err_set(err, "the names that NO_DNS makes up are not supported; give %s by number",
                       entry);
    if (config_bool(config, KNOB_USE_POOL_USERNAME_EQUIVALENT))
        vec_last(&list->rules).equivalent = equivalent_of(vec_last(&list->rules).user);
    return 0;
}

struct access_list *access_list_read(const struct config *config, const char *knob,
                                     struct allot_err *err)
{
    struct access_list *list = xcalloc(1, sizeof(*list));
    strvec entries = config_list(config, knob);
    struct allot_err fault;

    list->denies = text_starts(knob, KNOB_DENY_);
    for (size_t i = 0; list != NULL && i < entries.count; i++) {
        if (add_entry(list, config, entries.items[i], &fault) < 0) {
            config_fail(config, knob, err, "%s", fault.text);
            access_list_destroy(list);
            list = NULL;
        }
    }
    strvec_free(&entries);
    return list;
}

void access_list_destroy(struct access_list *list)
{
    if (list == NULL)
        return;
    vec_foreach (rule, &list->rules) {
        free(rule->user);
        free(rule->equivalent);
        free(rule->host_name);
        vec_free(&rule->networks);
    }
    vec_free(&list->rules);
    free(list);
}

bool access_list_has_host_patterns(const struct access_list *list)
{
    return list->has_host_patterns;
}

/* A host that is denied by name stays so when it moves to another address. */
bool access_list_needs_hosts(const struct access_list *list)
{
    return list->denies ? list->has_host_names : list->has_host_patterns;
}

struct access_subject access_subject_of(const struct peer *peer, const char *user)
{
    struct access_subject subject = { peer, user, .has_address = false };

    subject.has_address = network_parse(peer->address, &subject.address);
    return subject;
}

/* HTCondor knows only the first star and a last one, and what lies between may be anywhere. */
static bool fits_in_htcondor(const char *pattern, const char *text)
{
    size_t head = strcspn(pattern, "*"), len = strlen(pattern);
    char *middle;
    bool fits;

    if (head == len)
        return strcasecmp(pattern, text) == 0;
    middle =
        xstrndup(pattern + head + 1, len - head - 1 - (head + 1 < len && pattern[len - 1] == '*'));
    fits = strncasecmp(pattern, text, head) == 0 && strcasestr(text + head, middle) != NULL;
    free(middle);
    return fits;
}

/* Where the two readings of a pattern differ, HTCondor's programs get the stricter outcome. */
static bool fits(const struct access_list *list, const struct peer *peer, const char *pattern,
                 const char *text)
{
    bool as_glob = fnmatch(pattern, text, FNM_CASEFOLD | FNM_NOESCAPE) == 0;

    return peer->role == ROLE_FOREIGN && as_glob != list->denies ? fits_in_htcondor(pattern, text)
                                                                 : as_glob;
}

static bool host_fits(const struct access_list *list, const struct access_rule *rule,
                      const struct access_subject *subject)
{
    const struct peer *peer = subject->peer;

    if (rule->has_port && peer->role == ROLE_FOREIGN && !list->denies)
        return false;
    vec_foreach (network, &rule->networks) {
        if (subject->has_address && network_contains(network, &subject->address))
            return true;
    }
    return rule->host_name != NULL &&
           (fits(list, peer, rule->host_name, peer->host) ||
            (peer->role == ROLE_NODE && fits(list, peer, rule->host_name, peer->name)));
}

static bool user_fits(const struct access_list *list, const struct access_rule *rule,
                      const struct access_subject *subject)
{
    const struct peer *peer = subject->peer;

    return fits(list, peer, rule->user, peer->principal) ||
           (subject->user != NULL && fits(list, peer, rule->user, subject->user)) ||
           (peer->role == ROLE_FOREIGN && rule->equivalent != NULL &&
            fits(list, peer, rule->equivalent, peer->principal));
}

bool access_list_fits(const struct access_list *list, const struct access_subject *subject)
{
    vec_foreach (rule, &list->rules) {
        if (user_fits(list, rule, subject) && host_fits(list, rule, subject))
            return true;
    }
    return false;
}
