/* Comparing two bakes. */
#pragma once

#include "client/arguments.h"

reporting_function command_diff;
