/* FORWARD */
#include "analysis/study/series.h"
