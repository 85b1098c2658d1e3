# shellcheck shell=bash
# Python environments for the scripts beside this folder. It needs packages.sh.

# install_requirements FOLDER FILE...: makes a virtual environment that has them.
install_requirements() {
  local folder=$1 file
  install_missing python3-venv
  [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
  for file in "${@:2}"; do
    cmp -s "$file" "$folder/${file##*/}" && continue
    echo "Installing in $folder with pip: $(grep -v '^#' "$file" | paste -s)" >&2
    "$folder/bin/pip" install --quiet --requirement "$file"
    cp "$file" "$folder"
  done
}

# install_for_rocm FOLDER FILE PIP: the same for the Python that scripts/rocm sees. The host's PIP
# downloads, since a ROCm tree lacks the host's settings.
install_for_rocm() {
  cmp -s "$2" "$1/${2##*/}" && return
  echo "Installing in $1 with pip: $(grep -v '^#' "$2" | paste -s)" >&2
  scripts/rocm python3 -m venv --clear --without-pip "$1"
  local version
  version=$(scripts/rocm python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
  "$3" install --quiet --requirement "$2" --only-binary :all: --python-version "$version" \
    --target "$1/lib/python$version/site-packages"
  cp "$2" "$1"
}
