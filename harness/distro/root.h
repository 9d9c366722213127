/* FORWARD */
#include "harness/distro/systems.h"
