#include "config/host_facts.h"

#include <ctype.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <pwd.h>
#include <strings.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "config/inspect.h"

enum {
    SYSTEM_FILE_BYTES_MAX = 64 << 10
};

/* `detail` is the row's, and tells apart the facts that share a function. */
typedef char *fact_finder(const struct config *config, const char *detail);

static struct utsname kernel_names(void)
{
    struct utsname names = { 0 };

    uname(&names);
    return names;
}

static char *find_machine(const struct config *config, const char *detail)
{
    char *machine = xstrdup(kernel_names().machine);

    (void)config;
    if (strcmp(detail, "ARCH") == 0 && strcmp(machine, "x86_64") == 0)
        machine[0] = 'X';
    return machine;
}

static char *canonical_name(const char *host)
{
    struct addrinfo hints = { .ai_flags = AI_CANONNAME }, *found;
    char *name;

    if (getaddrinfo(host, NULL, &hints, &found) != 0)
        return xstrdup(host);
    name = xstrdup(strchr(found->ai_canonname, '.') != NULL ? found->ai_canonname : host);
    freeaddrinfo(found);
    return name;
}

static char *find_full_hostname(const struct config *config, const char *detail)
{
    struct utsname names = kernel_names();
    const char *given = config_string(config, KNOB_NETWORK_HOSTNAME);
    const char *domain = config_string(config, KNOB_DEFAULT_DOMAIN_NAME);
    const char *host = given != NULL ? given : names.nodename;

    (void)detail;
    if (strchr(host, '.') != NULL)
        return xstrdup(host);
    if (domain != NULL)
        return xasprintf("%s.%s", host, domain + (domain[0] == '.'));
    return given != NULL ? xstrdup(host) : canonical_name(host);
}

static char *find_hostname(const struct config *config, const char *detail)
{
    struct utsname names = kernel_names();
    const char *given = config_string(config, KNOB_NETWORK_HOSTNAME);
    const char *host = given != NULL ? given : names.nodename;

    (void)detail;
    return xstrndup(host, strcspn(host, "."));
}

/* That of the first interface that is up, and loopback's only if there is no other. */
static char *find_address(const struct config *config, const char *version)
{
    int family = strcmp(version, "6") == 0 ? AF_INET6 : AF_INET;
    socklen_t size = family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    struct ifaddrs *interfaces = NULL;
    char text[NI_MAXHOST];
    char *found = NULL;

    (void)config;
    getifaddrs(&interfaces);
    for (struct ifaddrs *at = interfaces; at != NULL && found == NULL; at = at->ifa_next) {
        if (at->ifa_addr != NULL && at->ifa_addr->sa_family == family &&
            (at->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP &&
            getnameinfo(at->ifa_addr, size, text, sizeof(text), NULL, 0, NI_NUMERICHOST) == 0 &&
            strchr(text, '%') == NULL)
            found = xstrdup(text);
    }
    freeifaddrs(interfaces);
    return found != NULL ? found : xstrdup(family == AF_INET ? "127.0.0.1" : "::1");
}

/* IPv4's, unless only IPv6 leads anywhere. */
static char *find_main_address(const struct config *config, const char *detail)
{
    char *ipv4 = find_address(config, "4"), *ipv6 = find_address(config, "6");
    bool is_ipv6 = strcmp(ipv4, "127.0.0.1") == 0 && strcmp(ipv6, "::1") != 0;
    char *fact = xstrdup(strcmp(detail, "is IPv6") == 0 ? (is_ipv6 ? "true" : "false")
                                                        : (is_ipv6 ? ipv6 : ipv4));

    free(ipv4);
    free(ipv6);
    return fact;
}

/* A core is counted at the first of its threads. */
static long count_physical_cores(void)
{
    long threads = sysconf(_SC_NPROCESSORS_CONF), cores = 0;

    for (long cpu = 0; cpu < threads; cpu++) {
        char *path = xasprintf("/sys/devices/system/cpu/cpu%ld/topology/thread_siblings_list", cpu);
        struct buf siblings = { 0 };

        if (file_read(path, SYSTEM_FILE_BYTES_MAX, &siblings, NULL) == 0)
            cores += strtol(buf_text(&siblings), NULL, 10) == cpu;
        buf_free(&siblings);
        free(path);
    }
    return cores > 0 ? cores : sysconf(_SC_NPROCESSORS_ONLN);
}

static char *find_cpus(const struct config *config, const char *counted)
{
    bool threads =
        strcmp(counted, "threads") == 0 ||
        (strcmp(counted, "chosen") == 0 && config_bool(config, KNOB_COUNT_HYPERTHREAD_CPUS));

    return xasprintf("%ld", threads ? sysconf(_SC_NPROCESSORS_ONLN) : count_physical_cores());
}

/* A pilot inside another batch system's job has only what that system gave it. */
static char *find_cpus_limit(const struct config *config, const char *detail)
{
    static const char *const variables[] = { "OMP_THREAD_LIMIT", "SLURM_CPUS_ON_NODE" };
    int64_t cpus = config_int(config, KNOB_DETECTED_CPUS), limit;

    (void)detail;
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        const char *text = getenv(variables[i]);

        if (text != NULL && text_to_int(text, &limit) && limit > 0 && limit < cpus)
            cpus = limit;
    }
    return xasprintf("%lld", (long long)cpus);
}

static char *find_memory(const struct config *config, const char *detail)
{
    (void)config;
    (void)detail;
    return xasprintf("%lld", ((long long)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) >> 20);
}

static char *os_release_field(const char *field)
{
    struct buf text = { 0 };
    struct span rest, line, word;
    char *value = NULL;

    file_read("/etc/os-release", SYSTEM_FILE_BYTES_MAX, &text, NULL);
    rest = span_of(buf_text(&text));
    while (value == NULL && span_next_line(&rest, &line)) {
        if (span_next_word(&line, "=", &word) && span_equals(word, field) &&
            span_next_word(&line, "=\"", &word))
            value = span_dup(word);
    }
    buf_free(&text);
    return value != NULL ? value : xstrdup("");
}

static char *find_os_name(const struct config *config, const char *detail)
{
    static const char *const spellings[][2] = {
        { "almalinux", "AlmaLinux" }, { "amzn", "AmazonLinux" },       { "centos", "CentOS" },
        { "rhel", "RedHat" },         { "opensuse-leap", "openSUSE" },
    };
    char *id = os_release_field("ID");

    (void)config;
    (void)detail;
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
        if (strcmp(id, spellings[i][0]) == 0) {
            free(id);
            return xstrdup(spellings[i][1]);
        }
    }
    id[0] = (char)toupper((unsigned char)id[0]);
    return id;
}

static char *find_os_long_name(const struct config *config, const char *field)
{
    (void)config;
    return os_release_field(field);
}

/* 9.4 is 9, or in full 904. */
static char *find_os_version(const struct config *config, const char *part)
{
    char *text = os_release_field("VERSION_ID"), *end;
    long major = strtol(text, &end, 10);
    long minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;

    (void)config;
    free(text);
    return strcmp(part, "major") == 0 ? xasprintf("%ld", major)
                                      : xasprintf("%ld%02ld", major, minor);
}

static char *find_user(const struct config *config, const char *detail)
{
    const struct passwd *user = getpwuid(getuid());

    (void)config;
    (void)detail;
    return user != NULL ? xstrdup(user->pw_name) : NULL;
}

static char *find_home(const struct config *config, const char *account)
{
    const struct passwd *user = getpwnam(account);

    (void)config;
    return user != NULL ? xstrdup(user->pw_dir) : NULL;
}

static char *find_id(const struct config *config, const char *kind)
{
    (void)config;
    if (strcmp(kind, "user") == 0)
        return xasprintf("%u", getuid());
    if (strcmp(kind, "group") == 0)
        return xasprintf("%u", getgid());
    return xasprintf("%d", strcmp(kind, "parent") == 0 ? getppid() : getpid());
}

static char *find_is_root(const struct config *config, const char *detail)
{
    (void)config;
    (void)detail;
    return xstrdup(getuid() == 0 ? "true" : "false");
}

static char *find_subsystem(const struct config *config, const char *otherwise)
{
    return xstrdup(config_subsystems(config)->count > 0 ? config_subsystems(config)->items[0]
                                                        : otherwise);
}

static char *find_is_subsystem(const struct config *config, const char *subsystem)
{
    bool found = config_subsystems(config)->count == 0 && strcmp(subsystem, "TOOL") == 0;

    for (size_t i = 0; i < config_subsystems(config)->count; i++)
        found |= strcasecmp(config_subsystems(config)->items[i], subsystem) == 0;
    return xstrdup(found ? "true" : "false");
}

static const struct fact {
    const char *name;
    fact_finder *find;
    const char *detail;
} facts[] = {
    { "ARCH", find_machine, "ARCH" },
    { "CondorIsAdmin", find_is_root, "" },
    { "DETECTED_CORES", find_cpus, "threads" },
    { KNOB_DETECTED_CPUS, find_cpus, "chosen" },
    { "DETECTED_CPUS_LIMIT", find_cpus_limit, "" },
    { "DETECTED_MEMORY", find_memory, "" },
    { "DETECTED_PHYSICAL_CPUS", find_cpus, "cores" },
    { KNOB_FULL_HOSTNAME, find_full_hostname, "" },
    { "HOSTNAME", find_hostname, "" },
    { "IP_ADDRESS", find_main_address, "" },
    { "IP_ADDRESS_IS_IPV6", find_main_address, "is IPv6" },
    { "IPV4_ADDRESS", find_address, "4" },
    { "IPV6_ADDRESS", find_address, "6" },
    { "IsCollector", find_is_subsystem, "COLLECTOR" },
    { "IsMaster", find_is_subsystem, "MASTER" },
    { "IsNegotiator", find_is_subsystem, "NEGOTIATOR" },
    { "IsSchedd", find_is_subsystem, "SCHEDD" },
    { "IsShadow", find_is_subsystem, "SHADOW" },
    { "IsStartd", find_is_subsystem, "STARTD" },
    { "IsStarter", find_is_subsystem, "STARTER" },
    { "IsSubmit", find_is_subsystem, "SUBMIT" },
    { "IsTool", find_is_subsystem, "TOOL" },
    { "LOCALNAME", find_subsystem, "TOOL" },
    { "OPSYSLONGNAME", find_os_long_name, "PRETTY_NAME" },
    { "OPSYSMAJORVER", find_os_version, "major" },
    { "OPSYSNAME", find_os_name, "" },
    { "OPSYSVER", find_os_version, "full" },
    { "PID", find_id, "process" },
    { "PPID", find_id, "parent" },
    { "REAL_GID", find_id, "group" },
    { "REAL_UID", find_id, "user" },
    { "SUBSYSTEM", find_subsystem, "TOOL" },
    { "TILDE", find_home, "condor" },
    { "UNAME_ARCH", find_machine, "" },
    { "USERNAME", find_user, "" },
};

static const struct fact *fact_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
        if (strcasecmp(facts[i].name, name) == 0)
            return &facts[i];
    }
    return NULL;
}

bool host_has_fact(const char *name)
{
    return fact_named(name) != NULL;
}

char *host_fact(const struct config *config, const char *name)
{
    const struct fact *fact = fact_named(name);

    return fact->find(config, fact->detail);
}

bool host_fact_depends_on(const char *knob)
{
    return strcasecmp(knob, KNOB_NETWORK_HOSTNAME) == 0 ||
           strcasecmp(knob, KNOB_DEFAULT_DOMAIN_NAME) == 0 ||
           strcasecmp(knob, KNOB_COUNT_HYPERTHREAD_CPUS) == 0;
}

void host_fact_names(strvec *names)
{
    for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
        vec_push(names, xstrdup(facts[i].name));
}
