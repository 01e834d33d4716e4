#include "config/user_map.h"

#include "base/file.h"
#include "base/map.h"
#include "base/mapfile.h"

#define FILE_PREFIX "CLASSAD_USER_MAPFILE_"
#define DATA_PREFIX "CLASSAD_USER_MAPDATA_"

struct user_maps {
    struct map by_name;
    struct buf result;
};

static int load_map(struct user_maps *maps, const struct config *config, const char *name,
                    struct allot_err *err)
{
    char *file_knob = xasprintf(FILE_PREFIX "%s", name),
         *data_knob = xasprintf(DATA_PREFIX "%s", name);
    const char *path = config_string(config, file_knob), *data = config_string(config, data_knob);
    const char *knob = path != NULL ? file_knob : data_knob;
    struct mapfile *map = NULL;
    struct buf text = { 0 };
    int rc = 0;

    if (path != NULL)
        rc = file_read_text(path, MAPFILE_BYTES_MAX, &text, err);
    else if (data != NULL)
        buf_puts(&text, data);
    if (rc == 0)
        map = mapfile_parse(span_of(buf_text(&text)), path != NULL ? path : "its line", err);
    if (map != NULL)
        map_put(&maps->by_name, name, map);
    else
        rc = err_prefix(err, "%s: %s", config_origin(config, knob), knob);
    buf_free(&text);
    free(file_knob);
    free(data_knob);
    return rc;
}

strvec user_maps_defined(const struct config *config)
{
    strvec knobs = config_names(config), names = { 0 };

    vec_foreach (knob, &knobs) {
        if (text_starts_folded(*knob, FILE_PREFIX) || text_starts_folded(*knob, DATA_PREFIX))
            vec_push(&names, xstrdup(*knob + strlen(FILE_PREFIX)));
    }
    strvec_free(&knobs);
    return names;
}

struct user_maps *user_maps_load(const struct config *config, strvec names, struct allot_err *err)
{
    struct user_maps *maps = xcalloc(1, sizeof(*maps));
    int rc = 0;

    maps->by_name.ignore_case = true;
    for (size_t i = 0; i < names.count && rc == 0; i++) {
        if (!map_has(&maps->by_name, names.items[i]))
            rc = load_map(maps, config, names.items[i], err);
    }
    strvec_free(&names);
    if (rc == 0)
        return maps;
    user_maps_destroy(maps);
    return NULL;
}

static void free_map(void *map)
{
    mapfile_destroy(map);
}

void user_maps_destroy(struct user_maps *maps)
{
    if (maps == NULL)
        return;
    map_free(&maps->by_name, free_map);
    buf_free(&maps->result);
    free(maps);
}

/* The preferred one if it is among them, else the first. */
static struct value choose(struct buf *values, struct value preferred)
{
    struct span rest = span_of(buf_text(values)), word, chosen = { 0 };

    while (span_next_word(&rest, LIST_SEPARATORS, &word)) {
        if (chosen.data == NULL ||
            (preferred.type == VALUE_STRING && span_equals_folded(word, preferred.string)))
            chosen = word;
    }
    if (chosen.data == NULL)
        return value_undefined();
    buf_truncate(values, (size_t)(chosen.data - values->data) + chosen.len);
    return value_string(chosen.data);
}

bool user_maps_look_up(const struct user_maps *maps, const char *map, const char *key,
                       struct buf *out)
{
    const struct mapfile *file = map_get(&maps->by_name, map);

    return file != NULL && mapfile_look_up(file, key, out);
}

/* userMap(map, key [, preferred [, otherwise]]) */
static struct value call_user_map(void *context, const struct value *args, size_t count)
{
    struct user_maps *maps = context;

    if (count < 2 || count > 4 || args[0].type == VALUE_ERROR || args[1].type == VALUE_ERROR)
        return value_error();
    buf_truncate(&maps->result, 0);
    if (args[0].type != VALUE_STRING || args[1].type != VALUE_STRING ||
        !user_maps_look_up(maps, args[0].string, args[1].string, &maps->result))
        return count == 4 ? args[3] : value_undefined();
    return count == 2 ? value_string(buf_text(&maps->result)) : choose(&maps->result, args[2]);
}

void user_maps_define(struct user_maps *maps, struct evaluator *ev)
{
    evaluator_define(ev, "userMap", call_user_map, maps);
}
