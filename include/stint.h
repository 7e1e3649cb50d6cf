/* SPDX-License-Identifier: MIT */
/* Run code that cannot be trusted to finish or to behave, and learn what it cost. See stint(3). */
#ifndef STINT_H
#define STINT_H

#include <stint/cache.h>
#include <stint/core.h>
#include <stint/figures.h>
#include <stint/fork.h>
#include <stint/host.h>
#include <stint/invoke.h>
#include <stint/pipeline.h>
#include <stint/report.h>
#include <stint/run.h>
#include <stint/spec.h>
#include <stint/task.h>
#include <stint/tune.h>
#include <stint/worker.h>

#endif
