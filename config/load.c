/* load.c - reading a site's configuration: its first file, its local files, the environment. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pattern.h"
#include "config/assign.h"
#include "config/inspect.h"
#include "config/source.h"

#define SYSTEM_CONFIG SYSCONFDIR "/allot/allot.conf"
#define ENVIRONMENT_PREFIX "_CONDOR_"
#define AUTO_USE_PREFIX "AUTO_USE_"

static bool is_excluded(const struct pattern *pattern, const char *name)
{
    return pattern != NULL && pattern_apply(pattern, name, "", NULL);
}

/* In the order of bytes, whatever the locale. */
static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

int config_list_directory(const struct config *config, const char *dir, strvec *paths,
                          struct allot_err *err)
{
    static const char knob[] = KNOB_LOCAL_CONFIG_DIR_EXCLUDE_REGEXP;
    const char *pattern = config_string(config, knob);
    struct pattern *excluded = NULL;
    struct dirent **entries = NULL;
    int count;

    if (pattern != NULL && (excluded = pattern_create(pattern, false, err)) == NULL)
        return err_prefix(err, "%s: %s", config_origin(config, knob), knob);
    count = scandir(dir, &entries, NULL, compare_entries);
    if (count < 0 && errno == ENOENT)
        count = 0;
    if (count < 0)
        err_sys(err, "%s", dir);
    for (int i = 0; i < count; i++) {
        char *path = path_join(dir, entries[i]->d_name);
        struct stat status;

        if (!is_excluded(excluded, entries[i]->d_name) && stat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            vec_push(paths, xstrdup(path));
        free(path);
        free(entries[i]);
    }
    free(entries);
    pattern_destroy(excluded);
    return count < 0 ? -1 : 0;
}

static int read_directory(struct config *config, const char *dir, struct allot_err *err)
{
    struct allot_err cause;
    strvec paths = { 0 };
    int rc = 0;

    if (config_list_directory(config, dir, &paths, &cause) < 0)
        rc = config_fail(config, KNOB_LOCAL_CONFIG_DIR, err, "%s", cause.text);
    for (size_t i = 0; i < paths.count && rc == 0; i++)
        rc = config_read_file(config, paths.items[i], err);
    strvec_free(&paths);
    return rc;
}

/* A value that names one directory as a whole is not split, so that its path may hold spaces. */
static strvec local_directories(const struct config *config)
{
    const char *list = config_string(config, KNOB_LOCAL_CONFIG_DIR);

    if (list == NULL)
        return (strvec){ 0 };
    return text_split(list, access(list, F_OK) == 0 ? "" : LIST_SEPARATORS);
}

/* Reads those that are not yet among `done`. */
static int read_local_directories(struct config *config, struct map *done, struct allot_err *err)
{
    strvec dirs;
    int rc = 0;

    if (config_validate_knob(config, KNOB_LOCAL_CONFIG_DIR, err) < 0)
        return -1;
    dirs = local_directories(config);
    for (size_t i = 0; i < dirs.count && rc == 0; i++) {
        if (!map_has(done, dirs.items[i]))
            rc = read_directory(config, dirs.items[i], err);
        map_entry(done, dirs.items[i]);
    }
    strvec_free(&dirs);
    return rc;
}

/* The first that LOCAL_CONFIG_FILE now lists and that is not among `done`, to which it is added. */
static const char *next_local_file(const struct config *config, struct map *done)
{
    const char *list = config_string(config, KNOB_LOCAL_CONFIG_FILE);
    struct span rest = span_of(list != NULL ? list : ""), word;
    const char *separators = source_is_program(rest.data) ? "" : LIST_SEPARATORS;
    const char *next = NULL;

    while (next == NULL && span_next_word(&rest, separators, &word)) {
        char *path = span_dup(word);

        if (!map_has(done, path))
            next = map_entry(done, path)->key;
        free(path);
    }
    return next;
}

/* Each file may change the list. */
static int read_local_files(struct config *config, struct allot_err *err)
{
    enum {
        LOCAL_FILES_MAX = 1000
    };
    struct map done = { 0 };
    const char *path;
    int rc = config_validate_knob(config, KNOB_LOCAL_CONFIG_FILE, err);

    while (rc == 0 && (path = next_local_file(config, &done)) != NULL) {
        if (map_count(&done) > LOCAL_FILES_MAX)
            rc = config_fail(config, KNOB_LOCAL_CONFIG_FILE, err,
                             "lists more than the limit of %d files", LOCAL_FILES_MAX);
        else if (source_is_program(path) || access(path, R_OK) == 0)
            rc = config_read_file(config, path, err);
        else if (config_bool(config, KNOB_REQUIRE_LOCAL_CONFIG_FILE))
            rc = config_fail(config, KNOB_LOCAL_CONFIG_FILE, err, "cannot read %s", path);
    }
    map_free(&done, NULL);
    return rc;
}

static int read_files(struct config *config, const char *path, struct allot_err *err)
{
    struct map done = { 0 };
    char *dir = path_dir(path);
    int rc = 0;

    config_set_root(config, dir);
    free(dir);
    /* The directories come twice, since the local files may name more. */
    if (config_read_file(config, path, err) < 0 || read_local_directories(config, &done, err) < 0 ||
        read_local_files(config, err) < 0 || read_local_directories(config, &done, err) < 0)
        rc = -1;
    map_free(&done, NULL);
    return rc;
}

static int read_environment(struct config *config, struct allot_err *err)
{
    int rc = 0;

    for (char **variable = environ; *variable != NULL && rc == 0; variable++) {
        const char *sign = strchr(*variable, '=');
        char *name;

        if (sign == NULL || !text_starts_folded(*variable, ENVIRONMENT_PREFIX))
            continue;
        name = xstrndup(*variable, (size_t)(sign - *variable));
        struct statement assignment = { .name = name + strlen(ENVIRONMENT_PREFIX),
                                        .value = sign + 1 + strspn(sign + 1, " \t"),
                                        .origin = "environment" };

        if (macro_name_is_valid(span_of(assignment.name)))
            rc = config_assign(config, &assignment, err);
        free(name);
    }
    return rc;
}

/* AUTO_USE_FEATURE_GPUs = condition stands for `use FEATURE : GPUs` after everything else. */
static int auto_use(struct config *config, const char *name, struct allot_err *err)
{
    const char *category = name + strlen(AUTO_USE_PREFIX);
    const char *name_start = strchr(category, '_');
    bool wanted = false;
    char *line;
    int rc;

    if (name_start == NULL || !config_is_set(config, name))
        return 0;
    if (config_test(config, config_raw(config, name), &wanted, err) < 0)
        return err_prefix(err, "%s: %s", config_origin(config, name), name);
    line = xasprintf("use %.*s : %s", (int)(name_start - category), category, name_start + 1);
    rc = wanted ? config_read_text(config, line, name, err) : 0;
    free(line);
    return rc;
}

static int apply_auto_use(struct config *config, struct allot_err *err)
{
    strvec names = config_names(config);
    int rc = 0;

    for (size_t i = 0; i < names.count && rc == 0; i++) {
        if (text_starts_folded(names.items[i], AUTO_USE_PREFIX))
            rc = auto_use(config, names.items[i], err);
    }
    strvec_free(&names);
    return rc;
}

static const char *named_path(const char *given)
{
    const char *choices[] = { given, getenv("ALLOT_CONFIG"), getenv("CONDOR_CONFIG") };

    for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
        if (choices[i] != NULL && choices[i][0] != '\0')
            return choices[i];
    }
    return NULL;
}

const char *config_path(const char *given)
{
    return named_path(given) != NULL ? named_path(given) : SYSTEM_CONFIG;
}

struct config *config_read_site(const char *given, const char *subsystems, bool is_optional,
                                struct allot_err *err)
{
    const char *path = config_path(given);
    bool is_missing = named_path(given) == NULL && access(path, F_OK) < 0;
    bool has_files = !is_missing && !span_equals_folded(span_of(path), "ONLY_ENV");
    struct config *config;

    if (is_missing && !is_optional) {
        err_set(err,
                "there is no %s: name a configuration with -config or $ALLOT_CONFIG, "
                "or make one with `allot init`",
                path);
        return NULL;
    }
    config = config_create(subsystems);
    if ((has_files && read_files(config, path, err) < 0) || read_environment(config, err) < 0 ||
        apply_auto_use(config, err) < 0) {
        config_destroy(config);
        return NULL;
    }
    return config;
}

static struct config *validated(struct config *config, struct allot_err *err)
{
    if (config == NULL || config_validate(config, err) == 0)
        return config;
    config_destroy(config);
    return NULL;
}

struct config *config_load(const char *given, const char *subsystems, struct allot_err *err)
{
    return validated(config_read_site(given, subsystems, false, err), err);
}

struct config *config_load_optional(const char *given, const char *subsystems,
                                    struct allot_err *err)
{
    return validated(config_read_site(given, subsystems, true, err), err);
}
