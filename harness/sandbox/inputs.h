/* FORWARD */
#include "harness/workspace/inputs.h"
