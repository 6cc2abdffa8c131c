#include "results/batch/key.h"

#include <stdio.h>

#include "base/text.h"

static const char *const first_hashes[][2] = {
    { "desktop/terminal", "f1f2078cc87a6409f5cf8c46222647e4" },
    { "dvv/drop", "563e86cb8f0a6cf0d9c069bd19960b94" },
    { "dvv/loop", "a16dd73f4439822fc0c73e10ddfa8323" },
    { "dvv/popup", "d0be16a879a0e06b5647a0f517636c72" },
    { "dvv/resize", "3c821620025d63a37f6f75c05a8fadf7" },
    { "dvv/scaled-click", "2c7f7e8763a8e136011d26374f7479d9" },
    { "dvv/takeover", "54f6c30c10ba823279fb117cde4e054c" },
    { "dvv/ten-machines", "c87a1f7242c154547cec8a04bb2b3860" },
    { "office/approval", "72c67abbadec08c7f5af05910f6b529f" },
    { "office/backup", "6dbbcafdf3294bd3307e9808ddc101d2" },
    { "office/expenses", "e3faa86c2262a411244d58bf3fadb7a6" },
    { "office/invoice", "401c1ac8b0cba2af690ecd7ce2164a0f" },
    { "office/meeting", "3075fd4d52c37c9427467f162d1e1ce7" },
    { "office/report", "2f21e0fdfeaf5fed71279ff87dda94df" },
    { "office/research", "49bd06d3e1a9463acc4f1a40f7ff2b8e" },
    { "office/tidy", "e60dcfb483bac2792b846c7d3d2b69ad" },
    { "vm/finance", "79b899ff56284612827ef6f7454bcb8e" },
    { "vm/invoice", "2390e2b934feea669e38e9546eb64a7f" },
    { "vm/multi-vm", "e088ee5d85ee3efa895a1defe398854a" },
    { "vm/onboard", "ff7b9bce9da8af063941f88f4ab74dce" },
    { "vm/resilient", "3fc53d3247812c6ac33ebd3a437e30a0" },
    { "vm/secure", "f2de4244a074f97074433cf1ffac2def" },
};

const char *key_of_builtin(const char *id, const char *hash)
{
    for (size_t i = 0; i < COUNT_OF(first_hashes); i++) {
        if (text_equal(first_hashes[i][0], id))
            return first_hashes[i][1];
    }
    return hash;
}

struct hash key_of_row(struct hash text, size_t repeat, const char *scenario)
{
    char parts[128];

    snprintf(parts, sizeof parts, "%s %zu %s", text.hex, repeat, scenario);
    return hash_bytes(parts, strlen(parts));
}

struct hash key_of_copy(struct hash row, size_t copy)
{
    return copy ? key_of_row(row, copy, "copy") : row;
}
