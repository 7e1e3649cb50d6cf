/* For a call that waits for a box without yielding the turn. */
#pragma once

#include <stint/run.h>

/* If the calling thread is a task's, a failure cancels the job, until this is called with NULL. */
void task_tie_job(stint_job *job);
