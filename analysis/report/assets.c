#include "analysis/report/assets.h"

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"analysis/report/" file   \
            "\"\n.byte 0\n.popsection")

EMBED(asset_plot_css, "plot.css");
EMBED(asset_page_css, "page.css");
EMBED(asset_page_js, "page.js");
EMBED(asset_sort_js, "sort.js");
EMBED(asset_search_js, "search.js");
