/* The limit on open files, which a supervisor needs high and a program expects as it was. */
#pragma once

int limits_raise_files(void);
int limits_restore_files(void);
