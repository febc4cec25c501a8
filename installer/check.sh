#!/usr/bin/env bash
# Uses an installed Treewright as an analyst would, twice, with a new home folder and no Python.
# It needs xdotool and openbox. Run it as an ordinary user:
#     xvfb-run -a -s "-screen 0 1366x768x24" installer/check.sh /usr/bin/treewright
set -euo pipefail
program=$1
table=$(dirname "$(readlink -f "$program")")/_internal/resources/samples/credit.csv
home=$(mktemp -d)
cd "$home"
HOME=$home openbox &>/dev/null &
trap 'kill $(jobs -p) 2>/dev/null' EXIT

treewright() {
    env -i HOME="$home" PATH=/nonexistent LANG=C.UTF-8 DISPLAY="$DISPLAY" \
        XAUTHORITY="$XAUTHORITY" "$program" "$@"
}
press() { xdotool key --delay 300 "$@"; }
is_active() { xdotool getactivewindow getwindowname 2>/dev/null | grep -q "$1"; }
has_left() { [ "$(xdotool getactivewindow 2>/dev/null || echo "$1")" != "$1" ]; }
eventually() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 1
    done
    echo "Gave up on: $*" >&2
    exit 1
}
# A command is disabled until its model is ready, so its keys are pressed until they work.
opens() { is_active "$1" || { press "${@:2}" && sleep 2 && is_active "$1"; }; }
save_as() {
    sleep 2
    xdotool type "$home/$1"
    press Return
    eventually test -s "$1"
    eventually is_active "– Treewright"
}

session() {
    treewright "$table" --target Risk &
    local running=$!
    eventually is_active "credit.csv"
    eventually opens "Export diagram" ctrl+e
    local dialog
    dialog=$(xdotool getactivewindow)
    press Return
    eventually has_left "$dialog"
    save_as "$1-tree.svg"
    # Fit is the last control of the Regression tab, just before the first group's tabs.
    press ctrl+g
    sleep 8
    press alt+v p g shift+Tab shift+Tab space
    eventually opens "Export the regression" Escape Escape alt+m x
    save_as "$1-regression.xlsx"
    eventually opens "Save" ctrl+s
    save_as "$1.treewright"
    press ctrl+q
    wait "$running"
}

session first
session second

# Libraries that are imported late must have reached the bundle too.
for model in forest boosting svm perceptron neural-net tree; do
    treewright fit "$table" --target Risk --model "$model" -o batch.treewright >/dev/null
done
for format in parquet xlsx; do
    treewright predict batch.treewright "$table" -o "scored.$format" >/dev/null
    treewright inspect "scored.$format" >/dev/null
done
for format in png pdf pptx xlsx py sas pmml graphml html; do
    treewright export batch.treewright -o "tree.$format" >/dev/null
done
for dialect in sqlite postgresql mysql sqlserver oracle duckdb snowflake bigquery spark; do
    treewright export batch.treewright -o tree.sql --dialect "$dialect" >/dev/null
done
treewright fit "${table/credit/survival}" --target Months --event Status --model cox \
    -o cox.treewright >/dev/null
treewright export cox.treewright -o cox.html >/dev/null
treewright export first.treewright -o logistic.html >/dev/null

if compgen -G ".cache/treewright/kernels-*" >/dev/null; then
    echo "Kernels were compiled, though the package should hold them all." >&2
    exit 1
fi
if [ -s .local/state/treewright/log/treewright.log ]; then
    cat .local/state/treewright/log/treewright.log >&2
    exit 1
fi
echo "Everything worked. The exports are in $home."
