/* Programs that Go's toolchain linked. Go keeps frame pointers on x86-64 and aarch64, but its
 * unwind tables never name the register, and a stripped program has none. So its code is read. */
#pragma once

#include "harness/inspect/image.h"

bool go_made(const struct image *image);
/* How many of Go's prologues that set up a frame the @size bytes of @code hold. */
size_t go_count_frames(const struct image *image, const uint8_t *code, size_t size);
