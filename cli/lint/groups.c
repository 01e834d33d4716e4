/* groups.c - the tree of accounting groups, its quotas, and how it is sorted. */
#include "base/spelling.h"
#include "cli/lint/checks.h"

#define FRACTION_TOLERANCE 1e-9

enum {
    NAMES_SHOWN = 3
};

/* One group, or the root, as the parent of others. */
struct family {
    double fractions;       /* its children's, added up */
    char *last_fraction;    /* the knob of the last child that has one */
    size_t without_quota;   /* how many children */
    struct buf those_names; /* the first few of them */
};

struct tree {
    struct lint *lint;
    struct map groups; /* each name to its family; "" is the root */
    bool has_subgroups;
};

static void add_quota(struct tree *tree, const char *name, struct family *parent)
{
    const struct config *config = tree->lint->config;
    char *fixed = xasprintf("GROUP_QUOTA_%s", name);
    char *dynamic = xasprintf("GROUP_QUOTA_DYNAMIC_%s", name);

    if (config_is_set(config, fixed) && config_is_set(config, dynamic)) {
        lint_report(tree->lint, SEVERITY_WARNING, dynamic, "%s wins over this; remove one", fixed);
    } else if (config_is_set(config, dynamic)) {
        parent->fractions += config_real(config, dynamic);
        free(parent->last_fraction);
        parent->last_fraction = xstrdup(dynamic);
    } else if (!config_is_set(config, fixed) && parent->without_quota++ < NAMES_SHOWN) {
        buf_printf(&parent->those_names, "%s%s", parent->those_names.len > 0 ? ", " : "", name);
    }
    free(fixed);
    free(dynamic);
}

static void add_to_parent(struct tree *tree, const char *name)
{
    const char *dot = strrchr(name, '.');
    char *parent_name = xstrndup(name, dot != NULL ? (size_t)(dot - name) : 0);
    struct family *parent = map_get(&tree->groups, parent_name);

    if (parent == NULL)
        lint_report(tree->lint, SEVERITY_WARNING, KNOB_GROUP_NAMES,
                    "%s has no parent, so it is dropped; add %s to the list", name, parent_name);
    else
        add_quota(tree, name, parent);
    tree->has_subgroups |= dot != NULL && parent != NULL;
    free(parent_name);
}

static void check_family(struct tree *tree, const char *name, struct family *family)
{
    if (family->fractions > 1 + FRACTION_TOLERANCE)
        lint_report(tree->lint, SEVERITY_WARNING, family->last_fraction,
                    "the fractions %s%s add up to %g, so each is scaled down; make them add up to "
                    "at most 1",
                    *name != '\0' ? "under " : "at the top level", name, family->fractions);
    if (family->without_quota > NAMES_SHOWN)
        buf_printf(&family->those_names, " and %zu more", family->without_quota - NAMES_SHOWN);
    if (family->without_quota > 0)
        lint_report(tree->lint, SEVERITY_WARNING, KNOB_GROUP_NAMES,
                    "no quota for %s, whose jobs can run only on surplus; set GROUP_QUOTA_<group> "
                    "or GROUP_QUOTA_DYNAMIC_<group>",
                    buf_text(&family->those_names));
}

/* A knob such as GROUP_QUOTA_<group> must be about a group that exists. */
static void check_knob(struct tree *tree, const char *name)
{
    enum {
        GUESSES_MAX = 100 /* each looks at every group */
    };
    const struct knob *row = knob_find(name);
    struct spelling spelling = { 0 };

    if (row == NULL || !text_ends(row->name, "<group>"))
        return;
    spelling.typed = name + strcspn(row->name, "<");
    if (map_has(&tree->groups, spelling.typed) || config_setting(tree->lint->config, name)->used)
        return;
    map_foreach (group, &tree->groups) {
        if (tree->lint->findings.count < GUESSES_MAX)
            spelling_consider(&spelling, group->key);
    }
    if (spelling.nearest != NULL)
        lint_report(tree->lint, SEVERITY_WARNING, name, "there is no group %s; did you mean %s?",
                    spelling.typed, spelling.nearest);
    else
        lint_report(tree->lint, SEVERITY_WARNING, name,
                    "there is no group %s; add it to GROUP_NAMES, or remove this", spelling.typed);
}

static void check_sort(struct lint *lint)
{
    const char *method = config_string(lint->config, KNOB_GROUP_SORT_METHOD);
    bool is_chosen = method != NULL && !span_equals_folded(span_of(method), "auto");

    if (is_chosen ? span_equals_folded(span_of(method), "flat")
                  : config_is_set(lint->config, KNOB_GROUP_SORT_EXPR))
        lint_report(lint, SEVERITY_WARNING,
                    is_chosen ? KNOB_GROUP_SORT_METHOD : KNOB_GROUP_SORT_EXPR,
                    "all groups are sorted in one flat list, so a group gains or loses "
                    "by how it is split into subgroups, and some can miss their pledges; "
                    "GROUP_SORT_METHOD = tree compares them level by level");
}

static void free_family(void *item)
{
    struct family *family = item;

    free(family->last_fraction);
    buf_free(&family->those_names);
    free(family);
}

void check_groups(struct lint *lint)
{
    struct tree tree = { lint, .groups.ignore_case = true };
    strvec listed = config_list(lint->config, KNOB_GROUP_NAMES), knobs = config_names(lint->config);

    vec_push(&listed, xstrdup(""));
    vec_foreach (name, &listed) {
        if (!map_has(&tree.groups, *name))
            map_put(&tree.groups, *name, xcalloc(1, sizeof(struct family)));
    }
    map_foreach (group, &tree.groups) {
        if (group->key[0] != '\0')
            add_to_parent(&tree, group->key);
    }
    map_foreach (group, &tree.groups)
        check_family(&tree, group->key, group->value);
    vec_foreach (knob, &knobs)
        check_knob(&tree, *knob);
    if (tree.has_subgroups)
        check_sort(lint);
    map_free(&tree.groups, free_family);
    strvec_free(&listed);
    strvec_free(&knobs);
}
