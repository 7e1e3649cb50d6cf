/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#pragma once

enum watch_end {
	WATCH_RUNNING,
	WATCH_EXITED, /* the first process ended, all its threads */
	WATCH_TIME,
	WATCH_CPU_TIME,
	WATCH_STOPPED, /* init ended it, for a reason of its own */
};
