/* Any argument of -format is refused, or can be applied to a value of each type. */
#include <math.h>
#include <stdlib.h>

#include "report/value_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size);
    const struct value values[] = { value_undefined(),    value_bool(true), value_int(INT64_MIN),
                                    value_int(INT64_MAX), value_real(NAN),  value_real(-1e300),
                                    value_string(text) };
    struct value_format format;
    struct buf out = { 0 };

    if (value_format_parse(&format, text, NULL) == 0) {
        for (size_t i = 0; i < ARRAY_SIZE(values); i++)
            value_format_apply(&format, values[i], size % 2 == 0, &out);
    }
    value_format_free(&format);
    buf_free(&out);
    free(text);
    return 0;
}
