#include "proto/cedar/certificate_map.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/map.h"
#include "base/mapfile.h"
#include "config/inspect.h"
#include "proto/cedar/sec_policy.h"

struct certificate_map {
    struct map by_method; /* its name to a struct mapfile */
};

struct map_reader {
    struct certificate_map *map;
    const struct config *config;
    enum mapfile_keys keys;
    strvec *warnings;
};

/* A pattern that only CERTIFICATE_MAPFILE_ASSUME_HASH_KEYS would take the slashes from. */
static bool is_between_slashes(struct span text)
{
    struct span key;

    return span_next_word(&text, " \t", &key) && key.len > 2 && key.data[0] == '/' &&
           key.data[key.len - 1] == '/';
}

/* Fills in `doubt` if the line is left out, or is unlikely to do what was meant. */
static void add_line(const struct map_reader *reader, struct span method, struct span text,
                     struct allot_err *doubt)
{
    char *name = span_dup(method);
    struct map_entry *entry = map_entry(&reader->map->by_method, name);

    free(name);
    if (entry->value == NULL)
        entry->value = mapfile_create();
    if (mapfile_add(entry->value, text, reader->keys, doubt) == 0 &&
        reader->keys == MAPFILE_PATTERN_KEYS && span_equals_folded(method, "SSL") &&
        is_between_slashes(text))
        err_set(doubt, "without " KNOB_CERTIFICATE_MAPFILE_ASSUME_HASH_KEYS
                       ", the slashes around this pattern are part of it");
}

static int read_file(const struct map_reader *reader, const char *path, bool may_include,
                     struct allot_err *err);

/* `text` names a file or a directory, from that of the file `from`. */
static int include(const struct map_reader *reader, const char *from, struct span text,
                   struct allot_err *err)
{
    char *dir = path_dir(from), *name, *path;
    struct span word = { "", 0 };
    strvec paths = { 0 };
    struct stat status;
    int rc = 0;

    text = span_trim(text);
    span_next_word(&text, text.len > 0 && text.data[0] == '"' ? "\"" : " \t", &word);
    name = span_dup(word);
    path = path_join(dir, name);
    if (word.len > 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        rc = config_list_directory(reader->config, path, &paths, err);
    else if (word.len > 0)
        vec_push(&paths, xstrdup(path));
    for (size_t i = 0; rc == 0 && i < paths.count; i++)
        rc = read_file(reader, paths.items[i], false, err);
    strvec_free(&paths);
    free(path);
    free(name);
    free(dir);
    return rc;
}

static int read_file(const struct map_reader *reader, const char *path, bool may_include,
                     struct allot_err *err)
{
    struct span rest, line, method;
    struct buf text = { 0 };
    int rc;

    if (stat(path, &(struct stat){ 0 }) < 0 && errno == ENOENT) {
        sec_warn(reader->warnings, reader->config, KNOB_CERTIFICATE_MAPFILE, "there is no %s",
                 path);
        return 0;
    }
    rc = file_read_text(path, MAPFILE_BYTES_MAX, &text, err);
    rest = span_of(buf_text(&text));
    for (size_t number = 1; rc == 0 && span_next_line(&rest, &line); number++) {
        struct allot_err fault = { "" };

        if (!span_next_word(&line, " \t", &method) || method.data[0] == '#')
            continue;
        if (!span_equals(method, "@include"))
            add_line(reader, method, line, &fault);
        else if (may_include)
            rc = include(reader, path, line, err);
        else
            err_set(&fault, "a file that is included cannot include another");
        if (fault.text[0] != '\0')
            sec_warn(reader->warnings, reader->config, KNOB_CERTIFICATE_MAPFILE, "%s:%zu: %s", path,
                     number, fault.text);
    }
    buf_free(&text);
    return rc;
}

struct certificate_map *certificate_map_load(const struct config *config, strvec *warnings,
                                             struct allot_err *err)
{
    const char *path = config_string(config, KNOB_CERTIFICATE_MAPFILE);
    bool has_hash_keys = config_bool(config, KNOB_CERTIFICATE_MAPFILE_ASSUME_HASH_KEYS);
    struct certificate_map *map = xcalloc(1, sizeof(*map));
    struct map_reader reader = { map, config,
                                 has_hash_keys ? MAPFILE_HASH_KEYS : MAPFILE_PATTERN_KEYS,
                                 warnings };
    struct allot_err cause;

    map->by_method.ignore_case = true;
    if (path == NULL || read_file(&reader, path, true, &cause) == 0)
        return map;
    config_fail(config, KNOB_CERTIFICATE_MAPFILE, err, "%s", cause.text);
    certificate_map_destroy(map);
    return NULL;
}

static void free_mapfile(void *mapfile)
{
    mapfile_destroy(mapfile);
}

void certificate_map_destroy(struct certificate_map *map)
{
    if (map == NULL)
        return;
    map_free(&map->by_method, free_mapfile);
    free(map);
}

bool certificate_map_look_up(const struct certificate_map *map, enum auth_method method,
                             const char *name, struct buf *user)
{
    const struct mapfile *lines = map_get(&map->by_method, auth_method_name(method));

    return lines != NULL && mapfile_look_up(lines, name, user);
}
