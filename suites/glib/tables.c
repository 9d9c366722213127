/* Counts the words of a file in hash tables, and drops the rare ones. */
#include <glib.h>

static gboolean is_rare(gpointer word, gpointer count, gpointer unused)
{
    (void)word, (void)unused;
    return *(guint *)count < 3;
}

int main(int argc, char **argv)
{
    char *text;
    if (argc != 2 || !g_file_get_contents(argv[1], &text, NULL, NULL))
        return 1;
    char **words = g_strsplit_set(text, " \n", -1);
    guint kept = 0;
    for (int pass = 0; pass < 15; pass++) {
        GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        for (char **word = words; *word; word++) {
            guint *count = g_hash_table_lookup(counts, *word);
            if (!count) {
                count = g_new0(guint, 1);
                g_hash_table_insert(counts, g_strdup(*word), count);
            }
            ++*count;
        }
        g_hash_table_foreach_remove(counts, is_rare, NULL);
        kept += g_hash_table_size(counts);
        g_hash_table_unref(counts);
    }
    g_print("%u\n", kept);
    g_strfreev(words);
    g_free(text);
    return 0;
}
