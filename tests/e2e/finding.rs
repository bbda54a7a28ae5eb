//! Search, related files and locate.

use serde_json::json;

use crate::{
    fixture::{Repo, World, answers::strings},
    text::assert_has,
};

#[test]
fn search_finds_stems_identifiers_and_short_cjk_words() {
    let world = World::new();
    let repo = world.repo("shop");
    let notes = [
        ("retry", "Uploads are retried with backoff"),
        ("parse header", "Call parseHeader before reading"),
        ("锁", "写入前先加锁"),
        ("캐시", "캐시를 비우지 마세요"),
        ("ログ", "監査ログは消さない"),
    ];
    notes.iter().for_each(|(_, message)| drop(repo.note(message, &[])));
    for (query, message) in notes {
        assert_eq!(repo.search(&[query]), [message], "{query}");
    }
    for syntax in ["\"backoff", "backoff*", "(backoff OR", "col:backoff"] {
        assert_eq!(repo.search(&[syntax]), [notes[0].1], "{syntax}");
    }
}

#[test]
fn search_covers_commits_and_forgets_rewritten_ones() {
    let world = World::new();
    let repo = world.repo("shop");
    let hash = repo
        .commit("Speed up\n\nThe walrus was slow.\n\nCo-Authored-By: Claude <noreply@anthropic.com>", &[("a.rs", "")]);
    let found =
        &repo.json(&["search", "walrus", "--agent", "CLAUDE", "--file", "a.rs", "--since", "2.weeks"])["results"];
    assert_eq!((strings(found, "type"), strings(found, "commit")), (vec!["git-commit".to_owned()], vec![hash]));
    assert_eq!(repo.search(&["walrus", "--file", "README.md"]), [""; 0]);
    repo.git(&["commit", "-q", "--amend", "-m", "Speed up"]);
    assert_eq!(repo.search(&["walrus"]), [""; 0]);
    assert_eq!(repo.entries(), 0);
}

#[test]
fn related_files_come_from_commits_and_notes_and_must_exist() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("schema.sql", "")]);
    for version in ["1", "2", "3"] {
        repo.commit("Together", &[("api.rs", version), ("client.ts", version), ("legacy.js", version)]);
    }
    repo.git(&["rm", "-q", "legacy.js"]);
    repo.commit("Remove", &[]);
    repo.note("Keep these in step", &["--files", "api.rs", "schema.sql"]);
    let mut related = strings(&repo.json(&["related", "api.rs"])["files"], "path");
    assert!(!related.contains(&"legacy.js".to_owned()), "{related:?}");
    related.truncate(2);
    related.sort();
    assert_eq!(related, ["client.ts", "schema.sql"]);
    assert_eq!(strings(&repo.json(&["related", "api.rs", "--limit", "1"])["files"], "why").len(), 1);
}

#[test]
fn locate_credits_a_file_with_its_history_under_an_old_name() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Handle daylight saving in reminders", &[("one.rs", "fn first() {}\n")]);
    repo.commit("Compress thumbnails", &[("two.rs", "fn second() {}\n")]);
    repo.git(&["mv", "one.rs", "three.rs"]);
    repo.commit("Rename", &[]);
    let files = strings(&repo.json(&["locate", "reminders fire late after daylight saving"])["files"], "path");
    assert_eq!(files[0], "three.rs");
    assert!(!files.contains(&"one.rs".to_owned()), "{files:?}");
}

const CART: &str = "export class Cart {
  total() {
    return this.items.reduce((sum, item) => sum + item.price, 0);
  }
  discount(coupon) {
    return this.total() * coupon.rate;
  }
}
";

fn add_shop(repo: &Repo) {
    let quoted = "// Checkout crashes for a customer without a coupon: cannot read the rate of undefined\n";
    let checkout = "export function checkout(cart, customer) {\n  return cart.discount(customer.coupon);\n}\n";
    let files =
        [("src/cart.js", CART), ("src/checkout.js", checkout), ("test/order.js", quoted), ("docs/faq.md", quoted)];
    repo.commit("Add the shop", &files);
}

#[test]
fn locate_reads_a_report_from_stdin_and_follows_its_trace() {
    let world = World::new();
    let repo = world.repo("shop");
    add_shop(&repo);
    let log: String = (0..5000).map(|n| format!("worker {n} is \"waiting\" AND NOT (busy*\n")).collect();
    let report = format!(
        "Crash without a coupon\n\n{log}TypeError: Cannot read properties of undefined (reading 'rate')
    at Cart.discount (/srv/app/src/cart.js:6:34)
    at checkout (/srv/app/src/checkout.js:2:15)\n"
    );
    let answer: serde_json::Value =
        serde_json::from_str(&repo.ctl_with_input(&["locate", "--json", "-"], &report).ok()).unwrap();
    assert_eq!(strings(&answer["files"], "path")[..2], ["src/cart.js", "src/checkout.js"]);
    assert_eq!(answer["symbols"][0]["lines"], json!([5, 7]));
    let text = repo.mcp().call("locate", json!({"task": report, "limit": 1}));
    assert_has(&text, &["closest in Cart.discount", "src/cart.js::Cart.discount  lines 5-7", "points at line 6"]);
    assert!(!text.contains("checkout.js"), "{text}");
}

#[test]
fn locate_names_a_new_source_file_and_not_what_was_compiled_from_it() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.write("refunds.py", "def refund(order): ...\n");
    repo.write("__pycache__/refunds.cpython-311.pyc", b"\xa7\r\r\n\0\0refund");
    assert_eq!(strings(&repo.json(&["locate", "refunds are late"])["files"], "path"), ["refunds.py"]);
}

#[test]
fn locate_names_definitions_as_they_are_now() {
    let world = World::new();
    let repo = world.repo("shop");
    add_shop(&repo);
    let first = || repo.json(&["locate", "sum the price of items"])["symbols"][0].clone();
    assert_eq!((&first()["name"], &first()["lines"]), (&json!("Cart.total"), &json!([2, 4])));
    repo.write("src/cart.js", format!("\n{}", CART.replace("total", "amount")));
    assert_eq!((&first()["name"], &first()["lines"]), (&json!("Cart.amount"), &json!([3, 5])));
    repo.write("src/cart.js", CART.replace('}', ""));
    let answer = repo.json(&["locate", "sum the price of items"]);
    assert_eq!((&answer["files"][0]["path"], &answer["symbols"]), (&json!("src/cart.js"), &json!([])));
    assert_has(&repo.ctl_with_input(&["locate", "-"], " \n").refused(), &["empty"]);
}

#[test]
fn search_among_many_notes_still_finds_the_old_ones_that_matter() {
    let world = World::new();
    let repo = world.repo("shop");
    let old = ["Retry the walrus", "Retry on a timeout of the cache", "Retry, says the first agent"];
    let entry = |n: usize| {
        let usual = format!("Retry number {n} of the {}", ["timeout", "cache", "queue", "timeout", "cache"][n % 5]);
        json!({
            "id": format!("{:032x}", n + 1), "type": "decision", "message": old.get(n).map_or(&*usual, |it| it),
            "agent": if n == 2 { "first" } else { "later" }, "created_at": "2025-01-01T00:00:00Z", "files": [],
        })
    };
    let entries = Vec::from_iter((0..1500).map(entry));
    repo.write("../notes.json", json!({"format": "hookctl-export", "version": 1, "entries": entries}).to_string());
    repo.ctl(&["import", "../notes.json"]).ok();
    // The rare word counts beside one that every note has, and beside two that most notes have one of.
    for query in ["retry walrus", "walrus timeout cache"] {
        let found = repo.search(&[query]);
        assert!(found[..2].contains(&old[0].to_owned()) && found.len() == 10, "{query}: {found:?}");
    }
    assert_eq!(repo.search(&["timeout cache"])[0], old[1]);
    assert_eq!(repo.search(&["retry", "--agent", "first"]), [old[2]]);
    assert_eq!(repo.search(&["retry", "--limit", "2000"]).len(), 1500);
    // Of words that most notes have, the newest notes that have all of them, but none that is hidden.
    (0..3).for_each(|n| drop(repo.note(&format!("Retry later {n}"), &[])));
    repo.ctl(&["forget", &format!("{:032x}", 1500)]).ok();
    assert_eq!(repo.search(&["retry number"])[0], "Retry number 1498 of the timeout");
}
