//! Replaces recognised secrets with a mark. Line ends stay, so line numbers hold.
//!
//! Only shapes that are known, or values that are named as secrets, count. Guessing from entropy would eat commit
//! hashes and ids, which are what notes are made of.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

pub const MARK: &str = "[REDACTED]";

/// A pattern whose last group is the secret, and a closer look at each match.
struct Rule {
    /// Lower-case words, one of which every match holds. Looking for them is far cheaper than compiling the pattern,
    /// which a short-lived process would otherwise do on every call.
    clues: &'static [&'static str],
    pattern: LazyLock<Regex>,
    confirm: fn(&Captures, &[u8]) -> bool,
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).ignore_whitespace(true).build().expect("the patterns are valid")
}

static RULES: [Rule; 6] = [
    // Tokens that their issuers mark with a prefix.
    Rule {
        clues: &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "glrt-",
            "akia",
            "asia",
            "xox",
            "xapp-",
            "sk-",
            "k_live_",
            "k_test_",
            "whsec_",
            "aiza",
            "ya29.",
            "gocspx-",
            "npm_",
            "pypi-",
            "hf_",
            "gsk_",
            "dop_v1_",
            "shpat_",
            "sg.",
            "hvs.",
            "eyj",
            "age-secret",
            "hooks.slack",
            "/api/webhooks",
        ],
        pattern: LazyLock::new(|| {
            compile(
                r"( (?: gh[pousr]_ | \b(?: npm_ | hf_ | gsk_ | dop_v1_ | shpat_ | whsec_ | [sr]k_(?:live|test)_ ) ) [A-Za-z0-9]{16,}
                  | \b(?: AKIA | ASIA ) [A-Z0-9]{16} \b
                  | \b(?: github_pat_ | glpat- | glrt- | xox[a-z]- | xapp- | sk- | AIza | ya29\. | GOCSPX- | pypi-Ag | hvs\.
                        | AGE-SECRET-KEY- ) [\w-]{18,}
                  | \bSG\. [\w-]{16,} \. [\w-]+
                  | \beyJ [\w-]+ \. eyJ [\w-]+ \. [\w-]*
                  | (?: hooks\.slack\.com/services | discord(?:app)?\.com/api/webhooks ) / [\w/-]{16,} )",
            )
        }),
        confirm: |_, token| !is_words(token),
    },
    // A private key, even where an excerpt has cut off its first or its last line.
    Rule {
        clues: &["private key"],
        pattern: LazyLock::new(|| {
            compile(
                r"( -----BEGIN[A-Z0-9\x20]*PRIVATE\x20KEY[A-Z\x20]*-----
                      (?: (?s:.)*? -----END[A-Z0-9\x20]*----- | (?: (?:\s|\\n)+ [A-Za-z0-9+/=]{16,} )+ )
                  | (?: [A-Za-z0-9+/=]+ \r?\n )+ -----END[A-Z0-9\x20]*PRIVATE\x20KEY[A-Z\x20]*----- )",
            )
        }),
        confirm: |_, _| true,
    },
    Rule {
        clues: &["://"],
        pattern: LazyLock::new(|| compile(r#":// [^\s/:@"']* : ([^\s/"']+) @"#)),
        confirm: |_, password| !is_placeholder(password),
    },
    Rule {
        clues: &["authorization", "bearer"],
        pattern: LazyLock::new(|| {
            compile(
                r#"(?i: authorization ["']? [\x20]*[:=][\x20]* ["']? (?:basic|token) | \bbearer ) \x20+ ([\w.~+/=-]{8,})"#,
            )
        }),
        confirm: |_, token| !is_words(token),
    },
    Rule {
        clues: &["--pass", "--token", "--secret", "--api-key", "curl", "mysql"],
        pattern: LazyLock::new(|| {
            compile(
                r#"(?: --(?:password|token|secret|api-key) \x20+ | \bcurl\b[^\n]*? \x20(?:-u|--user)\x20+ ["']?[^\s:]+:
                     | \bmysql(?:dump|admin)?\b[^\n]*? \x20-p ) ["']? ([^\s"']{6,})"#,
            )
        }),
        confirm: |_, value| !is_placeholder(value) && !is_words(value),
    },
    // A value assigned to a name that says it is secret.
    Rule {
        clues: &["pass", "pwd", "secret", "token", "key", "credential", "_auth"],
        pattern: LazyLock::new(|| {
            compile(
                r#"( (?i: passw(?:or)?d | passphrase | _pass | pwd | secret | token | credentials? | _auth
                        | (?:api|access|secret|private|account|signing|encryption|master)[_-]?key(?:_base)? ) )
                   ( \\?["']?\]? [\x20\t]* (?:=>|:=|=|:|\x20is\x20) [\x20\t]* )
                   (?: \\?"([^"\\\n]+) | '([^'\n]+) | ([^\s"'`,;&=:][^\s"'`,;&]*) )"#,
            )
        }),
        confirm: is_assigned_secret,
    },
];

fn is_assigned_secret(found: &Captures, value: &[u8]) -> bool {
    let (name, sign) = (&found[1], &found[2]);
    if value.len() < 6 || is_placeholder(value) || (name.eq_ignore_ascii_case(b"pwd") && value.starts_with(b"/")) {
        return false;
    }
    let is_password = name.to_ascii_lowercase().windows(4).any(|part| part == b"pass");
    if found.get(5).is_none() {
        return !is_words(value)
            || (sign != b" is " && (is_password || name.iter().all(|byte| !byte.is_ascii_lowercase())));
    }
    let is_code = value.iter().any(|byte| b"([<".contains(byte)) || value.windows(2).any(|pair| pair == b"::");
    let is_variable = sign == b"=" && (is_password || name.iter().all(|byte| !byte.is_ascii_lowercase()));
    let names_itself = value
        .to_ascii_lowercase()
        .split(|&byte| byte == b')')
        .next()
        .is_some_and(|argument| argument.ends_with(&name.to_ascii_lowercase()));
    let is_mixed =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic) && !is_words(value);
    !is_code && (is_mixed || (is_variable && !names_itself))
}

/// `$NAME`, `<name>`, `{{name}}`, `%s`, `****`, and our own mark.
fn is_placeholder(value: &[u8]) -> bool {
    matches!(value, [b'<' | b'{' | b'%' | b'*' | b'[', ..] | [b'$', b'{' | b'(' | b'A'..=b'Z', ..])
}

/// Prose or an identifier: no digit, and no more capitals than camelCase has.
fn is_words(value: &[u8]) -> bool {
    let capitals = value.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_constant = value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase);
    (capitals * 4 <= value.len() || is_constant)
        && value.iter().all(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii() || b" _-./".contains(byte))
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let lower = text.to_ascii_lowercase();
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for rule in RULES.iter().filter(|rule| rule.clues.iter().any(|clue| lower.contains(clue))) {
        for found in rule.pattern.captures_iter(text.as_bytes()) {
            let secret = found.iter().flatten().last();
            secrets
                .extend(secret.filter(|secret| (rule.confirm)(&found, secret.as_bytes())).map(|secret| secret.range()));
        }
    }
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= done {
            clean.push_str(&text[done..text.floor_char_boundary(secret.start)]);
            clean.push_str(MARK);
        }
        let end = text.ceil_char_boundary(secret.end).max(done);
        clean.extend(text.as_bytes()[secret.start.max(done)..end].iter().filter(|&&byte| byte == b'\n').map(|_| '\n'));
        done = end;
    }
    Cow::Owned(clean + &text[done..])
}

pub fn redact_in_place(text: &mut String) {
    if let Cow::Owned(clean) = redact(text) {
        *text = clean;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made up, and joined at run time so that no scanner takes this file for a leak.
    fn secrets() -> Vec<(String, String)> {
        let body = "a1B2c3D4e5F6".repeat(3);
        let token = |prefix: &str| (format!("use {prefix}{body} now"), "use [REDACTED] now".to_owned());
        let mut cases: Vec<_> = [
            "ghp_",
            "github_pat_",
            "glpat-",
            "xoxb-",
            "sk-ant-",
            "sk_live_",
            "AIza",
            "npm_",
            "hf_",
            "eyJhbGci.eyJzdWIi.",
        ]
        .map(token)
        .into();
        let framed = [
            "postgres://app:{}@db/x",
            "DB_PASSWORD={}",
            "export AWS_SECRET_ACCESS_KEY='{}'",
            "{\"apiKey\": \"{}\"}",
            "password: {}",
            "the password is {}",
            "Authorization: Basic {}",
            "curl -H 'Authorization: Bearer {}'",
            "curl -s -u admin:{} localhost",
            "mysql -u root -p{}",
            "deploy --token {}",
            "//registry/:_authToken={}",
        ];
        cases.extend(framed.map(|frame| (frame.replace("{}", "hunter2sw0rd"), frame.replace("{}", MARK))));
        cases.push((format!("id AKIA{}.", "QWERTY234ASDF567"), "id [REDACTED].".into()));
        cases.push(("PGPASSWORD=correcthorse psql".into(), "PGPASSWORD=[REDACTED] psql".into()));
        let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
        cases.push((format!("a\n{begin}\n{body}\n{end}\nb"), "a\n[REDACTED]\n\n\nb".into()));
        cases.push((format!("{begin}\n{body}\n{body}"), "[REDACTED]\n\n".into()));
        cases.push((format!("{body}\n{end}"), "[REDACTED]\n".into()));
        cases
    }

    #[test]
    fn secrets_of_the_common_kinds_are_replaced() {
        for (text, clean) in secrets() {
            assert_eq!(redact(&text), clean);
        }
    }

    #[test]
    fn ordinary_text_and_code_stay() {
        for text in [
            "See commit 3f786850e387550fdab836ed7e6dc881de23001b and the token parser in password_reset.py",
            "token = lexer.next_token(); password = request.form['password']",
            "fn login(password: String, token: Option<Token>) { Token::Ident }",
            "connect(password=password) with max_tokens=100000",
            "SyntaxError: Unexpected token: 'export'",
            "API_KEY=$API_KEY PWD=/srv/app2 https://user:${PASS}@host",
            "The task-runner-for-the-whole-cluster uses bearer authentication; the password is required",
            "npm_package_version=1.2.3",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn redaction_keeps_lines_and_can_be_repeated() {
        let (mut random, secrets) = (fastrand::Rng::with_seed(7), secrets());
        for _ in 0..500 {
            let mut text = String::new();
            for _ in 0..4 {
                text += &secrets[random.usize(..secrets.len())].0;
                text += ["\n", " 密码 ", "\r\n", "; é "][random.usize(..4)];
            }
            let clean = redact(&text);
            assert_eq!(clean.matches('\n').count(), text.matches('\n').count(), "{text}");
            assert!(!clean.contains("hunter2") && !clean.contains("a1B2"), "{clean}");
            assert_eq!(redact(&clean), clean);
        }
    }
}
