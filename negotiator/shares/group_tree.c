#include "negotiator/shares/group_tree.h"

#include <strings.h>

#include "base/buf.h"
#include "pool/decision.h"

/* A dot sorts before any other character, so that each group is followed by its descendants. */
static int sort_rank(char c)
{
    return c == '.' ? 1 : (unsigned char)ascii_lower(c);
}

static int compare_depth_first(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;

    while (*left != '\0' && sort_rank(*left) == sort_rank(*right)) {
        left++;
        right++;
    }
    return COMPARE(sort_rank(*left), sort_rank(*right));
}

/* Leaves the knob's name in `knob`, and tells whether it has a value. */
static bool has_knob(struct buf *knob, const struct config *config, const char *prefix,
                     const char *group)
{
    buf_truncate(knob, 0);
    buf_printf(knob, "%s_%s", prefix, group);
    return config_string(config, knob->data) != NULL;
}

static bool read_flag(struct buf *knob, const struct config *config, const char *prefix,
                      const char *group)
{
    return config_bool(config, has_knob(knob, config, prefix, group) ? knob->data : prefix);
}

static void read_knobs(struct group_node *node, const struct config *config)
{
    struct buf knob = { 0 };

    node->is_dynamic = !has_knob(&knob, config, "GROUP_QUOTA", node->name);
    if (!node->is_dynamic || has_knob(&knob, config, "GROUP_QUOTA_DYNAMIC", node->name))
        node->quota = config_real(config, knob.data);
    if (has_knob(&knob, config, "GROUP_PRIO_FACTOR", node->name))
        node->factor = config_real(config, knob.data);
    node->accepts_surplus = read_flag(&knob, config, KNOB_GROUP_ACCEPT_SURPLUS, node->name);
    node->autoregroup = read_flag(&knob, config, KNOB_GROUP_AUTOREGROUP, node->name);
    buf_free(&knob);
}

/* NULL if the parent is not in the tree. */
static const struct group_node *find_parent(const struct group_tree *tree, const char *name)
{
    const char *dot = strrchr(name, '.');

    if (dot == NULL)
        return tree->nodes.items;

    char *parent_name = xstrndup(name, (size_t)(dot - name));
    const struct group_node *parent = map_get(&tree->by_name, parent_name);

    free(parent_name);
    return parent;
}

static void add_group(struct group_tree *tree, const struct group_node *parent, const char *name,
                      const struct config *config)
{
    struct group_node node = {
        .name = xstrdup(name),
        .parent = (uint32_t)(parent - tree->nodes.items),
        .size = 1,
        .depth = parent->depth + 1,
    };

    read_knobs(&node, config);
    vec_push(&tree->nodes, node);
    map_put(&tree->by_name, name, &vec_last(&tree->nodes));
    tree->has_autoregroup |= node.autoregroup;
    for (uint32_t above = node.parent; above != 0; above = tree->nodes.items[above].parent)
        tree->nodes.items[above].size++;
    tree->nodes.items[0].size++;
}

static int consider_name(struct group_tree *tree, const char *name, const struct config *config,
                         strvec *warnings, struct allot_err *err)
{
    const struct group_node *parent = find_parent(tree, name);

    if (strcasecmp(name, ROOT_GROUP) == 0 || strchr(name, '@') != NULL || text_ends(name, "."))
        return config_fail(config, KNOB_GROUP_NAMES, err, "\"%s\" cannot name a group", name);
    if (parent != NULL && parent->depth == GROUP_DEPTH_MAX)
        return config_fail(config, KNOB_GROUP_NAMES, err, "groups nest more than %d deep at %s",
                           GROUP_DEPTH_MAX, name);
    if (parent != NULL && !map_has(&tree->by_name, name)) {
        add_group(tree, parent, name, config);
        return 0;
    }

    struct allot_err warning;

    config_fail(config, KNOB_GROUP_NAMES, &warning,
                parent == NULL ? "%s is dropped, since its parent is not listed"
                               : "%s is listed twice",
                name);
    vec_push(warnings, xstrdup(warning.text));
    return 0;
}

int tree_load(struct group_tree *tree, const struct config *config, strvec *warnings,
              struct allot_err *err)
{
    strvec names = config_list(config, KNOB_GROUP_NAMES);
    int rc = 0;

    vec_sort(&names, compare_depth_first);
    tree->by_name.ignore_case = true;
    vec_reserve(&tree->nodes, names.count + 1); /* by_name points into it */
    vec_push(&tree->nodes, (struct group_node){
                               .name = xstrdup(ROOT_GROUP), .size = 1, .accepts_surplus = true });
    for (size_t i = 0; i < names.count && rc == 0; i++)
        rc = consider_name(tree, names.items[i], config, warnings, err);
    strvec_free(&names);
    return rc;
}

void tree_free(struct group_tree *tree)
{
    vec_foreach (node, &tree->nodes)
        free(node->name);
    vec_free(&tree->nodes);
    map_free(&tree->by_name, NULL);
}

/* The name without its domain, behind the prefix that GROUP_PREFIX gives to that domain. */
static char *path_of(const struct group_tree *tree, const char *submitter)
{
    const char *at = strrchr(submitter, '@');
    struct buf path = { 0 };

    if (at != NULL && user_maps_look_up(tree->maps, "GROUP_PREFIX", at + 1, &path))
        buf_putc(&path, '.');
    buf_add(&path, submitter, at != NULL ? (size_t)(at - submitter) : strlen(submitter));
    return buf_take(&path);
}

uint32_t tree_group_of(const struct group_tree *tree, const char *submitter)
{
    char *path = path_of(tree, submitter);
    uint32_t deepest = 0;

    for (char *dot = strchr(path, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        *dot = '\0';

        const struct group_node *node = map_get(&tree->by_name, path);

        if (node == NULL)
            break;
        deepest = (uint32_t)(node - tree->nodes.items);
        *dot = '.';
    }
    free(path);
    return deepest;
}
