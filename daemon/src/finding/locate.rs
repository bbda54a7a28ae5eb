//! `locate`: the files and definitions that a task will probably touch.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use hookctl_ranking::{
    File, FileId,
    locate::{self, Evidence, HITS, Message, Report, ReportEvidence},
    words::{Analyzer, Query},
};
use hookctl_wire::{Error, Result, limits, text::head};

use super::{RESULTS, UNTRACKED, documents::read_files, tracked_files};
use crate::{
    answer::RankedFiles,
    history::{History, tracked::TrackedFiles},
    store::{Index, Sql},
    tree::{Tree, outlines},
};

/// How long a request reads files that aren't indexed yet, before it answers from those that are.
const READING_TIME: Duration = Duration::from_secs(20);

pub fn locate(tree: &Tree, task: &str, limit: Option<usize>) -> Result<RankedFiles> {
    limits::check_size("task", task, limits::TASK_BYTES)?;
    let (report, limit) = (Report::new(task), limit.unwrap_or(RESULTS));
    let sentence = if report.has_body() { report.title } else { head(task.trim_start(), limits::QUERY_BYTES) };
    let query = Query::new(sentence);
    if query.terms().is_empty() && !report.has_body() {
        return Err(Error::invalid("the task is empty: it has no word to look for").hint("Describe it in a sentence."));
    }
    let (mut tracked, history) = tracked_files(tree)?;
    let started = Instant::now();
    let (edited, is_whole) = read_files(tree, &mut tracked, &history, || {
        started.elapsed() < READING_TIME && tree.look.cancel.check().is_ok()
    })?;

    let clean = tracked
        .all
        .iter()
        .filter(|file| !edited.contains_key(&*file.path))
        .map(|file| (&*file.path, file.id, file.document));
    // An untracked file without text is a build's product, which has its source's name.
    let dirty = edited.iter().zip(0..).filter_map(|((path, document), n)| {
        let untracked = document.filter(|&(_, text_bytes)| text_bytes > 0).map(|_| UNTRACKED - n);
        Some((path.as_str(), tracked.find(path).map(|file| file.id).or(untracked)?, *document))
    });
    let (mut files, mut owners) = (Vec::new(), HashMap::<i64, FileId>::new());
    for (path, id, (document, text_bytes)) in
        clean.chain(dirty).filter_map(|(path, id, document)| Some((path, id, document?)))
    {
        files.push(File { id, path, text_bytes });
        owners.insert(document, id);
    }
    let owned = |matches: Vec<(i64, f64)>| -> Vec<_> {
        matches.into_iter().filter_map(|(document, score)| Some((*owners.get(&document)?, score))).collect()
    };
    let (keywords, messages) = history.db.read(|index| {
        let keywords = locate::keywords(&report, files.len(), |term| index.count_content(&Query::fts_of(term)))?;
        Ok((keywords, similar_commits(tree, &tracked, &history, index, &query)?))
    })?;
    let mut analyzer = Analyzer::new();
    let outline = |path: &str| outlines::of_file(tree, path, &mut analyzer);

    let located = if report.has_body() {
        let (content, paths) = history.db.read(|index| {
            let content =
                keywords.iter().map(|keyword| index.content_matches(&Query::fts_of(&keyword.term)).map(owned));
            let paths = report.wanted_terms().map(|term| {
                let documents = index.paths_with(&Query::fts_of(term))?;
                Ok(documents.iter().filter_map(|document| owners.get(document).copied()).collect())
            });
            Ok((content.collect::<Sql<Vec<_>>>()?, paths.collect::<Sql<Vec<_>>>()?))
        })?;
        let evidence = ReportEvidence {
            files: &files,
            keywords: &keywords,
            content: &content,
            paths: &paths,
            messages: &messages,
        };
        locate::for_report(&report, &evidence, limit, outline)
    } else {
        let terms = query.fts().unwrap_or_default();
        let (content, paths) =
            history.db.read(|index| Ok((index.content_matches(&terms)?, index.path_matches(&terms)?)))?;
        let (content, paths, recent) = (best(owned(content)), best(owned(paths)), tracked.recent());
        let evidence =
            Evidence { files: &files, recent: &recent, content: &content, paths: &paths, messages: &messages };
        locate::for_sentence(sentence, &evidence, &keywords, limit, outline)
    };
    Ok(RankedFiles {
        files: located.files.into_iter().map(Into::into).collect(),
        symbols: Some(located.symbols.into_iter().map(Into::into).collect()),
        partial: tree.is_partial() || !is_whole,
        folder: tree.folder(),
    })
}

/// Reads files ahead of the first question, for as long as `go_on` says. Tells whether that was all of them.
pub fn prepare(tree: &Tree, go_on: impl Fn() -> bool) -> Result<bool> {
    let (mut tracked, history) = tracked_files(tree)?;
    Ok(read_files(tree, &mut tracked, &history, go_on)?.1)
}

fn best(mut hits: Vec<(FileId, f64)>) -> Vec<(FileId, f64)> {
    hits.sort_by(|a, b| b.1.total_cmp(&a.1));
    hits.truncate(HITS);
    hits
}

fn similar_commits(
    tree: &Tree,
    tracked: &TrackedFiles,
    history: &History,
    index: &Index,
    query: &Query,
) -> Sql<Vec<Message>> {
    let Some(past) = tree.past() else { return Ok(Vec::new()) };
    let is_plain = |id| past.ancestry.contains(id) && history.graph().parents(id).len() < 2;
    let message = |(id, bm25)| {
        Ok(Message { commit: tracked.commit(index, &past.ancestry, id)?, bm25, subject: index.commit(id)?.subject })
    };
    index.best_messages(query.terms(), HITS, false, is_plain)?.into_iter().map(message).collect()
}
