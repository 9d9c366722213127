/* FORWARD */
#include "analysis/findings/caveats.h"
