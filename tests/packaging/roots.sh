#!/bin/bash
# Clean Debian 12 roots, in a folder $work that goes when the script ends.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export LC_ALL=C.UTF-8

die() {
	echo "$0: $*" >&2
	exit 1
}

[ "$(id -u)" = 0 ] || die "making a clean root needs root"
command -v mmdebstrap >/dev/null || die 'mmdebstrap is missing. Run "make deps"'
work=$(mktemp -d --tmpdir stint-packages.XXXXXX)
trap 'wait; rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"

# step FUNCTION [ARG]...: shows the function's output only if it fails.
step() {
	local start=$SECONDS log=$work/$1.log
	# Not `( ... ) ||`, inside which bash ignores `set -e`.
	("$@") >"$log" 2>&1 &
	if wait $!; then
		echo "ok     $1 ($((SECONDS - start)) s)"
	else
		tail -n 60 "$log"
		echo "FAILED $1"
		return 1
	fi
}

# The lines of this machine's apt configuration that name Debian 12.
debian_sources() {
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Created-By: Packages' | grep -E ' bookworm(-security)? main$' | sort -u
}

# bootstrap ROOT [OPTION]...: only what is essential, and apt. No package can start a service there.
bootstrap() {
	local root=$work/$1
	shift
	debian_sources >"$work/sources.list" || die "apt has no source for Debian 12 on this machine"
	apt-config dump | sed -nE '/^Acquire::(https?::Proxy|Check-)/Ip' >"$work/apt.conf"
	unshare --mount eatmydata mmdebstrap --variant=apt --include=eatmydata,mount --skip=cleanup/apt/lists \
		--aptopt="$work/apt.conf" --aptopt='APT::Install-Recommends "false"' \
		--aptopt='APT::Get::Assume-Yes "true"' "$@" bookworm "$root" "$work/sources.list"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	mkdir "$root/check"
	cp "$here"/in-* "$root/check"
}

# inside ROOT COMMAND...
inside() {
	"$here/enter" "$work/$1" "${@:2}"
}

# unpack ROOT TARBALL: puts the sources in /check/source.
unpack() {
	mkdir "$work/$1/check/source"
	tar -xf "$2" -C "$work/$1/check/source" --strip-components=1
}

# build_packages ROOT [OPTION]...: gives them to dpkg-buildpackage. A warning fails the build.
build_packages() {
	inside "$1" env DEB_CFLAGS_APPEND=-Werror make -C /check/source deb DEB_OPTIONS="${*:2}"
}
