#include "analysis/render/assets.h"

#include "analysis/base/embed.h"

EMBED(asset_plot_css, "analysis/render/plot.css");
EMBED(asset_page_css, "analysis/render/page.css");
EMBED(asset_page_js, "analysis/render/page.js");
EMBED(asset_sort_js, "analysis/render/sort.js");
EMBED(asset_search_js, "analysis/render/search.js");
