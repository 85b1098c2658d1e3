# shellcheck shell=bash
# Installs Debian packages for the scripts beside this folder.

# What the library, its tests and its benchmarks need, on the host and in a ROCm tree alike.
# shellcheck disable=SC2034
{
  library_packages=(g++ cmake ninja-build libhwy-dev)
  test_packages=(libgtest-dev libgmock-dev libbenchmark-dev libboost-context-dev libdlpack-dev
    python3-dev pkgconf dpkg-dev file)
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
  local package missing=()
  for package; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt: ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}
