#!/usr/bin/env bash
# Runs scenarios.py with Windows CPython under Wine. Arguments go to pytest there.
# Needs wine, xvfb and micromamba. It writes only under build/windows.
set -euo pipefail
cd "$(dirname "$0")/../.."
python=${PYTHON:-python3}
build=$PWD/build/windows
site=$build/python/Lib/site-packages
export WINEPREFIX=$build/wine WINEDEBUG=-all
# Windows' own C library, which comes with Python, since Wine's lacks functions that numpy calls.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winedbg.exe="
unset PYTHONPATH

if [ ! -e "$build/python/python.exe" ]; then
    micromamba create --quiet --yes --prefix "$build/python" --platform win-64 \
        --channel conda-forge python=3.11
fi
if ! cmp -s pyproject.toml "$build/pyproject.toml"; then
    # pip reads dependencies' conditions for this system, so Windows' own are named here.
    "$python" -m pip install --quiet --upgrade --target "$site" --platform win_amd64 \
        --python-version 3.11 --only-binary :all: . pytest colorama
    cp pyproject.toml "$build"
fi
find "$site"/gazeward_*/ -name '*.py' -delete  # but what was compiled stays
cp -a ./*/gazeward_*/ "$site"

trap 'wineserver --kill || true' EXIT  # of this prefix alone
if [ ! -d "$WINEPREFIX" ]; then
    xvfb-run --auto-servernum sh -c 'wine winecfg -v win10 && wineserver --wait'
fi
# Through pipes, since Python under Wine cannot use every kind of standard stream.
true | xvfb-run --auto-servernum wine "$build/python/python.exe" -m pytest -v \
    -p no:cacheprovider --noconftest tests/windows/scenarios.py "$@" 2>&1 | cat
