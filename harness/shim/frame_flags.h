/* FORWARD */
#include "harness/shim/shim.h"
