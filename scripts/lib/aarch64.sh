# shellcheck shell=bash
# What the neon preset needs on another kind of machine. It needs packages.sh.

# install_for_aarch64 FOLDER: installs the cross compiler and qemu-user, and unpacks the libraries'
# arm64 packages into FOLDER, so that the host's own packages stay as they are.
install_for_aarch64() {
  install_missing g++-aarch64-linux-gnu qemu-user mmdebstrap debian-archive-keyring
  [[ -d $1 ]] && return
  local packages="libhwy-dev libgtest-dev libgmock-dev libdlpack-dev" suite
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  echo "Unpacking Debian $suite's arm64 packages in $1: $packages" >&2
  as_root rm -rf --one-file-system "$1.partial"
  as_root mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$packages" \
    --aptopt="$(apt-config dump --no-empty Acquire | grep -v ::IndexTargets)" "$suite" "$1.partial"
  mv "$1.partial" "$1"
}
