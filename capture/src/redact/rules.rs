//! Where secrets are looked for within a line. The less a place says about its value, the more the value must look
//! like a secret.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::values::{
    is_hash, is_message, is_mixed, is_placeholder, is_plain_password, is_random, is_version, is_words,
};

/// A pattern whose last group is the secret, and a closer look at each match.
struct Rule {
    /// Words, one of which every match holds; in any case, unless they have a capital. Looking for them is far cheaper
    /// than compiling the pattern, which a short-lived process would otherwise do on every call.
    clues: &'static [&'static str],
    pattern: LazyLock<Regex>,
    confirm: fn(&Captures, &[u8]) -> bool,
}

/// What the patterns share.
const PARTS: [(&str, &str); 7] = [
    // The start of a word. `\b` alone misses one after an underscore, an escape or a colour code.
    (
        "<start>",
        r"(?: \b | _ | \\(?: [abfnrtv] | [0-7]{1,3} | (?:x|u[[:xdigit:]]{2})[[:xdigit:]]{2} )
                   | %(?:25)?[[:xdigit:]]{2} | \[[0-9;]*[mK] )",
    ),
    (
        "<name>",
        r"(?i: passw(?:or)?d | passphrase | _pass | pwd | secret | token | credentials? | _auth
                    | (?:api|access|secret|private|account|signing|encryption|master)[_.-]?key(?:_base)?
                    | (?:api|access|secret)\x20key )",
    ),
    ("<unquoted>", r#"[^\s"'`,;&=:\\] (?: [^\s"'`,;&\\] | \\[^\snrt"'] )*"#),
    ("<gap>", r"(?: [\x20\t] | \\t )*"),
    // White space, which may hold a line's end and the next one's margin.
    ("<break>", r"(?: \s+ (?: [E+>|\#-] \s* )* )"),
    ("<quote>", r#"(?: \\?["'] )"#),
    ("<argument>", r#"<quote>? ([^\s"']{6,})"#),
];

const NAME_CLUES: &[&str] = &["pass", "pwd", "secret", "token", "key", "credential", "_auth"];

fn compile(pattern: &str) -> Regex {
    let whole = PARTS.iter().rfold(pattern.to_owned(), |pattern, (name, part)| pattern.replace(name, part));
    RegexBuilder::new(&whole).unicode(false).ignore_whitespace(true).build().expect("the patterns are valid")
}

pub fn find(text: &str, lower: &str, secrets: &mut Vec<Range<usize>>) {
    apply(RULES.iter().chain(named(lower)), text, lower, secrets);
}

/// Finds only what a name gives away.
pub fn find_named(text: &str, secrets: &mut Vec<Range<usize>>) {
    let lower = text.to_ascii_lowercase();
    apply(named(&lower), text, &lower, secrets);
}

/// The last two are the dearest to compile, and their clues are everyday words, as in "the test should pass". So what
/// else their every match holds is looked for first.
fn named(lower: &str) -> impl Iterator<Item = &'static Rule> {
    let [header, assigned, random] = &NAMED;
    [header]
        .into_iter()
        .chain(has_sign_after_name(lower).then_some(assigned))
        .chain(has_long_word(lower).then_some(random))
}

fn has_sign_after_name(lower: &str) -> bool {
    let words = lower.split_ascii_whitespace();
    let is_sign = |next: &str| [":", "=", "\\", "is", "str", "bytes"].iter().any(|sign| next.starts_with(sign));
    let clues = Vec::from_iter(NAME_CLUES.iter().filter(|clue| lower.contains(*clue)));
    let is_named = |(word, next): (&str, &str)| {
        (word.contains([':', '=', '\\']) || is_sign(next)) && clues.iter().any(|clue| word.contains(*clue))
    };
    !clues.is_empty() && words.clone().zip(words.skip(1).chain([""])).any(is_named)
}

fn has_long_word(text: &str) -> bool {
    text.as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric() && !b"_.~+/-".contains(byte))
        .any(|word| word.len() >= 16)
}

fn apply<'a>(rules: impl Iterator<Item = &'a Rule>, text: &str, lower: &str, secrets: &mut Vec<Range<usize>>) {
    let holds = |clue: &&str| if clue.contains(char::is_uppercase) { text } else { lower }.contains(clue);
    for rule in rules.filter(|rule| rule.clues.iter().any(holds)) {
        for found in rule.pattern.captures_iter(text.as_bytes()) {
            let secret = found.iter().flatten().last();
            secrets.extend(
                secret
                    .filter(|secret| (rule.confirm)(&found, secret.as_bytes()))
                    .map(|secret| without_closing_bracket(text.as_bytes(), secret.range())),
            );
        }
    }
}

/// The last bracket of `test_login[token=a1b2c3]` belongs to the test's name.
fn without_closing_bracket(text: &[u8], secret: Range<usize>) -> Range<usize> {
    let before = text[..secret.start].iter().rev().take(100).find(|byte| b"[] \n".contains(byte));
    let closes = before == Some(&b'[') && text[secret.clone()].ends_with(b"]");
    secret.start..secret.end - usize::from(closes)
}

static RULES: [Rule; 19] = [
    // A webhook's address is all that it takes to post.
    Rule {
        clues: &["hooks.slack", "/api/webhooks", "/webhookb2/", "hooks.zapier"],
        pattern: LazyLock::new(|| {
            compile(
                r"( (?: hooks\.slack\.com/(?:services|workflows|triggers) | discord(?:app)?\.com/api/webhooks
                      | webhook\.office\.com/webhookb2 | hooks\.zapier\.com/hooks/catch ) / [\w/@-]{12,} )",
            )
        }),
        confirm: |_, address| !is_words(address),
    },
    // A private key, even where an excerpt has cut off its first or its last line, or a diff has put marks before each.
    Rule {
        clues: &["private key"],
        pattern: LazyLock::new(|| {
            compile(
                r"( -----BEGIN[A-Z0-9\x20]*PRIVATE\x20KEY[A-Z\x20]*-----
                      (?: (?s:.)*? -----END[A-Z0-9\x20]*----- | (?: (?s:.){1,80}? [A-Za-z0-9+/=]{16,} )+ )
                  | (?: [A-Za-z0-9+/=]{16,} (?s:.){1,60}? )+ -----END[A-Z0-9\x20]*PRIVATE\x20KEY[A-Z\x20]*----- )",
            )
        }),
        confirm: |_, _| true,
    },
    Rule {
        clues: &["://"],
        pattern: LazyLock::new(|| compile(r#":// [^\s/:@"']* : ([^\s/"']+) @"#)),
        confirm: |_, password| !is_placeholder(password),
    },
    // A token in the place of a URL's user.
    Rule {
        clues: &["://"],
        pattern: LazyLock::new(|| compile(r#":// ([\w.~+=%-]{16,}) (?: : [^\s/"'@]* )? @"#)),
        confirm: |_, user| is_random(user),
    },
    // Passwords on command lines. A pattern that reads on to the end of a line stands alone: it would otherwise do so
    // again after each of its neighbours' matches.
    Rule {
        clues: &["-pass", "-token", "-secret", "-api-key", "sshpass", "config set", "configure set", "secret set"],
        pattern: LazyLock::new(|| {
            compile(
                r#"(?: --(?:[a-z]+-){0,3} (?:password|passphrase|token|secret|secret-string|api-key) (?: \x20+ | <quote>,\x20*<quote> )
                    | sshpass \x20+ -p \x20* | secret\x20set\x20+ \S+ \x20+ (?:-b|--body) [\x20=]+
                    | (?: config(?:ure)? | user-secrets ) \x20set\x20+ "? [\w./:-]* <name> "? \x20+ ) <argument>"#,
            )
        }),
        confirm: is_secret_argument,
    },
    Rule {
        clues: &["curl"],
        pattern: LazyLock::new(|| compile(r#"<start> curl\b[^\n]*? \x20(?:-u|--user)\x20+ ["']?[^\s:]+: <argument>"#)),
        confirm: is_secret_argument,
    },
    Rule {
        clues: &["mysql"],
        pattern: LazyLock::new(|| compile(r"<start> mysql(?:dump|admin)?\b[^\n]*? \x20-p <argument>")),
        confirm: is_secret_argument,
    },
    Rule {
        clues: &["redis-cli"],
        pattern: LazyLock::new(|| compile(r"redis-cli\b[^\n;&|]*? \x20(?:-a|--pass)\x20+ <argument>")),
        confirm: is_secret_argument,
    },
    // Only flags and a host may come between, since `-p` means much else to other commands.
    Rule {
        clues: &[" login "],
        pattern: LazyLock::new(|| {
            compile(
                r"<start> (?: docker | podman | buildah | skopeo | oras | registry | az | oc | cf ) \x20login
                  (?: \x20+ (?: -[^\s;&|]+ (?: \x20+[^\s;&|]+ )? | [\w-]+[.:][^\s;&|]+ | \$[^\s;&|]+ ) )*? \x20+-p[\x20=]* <argument>",
            )
        }),
        confirm: is_secret_argument,
    },
    // A variable that a Dockerfile or code sets, or gives a default.
    Rule {
        clues: &["ENV ", "env(", "environ.", "env.fetch(", "process.env."],
        pattern: LazyLock::new(|| {
            compile(
                r"(?: \bENV\x20+ \w*<name> \x20+
                    | (?i: env | environ\.\w+ | env\.fetch ) \( <quote> \w*<name> <quote>, \x20* (?:default=)? <quote>
                    | process\.env\.\w*<name> \x20 (?: \|\| | \?\? ) \x20 <quote> ) <argument>",
            )
        }),
        confirm: is_secret_argument,
    },
    // SQL.
    Rule {
        clues: &["password '", "identified by '", "identified with "],
        pattern: LazyLock::new(|| {
            compile(r"(?i: \bpassword | identified (?:\x20with\x20\w+)? \x20by ) \x20' ([^\s',)][^'\n]{5,}) '")
        }),
        confirm: |_, password| !is_placeholder(password),
    },
    // Names that mean a secret only before a string: `pass` and `auth` are also verdicts and modules.
    Rule {
        clues: &["pass: '", "pass: \"", "pass':", "pass\":", "\"auth\":", "auth=("],
        pattern: LazyLock::new(|| {
            compile(
                r#"(?: \bpass (?: :\x20 | ["']:\x20? ) | "auth":\x20? | auth=\( ["'][^"'\n]*["'],\x20? ) ["'] ([^\s"']{6,})"#,
            )
        }),
        confirm: |_, value| !is_placeholder(value) && (is_mixed(value) || is_random(value)),
    },
    Rule {
        clues: &["?key=", "&key=", "sig=", "signature="],
        pattern: LazyLock::new(|| compile(r"[?&;] (?i: key | sig | [a-z-]*signature ) = ([\w.~+/%-]{16,} =*)")),
        confirm: |_, value| is_random(value),
    },
    // Any of a header's cookies may be the session's.
    Rule {
        clues: &["cookie: ", "cookie\": ", "cookie': "],
        pattern: LazyLock::new(|| {
            compile(r#"(?i:cookie) ["']?:\x20 ["']? [\w.-]+= ( [^\s;"']* (?: ;\x20? [\w.-]+=[^\s;"']* )* )"#)
        }),
        confirm: |_, cookies| cookies.split(|byte| b";=".contains(byte)).any(is_random),
    },
    // In an environment file or on a command line, a value runs to the next space, whatever it holds.
    Rule {
        clues: &["password=", "passwd=", "_pass=", "secret=", "token=", "_key="],
        pattern: LazyLock::new(|| {
            compile(
                r#"(?: PASSW(?:OR)?D | _PASS | SECRET | TOKEN | (?:API|ACCESS|SECRET)_KEY ) = ([^\s"'`=][^\s"'`]{5,})"#,
            )
        }),
        confirm: |_, value| !is_placeholder(value) && is_mixed(value),
    },
    Rule {
        clues: &["</"],
        pattern: LazyLock::new(|| compile(r"<[\w:.-]* (<name>) > ([^\s<]{6,}) </")),
        confirm: |found, value| !is_placeholder(value) && is_bare_secret(&found[1], value),
    },
    // The answer to a prompt.
    Rule {
        clues: &["password for ", "passphrase for ", "password (", "passphrase (", " again: "],
        pattern: LazyLock::new(|| {
            compile(
                r"(?i: pass(?:word|phrase) \x20 (?: for\x20\S+ (?:\x20\S+){0,2}? | \([^)\n]*\) | again ) ) :\x20 (\S{6,}) (?mR:$)",
            )
        }),
        confirm: |_, value| !is_placeholder(value) && is_bare_secret(b"password", value),
    },
    // A script that answers one.
    Rule {
        clues: &["send \"", "sendline("],
        pattern: LazyLock::new(|| {
            compile(
                r#"expect [^\n]{0,60}? (?i: ssword | ssphrase ) [^\n]{0,20} \n [^\n]{0,40}? send (?: \x20 | line\( ) ["'] ([^\s"'\\]{6,})"#,
            )
        }),
        confirm: |_, password| !is_placeholder(password) && !password.starts_with(b"$"),
    },
    // `.netrc`, on one line or several.
    Rule {
        clues: &["machine ", "default login", "  password ", "\npassword ", "\tpassword "],
        pattern: LazyLock::new(|| {
            compile(
                r"(?: \bmachine\x20+[\w-]+[.:]\S+ | (?: \bmachine\x20+\S+ | \bdefault ) <break> login\x20+\S+ )
                  (?: <break> (?:login|account|port) \x20+\S+ )* <break> password\x20+ <argument>
                  | (?m:^) [\sE+>-]* login\x20+\S+ \r?\n [\sE+>-]* password\x20+ (\S{6,}) (?mR:$)",
            )
        }),
        confirm: |_, password| !is_placeholder(password),
    },
];

static NAMED: [Rule; 3] = [
    Rule {
        clues: &["authorization", "bearer"],
        pattern: LazyLock::new(|| {
            compile(
                r"(?i: authorization (?: <quote>?\]? <gap> (?:=>|[:=]) | <quote>, ) <gap> (?: b?<quote> | ` )?
                         (?: (basic|token|bearer) \x20+ | [a-z]{2,10} \x20 )?
                     | <start> (bearer) (?: \x20+ | %20 ) )
                  ([\w.~+/=-]{8,})",
            )
        }),
        confirm: |found, token| {
            if found.get(1).or(found.get(2)).is_some() { !is_words(token) } else { is_random(token) }
        },
    },
    // A value assigned to a name that says it is secret. The name may end in a stage or a number, and have a string's type.
    // A bare value goes on past `&` or `;` unless another assignment follows.
    Rule {
        clues: NAME_CLUES,
        pattern: LazyLock::new(|| {
            compile(
                r#"(?<lexer> [Uu]nexpected\x20 )? (?<word> <name> )
                   (?<stage> (?: [_-]? (?i: prod(?:uction)? | stag(?:e|ing) | dev | test | qa | live | local | old | new | v?[0-9]+ ) )+ )?
                   (?<sign> (?: <quote>?\]? | \[[0-9]*\] | \*\* ) <gap>
                      (?: (?: :\x20* (?: &'static\x20 | [\w&.]*[<\[]?&? ) | \x20 ) (?i: str | string | bytes ) [>\]?]*
                            (?: \x20?\|\x20?\w+ )* \x20*=
                        | => | := | = | :\*\*\x20 | : | \x20is\x20 ) <gap> )
                   (?: [bu]?\\?"([^"\\\n]+) | [bu]?\\'([^'\\\n]+) | [bu]?'([^'\n]+)
                     | `? (?<joined> <unquoted> (?: [&;] [^\s"'`,;&=:\\(\[<]+ )+ ) (?: [\s"'`,] | $ )
                     | `? (?<bare> <unquoted> ) )"#,
            )
        }),
        confirm: |found, value| {
            let head = value.split(|byte| b"&;".contains(byte)).next().filter(|_| found.name("joined").is_some());
            is_assigned_secret(found, value) || head.is_some_and(|head| is_assigned_secret(found, head))
        },
    },
    // A random value that follows such a name, or any key's, more loosely: after a suffix, a type, a call or a space.
    Rule {
        clues: NAME_CLUES,
        pattern: LazyLock::new(|| {
            compile(
                r#"(?<word> <name> | _KEY | [_.-]key | [a-z]Key ) (?<suffix> [_-][A-Za-z0-9]+ | [A-Z][a-z]+ | [0-9]+ )*
                   (?: [\\"'`*\]]* <gap> (?: (?: :\x20*[^\s=]+\x20 )? = | => | := | : | \| ) \** <gap> (?: [\w:.]+\( )?
                     | <quote>,\x20* | \x20+ (?: is\x20 )? )
                   (?: [a-z]{0,2} [\#@]? <quote>+ | ` )? (?:base64:)? ([\w+/] [\w.~+/-]{15,} =*)"#,
            )
        }),
        confirm: |found, value| {
            let suffix = found.name("suffix");
            // Prose puts a commit after "token", but hardly after `API_KEY`.
            let may_be_hash = suffix.is_some() || !is_capitals(&found["word"]);
            is_random(value)
                && !(may_be_hash && is_hash(value))
                && !suffix.is_some_and(|it| is_attribute(it.as_bytes()))
        },
    },
];

fn is_secret_argument(_: &Captures, value: &[u8]) -> bool {
    !is_placeholder(value) && (!is_words(value) || is_plain_password(value))
}

fn is_assigned_secret(found: &Captures, value: &[u8]) -> bool {
    let (name, sign) = (&found["word"], &found["sign"]);
    let is_folder = name.eq_ignore_ascii_case(b"pwd") && (value.starts_with(b"/") || value.starts_with(b"~/"));
    let is_syntax = found.name("lexer").is_some() && name == b"token" && !is_random(value);
    if value.len() < 6 || is_placeholder(value) || is_folder || is_syntax {
        return false;
    }
    let is_telling = holds(name, b"pass") || is_capitals(name);
    if found.name("bare").or(found.name("joined")).is_none() {
        if (!is_telling && is_version(value)) || (is_message(value) && (!is_telling || holds(value, name))) {
            return false;
        }
        // The quote may be the one that closes a prompt, as in `ask("Password: ", "red")`.
        let is_between_strings = [&b", "[..], b") ", b" + "].iter().any(|code| value.starts_with(code));
        return !is_between_strings && (!is_words(value) || (sign != b" is " && is_telling));
    }
    let is_code = value.iter().any(|byte| b"([<".contains(byte)) || holds(value, b"::");
    let argument = value.split(|&byte| byte == b')').next().unwrap_or_default();
    let names_itself = is_words(argument) && holds(argument, name);
    // As in `password2 = password1`.
    let is_sibling = found.name("stage").is_some() && holds(argument, name);
    !is_code
        && !is_sibling
        && !is_field(name, argument)
        && (is_bare_secret(name, value) || (sign == b"=" && is_telling && !names_itself))
}

/// Code that reads the secret from an object: `user1.token`, `form.password1.data`.
fn is_field(name: &[u8], value: &[u8]) -> bool {
    let Some(dot) = value.iter().position(|&byte| byte == b'.') else { return false };
    let is_usual_object = "self this form settings".split(' ').any(|object| object.as_bytes() == &value[..dot]);
    let ends_in_name = value[value.len().saturating_sub(name.len())..].eq_ignore_ascii_case(name);
    (is_usual_object || ends_in_name)
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
        && !is_random(value)
}

fn is_capitals(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

fn is_bare_secret(name: &[u8], value: &[u8]) -> bool {
    is_mixed(value)
        || is_random(value)
        || ((holds(name, b"passw") || holds(name, b"passphrase")) && is_plain_password(value))
}

/// The end of a name for something about a secret, and not for the secret itself.
fn is_attribute(suffix: &[u8]) -> bool {
    const WORDS: &str = "address alphabet arn chars charset checksum class digest dir endpoint file fingerprint hash \
                         id ids name path pattern prefix ref regex sha sha1 sha256 type uri url version";
    let word = suffix.rsplit(|byte| b"_-".contains(byte)).next().unwrap_or_default();
    WORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

fn holds(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_rule_is_passed_over_only_where_it_cannot_match() {
        assert_eq!(named("the test should pass now: rotate the api key").count(), 1);
        let names = ["Password", "api key", "X_TOKEN_v2", "secret", "myKey"];
        let signs = ["", " ", "\t", "\\t", "\"", "]", "**", ":", "=", " is ", " String", " bytes", ",", "\n"];
        let values = ["hunter22", "'a b'", "a1B2.c3D4~e5F6-g7"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut pick = |from: &[&'static str]| from[random.usize(..from.len())];
            let text = [pick(&names), pick(&signs), pick(&signs), pick(&signs), pick(&values)].concat();
            for rule in NAMED.iter().filter(|rule| rule.pattern.is_match(text.as_bytes())) {
                assert!(named(&text.to_ascii_lowercase()).any(|it| std::ptr::eq(it, rule)), "{text:?}");
            }
        }
    }
}
