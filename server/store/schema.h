/* The database's tables, as the scripts that lead from each version to the next. */
#pragma once

int schema_version(void);

/* The SQL that turns version `from` into the next. An empty database is version 0. */
const char *schema_upgrade(int from);
