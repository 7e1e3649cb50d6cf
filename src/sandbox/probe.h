/* Whether this host lets the caller make a sandbox. */
#pragma once

/* Tries the namespaces and a mount in a child. A failure's message has the cause and the fix. */
int sandbox_probe(void);
