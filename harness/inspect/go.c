#include "harness/inspect/go.h"

#include <string.h>

#include "analysis/base/mem.h"

static const struct prologue {
    int machine;
    const char *bytes;
    size_t length;
} prologues[] = {
    /* push %rbp; mov %rsp, %rbp */
    {EM_X86_64, "\x55\x48\x89\xe5", 4},
    /* lea N(%rsp), %rbp, before Go 1.21: with no offset, a short one and a long one */
    {EM_X86_64, "\x48\x8d\x2c\x24", 4},
    {EM_X86_64, "\x48\x8d\x6c\x24", 4},
    {EM_X86_64, "\x48\x8d\xac\x24", 4},
    /* sub x29, sp, #8 */
    {EM_AARCH64, "\xfd\x23\x00\xd1", 4},
};

bool go_made(const struct image *image)
{
    return image_section_bytes(image, "@(.go.buildinfo|.note.go.buildid|*.gopclntab)") > 0;
}

size_t go_count_frames(const struct image *image, const uint8_t *code, size_t size)
{
    size_t count = 0;
    for (const struct prologue *own = prologues; own < prologues + COUNT_OF(prologues); own++)
        for (const uint8_t *at = code;
             own->machine == image->header.e_machine &&
             (at = memmem(at, size - (size_t)(at - code), own->bytes, own->length));
             at += own->length)
            count++;
    return count;
}
