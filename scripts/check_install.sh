#!/usr/bin/env bash
# Install from a wheel and from a git URL, outside the checkout, and run every command in both.
# The wheel builds the whole book (with --quick, one page). The git URL installs the last commit.
set -euo pipefail

repo=$(cd "$(dirname "$0")/.." && pwd)
python=$repo/.venv/bin/python
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH LATTICE_DATA LATTICE_RESULTS LATTICE_RECOMPUTE LATTICE_VERIFY

packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

install() {  # NAME, then arguments for pip
    "$python" -m venv --without-pip "$work/$1/env"
    "$python" -m pip --python "$work/$1/env/bin/python" install -q --no-compile "${@:2}"
}

borrow_extras() { packages "$python" > "$(packages env/bin/python)/extras.pth"; }

names_extra() {  # EXTRA, then a command that must fail for the lack of it
    if env/bin/lattice "${@:2}" 2> error.txt || ! grep -qF "lattice-core[$1]" error.txt; then
        echo "lattice ${*:2} should have asked for the extra '$1':" && cat error.txt && exit 1
    fi
}

core_commands() {
    env/bin/python -c 'import sys, lattice_tools.resources as r; assert r.ROOT.is_relative_to(sys.prefix)'
    env/bin/lattice --version
    echo 'from lattice_core.rates import Estimate' > old.py
    env/bin/lattice upgrade old.py
    env/bin/python old.py
    env/bin/lattice train ../pictures -o model.lattice
    env/bin/lattice predict model.lattice ../pictures/grass | grep -c '\.png,grass,'
    env/bin/lattice locate model.lattice ../pictures/grass/0.png --label grass -o own.png
    env/bin/lattice evaluate model.lattice ../pictures | grep 'trained on 8 of these'
    cp ../pictures/grass/0.png twin.png
    env/bin/lattice copies twin.png ../pictures --page copies.html | grep ',exact,'
    env/bin/lattice report ../pictures -o report
    grep -q 'balanced accuracy' report/report.html
    for model in bike car person; do
        env/bin/lattice predict $model ../pictures/brick/0.png | grep '0\.png,'
        env/bin/lattice locate $model ../pictures/brick/0.png -o $model.png
    done
    env/bin/lattice invert ../pictures/brick/0.png --words 128 -o words.png
    env/bin/lattice invert ../pictures/brick/0.png -o unquantized.png
    env/bin/lattice invert ../pictures/brick/0.png --words 128 --from-histogram -o bag.png
    for picture in own bike car person words unquantized bag; do test -s $picture.png; done
    LATTICE_DATA=sets env/bin/lattice data fetch scenes15 --from ../scenes.zip --no-checksum
    LATTICE_DATA=sets env/bin/lattice data list | grep 'scenes15: installed'
}

study=(study serve ../pictures --port 0 --photographs 1 --examples 1 --trials 2)

extra_commands() {  # "whole" or "page"
    env/bin/lattice "${study[@]}" > study.txt &
    server=$!
    for _ in $(seq 300); do
        if grep -q http:// study.txt || ! kill -0 $server; then break; fi
        sleep 1
    done
    no_proxy=127.0.0.1 env/bin/python -c 'import sys, urllib.request as u; u.urlopen(sys.argv[1])' \
        "$(grep -o 'http://[^ ]*' study.txt)"
    kill $server && server=
    env/bin/lattice study export | grep participant

    env/bin/lattice lab copies --no-start
    test -s copies/lattice/pixels-to-keys.ipynb
    test -s "$(packages env/bin/python)/lattice_tools/pages/jupyter/labconfig/default_setting_overrides.json"

    page=book/appendices/beyond-one-machine
    env/bin/lattice book notebooks --no-build
    if [ "$1" = page ]; then
        printf 'format: jb-book\nroot: %s\n' $page > notebooks/_toc.yml
        sed -E 's/\{(doc|cite:.)\}`/`/g; s/\]\([^)]*\.md[^)]*\)/]/g' notebooks/$page.md > page.md && mv page.md notebooks/$page.md
    fi
    env/bin/lattice book notebooks 2> build.txt || { tail -n 40 build.txt && exit 1; }
    grep -q 'Recorded on Graz-02' notebooks/_build/html/$page.html
    test -s notebooks/_build/html/_sources/$page.ipynb
}

"$python" - <<'PYTHON'
import zipfile
from pathlib import Path

from PIL import Image

from lattice_tools.datasets import Scenes15, photograph

for name in "brick", "grass":
    Path("pictures", name).mkdir(parents=True)
    for n in range(4):
        crop = photograph(name)[128 * n :, 128 * n :][:128, :128]
        Image.fromarray(crop).convert("L").save(f"pictures/{name}/{n}.png")
with zipfile.ZipFile("scenes.zip", "w") as archive:
    for folder, size in Scenes15._FOLDERS.values():
        for n in range(size):
            archive.writestr(f"{folder}/image_{n + 1:04}.jpg", "")
PYTHON

echo "== From a git URL, with only the dependencies that the package declares"
install git -c "$repo/constraints.txt" "git+file://$repo"
cd "$work/git"
core_commands
names_extra book book notebooks
names_extra lab lab copies
names_extra study "${study[@]}"
names_extra dask predict bike ../pictures --scheduler tcp://127.0.0.1:1
LATTICE_DATA=sets names_extra data data fetch msrc2 --mirror http://127.0.0.1:1
borrow_extras
extra_commands page

echo "== From a wheel"
"$python" -m pip wheel -q --no-deps -w "$work/dist" "$repo"
install wheel --no-deps "$work"/dist/*.whl
cd "$work/wheel"
borrow_extras
core_commands
extra_commands "$([ "${1:-}" = --quick ] && echo page || echo whole)"
echo "Every command works from both installations."
