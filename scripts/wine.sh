# Sourced in place of setup.sh: the Windows test bed, which is Wine with Windows' own Python and Node.
# It is built in the folder that WINE_BED names, and nothing but a few Debian packages goes elsewhere.
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
BED=$(realpath -m "${WINE_BED:-$TOOLS/wine}")
DRIVE_C=$BED/prefix/drive_c
TOOLS=$DRIVE_C/tools

# Debian 13 has Wine 10. Its files are unpacked, not installed, so the host can be another release.
WINE_SUITE=trixie
WINE_PACKAGES=wine,wine64,dash,coreutils,libc-bin,libgnutls30t64
WINE_PACKAGES+=,libfontconfig1,fonts-wine,fonts-dejavu-core,fonts-wqy-microhei
WINDOWS_PYTHON=3.11
WINDOWS_NODE=22
# Later releases need a library that Wine 10 lacks.
WINDOWS_QT=6.9.3
WINDOWS_NUMPY=1.26.4 # Later ones call a function of the C library that Wine lacks.

export WINEPREFIX=$BED/prefix WINEDEBUG=${WINEDEBUG:--all}
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export OPENSSL_CONF=NUL # conda-forge's openssl comes without one.
export WINEPATH='C:\runtime;C:\runtime\Library\bin'

in_debian() {
  HOME=$BED/home LC_ALL=C.UTF-8 bwrap --dev-bind / / --ro-bind "$BED/debian/usr" /usr \
    --ro-bind "$BED/debian/etc/fonts" /etc/fonts "$@" 9>&-
}

# wine PROGRAM ARGUMENT...: Wine's background programs would hold a pipe open, so a file is between.
wine() {
  local output status=0
  output=$(mktemp)
  # These would name the host's files.
  in_debian --unsetenv SSL_CERT_FILE --unsetenv SSL_CERT_DIR --unsetenv REQUESTS_CA_BUNDLE \
    --unsetenv CURL_CA_BUNDLE --unsetenv NODE_EXTRA_CA_CERTS \
    /usr/lib/wine/wine64 "$@" </dev/null >>"$output" 2>&1 &
  tail -n +1 -s 0.1 -f --pid=$! "$output"
  wait $! || status=$?
  rm -f "$output"
  return $status
}

# windows_path PATH
windows_path() {
  local path=${1/#"$DRIVE_C"/C:}
  [[ $path == C:* ]] || path=Z:$path
  printf '%s' "${path//\//\\}"
}

debian_mirror() {
  [[ -z ${DEBIAN_MIRROR:-} ]] || { echo "$DEBIAN_MIRROR" && return; }
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1 | grep . ||
    fail "apt knows no Debian mirror. Run apt-get update, or name one in the variable DEBIAN_MIRROR."
}

unpack_wine() {
  local mirror
  mirror=$(debian_mirror)
  rm -rf "$BED/debian"
  mmdebstrap --quiet --variant=extract --include=$WINE_PACKAGES $WINE_SUITE "$BED/debian" "$mirror"
  adopt_zlib
}

# What installing would have done: Wine takes a library for its own by a mark in the header.
adopt_zlib() {
  local library=$BED/debian/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
  cp "$BED/debian/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$library"
  printf 'Wine builtin DLL' | dd of="$library" bs=32 seek=2 conv=notrunc,sync status=none
}

# Runs can share the bed. The last one to end takes Wine's programs with it.
start_wine() {
  mkdir -p "$WINEPREFIX" "$BED/home"
  exec 9>"$BED/in-use"
  flock --shared 9
  trap '! flock --nonblock 9 || in_debian /usr/lib/wine/wineserver64 --kill || true' EXIT
  in_debian /usr/lib/wine/wineserver64 --persistent </dev/null >/dev/null 2>&1 || true
}

# In place of those that Qt turns to on Windows, for shapes and for Chinese.
add_fonts() {
  local instead='HKCU\Software\Wine\Fonts\Replacements'
  cp "$BED"/debian/usr/share/fonts/truetype/{dejavu,wqy}/* "$DRIVE_C/windows/Fonts/"
  wine reg add "$instead" /v 'Segoe UI Symbol' /d 'DejaVu Sans' /f
  wine reg add "$instead" /v SimSun /d 'WenQuanYi Micro Hei' /f
}

# Qt finds a font's file here. Wine may drop these values when it starts.
list_fonts() {
  local known='HKLM\Software\Microsoft\Windows NT\CurrentVersion\Fonts'
  wine reg add "$known" /v 'DejaVu Sans (TrueType)' /d DejaVuSans.ttf /f
  wine reg add "$known" /v 'WenQuanYi Micro Hei (TrueType)' /d wqy-microhei.ttc /f
}

make_prefix() {
  wine wineboot --init
  # Windows are real, and are drawn nowhere. A crash ends its program, and opens no dialog.
  wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f
  wine reg add 'HKCU\Software\Wine\WineDbg' /v ShowCrashDialog /t REG_DWORD /d 0 /f
  add_fonts
  in_debian /usr/lib/wine/wineserver64 --kill
  in_debian /usr/lib/wine/wineserver64 --wait
  start_wine
}

install_runtime() {
  rm -rf "$DRIVE_C/runtime"
  CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --root-prefix "$BED/mamba" \
    --platform win-64 --prefix "$DRIVE_C/runtime" --override-channels --channel conda-forge \
    python=$WINDOWS_PYTHON nodejs=$WINDOWS_NODE
  # These are laid out for Linux, and `lib` would hide `Lib`.
  rm -rf "$DRIVE_C/runtime/lib" "$DRIVE_C/runtime/bin"
}

install_uv() {
  "$PYTHON" -m venv "$BED/uv"
  "$BED/uv/bin/pip" install --quiet --disable-pip-version-check uv
}

# In place of setup.sh's. The packages are fetched from outside Wine, which is many times faster.
pip_into() {
  local environment=$1
  shift
  rm -rf "$environment"
  wine python -m venv --without-pip "$(windows_path "$environment")"
  "$BED/uv/bin/uv" pip install --quiet --cache-dir "$BED/uv/cache" --python "$BED/uv/bin/python" \
    --python-platform x86_64-pc-windows-msvc --python-version $WINDOWS_PYTHON \
    --target "$environment/Lib/site-packages" distlib "$@"
  rm -rf "$environment/Lib/site-packages/bin"
  wine "$environment/Scripts/python.exe" "$(windows_path "$ROOT/scripts/make_launchers.py")"
}

# Likewise. Windows' own npm then writes the `.cmd` files.
npm_into() {
  rm -rf "$1"
  mkdir -p "$1"
  cp "$2" "$1/"
  cd "$1"
  npm install --os=win32 --no-bin-links --no-package-lock --no-audit --no-fund --ignore-scripts \
    --loglevel=error
  wine cmd /c npm rebuild --ignore-scripts --offline --no-update-notifier --loglevel=error
  cd - >/dev/null
}

install_project() {
  sed -E -e "s/^(PySide6_Essentials|shiboken6)==.*/\1==$WINDOWS_QT/" \
    -e "s/^numpy==.*/numpy==$WINDOWS_NUMPY/" "$ROOT/constraints.txt" >"$BED/constraints.txt"
  pip_into "$DRIVE_C/venv" --constraint "$BED/constraints.txt" \
    --requirements "$ROOT/pyproject.toml" --extra dev pip editables
  wine 'C:\venv\Scripts\python.exe' -m pip install --quiet --disable-pip-version-check \
    --no-index --no-deps --no-build-isolation --no-warn-script-location \
    --editable "$(windows_path "$ROOT")"
}

# Leaves Wine running until the script ends, with the project in C:\venv.
need_bed() {
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "The Wine test bed needs Linux on x86_64."
  command -v micromamba >/dev/null ||
    fail "micromamba is needed, to fetch Windows' Python and Node. Install it, then try again."
  local packages=(mmdebstrap bubblewrap debian-archive-keyring)
  command -v npm >/dev/null || packages+=(nodejs npm)
  "$PYTHON" -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv)
  need_packages "${packages[@]}"
  mkdir -p "$BED"
  once "$BED/uv/.ready" "$BED" install_uv &
  once "$BED/debian/.ready" "$WINE_SUITE $WINE_PACKAGES" unpack_wine
  wait $!
  start_wine
  once "$WINEPREFIX/.ready" "$WINE_SUITE" make_prefix
  once "$DRIVE_C/runtime/.ready" "$WINDOWS_PYTHON $WINDOWS_NODE" install_runtime
  once "$DRIVE_C/venv/.ready" \
    "$ROOT $WINDOWS_PYTHON $WINDOWS_QT $WINDOWS_NUMPY $(cat "$ROOT"/{pyproject.toml,constraints.txt} | cksum)" \
    install_project
  list_fonts >/dev/null
}
