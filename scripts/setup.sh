# Sourced by the other scripts: sets up whatever is missing, inside the checkout where it can.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv
TOOLS=$ROOT/.tools
# pip is told to compile nothing, since most is never imported. What is must be kept.
unset PYTHONDONTWRITEBYTECODE

QT_PACKAGES=(libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core
  libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
  libxcb-render-util0 libxcb-shape0 libxcb-xinerama0 libxcb-xkb1)

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

is_installed() {
  # Newer releases renamed some libraries with the suffix t64.
  [[ $(dpkg-query -W -f '${Status}' "$1" "$1t64" 2>/dev/null || true) == *"ok installed"* ]]
}

# need_packages PACKAGE...: install those that are missing, or print the one command that does.
need_packages() {
  local missing=() package
  if ! command -v apt-get >/dev/null; then
    [[ $(uname) != Linux ]] || echo "If something is missing, install your system's equivalents of: $*" >&2
    return 0
  fi
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  local install="apt-get update && apt-get install -y --no-install-recommends ${missing[*]}"
  if ((EUID == 0)); then
    DEBIAN_FRONTEND=noninteractive sh -c "$install" >&2
  elif sudo -n true 2>/dev/null; then
    sudo DEBIAN_FRONTEND=noninteractive sh -c "$install" >&2
  else
    fail "Some system packages are missing. Run this, then try again:" "  sudo sh -c '$install'"
  fi
}

# first_python TEST: the first Python whose `version` passes the test.
first_python() {
  local candidate
  for candidate in ${PYTHON:-} python3 python3.13 python3.12 python3.11; do
    if "$candidate" -c "import sys; version = sys.version_info; sys.exit(not $1)" 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  return 1
}

# need_system [PACKAGE...]: what the window needs, and these.
need_system() {
  # Debian ships venv's installer apart from Python.
  "$PYTHON" -c 'import ensurepip' 2>/dev/null || set -- "$@" python3-venv
  need_packages "${QT_PACKAGES[@]}" "$@"
}

# once STAMP KEY COMMAND...: run the command unless it has succeeded for this key.
once() {
  local stamp=$1 key=$2
  shift 2
  [[ -f $stamp && $(<"$stamp") == "$key" ]] && return 0
  echo "Setting up $(dirname "${stamp#"$ROOT"/}") ..." >&2
  "$@" >&2
  printf '%s' "$key" >"$stamp"
}

pip_into() {
  local environment=$1
  shift
  [[ -x $environment/bin/pip ]] || "$PYTHON" -m venv "$environment"
  "$environment/bin/pip" install --quiet --no-compile --disable-pip-version-check "$@"
}

# need_project [dev]
need_project() {
  # Installing compiles the translations, so a change to them calls for it too.
  local inputs=("$ROOT/pyproject.toml" "$ROOT/constraints.txt" "$ROOT"/resources/translations/*.po)
  once "$VENV/.ready${1:-}" "$ROOT $(cat "${inputs[@]}" | cksum)" \
    pip_into "$VENV" --constraint "$ROOT/constraints.txt" --editable "$ROOT${1:+[$1]}"
}

# need_environment NAME REQUIREMENT...: for programs whose dependencies clash with ours.
need_environment() {
  local PYTHON=$PYTHON
  PYTHON=$(first_python '(3, 11) <= version < (3, 14)') ||
    fail "Hermes, which the checks run, needs Python 3.11 to 3.13. Install one beside yours."
  once "$TOOLS/$1/.ready" "$ROOT $*" pip_into "$TOOLS/$1" "${@:2}"
}

npm_into() {
  mkdir -p "$1"
  cp "$2" "$1/"
  (cd "$1" && npm install --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error)
}

# need_node_packages NAME PACKAGE_JSON
need_node_packages() {
  once "$TOOLS/$1/.ready" "$(cksum <"$ROOT/$2")" npm_into "$TOOLS/$1" "$ROOT/$2"
}

need_test_packages() {
  local packages=(bubblewrap systemd openssh-client libwrap0 xvfb xauth xdotool dbus gnome-keyring openssl git binutils fonts-wqy-microhei)
  command -v chromium >/dev/null || packages+=(chromium)
  command -v npm >/dev/null || packages+=(nodejs npm)
  need_system "${packages[@]}"
  node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(+(a * 100 + b < 1819))' ||
    fail "The checks need Node 18.19 or newer, and have been run on Node 20."
}

need_test_tools() {
  need_test_packages
  need_test_servers
  need_sshd
}

# Unpacked and not installed, since installing it would open port 22 to the network.
unpack_sshd() {
  rm -rf "$TOOLS/sshd" && mkdir -p "$TOOLS/sshd"
  (cd "$TOOLS/sshd" && apt-get download openssh-server && dpkg -x ./*.deb . && rm ./*.deb)
}

need_sshd() {
  [[ -x /usr/sbin/sshd ]] || ! command -v apt-get >/dev/null ||
    once "$TOOLS/sshd/.ready" "$(ssh -V 2>&1)" unpack_sshd
}

# each_line FILE COMMAND...: run the command with the words of each line that is no comment.
each_line() {
  local file=$1 words
  shift
  while read -r -a words <&3; do
    [[ ${words[0]:-#} == "#"* ]] || "$@" "${words[@]}"
  done 3<"$ROOT/$file"
}

# start_installing npm|pip NAME WANTED...: in the background, noted in the caller's `installs`.
start_installing() {
  if [[ $1 == npm ]]; then need_node_packages "$2" "$3"; else need_environment "${@:2}"; fi &
  installs+=($!)
}

need_test_servers() {
  local installs=() install
  each_line tests/tools/tools.txt start_installing
  for install in "${installs[@]}"; do wait "$install"; done
}

PYTHON=$(first_python 'version >= (3, 11)') ||
  fail "Python 3.11 or newer is needed. Install it, or name it in the variable PYTHON."
