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

static RULES: [Rule; 7] = [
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
    let argument = value.split(|&byte| byte == b')').next().unwrap_or_default();
    let names_itself = is_words(argument)
        && memchr::memmem::find(&argument.to_ascii_lowercase(), &name.to_ascii_lowercase()).is_some();
    !is_code && (is_mixed(value) || (is_variable && !names_itself))
}

/// Letters and digits together, other than in the name of an algorithm or an encoding.
fn is_mixed(value: &[u8]) -> bool {
    const JARGON: &str = "aes128 aes256 argon2 argon2id base32 base64 ed25519 es256 hs256 md5 oauth2 pbkdf2 rs256 \
                          sha1 sha256 sha512 utf8 uuid4 x509";
    let is_known =
        |part: &[u8]| is_words(part) || JARGON.split(' ').any(|word| part.eq_ignore_ascii_case(word.as_bytes()));
    value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
        && !value.split(|byte| b"-_.)".contains(byte)).all(is_known)
}

/// `$NAME`, `<name>`, `{{name}}`, `%s`, `%NAME%`, `****`, and our own mark. A password may merely start that way.
fn is_placeholder(value: &[u8]) -> bool {
    let has_no_digit = || !value.iter().any(u8::is_ascii_digit);
    match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', .., b'%'] => true,
        [b'$', name @ ..] => {
            name.first().is_some_and(u8::is_ascii_uppercase)
                && (has_no_digit() || !name.iter().any(u8::is_ascii_lowercase))
        }
        [b'<' | b'{' | b'%' | b'*' | b'[', ..] => has_no_digit() || value.starts_with(MARK.as_bytes()),
        _ => false,
    }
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

/// The same text however it was saved, without its secrets.
pub fn tidy(message: &str) -> String {
    redact(message.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim()).into_owned()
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
        cases.push((format!("- {begin}\n- {body}\n- {body}"), "- [REDACTED]\n\n".into()));
        cases.push((format!("E   {body}\nE   {body}\nE   {end}"), "E   [REDACTED]\n\n".into()));
        for (frame, secret) in [
            ("DB_PASSWORD={}", "$Tr0ngPassw0rd"),
            ("DB_PASSWORD={}", "Xk9(pq2LmZ8w"),
            ("DB_PASSWORD={}", "ab;Zk39fLq0pW"),
            ("password = \"{}\"", "*Zk39fLq0pW"),
            ("postgres://u:{}@h/db", "%40bc123XYZ9"),
        ] {
            cases.push((frame.replace("{}", secret), frame.replace("{}", MARK)));
        }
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
            "The token is sha256-hashed before storage. Set password: argon2id, never md5",
            "login(password=user.password_hash) with TOKEN=$S3_TOKEN or SECRET=<your-s3-secret>",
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
