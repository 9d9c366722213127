/* The style sheets and the scripts beside this file, embedded at build time. */
#pragma once

extern const char asset_plot_css[], asset_page_css[], asset_page_js[], asset_sort_js[],
    asset_search_js[];
