#include "analysis/base/hash.h"

#include <fcntl.h>
#include <nettle/version.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/strbuf.h"

void hash_init(struct hash *hash)
{
    sha256_init(&hash->context);
}

void hash_add(struct hash *hash, const void *bytes, size_t length)
{
    sha256_update(&hash->context, length, bytes);
}

void hash_add_text(struct hash *hash, const char *text)
{
    if (text)
        hash_add(hash, text, strlen(text));
    hash_add(hash, "", 1);
}

void hash_add_list(struct hash *hash, const struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        hash_add_text(hash, list->items[i]);
    hash_add_text(hash, "\n");
}

static char *hex_of(const uint8_t *digest, size_t length)
{
    struct strbuf hex = {0};
    for (size_t i = 0; i < length; i++)
        strbuf_printf(&hex, "%02x", digest[i]);
    return strbuf_take(&hex);
}

char *hash_finish(struct hash *hash)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&hash->context, digest);
#else
    sha256_digest(&hash->context, sizeof(digest), digest);
#endif
    return hex_of(digest, sizeof(digest));
}

char *hash_of_text(const char *text)
{
    struct hash hash;
    hash_init(&hash);
    hash_add(&hash, text, strlen(text));
    return hash_finish(&hash);
}

bool hash_of_file(const char *path, char **hex, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot read %s", path);
    struct hash hash;
    hash_init(&hash);
    char chunk[65536];
    for (ssize_t got; (got = read(fd, chunk, sizeof(chunk))) != 0;) {
        if (got < 0)
            return error_errno(err, "cannot read %s", path);
        hash_add(&hash, chunk, (size_t)got);
    }
    *hex = hash_finish(&hash);
    return true;
}

void quick_hash_init(struct quick_hash *hash)
{
    static const uint8_t key[UMAC_KEY_SIZE];
    umac64_set_key(&hash->context, key);
}

void quick_hash_add(struct quick_hash *hash, const void *bytes, size_t length)
{
    umac64_update(&hash->context, length, bytes);
}

char *quick_hash_finish(struct quick_hash *hash)
{
    uint8_t digest[UMAC64_DIGEST_SIZE];
#if NETTLE_VERSION_MAJOR >= 4
    umac64_digest(&hash->context, digest);
#else
    umac64_digest(&hash->context, sizeof(digest), digest);
#endif
    return hex_of(digest, sizeof(digest));
}
