use hookctl_ranking::{
    Commit, File, FileId, Ranked, is_chore,
    locate::{self, Evidence, Message},
    related,
};

/// Files whose ids are their positions.
fn tree<'a>(paths: &[&'a str]) -> Vec<File<'a>> {
    paths.iter().zip(0..).map(|(path, id)| File { id, path, text_bytes: 1000 }).collect()
}

fn commit(age: u32, files: &[FileId]) -> Commit {
    Commit { age, size: files.len() as u32, chore: false, files: files.to_vec() }
}

fn message(commit: Commit, bm25: f64) -> Message {
    Message { commit, bm25, subject: "Fix \"late\" fees\n".into() }
}

fn paths(ranked: &[Ranked]) -> Vec<&str> {
    ranked.iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn related_prefers_small_commits_to_more_frequent_sweeps() {
    let files = tree(&["a/one.c", "b/two.c", "c/three.c"]);
    let mut commits: Vec<_> = (0..4).map(|age| Commit { size: 30, ..commit(age, &[0, 1]) }).collect();
    commits.extend([commit(4, &[0, 2]), commit(5, &[0, 2])]);
    let ranked = related::rank(&files[0], &files, &commits, &[], 5);
    assert_eq!(paths(&ranked), ["c/three.c", "b/two.c"]);
    assert_eq!((ranked[0].why.as_str(), ranked[0].guess), ("changed together in 2 commits", false));
}

#[test]
fn related_prefers_new_commits_and_offers_no_deleted_or_unconnected_file() {
    let files = tree(&["a/one.c", "b/old.c", "c/new.c", "d/stranger.c"]);
    let commits = [commit(9000, &[0, 1]), commit(3000, &[0, 2]), commit(1, &[0, 77]), commit(0, &[3, 77])];
    assert_eq!(paths(&related::rank(&files[0], &files, &commits, &[], 5)), ["c/new.c", "b/old.c"]);
}

#[test]
fn related_counts_entries() {
    let files = tree(&["one.c", "two.c", "three.c"]);
    let ranked = related::rank(&files[0], &files, &[commit(0, &[1, 77])], &[vec![0, 2], vec![1, 2]], 1);
    assert_eq!((ranked[0].path.as_str(), ranked[0].why.as_str()), ("three.c", "named together in 1 entry"));
}

#[test]
fn related_falls_back_on_names_and_folders_for_a_new_file() {
    for test in ["tests/test_user_store.py", "t/UserStoreTest.java", "web/user-store.spec.ts", "x/user_store_test.go"] {
        let files = tree(&["src/db/pool.py", "src/cli.py", "docs/index.md", test]);
        let target = File { id: -1, path: "src/db/user_store.py", text_bytes: 0 };
        let ranked = related::rank(&target, &files, &[], &[], 5);
        assert_eq!(paths(&ranked), [test, "src/db/pool.py", "src/cli.py"]);
        let reasons: Vec<_> = ranked.iter().map(|file| (file.why.as_str(), file.guess)).collect();
        assert_eq!(reasons, [("test and source of one name", false), ("same folder", true), ("nearby folder", true)]);
    }
}

#[test]
fn locate_needs_only_one_kind_of_evidence_at_any_scale() {
    let files = tree(&["a.py", "b.py", "c.py"]);
    let base = Evidence { files: &files, ..Evidence::default() };
    assert_eq!(locate::rank("late fees", &base, 5), []);
    for bm25 in [-12.0, -1e-6, 0.0] {
        let (hits, messages) = ([(1, bm25)], [message(commit(0, &[1]), bm25)]);
        for (evidence, why) in [
            (Evidence { content: &hits, ..base }, "content matches best"),
            (Evidence { paths: &hits, ..base }, "path matches"),
            (Evidence { messages: &messages, ..base }, "changed by 1 similar commit (\"Fix 'late' fees\")"),
        ] {
            let expected = Ranked { path: "b.py".into(), score: 1.0, why: why.into(), guess: false };
            assert_eq!(locate::rank("late fees", &evidence, 5), [expected]);
        }
    }
}

#[test]
fn locate_follows_the_wording_when_content_is_tied() {
    let files = tree(&["a/conn.go", "b/conn.go", "b/wire_test.go", "notes.md", "proxy/x.go", "z/rate_limit.go"]);
    let content: Vec<_> = files.iter().map(|file| (file.id, -1.0)).collect();
    let evidence = Evidence { files: &files, content: &content, ..Evidence::default() };
    for (task, expected) in [
        ("panic at /build/app/b/conn.go:12", "b/conn.go"),
        ("see ./b/conn.go.", "b/conn.go"),
        ("add tests for timeouts", "b/wire_test.go"),
        ("document timeouts", "notes.md"),
        ("proxies hang", "proxy/x.go"),
        ("RateLimit is too strict", "z/rate_limit.go"),
    ] {
        assert_eq!(paths(&locate::rank(task, &evidence, 1)), [expected], "{task}");
    }
}

#[test]
fn locate_discounts_chores_and_ignores_sweeps() {
    let files = tree(&["a", "b", "c"]);
    let commits = [Commit { chore: true, ..commit(0, &[0]) }, commit(1, &[1]), Commit { size: 900, ..commit(2, &[2]) }];
    let messages = commits.map(|commit| message(commit, -5.0));
    let evidence = Evidence { files: &files, messages: &messages, ..Evidence::default() };
    assert_eq!(paths(&locate::rank("fees", &evidence, 5)), ["b", "a"]);
}

#[test]
fn chores_are_bots_releases_and_updates() {
    assert!(is_chore("helper[bot]", "Fix a crash"));
    for subject in ["Release 2.0", "v1.4.2", "chore(deps): tokio", "Bumped the version", "Update all dependencies"] {
        assert!(is_chore("Ada", subject), "{subject}");
    }
    assert!(!is_chore("Talbot", "Limit the depth of released locks"));
}

#[test]
fn any_history_gives_sorted_explained_shares_whatever_the_order_of_files() {
    let all = ["a", "a.c", "src/a.c", "src/a_test.c", "src/deep/é.c", "src/.x", "t/test_", "t/alpha.md", "alphabet"];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut files = tree(&all[..rng.usize(..=all.len())]);
        let ids = |rng: &mut fastrand::Rng| (0..12).filter(|_| rng.u8(..4) == 0).collect::<Vec<FileId>>();
        let commits: Vec<_> = (0..rng.u8(..8)).map(|_| commit(rng.u32(..5000), &ids(&mut rng))).collect();
        let entries = [ids(&mut rng)];
        let content: Vec<_> = ids(&mut rng).into_iter().map(|id| (id, -rng.f64())).collect();
        let messages: Vec<_> = commits.iter().map(|commit| message(commit.clone(), -rng.f64())).collect();
        let target = *rng.choice(&tree(&all)).unwrap();
        let rank = |files: &[File<'_>], limit| {
            let evidence = Evidence { files, recent: &commits, content: &content, paths: &[], messages: &messages };
            [related::rank(&target, files, &commits, &entries, limit), locate::rank("a.c tests", &evidence, limit)]
        };
        let whole = rank(&files, usize::MAX);
        assert!(!paths(&whole[0]).contains(&target.path));
        rng.shuffle(&mut files);
        let limit = rng.usize(..4);
        for (whole, top) in whole.iter().zip(rank(&files, limit)) {
            assert!(whole.is_sorted_by(|a, b| a.score >= b.score) && whole.iter().all(|file| !file.why.is_empty()));
            assert!(whole.is_empty() || (whole.iter().map(|file| file.score).sum::<f32>() - 1.0).abs() < 1e-4);
            assert_eq!(paths(&top), paths(&whole[..limit.min(whole.len())]));
        }
    }
}
