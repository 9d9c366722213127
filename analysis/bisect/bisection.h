/* FORWARD */
#include "analysis/bisect/bisect_output.h"
