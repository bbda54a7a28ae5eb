use hookctl_ranking::{notes::blend, words::Query};

#[test]
fn a_result_needs_a_shared_term_or_a_near_meaning() {
    let query = Query::new("slow build");
    assert_eq!(blend(&query, None, 0.0, 0.0), None);
    assert_eq!(blend(&query, Some(0.1), 0.0, 0.0), None);
    assert!(blend(&query, Some(0.3), 0.0, 0.0).is_some());
    assert!(blend(&query, Some(-0.1), 1e-6, 0.0).is_some());
}

#[test]
fn the_whole_query_beats_a_paraphrase_which_beats_a_stray_word() {
    let query = Query::new("slow release build");
    let score = |cosine, bm25, text| blend(&query, cosine, bm25, query.closeness(text)).unwrap();
    let paraphrase = score(Some(0.55), 0.0, "Optimised compiles take an hour");
    assert!(score(Some(0.3), 1.0, "Cranelift is no cure for the slow release build") > paraphrase);
    assert!(score(None, 1.0, "A slow release build, not embedded yet") > paraphrase);
    assert!(score(Some(0.3), 1.0, "Release the lock first") < paraphrase);
}

#[test]
fn shared_words_count_for_more_in_chinese() {
    let prefers_words = |text| {
        let query = Query::new(text);
        blend(&query, Some(0.5), 1.0, 0.1) > blend(&query, Some(0.65), 0.0, 0.0)
    };
    assert!(prefers_words("编译为什么这么慢"));
    assert!(!prefers_words("why is compiling slow"));
}
