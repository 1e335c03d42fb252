/* Checking a scene without baking it. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

reporting_function command_check;
