/* The commands that read a .probe file or a light grid, and need no farm. */
#pragma once

#include "client/arguments.h"

command_function command_inspect, command_sample;
