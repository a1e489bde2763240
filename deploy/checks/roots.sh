# shellcheck shell=bash
# Sourced by the checks that need a bare Debian, from the top of the checkout. They must run as root.

roots=$PWD/.cache/roots

# new_root copies a minimal Debian with only the packages named to $root, which goes when the script ends.
new_root() {
  local kept
  kept=$roots/$(IFS=+; echo "minbase${*:++$*}")
  if [ ! -d "$kept" ]; then
    mkdir -p "$roots"
    rm -rf "$kept.part"
    debootstrap --variant=minbase bookworm "$kept.part" >&2
    [ $# = 0 ] || root=$kept.part enter "apt-get install -y -qq --no-install-recommends $*" >&2
    mv "$kept.part" "$kept"
  fi
  root=$(mktemp -d "$roots/copy.XXXXXX")
  trap 'rm -rf --one-file-system "$root"' EXIT
  cp -a "$kept/." "$root"
}

# enter runs a command in $root, which also sees the paths given after it. Its mounts and processes end with it.
# With $offline set, its only network is a loopback of its own.
enter() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child ${offline:+--net} --mount-proc="$root/proc" bash -ec '
    root=$1 command=$2
    shift 2
    [ -z "${offline:-}" ] || ip link set lo up
    for path; do
      if [ -d "$path" ]; then mkdir -p "$root$path"; else install -D /dev/null "$root$path"; fi
      mount --bind "$path" "$root$path"
    done
    exec chroot "$root" env -i HOME=/root DEBIAN_FRONTEND=noninteractive \
      PATH=/usr/local/bin:/usr/bin:/usr/sbin bash -euo pipefail -c "$command"' enter "$root" "$@"
}
