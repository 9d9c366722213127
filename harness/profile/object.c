#include "harness/profile/object.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "analysis/base/file.h"

/* The kernel maps the same vDSO into every process, so this reads our own, through a file. */
static bool open_vdso(struct image *image, struct error *err)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    AUTO_CLOSE int file = memfd_create("vdso", MFD_CLOEXEC);
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
    return header &&
           fd_write_all(file, header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)) &&
           image_open(image, path, err);
}

struct object *object_new(const char *path, enum object_kind kind, const char *file)
{
    struct object *object = xcalloc(1, sizeof(*object));
    *object = (struct object){
        .path = xstrdup(path), .kind = kind, .image = IMAGE_INIT, .symbols.debug = IMAGE_INIT};
    struct error ignored; /* the samples of an unreadable file are counted under its path */
    errno = 0;
    if (!(kind == OBJECT_VDSO ? open_vdso(&object->image, &ignored)
                              : file && image_open(&object->image, file, &ignored))) {
        object->out_of_files = errno == EMFILE || errno == ENFILE;
        image_release(&object->image);
    }
    return object;
}

void object_load(struct object *object)
{
    if (object->loaded || !object->image.elf)
        return;
    object->loaded = true;
    unwind_init(&object->unwind, &object->image);
    sframe_init(&object->sframe, &object->image);
    symbols_init(&object->symbols, &object->image, &object->unwind);
}

void object_free(struct object *object)
{
    symbols_release(&object->symbols);
    sframe_release(&object->sframe);
    unwind_release(&object->unwind);
    image_release(&object->image);
    free(object->path);
    free(object);
}
