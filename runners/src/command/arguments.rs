//! Reads arguments against lists of known words.

use crate::text;

/// Arguments known not to narrow a run, separated by spaces. Any other is assumed to. `=` marks a flag with a value.
pub type Harmless = &'static str;

const ANY: Harmless = "-- -q -qq -v -vv -vvv --quiet --verbose --silent --color --colors --no-color";
pub const MAKE: Harmless = "-j -j= -k -s -B --keep-going --no-print-directory";
/// These leave nothing out unless a test fails. PHPUnit's other `--stop-on-` flags also stop at a skip or a warning.
const FAIL_FAST: &str =
    "--exitfirst --maxfail --max-fail --bail -failfast --failfast --fail-fast --stop-on-failure --stop-on-error";

pub fn is_whole(arguments: &[&str], harmless: Harmless) -> bool {
    let is_harmless = |word: &str| is_among(word, harmless) || is_among(word, ANY);
    let is_cluster = |word: &str| {
        word.len() > 2 && word.starts_with('-') && word.chars().skip(1).all(|c| is_harmless(&format!("-{c}")))
    };
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        let valued = || harmless.split_whitespace().filter_map(|flag| flag.strip_suffix('='));
        let attached =
            |flag: &str| argument.strip_prefix(flag).is_some_and(|value| value.starts_with('=') || flag.len() == 2);
        if valued().any(|flag| flag == *argument) {
            arguments.next_if(|value| !value.starts_with('-'));
        } else if is_among(text::before(argument, "="), FAIL_FAST) {
            arguments.next_if(|count| count.parse::<u32>().is_ok());
        } else if !is_harmless(argument) && !is_cluster(argument) && !valued().any(attached) {
            return false;
        }
    }
    true
}

pub fn stops_early(tool: Option<&str>, arguments: &[&str]) -> bool {
    let letter = match tool {
        Some("unittest") => 'f',
        Some("jest" | "mocha") => 'b',
        _ => 'x',
    };
    let is_short = |flags: &str| flags.contains(letter) && flags.chars().all(|c| c == letter || "bilqsv".contains(c));
    arguments.iter().any(|word| {
        is_among(text::before(word, "="), FAIL_FAST)
            || word.starts_with("--stop-on-")
            || word.strip_prefix('-').is_some_and(is_short)
    })
}

/// The arguments that are neither flags nor the value of one among `valued`.
pub fn operands<'a>(arguments: &[&'a str], valued: &str) -> impl Iterator<Item = &'a str> {
    let is_value = move |at: usize| at > 0 && is_among(arguments[at - 1], valued);
    (0..arguments.len()).filter(move |at| !arguments[*at].starts_with('-') && !is_value(*at)).map(|at| arguments[at])
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}
