/* FORWARD */
#include "harness/distro/binary_packages.h"
