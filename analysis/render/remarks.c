#include "analysis/render/remarks.h"

#include <stdlib.h>

struct remark *remarks_add(struct remarks *remarks, char *sentence, const char *label)
{
    size_t place = index_get(&remarks->places, sentence);
    if (place >= remarks->count) {
        place = remarks->count;
        index_set(&remarks->places, sentence, place);
        ARRAY_PUSH(remarks->items, remarks->count)->sentence = sentence;
    } else {
        free(sentence);
    }
    strlist_add(&remarks->items[place].labels, label);
    return &remarks->items[place];
}

void remarks_release(struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->count; i++) {
        free(remarks->items[i].sentence);
        strlist_release(&remarks->items[i].labels);
    }
    free(remarks->items);
    index_release(&remarks->places);
}
