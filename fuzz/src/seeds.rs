//! Good inputs to start from.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    Site,
    site::{in_project, released},
};

fn files(folder: PathBuf, extension: &str) -> Vec<Vec<u8>> {
    files_named(folder, "", extension)
}

fn files_named(folder: PathBuf, start: &str, extension: &str) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .iter()
        .filter(|path| path.to_string_lossy().ends_with(extension))
        .filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start)))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

pub fn runners(_: &Site) -> Vec<Vec<u8>> {
    let commands = ["cd 'a b' && CI=1 timeout 5 uv run pytest -x 2>&1 | tail; git stash", "sh -c \"npm test -- a\""];
    [files(in_project("runners/tests/fixtures"), ".log"), texts(&commands)].concat()
}

pub fn dotnet(_: &Site) -> Vec<Vec<u8>> {
    let fault = "<failure><message><![CDATA[Want 3]]></message>\
        <stack-trace>at Shop.Cart.Adds() in /ci/shop.py:line 5</stack-trace></failure>";
    let nunit = format!(
        "<test-run result='Failed' total='3' passed='1' failed='1' skipped='1'><test-suite type='Assembly' name='Shop.dll'>\
         <test-case fullname='Shop.Cart.Adds(1,&quot;a&quot;)' classname='Shop.Cart' name='Adds' result='Failed'>{fault}</test-case>\
         <test-case fullname='Shop.Cart.Sums' result='Passed'/><test-case name='Shop.Cart.Waits' result='Skipped'/>\
         </test-suite></test-run>"
    );
    let xunit = format!(
        "<assemblies><assembly name='/ci/Shop.dll' total='2' passed='1' failed='1'><errors/><collection>\
         <test name='Shop.Cart.Adds(n: 2)' type='Shop.Cart' method='Adds' result='Fail'>{fault}</test>\
         <test name='Shop.Cart.Sums' result='Pass'/></collection></assembly></assemblies>"
    );
    let wide = [0xfeff].into_iter().chain(nunit.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let real = |extension| files_named(in_project("runners/tests/fixtures"), "dotnet", extension);
    [real(".trx"), real(".log"), texts(&[&nunit, &xunit]), vec![wide]].concat()
}

pub fn git(site: &Site) -> Vec<Vec<u8>> {
    [
        "git log -z --raw --format='%H%x00%P%x00%an <%ae>%x00%aI%x00%ct%x00%s%x00%B'",
        "git status --short --branch -z; printf 'R  new\\0old\\0?? a b/\\0!! out/\\0'",
        "git blame --incremental shop.py",
        "git diff --raw --numstat -z --patch HEAD~",
    ]
    .map(|script| site.shell(script))
    .into()
}

pub fn redaction(_: &Site) -> Vec<Vec<u8>> {
    let key = format!("-----BEGIN {0} KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n-----END {0} KEY-----", "PRIVATE");
    texts(&[
        &key,
        "DB_PASSWORD=Zk39fLq0pW\napi_key: \"Zk39fLq0pW\"\nmysql --password Zk39fLq0pW",
        "curl -H 'Authorization: Bearer Zk39fLq0pWZk39fLq0pW' https://user:Zk39fLq0pW@example.com/?token=Zk39fLq0pW",
    ])
}

pub fn queries(_: &Site) -> Vec<Vec<u8>> {
    texts(&[
        "why does maxPoolSize time out?\nSet max_pool_size in src/net/conn.go:41, or C++ clients of 1.2.3 time out at length",
        "\"total\" AND (NEAR* -fix:^\nRésumé ＡＢＣ",
        "死锁导致超时 잠금 ロック\n数据库死锁导致超时，请先按主键排序再批量更新所有相关的行",
        "2.weeks.ago",
        "2026-06-01 12:00:00 +0000",
    ])
}

pub fn import(_: &Site) -> Vec<Vec<u8>> {
    ["export.json", "export.sqlite"].map(|name| fs::read(released(name)).unwrap()).into()
}

pub const RECORD_ID: &str = "0123456789abcdef0123456789abcdef";

pub fn records(_: &Site) -> Vec<Vec<u8>> {
    let (id, commit, at) = (RECORD_ID, "c".repeat(40), "2026-06-01T12:00:00Z");
    let note = json!({
        "version": 1, "id": id, "type": "decision", "message": "Cents", "author": "Ada", "agent": "user", "tags": ["a"],
        "created_at": at, "commit": commit, "branch": "main", "hidden": 1, "supersedes": {"f".repeat(32): 1},
        "revision": {"number": 1, "digest": "ab"}, "landed_in": [commit], "trace": {"base": commit, "added": {"a": "00000001"}},
        "files": [{"path": "shop.py", "lines": [1, 2], "print": "0000000100000002", "symbol": {"name": "f", "lines": [1, 2]}}],
    });
    let run = json!({
        "version": 1, "id": id, "entry": id, "at": at, "author": "CI", "cwd": ".", "command": "pytest", "status": "fail",
        "content": {"id": id, "commit": commit, "exact": true}, "failed": [{"id": id, "name": "test_sum", "message": "41"}],
        "names_digest": id, "names": {"ran": "0000000000000001"},
    });
    [note, run, json!({"version": 1, "id": id, "erased": true})].map(|record| record.to_string().into_bytes()).into()
}

pub fn wire(_: &Site) -> Vec<Vec<u8>> {
    let tool = |name: &str, arguments| json!({"tool": {"name": name, "arguments": arguments, "agent": "fuzz"}});
    let spooled = files(released("state/spool"), "").into_iter();
    let mut ops = vec![
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "git_status", "requestId": null}}),
        tool("git_log", json!({"ref": "HEAD~..main", "path": "shop.py", "start": 1, "end": "2", "since": "30d"})),
        tool("git_log", json!({"max_count": 5, "author": "t", "grep": "fix", "follow": true, "path": "shop.py"})),
        tool("git_diff", json!({"target": "HEAD~", "merge_base": true, "page": 1})),
        tool("git_show", json!({"ref": "HEAD:shop.py"})),
        tool("git_blame", json!({"file": "shop.py", "start": 2, "end": 3})),
        tool("remember", json!({"message": "Cents", "files": ["shop.py:2-3"], "tags": "a, b", "type": "message"})),
        tool("recall_context", json!({"file": "shop.py", "start": 1, "end": 9, "depth": 3})),
        json!({"search": {"query": "cents", "limit": 5, "file": "shop.py"}}),
        json!({"related": {"file": "shop.py", "limit": 5}}),
        json!({"locate": {"task": "fix the total", "limit": 5}}),
        json!({"remind": {"conversation": "one", "files": ["shop.py"]}}),
        json!({"prune": {"older_than": "30d", "dry_run": true}}),
        json!({"show": {"id": "abcdef12"}}),
    ];
    ops.extend(spooled.map(|record| json!({"capture": serde_json::from_slice::<Value>(&record).unwrap()})));
    ops.iter().map(|op| op.to_string().into_bytes()).collect()
}
