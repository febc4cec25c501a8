#!/bin/sh
# Adds this copy of Treewright to your applications menu and opens .treewright files with it.
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=applications/treewright.desktop

mkdir -p "$data"
cp -R --no-preserve=mode "$here/share/." "$data"
{
    grep -v '^Exec=' "$here/share/$entry"
    printf 'Exec="%s/treewright" %%f\n' "$here"
} >"$data/$entry"
update-mime-database "$data/mime"
update-desktop-database "$data/applications"
echo "Treewright is now in your applications menu."
