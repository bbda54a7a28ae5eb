//! Reads arguments against lists of known words.

use crate::text;

/// Arguments known not to narrow a run, separated by spaces. Any other is assumed to. `=` marks a flag with a value.
pub type Harmless = &'static str;

const ANY: Harmless = "-- -q -qq -v -vv -vvv --quiet --verbose --silent --color --colors --no-color";
pub const MAKE: Harmless = "-j -j= -k -s -B --keep-going --no-print-directory";

pub fn is_whole(arguments: &[&str], harmless: Harmless) -> bool {
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        let valued = || harmless.split_whitespace().filter_map(|flag| flag.strip_suffix('='));
        let attached =
            |flag: &str| argument.strip_prefix(flag).is_some_and(|value| value.starts_with('=') || flag.len() == 2);
        if valued().any(|flag| flag == *argument) {
            arguments.next_if(|value| !value.starts_with('-'));
        } else if !is_among(argument, harmless) && !is_among(argument, ANY) && !valued().any(attached) {
            return false;
        }
    }
    true
}

pub fn stops_early(arguments: &[&str]) -> bool {
    let flags =
        ["--maxfail", "--exitfirst", "--bail", "-failfast", "--failfast", "--fail-fast", "--stop-on-", "--max-fail"];
    let has_x =
        |word: &str| word.strip_prefix('-').is_some_and(|f| f.contains('x') && f.chars().all(|c| "xvsql".contains(c)));
    arguments.iter().any(|word| text::starts_with_any(word, &flags) || has_x(word))
}

/// The arguments that are neither flags nor the value of one among `valued`.
pub fn operands<'a>(arguments: &[&'a str], valued: &str) -> impl Iterator<Item = &'a str> {
    let is_value = move |at: usize| at > 0 && is_among(arguments[at - 1], valued);
    (0..arguments.len()).filter(move |at| !arguments[*at].starts_with('-') && !is_value(*at)).map(|at| arguments[at])
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}
