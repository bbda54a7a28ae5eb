use hookctl_ranking::words::{Analyzer, Query};

fn terms(text: &str) -> String {
    Analyzer::new().terms(text)
}

/// Whether every term of the query is indexed for the text.
fn finds(query: &str, text: &str) -> bool {
    let (query, indexed) = (Query::new(query), terms(text));
    !query.terms().is_empty() && query.terms().iter().all(|term| indexed.split(' ').any(|other| other == term))
}

#[test]
fn identifiers_give_their_parts_and_their_whole_in_every_style() {
    for style in ["maxPoolSize", "MaxPoolSize", "max_pool_size", "MAX_POOL_SIZE", "max-pool-size", "__max__pool_size"] {
        assert_eq!(terms(style), "max pool size maxpools", "{style}");
    }
    assert_eq!(terms("HTTPServer"), "http server httpserver");
    assert_eq!(terms("URLs UUIDv7 S3"), "url uuid uuidv7 s3");
    assert_eq!(terms("3fce3b5bb023"), "3fce3b5bb023");
}

#[test]
fn queries_find_other_spellings() {
    for (query, text) in [
        ("migration", "Migrating the tables"),
        ("api id", "APIs and their IDs"),
        ("resume strasse", "Résumé of Straße"),
        ("re\u{301}sume\u{301}", "RÉSUMÉ"),
        ("ＴＬＳ", "tls"),
        ("can’t", "It can't be"),
        ("tenant", "the tenant's rows"),
        ("net/conn.go", "panic at src/net/conn.go:41:7"),
        ("utf8", "not UTF-8"),
        ("2031/01/09", "until 2031-01-09"),
        ("c++", "C++20 modules"),
        ("ошибка", "Ошибка сети"),
        ("锁", "死锁导致超时"),
        ("导致超时", "死锁导致超时"),
        ("SDK版本", "升级SDK版本号"),
        ("ｷｬｯｼｭ", "キャッシュを削除する"),
        ("사용자", "사용자를 삭제"),
    ] {
        assert!(finds(query, text), "{query} in {text}: {:?} and {}", Query::new(query).terms(), terms(text));
    }
}

#[test]
fn queries_tell_near_spellings_apart() {
    for (query, text) in
        [("C++", "C and C#"), ("C#", "C and C++"), ("1.23", "12.3"), ("超时", "时间超过"), ("パス", "バス")]
    {
        assert!(!finds(query, text), "{query} in {text}");
    }
}

#[test]
fn a_korean_syllable_is_found_under_another_particle() {
    assert!(Query::new("값을").closeness("값이 없다") > 0.0);
}

#[test]
fn stop_words_go_unless_nothing_else_is_left() {
    assert_eq!(Query::new("why is the build slow?").fts().unwrap(), r#""build" OR "slow""#);
    assert_eq!(Query::new("NOT (").fts().unwrap(), r#""not""#);
    assert_eq!(Query::new("\"*' --").fts(), None);
}

#[test]
fn a_long_query_keeps_its_start_and_its_rarest_terms() {
    let numbers: Vec<_> = (0..900).map(|n| n.to_string()).collect();
    let query = Query::new(&format!("oom {} deadlock", numbers.join(" ")));
    assert_eq!(query.terms().len(), 48);
    assert_eq!([&query.terms()[0], &query.terms()[47]], ["oom", "deadlock"]);
}

#[test]
fn closeness_prefers_literal_then_adjacent_then_scattered_then_partial() {
    let query = Query::new("connection pool");
    let texts = ["The Connection\npool", "connections are pooled", "pool every connection", "a pool", "nothing"];
    let scores = texts.map(|text| query.closeness(text));
    assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
    assert_eq!([scores[0], scores[4]], [1.0, 0.0]);
}

#[test]
fn a_passage_shows_where_most_terms_meet() {
    let filler = "other words here\n".repeat(20);
    let text = format!("A retry. {filler} Retries need jitter. {filler}");
    let passage = Query::new("retry jitter").passage(&text, 60);
    assert_eq!(passage, "…words here Retries need jitter. other words here…");
    assert_eq!(Query::new("absent").passage(&text, 28), "A retry. other words…");
    let chinese = format!("{0}内存泄漏{0}", "其他的文字".repeat(30));
    assert!(Query::new("泄漏").passage(&chinese, 60).contains("内存泄漏"));
}

#[test]
fn stems_are_the_same_after_the_cache_fills() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut analyzer = Analyzer::new();
    let noise: String = (0..240_000).map(|i| if i % 8 == 0 { ' ' } else { rng.lowercase() }).collect();
    assert_eq!(analyzer.terms("running"), "run");
    assert!(analyzer.terms(&format!("{noise} running")).ends_with(" run"));
}

#[test]
fn any_text_gives_clean_terms_and_finds_itself() {
    let pieces =
        "a|the|Run|ning|URL|s|v|7|03|_|-|.|/|'|’t|\"|++|#|C| |\n|\0|é|\u{301}|İ|ß|½|ﷺ|㈱|中|文|한|이|ｶﾞ|゛|ำ|🙂";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..3000 {
        let text: String = (0..rng.usize(..30))
            .map(|_| {
                if rng.u8(..10) == 0 {
                    rng.char(..='\u{ffff}').into()
                } else {
                    rng.choice(&pieces).unwrap().to_string()
                }
            })
            .collect();
        let indexed = terms(&text);
        let clean = |term: &str| !term.is_empty() && term.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric());
        assert!(indexed.is_empty() || indexed.split(' ').all(clean), "{text:?} gave {indexed:?}");
        let query = Query::new(&text);
        assert_eq!(finds(&text, &text), query.fts().is_some(), "{text:?}");
        assert_eq!(query.closeness(&text), if query.fts().is_some() { 1.0 } else { 0.0 }, "{text:?}");
        let max_bytes = rng.usize(..50);
        let passage = Query::new(rng.choice(&pieces).unwrap()).passage(&text, max_bytes);
        assert!(passage.len() <= max_bytes && !passage.contains('\n'), "{text:?} gave {passage:?}");
    }
}
