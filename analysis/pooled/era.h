/* FORWARD */
#include "analysis/pooled/replicates.h"
