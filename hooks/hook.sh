#!/bin/sh
# >>> hookctl: `hookctl install` rewrites the lines from here to "<<<", and `hookctl uninstall` removes them.
hookctl_program='@PROGRAM@'
hookctl_home='@HOME@'
hookctl_hook='@HOOK@'
hookctl_input=
# A rebase calls this hook for each commit that it replays, without the date that `git commit` gives.
if [ "$hookctl_hook${GIT_AUTHOR_DATE-}" = post-commit ] && [ -d "${GIT_DIR:-.git}/rebase-merge" ]; then
    hookctl_hook=
fi
# One script may serve several hooks through links, so the name that it was called by decides.
case ${0##*/} in @NAMES@)
    if [ "$hookctl_hook" = post-rewrite ]; then
        # Standard input can be read only once: put a copy back for the rest of this file.
        hookctl_input=$(cat 2>/dev/null) || :
        [ -z "$hookctl_input" ] || exec <<HOOKCTL
$hookctl_input
HOOKCTL
    fi
    # The subshell keeps the job out of reach of a later `wait`, and lets go of git's pipes.
    [ -z "$hookctl_hook" ] || (
        exec </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
        [ -z "$hookctl_home" ] || export HOOKCTL_HOME="${HOOKCTL_HOME:-$hookctl_home}"
        if [ -z "$hookctl_input" ]; then
            exec "$hookctl_program" git-hook "$hookctl_hook" "$@" &
        else
            printf '%s\n' "$hookctl_input" | "$hookctl_program" git-hook "$hookctl_hook" "$@" &
        fi
    ) || :
esac
# <<< hookctl
