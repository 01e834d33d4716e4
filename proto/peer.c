#include "proto/peer.h"

#include <string.h>

#include "base/alloc.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static const char *const role_names[] = {
    [ROLE_FOREIGN] = "foreign", [ROLE_USER] = "user",       [ROLE_NODE] = "node",
    [ROLE_ADMIN] = "admin",     [ROLE_MANAGER] = "manager",
};

const char *role_name(enum role role)
{
    return role_names[role];
}

bool role_named(const char *name, enum role *role)
{
    for (size_t i = ROLE_USER; i < ARRAY_SIZE(role_names); i++) {
        if (strcmp(name, role_names[i]) == 0) {
            *role = (enum role)i;
            return true;
        }
    }
    return false;
}

bool peer_name_is_valid(const char *name)
{
    size_t len = strlen(name);

    return len > 0 && len <= PEER_NAME_MAX && strspn(name, NAME_LETTERS) == len && name[0] != '.' &&
           name[0] != '-';
}
