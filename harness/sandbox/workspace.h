/* FORWARD */
#include "harness/workspace/workspace.h"
