#include "pool/address_host.h"

#include <string.h>

struct span address_host(const char *address)
{
    if (address == NULL)
        return span_of("");
    address += address[0] == '<';
    if (address[0] == '[')
        return (struct span){ address + 1, strcspn(address + 1, "]") };
    return (struct span){ address, strcspn(address, ":?>") };
}
