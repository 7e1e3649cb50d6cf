/* Commands that leave a mark on a box's own network. */
#include "payload.h"

#include <netinet/in.h>

#include <linux/in6.h>

/* nothing|packet|label: leaves that, and prints a number that no other network ever has. */
COMMAND(mark_network, 1)
{
	const struct sockaddr_in self = {AF_INET, htons(9), {htonl(INADDR_LOOPBACK)}, {0}};
	struct in6_flowlabel_req label = {.flr_dst = IN6ADDR_LOOPBACK_INIT,
					  .flr_share = IPV6_FL_S_ANY,
					  .flr_flags = IPV6_FL_F_CREATE};
	const int fd = must(socket(streq(args[0], "label") ? AF_INET6 : AF_INET, SOCK_DGRAM, 0));
	uint64_t cookie;

	must(getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof cookie}));
	if (streq(args[0], "packet"))
		must(sendto(fd, "", 1, 0, (const struct sockaddr *)&self, sizeof self));
	if (streq(args[0], "label"))
		must(setsockopt(fd, IPPROTO_IPV6, IPV6_FLOWLABEL_MGR, &label, sizeof label));
	printf("<%" PRIu64 ">\n", cookie);
	return 0;
}
