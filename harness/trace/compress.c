#include "trace/compress.h"

#include <zstd.h>

bool is_compressed(const char *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "\x28\xB5\x2F\xFD", 4) == 0;
}

void compress_bytes(struct buffer *out, const char *bytes, size_t size)
{
    const size_t room = ZSTD_compressBound(size);
    const size_t used = ZSTD_compress(buffer_room(out, room), room, bytes, size, 1);

    if (ZSTD_isError(used))
        out_of_memory();
    out->size += used;
}

struct packer *packer_open(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (!context)
        out_of_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    return (struct packer *)context;
}

void packer_add(struct packer *packer, struct buffer *out, const char *bytes, size_t size,
                bool last)
{
    const size_t room = ZSTD_CStreamOutSize();
    ZSTD_inBuffer input = { bytes, size, 0 };

    for (size_t left = 1; left > 0;) {
        ZSTD_outBuffer output = { buffer_room(out, room), room, 0 };

        left = ZSTD_compressStream2((ZSTD_CCtx *)packer, &output, &input,
                                    last ? ZSTD_e_end : ZSTD_e_flush);
        if (ZSTD_isError(left))
            out_of_memory();
        out->size += output.pos;
    }
}

void packer_close(struct packer *packer)
{
    ZSTD_freeCCtx((ZSTD_CCtx *)packer);
}

struct unpacker {
    ZSTD_DCtx *context;
    char room[(size_t)128 * 1024];
};

static void close_unpacker(void *context)
{
    ZSTD_freeDCtx(context);
}

struct unpacker *unpacker_new(struct arena *arena)
{
    struct unpacker *unpacker = arena_take(arena, sizeof *unpacker);

    if (!(unpacker->context = ZSTD_createDCtx()))
        out_of_memory();
    arena_defer(arena, close_unpacker, unpacker->context);
    return unpacker;
}

bool unpacker_add(struct unpacker *unpacker, struct trace_reader *reader, const char *bytes,
                  size_t size, struct error *err)
{
    for (ZSTD_inBuffer input = { bytes, size, 0 };;) {
        ZSTD_outBuffer output = { unpacker->room, sizeof unpacker->room, 0 };
        const size_t status = ZSTD_decompressStream(unpacker->context, &output, &input);

        if (ZSTD_isError(status))
            return bad_input(err, "the zstd data is damaged (%s); restore the file",
                             ZSTD_getErrorName(status));
        if (!trace_reader_add(reader, unpacker->room, output.pos))
            return false;
        if (input.pos == input.size && output.pos < output.size)
            return true;
    }
}
