#!/bin/sh
# >>> hookctl: runs the hook that was here before, which `hookctl uninstall` puts back.
# It waits beside this folder, under its own name and among links to its old neighbours, so its relative paths hold.
hookctl_folder='@FOLDER@'
case $0 in */*) hookctl_here=${0%/*} ;; *) hookctl_here=. ;; esac
hookctl_earlier=$hookctl_here/../$hookctl_folder.before-hookctl
for hookctl_file in "$hookctl_here"/* "$hookctl_here"/.[!.]*; do
    hookctl_name=${hookctl_file##*/}
    case $hookctl_name in *.sample | '@HOOK@') continue ;; esac
    if [ -e "$hookctl_earlier/$hookctl_name" ] || [ -h "$hookctl_earlier/$hookctl_name" ]; then
        continue
    elif [ -h "$hookctl_file" ]; then
        cp -P "$hookctl_file" "$hookctl_earlier/$hookctl_name"
    elif [ -e "$hookctl_file" ]; then
        ln -s "../$hookctl_folder/$hookctl_name" "$hookctl_earlier/$hookctl_name"
    fi
done 2>/dev/null
# Another hook may be a link to this one, and keeps its name; a link that leads back here must not loop.
hookctl_name=${0##*/}
case $0 in *.legacy | *.old | *.before-hookctl/"$hookctl_name") hookctl_name='@HOOK@' ;; esac
if [ -f "$hookctl_earlier/$hookctl_name" ] && [ -x "$hookctl_earlier/$hookctl_name" ]; then
    "$hookctl_earlier/$hookctl_name" "$@"
fi
# <<< hookctl
