/* The commands for those who run a farm or a project. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

command_function command_whoami;
command_function command_token_list, command_token_add, command_token_revoke;
command_function command_project_list, command_project_set;
command_function command_worker_list, command_worker_drain, command_worker_resume;
command_function command_backup;
