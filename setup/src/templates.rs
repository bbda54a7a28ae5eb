//! The texts that get installed.

/// The root package embeds these, because a published crate can't include files from above its own folder.
#[derive(Debug, Clone, Copy)]
pub struct Templates {
    /// `hooks/hook.sh`
    pub git_hook: &'static str,
    /// `hooks/earlier.sh`
    pub earlier_hook: &'static str,
    /// `systemd/hookctl.service`
    pub systemd: &'static str,
    /// `launchd/hookctl.plist`
    pub launchd: &'static str,
}

/// Replaces placeholders in one pass, so that a path which happens to contain one stays as it is.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((at, name, value)) =
        values.iter().filter_map(|(name, value)| Some((rest.find(name)?, name, value))).min()
    {
        filled.push_str(&rest[..at]);
        filled.push_str(value);
        rest = &rest[at + name.len()..];
    }
    filled + rest
}
