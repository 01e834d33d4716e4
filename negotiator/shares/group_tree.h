/* group_tree.h - the accounting groups as configured. */
#ifndef ALLOT_NEGOTIATOR_SHARES_GROUP_TREE_H
#define ALLOT_NEGOTIATOR_SHARES_GROUP_TREE_H

#include "base/map.h"
#include "config/user_map.h"

enum {
    GROUP_DEPTH_MAX = 32
};

struct group_node {
    char *name;      /* in full */
    uint32_t parent; /* the root's is its own index, 0 */
    uint32_t size;   /* of its subtree, in nodes, itself included */
    uint32_t depth;
    double quota; /* a weight, or a fraction if `is_dynamic` */
    bool is_dynamic;
    bool accepts_surplus;
    bool autoregroup;
    double factor; /* 0 if it sets none */
};

struct group_tree {
    VEC(struct group_node) nodes; /* the root, then depth first, siblings by name */
    struct map by_name;           /* all but the root */
    const struct user_maps *maps; /* borrowed; GROUP_PREFIX puts whole domains into groups */
    bool has_autoregroup;
};

/* Fills a tree that has only its `maps`, and needs tree_free() even after a failure. */
int tree_load(struct group_tree *tree, const struct config *config, strvec *warnings,
              struct allot_err *err);
void tree_free(struct group_tree *tree);

/* The index of the group that a submitter belongs to. */
uint32_t tree_group_of(const struct group_tree *tree, const char *submitter);

#endif
