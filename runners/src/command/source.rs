//! What a test's source says of it, read by layout alone, so that it serves for any language.

/// Stands for any sign that the test may be skipped.
pub const SKIP: &str = "skip";
/// Another test of its file is to be the only one run, which some runners don't count as a skip.
pub const UNFOCUSED: &str = "unfocused";

const SKIPPING: [&str; 10] =
    ["skip", "xfail", "expectedfailure", "#[ignore", "disabled", ".todo", "pending", "assume", "runif", "pytestmark"];
const SKIPPING_CALLS: [&str; 5] = ["xit", "xtest", "xdescribe", "xcontext", "xspecify"];
const FOCUSING_CALLS: [&str; 2] = ["fit(", "fdescribe("];
/// What `.only` may follow.
const FOCUSABLE: [&str; 6] = ["it.", "test.", "specify.", "describe.", "context.", "suite."];
/// Decorators and attributes that never keep a test from running.
const HARMLESS: &str = "parametrize parameterized usefixtures filterwarnings asyncio anyio timeout patch object dict \
    given example test Test ParameterizedTest ValueSource DisplayName Fact Theory InlineData TestMethod should_panic";

/// A test's own name, without its groups and parameters, as its source would have it.
pub fn own_name(name: &str) -> &str {
    match name.rsplit_once(" > ").or(name.rsplit_once(" › ")) {
        Some((_, title)) => title,
        None if name.split(['[', '(']).next().is_some_and(|start| start.trim_end().contains(' ')) => name,
        None => {
            name.split(['[', '(', '/']).next().and_then(|name| name.rsplit(['.', ':']).next()).unwrap_or(name).trim()
        }
    }
}

/// As [`own_name`]. Where mere spaces join a title to its groups', as in Mocha, it is the longest end that is quoted.
fn name_in<'a>(text: &str, test: &'a str) -> &'a str {
    let own = own_name(test);
    if own != test || has_word(text, own) {
        return own;
    }
    let is_quoted = |end: &&str| ['\'', '"', '`'].iter().any(|quote| text.contains(&format!("{quote}{end}{quote}")));
    test.match_indices(' ').map(|(at, _)| &test[at + 1..]).find(is_quoted).unwrap_or(own)
}

/// Whether the text has the test's name as a whole word.
pub fn names(text: &str, test: &str) -> bool {
    has_word(text, name_in(text, test))
}

pub fn has_word(text: &str, word: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_inner) && !text[at + word.len()..].starts_with(is_inner))
}

/// The names of the decorators on a test, its groups and its module, with [`SKIP`] for what may skip it. For a test
/// whose name is made up at run time, those of the whole file.
pub fn markers(text: &str, test: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let name = name_in(text, test);
    let starts: Vec<_> = (0..lines.len()).filter(|&at| has_word(lines[at], name)).collect();
    let mut own: Vec<_> = starts.iter().flat_map(|&start| around(&lines, start)).collect();
    let is_for_module =
        |line: &&str| ["pytestmark", "importorskip", "allow_module_level"].iter().any(|it| line.contains(it));
    own.extend(lines.iter().copied().filter(|line| starts.is_empty() || is_for_module(line)));

    let mut markers: Vec<_> = own.iter().flat_map(|line| marked(line)).map(str::to_owned).collect();
    let is_unfocused = lines.iter().any(|line| focuses(line)) && !own.iter().any(|line| focuses(line));
    let may_skip = |line: &&str| {
        let first = line.trim_start().split(['(', ' ', '.']).next().unwrap_or_default();
        let line = line.replace(name, "").to_lowercase();
        SKIPPING.iter().any(|word| line.contains(word)) || SKIPPING_CALLS.contains(&first)
    };
    markers.extend((is_unfocused || own.iter().any(may_skip)).then(|| SKIP.into()));
    markers.extend(is_unfocused.then(|| UNFOCUSED.into()));
    markers.sort();
    markers.dedup();
    markers
}

fn focuses(line: &str) -> bool {
    let is_only = |call: &str| FOCUSABLE.iter().any(|it| call.starts_with(it)) && has_word(call, "only");
    line.split([' ', '\t', '(', '{']).any(is_only) || FOCUSING_CALLS.iter().any(|it| line.trim_start().starts_with(it))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_decorator(line: &str) -> bool {
    line.trim_start().starts_with(['@', '[']) || line.trim_start().starts_with("#[")
}

/// The definition that starts there with its body, and the first lines of what encloses it, each with its decorators.
fn around<'a>(lines: &[&'a str], start: usize) -> Vec<&'a str> {
    let mut depth = indent(lines[start]);
    let body = lines[start + 1..].iter().take_while(|line| indent(line) > depth || line.trim_start().starts_with(')'));
    let mut found: Vec<_> = [lines[start]].into_iter().chain(body.copied()).collect();
    // Deeper lines belong to a decorator only if one starts above them.
    let (mut waiting, mut is_attached) = (Vec::new(), true);
    for &line in lines[..start].iter().rev() {
        if indent(line) < depth && !line.trim_start().starts_with([')', '}']) {
            (depth, is_attached) = (indent(line), true);
            waiting.clear();
            found.push(line);
        } else if is_attached && indent(line) == depth && is_decorator(line) {
            found.extend(waiting.drain(..).chain([line]));
        } else if indent(line) > depth || line.trim_start().starts_with([')', ']', '#', '/']) {
            waiting.push(line);
        } else {
            is_attached = false;
        }
    }
    found
}

/// `slow` for `@pytest.mark.slow`, wherever that stands, and `needs_db` for `@needs_db`.
fn marked(line: &str) -> impl Iterator<Item = &str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let marks = line.split("mark.").skip(1).filter_map(move |rest| rest.split(|c| !is_name(c)).next());
    let path = line.trim_start().trim_start_matches(['@', '#', '[']).split(['(', ']', ' ']).next();
    let decorator = path.and_then(|path| path.rsplit(['.', ':']).next()).filter(|_| is_decorator(line));
    let is_telling = |name: &&str| !name.is_empty() && !HARMLESS.split_whitespace().any(|it| it == *name);
    marks.chain(decorator).filter(is_telling)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str = "import pytest
@pytest.mark.skip
def test_later(): pass
@pytest.mark.parametrize('n', [1])
def test_plain(n):
    assert n
@pytest.mark.skipif(
    WINDOWS,
)
@needs_db
def test_saved():
    pass
@pytest.mark.slow
class TestBig:
    def test_first(self):
        pytest.skip('no')
    def test_skip_list(self):
        pass
";

    #[test]
    fn a_test_has_its_own_markers_and_its_groups_but_not_its_neighbours() {
        assert_eq!(markers(PYTHON, "test_plain[1]"), [""; 0]);
        assert_eq!(markers(PYTHON, "test_saved"), ["needs_db", "skip", "skipif"]);
        assert_eq!(markers(PYTHON, "TestBig::test_first"), ["skip", "slow"]);
        assert_eq!(markers(PYTHON, "TestBig::test_skip_list"), ["slow"]);
        assert_eq!(markers(&format!("pytestmark = pytest.mark.db\n{PYTHON}"), "test_plain"), ["db", "skip"]);
    }

    #[test]
    fn a_skipped_group_and_a_focus_on_another_test_may_skip_it() {
        let script =
            |group, other| format!("{group}('cart', () => {{\n  {other}('rounds', f)\n  it('adds up', f)\n}})\n");
        let cases =
            [("describe", "it.skip"), ("describe.skip", "it"), ("describe", "it.only"), ("describe", "rows.only")];
        for name in ["cart > adds up", "cart adds up"] {
            let found = cases.map(|(group, other)| markers(&script(group, other), name).join(" "));
            assert_eq!(found, ["", "skip", "skip unfocused", ""], "{name}");
        }
    }

    #[test]
    fn a_name_is_found_only_whole() {
        assert!(names(PYTHON, "TestBig.test_first") && names("func TestCart(t", "TestCart/adds_up"));
        assert!(!names(PYTHON, "test_save"));
        assert_eq!(["cart adds up", "cart gives up"].map(|name| names("it('adds up', f)", name)), [true, false]);
    }
}
