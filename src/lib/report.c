/* stint/report.h */
#include "model/report.h"

void stint_report_release(struct stint_report *report)
{
	report_release(report);
}

int stint_report_json(const struct stint_report *report, char **ret)
{
	return report_json(report, ret);
}

const char *stint_verdict_name(enum stint_verdict verdict)
{
	return report_verdict_name(verdict);
}

const char *stint_enforcer_name(enum stint_enforcer enforcer)
{
	return report_enforcer_name(enforcer);
}
